"""The form of a word that models see. Each model keeps its own `Normalization`, so a newer one changes no old model."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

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
        """Each word normalized. Most need nothing done, which a look at all of them at once can tell."""
        words = list(words)
        joined = "\n".join(words)
        if joined.isascii():
            return words
        if not unicodedata.is_normalized("NFC", joined) or joined.count("\n") >= len(words):
            return [word if word.isascii() else self(word) for word in words]
        word = start = 0
        while start >= 0 and (found := self._any_replaced(joined, start)):
            word += joined.count("\n", start, found.start())
            words[word], start = self(words[word]), joined.find("\n", found.end())
        return words

    def lower(self, word: str) -> str:
        for capital, small in self.capitals.items():
            if capital in word:
                word = word.replace(capital, small)
        return word.lower()

    def lower_all(self, words: Iterable[str]) -> list[str]:
        """`lower` of each word, and as quick as `str.lower` where no word has a special capital."""
        words = list(words)
        joined = "".join(words)
        return list(map(self.lower if any(map(joined.__contains__, self.capitals)) else str.lower, words))

    def with_lower_case(self, words: Iterable[str]) -> tuple[list[str], list[str]]:
        """The words normalized, and those in lower case."""
        words = list(words)
        if "".join(words).isascii() and not any(map(str.isascii, self.capitals)):
            return words, list(map(str.lower, words))
        forms = self.of_all(words)
        return forms, self.lower_all(forms)

    def suited_to(self, words: Iterable[str]) -> Self:
        """With I as the capital of ı, if these distinct words are in an alphabet that has a dotless i."""
        words = list(words)
        joined = "".join(words)
        if joined.count("ı") + joined.count("İ") <= _LEAST_TURKIC_SHARE * len(words):
            return self
        return replace(self, capitals={**self.capitals, "I": "ı"})

    def to_data(self) -> dict[str, dict[str, str]]:
        return {"replacements": dict(self.replacements), "capitals": dict(self.capitals)}

    @classmethod
    def from_data(cls, data: Any) -> "Normalization":
        """The inverse of `to_data`. Files of format 1 hold none."""
        if data is None:
            return VERSION_1
        found = cls(dict(data["replacements"]), dict(data["capitals"]))
        for old, new in [*found.replacements.items(), *found.capitals.items()]:
            if not isinstance(new, str) or len(old) != 1 or len(new) > 4:
                raise ValueError("its normalization is no table of characters")
        return found

    @cached_property
    def _any_replaced(self) -> Callable[..., re.Match[str] | None]:
        return re.compile(f"[{re.escape(''.join(self.replacements))}]" if self.replacements else "(?!)").search

    @cached_property
    def _replacements(self) -> dict[int, str]:
        return {ord(old): new for old, new in self.replacements.items()}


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
