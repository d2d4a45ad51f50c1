"""Inflection tables as running text spells them: one word a form, without a dictionary's marks of stress or length."""

import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from os.path import commonprefix
from typing import NamedTuple

import regex

from lingstruct.errors import InputWarning

# A letter and one of its combining marks.
Mark = tuple[str, str]

_LETTERS = regex.compile(r"\P{M}\p{M}*").findall
_HAS_MARK = regex.compile(r"\p{M}").search
_IS_WORD = regex.compile(r"[\p{L}\p{N}]").search
_MACRON = "\u0304"
# Grave, acute, circumflex, tilde, macron, double grave, inverted breve, dot below: stress, length and tone.
_PROSODIC = frozenset("\u0300\u0301\u0302\u0303\u0304\u030f\u0311\u0323")
# No ordinary text has these: stress on Cyrillic vowels, Hebrew points and Arabic short vowels.
_NEVER_WRITTEN = regex.compile(r"[аеиоуыэюяіє][\u0300\u0301]|.[\u05b0-\u05c2\u064b-\u0652\u0670]").fullmatch
_LAST_SYLLABLE = regex.compile(r"[aeiouy]+[^aeiouy]*$")
_RARE_IN_LEMMAS = 0.02  # of the mark's rate in the forms
_SHARED_BY = 4  # lemmas, which makes a word of a longer form a pronoun, particle or auxiliary


class Inflection(NamedTuple):
    """`features` is whatever the table says of the form."""

    lemma: str
    form: str
    features: str


def as_single_words(rows: Iterable[Inflection], name: str) -> list[Inflection]:
    """Of a form such as Welsh `canais i` or Danish `mest blinde`, the inflected word. It warns of those left out."""
    rows = [row for row in rows if _IS_WORD(row.form)]
    pairs = {(word, row.lemma) for row in rows if len(words := row.form.split()) > 1 for word in words}
    n_lemmas = Counter(word for word, _ in pairs)
    single, skipped = [], []
    for row in rows:
        words, lemma = row.form.split(), row.lemma.split()
        if len(words) == len(lemma) == 1:
            single.append(row)
        elif found := _inflected_word(words, lemma, n_lemmas):
            single.append(Inflection(*found, row.features))
        else:
            skipped.append(row.form)
    if skipped:
        message = f"left out {len(skipped):,} of {len(rows):,} forms, such as {skipped[0]!r:.40}"
        warnings.warn(f"{name}: {message}, which are phrases with no one inflected word", InputWarning, stacklevel=4)
    return single


def _inflected_word(words: list[str], lemma: list[str], n_lemmas: Counter[str]) -> tuple[str, str] | None:
    """Its lemma, and itself."""
    if len(words) == 1:  # as of a reflexive verb
        return max(lemma or words, key=lambda word: _likeness(word, words[0])), words[0]
    if len(lemma) != 1:  # as in `blåser upp`, of `blåsa upp`
        changed = [pair for pair in zip(lemma, words, strict=False) if pair[0] != pair[1]]
        return changed[0] if len(words) == len(lemma) and len(changed) == 1 else None
    own = [word for word in words if n_lemmas[word] < _SHARED_BY and _IS_WORD(word)]
    if len(own) == 1:
        return lemma[0], own[0]
    likeness = [_likeness(lemma[0], word) for word in own]
    best = max(likeness, default=0)
    return (lemma[0], own[likeness.index(best)]) if best > 1 and likeness.count(best) == 1 else None


def _likeness(first: str, second: str) -> int:
    return SequenceMatcher(None, _bare(first), _bare(second)).find_longest_match().size


def reading_aids(rows: Sequence[Inflection]) -> frozenset[Mark]:
    """The marks that the forms have only to show how they are said.

    Lemmas are spelt as in text, so a mark that they lack is suspect. It may still belong to an ending, as in Spanish
    `habló`; it does not if most forms have such a mark, and often on a syllable that they share with the lemma.
    """
    in_forms = Counter(mark for row in rows for mark in marks_of(row.form))
    if not in_forms:
        return frozenset()
    lemmas = {row.lemma for row in rows}
    in_lemmas = Counter(mark for lemma in lemmas for mark in marks_of(lemma))
    aids = {mark for mark in [*in_forms, *in_lemmas] if _NEVER_WRITTEN("".join(mark))}
    suspects = {
        mark
        for mark, count in in_forms.items()
        if mark[1] in _PROSODIC and in_lemmas[mark] / len(lemmas) < _RARE_IN_LEMMAS * count / len(rows)
    }
    aids |= {mark for mark in suspects if mark[1] == _MACRON}
    marked = [row for row in rows if not (suspects | aids).isdisjoint(marks_of(row.form))] if suspects else []
    if 2 * len(marked) > len(rows) and 10 * sum(_marks_stem(row, suspects) for row in marked) > len(marked):
        aids |= suspects
    return frozenset(aids)


def _marks_stem(row: Inflection, suspects: set[Mark]) -> bool:
    lemma, form = _bare(row.lemma), _bare(row.form)
    stem = lemma if lemma == form else commonprefix([_LAST_SYLLABLE.sub("", lemma), form])  # noqa: RUF071
    return not suspects.isdisjoint(marks_of("".join(_letters(row.form)[: len(stem)])))


@lru_cache(maxsize=1024)  # a paradigm repeats its forms
def marks_of(word: str) -> list[Mark]:
    if word.isascii() or not _HAS_MARK(unicodedata.normalize("NFD", word)):
        return []
    return [(letter[0].lower(), mark) for letter in _letters(word) for mark in letter[1:]]


@lru_cache(maxsize=1024)
def without(aids: frozenset[Mark], word: str) -> str:
    if not aids or word.isascii():
        return word
    letters = (it[0] + "".join(m for m in it[1:] if (it[0].lower(), m) not in aids) for it in _letters(word))
    return unicodedata.normalize("NFC", "".join(letters))


def added_marks(shown: str, written: str) -> set[Mark]:
    """Those that a dictionary shows on a word, if that is all that it changes."""
    return set(Counter(marks_of(shown)) - Counter(marks_of(written))) if _bare(shown) == _bare(written) else set()


def _letters(word: str) -> list[str]:
    return _LETTERS(unicodedata.normalize("NFD", word))


def _bare(word: str) -> str:
    return "".join(letter[0] for letter in _letters(word)).lower()
