"""Lets a long job go on after it was killed.

A resumed job runs again from its first line, but each long loop in it starts from the state that it last saved.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from lingstruct import __version__
from lingstruct.errors import InputError
from lingstruct.runtime import progress
from lingstruct.runtime.digests import digest
from lingstruct.runtime.paths import PathLike
from lingstruct.runtime.storage import Stored, read_model, write_model


@dataclass
class _Job:
    folder: Path
    name: str
    resume: bool
    every: float
    saved_at: float = field(default_factory=time.monotonic)
    loops: Counter[str] = field(default_factory=Counter)


_job: ContextVar[_Job | None] = ContextVar("job", default=None)


@contextmanager
def checkpoints(folder: PathLike, *, resume: bool = False, every: float = 60, job: str = "") -> Iterator[None]:
    """Within the block, training, aligning and clustering save their state in `folder`. Success removes it.

    Args:
        resume: go on from the states there. The result is the one that an unbroken run gives.
        every: the least number of seconds between two saves.
        job: any text that changes when the inputs do. The states of another job are refused. With or without it,
            a loop resumes only from a state that it saved for the same data and settings.
    """
    current = _Job(Path(folder), _digest(__version__, job), resume, every)
    found = list(current.folder.glob("[!.]*.checkpoint"))  # not the hidden draft of a save that was killed
    if resume and found and not any(path.name.startswith(current.name) for path in found):
        raise InputError("the checkpoints are of other inputs or options; restore those, or leave out `resume`", folder)
    if resume and not found:
        progress.note("There is no checkpoint, so the job starts from its beginning.")
    token = _job.set(current)
    try:
        yield
    finally:
        _job.reset(token)
    for path in [*current.folder.glob("*.checkpoint")]:  # the pattern matches a killed save's hidden draft too
        path.unlink()
    with suppress(OSError):  # there was none, or it holds other files
        current.folder.rmdir()


class Checkpoint:
    """One loop of the job, known by a digest of its settings and data. Outside `checkpoints` it does nothing."""

    def __init__(self, *identity: object):
        self._job = job = _job.get() if identity else None
        if job:
            name = _digest(*identity)
            job.loops[name] += 1
            self._path = job.folder / f"{job.name}-{name}-{job.loops[name]}.checkpoint"

    def load(self) -> Stored | None:
        return read_model(self._path) if self._job and self._job.resume and self._path.exists() else None

    def save(self, state: Callable[[], Stored]) -> None:
        """Writes the state if a checkpoint is due."""
        if (job := self._job) and time.monotonic() - job.saved_at >= job.every:
            job.folder.mkdir(parents=True, exist_ok=True)
            write_model(state(), self._path)
            job.saved_at = time.monotonic()


def _digest(*values: object) -> str:
    return digest(*values)[:12]
