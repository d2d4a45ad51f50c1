"""A language's word order and family, in the terms of the World Atlas of Language Structures (WALS)."""

import re
from dataclasses import asdict, dataclass
from typing import Self

from lingstruct.errors import InputError

FREE = "No dominant order"

FEATURES = {"81A": "verb", "85A": "adposition", "86A": "genitive", "87A": "adjective"}
VALUES = {
    "verb": ("SOV", "SVO", "VSO", "VOS", "OVS", "OSV", FREE),
    "adposition": ("Prepositions", "Postpositions", "Inpositions", "No adpositions", FREE),
    "genitive": ("Genitive-Noun", "Noun-Genitive", FREE),
    "adjective": ("Adjective-Noun", "Noun-Adjective", "Only internally-headed relative clauses", FREE),
}


@dataclass(frozen=True, kw_only=True)
class Typology:
    """What is known of a language. None is unknown; case and hyphens in the values do not matter.

    Args:
        verb: the order of subject, object and verb (WALS 81A), such as "SOV".
        adposition: "Prepositions" or "Postpositions" (85A).
        genitive: "Genitive-Noun" or "Noun-Genitive" (86A).
        adjective: "Adjective-Noun" or "Noun-Adjective" (87A). Each of the four may be "No dominant order".
        family: any name that related languages share.
    """

    verb: str | None = None
    adposition: str | None = None
    genitive: str | None = None
    adjective: str | None = None
    family: str | None = None

    def __post_init__(self) -> None:
        for name, values in VALUES.items():
            if (given := getattr(self, name)) is not None:
                if (value := _spelt(given, values)) is None:
                    raise InputError(f"{given!r} is no {name} order; choose from {', '.join(values)}")
                object.__setattr__(self, name, value)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads a list such as `SOV, postpositions, 86A=no dominant order, family=Turkic`."""
        found: dict[str, str] = {}
        for item in filter(None, map(str.strip, re.split("[,;]", text))):
            key, _, value = (part.strip() for part in item.rpartition("="))
            names = [FEATURES.get(key.upper(), key.lower())] if key else _features_with(value)
            if len(names) != 1 or names[0] not in (*VALUES, "family") or not value:
                raise InputError(
                    f"cannot read {item!r} as typology; give values such as SOV, Postpositions, "
                    f"Genitive-Noun and Adjective-Noun, or NAME=VALUE for {', '.join(VALUES)} or family"
                )
            if names[0] in found:
                raise InputError(f"{text!r} has two values for {names[0]}; keep one")
            found[names[0]] = value
        return cls(**found)

    def __str__(self) -> str:
        shown = [
            value if _features_with(value) == [name] else f"{name}={value}" for name, value in self.known().items()
        ]
        return ", ".join(shown) or "nothing"

    def __bool__(self) -> bool:
        return bool(self.known())

    def __or__(self, other: Self) -> Self:
        """As for dictionaries: where both know a value, the right one's stands."""
        return type(self)(**self.known() | other.known())

    def known(self) -> dict[str, str]:
        """The values that are not None, by name."""
        return {name: value for name, value in asdict(self).items() if value is not None}


def _features_with(value: str) -> list[str]:
    return [name for name, values in VALUES.items() if _spelt(value, values)]


def _spelt(given: str, values: tuple[str, ...]) -> str | None:
    """The value as WALS spells it."""

    def letters(text: str) -> str:
        return re.sub(r"[\W_]|\border$|(?<=position)s$", "", text.strip().lower())

    return {letters(value): value for value in values}.get(letters(given))
