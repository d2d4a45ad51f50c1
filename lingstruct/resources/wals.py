"""Looks languages up in a copy of the World Atlas of Language Structures."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import chain, repeat
from pathlib import Path
from typing import Self

from lingstruct.errors import InputError
from lingstruct.formats.rows import read_rows
from lingstruct.languages import find_language
from lingstruct.resources.typology import FEATURES, Typology
from lingstruct.runtime import progress
from lingstruct.runtime.atomic import PathLike

# The headers of each kind of code: in a table with a row for each language, and in CLDF's languages.csv.
_CODE_COLUMNS = {
    "wals": ("wals_code", "id"),
    "iso": ("iso639_3", "iso_code", "iso639p3code"),
    "glottolog": ("glottocode",),
    "name": ("name",),
}
_CLDF_FILES = ("languages.csv", "values.csv", "codes.csv")

Row = dict[str, str]


@dataclass(frozen=True)
class _Language:
    codes: dict[str, str]
    typology: Typology

    def __str__(self) -> str:
        kind = next(kind for kind, code in self.codes.items() if code)
        name = self.codes["name"]
        return f"{kind}:{self.codes[kind]}" + (f" ({name})" if name else "")


class Wals:
    """`wals[code]` is the Typology of a language, by WALS, ISO 639 or Glottolog code, or by name.

    Many three-letter codes mean one language in WALS and another in ISO 639. If the ISO language has a two-letter
    code too, as `fas` and `cat` do, it is the one meant; otherwise write `wals:bsq` or `iso:bsq`. Of several varieties
    with one code, the best described is taken.
    """

    def __init__(self, languages: Sequence[_Language], path: PathLike):
        self._path = path
        self._by_code: dict[str, dict[str, _Language]] = defaultdict(dict)
        # On a tie, the standard language is the one without a variety in parentheses.
        for language in sorted(languages, key=lambda x: (-len(x.typology.known()), "(" in x.codes["name"])):
            for kind, code in language.codes.items():
                if code:
                    self._by_code[code.casefold()].setdefault(kind, language)

    @classmethod
    def read(cls, path: PathLike, encoding: str | None = None) -> Self:
        """Reads the folder of the CLDF download, or a table with columns such as wals_code, family and 81A."""
        if Path(path).suffix.lower() == ".zip":
            raise InputError("is an archive; unpack it and name the folder", path)
        if Path(path).is_dir() or Path(path).name in (*_CLDF_FILES, "StructureDataset-metadata.json"):
            rows = _cldf_rows(Path(path) if Path(path).is_dir() else Path(path).parent, encoding)
        else:
            rows = _rows(path, encoding, [feature.lower() for feature in FEATURES])
        languages = [_language(row, path, line) for line, row in rows]
        if not any(any(language.codes.values()) for language in languages):
            raise InputError("lists no languages; it needs a column wals_code, iso639_3 or glottocode", path)
        return cls(languages, path)

    def __getitem__(self, code: str) -> Typology:
        language = self._find(code)
        progress.note(f"{code} is {language.codes['name'] or language} in WALS: {language.typology}")
        return language.typology

    def _find(self, code: str) -> _Language:
        kind, _, key = code.strip().casefold().rpartition(":")
        found = {k: x for k, x in self._by_code.get(key, {}).items() if kind in ("", k)}
        standard = find_language(key) if kind in ("", "iso") else None
        is_major = standard is not None and len(standard.code) == 2
        if standard and "name" not in found and (is_major or not found):
            for iso in standard.iso639_3:
                if language := self._by_code.get(iso, {}).get("iso"):
                    return language
            # A table may have no ISO codes, and WALS's own often are the same.
            namesakes = {k: x for k, x in found.items() if standard.name in (x.codes["name"] or standard.name)}
            if found and not namesakes:
                other = next(iter(found.values()))
                raise InputError(f"has no {standard.name}; write {other} if that is meant by {code!r}", self._path)
        if len({language.typology for language in found.values()}) > 1:
            choices = " or ".join(f"{k}:{key} for {x.codes['name'] or x}" for k, x in found.items())
            raise InputError(f"{code!r} names several languages; write {choices}", self._path)
        if found:
            return next(iter(found.values()))
        remedy = "give a WALS, ISO or Glottolog code"
        if near := self._suggestions(standard.name.casefold() if standard else key):
            remedy = f"did you mean {', '.join(near)}?"
        raise InputError(f"has no language {code!r}; {remedy}", self._path)

    def _suggestions(self, key: str) -> list[str]:
        varieties = [known for known in self._by_code if f"({key})" in known or known.startswith(f"{key} ")]
        near = varieties + get_close_matches(key, self._by_code, 5)
        return list(dict.fromkeys(str(x) for known in near for x in self._by_code[known].values()))[:8]


def _language(row: Row, path: PathLike, line: int | None) -> _Language:
    codes = {
        kind: next((row[header] for header in headers if row.get(header)), "")
        for kind, headers in _CODE_COLUMNS.items()
    }
    # WALS's own exports put the number of a value before its name.
    values = {name: row.get(feature.lower(), "").lstrip("0123456789 ") for feature, name in FEATURES.items()}
    values["family"] = row.get("family", "")
    try:
        return _Language(codes, Typology(**{name: value for name, value in values.items() if value}))
    except InputError as error:
        raise InputError(str(error), path, line) from None


def _cldf_rows(folder: Path, encoding: str | None) -> Iterator[tuple[int | None, Row]]:
    folder = folder / "cldf" if (folder / "cldf").is_dir() else folder
    for name in _CLDF_FILES:
        if not (folder / name).is_file():
            raise InputError(f"has no {name}; name the folder of WALS's CLDF download, or a table", folder)
    languages, values, codes = (folder / name for name in _CLDF_FILES)
    names = {row["id"]: row.get("name", "") for _, row in _rows(codes, encoding, ["id"])}
    known: dict[str, Row] = defaultdict(dict)
    for _, row in _rows(values, encoding, ["language_id"]):
        if (feature := row.get("parameter_id", "")) in FEATURES:
            known[row["language_id"]][feature.lower()] = names.get(row.get("code_id", ""), "")
    return ((None, row | known[row["id"]]) for _, row in _rows(languages, encoding, ["id"]))


def _rows(path: PathLike, encoding: str | None, wanted: list[str]) -> Iterator[tuple[int, Row]]:
    """The rows under the first line that has one of the `wanted` columns. Headers are in lower case."""
    rows = read_rows(path, encoding)
    for _, cells in rows:
        if not set(header := list(map(_header, cells))).isdisjoint(wanted):
            return ((line, dict(zip(header, chain(cells, repeat("")), strict=False))) for line, cells in rows)
    raise InputError(f"has no column {' or '.join(map(str.upper, wanted))}; is it a WALS table?", path)


def _header(cell: str) -> str:
    """`81A Order of Subject, Object and Verb` is 81a, and `WALS code` is wals_code."""
    words = cell.lower().split()
    return words[0] if words and words[0].upper() in FEATURES else "_".join(words)
