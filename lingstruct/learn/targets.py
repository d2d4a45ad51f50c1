"""Training targets: the ways to say what was observed of each sentence's structure."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints, offsets_of
from lingstruct.features.matrices import items_of
from lingstruct.learn.lattice import Lattice, Side


class Target(Protocol):
    def side(self, lattice: Lattice, hard: bool) -> Side:
        """What the model expects given the observation; if `hard`, its best structure that fits."""

    def cost(self, lattice: Lattice) -> Floats:
        """The Hamming cost of each part."""


@dataclass(frozen=True)
class Constraints:
    """The structure is one of those whose parts are all `allowed`: partial and ambiguous labels."""

    allowed: Bools

    def side(self, lattice: Lattice, hard: bool) -> Side:
        return lattice.expect(hard, allowed=lattice.take(self.allowed))

    def cost(self, lattice: Lattice) -> Floats:
        cost: Floats = (~lattice.take(self.allowed)).astype(np.float32)
        return cost


@dataclass(frozen=True)
class Known(Constraints):
    """Constraints that leave one structure, `chosen`, a label or head per word. It needs no inference."""

    chosen: Ints
    word_offsets: Ints

    def side(self, lattice: Lattice, hard: bool) -> Side:
        return lattice.count(self.chosen[items_of(self.word_offsets, lattice.sentences)])


@dataclass(frozen=True)
class Evidence:
    """Noisy labels: the observation's log-likelihood given each part. A mask is the case of 0 or -inf."""

    log_likelihoods: Floats

    def side(self, lattice: Lattice, hard: bool) -> Side:
        return lattice.expect(hard, bonus=lattice.take(self.log_likelihoods))

    def cost(self, lattice: Lattice) -> Floats:
        cost: Floats = -np.expm1(np.minimum(lattice.take(self.log_likelihoods), 0))
        return cost


@dataclass(frozen=True)
class Teacher:
    """Another model's marginals, for structures that score only single parts: trees, chains of order 0."""

    marginals: Floats

    def side(self, lattice: Lattice, hard: bool) -> Side:
        marginals, parts = lattice.take(self.marginals), lattice.scorer.parts
        offsets = lattice.scorer.part_offsets
        sizes = (offsets[lattice.sentences + 1] - offsets[lattice.sentences]) * marginals[0].size
        values = np.add.reduceat((marginals * lattice.scores[parts]).ravel(), offsets_of(sizes)[:-1], dtype=float)
        if lattice.sentence_weights is not None:
            marginals *= np.repeat(lattice.sentence_weights, sizes).reshape(marginals.shape)
        return Side(values, {parts: marginals})

    def cost(self, lattice: Lattice) -> Floats:
        cost: Floats = 1 - lattice.take(self.marginals)
        return cost
