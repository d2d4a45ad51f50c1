"""Which language a tag such as `fa`, `fas`, `pes_Arab` or `Persian` means. Every part asks here."""

import re
from dataclasses import dataclass
from functools import lru_cache

# The variety that a macrolanguage's code stands for in practice, and under which databases list it.
_STANDARD_VARIETIES = {
    "ara": "arb",
    "aym": "ayr",
    "aze": "azj",
    "est": "ekk",
    "fas": "pes",
    "grn": "gug",
    "kau": "knc",
    "kom": "kpv",
    "kon": "kng",
    "kur": "kmr",
    "lav": "lvs",
    "mlg": "plt",
    "mon": "khk",
    "msa": "zsm",
    "nep": "npi",
    "ori": "ory",
    "orm": "gaz",
    "pus": "pst",
    "sqi": "als",
    "swa": "swh",
    "uzb": "uzn",
    "yid": "ydd",
    "zho": "cmn",
}
# Withdrawn from ISO 639-1, and still used by Java, Wiktionary and others.
_WITHDRAWN = {"in": "ind", "iw": "heb", "ji": "yid", "jw": "jav", "mo": "ron", "sh": "hbs"}
# Names in common use that ISO 639 qualifies.
_NAMES = {"greek": "ell", "farsi": "fas", "mandarin": "cmn", "malay": "msa", "nepali": "nep", "slovene": "slv"}


@dataclass(frozen=True)
class Language:
    """A language of ISO 639.

    Attributes:
        code: its two-letter code if it has one, or if it is the standard variety of a macrolanguage that has;
            otherwise its three-letter code.
        iso639_3: the three-letter codes under which a database may list it, the most exact first.
    """

    name: str
    code: str
    iso639_3: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.name} ({self.code})"


def language_code(tag: str | None) -> str | None:
    """The `code` of the tag's language. Of a tag that ISO 639 lacks, the first part in lower case."""
    if not tag:
        return None
    primary = _primary(tag)
    if len(primary) == 2 and primary not in _WITHDRAWN:  # spares loading the tables
        return primary
    language = find_language(tag)
    return language.code if language else primary


@lru_cache(maxsize=256)
def find_language(tag: str) -> Language | None:
    """The language with this ISO 639 code or English name. Case, and any script or region, do not count."""
    from iso639 import Lang
    from iso639.exceptions import DeprecatedLanguageValue, InvalidLanguageValue

    primary, name = _primary(tag), tag.strip()
    keys = [_WITHDRAWN.get(primary, primary)] if len(primary) <= 3 else []
    keys += [_NAMES.get(name.lower(), name), name.title(), primary.title()]
    for key in keys:
        try:
            found = Lang(key)
        except InvalidLanguageValue:
            continue
        except DeprecatedLanguageValue as withdrawn:
            if not withdrawn.change_to:
                continue
            found = Lang(withdrawn.change_to)
        if not found.pt3:  # a family
            continue
        code, listed = found.pt1, [found.pt3, _STANDARD_VARIETIES.get(found.pt3)]
        if (macro := found.macro()) and (code or _STANDARD_VARIETIES.get(macro.pt3) == found.pt3):
            code = code or macro.pt1
            listed.append(macro.pt3)
        return Language(found.name.partition(" (")[0], code or found.pt3, tuple(filter(None, listed)))
    return None


def _primary(tag: str) -> str:
    return re.split(r"[-_.@]", tag.strip())[0].lower()
