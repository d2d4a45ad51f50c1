"""Gives text in capitals or in title case its usual case, without which every word of it looks like a name."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lingstruct._ext import hashing
from lingstruct._ext.cases import (
    AMONG_SMALL,
    CASE,
    CASELESS,
    FIRST,
    IN_CAPITALS,
    IN_TITLE,
    LOWER,
    TITLE,
    UPPER,
    marks_of,
)
from lingstruct.arrays import Ints, any_per_piece
from lingstruct.corpus import Column, Corpus
from lingstruct.features.index import FeatureIndex
from lingstruct.text.normalize import Normalization

_ENDING = 3  # characters
_LEAST_TYPES = 5  # with an ending, for it to speak for unknown words
_ENOUGH_TO_LEARN = 1000  # words in capitals within other sentences


@dataclass(frozen=True, eq=False)
class Casing:
    """The case that words have within a sentence, and the endings of words that are never names, by their hashes.

    Attributes:
        knows_stretches: whether training had so many stretches in capitals within sentences, as the headlines of news
            agencies are, that the model reads those better as they are written.
    """

    index: FeatureIndex
    cases: Ints
    knows_stretches: bool = False

    @classmethod
    def of(cls, corpus: Corpus, earlier: Self | None = None) -> Self:
        (marks, _), words = _marks(corpus, corpus.spelling), corpus.lowered
        cases = marks & CASE
        has_lower = any_per_piece(cases == LOWER, corpus.offsets)
        telling = (cases == LOWER) | (has_lower[corpus.sentence_of_word] & (marks & FIRST == 0))
        counts = np.bincount(4 * words.ids[telling] + cases[telling], minlength=4 * len(words.values)).reshape(-1, 4)
        known = np.flatnonzero(counts[:, LOWER:].any(axis=1))
        spellings, usual = [words.values[word] for word in known.tolist()], counts[known, LOWER:].argmax(axis=1) + LOWER
        endings = Column.of(map(_ending, spellings))
        n_lower, n_types = np.bincount(endings.ids, usual == LOWER, len(endings.values)), endings.counts()
        common = np.flatnonzero((n_types >= _LEAST_TYPES) & (n_lower >= 0.85 * n_types))
        keys = hashing.hash_strings([*spellings, *(endings.values[ending] for ending in common.tolist())])
        usual = np.append(usual, np.full(len(common), LOWER))
        knows_stretches = bool(np.count_nonzero(marks & AMONG_SMALL) >= _ENOUGH_TO_LEARN)
        if earlier is not None:
            knows_stretches |= earlier.knows_stretches
            keys, usual = np.append(earlier.index.keys, keys), np.append(earlier.cases, usual)
        keys, firsts = np.unique(keys, return_index=True)
        return cls(FeatureIndex(keys), usual[firsts].astype(np.uint8), knows_stretches)

    def applied(self, corpus: Corpus, spelling: Normalization, lexicons: Mapping[str, Mapping[str, str]]) -> Corpus:
        """The corpus as a model should read it. The words that `lexicons` list in one case only count as known."""
        marks, has_capitals = _marks(corpus, spelling)
        if not has_capitals:
            return corpus
        if self.knows_stretches:
            marks[marks & AMONG_SMALL != 0] = CASELESS
        [words] = (marks & (IN_TITLE | IN_CAPITALS)).nonzero()
        whole = Column(corpus.packed[1], corpus.packed[0])
        marks, written = marks.take(words), whole.take(words).compact()
        forms, lowers = spelling.with_lower_case(written.values)
        usual = self._usual(lowers, lexicons).take(written.ids)
        # A line of names has capitals too, so title case shows only in several words that should have none.
        sentences, is_small = corpus.offsets.searchsorted(words, "right"), usual == LOWER
        changed = (marks & IN_CAPITALS != 0) | is_small & (np.bincount(sentences, is_small).take(sentences) >= 2)
        if not changed.any():
            return corpus
        usual[is_small & (marks & FIRST != 0)] = TITLE
        chosen = Column.of(zip(written.ids[changed].tolist(), usual[changed].tolist(), strict=True))
        spelt, numbers = whole.including([_in_case(forms[form], case, spelling) for form, case in chosen.values])
        ids = whole.ids.copy()
        ids[words[changed]] = np.take(numbers, chosen.ids)
        return corpus.replace(forms=Column(ids, spelt))

    def _usual(self, words: list[str], lexicons: Mapping[str, Mapping[str, str]]) -> Ints:
        cases = np.append(self.cases, CASELESS)
        usual, by_ending = cases[self.index.find_names(words)], cases[self.index.find_names(list(map(_ending, words)))]
        listed = lexicons.get("cluster", {})
        for place in np.flatnonzero(usual == CASELESS).tolist():
            word = words[place]
            spellings = {LOWER: word, TITLE: word.capitalize(), UPPER: word.upper()}
            found = [case for case, spelling in spellings.items() if spelling in listed]
            usual[place] = found[0] if found else by_ending[place] or TITLE
        return usual

    def stored(self) -> dict[str, Any]:
        arrays = {"casing.hashes": self.index.keys, "casing.cases": self.cases}
        return arrays | {"casing.knows_stretches": np.ones(1, np.uint8)} if self.knows_stretches else arrays

    @classmethod
    def restored(cls, arrays: Mapping[str, Any]) -> Self | None:
        if "casing.hashes" not in arrays:
            return None
        index = FeatureIndex(arrays["casing.hashes"])
        return cls(index, arrays["casing.cases"].reshape(len(index)), "casing.knows_stretches" in arrays)


def _marks(corpus: Corpus, spelling: Normalization) -> tuple[Ints, bool]:
    forms, ids, offsets = corpus.packed
    return marks_of(spelling.of_all(forms), ids, offsets)


def _in_case(form: str, case: int, spelling: Normalization) -> str:
    if case == UPPER:
        return form
    return spelling.lower(form) if case == LOWER else form[0] + spelling.lower(form[1:])


def _ending(word: str) -> str:
    return " " + word[-_ENDING:]
