"""Maps a function over shards on threads. Results come back in order, whatever the scheduling."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from numbers import Integral
from typing import TypeVar

Shard = TypeVar("Shard")
Result = TypeVar("Result")

_WORKER_NAME = "lingstruct-worker"


def thread_count(n_threads: int | None) -> int:
    """The number of threads to use: `n_threads`, or by default the cores available to this process."""
    if n_threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not isinstance(n_threads, Integral) or n_threads < 1:
        raise ValueError(f"n_threads must be a whole number of at least 1, or None; got {n_threads!r}")
    return int(n_threads)


def map_shards(
    function: Callable[[Shard], Result], shards: Iterable[Shard], n_threads: int | None = None
) -> Iterator[Result]:
    """Yields `function(shard)` for each shard, in order.

    Only a few shards are under way at a time, so memory stays bounded and Ctrl-C waits for those alone.
    A call from within a shard runs on that shard's thread.
    """
    n_threads = thread_count(n_threads)
    lone_shard = isinstance(shards, Sized) and len(shards) < 2
    if n_threads == 1 or lone_shard or threading.current_thread().name.startswith(_WORKER_NAME):
        yield from map(function, shards)
        return
    pending: deque[Future[Result]] = deque()
    try:
        for shard in shards:
            pending.append(_pool(n_threads, os.getpid()).submit(function, shard))
            if len(pending) >= 2 * n_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        wait([future for future in pending if not future.cancel()])


@cache
def _pool(n_threads: int, process_id: int) -> ThreadPoolExecutor:
    """Starting threads costs more than a minibatch, so pools are kept. A forked child needs its own."""
    return ThreadPoolExecutor(n_threads, thread_name_prefix=_WORKER_NAME)
