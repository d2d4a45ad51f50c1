"""A file that is opened once, as a pipe must be: look at its start, and then read all of it."""

import hashlib
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Self

from lingstruct.runtime import files
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import as_utf8, name_of, read_bytes, suffix_of
from lingstruct.runtime.signatures import FOLDER, BinaryKind, binary_kind

SMALL_BLOCK = 1 << 14  # bytes

_HEAD_BYTES = 1 << 17
_HEAD_LINES = 2000


class InputFile:
    """Only one of `data`, `utf8`, `lines` and `seekable` may be called, and only once.

    Attributes:
        name: what messages call the file.
        suffix: in lower case, without that of any compression.
        start: its first block of bytes, decompressed.
        binary: what it is, if it is known not to be text.
        block_size: about how many bytes of text a piece should hold.
    """

    def __init__(self, path: PathLike, data: Iterator[bytes], encoding: str | None = None):
        """`data` is as `read_bytes` gives it."""
        self.name, self.suffix, self.encoding = name_of(path), suffix_of(path), encoding
        self.start = next(data)
        self.binary: BinaryKind | None = binary_kind(self.start)
        self.block_size = files.BLOCK_BYTES
        self._data: Iterator[bytes] = chain([self.start], data)
        self._utf8 = as_utf8(self._data, path, encoding)

    @classmethod
    def open(cls, path: PathLike, encoding: str | None = None) -> Self:
        if path != "-" and Path(path).is_dir():
            folder = cls(path, chain([b""], read_bytes(path)), encoding)  # reading on fails, as it should
            folder.binary = FOLDER
            return folder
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

    def in_one_block(self) -> None:
        """Makes `utf8` give all the text at once."""
        self._utf8, self.block_size = _joined(self._utf8), sys.maxsize

    def in_blocks_of(self, size: int) -> None:
        """Makes `utf8` give smaller blocks, of about so many bytes."""
        if size < self.block_size:
            self._utf8, self.block_size = _divided(self._utf8, size), size

    def digesting(self) -> "hashlib._Hash":
        """A SHA-256 that takes in the text as it is read, or the bytes if the file is not read as text."""
        digest = hashlib.sha256()

        def passed_on(blocks: Iterator[bytes]) -> Iterator[bytes]:
            for block in blocks:
                digest.update(block)
                yield block

        self._data, self._utf8 = passed_on(self._data), passed_on(self._utf8)
        return digest

    def filled_head(self) -> list[tuple[int, str]]:
        """The lines of the head that are not blank, with their numbers."""
        return [(number, line) for number, line in enumerate(self.head, 1) if line.strip()]

    def data(self) -> Iterator[bytes]:
        """The bytes in blocks, decompressed but not decoded."""
        return self._data

    def utf8(self) -> Iterator[bytes]:
        """The text in blocks of whole lines, each ending in LF."""
        return self._utf8

    def lines(self) -> Iterator[str]:
        return (line for block in self._utf8 if block for line in block.decode()[:-1].split("\n"))

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The bytes as a file, which archives need. What is piped in or compressed waits on disk."""
        if Path(self.name).is_file():
            with Path(self.name).open("rb") as file:
                if file.read(len(self.start)) == self.start:
                    deque(self._data, 0)  # for the digest
                    file.seek(0)
                    yield file
                    return
        with TemporaryFile() as copy:
            copy.writelines(self._data)
            copy.seek(0)
            yield copy


def _joined(blocks: Iterator[bytes]) -> Iterator[bytes]:
    yield b"".join(blocks)


def _divided(blocks: Iterator[bytes], size: int) -> Iterator[bytes]:
    for block in blocks:
        start = 0
        while start < len(block):
            end = block.find(b"\n", start + size) + 1 or len(block)
            yield block[start:end]
            start = end
