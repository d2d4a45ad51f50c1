"""A speaker's answers: the sheet that `review words` writes, filled in, or `word<TAB>TAG` lines."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from lingstruct.corpus.tagsets import TAG_NAMES
from lingstruct.errors import InputError
from lingstruct.formats.cells import unguarded
from lingstruct.formats.rows import Row, column_key, read_rows, split_header
from lingstruct.resources.dictionary import TagDictionary
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import name_of

WORD, GUESS, ANSWER = "word", "guess", "answer"

_SYNONYMS = {"propernoun": "PROPN", "auxiliary": "AUX", "article": "DET", "postposition": "ADP", "numeral": "NUM"}
_TAGS = _SYNONYMS | {column_key(name): tag for tag, kind in TAG_NAMES.items() for name in (tag, kind)}
_AGREED, _UNSURE = ("ok", "yes", "y"), ("", "?", "-", "_")
_ANSWER_COLUMNS = (ANSWER, "tag", "tags", "upos", "pos")
_SEPARATOR = re.compile(r"[|,;/]|\bor\b")


def read_word_tags(path: PathLike, encoding: str | None = None) -> TagDictionary:
    """An answer is a UPOS tag or its everyday name, several of them, or `ok` for the guess. Empty ones are skipped."""
    tags: defaultdict[str, set[str]] = defaultdict(set)
    for line, word, answer, guess in _answers(read_rows(path, encoding)):
        if answer in _UNSURE:
            continue
        if not word:
            raise InputError(f"the answer {answer[:40]!r} has no word; put the word back", name_of(path), line)
        for name in filter(str.strip, _SEPARATOR.split(guess if column_key(answer) in _AGREED and guess else answer)):
            if column_key(name) not in _TAGS:
                kinds = ", ".join(TAG_NAMES.values())
                message = f"{name.strip()[:40]!r} is no part of speech; write a UPOS tag or one of {kinds}"
                raise InputError(message, name_of(path), line)
            tags[unguarded(word)].add(_TAGS[column_key(name)])
    if not tags:
        message = f"has no answers; fill in the column {ANSWER!r}, with ok where the guess is right"
        raise InputError(message, name_of(path))
    return TagDictionary(tags)


def _answers(rows: Iterable[Row]) -> Iterator[tuple[int, str, str, str]]:
    """The line, word, answer and guess of each row."""
    header, rows = split_header(rows, _is_header)
    names = [column_key(cell) for cell in header.cells] if header else [WORD, ANSWER]
    answer = next(name for name in _ANSWER_COLUMNS if name in names)
    for row in rows:
        if not header and len(row.cells) == 1:  # typed with a space for the tab
            row = Row(row.line, row.cells[0].split(maxsplit=1))
        cells = dict(zip(names, row.cells, strict=False))
        yield row.line, cells.get(WORD, ""), cells.get(answer, ""), cells.get(GUESS, "")


def _is_header(cells: list[str]) -> bool:
    names = set(map(column_key, cells))
    return WORD in names and not names.isdisjoint(_ANSWER_COLUMNS)
