"""Words as an encoder's pieces, and long sentences as overlapping windows."""

from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import regex

from lingstruct.arrays import Floats, Ints, offsets_of, ranges
from lingstruct.corpus import Corpus

_MOST_PIECES = 32  # of a longer word, such as an address or encoded data, both ends are read
_SPACE_PIECES = ("▁", "Ġ")
_NO_SPACE_BEFORE = regex.compile(r"[\p{Po}\p{Pe}\p{Pf}\p{Han}\p{Hiragana}\p{Katakana}]")


@dataclass(frozen=True)
class Pieces:
    """Word `i` is `ids[offsets[i]:offsets[i + 1]]`, which is at least one piece."""

    ids: Ints
    offsets: Ints

    def of_words(self, first: int, last: int) -> "Pieces":
        offsets = self.offsets[first : last + 1]
        return Pieces(self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])

    def means(self, by_piece: Floats) -> Floats:
        """(words, dimensions) from (pieces, dimensions)."""
        counts = np.diff(self.offsets)
        sums = by_piece[self.offsets[:-1]]
        for place in range(1, counts.max()):  # several times as quick as `reduceat`
            longer = np.flatnonzero(counts > place)
            sums[longer] += by_piece[self.offsets[longer] + place]
        return np.asarray(sums / counts[:, None].astype(np.float32), np.float32)


class Window(NamedTuple):
    """The encoder reads the pieces from `start` to `end`; those from `first` to `last` take their vectors here."""

    start: int
    end: int
    first: int
    last: int


def cut_into_pieces(corpus: Corpus, tokenizer: Any) -> Pieces:
    words = corpus.normalized
    encodings = tokenizer.encode_batch_fast([" " + word for word in words.values], add_special_tokens=False)
    spaces = set(map(tokenizer.token_to_id, _SPACE_PIECES))
    unknown = next((id for id in map(tokenizer.token_to_id, ("<unk>", "[UNK]")) if id is not None), 0)
    by_type = []
    for word, encoding in zip(words.values, encodings, strict=True):
        ids = encoding.ids
        if ids and ids[0] in spaces and _NO_SPACE_BEFORE.match(word):
            ids = ids[1:]
        if len(ids) > _MOST_PIECES:
            ids = ids[: _MOST_PIECES // 2] + ids[-_MOST_PIECES // 2 :]
        by_type.append(ids or [unknown])
    counts = np.fromiter(map(len, by_type), np.int64, len(by_type))
    places = ranges(offsets_of(counts)[words.ids], counts[words.ids])
    return Pieces(np.fromiter(chain.from_iterable(by_type), np.int32)[places], offsets_of(counts[words.ids]))


def windows(length: int, size: int) -> list[Window]:
    """Covers `length` pieces. Each has at least an eighth of a window on either side, where there is as much."""
    if length <= size:
        return [Window(0, length, 0, length)]
    count = 1 + -(-(length - size) // (size - size // 4))
    starts = [number * (length - size) // (count - 1) for number in range(count)]
    borders = [0, *((start + size + following) // 2 for start, following in pairwise(starts)), length]
    return [Window(start, start + size, borders[number], borders[number + 1]) for number, start in enumerate(starts)]
