"""Reads CoNLL-U."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from lingstruct.arrays import Ints
from lingstruct.corpus.column import Labels
from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.layers import LAYERS, Bundles
from lingstruct.corpus.slices import Slices
from lingstruct.corpus.source import Source
from lingstruct.formats.conllu.fields import (
    Fields,
    fields_of,
    head_fault,
    own_fields,
    parse_numbers,
    range_lines,
    word_numbers,
)
from lingstruct.formats.conllu.misc import misc_layers
from lingstruct.formats.format import Piece, Reading
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.table import Table, tables

_RANGE_OR_EMPTY_NODE = re.compile(r"[0-9]+[-.][0-9]+")
_NEWDOC = re.compile(rb"# ?newdoc\b")


def pieces(file: InputFile, reading: Reading) -> Iterator[Piece]:
    fields = fields_of(file)
    return (partial(parse, table, fields) for table in tables(file.utf8(), file.name))


def parse(table: Table, fields: Fields) -> Corpus:
    is_comment = table.lines.first_bytes() == ord("#")
    lines = np.flatnonzero(~table.blank & ~is_comment)
    cells = _cells(table, lines, fields)
    if "ID" in cells:
        others = np.flatnonzero(cells["ID"].numbers() < 0)
        others = others[cells["ID"].take(others).column().test(_RANGE_OR_EMPTY_NODE.fullmatch)]
        if len(others):
            words = np.delete(np.arange(len(lines)), others)
            lines, cells = lines[words], {field: column.take(words) for field, column in cells.items()}
    offsets, sentences = table.sentences(lines, table.blank)
    if "ID" in cells:
        _check_numbers(table, cells["ID"], lines, offsets)
    forms = cells["FORM"].column()
    if not all(map(str.strip, forms.values)):
        raise table.error("the word is missing; fill in FORM", lines[forms.test(str.strip).argmin()])

    layers: dict[str, Any] = {
        layer.name: _heads(table, cells[field], lines, offsets)
        if field == "HEAD"
        else layer.syntax.parse(cells[field].column())
        for field, layer in own_fields(LAYERS, fields).items()
    }
    if "feats" in layers:
        tagged = layers.get("upos", Labels.unknown(len(forms))).known()
        layers["feats"] = Bundles.with_featureless(layers["feats"], tagged, offsets)
    if "MISC" in cells:
        layers |= misc_layers(cells["MISC"].column(), table, lines, offsets, fields)
    comments = table.lines.take(np.flatnonzero(is_comment))
    maybe = comments.starts[(comments.first_bytes(1) == ord("n")) | (comments.first_bytes(2) == ord("n"))]
    marks = [start for start in maybe.tolist() if _NEWDOC.match(comments.text, start)]
    documents = np.unique(np.searchsorted(sentences.ends, marks, "right"))
    first_lines = table.first_line + lines[offsets[:-1]]
    source = Source.of("conllu", sentences, table.lines.take(lines), offsets, first_lines, fields)
    return Corpus(forms, offsets, layers, document_starts=documents[documents < len(sentences)], source=source)


def _cells(table: Table, lines: Ints, fields: Fields) -> dict[str, Slices]:
    cells = table.lines.take(lines).cells(len(fields))
    wrong = (cells[-1].starts > cells[-1].ends) | (cells[-1].ends != table.lines.ends[lines])
    if wrong.any():
        line = table.lines[number := lines[wrong.argmax()]]
        width = line.count("\t") + 1
        if width < len(fields) and len(line.split()) >= min(len(fields), 8) and "_ " in line + " ":
            raise table.error("CoNLL-U has tabs between its columns, but here are spaces; replace them", number)
        message = f"expected {len(fields)} tab-separated columns of CoNLL-U, not {width}"
        remedy = "put tabs for any spaces between them" if " " in line else "correct the line"
        raise table.error(f"{message}; {remedy}, or name another format with `format`", number)
    return dict(zip(fields, cells, strict=True))


def _check_numbers(table: Table, ids: Slices, lines: Ints, offsets: Ints) -> None:
    numbers, expected = parse_numbers(ids), word_numbers(offsets)
    if (numbers != expected).any():
        word = int((numbers != expected).argmax())
        remedy = "put a blank line between sentences" if numbers[word] == 1 else "number the words from 1"
        raise table.error(f"expected word {expected[word]} but found {ids[word]!r}; {remedy}", lines[word])


def _heads(table: Table, cells: Slices, lines: Ints, offsets: Ints) -> Ints:
    heads = parse_numbers(cells)
    if fault := head_fault(heads, offsets):
        word, problem = fault
        raise table.error(f"the head {cells[word]!r} {problem}; correct it, or write _", lines[word])
    return heads


def multiword_tokens(corpus: Corpus) -> list[tuple[int, int, str]]:
    """The first word, the end and the form of each token that the file divides into several words."""
    if not corpus.source or corpus.source.format != "conllu":
        return []
    lines, fields = corpus.source.joined(corpus.lengths), corpus.source.layout
    tokens = []
    for start, size, cells in range_lines(lines.text, fields):
        first = int(lines.starts.searchsorted(start))
        tokens.append((first, min(first + size, corpus.n_words), cells["FORM"]))
    return [token for token in tokens if token[0] < token[1]]
