"""The form of a word that models see. Each model keeps its own `Normalization`, so a newer one changes no old model."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from lingstruct._ext import spelling

_LEAST_TURKIC_SHARE = 0.02  # of the distinct words; Turkish has ı or İ in a third, and news in other languages in 0.1%


@dataclass(frozen=True)
class Normalization:
    """Composes a word (NFC) and replaces characters.

    Attributes:
        replacements: what each character outside ASCII becomes, which may be nothing.
        capitals: the lower case of the letters for which it is not Unicode's default.
    """

    replacements: Mapping[str, str]
    capitals: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, word: str) -> str:
        if word.isascii():
            return word
        composed = unicodedata.normalize("NFC", word)
        if not self._any_replaced(composed):
            return composed
        # What was dropped may have stood between a letter and its accent.
        return unicodedata.normalize("NFC", composed.translate(self._replacements)) or composed

    def of_all(self, words: Iterable[str]) -> list[str]:
        return self._speller.normalized(words)

    def lower(self, word: str) -> str:
        for capital, small in self.capitals.items():
            if capital in word:
                word = word.replace(capital, small)
        return word.lower()

    def lower_all(self, words: Iterable[str]) -> list[str]:
        return self._speller.lowered(words)

    def with_lower_case(self, words: Iterable[str]) -> tuple[list[str], list[str]]:
        """The words normalized, and those in lower case."""
        return self._speller.with_lower_case(words)

    def suited_to(self, words: Collection[str]) -> Self:
        """With I as the capital of ı, if these distinct words are in an alphabet that has a dotless i."""
        joined = "".join(words)
        return self if joined.count("ı") + joined.count("İ") <= _LEAST_TURKIC_SHARE * len(words) else self._turkic

    def to_data(self) -> dict[str, dict[str, str]]:
        return {"replacements": dict(self.replacements), "capitals": dict(self.capitals)}

    @classmethod
    def from_data(cls, data: Any) -> "Normalization":
        """The inverse of `to_data`. Files of format 1 hold none. Equal ones are shared, as their tables are large."""
        if data is None:
            return VERSION_1
        found = cls(dict(data["replacements"]), dict(data["capitals"]))
        for old, new in [*found.replacements.items(), *found.capitals.items()]:
            if not isinstance(new, str) or len(old) != 1 or len(new) > 4:
                raise ValueError("its normalization is no table of characters")
        return next((known for known in (normalize, normalize._turkic, VERSION_1) if known == found), found)

    def __reduce__(self) -> tuple[Any, ...]:
        return Normalization.from_data, (self.to_data(),)

    def _needs_of(self, character: str) -> int:
        # Only marks and the later jamo of a Hangul syllable compose with what stands before them.
        may_compose = unicodedata.category(character)[0] == "M" or "\u1160" <= character <= "\u11ff"
        needs = spelling.NOTHING
        if may_compose or character in self.replacements or self(character) != character:
            needs |= spelling.NORMALIZING
        if character in self.capitals:
            needs |= spelling.OWN_LOWERING
        return needs | spelling.LOWERING if character.lower() != character else needs

    @cached_property
    def _speller(self) -> spelling.Speller:
        return spelling.Speller(self._needs_of, self, self.lower)

    @cached_property
    def _turkic(self) -> Self:
        return replace(self, capitals={**self.capitals, "I": "ı"})

    @cached_property
    def _any_replaced(self) -> Callable[..., re.Match[str] | None]:
        return re.compile(f"[{re.escape(''.join(self.replacements))}]" if self.replacements else "(?!)").search

    @cached_property
    def _replacements(self) -> dict[int, str]:
        return {ord(old): new for old, new in self.replacements.items()}


def may_be_turkic(text: str) -> bool:
    """False if `suited_to` can find nothing in these words, once they are normalized."""
    return "ı" in text or "İ" in text or "\N{COMBINING DOT ABOVE}" in text


def without_surrogates(text: str) -> str:
    """Half an emoji, as cutting UTF-16 leaves, cannot be encoded. It becomes one replacement character."""
    try:
        text.encode()  # many times quicker than the search
    except UnicodeEncodeError:
        return re.sub("[\ud800-\udfff]", "\ufffd", text)
    return text


def _characters(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


# Soft hyphens, direction marks, word joiners, variation selectors and the Arabic tatweel. The zero-width joiner and
# non-joiner stay, since Persian and the scripts of India spell with them.
_INVISIBLE = (
    "\xad\u034f\u061c\u0640\u200b\u200e\u200f\ufe0e\ufe0f\ufeff"
    + _characters(0x202A, 0x202E)
    + _characters(0x2060, 0x2064)
    + _characters(0x2066, 0x206F)
)
# Each stands for the characters that keyboards, fonts and older encodings put in its place.
_LOOK_ALIKES = {
    "'": "‘’‛ʻʼʽʹ′´׳ꞌ",
    '"': "״",
    "-": "‐‑",
    " ": "\xa0\u2007\u2009\u202f",
    "ş": "ș",
    "Ş": "Ș",
    "ţ": "ț",
    "Ţ": "Ț",
    "ə": "ǝ",
    "Ə": "Ǝ",
    "ي": "ی",
    "ك": "ک",
    "ff": "ﬀ",
    "fi": "ﬁ",
    "fl": "ﬂ",
    "ffi": "ﬃ",
    "ffl": "ﬄ",
}

VERSION_1 = Normalization(dict.fromkeys("‘’ʼ", "'"))
VERSION_2 = Normalization(
    dict.fromkeys(_INVISIBLE, "") | {old: new for new, olds in _LOOK_ALIKES.items() for old in olds}, {"İ": "i"}
)

normalize = VERSION_2  # what new models and look-up tables use
