"""The layouts of review files. Each parser turns lines into records, with the line on which each starts."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from typing import Any

from lingstruct.errors import InputError
from lingstruct.runtime.files import MAX_LINE_LENGTH

Records = Iterator[tuple[int, dict[str, Any]]]

_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')
_ANNOTATED = re.compile(r"[^\t\n]+\t?\n[^\t\n]+\t *[\d.,]+ *\n(pos|neg|neu|mix|nr|_|)\t", re.IGNORECASE)
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_SPACE = re.compile(r"[\s,]*")


def is_json(head: str) -> bool:
    return bool(_JSON.match(head))


def is_annotated(head: str) -> bool:
    return bool(_ANNOTATED.match(head.lstrip()))


def json_records(lines: Iterable[str], name: str) -> Records:
    """JSON Lines, or one array of records."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if line.lstrip().startswith("[") or line.strip() == "{":
            yield from _spread_records("\n".join([line, *(rest for _, rest in numbered)]), number, name)
        elif line.strip():
            yield from _spread_records(line, number, name)


def _spread_records(text: str, line: int, name: str) -> Records:
    """The objects in a text, however they are spread over lines, and whether or not in brackets."""
    first, text = line, text.rstrip()
    if text.lstrip().startswith("[") and text.endswith("]"):
        text = text.replace("[", " ", 1)[:-1]
    decoder, done, end = json.JSONDecoder(strict=False), 0, 0
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, done = line + text.count("\n", done, start), start
        try:
            record, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"this is not JSON ({getattr(error, 'msg', 'too large a value')}); put one review on each line",
                name,
                first + getattr(error, "lineno", 1) - 1,
            ) from None
        if not isinstance(record, dict):
            raise InputError('a review must be an object, such as {"text": "...", "stars": 4}', name, line)
        yield line, record


def annotated_records(lines: Iterable[str], name: str) -> Records:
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


def line_records(lines: Iterable[str], name: str) -> Records:
    return ((number, {"text": line}) for number, line in enumerate(lines, 1))


def paragraph_records(lines: Iterable[str], name: str) -> Records:
    for filled, group in groupby(enumerate(lines, 1), lambda numbered: bool(numbered[1].strip())):
        if filled:
            numbers, texts = zip(*group, strict=True)
            yield numbers[0], {"text": "\n".join(texts)}


def table_header(line: str, names_text: Callable[[str], bool]) -> tuple[str, list[str]]:
    """The delimiter and the column names: those that include a text column, or else the most."""
    splits = {mark: next(csv.reader([line[: 1 << 16].replace("\r", "")], delimiter=mark), []) for mark in ",;\t|"}
    delimiter = max(splits, key=lambda mark: (any(map(names_text, splits[mark])), len(splits[mark])))
    return delimiter, [column.strip() for column in splits[delimiter]]


def table_records(lines: Iterable[str], name: str, names_text: Callable[[str], bool]) -> Records:
    """CSV or TSV under a header."""
    lines, skipped = iter(lines), 0
    for line in lines:
        if line.strip() and not re.fullmatch(r'"?sep=."?\W*', line):  # Excel's hint at the delimiter
            break
        skipped += 1
    else:
        return
    delimiter, _ = table_header(line, names_text)
    rows = _rows(chain([line], lines), delimiter, skipped, name)
    header: dict[str, None] = {}
    for place, column in enumerate(next(rows)[1], 1):
        header[f"{column.strip()} ({place})" if column.strip() in header else column.strip()] = None
    for number, row in rows:
        if any(cell.strip() for cell in row[len(header) :]):
            raise InputError(
                f"the row has {len(row)} fields but the header has {len(header)}; put double quotes around "
                f"any field that holds {delimiter!r}",
                name,
                number,
            )
        if any(cell.strip() for cell in row):
            yield number, dict(zip(header, chain(row, [""] * len(header)), strict=False))


def _rows(lines: Iterable[str], delimiter: str, skipped: int, name: str) -> Iterator[tuple[int, list[str]]]:
    if delimiter == "\t":
        # Many TSV files quote nothing, so that a quotation mark may open a text and never close.
        lines = list(lines)
        if len({line.count("\t") for line in lines if line.strip()}) == 1:
            for number, line in enumerate(lines, skipped + 1):
                cells = line.split("\t")
                yield number, [c[1:-1].replace('""', '"') if _QUOTED.fullmatch(c) else c for c in cells]
            return
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, strict=True, skipinitialspace=True)
    start = skipped + 1
    try:
        for row in reader:
            yield start, row
            start = skipped + reader.line_num + 1
    except csv.Error as error:
        remedy = 'close the quoted field, and write a quotation mark inside it as ""'
        raise InputError(f"the quotes do not match ({error}); {remedy}", name, start) from None
