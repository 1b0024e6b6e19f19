"""Independent tasks, run here or on a Dask cluster that shares this machine's folders."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from data_prep.errors import PmfrError


def outcomes[A, B](
    task: Callable[[A], B], items: Sequence[A], scheduler: str | None = None, threads: int = 1
) -> Iterator[tuple[A, B | PmfrError]]:
    """Each item with its result, or with what was wrong with it. On a cluster they come as they end.

    A task must take absolute paths, and be safe to run again, which Dask does when a worker dies.
    """
    attempt = partial(_attempt, task)
    if scheduler and items:
        yield from _on_cluster(attempt, items, scheduler)
    elif threads == 1:
        yield from ((item, attempt(item)) for item in items)
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield from zip(items, pool.map(attempt, items), strict=True)


def all_results[A, B](task: Callable[[A], B], items: Sequence[A], scheduler: str | None = None) -> Iterator[B]:
    """As `outcomes`, where one failure is the end of the whole."""
    for _, outcome in outcomes(task, items, scheduler):
        if isinstance(outcome, PmfrError):
            raise outcome
        yield outcome


def _attempt[A, B](task: Callable[[A], B], item: A) -> B | PmfrError:
    try:
        return task(item)
    except PmfrError as error:
        return PmfrError(str(error))


def _on_cluster[A](attempt: Callable[[A], Any], items: Sequence[A], scheduler: str) -> Iterator[tuple[A, Any]]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ModuleNotFoundError as error:
        raise PmfrError('--scheduler needs the dask extra: pip install "dask[distributed]"') from error
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PmfrError(f"{scheduler}: no Dask scheduler answers there") from error
    with client:
        # Wrapped, because Dask would take a tuple or a string among the arguments for one of its own tasks.
        waiting = {client.submit(partial(attempt, item), pure=False): item for item in items}
        for future in as_completed(list(waiting), loop=client.loop):
            item = waiting.pop(future)
            try:
                yield item, future.result()
            except KilledWorker:
                yield item, PmfrError(f"{item}: every worker that took it died; it may need more memory")
            future.release()
