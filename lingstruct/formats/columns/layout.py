"""Finds where a column file keeps its words and tags."""

import re
from dataclasses import dataclass, replace
from typing import Self

from lingstruct.corpus.spans import ENTITY_TAG
from lingstruct.formats.columns.contents import Content, content_of, mostly
from lingstruct.formats.entity_tags import Spelling, are_entity_tags
from lingstruct.formats.format import Reading
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.prose import has_line_numbers
from lingstruct.formats.rows import column_key, unquoted

DOCUMENT = re.compile(r"\s*-DOCSTART-|# ?newdoc\b")

_SPACED_CELL = re.compile(r"[^ \t]+")
_TABBED_CELL = re.compile(r"(?:^|(?<=\t))[^\t]*")
_AS_CSV = re.compile(r'[,;](?:O|[BI]-\w+)$|[,;\t]"(?:O|[BI]-\w+)"$')
_WORD_NAMES = {"word", "words", "token", "tokens", "form"}
_TAG_NAMES = {"tag", "tags", "label", "labels", "ner", "nertag", "nertags", "pos", "postag", "upos", "entity"}
_KNOWN_TAGS = (Content.ENTITIES, Content.UNIVERSAL_TAGS, Content.PENN_TAGS)
_GLANCE = 50  # lines
_ENOUGH_ROWS = 20  # to tell unknown tags from the second words of short lines


@dataclass(frozen=True)
class Layout:
    """Where a file keeps what.

    Attributes:
        width: the number of columns.
        word: the index of the column that holds the words.
        tag: that of the tags; None if there are only words.
        holds: the layer that they belong in; None if all are unknown.
        surely_tags: whether that column may be overwritten: the user named it, or it has tags that we know.
    """

    tabbed: bool
    numbered: bool
    width: int
    word: int
    tag: int | None = None
    holds: str | None = None
    surely_tags: bool = True
    spelling: Spelling | None = None

    def parse(self, line: str) -> tuple[str, str, int, int] | None:
        """The word, the tag and the tag's start and end in bytes; None if the line does not fit."""
        line = line.rstrip()
        cells = list((_TABBED_CELL if self.tabbed else _SPACED_CELL).finditer(line))
        # Between spaces, a surplus cell can only be part of the word.
        surplus = 0 if self.tabbed else len(cells) - self.width
        if surplus < 0 or len(cells) <= max(self.tag or 0, self.word):
            return None
        word = line[cells[self.word].start() : cells[self.word + surplus].end()].strip()
        if not word or "\t" in word:
            return None
        if self.tabbed and word[0] == '"':  # a spreadsheet quotes a quotation mark, and may quote a comma
            word = word[1:-1] if re.fullmatch(r'"[^"]*[,;][^"]*"', word) else unquoted(word)
        start = end = len(line)
        if self.tag is not None:
            start, end = cells[self.tag + surplus if self.tag > self.word else self.tag].span()
        return word, line[start:end], len(line[:start].encode()), len(line[:end].encode())

    def is_comment(self, line: str) -> bool:
        """Whether a line that begins with # is something other than the word # or a hashtag."""
        if not line.startswith("#"):
            return False
        if self.numbered or self.word or " = " in line:
            return True
        row = self.parse(line)
        if row is None or row[0].startswith("# "):
            return True
        if self.holds != "entities" or row[1] == "_":
            return False
        tags = row[1].split("|")
        return not (
            are_entity_tags(tags) or all(map(ENTITY_TAG.fullmatch, map((self.spelling or Spelling()).standard, tags)))
        )


@dataclass(frozen=True)
class Sample:
    """The first rows of a file as columns, and what each holds."""

    layout: Layout
    words: list[str]
    contents: dict[int, Content]
    regular: float  # the share of the rows that have the usual width

    @classmethod
    def of(cls, lines: list[str], tag_column: int | None = None) -> Self:
        lines = [line for line in lines if line.strip() and line[0] != "#" and not DOCUMENT.match(line)]
        tabbed = mostly(["\t" in line.strip() for line in lines])
        given = [[cell.strip() for cell in line.strip().split("\t" if tabbed else None)] for line in lines]
        header = given.pop(0) if given and is_header(given[0]) else []
        width = sorted(map(len, given))[len(given) // 2] if given else max(len(header), 1)
        rows = [row for row in given if len(row) == width]
        columns = [[row[index] for row in rows] for index in range(width)]
        numbered = width > 1 and columns[0][:1] in (["0"], ["1"]) and mostly(list(map(str.isdigit, columns[0])))
        word = _word_column(header[:width], columns, numbered, tag_column)
        others = [index for index in range(int(numbered), width) if index != word]
        contents = {index: content_of(columns[index], columns[word]) for index in others}
        layout = Layout(tabbed or width == 1, numbered, width, word)
        tag = _tag_column(contents, numbered) if tag_column is None else tag_column - 1
        if tag is not None:
            content = contents.get(tag)
            holds = {Content.BLANK: None, Content.ENTITIES: "entities"}.get(content or Content.OTHER, "upos")
            surely_tags = tag_column is not None or content in (Content.BLANK, *_KNOWN_TAGS)
            layout = replace(layout, tag=tag, holds=holds, surely_tags=surely_tags)
        return cls(layout, columns[word], contents, len(rows) / max(len(given), 1))


def _word_column(header: list[str], columns: list[list[str]], numbered: bool, tag_column: int | None) -> int:
    for index, name in enumerate(header):
        if column_key(name) in _WORD_NAMES:
            return index
    if numbered or len(columns) != 2:
        return int(numbered)
    if tag_column is not None:
        return 1 if tag_column == 1 else 0
    first, second = (content_of(column, []) for column in columns)
    return 1 if first in _KNOWN_TAGS and second not in (Content.BLANK, *_KNOWN_TAGS) else 0


def _tag_column(contents: dict[int, Content], numbered: bool) -> int | None:
    if entities := [index for index, content in contents.items() if content is Content.ENTITIES]:
        # Numbered files put nested entities after the outer ones; CoNLL-2003 puts chunks before entities.
        return entities[0] if numbered else entities[-1]
    last = max(contents, default=None)
    if last is None or contents[last] is Content.BLANK:
        return last
    for wanted in Content.UNIVERSAL_TAGS, Content.PENN_TAGS, Content.OTHER_TAGS:
        if found := [index for index, content in contents.items() if content is wanted]:
            return found[-1]
    return last


def is_header(cells: list[str]) -> bool:
    """Whether the row is one like `word tag`."""
    names = set(map(column_key, cells))
    return bool(names & _WORD_NAMES and names & _TAG_NAMES)


def is_csv(lines: list[str]) -> bool:
    return mostly([bool(_AS_CSV.search(line)) for line in lines if line.strip()])


def fits(file: InputFile, reading: Reading) -> bool:
    """Whether the file plainly has a word and its tags on each line."""
    if file.binary or has_line_numbers(file):
        return False
    if is_csv(file.head[:_GLANCE]):  # to be told so
        return True
    is_table, glance = file.suffix in (".conll", ".tsv"), Sample.of(file.head[:_GLANCE])
    if not (is_table or glance.layout.tabbed) and glance.words and glance.regular <= 0.5:
        return False  # prose, found out cheaply
    sample = Sample.of(file.head)
    layout, words = sample.layout, sample.words
    if Content.PROSE in sample.contents.values() or mostly([len(word.split()) > 2 for word in words]):
        return False
    if layout.width > 3 and len(words) > 3 and len(set(words)) == 1:  # such as the name of a document
        return False
    if layout.tag is None:
        return is_table and not mostly([len(word) > 30 or " " in word for word in words])
    content = sample.contents[layout.tag]
    if is_table or layout.tabbed:
        return content is not Content.OTHER
    if content is Content.OTHER_TAGS:
        tags = [row[1] for row in map(layout.parse, file.head) if row]
        has_sentences = len(file.head) / 4 > len(file.head) - len(file.filled_head()) > 0
        is_regular = len(words) >= _ENOUGH_ROWS and sample.regular > 0.9
        return has_sentences and is_regular and (layout.width == 2 or mostly([tag[0].isupper() for tag in tags]))
    # One line of prose may well hold the word O, but several do not hold it in the same place.
    enough = len(words) > 1 or (layout.width == 2 and content is Content.ENTITIES)
    return content in (Content.BLANK, *_KNOWN_TAGS) and enough and sample.regular > 0.5


def is_numbered_entities(file: InputFile) -> bool:
    """Whether its three columns are a number, a word and an entity tag."""
    if "".join(line for _, line in file.filled_head() if line[0] != "#").count("\t") > 2 * len(file.head):
        return False
    layout = Sample.of(file.head).layout
    return layout.numbered and layout.width == 3 and layout.holds == "entities"
