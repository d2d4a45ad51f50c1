"""Exact inference over label sequences and dependency trees, from arrays of scores."""

from lingstruct.structures.chain import Chain
from lingstruct.structures.structure import NoStructureError, Structure
from lingstruct.structures.tree import Tree

__all__ = ["Chain", "NoStructureError", "Structure", "Tree"]
