"""What the readers of look-up tables share: comments, headers, named columns and the joining of files."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import Any, TypeVar

from lingstruct.formats.input_file import InputFile
from lingstruct.formats.rows import Row, column_key, read_rows, split_header
from lingstruct.runtime.paths import PathLike

Table = TypeVar("Table")

WORD_COLUMNS = ("word", "words", "form", "forms", "wordform", "token", "tokens", "term", "entry")


def table_rows(file: InputFile, *layouts: Sequence[Collection[str]]) -> tuple[int | None, Iterator[Row]]:
    """Which layout the header names, if there is one, and the rows without comments.

    A layout gives the possible names of each wanted column, as `column_key` spells them. Under a header, a row
    has just those columns, in that order, so that notes and counts are left out wherever they stand.
    """
    uncommented = (row for row in read_rows(file) if not _is_comment(row.cells))
    header, rows = split_header(uncommented, lambda cells: _layout_of(cells, layouts))
    if header is None or (found := _layout_of(header.cells, layouts)) is None:
        return None, rows
    number, columns = found
    below = (row for row in rows if row.cells != header.cells)  # files joined by `cat` repeat it
    return number, (Row(row.line, [(row.cells[i : i + 1] or [""])[0] for i in columns]) for row in below)


def read_words(path: PathLike, encoding: str | None = None) -> list[str]:
    """The words of a list's first column, or of its only line."""
    rows = list(table_rows(InputFile.open(path, encoding), [(*WORD_COLUMNS, "negation", "negations")])[1])
    cells = rows[0].cells if len(rows) == 1 else [row.cells[0] for row in rows]
    return [word for cell in cells for word in cell.replace(",", " ").split()]


def read_joined(read: Callable[..., Table], given: Any, **options: Any) -> Table | None:
    """The union of what was given: None, a table, a path, or a list of tables and paths."""
    items = given if isinstance(given, list | tuple) else [given]
    tables = [read(it, **options) if isinstance(it, str | os.PathLike) else it for it in items if it is not None]
    return reduce(or_, tables) if tables else None


def _layout_of(cells: list[str], layouts: Sequence[Sequence[Collection[str]]]) -> tuple[int, list[int]] | None:
    keys = [column_key(cell) for cell in cells]
    for number, layout in enumerate(layouts):
        columns = [next((keys.index(name) for name in names if name in keys), -1) for names in layout]
        if -1 not in columns and len(set(columns)) == len(columns):
            return number, columns
    return None


def _is_comment(cells: list[str]) -> bool:
    """The word # and hashtags have a cell after them."""
    return cells[0].startswith("# ") or (len(cells) == 1 and cells[0].startswith(("#", ";;")) and " " not in cells[0])
