"""A chain over places in a text, which starts from what the rules say and learns where they are wrong."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from lingstruct._ext import scan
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
            _Prior(np.float32(_PRIOR) * np.eye(n_labels, dtype=np.float32)[examples.defaults], offsets),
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

    @cached_property
    def kernel(self) -> scan.Classifier:
        return scan.Classifier(self.index.table, self.weights["emissions"], self.weights["transitions"], _PRIOR)

    def __reduce__(self) -> tuple[type, tuple[FeatureIndex, Weights]]:
        return PlaceClassifier, (self.index, self.weights)

    def stored(self) -> Stored:
        return Stored("classifier", {}, self.weights, {"emissions.keys": self.index.keys})

    @classmethod
    def restored(cls, stored: Stored, n_labels: int) -> Self:
        index = FeatureIndex(stored.arrays["emissions.keys"])
        if shapes_of(stored.weights) != {"emissions": (len(index), n_labels), "transitions": (n_labels, n_labels)}:
            raise ValueError("its weights do not fit its features and labels")
        return cls(index, stored.weights)
