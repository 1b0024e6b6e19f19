from threading import Event

from data_prep.prefetch import mapped_ahead


def test_results_keep_their_order_when_a_later_one_ends_first(monkeypatch):
    monkeypatch.setattr("data_prep.prefetch.THREADS", 2)
    second_done = Event()

    def work(number):
        if number == 1:
            second_done.set()
        return number, second_done.wait(10)

    assert list(mapped_ahead(work, range(8))) == [(number, True) for number in range(8)]
