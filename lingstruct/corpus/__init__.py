"""Text and its annotation as arrays, and the file formats that hold them."""

from lingstruct.corpus.bitext import Bitext, read_bitext
from lingstruct.corpus.column import Column, Label, Labels
from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.files import read_lines
from lingstruct.corpus.formats import read, read_stream, write
from lingstruct.corpus.links import Links
from lingstruct.corpus.normalize import normalize

__all__ = [
    "Bitext",
    "Column",
    "Corpus",
    "Label",
    "Labels",
    "Links",
    "normalize",
    "read",
    "read_bitext",
    "read_lines",
    "read_stream",
    "write",
]
