"""Gives text in capitals or in title case its usual case, without which every word of it looks like a name."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any, Self

import numpy as np

from lingstruct._ext import hashing
from lingstruct.arrays import Bools, Ints, offsets_of
from lingstruct.corpus import Column, Corpus
from lingstruct.features.index import FeatureIndex

CASELESS, LOWER, TITLE, UPPER = range(4)

_SHORTEST_RUN = 3  # words in capitals; fewer are a name or an acronym
_SHORTEST_TITLE = 4
_LONGEST_MINOR_WORD = 4  # headlines leave short function words in lower case
_GLANCE = 200  # words
_ENDING = 3  # characters
_LEAST_TYPES = 5  # with an ending, for it to speak for unknown words


@dataclass(frozen=True, eq=False)
class Casing:
    """The case that words have within a sentence, and the endings of words that are never names, by their hashes."""

    index: FeatureIndex
    cases: Ints

    @classmethod
    def of(cls, corpus: Corpus, earlier: Self | None = None) -> Self:
        cases, words = _cases(corpus), corpus.lowered
        has_lower = np.diff(offsets_of(cases == LOWER)[corpus.offsets]) > 0
        telling = (cases == LOWER) | (has_lower[corpus.sentence_of_word] & ~_is_first(corpus, cases))
        counts = np.bincount(4 * words.ids[telling] + cases[telling], minlength=4 * len(words.values)).reshape(-1, 4)
        known = np.flatnonzero(counts[:, LOWER:].any(axis=1))
        spellings, usual = [words.values[word] for word in known.tolist()], counts[known, LOWER:].argmax(axis=1) + LOWER
        endings = Column.of(map(_ending, spellings))
        n_lower, n_types = np.bincount(endings.ids, usual == LOWER, len(endings.values)), endings.counts()
        common = np.flatnonzero((n_types >= _LEAST_TYPES) & (n_lower >= 0.85 * n_types))
        keys = hashing.hash_strings([*spellings, *(endings.values[ending] for ending in common.tolist())])
        usual = np.append(usual, np.full(len(common), LOWER))
        if earlier is not None:
            keys, usual = np.append(earlier.index.keys, keys), np.append(earlier.cases, usual)
        keys, firsts = np.unique(keys, return_index=True)
        return cls(FeatureIndex(keys), usual[firsts].astype(np.uint8))

    def may_change(self, corpus: Corpus) -> bool:
        """False if a glance at a short text shows too few capitals for `applied` to matter."""
        if corpus.n_words > _GLANCE:
            return True
        forms = corpus.forms.tolist()
        capitals = [form for form in forms if form != form.lower()]
        is_title = len(capitals) >= _SHORTEST_TITLE and (
            len(corpus) > 1 or len(capitals) >= 1.5 * sum(map(str.islower, forms))
        )
        return is_title or sum(map(str.isupper, capitals)) >= _SHORTEST_RUN

    def applied(self, corpus: Corpus, lexicons: Mapping[str, Mapping[str, str]]) -> Corpus:
        """The corpus as a model should read it. The words that `lexicons` list in one case only count as known."""
        cases, forms = _cases(corpus), corpus.normalized
        in_capitals, in_title = _in_capitals(corpus, cases), _in_title_case(corpus, cases)
        is_first = _is_first(corpus, cases)
        words = np.flatnonzero(in_capitals | (in_title & (cases == TITLE) & ~is_first))
        if not len(words):
            return corpus
        lowered = forms.take(words).compact().map(corpus.lower)
        usual = self._usual(list(lowered.values), lexicons)[lowered.ids]
        # A line of names has capitals too, so title case shows only in several words that should have none.
        sentences = corpus.sentence_of_word[words]
        changed = in_capitals[words] | (np.bincount(sentences, usual == LOWER)[sentences] >= 2) & (usual == LOWER)
        usual[is_first[words] & (usual == LOWER)] = TITLE
        chosen = Column.of(zip(forms.take(words[changed]).tolist(), usual[changed].tolist(), strict=True))
        ids = forms.ids.copy()
        ids[words[changed]] = len(forms.values) + chosen.ids
        spelt = [_in_case(form, case, corpus) for form, case in chosen.values]
        return corpus.replace(forms=Column.merged(ids, [*forms.values, *spelt]))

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
        return {"casing.hashes": self.index.keys, "casing.cases": self.cases}

    @classmethod
    def restored(cls, arrays: Mapping[str, Any]) -> Self | None:
        if "casing.hashes" not in arrays:
            return None
        index = FeatureIndex(arrays["casing.hashes"])
        return cls(index, arrays["casing.cases"].reshape(len(index)))


def _cases(corpus: Corpus) -> Ints:
    forms = corpus.normalized
    cases = np.fromiter(map(str.islower, forms.values), np.int8, len(forms.values)) * np.int8(LOWER)
    cases[cases != LOWER] = list(map(_case, filterfalse(str.islower, forms.values)))
    return cases.take(forms.ids)


def _case(word: str) -> int:
    """Of a word that is not in lower case."""
    if not word[:1].isupper():
        return UPPER if word.isupper() else CASELESS
    return UPPER if word.isupper() and len(word) > 1 else TITLE


def _is_first(corpus: Corpus, cases: Ints) -> Bools:
    """Whether no word with case comes before each word in its sentence."""
    before = offsets_of(cases != CASELESS)
    first: Bools = before[:-1] == before[corpus.offsets[corpus.sentence_of_word]]
    return first


def _in_capitals(corpus: Corpus, cases: Ints) -> Bools:
    """The words of each long enough stretch that has no small letter."""
    has_small = (cases == LOWER) | (cases == TITLE)
    titled = np.flatnonzero(cases == TITLE)
    has_small[titled] = ~corpus.normalized.take(titled).compact().test(str.isupper)
    stretches = np.cumsum(has_small) + corpus.sentence_of_word
    is_long = np.bincount(stretches, cases == UPPER)[stretches] >= _SHORTEST_RUN
    found: Bools = is_long & ~has_small & (cases != CASELESS)
    return found


def _in_title_case(corpus: Corpus, cases: Ints) -> Bools:
    def per_sentence(flags: Bools) -> Ints:
        return np.bincount(corpus.sentence_of_word[flags], minlength=len(corpus))

    n_titled = per_sentence(cases == TITLE)
    titles = (n_titled >= _SHORTEST_TITLE) & (n_titled >= 1.5 * per_sentence(cases == LOWER))
    small = np.flatnonzero(titles[corpus.sentence_of_word] & (cases == LOWER))
    is_major = corpus.normalized.take(small).compact().test(lambda word: len(word) > _LONGEST_MINOR_WORD)
    titles[corpus.sentence_of_word[small[is_major]]] = False
    found: Bools = titles[corpus.sentence_of_word]
    return found


def _in_case(form: str, case: int, corpus: Corpus) -> str:
    if case == UPPER:
        return form
    return corpus.lower(form) if case == LOWER else form[0] + corpus.lower(form[1:])


def _ending(word: str) -> str:
    return " " + word[-_ENDING:]
