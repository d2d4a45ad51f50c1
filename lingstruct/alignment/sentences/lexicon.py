"""What their words say of whether two runs of sentences translate each other."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from lingstruct._ext.beads import WordOdds
from lingstruct.alignment.aligner import Aligner
from lingstruct.alignment.spelling import romanized
from lingstruct.arrays import Floats, Ints
from lingstruct.corpus import Bitext, Column, Corpus

_SPELLED_LETTERS = 4
_SAME_SPELLING = 0.6  # how often a word that the other side has too is carried over as it is
_MOST_EXPLAINED = 0.9
_RARE_ENTRY = 0.02


@dataclass(frozen=True, eq=False)
class Direction:
    """How the words of one side explain those of the other.

    Attributes:
        shares: (given stems, explained stems) the share of a stem's occurrences that translate each given stem.
    """

    given: Column[str]
    given_offsets: Ints
    explained: Column[str]
    explained_offsets: Ints
    shares: csr_array
    entries: tuple[Ints, Ints, Floats, Floats]

    @classmethod
    def of(cls, sides: list[Corpus], stems: list[Column[str]], linked: csr_array | None) -> Self:
        """Stems that are spelled alike explain what the links leave unexplained."""
        given, explained = stems
        shares = _spelled_alike(given, explained)
        if linked is not None:
            linked = linked * _MOST_EXPLAINED
            shares = csr_array(linked + shares * (_MOST_EXPLAINED - linked.sum(axis=0)).clip(0))
        odds = csr_array(shares * (len(given) / np.maximum(given.counts(), 1))[:, None], dtype=np.float32)
        unexplained = (1 - shares.sum(axis=0)).astype(np.float32)
        entries = odds.indptr.astype(np.int64), odds.indices.astype(np.int32), odds.data, unexplained
        return cls(given, sides[0].offsets, explained, sides[1].offsets, shares, entries)

    def odds(self, first: Ints, last: Ints, given: slice, explained: slice) -> WordOdds:
        """Within a band over the places of two documents."""
        words = self.given_offsets[given], self.given.ids, self.explained_offsets[explained], self.explained.ids
        return WordOdds(first, last, *words, *self.entries)


@dataclass(frozen=True, eq=False)
class Lexicon:
    forward: Direction
    reverse: Direction

    @classmethod
    def of_spellings(cls, source: Corpus, target: Corpus) -> Self:
        """Before anything is learnt, there are names, numbers and punctuation."""
        stems = [side.normalized.map(_spelled) for side in (source, target)]
        return cls(Direction.of([source, target], stems, None), Direction.of([target, source], stems[::-1], None))

    @classmethod
    def learnt(cls, source: Corpus, target: Corpus, pairs: Ints, n_threads: int | None) -> Self:
        """From the word alignment of these (pairs, 2) sentences."""
        bitext, aligner = Bitext(source.select(pairs[:, 0]), target.select(pairs[:, 1])), Aligner(n_threads=n_threads)
        links, sides = aligner.fit_align(bitext), [source, target]
        stems = [stemmer.stems(side) for stemmer, side in zip(aligner.stemmers_, sides, strict=True)]
        linked = [
            stems[n].ids[sides[n].offsets[pairs[links.pair_of_link(), n]] + words]
            for n, words in enumerate([links.source, links.target])
        ]
        counts = csr_array((np.ones(len(links.source)), linked), shape=[len(column.values) for column in stems])
        counts.data -= 1  # so that a wrong pair cannot confirm itself
        seen = [stems[n].take(np.isin(sides[n].sentence_of_word, pairs[:, n])).counts() for n in (0, 1)]
        return cls(
            Direction.of(sides, stems, _shares(counts, seen[1])),
            Direction.of(sides[::-1], stems[::-1], _shares(counts.T, seen[0])),
        )


def _spelled(word: str) -> str:
    return romanized(word.casefold()[:_SPELLED_LETTERS])


def _spelled_alike(given: Column[str], explained: Column[str]) -> csr_array:
    numbers = {stem: number for number, stem in enumerate(given.values)}
    partners = np.array([numbers.get(stem, -1) for stem in explained.values])
    found = np.flatnonzero(partners >= 0)
    shares = _SAME_SPELLING * np.minimum(given.counts()[partners[found]] / explained.counts()[found].clip(1), 1)
    return csr_array((shares, (partners[found], found)), shape=(len(given.values), len(explained.values)))


def _shares(counts: csr_array, occurrences: Ints) -> csr_array:
    shares = csr_array(counts * (1 / np.maximum(occurrences, 1)))
    shares.data[shares.data < _RARE_ENTRY] = 0
    shares.eliminate_zeros()
    return shares
