"""Names the binary files that get mistaken for text, by their first bytes."""

import re
from typing import NamedTuple


class BinaryKind(NamedTuple):
    name: str
    remedy: str


WORKBOOK = BinaryKind("a workbook", "save what you need of it as plain or tab-separated text")
OLD_OFFICE = BinaryKind("an old or encrypted Word or Excel file", "save it as plain or tab-separated text")
FOLDER = BinaryKind("a folder", "give the files in it")
ZIP = BinaryKind("a zip archive", "unpack it, and give the file that you need")

_SAVE_TEXT = "save its text as a plain text file"
_KINDS = {
    # A zip file's first members show what it is: their names are not compressed, nor is a `mimetype`.
    rb"PK\x03\x04.{26}mimetypeapplication/vnd\.oasis\.opendocument\.spreadsheet": WORKBOOK,
    rb"PK\x03\x04.{26}mimetype": BinaryKind("an OpenDocument file or an e-book", _SAVE_TEXT),
    rb"PK\x03\x04.*?(?:word/document|ppt/presentation)\.xml": BinaryKind("a Word or PowerPoint file", _SAVE_TEXT),
    rb"PK\x03\x04.*?xl/(?:workbook\.|worksheets/)": WORKBOOK,
    rb"PK\x03\x04|PK\x05\x06": ZIP,
    rb"\xd0\xcf\x11\xe0": OLD_OFFICE,
    rb"%PDF-\d": BinaryKind("a PDF file", f"{_SAVE_TEXT}, as pdftotext does"),
    rb".{257}ustar(?:  )?\0": BinaryKind("a tar archive", ZIP.remedy),
    rb"7z\xbc\xaf|Rar!\x1a": BinaryKind("a 7z or RAR archive", ZIP.remedy),
    rb"PAR1\x15|ARROW1\0": BinaryKind("a Parquet or Arrow table", "export it as CSV or JSON Lines"),
    rb"SQLite format 3\0": BinaryKind("an SQLite database", "export it as CSV or JSON Lines"),
    rb"\xde\x12\x04\x95": BinaryKind("a compiled gettext catalogue", "convert it to TMX or XLIFF"),
    rb"\x89PNG|\xff\xd8\xff": BinaryKind("a picture", "give its text, as OCR reads it"),
    rb'.{4}\0\0\0\0\{"': BinaryKind("a model", "check the order of the arguments"),
}
_SIGNATURES = [(re.compile(pattern, re.DOTALL), kind) for pattern, kind in _KINDS.items()]


def binary_kind(start: bytes) -> BinaryKind | None:
    """What a file that starts with these bytes is, if it is known not to be text."""
    return next((kind for signature, kind in _SIGNATURES if signature.match(start)), None)
