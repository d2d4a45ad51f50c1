"""Column files: a word and its tags on each line, between tabs or spaces, perhaps after a word number."""

from lingstruct.formats.columns.layout import fits, is_numbered_entities
from lingstruct.formats.columns.reader import pieces
from lingstruct.formats.columns.writer import compose, rewrite
from lingstruct.formats.format import Format

FORMAT = Format("columns", pieces, suffixes=(".iob", ".iob2", ".bio"), fits=fits, rewrite=rewrite, compose=compose)

__all__ = ["FORMAT", "is_numbered_entities"]
