"""What a path leads to: a file that another path names too, a pipe, or one of the process's open descriptors."""

import errno
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from lingstruct.errors import InputError

PathLike = str | os.PathLike[str]

_MOST_LINKS = 40
_outputs: ContextVar[Sequence[PathLike]] = ContextVar("outputs", default=())


def same_file(first: PathLike, second: PathLike) -> bool:
    """Whether writing one would overwrite the other, through any kind of link. Neither need exist."""
    if "-" in (first, second):
        return False
    try:
        return Path(first).samefile(second) and Path(first).is_file()
    except (OSError, ValueError):
        return os.path.normcase(os.path.realpath(first)) == os.path.normcase(os.path.realpath(second))


def is_stream(path: PathLike) -> bool:
    """Whether this is `-`, an open descriptor, a pipe or a device: something with no start to go back to."""
    if path == "-" or descriptor_of(path) is not None:
        return True
    return Path(path).exists() and not (Path(path).is_file() or Path(path).is_dir())


def descriptor_of(path: PathLike) -> int | None:
    """The descriptor that /dev/stdout, /dev/fd/3, a link to them or the like stands for."""
    current = Path(path).absolute()
    for _ in range(_MOST_LINKS):
        current = Path(os.path.realpath(current.parent), current.name)
        if found := re.fullmatch(rf"/(?:dev|proc/{os.getpid()}(?:/task/\d+)?)/fd/(\d+)", str(current)):
            return int(found[1])
        if not current.is_symlink():
            break
        current = current.parent / current.readlink()
    return None


def check_writable(path: PathLike) -> None:
    """Raises what writing the file would, so that it can be found out before the work."""
    if is_stream(path):
        return
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        code = errno.ENOENT
    elif target.is_dir():
        code = errno.EISDIR
    elif not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        code = errno.EACCES
    else:
        return
    raise OSError(code, os.strerror(code), os.fspath(path))


@contextmanager
def declared_outputs(paths: Sequence[PathLike]) -> Iterator[None]:
    """Within the block, reading one of these files is refused, since the job is going to overwrite it."""
    token = _outputs.set(paths)
    try:
        yield
    finally:
        _outputs.reset(token)


def check_not_output(path: PathLike) -> None:
    if any(same_file(path, output) for output in _outputs.get()):
        raise InputError("is both an input and an output; write the result to another file", path)
