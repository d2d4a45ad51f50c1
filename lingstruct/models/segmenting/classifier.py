"""A chain over places in a text, which starts from what the rules say and learns where they are wrong."""

from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple, Self

import numpy as np

from lingstruct._ext import hashing
from lingstruct.arrays import Floats, Ints
from lingstruct.features.index import FeatureIndex
from lingstruct.features.matrices import Constant, Dropout, Precomputed, SparseMatrix, items_of
from lingstruct.learn.lattice import Backward, Factor, Scorer, ScoreTerm, Weights
from lingstruct.learn.observations import Known
from lingstruct.learn.training import Trainer
from lingstruct.runtime.storage import Stored
from lingstruct.runtime.tables import shapes_of
from lingstruct.structures import Chain

_PRIOR = 3.0  # the score of the rules' own label: one corrected place changes its like, and not its whole kind
_PLACES_IN_A_STEP = 128
_EPOCHS, _FEWEST_STEPS = 8, 300
_RATE = 0.25
_NEGLIGIBLE = 0.05  # a feature whose weights are all smaller is forgotten


class Examples(NamedTuple):
    """Places in sequences.

    Attributes:
        keys: (places, features)
        defaults: the label that the rules give each.
        offsets: the first place of each sequence, then the number of places.
    """

    keys: Ints
    defaults: Ints
    offsets: Ints


class _Prior(NamedTuple):
    scores: Floats
    offsets: Ints
    argument: str = "emissions"

    def score(self, sentences: Ints, weights: Weights, scale: float, dropout: Dropout) -> tuple[Floats, Backward]:
        return self.scores[items_of(self.offsets, sentences)], lambda *_: None


@dataclass(frozen=True, eq=False)
class PlaceClassifier:
    index: FeatureIndex
    weights: Weights

    @classmethod
    def trained(
        cls, name: str, examples: Examples, labels: Ints, n_labels: int, seed: int, n_threads: int | None, l1: float = 0
    ) -> Self:
        index, offsets, lengths = FeatureIndex(), examples.offsets, np.diff(examples.offsets)
        parts = np.array_split(examples.keys, len(labels) // 4096 + 1)
        matrix = SparseMatrix.of_templates(np.concatenate([index.add(part.ravel()) for part in parts]), len(labels))
        factors: list[ScoreTerm] = [
            Factor("emissions", "emissions", Precomputed(matrix, offsets)),
            Factor("transitions", "transitions", Constant()),
            _Prior(_prior(examples.defaults, n_labels), offsets),
        ]
        scorer = Scorer(partial(Chain, order=1), factors, lengths, "emissions", offsets)
        n_steps = -(-len(labels) // _PLACES_IN_A_STEP)
        trainer = Trainer(
            name,
            epochs=max(_EPOCHS, -(-_FEWEST_STEPS // n_steps)),
            learning_rate=_RATE,
            l1=l1,
            batch_size=max(len(lengths) // n_steps, 1),
            dropout=0.2,
            seed=seed,
            n_threads=n_threads,
        )
        observation = Known(np.eye(n_labels, dtype=bool)[labels], labels.astype(np.int64), offsets)
        shapes = {"emissions": (len(index), n_labels), "transitions": (n_labels, n_labels)}
        objective = trainer.objective(scorer, observation, lengths > 0)
        weights = trainer.train(objective, shapes, data=(examples, labels)).weights
        kept = np.abs(weights["emissions"]).max(axis=1) > _NEGLIGIBLE
        return cls(FeatureIndex(index.keys[kept]), weights | {"emissions": weights["emissions"][kept]})

    def scores(self, keys: Ints, defaults: Ints) -> Floats:
        """(places, labels)"""
        table = self.weights["emissions"]
        return hashing.summed_rows(self.index.table, table, keys) + _prior(defaults, table.shape[1])

    def best(self, scores: Floats, offsets: Ints) -> Ints:
        """The best label of each place, given its `scores` and its neighbours in its sequence."""
        return Chain(scores, self.weights["transitions"], lengths=np.diff(offsets), n_threads=1).argmax()

    def stored(self) -> Stored:
        return Stored("classifier", {}, self.weights, {"emissions.keys": self.index.keys})

    @classmethod
    def restored(cls, stored: Stored, n_labels: int) -> Self:
        index = FeatureIndex(stored.arrays["emissions.keys"])
        if shapes_of(stored.weights) != {"emissions": (len(index), n_labels), "transitions": (n_labels, n_labels)}:
            raise ValueError("its weights do not fit its features and labels")
        return cls(index, stored.weights)


def as_keys(features: list[Ints]) -> Ints:
    """(places, features) keys from each feature's values, which are unsigned 64-bit numbers."""
    seeds = np.arange(1, len(features) + 1, dtype=np.uint64) << 32
    keys: Ints = (np.stack(features, axis=1) + seeds) * np.uint64(0x9E3779B97F4A7C15) | 1
    return keys


def _prior(defaults: Ints, n_labels: int) -> Floats:
    return _priors(n_labels).take(defaults, axis=0)


@cache
def _priors(n_labels: int) -> Floats:
    return np.eye(n_labels, dtype=np.float32) * np.float32(_PRIOR)
