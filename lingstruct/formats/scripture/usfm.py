"""The verses of USFM, as specified at docs.usfm.bible: their text without notes, headings or attributes."""

import re

from lingstruct.errors import InputError
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.scripture.verses import Verse, VerseCollector

# Markers are named without their level, as in \q for \q2.
_HEADINGS = """
ide usfm sts rem restore h toc toca imt imte is ip ipi ipc ipq ipr im imi imq iq ib ili iot io iex ie
mt mte ms mr s sr r sp sd d qa qd cl cd cp lit periph
"""
_NOTES = "f fe ef efe x ex fig rq va vp ca cat fm fv xt ndx pro"
_BLOCKS = "p m po pr cls pmo pm pmc pmr pi mi nb pc ph q qr qc qm b lh li lf lim tr"

HEADINGS = frozenset(_HEADINGS.split())  # paragraphs that are no part of a verse, as are introductions and remarks
NOTES = frozenset(_NOTES.split())  # spans that are none, as are references, figures and numbers for print
_PARAGRAPHS = frozenset(_BLOCKS.split())
_CELLS = ("th", "thr", "thc", "tc", "tcr", "tcc")

_MARKER = re.compile(r"\\(?:\+?([a-z][a-zA-Z]*)[\d-]*(?:[se](?<=-.))?)?(\*)?")
_ARGUMENT = re.compile(r"\s*([^\s\\]*)")
_FIRST_MARKER = re.compile(r"\s*\\(?:id|ide|usfm|c|v|h|mt\d?)\s")


def is_usfm(file: InputFile) -> bool:
    return file.suffix in (".usfm", ".sfm") or bool(_FIRST_MARKER.match("\n".join(file.head[:20])))


def usfm_verses(file: InputFile) -> list[Verse]:
    text = b"".join(file.utf8()).decode()
    found, start, in_heading, in_sidebar, note = VerseCollector(), 0, False, False, None
    for marker in _MARKER.finditer(text):
        name, closes = marker.groups()
        if marker.start() < start or not (name or closes):
            continue
        if not (in_heading or in_sidebar or note):
            words = text[start : marker.start()]
            found.add(_plain(words.partition("|")[0] if closes else words))  # attributes follow a bar
        start = marker.end()
        if closes:
            note = None if name == note else note
            continue
        if text[start : start + 1] in (" ", "\t", "\n"):  # this space is the marker's own
            start += 1
        if name in ("id", "c", "v") and not in_sidebar:
            argument = _ARGUMENT.match(text, start)
            assert argument
            try:
                {"id": found.open_book, "c": found.open_chapter, "v": found.open_verse}[name](argument[1])
            except ValueError as error:
                raise InputError(str(error), file.name, text.count("\n", 0, marker.start()) + 1) from None
            start, in_heading, note = argument.end(), False, None
        elif name in ("esb", "esbe"):
            in_sidebar = name == "esb"
        elif name in HEADINGS or name in _PARAGRAPHS:  # these also end a note that was left open
            found.add(" ")
            in_heading, note = name in HEADINGS, None
        elif name in _CELLS:
            found.add(" ")
        elif name in NOTES and note is None:
            note = name
    if not (in_heading or in_sidebar or note):
        found.add(_plain(text[start:]))
    return found.verses()


def _plain(text: str) -> str:
    """`~` is a no-break space, and `//` an optional line break."""
    return text.replace("~", "\u00a0").replace("//", " ")
