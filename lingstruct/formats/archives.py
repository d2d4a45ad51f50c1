"""Zip archives, which are read in place and never unpacked, and folders."""

import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from lingstruct.errors import InputError
from lingstruct.formats.input_file import InputFile
from lingstruct.runtime import files
from lingstruct.runtime.signatures import FOLDER

MAX_MEMBERS = 10_000
MAX_GROWTH = 200  # text shrinks to a tenth at best, and markup to a fiftieth
ANY_GROWTH_BELOW = 1 << 26


@contextmanager
def opened_archive(stream: IO[bytes], name: str) -> Iterator[zipfile.ZipFile]:
    """`zipfile` reads no more of a member than the size that is checked here."""
    try:
        archive = zipfile.ZipFile(stream)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise InputError(f"is a damaged zip file ({error}); get a whole copy", name) from None
    with archive:
        members = archive.infolist()
        if len(members) > MAX_MEMBERS:
            raise InputError(f"holds over {MAX_MEMBERS:,} files; unpack those that you need", name)
        size = sum(member.file_size for member in members)
        if size > max(ANY_GROWTH_BELOW, MAX_GROWTH * stream.seek(0, 2)):
            message = f"would grow to {size:,} bytes, over {MAX_GROWTH} times its size"
            raise InputError(f"{message}; if you trust it, unpack it yourself", name)
        yield archive


def member_names(archive: zipfile.ZipFile) -> list[str]:
    """The files, sorted, without the hidden ones that macOS adds."""
    return sorted(name for name in archive.namelist() if name.rpartition("/")[2][:1] not in ("", "."))


def members_of(file: InputFile, suffixes: Collection[str]) -> Iterator[InputFile]:
    """The files with these suffixes in an archive or a folder. Each must be read before the next is asked for."""
    if file.binary == FOLDER:
        for path in sorted(Path(file.name).rglob("*")):
            is_hidden = any(part.startswith(".") for part in path.relative_to(file.name).parts)
            if files.suffix_of(path) in suffixes and path.is_file() and not is_hidden:
                yield InputFile.open(path, file.encoding)
        return
    with file.seekable() as stream, opened_archive(stream, file.name) as archive:
        for member in member_names(archive):
            if files.suffix_of(member) in suffixes:
                yield open_member(archive, member, file.name, file.encoding)


def open_member(archive: zipfile.ZipFile, member: str, name: str, encoding: str | None = None) -> InputFile:
    """`name` is the archive's."""

    def data() -> Iterator[bytes]:
        try:
            with archive.open(member) as file:
                while block := file.read(files.BLOCK_BYTES):
                    yield block
        except MemoryError:
            raise
        except Exception as error:  # each decompressor has exception classes of its own
            message = f"cannot be decompressed ({error}); get a whole copy without a password"
            raise InputError(message, f"{name}/{member}") from error
        yield b""

    return InputFile(f"{name}/{member}", data(), encoding)
