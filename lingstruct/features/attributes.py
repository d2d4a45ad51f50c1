"""What a template can read of a word. Each attribute is computed once per word type."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import repeat
from typing import Any

import numpy as np

from lingstruct._ext import hashing
from lingstruct.arrays import Ints
from lingstruct.corpus import Column, Corpus, Labels
from lingstruct.corpus.layers import LAYERS
from lingstruct.text.normalize import Normalization, normalize

# A look-up table from words to values, such as word classes or a gazetteer.
Lexicon = Mapping[str, str | int]
Reader = tuple[int, int, int, Callable[[list[str]], list[Any]] | slice | None, str | None]

_AFFIX = re.compile(r"(prefix|suffix)([1-9][0-9]?)")
_DIGIT = re.compile(r"\d")
_MOST_LETTERS, _LONGEST_NAME_PREFIX = 12, 8
_NUMERALS = {number: str(number) for number in range(_MOST_LETTERS)}
_SHAPE_RUNS = {"shape": 1, "long_shape": 4}
_INNER = {
    **{f"prefix{n}_{k}": slice(k, k + n) for n in range(1, 6) for k in range(1, 6)},
    **{f"suffix{n}_{k}": slice(-k - n, -k) for n in range(1, 6) for k in range(1, 6)},
}


def _inner(letters: slice, forms: list[str]) -> list[str]:
    return [form[letters].lower() for form in forms]


_OF_FORMS: dict[str, Callable[[list[str]], list[Any]]] = {
    "form": lambda forms: forms,
    "shape": lambda forms: hashing.shapes(forms, _SHAPE_RUNS["shape"]),
    "long_shape": lambda forms: hashing.shapes(forms, _SHAPE_RUNS["long_shape"]),
    "category": lambda forms: ["L" if form.isalpha() else _categories(form) for form in forms],
    "capital": lambda forms: ["yes" if form[:1].isupper() else "no" for form in forms],
    "hyphen": lambda forms: ["yes" if "-" in form else "no" for form in forms],
    "letters": lambda forms: list(map(_NUMERALS.get, map(len, forms), repeat(str(_MOST_LETTERS)))),
    "unprefixed": lambda forms: [form if form.islower() else _unprefixed(form).lower() for form in forms],
    **{name: partial(_inner, letters) for name, letters in _INNER.items()},
    "digit": lambda forms: ["yes" if _DIGIT.search(form) else "no" for form in forms],
}


class Attributes:
    """The attributes of a corpus's words, by name.

    Each layer of labels is one. Where a word's label is unknown, a registered layer has the value `_`, and a feature
    that reads any other layer does not fire.

    lexicons: each is an attribute. A word is looked up as written, then in lower case, and is `_` if absent.
    columns: further attributes, given word by word. Where the value is None, the feature does not fire.
    anchors: for each word, a related word's position in the sentence; 0 is the root and -1 none.
    normalization: of the words, in place of the corpus's own.
    """

    def __init__(
        self,
        corpus: Corpus,
        lexicons: Mapping[str, Lexicon] | None = None,
        columns: Mapping[str, Column[Any]] | None = None,
        anchors: Mapping[str, Ints] | None = None,
        normalization: Normalization | None = None,
    ):
        self.written, self._normalization = corpus, normalization
        self.lexicons = lexicons or {}
        self.anchors = anchors or {}
        self._given = columns or {}
        self._columns = dict(self._given)

    @cached_property
    def corpus(self) -> Corpus:
        """As the model reads it. A predictor that knows the words as they are `written` never asks."""
        return self.written if self._normalization is None else self.written.seen_through(self._normalization)

    def hashes(self, names: tuple[str, ...]) -> Ints:
        """(names, words) the key of each word's value. Shapes and affixes are hashed without being spelled out."""
        readers, (forms, ids, _) = _readers(names, tuple(self.lexicons), tuple(self._given)), self.written.packed
        spellings: tuple[list[str], list[str]] = [], []
        if any(readers):
            spellings = (self._normalization or self.written.spelling).with_lower_case(forms)
        attributes = [(ids, it) if it else self._hashed(name) for name, it in zip(names, readers, strict=True)]
        return hashing.word_keys(attributes, *spellings, self.lexicons, len(ids))

    def value(self, name: str, word: int) -> str | None:
        """One word's value, for people to read."""
        column = self._column(name)
        value = column.values[column.ids[word]]
        return None if value is None else str(value)

    def _hashed(self, name: str) -> tuple[Ints, Ints]:
        """Each word's id and each id's key, in a layer or a given column."""
        layer = None if name in self._given or name not in LAYERS else self.written.layers.get(name)
        if isinstance(layer, Labels):
            return np.ascontiguousarray(layer.ids, np.int32), layer.derived(_keys_of_tags)
        column = self._column(name)
        return np.ascontiguousarray(column.ids, np.int32), hashing.hash_strings(list(column.values))

    def _column(self, name: str) -> Column[Any]:
        if name not in self._columns:
            self._columns[name] = self._compute(name)
        return self._columns[name]

    def _compute(self, name: str) -> Column[Any]:
        if name not in self.lexicons and not is_of_form(name):
            return self._layer(name)
        forms = self.corpus.normalized
        if name in self.lexicons:
            find = self.lexicons[name].get
            return forms.map(lambda form: find(form, find(self.corpus.lower(form), "_")))
        if name == "lower":
            return forms.map(self.corpus.lower)
        if name in _OF_FORMS:
            return Column(forms.ids, _OF_FORMS[name](list(forms.values)))
        (prefix, suffix), lower = _affix(name), self._column("lower")
        return Column(lower.ids, [form[-suffix : prefix or None] for form in lower.values])

    def _layer(self, name: str) -> Column[Any]:
        if isinstance(layer := self.written.layer(name), Labels) and (name in LAYERS or name in self.written.layers):
            if name in LAYERS:
                return layer.strings()
            return Column(layer.ids, ["|".join(sorted(labels)) if labels else None for labels in layer.values])
        known = sorted(
            {
                *filter(str.isalpha, _OF_FORMS),
                "long_shape",
                "lower",
                "upos",
                "prefixN",
                "suffixN",
                *self.lexicons,
                *self._columns,
            }
        )
        raise ValueError(f"a template reads {name!r}, which is not one of {', '.join(known)}, a layer or a lexicon")


@lru_cache
def _readers(names: tuple[str, ...], lexicons: tuple[str, ...], given: tuple[str, ...]) -> tuple[Reader | None, ...]:
    """None for each attribute that is not of the form."""
    return tuple(
        form_reader(name, lexicons) if name not in given and (name in lexicons or is_of_form(name)) else None
        for name in names
    )


def _keys_of_tags(values: Sequence[frozenset[str]]) -> Ints:
    return hashing.hash_strings(["|".join(sorted(labels)) or "_" for labels in values])


def is_of_form(name: str) -> bool:
    """Whether this is one of the built-in attributes of a word's form."""
    return name in _OF_FORMS or name == "lower" or any(_affix(name))


def form_reader(name: str, lexicons: Collection[str]) -> Reader:
    """How a kernel reads an attribute of the form: the prefix or suffix of `lower`, a shape's longest run, a
    function from forms to values or a slice of their letters, or the name of a lexicon."""
    if name in lexicons:
        return 0, 0, 0, None, name
    if name in _SHAPE_RUNS:
        return 0, 0, _SHAPE_RUNS[name], None, None
    return *_affix(name), 0, _INNER.get(name, _OF_FORMS.get(name)), None


def _unprefixed(form: str) -> str:
    """A name without the letters that some languages put before its capital: eThekwini, UThemba, nGaillimh."""
    for start in range(1, 1 if form[1:].islower() else min(len(form), _LONGEST_NAME_PREFIX + 1)):
        if form[start].isupper() and (form[start - 1].islower() or (start == 1 and form[2:3].islower())):
            return form[start:]
    return form


def _categories(form: str) -> str:
    """The major Unicode categories of the characters, such as NP for 3.14. Marks count as letters."""
    return "".join(sorted({unicodedata.category(character)[0].replace("M", "L") for character in form}))


@lru_cache
def _affix(name: str) -> tuple[int, int]:
    """The lengths of the prefix and the suffix that a name asks for; 0 for none."""
    match = _AFFIX.fullmatch(name)
    return (0, 0) if match is None else (int(match[2]), 0) if match[1] == "prefix" else (0, int(match[2]))


def normalized_lexicon(lexicon: Lexicon) -> dict[str, str]:
    """The lexicon as models keep it: with words as they see them, and strings as values."""
    return {normalize(word): str(value) for word, value in lexicon.items()}
