"""Pieces of UTF-8 text as arrays of byte offsets: how readers and writers avoid a loop over words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lingstruct._ext import slices
from lingstruct.arrays import Ints, offsets_of
from lingstruct.corpus.column import Column


@dataclass(frozen=True, eq=False)
class Slices:
    """Piece `i` is `text[starts[i]:ends[i]]`."""

    text: bytes
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, column: Column[str]) -> Self:
        values = [value.encode() for value in column.values]
        offsets = offsets_of(np.fromiter(map(len, values), np.int64, len(values)))
        return cls(b"".join(values), offsets[:-1][column.ids], offsets[1:][column.ids])

    @classmethod
    def lines(cls, text: bytes) -> Self:
        """The lines of a text that ends in a newline, without their newlines."""
        ends = positions(text, "\n")
        return cls(text, np.append(0, ends + 1)[:-1], ends)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, piece: int) -> str:
        return self.text[self.starts[piece] : self.ends[piece]].decode()

    def take(self, pieces: Ints) -> Self:
        return type(self)(self.text, self.starts[pieces], self.ends[pieces])

    def column(self) -> Column[str]:
        return Column(*slices.intern(self.text, _packed(self.starts), _packed(self.ends)))

    def join(self) -> bytes:
        return slices.join(self.text, _packed(self.starts), _packed(self.ends))


def positions(text: bytes, character: str) -> Ints:
    """Where an ASCII character stands."""
    return np.flatnonzero(np.frombuffer(text, np.uint8) == ord(character))


def interleave(parts: Sequence[Slices | Column[str] | str]) -> bytes:
    """The first piece of each part, then the second of each, and so on. A plain string is repeated."""
    n_rows = next(len(part) for part in parts if not isinstance(part, str))
    starts, ends = np.empty((2, n_rows, len(parts)), np.int64)
    shifts: dict[bytes, int] = {}
    for index, part in enumerate(parts):
        if isinstance(part, str):
            part = Column(np.zeros(1, np.int32), [part])
        if isinstance(part, Column):
            part = Slices.of(part)
        shift = shifts.setdefault(part.text, sum(map(len, shifts)))
        starts[:, index], ends[:, index] = part.starts + shift, part.ends + shift
    return Slices(b"".join(shifts), starts.ravel(), ends.ravel()).join()


def splice(edits: Sequence[tuple[Slices, Column[str]]]) -> bytes:
    """The text with pieces replaced. Each edit has one piece per row; they come in the order of the text."""
    last = edits[-1][0]
    boundaries = np.append(0, last.ends)
    kept_from = boundaries[:-1]
    parts: list[Slices | Column[str]] = []
    for old, new in edits:
        parts += [Slices(old.text, kept_from, old.starts), new]
        kept_from = old.ends
    return interleave(parts) + last.text[boundaries[-1] :]


def _packed(offsets: Ints) -> Ints:
    return np.ascontiguousarray(offsets, np.int64)
