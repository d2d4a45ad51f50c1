"""A review as a chain over its sentences.

A state pairs the review's class with a sentence's sentiment, as `3 * class + sentiment`, and no transition
changes the class. A rating or a sentence label is then a mask like any other.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from lingstruct.arrays import Bools, Floats, Ints, offsets_of
from lingstruct.corpus.reviews import SENTIMENTS, Reviews
from lingstruct.features.gradient import SparseGradient
from lingstruct.features.matrices import Dropout
from lingstruct.learn.lattice import Lattice, Side
from lingstruct.learn.observations import Constraints
from lingstruct.structures import Chain

_SLACK = 0.5  # sentences
PERSISTENCE = 0.25

N_STATES = 9
CLASS_OF, SENTIMENT_OF = np.divmod(np.arange(N_STATES), 3)

# (3, states): each puts a score for a sentiment, or for a class, into the states that have it.
BY_SENTIMENT = np.eye(3, dtype=np.float32)[:, SENTIMENT_OF]
BY_CLASS = np.eye(3, dtype=np.float32)[:, CLASS_OF]


def prior(shares: Floats, persistence: float = PERSISTENCE) -> dict[str, Floats]:
    """The Markov chain in which, at every sentence, a review of class c has sentiment s with chance shares[c][s].

    A sentence repeats the sentiment of the one before with chance `persistence`, and otherwise draws anew.
    """
    start = np.array(shares, np.float32).ravel()
    transitions = (BY_CLASS.T @ BY_CLASS) * start * (1 - persistence) + persistence * np.eye(N_STATES)
    with np.errstate(divide="ignore"):
        return {"start": np.log(start), "transitions": np.log(transitions).astype(np.float32)}


def rating_mask(reviews: Reviews, otherwise: ArrayLike = (True, True, True)) -> Bools:
    """(sentences, states): those of the review's class, or for an unrated review of the classes `otherwise`."""
    rows = np.vstack([np.eye(3, dtype=bool), np.asarray(otherwise, bool)])[:, CLASS_OF]
    return np.ascontiguousarray(rows).take(np.repeat(reviews.classes, reviews.lengths), axis=0)


def label_mask(reviews: Reviews) -> Bools:
    return np.tile(reviews.labels.mask(SENTIMENTS), 3)


@dataclass(frozen=True)
class Shared:
    """Features with three weights each, which `spread` shares out among the states."""

    inner: Any  # Features, and a Matrix once selected
    spread: Floats

    def select(self, sentences: Ints, dropout: Dropout) -> Self:
        return type(self)(self.inner.select(sentences, dropout), self.spread)

    def dot(self, weights: Floats, scale: float) -> Floats:
        scores: Floats = self.inner.dot(weights, scale) @ self.spread
        return scores

    def accumulate(self, score_gradient: Floats, gradient: SparseGradient) -> None:
        self.inner.accumulate(score_gradient @ self.spread.T, gradient)


class BestOfEachClass(Chain):
    """For the hard loss of section 6.3.1, whose partition sums over one best path for each class."""

    def __init__(self, emissions: Floats, *, lengths: Ints, allowed: Bools | None, **others: Any):
        super().__init__(emissions, lengths=lengths, allowed=allowed, **others)
        first = np.ones(N_STATES, bool) if allowed is None else allowed.any(axis=0)
        self._classes = [
            Chain(
                emissions + np.where(c == CLASS_OF, 0, -np.inf).astype(emissions.dtype),
                lengths=lengths,
                **others,
            )
            for c in np.unique(CLASS_OF[first])
        ]

    def gradient(self, weights: ArrayLike | None = None) -> tuple[Floats, dict[str, Floats]]:
        paths = [chain.argmax() for chain in self._classes]
        scores = np.array([self.score(path) for path in paths])
        totals = np.logaddexp.reduce(scores)
        chances = np.exp(scores - totals) * (1 if weights is None else np.asarray(weights))
        counts = [self.counts(path, chance) for path, chance in zip(paths, chances, strict=True)]
        return totals, {name: np.sum([count[name] for count in counts], axis=0) for name in counts[0]}


@dataclass(frozen=True)
class HeldShares(Constraints):
    """Posterior regularization (Ganchev et al. 2010) towards `shares` within each review (section 11.2)."""

    shares: Floats

    def side(self, lattice: Lattice, hard: bool) -> Side:
        allowed = lattice.take(self.allowed)
        bonus = towards(self.shares, lattice.structure(allowed).marginals(), lattice.lengths)
        gradients = lattice.expect(hard, allowed, bonus).gradients
        # The bonus is a means to the target, and no part of the model's score.
        return Side(lattice.structure(allowed).log_partition(), gradients)


def towards(shares: Floats, marginals: Floats, lengths: Ints) -> Floats:
    """(sentences, states): one step of proportional fitting, which is shorter the shorter the review."""
    found = np.add.reduceat(marginals, offsets_of(lengths)[:-1])
    wanted = found @ (BY_CLASS.T @ BY_CLASS) * shares.ravel()
    return np.repeat(np.log((wanted + _SLACK) / (found + _SLACK)), lengths, axis=0)
