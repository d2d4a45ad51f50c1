"""Look-up tables."""

from lingstruct.resources.clusters import Clusters
from lingstruct.resources.contractions import Contractions
from lingstruct.resources.dictionary import TagDictionary

BY_GAZETTEER = "by_gazetteer"  # the layer that says which words' entity tags a gazetteer has decided

__all__ = ["BY_GAZETTEER", "Clusters", "Contractions", "TagDictionary"]
