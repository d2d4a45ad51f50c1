"""A pretrained sentence classifier as evidence beside the ratings.

Its scores mean little as they come: it is surer than it should be, and may have no neutral class. So a chain that reads
nothing but those scores is fitted to a sample of ratings, which the teacher has never seen, and that chain's scores are
the evidence. A teacher that does not know the language comes out with no weight.
"""

from dataclasses import dataclass
from typing import Protocol, Self, runtime_checkable

import numpy as np

from lingstruct.arrays import Floats, Ints, offsets_of
from lingstruct.corpus.reviews import NEG, POS, Reviews
from lingstruct.features.matrices import Constant, DenseMatrix, Precomputed
from lingstruct.learn.lattice import Factor, Scorer
from lingstruct.learn.observations import Constraints
from lingstruct.learn.training import Trainer
from lingstruct.models.sentiment import chains
from lingstruct.models.sentiment.chains import BY_SENTIMENT, N_STATES, Shared
from lingstruct.runtime.storage import Stored
from lingstruct.structures import Chain

_L2 = 1.0
# A teacher's errors within a review go together, so ratings understate what it knows of a single sentence.
_SENTENCE_GAIN = 1.5


@runtime_checkable
class Classifier(Protocol):
    """What a teacher needs, which `SentenceClassifier` has."""

    name: str

    def logits(self, sentences: list[str]) -> Floats:
        """(sentences, its own classes)"""

    def stored(self) -> Stored: ...


@dataclass(frozen=True, eq=False)
class Calibration:
    """`weights` is (features, sentiments); the last row is the bias."""

    weights: Floats

    @classmethod
    def fit(cls, logits: Floats, reviews: Reviews, shares: Floats, n_threads: int | None) -> Self:
        features = _features(logits)
        scales = np.sqrt(np.mean(features**2, axis=0)).clip(min=1e-6)
        scaled = Precomputed(DenseMatrix(features / scales), reviews.offsets)
        factors = [Factor("teacher", "emissions", Shared(scaled, BY_SENTIMENT)), Factor("start", "start", Constant())]
        scorer = Scorer(Chain, factors, reviews.lengths, "emissions", reviews.offsets, None, chains.prior(shares))
        trainer = Trainer("teacher's weights", optimizer="lbfgs", epochs=100, l2=_L2, n_threads=n_threads)
        allowed = chains.rating_mask(reviews) & chains.label_mask(reviews)
        objective = trainer.objective(scorer, Constraints(allowed), reviews.lengths > 0)
        shapes = {"teacher": (features.shape[1], 3), "start": (N_STATES,)}
        weights = _SENTENCE_GAIN * trainer.train(objective, shapes, data=objective).weights["teacher"] / scales[:, None]
        # As a likelihood it must favour no sentiment on the whole, or a student would drift towards that one.
        scores = features @ weights
        chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        weights[-1] -= np.log(3 * np.mean(chances / chances.sum(axis=1, keepdims=True), axis=0))
        return cls(weights)

    def evidence(self, logits: Floats) -> Floats:
        """(sentences, states): what to add to a chain's emissions."""
        evidence: Floats = _features(logits) @ self.weights @ BY_SENTIMENT
        return evidence

    def weight(self, logits: Floats) -> float:
        """How much a unit of the teacher's own log-odds moves those of POS against NEG, on the whole."""
        evidence = self.evidence(logits)
        own = np.ptp(logits, axis=1) if logits.shape[1] > 1 else logits
        return float(np.std(evidence[:, POS] - evidence[:, NEG]) / max(np.sqrt(np.mean(own**2)), 1e-6))


def choose_sample(reviews: Reviews, size: int, seed: int) -> Ints:
    """The reviews to run a teacher on: as many of each class as there can be, the labelled ones first."""
    order = np.random.default_rng(seed).permutation(len(reviews))
    order = order[(((reviews.classes >= 0) | reviews.labelled) & (reviews.lengths > 0))[order]]
    order = order[np.lexsort((~reviews.labelled[order], reviews.classes[order]))]
    counts = np.bincount(reviews.classes[order] + 1)
    ranks = np.arange(len(order)) - np.repeat(offsets_of(counts)[:-1], counts)
    return np.sort(order[np.argsort(ranks, kind="stable")[:size]])


def _features(logits: Floats) -> Floats:
    """Each class's score against the others', and its signed square: a moderate score often means neutral."""
    centred = logits - logits.mean(axis=1, keepdims=True) if logits.shape[1] > 1 else logits
    return np.hstack([centred, centred * abs(centred), np.ones((len(logits), 1))], dtype=np.float32)
