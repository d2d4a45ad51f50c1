"""What was observed of each sentence's structure, in terms of a model's own parts. Losses read these."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints, offsets_of
from lingstruct.features.matrices import items_of
from lingstruct.learn.lattice import Lattice, Side

_MATCHING_STEPS = 8
_SMALLEST_CHANCE = 1e-12


class Observation(Protocol):
    def side(self, lattice: Lattice, hard: bool) -> Side:
        """What the model expects given the observation; if `hard`, its best structure that fits."""

    def cost(self, lattice: Lattice) -> Floats:
        """The Hamming cost of each part."""

    def possible(self) -> Bools:
        """The parts of the whole corpus that the observation does not rule out."""


@dataclass(frozen=True)
class Constraints:
    """The structure is one of those whose parts are all `allowed`: partial and ambiguous labels."""

    allowed: Bools

    def side(self, lattice: Lattice, hard: bool) -> Side:
        return lattice.expect(hard, allowed=lattice.take(self.allowed))

    def cost(self, lattice: Lattice) -> Floats:
        cost: Floats = (~lattice.take(self.allowed)).astype(np.float32)
        return cost

    def possible(self) -> Bools:
        return self.allowed


@dataclass(frozen=True)
class Known(Constraints):
    """Constraints that leave one structure, `chosen`, a label or head per word. It needs no inference."""

    chosen: Ints
    word_offsets: Ints

    def side(self, lattice: Lattice, hard: bool) -> Side:
        return lattice.count(self.chosen.take(items_of(self.word_offsets, lattice.sentences)))


@dataclass(frozen=True)
class Likelihoods:
    """Noisy labels: the observation's log-likelihood given each part. A mask is the case of 0 or -inf."""

    log_likelihoods: Floats

    def side(self, lattice: Lattice, hard: bool) -> Side:
        return lattice.expect(hard, bonus=lattice.take(self.log_likelihoods))

    def cost(self, lattice: Lattice) -> Floats:
        cost: Floats = -np.expm1(np.minimum(lattice.take(self.log_likelihoods), 0))
        return cost

    def possible(self) -> Bools:
        return self.log_likelihoods > -np.inf


@dataclass(frozen=True)
class Marginals:
    """Another model's marginals, for structures that score only single parts: trees, chains of order 0."""

    marginals: Floats

    def side(self, lattice: Lattice, hard: bool) -> Side:
        marginals, parts = lattice.take(self.marginals), lattice.scorer.parts
        values = _sentence_sums(lattice, marginals * lattice.scores[parts])
        if lattice.sentence_weights is not None:
            weights = np.repeat(lattice.sentence_weights, _sentence_sizes(lattice, marginals))
            marginals *= weights.reshape(marginals.shape)
        return Side(values, {parts: marginals})

    def cost(self, lattice: Lattice) -> Floats:
        cost: Floats = 1 - lattice.take(self.marginals)
        return cost

    def possible(self) -> Bools:
        return self.marginals > 0


@dataclass(frozen=True)
class Distribution:
    """A fixed distribution over chains of any order, in proportion to the product of their labels' potentials."""

    log_potentials: Floats

    def side(self, lattice: Lattice, hard: bool) -> Side:
        counts = self._own(lattice).expect(hard=False).gradients
        # Transitions are counted over all the sentences at once, so each gets an equal share of the total.
        total = sum(float(np.sum(count * np.where(count, lattice.scores[name], 0))) for name, count in counts.items())
        weights = np.ones(len(lattice.lengths)) if lattice.sentence_weights is None else lattice.sentence_weights
        return Side(np.full(len(weights), total / weights.sum()), counts)

    def cost(self, lattice: Lattice) -> Floats:
        cost: Floats = 1 - self._own(lattice).structure().marginals()
        return cost

    def possible(self) -> Bools:
        return self.log_potentials > -np.inf

    def _own(self, lattice: Lattice) -> Lattice:
        scorer = lattice.scorer
        scores = {name: scorer.fixed.get(name, np.zeros_like(learnt)) for name, learnt in lattice.scores.items()}
        own = Lattice(scorer, lattice.sentences, scores | {scorer.parts: lattice.take(self.log_potentials)}, [])
        own.sentence_weights = lattice.sentence_weights
        return own


@dataclass(frozen=True)
class Matched(Likelihoods):
    """Probabilities for some words, and evidence or nothing for the others.

    What is observed is the distribution nearest to the model's that has these marginals (posterior regularization,
    Ganchev et al. 2010).

    Attributes:
        marginals: shaped like the parts, or (words, groups); zero where none is given.
        groups: (labels, groups), if each probability is that of several labels together.
    """

    marginals: Floats
    groups: Floats | None = None

    def side(self, lattice: Lattice, hard: bool) -> Side:
        likelihoods, wanted = lattice.take(self.log_likelihoods), lattice.take(self.marginals)
        log_wanted, shifts = np.log(wanted + _SMALLEST_CHANCE), np.zeros_like(wanted)
        for step in range(1, _MATCHING_STEPS + 1):
            found = lattice.structure(bonus=likelihoods + self._spread(shifts)).marginals()
            found = found if self.groups is None else found @ self.groups
            # All words move at once, and tightly coupled ones would overshoot with steps of one size.
            shifts += np.where(wanted > 0, log_wanted - np.log(found + _SMALLEST_CHANCE), 0) / step
        values, gradients = lattice.expect(hard=False, bonus=likelihoods + self._spread(shifts))
        return Side(values - _sentence_sums(lattice, shifts * wanted), gradients)

    def _spread(self, shifts: Floats) -> Floats:
        return shifts if self.groups is None else shifts @ self.groups.T


def _sentence_sizes(lattice: Lattice, per_part: Floats) -> Ints:
    offsets = lattice.scorer.part_offsets
    sizes: Ints = (offsets[lattice.sentences + 1] - offsets[lattice.sentences]) * per_part[0].size
    return sizes


def _sentence_sums(lattice: Lattice, per_part: Floats) -> Floats:
    return np.add.reduceat(per_part.ravel(), offsets_of(_sentence_sizes(lattice, per_part))[:-1], dtype=float)
