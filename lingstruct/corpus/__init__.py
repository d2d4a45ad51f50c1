"""Text and its annotation as arrays."""

from lingstruct.corpus.bitext import Bitext
from lingstruct.corpus.column import Column, Label, Labels
from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.links import Links

__all__ = ["Bitext", "Column", "Corpus", "Label", "Labels", "Links"]
