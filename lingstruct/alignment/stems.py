"""Learns from a bitext which letters of a word to compare: its first ones, or those behind its prefixes."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lingstruct._ext import alignment, association
from lingstruct.arrays import Bools, Floats, Ints, offsets_of, ranges
from lingstruct.corpus import Bitext, Column, Corpus

LONG, SHORT = alignment.STEM_LENGTH, alignment.STEM_LENGTH - 1

# Chosen on open languages and on the Zulu development file, by how often links join words of one part of speech.
_WORDS_TO_LEARN_FROM = 150_000
# Short stems serve a side that has more stems than the other, and sees each too seldom.
_MOST_STEMS, _LEAST_USES = 1.05, 9
_LEAST_GAIN = 0.2  # the share by which inner stems must add to the information of initial ones
_SHORT_MARGIN, _INNER_MARGIN = 0.2, 0.5  # in nats: what such a stem must add to that of the first letters

_LETTERS = 20  # of a word, within which its stem lies
_STARTS, _LENGTHS = np.array([(start, n) for start in range(_LETTERS - LONG + 1) for n in (LONG, SHORT)]).T
_MARGINS = np.where(_STARTS > 0, _INNER_MARGIN, np.where(_LENGTHS == SHORT, _SHORT_MARGIN, 0))
# Part of the model format, which holds a stem only as its hash.
_MULTIPLIERS = np.cumprod(np.full(LONG, 0x9E3779B97F4A7C15, np.uint64))


@dataclass(frozen=True, eq=False)
class Stemmer:
    """A word's stem is its first `length` letters, unless another run of its letters says more of its translation.

    Attributes:
        keys, information: the hashes of such runs in order, and how much each says. Most languages have none.
    """

    length: int
    keys: Ints
    information: Floats

    def __post_init__(self) -> None:
        if self.length not in (SHORT, LONG) or self.keys.shape != self.information.shape:
            raise ValueError("its stems are of no known kind")

    @classmethod
    def initial(cls, length: int) -> Self:
        return cls(length, np.zeros(0, np.int64), np.zeros(0, np.float32))

    def stems(self, corpus: Corpus) -> Column[str]:
        words = _folded(corpus)
        if not len(self.keys):
            return words.map(lambda word: word[: self.length])
        runs, _ = _runs(words.values)
        places = np.searchsorted(self.keys, runs).clip(max=len(self.keys) - 1)
        best = np.argmax(np.where(self.keys[places] == runs, self.information[places], 0) - _MARGINS, axis=1)
        cuts = zip(words.values, _STARTS[best].tolist(), _LENGTHS[best].tolist(), strict=True)
        return Column.merged(words.ids, (word[start : start + length] for word, start, length in cuts))


def learn_stemmers(bitext: Bitext) -> list[Stemmer]:
    """One for the source side and one for the target side."""
    step = max(bitext.source.n_words, bitext.target.n_words) // _WORDS_TO_LEARN_FROM + 1
    sample = bitext.select(np.arange(0, len(bitext), step))
    return [_learn(sample.source, sample.target), _learn(sample.target, sample.source)]


def stem_keys(stems: Sequence[str]) -> Ints:
    return _hashed(_code_points(stems, LONG))


def _learn(side: Corpus, other: Corpus) -> Stemmer:
    words, translations = _folded(side), Stemmer.initial(LONG).stems(other)
    runs, within = _runs(words.values)
    keys, numbers = np.unique(runs[within], return_inverse=True)
    sizes = within.sum(axis=1)
    of_tokens = numbers[ranges(offsets_of(sizes)[words.ids], sizes[words.ids])]
    sentences = _distinct_lists(of_tokens, np.repeat(side.sentence_of_word, sizes[words.ids]), len(keys))
    partners = _distinct_lists(other.sentence_of_word, translations.ids, len(other))
    information = association.information(*sentences, *partners, len(translations.values))

    table = np.zeros(runs.shape, np.float32)
    table[within] = information[numbers]
    initial, best = table[:, 0] @ words.counts(), (table - _MARGINS).max(axis=1) @ words.counts()
    if best > (1 + _LEAST_GAIN) * initial:
        telling = information > _SHORT_MARGIN
        return Stemmer(LONG, keys[telling], information[telling])
    n_stems = len(np.unique(runs[:, 0]))
    sparse = n_stems > max(_MOST_STEMS * len(translations.values), side.n_words / _LEAST_USES)
    return Stemmer.initial(SHORT if sparse else LONG)


def _runs(words: Sequence[str]) -> tuple[Ints, Bools]:
    """(words, runs): the hash of each run of letters, and whether it lies within the word. The first always does."""
    letters = _code_points(words, _LETTERS)
    runs = np.stack([_hashed(letters[:, start : start + n]) for start, n in zip(_STARTS, _LENGTHS, strict=True)], 1)
    within = letters[:, _STARTS + _LENGTHS - 1] != 0
    within[:, 0] = True
    return np.where(within, runs, 0), within


def _distinct_lists(owners: Ints, members: Ints, n_owners: int) -> tuple[Ints, Ints]:
    """The offsets of each owner's list, and the distinct members in those lists."""
    pairs = np.sort(owners.astype(np.int64) << 32 | members)
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    return offsets_of(np.bincount(pairs >> 32, minlength=n_owners)), pairs.astype(np.int32)


def _code_points(words: Sequence[str], width: int) -> Ints:
    return np.array(words, f"U{width}").view(np.uint32).reshape(-1, width)


def _hashed(letters: Ints) -> Ints:
    hashes: Ints = (letters @ _MULTIPLIERS[: letters.shape[1]]).view(np.int64)
    return hashes


def _folded(corpus: Corpus) -> Column[str]:
    """The words in lower case. A Hangul syllable is taken apart, since it holds as much as three letters."""
    words = corpus.normalized
    if not re.search("[가-힣]", "".join(words.values)):
        return words.map(str.casefold)
    return words.map(lambda word: unicodedata.normalize("NFD", word) if "가" <= word[:1] <= "힣" else word.casefold())
