"""Look-up tables."""

from lingstruct.resources.clusters import Clusters
from lingstruct.resources.contractions import Contractions
from lingstruct.resources.dictionary import TagDictionary

__all__ = ["Clusters", "Contractions", "TagDictionary"]
