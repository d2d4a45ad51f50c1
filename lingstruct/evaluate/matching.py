"""Which predicted word is which gold word, where the two corpora cut the same text differently.

As in the CoNLL 2018 shared task, words match if they cover the same characters, spaces and invisible marks
aside. Within a multiword token, such as French "du" for "de le", they match by their forms.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex

from lingstruct.arrays import Ints, offsets_of
from lingstruct.corpus import Corpus, raw
from lingstruct.errors import InputError
from lingstruct.formats.conllu import multiword_tokens
from lingstruct.text.normalize import normalize

# Tokenizers differ in whether they keep these in a word, or drop them as they do spaces.
_INVISIBLE = regex.compile(r"[\s\p{Cc}\p{Cf}]+")


@dataclass(frozen=True)
class Extents:
    """Where each word's token starts and ends, on a scale that both corpora share."""

    starts: Ints
    ends: Ints

    @classmethod
    def in_words(cls, corpus: Corpus) -> "Extents":
        starts, ends = np.arange(corpus.n_words), np.arange(1, corpus.n_words + 1)
        for first, end, _ in _multiword_tokens(corpus):
            starts[first:end], ends[first:end] = first, end
        return cls(starts, ends)


@dataclass(frozen=True)
class Matching:
    """For each predicted word: its gold word or -1, and the gold sentence in which it starts."""

    words: Ints
    sentences: Ints
    gold: Extents
    predicted: Extents


def match_words(gold: Corpus, predicted: Corpus) -> Matching:
    sentences = gold.sentence_of_word
    if gold.normalized.tolist() == predicted.normalized.tolist():
        return Matching(np.arange(gold.n_words), sentences, Extents.in_words(gold), Extents.in_words(predicted))
    ours, theirs = _Characters(gold), _Characters(predicted)
    if ours.text != theirs.text:
        differences = (at for at, (a, b) in enumerate(zip(ours.text, theirs.text, strict=False)) if a != b)
        at = next(differences, min(len(ours.text), len(theirs.text)))
        raise InputError(
            f"the texts differ: the gold has {ours.describe(at)}, the prediction {theirs.describe(at)}; "
            "give two annotations of the same text"
        )
    nearest = np.minimum(np.searchsorted(ours.ends, theirs.starts, "right"), gold.n_words - 1)
    words = np.full(predicted.n_words, -1)
    for gold_word, predicted_word in _pairs(ours.words(), theirs.words()):
        words[predicted_word] = gold_word
    return Matching(words, sentences[nearest], Extents(ours.starts, ours.ends), Extents(theirs.starts, theirs.ends))


class _Word(NamedTuple):
    start: int
    end: int
    in_multiword_token: bool
    form: str


def _pairs(gold: list[_Word], predicted: list[_Word]) -> Iterator[tuple[int, int]]:
    """Walks through both texts at once."""
    i = j = 0
    while i < len(gold) and j < len(predicted):
        ours, theirs = gold[i], predicted[j]
        if not (ours.in_multiword_token or theirs.in_multiword_token):
            if (ours.start, ours.end) == (theirs.start, theirs.end):
                yield i, j
                i, j = i + 1, j + 1
            elif ours.start <= theirs.start:
                i += 1
            else:
                j += 1
            continue
        # A plain word that starts before the multiword token matches nothing.
        if not theirs.in_multiword_token and theirs.start < ours.start:
            j += 1
        if not ours.in_multiword_token and ours.start < theirs.start:
            i += 1
        end, other_end = _stretch_ends(gold, predicted, i, j, ours.end if ours.in_multiword_token else theirs.end)
        forms, other_forms = ([word.form for word in words] for words in (gold[i:end], predicted[j:other_end]))
        yield from ((i + ours, j + theirs) for ours, theirs in _common_subsequence(forms, other_forms))
        i, j = end, other_end


def _stretch_ends(gold: list[_Word], predicted: list[_Word], i: int, j: int, limit: int) -> tuple[int, int]:
    """The first words after the overlapping multiword tokens, of which one ends at the character `limit`."""

    def is_within(words: list[_Word], place: int) -> bool:
        if place == len(words):
            return False
        return words[place].start < limit if words[place].in_multiword_token else words[place].end <= limit

    while is_within(gold, i) or is_within(predicted, j):
        if j == len(predicted) or (i < len(gold) and gold[i].start <= predicted[j].start):
            word, i = gold[i], i + 1
        else:
            word, j = predicted[j], j + 1
        if word.in_multiword_token:
            limit = max(limit, word.end)
    return i, j


def _common_subsequence(first: list[str], second: list[str]) -> Iterator[tuple[int, int]]:
    """The places of a longest one. Ties go as in the shared task's scorer."""
    longest = [[0] * (len(second) + 1) for _ in range(len(first) + 1)]  # of what remains from each two places
    for i in reversed(range(len(first))):
        for j in reversed(range(len(second))):
            same = first[i] == second[j]
            longest[i][j] = 1 + longest[i + 1][j + 1] if same else max(longest[i + 1][j], longest[i][j + 1])
    i = j = 0
    while longest[i][j]:
        if first[i] == second[j]:
            yield i, j
            i, j = i + 1, j + 1
        elif longest[i][j] == longest[i + 1][j]:
            i += 1
        else:
            j += 1


def _multiword_tokens(corpus: Corpus) -> list[tuple[int, int, str]]:
    """Those that a file has, or that a segmenter divided."""
    if corpus.source and corpus.source.format in (*raw.RAW_FORMATS, "spans"):
        return raw.multiword_tokens(corpus, corpus.source)
    return multiword_tokens(corpus)


def _visible(form: str) -> str:
    return _INVISIBLE.sub("", normalize(form))


class _Characters:
    """The text without spaces, and the part of it that each word's token covers."""

    def __init__(self, corpus: Corpus):
        self.corpus = corpus
        self.forms = corpus.forms.map(_visible).tolist()
        surface = self.forms.copy()
        firsts, self.divided = np.arange(corpus.n_words), np.zeros(corpus.n_words, bool)
        for first, end, form in _multiword_tokens(corpus):
            surface[first:end] = [_visible(form)] + [""] * (end - first - 1)
            firsts[first:end], self.divided[first:end] = first, True
        offsets = offsets_of(np.fromiter(map(len, surface), np.int64, len(surface)))
        self.text, self.starts, self.ends = "".join(surface), offsets[firsts], offsets[firsts + 1]

    def words(self) -> list[_Word]:
        columns = self.starts.tolist(), self.ends.tolist(), self.divided.tolist(), map(str.lower, self.forms)
        return list(map(_Word, *columns))

    def describe(self, character: int) -> str:
        word = self.ends.searchsorted(character, "right")
        if word == len(self.forms):
            return "ended"
        return f"{self.forms[word]!r} in sentence {self.corpus.offsets.searchsorted(word, 'right'):,}"
