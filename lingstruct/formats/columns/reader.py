"""Reads column files."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from lingstruct.arrays import Ints
from lingstruct.corpus.column import Column
from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.slices import Slices
from lingstruct.corpus.source import Source
from lingstruct.errors import InputError
from lingstruct.formats.columns.layout import DOCUMENT, Layout, Sample, is_csv, is_header
from lingstruct.formats.entity_tags import Spelling
from lingstruct.formats.format import Piece, Reading
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.table import Table, parse_labels, tables


def pieces(file: InputFile, reading: Reading) -> Iterator[Piece]:
    if is_csv(file.head):
        raise InputError("is CSV; save it with tabs between the columns and no quotes around the cells", file.name)
    layout = Sample.of(file.head, reading.tag_column).layout
    misplaced = layout.tag is not None and (
        layout.tag == layout.word or not layout.numbered <= layout.tag < layout.width
    )
    if misplaced and file.filled_head():
        message = f"has {layout.width} columns, with the words in column {layout.word + 1}"
        raise InputError(f"{message}; give `tag_column` another that exists", file.name)
    for number, table in enumerate(tables(file.utf8(), file.name)):
        corpus, layout = _parse(table, layout, first=number == 0)
        yield partial(copy, corpus)


def _parse(table: Table, layout: Layout, first: bool) -> tuple[Corpus, Layout]:
    """The corpus, and the layout with the spelling of entities once that has shown."""
    distinct = table.lines.column()
    documents = distinct.test(DOCUMENT.match)
    is_word = ~(table.blank | documents | distinct.test(layout.is_comment))
    top = int(is_word.argmax())
    if first and is_header(table.lines[top].split()):
        is_word[top] = False
    lines = np.flatnonzero(is_word)
    distinct = distinct.take(lines).compact()
    parsed = [layout.parse(line) for line in distinct.values]
    rows = [row for row in parsed if row]
    if len(rows) < len(parsed):
        line = lines[np.argmax(distinct.test(lambda line: layout.parse(line) is None))]
        message = f"expected {layout.width} columns, as on most lines"
        raise table.error(f"{message}; correct the line, or name another format with `format`", line)

    offsets, sentences = table.sentences(lines, table.blank | documents)
    if layout.numbered:
        _check_numbers(table, distinct, lines, offsets)
    corpus = Corpus.from_forms(Column.merged(distinct.ids, (row[0] for row in rows)), offsets)
    tags = parse_labels(Column.merged(distinct.ids, (row[1] for row in rows)))
    if layout.holds == "upos":
        corpus = corpus.replace(upos=tags)
    else:
        entities, spelling = (layout.spelling or Spelling.of(tags.names())).read(tags, table, lines, offsets)
        if layout.spelling is None and any(len(name) > 1 for name in tags.names()):
            layout = replace(layout, spelling=spelling)
        corpus = corpus.replace(entities=entities)
    places = np.array([row[2:] for row in rows], np.int64).reshape(-1, 2)[distinct.ids]
    cells = Slices(table.lines.text, *(places.T + table.lines.starts[lines]))
    written_as = replace(
        layout, spelling=layout.spelling or Spelling.of(tags.names() if layout.holds != "upos" else ())
    )
    source = Source.of("columns", sentences, cells, offsets, table.first_line + lines[offsets[:-1]], written_as)
    starts = np.unique(np.searchsorted(lines[offsets[:-1]], np.flatnonzero(documents)))
    return corpus.replace(source=source, document_starts=starts[starts < len(corpus)]), layout


def _check_numbers(table: Table, rows: Column[str], lines: Ints, offsets: Ints) -> None:
    numbers = rows.map(lambda line: line.split(None, 1)[0])
    again = numbers.ids == np.repeat(numbers.ids[offsets[:-1]], np.diff(offsets))
    again[offsets[:-1]] = False
    if again.any():
        raise table.error("the word numbers start again; put a blank line between sentences", lines[again.argmax()])
