"""Maps a function over shards on threads. Results come back in order, whatever the scheduling."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain, islice
from numbers import Integral
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:  # the module brings in logging, which is slow to import, and small input needs no threads
    from concurrent.futures import ThreadPoolExecutor

Shard = TypeVar("Shard")
Result = TypeVar("Result")


class _Thread(threading.local):
    abandoned: threading.Event | None = None  # within a shard: set once nobody waits for its result


_thread = _Thread()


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
    n_threads, shards = thread_count(n_threads), iter(shards)
    first = [] if n_threads == 1 or _thread.abandoned else list(islice(shards, 2))
    if len(first) < 2 and not _thread.abandoned:
        yield from (function(shard) for shard in chain(first, shards))
        return
    from concurrent.futures import CancelledError, Future, wait

    if _thread.abandoned:
        for shard in shards:
            if _thread.abandoned.is_set():
                raise CancelledError
            yield function(shard)
        return
    pending: deque[Future[Result]] = deque()
    abandoned = threading.Event()
    try:
        for shard in chain(first, shards):
            pending.append(_pool(n_threads, os.getpid()).submit(run_as_shard, function, shard, abandoned))
            if len(pending) >= 2 * n_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        abandoned.set()
        wait([future for future in pending if not future.cancel()])


def run_as_shard(function: Callable[[Shard], Result], shard: Shard, abandoned: threading.Event) -> Result:
    _thread.abandoned = abandoned
    try:
        return function(shard)
    finally:
        _thread.abandoned = None


@cache
def _pool(n_threads: int, process_id: int) -> "ThreadPoolExecutor":
    """Starting threads costs more than a minibatch, so pools are kept. A forked child needs its own."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(n_threads, thread_name_prefix="lingstruct")
