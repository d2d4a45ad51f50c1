"""Lists of names, as a source of partial entity annotation."""

import warnings
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain, islice
from typing import Self

import numpy as np

from lingstruct.corpus import Corpus, Labels
from lingstruct.errors import InputError, InputWarning
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.rows import Row
from lingstruct.resources import BY_GAZETTEER
from lingstruct.resources.tables import WORD_COLUMNS, table_rows
from lingstruct.runtime.atomic import PathLike
from lingstruct.text.normalize import normalize

_NAME_COLUMNS = ("name", "names", "entityname", "entity", "text", "phrase", "mention", "pattern", *WORD_COLUMNS)
_TYPE_COLUMNS = ("type", "types", "entitytype", "label", "tag", "category", "class", "kind", "ner", "entity")
_USUAL_TYPES = frozenset(["PER", "PERSON", "LOC", "LOCATION", "GPE", "ORG", "ORGANIZATION", "MISC", "DATE"])
_SAMPLE = 2000  # rows that show which column holds what
_LONGEST_NAME = 1000


class Gazetteer:
    """Names and their entity types. A name matches whole words, in the same case, however they are spaced."""

    def __init__(self, entries: Mapping[str, str | Collection[str]]):
        self._types: dict[str, frozenset[str]] = {}
        self._add(
            (name, kind) for name, types in entries.items() for kind in ([types] if isinstance(types, str) else types)
        )

    @classmethod
    def read(cls, path: PathLike, encoding: str | None = None) -> Self:
        """Reads a table of names and types, such as `name<TAB>TYPE` lines. A name may be listed with several."""
        gazetteer = cls({})
        gazetteer._add(_typed_names(InputFile.open(path, encoding)))
        return gazetteer

    def __len__(self) -> int:
        return len(self._types)

    def __repr__(self) -> str:
        return f"<Gazetteer of {len(self):,} names>"

    def __or__(self, other: "Gazetteer") -> Self:
        if not isinstance(other, Gazetteer):
            return NotImplemented
        union = type(self)({})
        union._add((name, kind) for it in (self, other) for name, types in it._types.items() for kind in types)
        return union

    def _add(self, typed_names: Iterable[tuple[str, str]]) -> None:
        with_type = cache(lambda types, kind: types | {kind})  # so that names with the same types share one set
        for name, kind in typed_names:
            name = _squeezed(name)
            self._types[name] = with_type(self._types.get(name, frozenset()), kind)
        self._names = sorted(self._types)

    def _begins_a_name(self, text: str) -> bool:
        place = bisect_left(self._names, text)
        return bool(text) and place < len(self._names) and self._names[place].startswith(text)

    def annotate(self, corpus: Corpus) -> Corpus:
        """The corpus with the longest matches marked, from the left, except in entities that it has already.

        Other words with no tag become O. The layer `by_gazetteer` tells training which tags are only matches.
        """
        words = corpus.forms.map(_squeezed)
        outside = frozenset(["O"])
        tags = [given or outside for given in corpus.entities.tolist()]
        forms, limits = words.tolist(), np.repeat(corpus.offsets[1:], corpus.lengths)
        for start in np.flatnonzero(words.test(self._begins_a_name)).tolist():
            name, match = "", None
            for word in range(start, limits[start]):
                name += forms[word]
                if tags[word] != outside or not self._begins_a_name(name):
                    break
                match = (word, self._types[name]) if name in self._types else match
            if match:
                last, types = match
                for word in range(start, last + 1):
                    tags[word] = frozenset(f"{'B' if word == start else 'I'}-{kind}" for kind in types)
        decided = Labels.from_indices(np.where(corpus.entities.test(lambda given: given - outside), -1, 0), ["yes"])
        return corpus.replace(entities=Labels.of(tags), **{BY_GAZETTEER: decided})


def _squeezed(name: str) -> str:
    return "".join(normalize(name).split())


def _typed_names(file: InputFile) -> Iterator[tuple[str, str]]:
    layout, rows = table_rows(file, (_NAME_COLUMNS, _TYPE_COLUMNS))
    sample = list(islice(rows, _SAMPLE))
    if not sample:
        raise InputError("holds no names; write one on each line, a tab and its type", file.name)
    if layout is None and all(len(row.cells) > 1 for row in sample):
        _check_order(sample, file.name)
        if _is_other_header(sample):
            message = f"{file.name}: took line {sample.pop(0).line} for a header, as its type is unlike the others"
            warnings.warn(message, InputWarning, stacklevel=4)
    spellings: dict[str, str] = {}  # Loc and LOC are one type
    for line, (name, *others) in chain(sample, rows):
        if not name or not others or not others[0] or "|" in others[0] or len(name) > _LONGEST_NAME:
            raise InputError("expected a name, a tab and one type, as in New York<TAB>LOC", file.name, line)
        yield name, spellings.setdefault(others[0].casefold(), others[0])


def _check_order(sample: list[Row], name: str) -> None:
    names, types = ({row.cells[column] for row in sample} for column in (0, 1))
    has_types_first = len(names & _USUAL_TYPES) > len(types & _USUAL_TYPES)
    has_types_later = not types & _USUAL_TYPES and any(_USUAL_TYPES.intersection(row.cells[2:]) for row in sample)
    if has_types_first or has_types_later or len(types) > max(len(sample) / 2, 20) or len(types) > 2 * len(names):
        remedy = "put the name first and then the type, or write the header name<TAB>type over them"
        raise InputError(f"the second column does not look like entity types; {remedy}", name)


def _is_other_header(sample: list[Row]) -> bool:
    """One with names that are not known here, as in another language."""
    first, *others = (row.cells[1] for row in sample)
    counts = Counter(kind.upper() for kind in others)
    if not others or first.upper() in counts or first.upper() in _USUAL_TYPES:
        return False
    return not first.isupper() and (all(map(str.isupper, others)) or min(counts.values()) >= 5)
