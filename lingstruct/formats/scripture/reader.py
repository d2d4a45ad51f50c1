"""Reads a Bible, or part of one, from a file, a folder or a zip archive."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from lingstruct.corpus import raw
from lingstruct.errors import InputError
from lingstruct.formats.archives import members_of
from lingstruct.formats.format import Piece, Reading
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.scripture.usfm import is_usfm, usfm_verses
from lingstruct.formats.scripture.verse_xml import is_verse_xml, xml_verses
from lingstruct.formats.scripture.verses import REFERENCE, Verse, VerseCollector, book_order, is_book
from lingstruct.formats.xml_events import root_of
from lingstruct.runtime.signatures import FOLDER, ZIP

SUFFIXES = (".usfm", ".sfm", ".usx", ".usfx", ".osis")

_MEMBER_SUFFIXES = (*SUFFIXES, ".xml", ".txt")
_VERSE_LINE = re.compile(rf"{REFERENCE.pattern}(?:[ \t]++(?P<text>[^\t]*+))?\s*")


def is_scripture(file: InputFile) -> bool:
    """A folder can be nothing else, and an archive's members are looked at only when it is read."""
    if file.binary == ZIP:
        return bool(re.search(rb"(?i)\.(?:usfm|sfm|usx)|(?:usfx|osis|vpl)\.(?:xml|txt)", file.start))
    return file.binary == FOLDER or _reader_of(file) is not None


def read_verses(file: InputFile) -> list[Verse]:
    """The verses that have text, the books in their usual order."""
    books: dict[str, list[Verse]] = {}
    homes: dict[tuple[str, int], str] = {}
    for member in members_of(file, _MEMBER_SUFFIXES) if file.binary in (FOLDER, ZIP) else [file]:
        if member.suffix == ".xml" and file.name.lower().endswith("vpl.zip"):
            continue  # eBible packs the same verses twice
        reader = _reader_of(member)
        for verse in reader(member) if reader else []:
            if (home := homes.setdefault((verse.book, verse.chapter), member.name)) != member.name:
                message = f"{verse.book} {verse.chapter} is also in {home}"
                raise InputError(f"{message}; keep one translation, in one format, to a folder", member.name)
            if verse.text:
                books.setdefault(verse.book, []).append(verse)
    if not books:
        what = "is a folder with" if file.binary == FOLDER else "has"
        raise InputError(f"{what} no verses; give a file of text, or Scripture in USFM or XML", file.name)
    return [verse for book in sorted(books, key=book_order) for verse in books[book]]


def _reader_of(file: InputFile) -> Callable[[InputFile], list[Verse]] | None:
    if file.binary:
        return None
    if is_verse_xml(file):
        return xml_verses
    if root_of(file):
        return None
    if is_usfm(file):
        return usfm_verses
    matches = [_VERSE_LINE.fullmatch(line) for _, line in file.filled_head()[:20]]
    return _listed_verses if matches and all(it and is_book(it["book"]) for it in matches) else None


def _listed_verses(file: InputFile) -> list[Verse]:
    """Lines such as `GEN 1:1 In the beginning`."""
    found = VerseCollector()
    for number, line in enumerate(file.lines(), 1):
        if not line.strip():
            continue
        try:
            if not (match := _VERSE_LINE.fullmatch(line)):
                raise ValueError("expected a verse after its reference, as in GEN 1:1; correct the line")
            found.open_book(match["book"])
            found.open_chapter(match["chapter"])
            found.open_verse(match["verse"])
        except ValueError as error:
            raise InputError(str(error), file.name, number) from None
        found.add(match["text"] or "")
    return found.verses()


def pieces(file: InputFile, reading: Reading) -> Iterator[Piece]:
    """Raw text with a paragraph for each verse."""
    parse = partial(raw.parse_text, **reading.cutting)
    paragraphs, size = list[str](), 0
    for verse in read_verses(file):
        if size >= file.block_size:
            yield partial(parse, "\n\n".join(paragraphs))
            paragraphs, size = [], 0
        paragraphs.append(verse.text)
        size += len(verse.text)
    yield partial(parse, "\n\n".join(paragraphs))
