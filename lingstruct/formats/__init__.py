"""The file formats. Each module or package provides a `Format`, which `registry` lists."""

from lingstruct.formats.corpus_files import read, read_pieces, read_reviews, read_stream, write, write_reviews
from lingstruct.formats.format import Piece

__all__ = ["Piece", "read", "read_pieces", "read_reviews", "read_stream", "write", "write_reviews"]
