"""Make the next batches while the network works on this one."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

THREADS = max(1, min(4, (os.cpu_count() or 1) // 4))
"""A GPU uses batches faster than one thread makes them. On a few cores, more threads only slow the network."""


def mapped_ahead[A, B](function: Callable[[A], B], items: Iterable[A], ahead: int = THREADS + 2) -> Iterator[B]:
    """`map`, in threads that stay a few results ahead and so hold a bounded amount of memory."""
    with ThreadPoolExecutor(THREADS) as pool:
        pending: deque[Future[B]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
