"""Which predicted word is which gold word, where the two corpora cut the same text differently.

As in the CoNLL 2018 shared task, words match if they cover the same characters, spaces and invisible marks
aside. Within a multiword token, such as French "du" for "de le", they match by their forms.
"""

from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np
import regex

from lingstruct.arrays import Ints, offsets_of
from lingstruct.corpus import Corpus
from lingstruct.errors import InputError
from lingstruct.formats.conllu import multiword_tokens
from lingstruct.text.normalize import normalize

# Tokenizers differ in whether they keep these in a word, or drop them as they do spaces.
_INVISIBLE = regex.compile(r"[\s\p{Cc}\p{Cf}]+")


@dataclass(frozen=True)
class Matching:
    """For each predicted word: its gold word or -1, and the gold sentence in which it starts."""

    words: Ints
    sentences: Ints


def match_words(gold: Corpus, predicted: Corpus) -> Matching:
    sentences = np.repeat(np.arange(len(gold)), gold.lengths)
    if gold.normalized.tolist() == predicted.normalized.tolist():
        return Matching(np.arange(gold.n_words), sentences)
    ours, theirs = _Characters(gold), _Characters(predicted)
    if ours.text != theirs.text:
        differences = (at for at, (a, b) in enumerate(zip(ours.text, theirs.text, strict=False)) if a != b)
        at = next(differences, min(len(ours.text), len(theirs.text)))
        raise InputError(
            f"the texts differ: the gold has {ours.describe(at)}, the prediction {theirs.describe(at)}; "
            "give two annotations of the same text"
        )
    nearest = np.minimum(np.searchsorted(ours.ends, theirs.starts, "right"), gold.n_words - 1)
    words = np.where((ours.starts[nearest] == theirs.starts) & (ours.ends[nearest] == theirs.ends), nearest, -1)

    regions: list[list[int]] = []
    for start, end in sorted(ours.multiword + theirs.multiword):
        if regions and start < regions[-1][1]:
            regions[-1][1] = max(end, regions[-1][1])
        else:
            regions.append([start, end])
    for start, end in regions:
        (first, forms), (other_first, other_forms) = ours.within(start, end), theirs.within(start, end)
        words[other_first : other_first + len(other_forms)] = -1
        for i, j, size in SequenceMatcher(None, forms, other_forms, autojunk=False).get_matching_blocks():
            words[other_first + j : other_first + j + size] = np.arange(first + i, first + i + size)
    return Matching(words, sentences[nearest])


def _visible(form: str) -> str:
    return _INVISIBLE.sub("", normalize(form))


class _Characters:
    """The text without spaces, and the part of it that each word's token covers."""

    def __init__(self, corpus: Corpus):
        self.corpus = corpus
        self.forms = corpus.forms.map(_visible).tolist()
        surface = self.forms.copy()
        firsts = np.arange(corpus.n_words)
        tokens = multiword_tokens(corpus)
        for first, end, form in tokens:
            surface[first:end] = [_visible(form)] + [""] * (end - first - 1)
            firsts[first:end] = first
        offsets = offsets_of(np.fromiter(map(len, surface), np.int64, len(surface)))
        self.text, self.starts, self.ends = "".join(surface), offsets[firsts], offsets[firsts + 1]
        self.multiword = [(int(self.starts[first]), int(self.ends[first])) for first, _, _ in tokens]

    def within(self, start: int, end: int) -> tuple[int, list[str]]:
        """The first of the words that lie in these characters, and their lower-cased forms."""
        first, last = int(self.starts.searchsorted(start)), self.ends.searchsorted(end, "right")
        return first, [form.lower() for form in self.forms[first:last]]

    def describe(self, character: int) -> str:
        word = self.ends.searchsorted(character, "right")
        if word == len(self.forms):
            return "ended"
        return f"{self.forms[word]!r} in sentence {self.corpus.offsets.searchsorted(word, 'right'):,}"
