"""Joins projected arcs with a universal parser's scores."""

from typing import NamedTuple

import numpy as np

from lingstruct.arrays import Floats
from lingstruct.corpus import Corpus
from lingstruct.learn.targets import Teacher
from lingstruct.structures import Tree
from lingstruct.transfer.projection import Projection
from lingstruct.transfer.universal import UniversalParser

# Chosen on held-out languages, where a network that weighed each arc did no better.
_BESIDE_UNIVERSAL, _ALONE = 3.0, 6.0  # the score of a sure projected arc
_UNIVERSAL = 0.7  # it is too sure of itself in a new language, whose tags are often wrong


class ProjectedTrees(NamedTuple):
    """The text with its best heads, and the probabilities of all arcs as a training target."""

    parsed: Corpus
    arcs: Teacher


def project_trees(
    projection: Projection, tagged: Corpus, universal: UniversalParser | None = None, *, n_threads: int | None = None
) -> ProjectedTrees:
    """
    Args:
        tagged: `projection.target` with its tags.
    """
    scores: Floats = projection.arcs() * np.float32(_ALONE if universal is None else _BESIDE_UNIVERSAL)
    if universal is not None:
        scores += np.float32(_UNIVERSAL) * universal.arc_scores(tagged)
    marginals = Tree(scores, tagged.lengths, n_threads=n_threads).marginals()
    heads = Tree(marginals, tagged.lengths, n_threads=n_threads).argmax()
    return ProjectedTrees(tagged.replace(heads=heads), Teacher(marginals))
