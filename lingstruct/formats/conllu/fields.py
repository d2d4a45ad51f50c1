"""The fields that a file has, and the layers and numbers that they hold."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator

import numpy as np

from lingstruct._ext.slices import first_on_cycle
from lingstruct.arrays import Ints, ranges
from lingstruct.corpus.corpus import UNKNOWN_HEAD
from lingstruct.corpus.layers import LAYERS, Layer
from lingstruct.corpus.slices import Slices
from lingstruct.errors import InputError
from lingstruct.formats.format import Reading
from lingstruct.formats.input_file import InputFile

Fields = tuple[str, ...]

CONLL_U = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
CONLL_X = (*CONLL_U[:8], "PHEAD", "PDEPREL")
PLUS_HEADER = re.compile(r"# ?global\.columns ?=(.*)")

_NUMBER = re.compile(r"[0-9]{1,9}")
_ID = re.compile(r"[0-9]+(?:[-.][0-9]+)?")
_NOT_A_NUMBER = -2


def fits(file: InputFile, reading: Reading) -> bool:
    """Also with spaces for tabs or with a column too few, so that the reader can say what is wrong."""
    lines = [line for _, line in file.filled_head()]
    if any(map(PLUS_HEADER.match, lines[:1])):
        return True
    first = next((line for line in lines if line[0] != "#"), "")
    if first.count("\t") == 9:
        return bool(_ID.fullmatch(first.partition("\t")[0].strip()))
    rows = [line.rstrip().split("\t" if "\t" in first else None) for line in lines if line[0] != "#"][:20]
    fitting = [row for row in rows if 8 <= len(row) <= 11 and _ID.fullmatch(row[0]) and re.fullmatch(r"\d+|_", row[6])]
    return 2 * len(fitting) > len(rows) and fitting[0][0][0] in "01"


def fields_of(file: InputFile) -> Fields:
    lines = file.filled_head()
    if lines and (header := PLUS_HEADER.match(lines[0][1])):
        fields = tuple(header[1].split())
        if "FORM" not in fields or len(set(fields)) < len(fields):
            raise InputError("global.columns must name FORM, and no column twice", file.name, lines[0][0])
        return fields
    rows = [line.split("\t") for _, line in lines if line[0] != "#"]
    widths = Counter(map(len, rows))
    if widths[8] > widths[10]:
        return CONLL_X[:8]
    # CoNLL-U never has a bare number in DEPS.
    has_projective_heads = any(len(row) == 10 and row[8].isdigit() for row in rows)
    return CONLL_X if has_projective_heads else CONLL_U


def own_fields(names: Collection[str], fields: Fields) -> dict[str, Layer]:
    """Those of these layers that have a field to themselves, in the order of the fields."""
    layers = {layer.field: layer for layer in LAYERS.values() if layer.name in names}
    return {field: layers[field] for field in fields if field in layers and field != "MISC"}


def parse_numbers(cells: Slices) -> Ints:
    """`_` is an unknown head, and anything else but a number is less."""

    def number(cell: str) -> int:
        return int(cell) if _NUMBER.fullmatch(cell) else UNKNOWN_HEAD if cell in ("_", "") else _NOT_A_NUMBER

    numbers = cells.numbers()
    others = cells.take(places := np.flatnonzero(numbers < 0)).column()
    numbers[places] = np.array([number(cell.strip()) for cell in others.values], np.int32)[others.ids]
    return numbers


def word_numbers(offsets: Ints) -> Ints:
    return ranges(np.ones(len(offsets) - 1, np.int64), np.diff(offsets))


def head_fault(heads: Ints, offsets: Ints) -> tuple[int, str] | None:
    """The first word whose head no tree could have, and why."""
    lengths = np.diff(offsets)
    outside = (heads < UNKNOWN_HEAD) | (heads > np.repeat(lengths, lengths))
    if outside.any():
        return int(outside.argmax()), "is neither 0 nor the number of a word in its sentence"
    word = first_on_cycle(np.ascontiguousarray(heads, np.int32), np.ascontiguousarray(offsets, np.int64))
    return None if word < 0 else (word, "is part of a cycle")


def range_lines(text: bytes, fields: Fields) -> Iterator[tuple[int, int, dict[str, str]]]:
    """Where each multiword token's line starts, how many words the token has, and its cells."""
    for match in _lines_with_id(rb"([0-9]{1,9})-([0-9]{1,9})", fields).finditer(text):
        cells = dict(zip(fields, match[0].decode().split("\t"), strict=False))
        yield match.start(), int(match[2]) - int(match[1]) + 1, cells


def edit_lines(text: bytes, fields: Fields, ids: bytes, field: str, edit: Callable[[str], str]) -> bytes:
    """The text with one field changed on the lines whose ID matches a pattern."""

    def edited(match: re.Match[bytes]) -> bytes:
        cells = match[0].decode().split("\t")
        cells[fields.index(field)] = edit(cells[fields.index(field)])
        return "\t".join(cells).encode()

    return _lines_with_id(ids, fields).sub(edited, text)


def _lines_with_id(ids: bytes, fields: Fields) -> re.Pattern[bytes]:
    if "ID" not in fields:
        return re.compile(rb"\A(?!)")
    return re.compile(rb"^(?!#)(?:[^\t\n]*\t){%d}%s(?![^\t\n]).*" % (fields.index("ID"), ids), re.MULTILINE)
