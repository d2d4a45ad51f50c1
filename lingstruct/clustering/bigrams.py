"""Counts of adjacent words, gathered from a stream."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np

from lingstruct.arrays import Ints, offsets_of
from lingstruct.corpus import Corpus
from lingstruct.formats import Piece
from lingstruct.runtime.workers import map_tasks
from lingstruct.tally import Tally


@dataclass(frozen=True, eq=False)
class Bigrams:
    """Each word's neighbours. The sentence boundary counts as a word, with the number `len(words)`.

    Attributes:
        words: the normalized words, the most frequent first.
        frequencies: (words,) how often each occurs.
        offsets, neighbors, counts: list `2 * w` holds the words that come before word `w`, and how often;
            list `2 * w + 1` those that come after it.
    """

    words: list[str]
    frequencies: Ints
    offsets: Ints
    neighbors: Ints
    counts: Ints

    @classmethod
    def of(cls, corpora: Corpus | Iterable[Corpus | Piece], n_threads: int | None = None) -> Self:
        """Holds a few corpora at a time, so memory follows the distinct bigrams and not the tokens."""
        words, keys, counts = _count([corpora] if isinstance(corpora, Corpus) else corpora, n_threads)
        left, right = (keys >> 32).astype(np.int32), keys.astype(np.int32)
        frequencies = np.zeros(len(words) + 1, np.int64)
        np.add.at(frequencies, left, counts)
        order = np.argsort(-frequencies[1:], kind="stable")
        number = np.full(len(words) + 1, len(words), np.int32)
        number[order + 1] = np.arange(len(words))
        left, right = number[left], number[right]

        lists = np.concatenate([2 * right, 2 * left + 1])
        edges = np.argsort(lists.astype(np.int64) << 32 | np.concatenate([left, right]))
        return cls(
            [words[word] for word in order.tolist()],
            frequencies[order + 1],
            offsets_of(np.bincount(lists, minlength=2 * len(number))),
            np.concatenate([left, right])[edges],
            counts.take(edges, mode="wrap"),
        )


def _count(corpora: Iterable[Corpus | Piece], n_threads: int | None) -> tuple[list[str], Ints, Ints]:
    """The words, numbered from 1 with 0 for the boundary; each bigram as `left << 32 | right`; its count."""
    numbers: defaultdict[str, int] = defaultdict(count(1).__next__)
    tally = Tally(np.int64)
    for words, keys, counts in map_tasks(_count_piece, corpora, n_threads=n_threads):
        ids = np.append(0, np.fromiter(map(numbers.__getitem__, words), np.int64, len(words)))
        keys = ids[keys >> 32] << 32 | ids[keys & 0xFFFFFFFF]
        order = np.argsort(keys)
        tally.add(keys[order], counts[order])
    return list(numbers), *tally.totals()


def _count_piece(piece: Corpus | Piece) -> tuple[Sequence[str], Ints, Ints]:
    corpus = piece() if callable(piece) else piece
    if not isinstance(corpus, Corpus):
        raise TypeError(f"expected a Corpus or several; got {type(corpus).__name__}. Use Corpus.from_sentences")
    ids = np.insert(corpus.normalized.ids.astype(np.int64) + 1, np.unique(corpus.offsets), 0)
    return corpus.normalized.values, *np.unique(ids[:-1] << 32 | ids[1:], return_counts=True)
