"""Sentence-level sentiment from the ratings of whole reviews (the dissertation's chapter 6)."""

from lingstruct.models.sentiment.model import SentimentModel

__all__ = ["SentimentModel"]
