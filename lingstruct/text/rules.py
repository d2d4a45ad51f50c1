"""What the scan knows of a language. All of it is data: built in, learnt from text, or given by the user."""

import json
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

from lingstruct._ext import scan
from lingstruct.languages import language_code
from lingstruct.text.characters import define_characters
from lingstruct.text.normalize import normalize

# ISO 639's code for several languages. Its rules are English clitics and abbreviations, and Romance elision.
MIXED = "mul"

_BUILT_IN = Path(__file__).parent / "languages"
_FLAGS = {
    "proclitics": scan.PROCLITIC,
    "enclitics": scan.ENCLITIC,
    "words": scan.WHOLE,
    "bound_prefixes": scan.BOUND,
    "abbreviations": scan.ABBREVIATION,
    "starters": scan.STARTER,
}
_NOT = "not "


@dataclass(frozen=True)
class Rules:
    """Entries are normalized and in lower case, and match in any case.

    Attributes:
        proclitics: cut from the start of a word, as `l'` and `il-`.
        enclitics: cut from its end, as `'r`, `n't` and `-t-il`.
        words: kept whole with their apostrophes and hyphens, as `ta'` and `'n`.
        bound_prefixes: keep their hyphen although `split_hyphens` is set, as `anti-`.
        divided: words that are cut where the entry has a space, as `can not`.
        abbreviations: take their period and end no sentence, as `kl.`.
        starters: words whose capital shows that a sentence begins, even after an abbreviation or a heading.
        split_hyphens: whether a hyphen in a word is a token.
        edge_apostrophes: whether an apostrophe at the edge of a word is the word's if it pairs with no other.
        ordinals: whether a small number takes its period even before a capital, as in `im 4. Stock`.
    """

    proclitics: frozenset[str] = frozenset()
    enclitics: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()
    bound_prefixes: frozenset[str] = frozenset()
    divided: frozenset[str] = frozenset()
    abbreviations: frozenset[str] = frozenset()
    starters: frozenset[str] = frozenset()
    split_hyphens: bool = False
    edge_apostrophes: bool = True
    ordinals: bool = False

    @staticmethod
    def of(language: str | None) -> "Rules":
        """The built-in rules of a language. Most have none."""
        return _built_in(MIXED if language == MIXED else language_code(language))

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """With entries added and switches set. A name such as `not proclitics` takes entries away."""
        if not changes:
            return self
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        for key, given in changes.items():
            name = key.removeprefix(_NOT)
            if name not in values:
                raise ValueError(f"there are no rules called {key!r}; choose from {', '.join(values)}")
            if isinstance(values[name], bool):
                if not isinstance(given, bool) or name != key:
                    raise ValueError(f"the rule {name} is true or false; got {key}: {given!r}")
                values[name] = given
            elif isinstance(given, str | bool):
                raise ValueError(f"the rules called {key} are a list of strings; got {given!r}")
            else:
                entries = {checked_entry(name, entry) for entry in given}
                values[name] = values[name] | entries if name == key else values[name] - entries
        return replace(self, **values)

    def to_data(self) -> dict[str, Any]:
        """What differs from no rules at all, as `changed` takes it."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            name: value if isinstance(value, bool) else sorted(value)
            for name, value in values.items()
            if value != getattr(Rules, name)
        }

    @cached_property
    def lexicon(self) -> scan.Lexicon:
        entries = [(entry.removesuffix("."), flag) for name, flag in _FLAGS.items() for entry in getattr(self, name)]
        entries += [(entry.replace(" ", ""), scan.CUT * entry.encode().index(b" ")) for entry in self.divided]
        encoded = [(unicodedata.normalize(form, it).encode(), flag) for it, flag in entries for form in ("NFC", "NFD")]
        define_characters(b" ".join(entry for entry, _ in encoded))
        return scan.Lexicon(encoded)

    def __getstate__(self) -> dict[str, Any]:
        """Without the compiled lexicon, which a worker makes again."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


def checked_entry(name: str, given: object) -> str:
    """An entry as it is kept. One that could never match is refused."""
    if not isinstance(given, str):
        raise ValueError(f"the rules called {name} are strings; got {given!r}")
    entry = normalize.lower(normalize(given))
    if len(entry.split(" ")) != (2 if name == "divided" else 1) or entry.split() != entry.split(" "):
        raise ValueError(f"{given!r} must be {'two words' if name == 'divided' else 'one word'} to be among the {name}")
    if name in ("proclitics", "bound_prefixes") and entry[-1] not in "'-":
        raise ValueError(f"{given!r} must end in an apostrophe or a hyphen to be among the {name}")
    if name == "enclitics" and not {"'", "-"} & set(entry[:2]):
        raise ValueError(f"{given!r} must begin with an apostrophe or a hyphen to be among the {name}")
    return entry.removesuffix(".") + "." if name == "abbreviations" else entry


@cache
def _built_in(code: str | None) -> Rules:
    for path in _BUILT_IN.glob("*.json"):
        if path.stem == code:
            return Rules().changed(json.loads(path.read_text("utf-8")))
    return Rules()
