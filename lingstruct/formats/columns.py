"""Column files: a word and its tags on each line, between tabs or spaces, perhaps after a word number."""

import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lingstruct.arrays import Ints
from lingstruct.corpus import spans
from lingstruct.corpus.column import Column, Labels
from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.slices import Slices, interleave, splice
from lingstruct.corpus.source import Source
from lingstruct.errors import InputError, InputWarning
from lingstruct.formats.table import Table, parse_labels, tables, writable

_DOCUMENT = re.compile(r"\s*-DOCSTART-|# ?newdoc\b")
_SPACED_CELL = re.compile(r"[^ \t]+")
_TABBED_CELL = re.compile(r"(?:^|(?<=\t))[^\t]*")
_AS_CSV = re.compile(r'[,;](?:O|[BI]-\w+)$|[,;\t]"(?:O|[BI]-\w+)"$')
_HEADERS = {"word", "words", "token", "tokens", "form"}


@dataclass(frozen=True)
class Layout:
    """Where a file keeps what.

    Attributes:
        width: the number of columns.
        tag: the index of the column that holds the tags; None if there are only words.
        holds: the corpus column that they belong in; None if all are unknown.
        scheme: how entities are written.
    """

    tabbed: bool
    numbered: bool
    width: int
    tag: int | None = None
    holds: str | None = None
    scheme: str = "IOB2"

    @classmethod
    def of(cls, lines: list[str], tag_column: int | None = None) -> Self:
        """The layout of a file that begins with these lines."""
        lines = [line for line in lines if line.strip() and line[0] != "#" and not _DOCUMENT.match(line)]
        tabbed = 2 * sum("\t" in line.strip() for line in lines) > len(lines)
        rows = [line.strip().split("\t" if tabbed else None) for line in lines]
        rows = rows[1:] if _is_header(rows[:1]) else rows
        widths = sorted(map(len, rows)) or [1]
        width = widths[len(widths) // 2]
        rows = [row for row in rows if len(row) == width]
        numbered = width > 1 and rows[0][0] in ("0", "1") and _mostly([row[0].isdigit() for row in rows])
        layout = cls(tabbed or width == 1, numbered, width)
        cells = {index: [row[index].strip() for row in rows] for index in range(numbered + 1, width)}
        entity_like = [index for index in cells if _mostly(list(map(_is_entity_cell, cells[index])))]
        if tag_column is not None:
            tag = tag_column - 1
        elif marked := [index for index in entity_like if {*cells[index]} != {"_"}]:
            # Numbered files put nested entities after the outer ones; CoNLL-2003 puts chunks before entities.
            tag = marked[0] if numbered else marked[-1]
        elif cells:
            tag = width - 1
        else:
            return layout
        holds = None if {*cells.get(tag, "")} == {"_"} else "entities" if tag in entity_like else "upos"
        return replace(layout, tag=tag, holds=holds)

    def parse(self, line: str) -> tuple[str, str, int, int] | None:
        """The word, the tag and the tag's start and end in bytes; None if the line does not fit."""
        line = line.rstrip()
        cells = list((_TABBED_CELL if self.tabbed else _SPACED_CELL).finditer(line))
        # Between spaces, a surplus cell can only be part of the word.
        surplus = 0 if self.tabbed else len(cells) - self.width
        if surplus < 0 or len(cells) <= (self.tag or self.numbered):
            return None
        word = line[cells[self.numbered].start() : cells[self.numbered + surplus].end()].strip()
        if not word or "\t" in word:
            return None
        start, end = (len(line), len(line)) if self.tag is None else cells[self.tag + surplus].span()
        return word, line[start:end], len(line[:start].encode()), len(line[:end].encode())

    def is_comment(self, line: str) -> bool:
        """Whether a line that begins with # is something other than the word # or a hashtag."""
        if not line.startswith("#"):
            return False
        if self.numbered or " = " in line:
            return True
        row = self.parse(line)
        return row is None or row[0].startswith("# ") or (self.holds == "entities" and not _is_entity_cell(row[1]))


def _is_entity_cell(cell: str) -> bool:
    return cell == "_" or all(map(spans.ENTITY_TAG.fullmatch, cell.split("|")))


def _is_header(rows: list[list[str]]) -> bool:
    """Whether the row is one like `word tag`."""
    names = {cell.lower() for row in rows for cell in row}
    return bool(names & _HEADERS and names & {"tag", "tags", "label", "labels", "ner", "pos", "upos"})


def _mostly(facts: list[bool]) -> bool:
    return 2 * sum(facts) > len(facts)


def fits(lines: list[str]) -> bool:
    """Whether a file that begins with these lines is entity columns rather than prose."""
    layout = Layout.of(lines)
    rows = [layout.parse(line) for line in lines if line.strip() and not layout.is_comment(line)]
    tags = [row[1] if row else "" for row in rows]
    # One line of prose may well hold the word O, but several do not hold it in the same place.
    enough = len(rows) > 1 or layout.width == 2
    return enough and layout.holds != "upos" and _mostly([tag in ("O", "_") or tag[1:2] == "-" for tag in tags])


def read(blocks: Iterable[bytes], name: str, tag_column: int | None) -> Iterator[Corpus]:
    layout = None
    for table in tables(blocks, name):
        head = [table.lines[line] for line in range(min(len(table.lines), 2000))]
        if layout is None and _mostly([bool(_AS_CSV.search(line)) for line in head if line.strip()]):
            raise InputError("is CSV; save it with tabs between the columns and no quotes around the cells", name)
        known = layout or Layout.of(head, tag_column)
        if known.tag is not None and not known.numbered < known.tag < known.width and not table.blank.all():
            message = f"has {known.width} columns, with the words in column {known.numbered + 1}"
            raise InputError(f"{message}; give --tag-column a later one that exists", name)
        corpus, layout = _parse(table, known, first=layout is None)
        yield corpus


def _parse(table: Table, layout: Layout, first: bool) -> tuple[Corpus, Layout]:
    distinct = table.lines.column()
    documents = distinct.test(_DOCUMENT.match)
    is_word = ~(table.blank | documents | distinct.test(layout.is_comment))
    is_word[0] &= not (first and _is_header([table.lines[0].split()]))
    lines = np.flatnonzero(is_word)
    distinct = distinct.take(lines).compact()
    parsed = [layout.parse(line) for line in distinct.values]
    rows = [row for row in parsed if row]
    if len(rows) < len(parsed):
        line = lines[np.argmax(distinct.ids == parsed.index(None))]
        message = f"expected {layout.width} columns, as on most lines"
        raise table.error(f"{message}; mend the line, or name another format with --format", line)

    offsets, sentences = table.sentences(lines, table.blank | documents)
    if layout.numbered:
        _check_numbers(table, distinct, lines, offsets)
    corpus = Corpus.from_forms(Column.merged(distinct.ids, (row[0] for row in rows)), offsets)
    tags = parse_labels(Column.merged(distinct.ids, (row[1] for row in rows)))
    if layout.holds == "upos":
        corpus = corpus.replace(upos=tags)
    else:
        if first:
            layout = replace(layout, scheme=spans.scheme_of(table.entity_tags(tags, lines), offsets))
        corpus = corpus.replace(entities=spans.convert(table.entity_tags(tags, lines), offsets))
    places = np.array([row[2:] for row in rows], np.int64).reshape(-1, 2)[distinct.ids]
    cells = Slices(table.lines.text, *(places.T + table.lines.starts[lines]))
    source = Source.of("columns", sentences, cells, offsets, table.first_line + lines[offsets[:-1]], layout)
    starts = np.unique(np.searchsorted(lines[offsets[:-1]], np.flatnonzero(documents)))
    return corpus.replace(source=source, document_starts=starts[starts < len(corpus)]), layout


def _check_numbers(table: Table, rows: Column[str], lines: Ints, offsets: Ints) -> None:
    numbers = rows.map(lambda line: line.split(None, 1)[0])
    again = numbers.ids == np.repeat(numbers.ids[offsets[:-1]], np.diff(offsets))
    again[offsets[:-1]] = False
    for word in np.flatnonzero(again)[:1]:
        raise table.error("the word numbers start again; put a blank line between sentences", lines[word])


def rewrite(corpus: Corpus, source: Source) -> bytes:
    """The file that the corpus was read from, with its tag column filled in, or added."""
    layout: Layout = source.layout
    cells = source.joined(corpus.lengths)
    column = next(
        (name for name in ["entities", "upos"] if name in source.replaced and layout.holds in (name, None)),
        None,
    )
    if column is None:
        if source.replaced & {"entities", "upos", "heads"}:
            message = "the column file has no place for what was predicted; write it as CoNLL-U instead"
            warnings.warn(message, InputWarning, stacklevel=4)
        return cells.text
    tags: Labels = corpus.upos if column == "upos" else spans.convert(corpus.entities, corpus.offsets, layout.scheme)
    strings = writable(tags.strings(), "tag")
    if not layout.tabbed:
        strings = strings.map(lambda tag: tag.replace(" ", "_"))
    separator = "" if layout.tag is not None else "\t" if layout.tabbed else " "
    return splice([(cells, strings.map(separator.__add__))])


def compose(corpus: Corpus) -> bytes:
    """Two columns: the words, and their entity tags or, if none is known, their parts of speech."""
    tags = corpus.entities if corpus.entities.known().any() else corpus.upos
    last = np.isin(np.arange(1, corpus.n_words + 1), corpus.offsets).astype(np.int32)
    ends = Column(last, ["\n", "\n\n"])
    return interleave([writable(corpus.forms, "word"), "\t", writable(tags.strings(), "tag"), ends])
