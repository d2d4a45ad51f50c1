"""Exports of reviews, with a column for the text and perhaps one for the rating."""

from lingstruct.corpus.reviews import Reviews
from lingstruct.formats.format import Format
from lingstruct.formats.reviews.layouts import fits, is_labelled
from lingstruct.formats.reviews.reader import joined, pieces
from lingstruct.formats.reviews.writer import compose
from lingstruct.formats.workbooks import WORKBOOK_SUFFIXES

FORMAT = Format("reviews", pieces, Reviews, suffixes=(".csv", *WORKBOOK_SUFFIXES), fits=fits, compose=compose)

__all__ = ["FORMAT", "is_labelled", "joined"]
