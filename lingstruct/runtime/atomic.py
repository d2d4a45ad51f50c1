"""Writes a file so that a failure leaves the old one whole and no half of the new one."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lingstruct.runtime.paths import PathLike as PathLike
from lingstruct.runtime.paths import descriptor_of, is_stream


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a path to write to, with the same suffixes; it takes the place of `path` if the block succeeds."""
    import shutil  # here, since a program that only loads a model should not wait for these two
    import tempfile

    if is_stream(path):
        with tempfile.TemporaryDirectory() as folder:
            yield (draft := Path(folder, Path(path).name))
            with draft.open("rb") as written, open_stream(path) as stream:
                shutil.copyfileobj(written, stream)
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{os.urandom(4).hex()}{''.join(Path(path).suffixes[-2:])}")
    try:
        draft.touch(0o600 if target.exists() else 0o666, exist_ok=False)  # the file that it replaces may be private
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def open_stream(path: PathLike) -> Iterator[BinaryIO]:
    """Opens `-`, a pipe, a device or a descriptor for buffered writing, which never drops the rest of a short write.

    A descriptor is used as it is. Opening /dev/stdout by name would empty the file that the shell appends to.
    """
    sys.stdout.flush()
    if path == "-" and not isinstance(sys.stdout.buffer, io.RawIOBase):  # it is raw under PYTHONUNBUFFERED
        yield sys.stdout.buffer
        sys.stdout.flush()
        return
    descriptor = sys.stdout.fileno() if path == "-" else descriptor_of(path)
    with Path(path).open("wb") if descriptor is None else open(descriptor, "wb", closefd=False) as stream:
        yield stream
