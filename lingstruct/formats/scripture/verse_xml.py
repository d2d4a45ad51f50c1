"""Bibles in XML that identify their verses: USX, USFX, OSIS, Zefania, and the CES of the Multilingual Bible Corpus."""

import re
from collections.abc import Mapping

from lingstruct.errors import InputError
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.scripture import usfm
from lingstruct.formats.scripture.verses import REFERENCE, Verse, VerseCollector
from lingstruct.formats.xml_events import root_of, xml_events, xml_start

_ROOTS = {"usx", "usfx", "osis", "xmlbible", "bible", "versefile"}
_VERSE_WITH_ID = re.compile(rf"<(?:seg|verse|v)\s[^>]*(?:id|ID)=[\"']{REFERENCE.pattern}")
_BOOKS = {"book": ("code", "id", "number"), "biblebook": ("bnumber",)}
_CHAPTERS = {"chapter": ("number", "cnumber"), "c": ("id",)}
_VERSES = {"verse": ("number",), "vers": ("vnumber",), "v": ("id",)}
_ASIDES = {"note", "title", "caption", "head", "speaker", "figure", "sidebar", "xref", "rdg", "remark", "f", "x", "s"}
_BLOCKS = {"para", "p", "q", "l", "lg", "lb", "br", "b", "li", "item", "cell", "optbreak", "optionallinebreak"}


def is_verse_xml(file: InputFile) -> bool:
    root = root_of(file)
    return root in _ROOTS or (root is not None and bool(_VERSE_WITH_ID.search(xml_start(file))))


def xml_verses(file: InputFile) -> list[Verse]:
    """A verse is an element around its text, or an empty one before it."""
    found, asides = VerseCollector(), 0  # how deep we are in a note or a heading
    open_elements: list[bool] = []  # whether each is a verse
    is_empty = False
    for kind, value, attributes, line in xml_events(file):
        if kind == "text":
            if not asides:
                found.add(value)
        elif kind == "end":
            if open_elements.pop() and not is_empty:
                found.close_verse()
            asides = max(asides - 1, 0)
            if not asides and value.lower() in _BLOCKS - {"q"}:  # in OSIS, q is a quotation
                found.add(" ")
        elif asides or _is_aside(value.lower(), attributes):
            open_elements.append(False)
            asides += 1
        else:
            try:
                open_elements.append(_enter(value.lower(), attributes, found))
            except ValueError as error:
                raise InputError(str(error), file.name, line) from None
        is_empty = kind == "start"
    return found.verses()


def _is_aside(name: str, attributes: dict[str, str]) -> bool:
    marker = (attributes.get("style") or attributes.get("sfm") or name).rstrip("0123456789")
    return name in _ASIDES or marker in usfm.HEADINGS or marker in usfm.NOTES


def _enter(name: str, attributes: dict[str, str], found: VerseCollector) -> bool:
    """Whether the element opens a verse."""
    identifier = attributes.get("osisID") or attributes.get("id") or ""
    if name == "ve" or (name in ("verse", "chapter") and attributes.keys() & {"eID", "eid"}):
        found.close_verse()
    elif name in ("seg", "verse", "v") and (references := list(REFERENCE.finditer(identifier))):
        found.open_book(references[0]["book"])
        found.open_chapter(references[0]["chapter"])
        found.open_verse(f"{references[0]['verse']}-{references[-1]['verse']}")
        return True
    elif attributes.keys() >= {"b", "c", "v"}:  # eBible's verse-per-line XML
        found.open_book(attributes["b"])
        found.open_chapter(attributes["c"])
        found.open_verse(attributes["v"])
        return True
    elif label := _label(_BOOKS, name, attributes):
        found.open_book(label)
    elif label := _label(_CHAPTERS, name, attributes):
        found.open_chapter(label)
    elif label := _label(_VERSES, name, attributes):
        found.open_verse(label)
        return True
    elif name in _BLOCKS:
        found.add(" ")
    return False


def _label(elements: Mapping[str, tuple[str, ...]], name: str, attributes: dict[str, str]) -> str | None:
    return next((attributes[key] for key in elements.get(name, ()) if key in attributes), None)
