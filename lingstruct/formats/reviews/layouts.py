"""The layouts of review files. Each gives records, with the line on which each starts."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import Any

from lingstruct.errors import InputError
from lingstruct.formats.format import Reading
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.json_values import JSON_SUFFIXES, is_json, json_values
from lingstruct.formats.prose import why_not_prose
from lingstruct.formats.reviews.fields import RATING_COLUMNS, TEXT_COLUMNS, check_column, matching
from lingstruct.formats.rows import column_key, delimiter_of, head_rows, split_header, split_rows
from lingstruct.formats.workbooks import is_workbook

Records = Iterator[tuple[int, dict[str, Any]]]

_ANNOTATED = re.compile(r"[^\t\n]+\t?\n[^\t\n]+\t *[\d.,]+ *\n(pos|neg|neu|mix|nr|_|)\t", re.IGNORECASE)
_SENTENCES = re.compile(r'"sentences"\s*:\s*\[\s*["\]]')


def fits(file: InputFile, reading: Reading) -> bool:
    """Whether the file is a table whose header names a text and a rating."""
    if is_workbook(file):
        return True
    top = column_key("".join(line[:1000] for _, line in file.filled_head()[:20]))
    if not any(name in top for name in RATING_COLUMNS):  # spares prose the search for a delimiter
        return False
    header, _ = split_header(head_rows(file), lambda names: _has(names, TEXT_COLUMNS) and _has(names, RATING_COLUMNS))
    return header is not None


def is_labelled(file: InputFile) -> bool:
    """Whether the file begins as reviews with labelled sentences do."""
    if file.binary:
        return False
    return _is_annotated(file) or (is_json(file) and bool(_SENTENCES.search("\n".join(file.head))))


def records_of(file: InputFile, reading: Reading, texts: tuple[str, ...]) -> Records:
    """`texts` are the names that the column of texts may have."""
    if reading.format == "lines":
        return ((number, {"text": line}) for number, line in enumerate(file.lines(), 1))
    if reading.format == "text":
        return _paragraph_records(file.lines())
    if reading.format not in (None, "reviews"):
        raise InputError(f"a sentiment model cannot read {reading.format}; give `format` reviews, lines or text")
    if is_workbook(file) or (file.suffix == ".csv" and not reading.format):
        return _table_records(file, texts)
    if file.suffix in JSON_SUFFIXES or is_json(file):
        return _json_records(file)
    if _is_annotated(file):
        return _annotated_records(file.lines(), file.name)
    header, _ = split_header(head_rows(file), lambda names: len(names) > 1 and _has(names, texts))
    if header or reading.format or reading.text_column or reading.rating_column or file.suffix == ".tsv":
        return _table_records(file, texts)
    if file.suffix in (".conllu", ".conll"):
        raise InputError(f"a sentiment model reads reviews, not {file.suffix} files; see `format`", file.name)
    if error := why_not_prose(file, inline_tags=True):
        raise error
    return _paragraph_records(file.lines())


def _has(columns: list[str], names: tuple[str, ...]) -> bool:
    return bool(matching(tuple(columns), names))


def _is_annotated(file: InputFile) -> bool:
    return bool(_ANNOTATED.match("\n".join(file.head[:50]).lstrip()))


def _json_records(file: InputFile) -> Records:
    for line, record in json_values(file):
        if not isinstance(record, dict):
            raise InputError('a review must be an object, such as {"text": "...", "stars": 4}', file.name, line)
        yield line, record


def _annotated_records(lines: Iterable[str], name: str) -> Records:
    """Täckström and McDonald's layout: an id, `domain<TAB>stars`, then `label<TAB>sentence` lines."""
    for filled, group in groupby(enumerate(lines, 1), lambda numbered: bool(numbered[1].strip())):
        if not filled:
            continue
        (first, identifier), *rest = group
        for number, line in rest or [(first, "")]:
            if "\t" not in line:
                layout = "an id, then domain<TAB>stars, then label<TAB>sentence lines, then a blank line"
                raise InputError(f"a tab is missing; a review is {layout}", name, number)
        (domain, stars), *rows = ([cell.strip() for cell in line.split("\t", 1)] for _, line in rest)
        record = {
            "id": identifier.strip(),
            "domain": domain,
            "stars": int(stars) if stars.isdecimal() else stars,
        }
        yield first + 1, record | {"sentences": [row[1] for row in rows], "labels": [row[0] for row in rows]}


def _paragraph_records(lines: Iterable[str]) -> Records:
    for filled, group in groupby(enumerate(lines, 1), lambda numbered: bool(numbered[1].strip())):
        if filled:
            numbers, texts = zip(*group, strict=True)
            yield numbers[0], {"text": "\n".join(texts)}


def _table_records(file: InputFile, texts: tuple[str, ...]) -> Records:
    """The rows under a header."""
    delimiter = "" if is_workbook(file) else delimiter_of(file, is_table=True)
    if delimiter and _has(file.head[:1], texts):  # one column, whose texts may hold any mark
        delimiter = "," if file.suffix == ".csv" else "\t"
    filled = (row for row in split_rows(file, delimiter) if any(map(str.strip, row.cells)))
    top, rows = split_header(filled, lambda names: _has(names, texts))
    top = top or next(rows, None)
    header: dict[str, None] = {}
    for place, column in enumerate(map(str.strip, top.cells if top else []), 1):
        header[f"{column} ({place})" if column in header else column] = None
    check_column(header, texts, "text", file.name)
    for number, row in rows:
        if any(cell.strip() for cell in row[len(header) :]):
            message = f"the row has {len(row)} fields but the header has {len(header)}"
            raise InputError(
                f"{message}; put double quotes around any field that holds {delimiter!r}", file.name, number
            )
        yield number, dict(zip(header, chain(row, [""] * len(header)), strict=False))
