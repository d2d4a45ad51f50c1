"""Word clusters as a look-up table, and the files that hold them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Self

from lingstruct.errors import InputError
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import name_of, read_lines, writing
from lingstruct.text.normalize import normalize

_WORD_AND_CLASS = re.compile(r"(?P<word>[^\t]+)\t *(?P<label>[0-9]+)")
_BROWN_PATH = re.compile(r"(?P<label>[01]+)\t(?P<word>[^\t]+)\t *[0-9]+")
_CLASS_NUMBER = re.compile(r"0|[1-9][0-9]{0,5}")


@dataclass(frozen=True, repr=False)
class Clusters:
    """`classes` gives each normalized word's class, counted from 0. Case is kept."""

    classes: dict[str, int]

    @classmethod
    def read(cls, path: PathLike, *, path_bits: int | None = None, encoding: str | None = None) -> Self:
        """Reads `word<TAB>class` lines, or Brown clusters as `bits<TAB>word<TAB>count` lines.

        Bit strings become numbers in sorted order, after being cut to `path_bits` bits for coarser classes.
        """
        if path_bits is not None and path_bits < 1:
            raise ValueError(f"path_bits must be at least 1; got {path_bits!r}")
        labels: dict[str, str] = {}
        layout = None
        for number, line in enumerate(read_lines(path, encoding), 1):
            if not (line := line.rstrip()):
                continue
            layout = layout or (_BROWN_PATH if _BROWN_PATH.fullmatch(line) else _WORD_AND_CLASS)
            if not (entry := layout.fullmatch(line)):
                raise InputError(
                    f"{line[:60]!r} has the wrong columns; write every line as word<TAB>class number, or "
                    "every line as bits<TAB>word<TAB>count",
                    name_of(path),
                    number,
                )
            word = entry["word"].strip(" ")
            if labels.setdefault(word, entry["label"]) != entry["label"]:
                raise InputError(f"{word!r} is given a second class; keep one line for it", name_of(path), number)
        if not labels:
            raise InputError("the file lists no words; write a line word<TAB>class for each", name_of(path))

        names = set(labels.values())
        if layout is _WORD_AND_CLASS and all(map(_CLASS_NUMBER.fullmatch, names)):
            numbers = {name: int(name) for name in names}
        else:  # as numbers, 01 and 001 would be one class
            ranks = {prefix: rank for rank, prefix in enumerate(sorted({name[:path_bits] for name in names}))}
            numbers = {name: ranks[name[:path_bits]] for name in names}
        classes: dict[str, int] = {}
        for word, label in labels.items():
            classes.setdefault(normalize(word), numbers[label])
        return cls(classes)

    def save(self, path: PathLike) -> None:
        """Writes `word<TAB>class` lines."""
        self.check_writable()
        with writing(path) as write:
            write("".join(f"{word}\t{number}\n" for word, number in self.classes.items()).encode())

    def check_writable(self) -> None:
        if word := next(filter(re.compile(r"[\t\r\n]").search, self.classes), None):
            raise InputError(f"the word {word!r} has a tab or line break, which the file cannot hold; remove it")

    def __len__(self) -> int:
        return len(self.classes)

    def __repr__(self) -> str:
        return f"<Clusters of {len(self):,} words in {self.n_classes:,} classes>"

    @property
    def n_classes(self) -> int:
        """One more than the highest class."""
        return max(self.classes.values(), default=-1) + 1

    def members(self) -> dict[int, list[str]]:
        """Each class's words in the table's order, which `cluster` makes that of falling frequency."""
        members = defaultdict(list)
        for word, number in self.classes.items():
            members[number].append(word)
        return dict(sorted(members.items()))
