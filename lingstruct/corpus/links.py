"""Word alignments, and their file format: a line for each sentence pair, with links such as `0-1 2?2`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints, offsets_of, ranges
from lingstruct.errors import InputError
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import name_of, read_lines, writing

_LINK = re.compile(r"([0-9]{1,9})([-?p])([0-9]{1,9})")
_POSSIBLE = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Links:
    """Links between the words of sentence pairs, the pairs end to end.

    Attributes:
        offsets: (pairs + 1,) the first link of each pair, then the number of links.
        source, target: (links,) the linked words, counted from 0 within their sentences.
        posterior: (links,) how probable each link is.
    """

    offsets: Ints
    source: Ints
    target: Ints
    posterior: Floats

    @classmethod
    def read(cls, path: PathLike, *, encoding: str | None = None) -> Self:
        """A sure link, `i-j`, gets the posterior 1 and a possible one, `i?j` or `ipj`, gets 0.5."""
        lengths, links = [], []
        for number, line in enumerate(read_lines(path, encoding), 1):
            fields = line.split()
            lengths.append(len(fields))
            for field in fields:
                if not (link := _LINK.fullmatch(field)):
                    raise InputError(f"{field[:40]!r} is not a link; write 0-1, 0?1 or 0p1", name_of(path), number)
                links.append((int(link[1]), int(link[3]), link[2] == "-"))
        source, target, sure = np.array(links, np.int32).reshape(-1, 3).T.copy()
        posterior = np.where(sure, 1, _POSSIBLE).astype(np.float32)
        return cls(offsets_of(np.array(lengths, np.int64)), source, target, posterior)

    def save(self, path: PathLike, *, sure_above: float = 0) -> None:
        """Writes a link as `i-j` if its posterior exceeds `sure_above`, and otherwise as `i?j`."""
        with writing(path) as write:
            write(self.render(sure_above))

    def render(self, sure_above: float = 0) -> bytes:
        marks = np.where(self.posterior > sure_above, "-", "?")
        links = list(map("{}{}{}".format, *(column.tolist() for column in (self.source, marks, self.target))))
        return "".join(" ".join(links[start:end]) + "\n" for start, end in pairwise(self.offsets.tolist())).encode()

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        columns = ((np.diff(part.offsets), part.source, part.target, part.posterior) for part in parts)
        counts, source, target, posterior = map(np.concatenate, zip(*columns, strict=True))
        return cls(offsets_of(counts), source, target, posterior)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<{len(self.source):,} links in {len(self):,} sentence pairs>"

    def pair_of_link(self) -> Ints:
        """(links,) the sentence pair that each link belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def where(self, keep: Bools) -> Self:
        """The same pairs with only these links, as in `links.where(links.posterior > 0.9)`."""
        return type(self)(
            offsets_of(keep.view(np.uint8))[self.offsets],
            self.source[keep],
            self.target[keep],
            self.posterior[keep],
        )

    def select(self, pairs: Ints) -> Self:
        """The links of these sentence pairs, in this order."""
        counts = np.diff(self.offsets)[pairs]
        links = ranges(self.offsets[pairs], counts)
        return type(self)(offsets_of(counts), self.source[links], self.target[links], self.posterior[links])

    def tolist(self) -> list[list[tuple[int, int]]]:
        """For each sentence pair, its links as (source, target)."""
        links = list(zip(self.source.tolist(), self.target.tolist(), strict=True))
        return [links[start:end] for start, end in pairwise(self.offsets.tolist())]
