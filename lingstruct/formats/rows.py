"""The rows of a table in a file: CSV, TSV or a workbook, as programs write them and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from lingstruct.errors import InputError
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.workbooks import is_workbook, sheet_rows
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import MAX_LINE_LENGTH

if TYPE_CHECKING:
    from _csv import Reader

_SAMPLE = 2000  # lines that show how a file quotes
_DELIMITER_SAMPLE = 200
_ROWS_ABOVE_A_HEADER = 10
_DELIMITER_HINT = re.compile(r'"?sep=(.)"?\W*')  # Excel's
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_QUOTED_SENTENCE = re.compile(r'"[^",;]*[.!?…。]"')  # no spreadsheet needs to quote this


class Row(NamedTuple):
    """`line` is where the row starts, counted from 1."""

    line: int
    cells: list[str]


def read_rows(file: InputFile | PathLike, encoding: str | None = None) -> Iterator[Row]:
    """The rows that hold anything, their cells stripped, without empty columns on the left or cells on the right.

    A line with no delimiter is a row of one cell.
    """
    rows = split_rows(file if isinstance(file, InputFile) else InputFile.open(file, encoding))
    filled = (row for row in (Row(line, [cell.strip() for cell in cells]) for line, cells in rows) if any(row.cells))
    sample = list(islice(filled, _SAMPLE))
    margin = min((_first_filled(row.cells) for row in sample), default=0)
    for row in chain(sample, filled):
        while not row.cells[-1]:
            row.cells.pop()
        if margin:
            del row.cells[: min(margin, _first_filled(row.cells))]
        yield row


def split_header(rows: Iterable[Row], is_header: Callable[[list[str]], object]) -> tuple[Row | None, Iterator[Row]]:
    """The header, if there is one, and the rows below it. Only a title, of fewer cells, may stand above it."""
    rows = iter(rows)
    top = list(islice(rows, _ROWS_ABOVE_A_HEADER + 1))
    widths = [sum(bool(cell.strip()) for cell in row.cells) for row in top]
    for place, row in enumerate(top):
        is_title = widths[place] == 1 and widths[-1] > 1
        if not is_title and max(widths[:place], default=0) < widths[place] and is_header(row.cells):
            return row, chain(top[place + 1 :], rows)
    return None, chain(top, rows)


def column_key(name: str) -> str:
    """A column's name for comparing: case, spaces and punctuation do not count."""
    return re.sub(r"[\W_]", "", name.casefold()) or name


def split_rows(file: InputFile, delimiter: str | None = None) -> Iterator[Row]:
    """Every row, blank ones too, with its cells as they are but for their quoting."""
    if is_workbook(file):
        return map(Row._make, sheet_rows(file))
    delimiter = delimiter or delimiter_of(file)
    lines = file.lines()
    skipped = 1 if _DELIMITER_HINT.fullmatch(file.head[0]) else 0
    lines = islice(lines, skipped, None)
    if delimiter == "\t":
        return _tabbed_rows(lines, skipped + 1, file.name)
    return _quoted_rows(lines, delimiter, skipped + 1, file.name)


def head_rows(file: InputFile) -> list[Row]:
    """The first rows of a text file, if it were a table. This leaves the file to be read."""
    lines = file.filled_head()[: 2 * _ROWS_ABOVE_A_HEADER]
    delimiter = delimiter_of(file, is_table=True)
    return [Row(number, _sampled([line], delimiter)[0]) for number, line in lines]


def delimiter_of(file: InputFile, is_table: bool = False) -> str:
    """A tab, unless commas, semicolons or bars plainly part the cells, or best do in what is known to be a table."""
    if hint := _DELIMITER_HINT.fullmatch(file.head[0]):
        return hint[1]
    lines = [line for line in file.head[:_DELIMITER_SAMPLE] if line.strip()]
    is_csv = file.suffix == ".csv" or (is_table and file.suffix != ".tsv")
    if not is_csv and any("\t" in line for line in lines):
        return "\t"
    fits = {mark: _regularity(_sampled(lines, mark)) for mark in ("\t,;|" if is_csv else ",;")}
    mark = max(fits, key=lambda mark: (fits[mark], -_share_spaced(lines, mark)))
    if is_csv:
        return mark if fits[mark] else ","
    # In prose and in lists of names, a space follows a comma.
    return mark if fits[mark] > 0.6 and _share_spaced(lines, mark) < 0.5 else "\t"


def unquoted(cell: str) -> str:
    """A cell of a file that quotes little or nothing. Doubled quotation marks show a spreadsheet's quoting."""
    return cell[1:-1].replace('""', '"') if '"' in cell[1:-1] and _QUOTED.fullmatch(cell) else cell


def _first_filled(cells: list[str]) -> int:
    return next(place for place, cell in enumerate(cells) if cell)


def _sampled(lines: list[str], delimiter: str) -> list[list[str]]:
    return list(_csv_reader(lines, delimiter, strict=False))


def _regularity(rows: list[list[str]]) -> float:
    """The share of the rows that have the commonest number of cells above one."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values(), default=0) / max(sum(any(row) for row in rows), widths.total(), 1)


def _share_spaced(lines: list[str], mark: str) -> float:
    text = _QUOTED.sub("", "\n".join(lines))
    return text.count(mark + " ") / max(text.count(mark), 1)


def _tabbed_rows(lines: Iterator[str], first: int, name: str) -> Iterator[Row]:
    """Many tab-separated files quote nothing, so the first quotation marks must show whether this one does."""
    previous = ""
    for number, line in enumerate(lines, first):
        if '"' in line:
            break
        yield Row(number, line.split("\t"))
        previous = line or previous
    else:
        return
    sample = [line, *islice(lines, _SAMPLE)]
    if _is_quoted([previous, *sample]):
        yield from _quoted_rows(chain(sample, lines), "\t", number, name)
        return
    # Some cells may still have come from a spreadsheet, but among many quotations one can look so by chance.
    marked = [cell for line in sample for cell in line.split("\t") if '"' in cell]
    is_mixed = 4 * sum(unquoted(cell) != cell for cell in marked) >= len(marked)
    for place, line in enumerate(chain(sample, lines), number):
        cells = line.split("\t")
        yield Row(place, list(map(unquoted, cells)) if is_mixed else cells)


def _is_quoted(lines: list[str]) -> bool:
    plain = [line.split("\t") for line in lines if line.strip()]
    parsed: list[list[str]] = []
    try:
        parsed.extend(_csv_reader(lines, "\t"))
    except csv.Error as error:
        if len(lines) <= _SAMPLE or "end of data" not in str(error):  # the sample may end within a cell
            return False
    if any(cell.startswith("\t") for row in parsed for cell in row):
        return False  # a quotation mark was a cell of its own
    if _regularity([row for row in parsed if "".join(row).strip()]) > _regularity(plain):
        return True  # some cells hold line breaks or tabs
    for column in zip_longest(*plain, fillvalue=""):
        cells = list(filter(None, column))
        marked = [cell for cell in cells if '"' in cell]
        if not all(map(_QUOTED.fullmatch, marked)):
            return False
        if len(marked) < len(cells) and any(map(_QUOTED_SENTENCE.fullmatch, marked)):
            return len(marked) > 1 and marked == cells[1:]  # all but a header
    return True


def _csv_reader(lines: Iterable[str], delimiter: str, strict: bool = True) -> "Reader":
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, strict=strict, skipinitialspace=delimiter != " ")


def _quoted_rows(lines: Iterable[str], delimiter: str, first: int, name: str) -> Iterator[Row]:
    reader, start = _csv_reader(lines, delimiter), first
    try:
        for cells in reader:
            yield Row(start, cells or [""])
            start = first + reader.line_num
    except csv.Error as error:
        remedy = 'close the quoted field, and write a quotation mark inside it as ""'
        raise InputError(f"the quotes do not match ({error}); {remedy}", name, start) from None
