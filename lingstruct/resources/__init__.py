"""Look-up tables."""

from lingstruct.resources.dictionary import TagDictionary

__all__ = ["TagDictionary"]
