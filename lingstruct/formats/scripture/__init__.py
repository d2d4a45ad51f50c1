"""Scripture: text that is divided into books, chapters and verses."""

from lingstruct.formats.format import Format
from lingstruct.formats.scripture.matching import matched_verses
from lingstruct.formats.scripture.reader import SUFFIXES, is_scripture, pieces, read_verses

FORMAT = Format("scripture", pieces, suffixes=SUFFIXES, fits=lambda file, _: is_scripture(file))

__all__ = ["FORMAT", "is_scripture", "matched_verses", "read_verses"]
