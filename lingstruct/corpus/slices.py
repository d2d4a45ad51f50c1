"""Pieces of UTF-8 text as arrays of byte offsets: how readers and writers avoid a loop over words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from lingstruct._ext import slices
from lingstruct.arrays import Ints
from lingstruct.corpus.column import Column

_packed = partial(np.ascontiguousarray, dtype=np.int64)


@dataclass(eq=False)
class Slices:
    """Piece `i` is `text[starts[i]:ends[i]]`."""

    text: bytes
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, strings: Sequence[str]) -> Self:
        text, offsets = slices.encode(strings)
        return cls(text, offsets[:-1], offsets[1:])

    @classmethod
    def lines(cls, text: bytes) -> Self:
        """The lines of a text that ends in a newline, without their newlines."""
        ends = slices.line_ends(text)
        return cls(text, np.append(0, ends + 1)[:-1], ends)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, piece: int) -> str:
        return self.text[self.starts[piece] : self.ends[piece]].decode()

    def take(self, pieces: Ints) -> Self:
        return type(self)(self.text, self.starts[pieces], self.ends[pieces])

    def column(self) -> Column[str]:
        return Column(*slices.intern(self.text, _packed(self.starts), _packed(self.ends)))

    def spanning(self, offsets: Ints) -> Self:
        """For each run of pieces, the text from its start up to that of the next run, or to the end."""
        return type(self)(self.text, *slices.spans(_packed(self.starts), _packed(offsets), len(self.text)))

    def places_in(self, sentences: "Slices", offsets: Ints) -> Ints:
        """(pieces, 2) the start and the end of each, counted from the start of its sentence."""
        return slices.places_in_sentences(*map(_packed, (self.starts, self.ends, offsets, sentences.starts)))

    def parts_at(self, places: Ints, lengths: Ints) -> Self:
        """The inverse of `places_in` for these sentences, in the text that `join` gives."""
        arrays = np.asarray(places, np.int64), _packed(lengths), _packed(self.starts), _packed(self.ends)
        return type(self)(self.join(), *slices.places_end_to_end(*arrays))

    def numbers(self) -> Ints:
        """The value of each piece that is just digits; -1 for the others."""
        return slices.numbers(self.text, _packed(self.starts), _packed(self.ends))

    def cells(self, width: int) -> list[Self]:
        """The first tab-separated cells of each piece. A missing one starts after its end."""
        ends = slices.cell_ends(self.text, _packed(self.starts), _packed(self.ends), width)
        return [type(self)(self.text, ends[k - 1] + 1 if k else self.starts, ends[k]) for k in range(width)]

    def first_bytes(self, skip: int = 0) -> Ints:
        return np.frombuffer(self.text, np.uint8).take(self.starts + skip, mode="clip")

    def join(self) -> bytes:
        return slices.join(self.text, _packed(self.starts), _packed(self.ends))


def interleave(parts: Sequence[Slices | Column[str] | str]) -> bytes:
    """The first piece of each part, then the second of each, and so on. A plain string is repeated."""
    n_rows = next(len(part) for part in parts if not isinstance(part, str))
    packed: list[tuple[bytes, Ints, Ints, Ints | None]] = []
    for part in parts:
        picks = None
        if isinstance(part, str):
            part = Column(np.zeros(n_rows, np.int32), [part])
        if isinstance(part, Column):
            picks, part = np.ascontiguousarray(part.ids, np.int32), Slices.of(part.values)
        packed.append((part.text, _packed(part.starts), _packed(part.ends), picks))
    return slices.interleave(packed, n_rows)


def splice(edits: Sequence[tuple[Slices, Slices | Column[str]]]) -> bytes:
    """The text with pieces replaced. Each edit has one piece per row; they come in the order of the text."""
    last = edits[-1][0]
    if not len(last):
        return last.text
    parts: list[Slices | Column[str]] = []
    kept_from = np.append(0, last.ends[:-1])
    for old, new in edits:
        parts += [Slices(old.text, kept_from, old.starts), new]
        kept_from = old.ends
    tail = last.ends.copy()
    tail[-1] = len(last.text)
    return interleave([*parts, Slices(last.text, last.ends, tail)])
