"""Lists of names, as a source of partial entity annotation."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Self

import numpy as np

from lingstruct.corpus import Corpus, Labels
from lingstruct.errors import InputError
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import name_of, read_lines
from lingstruct.text.normalize import normalize


class Gazetteer:
    """Names and their entity types. A name matches whole words, in the same case, however they are spaced."""

    def __init__(self, entries: Mapping[str, str | Collection[str]]):
        self._types: defaultdict[str, set[str]] = defaultdict(set)
        for name, types in entries.items():
            self._types[_squeezed(name)].update([types] if isinstance(types, str) else types)
        self._beginnings = {name[:end] for name in self._types for end in range(1, len(name) + 1)}

    @classmethod
    def read(cls, path: PathLike, encoding: str | None = None) -> Self:
        """Reads lines of `name<TAB>TYPE`. A name on several lines has one of their types."""
        entries = defaultdict(set)
        for number, line in enumerate(read_lines(path, encoding), 1):
            cells = [cell.strip().strip('"') for cell in line.strip().split("\t")]
            if cells == [""] or (line.startswith("#") and len(cells) == 1):
                continue
            if len(cells) != 2 or "|" in cells[1] or len(cells[0]) > 1000:
                message = "expected a name, a tab and one type, as in New York<TAB>LOC"
                raise InputError(message, name_of(path), number)
            entries[cells[0]].add(cells[1])
        if not entries:
            raise InputError("holds no names; write one on each line, a tab and its type", name_of(path))
        if len(set().union(*entries.values())) > 2 * len(entries):
            raise InputError("has more types than names; put the name first, and then the type", name_of(path))
        return cls(entries)

    def annotate(self, corpus: Corpus) -> Corpus:
        """The corpus with the longest matches marked, from the left, except in entities that it has already.

        Other words with no tag become O.
        """
        words = corpus.forms.map(_squeezed)
        outside = frozenset(["O"])
        tags = [given or outside for given in corpus.entities.tolist()]
        forms, limits = words.tolist(), np.repeat(corpus.offsets[1:], corpus.lengths)
        for start in np.flatnonzero(words.test(self._beginnings.__contains__)).tolist():
            name, match = "", None
            for word in range(start, limits[start]):
                name += forms[word]
                if tags[word] != outside or name not in self._beginnings:
                    break
                match = (word, self._types[name]) if name in self._types else match
            if match:
                last, types = match
                for word in range(start, last + 1):
                    tags[word] = frozenset(f"{'B' if word == start else 'I'}-{kind}" for kind in types)
        return corpus.replace(entities=Labels.of(tags))


def _squeezed(name: str) -> str:
    return "".join(normalize(name).split())
