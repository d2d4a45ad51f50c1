"""Counts of adjacent words, gathered from a stream."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np

from lingstruct.arrays import Ints, offsets_of
from lingstruct.corpus import Corpus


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
    def of(cls, corpora: Corpus | Iterable[Corpus]) -> Self:
        """Holds one corpus at a time, so memory follows the distinct bigrams and not the tokens."""
        words, keys, counts = _count([corpora] if isinstance(corpora, Corpus) else corpora)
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


def _count(corpora: Iterable[Corpus]) -> tuple[list[str], Ints, Ints]:
    """The words, numbered from 1 with 0 for the boundary; each bigram as `left << 32 | right`; its count."""
    numbers: defaultdict[str, int] = defaultdict(count(1).__next__)
    parts: list[tuple[Ints, Ints]] = [(np.zeros(0, np.int64), np.zeros(0, np.int64))]
    for corpus in corpora:
        if not isinstance(corpus, Corpus):
            raise TypeError(f"expected a Corpus or several; got {type(corpus).__name__}. Use Corpus.from_sentences")
        words = corpus.normalized
        ids = np.fromiter(map(numbers.__getitem__, words.values), np.int64, len(words.values))[words.ids]
        ids = np.insert(ids, np.unique(corpus.offsets), 0)
        parts.append(np.unique(ids[:-1] << 32 | ids[1:], return_counts=True))
        # Merging only once the new parts outgrow the first keeps the total work near linear.
        if sum(len(keys) for keys, _ in parts) > 2 * len(parts[0][0]):
            parts = [_merge(parts)]
    return list(numbers), *_merge(parts)


def _merge(parts: list[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
    keys, counts = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(keys, kind="stable")  # merges sorted runs
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[starts], np.add.reduceat(counts[order], starts)
