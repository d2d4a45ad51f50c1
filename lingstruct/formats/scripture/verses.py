"""Verses, and the names that their books go by."""

import re
from typing import NamedTuple

# USFM's code, then OSIS's and those of eBible's lists and the Multilingual Bible Corpus, in the Protestant order.
_BOOKS = """
GEN EXO:Exod LEV NUM DEU:Deut JOS:Josh JDG:Judg RUT:Ruth 1SA:1Sam 2SA:2Sam 1KI:1Kgs 2KI:2Kgs 1CH:1Chr 2CH:2Chr EZR:Ezra
NEH EST:Esth JOB PSA:Ps PRO:Prov ECC:Eccl SNG:Song:SON:SOL ISA JER LAM EZK:Ezek:EZE DAN HOS JOL:Joel:JOE AMO:Amos
OBA:Obad JON:Jonah MIC NAM:Nah HAB ZEP:Zeph HAG ZEC:Zech MAL MAT:Matt MRK:Mark:MAR LUK:Luke JHN:John:JOH ACT:Acts ROM
1CO:1Cor 2CO:2Cor GAL EPH PHP:Phil:PHI COL 1TH:1Thess 2TH:2Thess 1TI:1Tim 2TI:2Tim TIT:Titus PHM:Phlm HEB JAS:JAM
1PE:1Pet 2PE:2Pet 1JN:1John:1JO 2JN:2John:2JO 3JN:3John:3JO JUD:Jude REV
"""
_NAMES = [entry.upper().split(":") for entry in _BOOKS.split()]
_CODES = {name: names[0] for number, names in enumerate(_NAMES, 1) for name in (*names, str(number))}
_ORDER = {names[0]: place for place, names in enumerate(_NAMES)}
_NUMBERS = re.compile(r"\d+")
_LONGEST_BRIDGE = 200  # verses; the longest chapter has 176

# As in GEN 1:1, b.GEN.1.1, Gen.1.1 and GEN 1:1-2.
REFERENCE = re.compile(
    r"(?:b\.)?(?P<book>[1-4]?[A-Za-z][A-Za-z0-9]{1,7})[ .](?P<chapter>\d+)[:.](?P<verse>\d+[a-z]?(?:[-–]\d+[a-z]?)?)"
)


class Verse(NamedTuple):
    """The text of one verse, or of those from `first` to `last` where they are bridged."""

    book: str
    chapter: int
    first: int
    last: int
    text: str


def book_code(name: str) -> str:
    """USFM's code for a book's name or number. Other books keep their names."""
    name = name.strip().upper()
    return _CODES.get(name.lstrip("0"), name)


def is_book(name: str) -> bool:
    return name.upper() in _CODES


def book_order(code: str) -> tuple[int, str]:
    return _ORDER.get(code, len(_ORDER)), code


def _numbers_in(label: str) -> tuple[int, int] | None:
    """The first and last of `7`, `7a`, `7-9` or `7,8`."""
    numbers = [int(digits[:9]) for digits in _NUMBERS.findall(label)]
    return (numbers[0], numbers[-1]) if numbers and 0 <= numbers[-1] - numbers[0] <= _LONGEST_BRIDGE else None


class VerseCollector:
    """Gathers the verses of one file, from markers that say where in the Bible the text that follows is."""

    def __init__(self) -> None:
        self.book: str | None = None
        self.chapter = 1  # a book of one chapter may not mark it
        self._verses: list[tuple[str, int, tuple[int, int], list[str]]] = []
        self._open: list[str] | None = None

    def open_book(self, name: str) -> None:
        self.book, self.chapter, self._open = book_code(name), 1, None

    def open_chapter(self, label: str) -> None:
        self.chapter, self._open = _checked_numbers(label, "chapter")[0], None

    def open_verse(self, label: str) -> None:
        if not self.book:
            raise ValueError("the verse is in no book; name that first, in USFM as in \\id GEN")
        self._open = []
        self._verses.append((self.book, self.chapter, _checked_numbers(label, "verse"), self._open))

    def close_verse(self) -> None:
        self._open = None

    def add(self, text: str) -> None:
        if self._open is not None:
            self._open.append(text)

    def verses(self) -> list[Verse]:
        return [
            Verse(book, chapter, *numbers, re.sub(r"[ \t\r\n]+", " ", "".join(texts)).strip())
            for book, chapter, numbers, texts in self._verses
        ]


def _checked_numbers(label: str, what: str) -> tuple[int, int]:
    if numbers := _numbers_in(label):
        return numbers
    raise ValueError(f"{label!r:.30} is not the number of a {what}; correct it")
