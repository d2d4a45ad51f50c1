"""What a template can read of a word. Each attribute is computed once per word type."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from lingstruct._ext import hashing
from lingstruct.arrays import Ints
from lingstruct.corpus import Column, Corpus, normalize

# A look-up table from words to values, such as word classes or a gazetteer.
Lexicon = Mapping[str, str | int]

_AFFIX = re.compile(r"(prefix|suffix)([1-9][0-9]?)")
_DIGIT = re.compile(r"\d")

_OF_FORMS: dict[str, Callable[[list[str]], list[Any]]] = {
    "form": lambda forms: forms,
    "lower": lambda forms: list(map(str.lower, forms)),
    "shape": lambda forms: hashing.shapes(forms, 1),
    "long_shape": lambda forms: hashing.shapes(forms, 4),
    "capital": lambda forms: ["yes" if form[:1].isupper() else "no" for form in forms],
    "hyphen": lambda forms: ["yes" if "-" in form else "no" for form in forms],
    "digit": lambda forms: ["yes" if _DIGIT.search(form) else "no" for form in forms],
}


class Attributes:
    """The attributes of a corpus's words, by name.

    lexicons: each is an attribute. A word is looked up as written, then in lower case, and is `_` if absent.
    columns: further attributes, given word by word. Where the value is None, the feature does not fire.
    anchors: for each word, a related word's position in the sentence; 0 is the root and -1 none.
    """

    def __init__(
        self,
        corpus: Corpus,
        lexicons: Mapping[str, Lexicon] | None = None,
        columns: Mapping[str, Column[Any]] | None = None,
        anchors: Mapping[str, Ints] | None = None,
    ):
        self.corpus = corpus
        self.lexicons = lexicons or {}
        self.anchors = anchors or {}
        self._columns = dict(columns or {})
        self._hashes: dict[str, Ints] = {}

    def hashes(self, name: str) -> Ints:
        """(words,) the key of each word's value."""
        if name not in self._hashes:
            affix = _AFFIX.fullmatch(name)
            column = self._column("lower" if affix else name)
            cut = {affix[1]: int(affix[2])} if affix else {}
            self._hashes[name] = hashing.hash_strings(list(column.values), **cut).take(column.ids)
        return self._hashes[name]

    def value(self, name: str, word: int) -> str | None:
        """One word's value, for people to read."""
        affix = _AFFIX.fullmatch(name)
        column = self._column("lower" if affix else name)
        value = column.values[column.ids[word]]
        if affix:
            value = value[: int(affix[2])] if affix[1] == "prefix" else value[-int(affix[2]) :]
        return None if value is None else str(value)

    def _column(self, name: str) -> Column[Any]:
        if name not in self._columns:
            self._columns[name] = self._compute(name)
        return self._columns[name]

    def _compute(self, name: str) -> Column[Any]:
        forms = self.corpus.normalized
        if name in self.lexicons:
            find = self.lexicons[name].get
            return Column(forms.ids, [find(form, find(form.lower(), "_")) for form in forms.values])
        if name in _OF_FORMS:
            return Column(forms.ids, _OF_FORMS[name](list(forms.values)))
        if name == "upos":
            return self.corpus.upos.strings()
        known = sorted({*_OF_FORMS, "upos", "prefixN", "suffixN", *self.lexicons, *self._columns})
        raise ValueError(
            f"a template reads {name!r}, which is not one of {', '.join(known)} or a given lexicon"
        )


def normalized_lexicon(lexicon: Lexicon) -> dict[str, str]:
    """The lexicon as models keep it: with words as they see them, and strings as values."""
    return {normalize(word): str(value) for word, value in lexicon.items()}
