"""What a metric counts: the items of two annotations, and those that they share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lingstruct.arrays import Bools, Ints
from lingstruct.corpus import Column


@dataclass(frozen=True)
class Items:
    """Words, arcs or entities: each one's gold sentence and label, and whether it is scored."""

    sentences: Ints
    labels: Column[str]
    scored: Bools

    @classmethod
    def plain(cls, sentences: Ints) -> Self:
        """Items without labels, all of which are scored."""
        return cls(sentences, Column(np.zeros(len(sentences), np.int32), ["_"]), np.ones(len(sentences), bool))


@dataclass(frozen=True)
class Metric:
    """`hits` are the gold items that were predicted."""

    gold: Items
    predicted: Items
    hits: Ints
