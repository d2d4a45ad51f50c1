"""A file that is opened once, as a pipe must be: look at its start, and then read all of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Self

from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import as_utf8, name_of, read_bytes, suffix_of
from lingstruct.runtime.signatures import BinaryKind, binary_kind

_HEAD_BYTES = 1 << 17
_HEAD_LINES = 2000


class InputFile:
    """Only one of `data`, `utf8`, `lines` and `seekable` may be called, and only once.

    Attributes:
        name: what messages call the file.
        suffix: in lower case, without that of any compression.
        start: its first block of bytes, decompressed.
        binary: what it is, if it is known not to be text.
    """

    def __init__(self, path: PathLike, data: Iterator[bytes], encoding: str | None = None):
        """`data` is as `read_bytes` gives it."""
        self.name, self.suffix, self.encoding = name_of(path), suffix_of(path), encoding
        self.start = next(data)
        self.binary: BinaryKind | None = binary_kind(self.start)
        self._data = chain([self.start], data)
        self._utf8 = as_utf8(self._data, path, encoding)

    @classmethod
    def open(cls, path: PathLike, encoding: str | None = None) -> Self:
        return cls(path, read_bytes(path), encoding)

    @cached_property
    def head(self) -> list[str]:
        """The first lines of the text. Only a line that is both the first and very long is cut short."""
        blocks, size = list[bytes](), 0
        while size < _HEAD_BYTES and (block := next(self._utf8, None)):
            blocks.append(block)
            size += len(block)
        self._utf8 = chain(blocks, self._utf8)
        lines = b"".join(blocks)[:_HEAD_BYTES].decode(errors="ignore").split("\n")
        return (lines[:-1] or lines)[:_HEAD_LINES]

    def data(self) -> Iterator[bytes]:
        """The bytes in blocks, decompressed but not decoded."""
        return self._data

    def utf8(self) -> Iterator[bytes]:
        """The text in blocks of whole lines, each ending in LF."""
        return self._utf8

    def lines(self) -> Iterator[str]:
        return (line for block in self._utf8 for line in block.decode()[:-1].split("\n"))

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The bytes as a file, which archives need. What is piped in or compressed waits on disk."""
        if Path(self.name).is_file():
            with Path(self.name).open("rb") as file:
                if file.read(len(self.start)) == self.start:
                    file.seek(0)
                    yield file
                    return
        with TemporaryFile() as copy:
            copy.writelines(self._data)
            copy.seek(0)
            yield copy
