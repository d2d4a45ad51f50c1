"""Runs large shards on a Dask cluster, or without one on this machine's threads.

Whatever is sent is part of a task and is never scattered, so Dask can redo all that a dead worker held.
"""

import pickle
import tempfile
import threading
import time
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

from lingstruct.errors import InputError
from lingstruct.runtime.threads import map_shards, run_as_shard

Result = TypeVar("Result")

CONNECT_SECONDS = 10
WORKER_SECONDS = 60
POLL_SECONDS = 2.0


@dataclass(frozen=True)
class _Cluster:
    client: Any
    n_threads: int


@dataclass(frozen=True)
class Kept:
    """A value for `map_tasks` that waits on a worker, as a future, or on this machine, behind a function."""

    handle: Any


_cluster: ContextVar[_Cluster | None] = ContextVar("cluster", default=None)


@contextmanager
def use_workers(client: Any) -> Iterator[None]:
    """Within the block, annotating files, counting, clustering, aligning and L-BFGS run on a Dask cluster.

    Args:
        client: a `distributed.Client`, or a scheduler's address. Its workers need this version of lingstruct.
    """
    try:
        import distributed
    except ImportError:
        raise InputError("a scheduler needs the dask extra: pip install 'lingstruct[dask]'") from None
    with ExitStack() as stack:
        address = client if isinstance(client, str) else client.scheduler.address
        try:
            if isinstance(client, str):
                client = stack.enter_context(distributed.Client(client, timeout=CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError) as error:
            raise ConnectionError(f"cannot reach a scheduler at {address}; start one with `dask scheduler`") from error
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise ConnectionError(f"the scheduler has no workers; start some with `dask worker {address}`") from None
        stack.callback(_cluster.reset, _cluster.set(_Cluster(client, max(sum(client.nthreads().values()), 1))))
        try:
            yield
        except distributed.KilledWorker as error:
            raise ConnectionError("one task killed several workers; give each more memory or fewer threads") from error
        except Exception as error:
            if isinstance(error, CancelledError) or client.status != "running":
                raise ConnectionError(f"lost the scheduler at {address}; restart it, and add `resume=True`") from error
            raise


def worker_threads() -> int:
    """How many threads the cluster in use had at the start; 0 if there is none."""
    cluster = _cluster.get()
    return cluster.n_threads if cluster else 0


def keep(value: Any, prepare: Callable[[Any], Any] | None = None, *, on_disk: bool = False) -> Kept:
    """Holds `value`, or `prepare(value)`, for many maps. With a cluster, it is sent once.

    Args:
        on_disk: without a cluster, hold it in a temporary file.
    """
    if cluster := _cluster.get():
        return Kept(_submit(cluster, prepare, value))
    value = prepare(value) if prepare else value
    if not on_disk:
        return Kept(lambda: value)
    try:
        file = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the Kept
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
        file.flush()
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror}; set TMPDIR to a larger disk", tempfile.gettempdir()) from error
    kept = Kept(lambda: (file.seek(0), pickle.load(file))[1])
    weakref.finalize(kept, file.close)
    return kept


def map_tasks(
    function: Callable[..., Result], shards: Iterable[Any], *shared: Any, n_threads: int | None = None
) -> Iterator[Result]:
    """Yields `function(shard, *shared)` for each shard, in order. Any argument may be Kept."""
    if (cluster := _cluster.get()) is None:
        yield from map_shards(lambda shard: function(*map(_fetched, (shard, *shared))), shards, n_threads)
        return
    futures = [(value if isinstance(value, Kept) else keep(value)).handle for value in shared]
    pending: deque[Any] = deque()
    for shard in shards:
        pending.append(_submit(cluster, function, shard, *futures))
        if len(pending) >= 2 * cluster.n_threads:
            yield _result(cluster, pending.popleft())
    while pending:
        yield _result(cluster, pending.popleft())


def _result(cluster: _Cluster, future: Any) -> Any:
    """Dask would wait for ever for a new worker once the last has died."""
    deadline = None
    while True:
        try:
            return future.result(timeout=POLL_SECONDS)
        except TimeoutError:
            if future.status == "error":  # the task's own
                raise
        remedy = f"start some with `dask worker {cluster.client.scheduler.address}`"
        if cluster.client.nthreads():
            deadline = None
        elif deadline is None:
            deadline = time.monotonic() + WORKER_SECONDS
            message = f"the last worker is gone, so the job waits {WORKER_SECONDS} seconds for others; {remedy}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        elif time.monotonic() > deadline:
            raise ConnectionError(f"the scheduler has no workers left; {remedy}, and run the job again")


def _fetched(value: Any) -> Any:
    return value.handle() if isinstance(value, Kept) else value


def _submit(cluster: _Cluster, function: Callable[..., Any] | None, shard: Any, *shared: Any) -> Any:
    # As bytes, since Dask would look into lists and dataclasses for futures.
    sent = shard.handle if isinstance(shard, Kept) else pickle.dumps(shard, pickle.HIGHEST_PROTOCOL)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return cluster.client.submit(_run, function, sent, *shared, pure=False)


def _run(function: Callable[..., Any] | None, shard: Any, *shared: Any) -> Any:
    shard = pickle.loads(shard) if isinstance(shard, bytes) else shard
    return run_as_shard(lambda it: function(it, *shared), shard, threading.Event()) if function else shard
