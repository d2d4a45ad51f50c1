"""Writes tables in which text stays text when a spreadsheet opens them."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from lingstruct.errors import InputError
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import suffix_of, writing

# What a spreadsheet would take for a formula, a number, a date or a truth value; perhaps behind apostrophes.
_NOT_TEXT = re.compile(r"'*(?:\s*[-=+@＝＋－＠]|[\t\r]|\S*[0-9]\S*$|(?i:true|false)$)")


def write_table(rows: Iterable[Sequence[str | int]], path: PathLike) -> None:
    """As CSV, or TSV by that suffix. The byte-order mark tells Excel that it is UTF-8."""
    if suffix_of(path) in (".xlsx", ".xls", ".ods"):
        raise InputError("cannot be written as a workbook; name it .csv, which any spreadsheet opens", path)
    text = io.StringIO()
    # With every text quoted, a semicolon cannot start a cell where that is the local delimiter.
    writer = csv.writer(text, delimiter="\t" if suffix_of(path) == ".tsv" else ",", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    with writing(path) as write:
        write(text.getvalue().encode("utf-8-sig"))


def unguarded(cell: str) -> str:
    """The text that `write_table` was given."""
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.match(cell[1:]) else cell


def _guarded(text: str) -> str:
    return f"'{text}" if _NOT_TEXT.match(text) else text
