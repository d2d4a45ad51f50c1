"""Text and its annotation as arrays, and the file formats that hold them."""

from lingstruct.corpus.column import Column, Label, Labels
from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.normalize import normalize

__all__ = ["Column", "Corpus", "Label", "Labels", "normalize"]
