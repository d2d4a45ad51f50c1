"""Writes a file so that a failure leaves the old one whole and no half of the new one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a path to write to, with the same suffixes; it takes the place of `path` if the block succeeds."""
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # a pipe or a device must be written to, not replaced
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(4)}{''.join(Path(path).suffixes[-2:])}")
    try:
        draft.touch(exist_ok=False)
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
