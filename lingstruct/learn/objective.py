"""What optimizers minimize: a sum of losses over sentences."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol

import numpy as np

from lingstruct.arrays import Floats, Ints
from lingstruct.features.gradient import Gradients as Gradients
from lingstruct.features.matrices import Dropout
from lingstruct.learn.lattice import Scorer, Weights
from lingstruct.learn.losses import Loss
from lingstruct.learn.observations import Observation


class Objective(Protocol):
    @property
    def sizes(self) -> Ints:
        """Each sentence's work, in words or arcs, by which sentences are grouped and shared out."""

    def differentiate(
        self, sentences: Ints, weights: Weights, scale: float, dropout: Dropout
    ) -> tuple[float, Callable[[Gradients], None]]:
        """The loss at `scale * weights`, and a function that adds its gradient.

        Shards are differentiated on many threads, but their gradients are added on one, in a fixed order.
        """


@dataclass(frozen=True)
class StructuredObjective:
    """The loss over the sentences numbered in `examples`: those of which something was observed."""

    scorer: Scorer
    observation: Observation
    loss: Loss
    examples: Ints
    sentence_weights: Floats | None = None

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.scorer.part_offsets)[self.examples] * self.scorer.effort

    def differentiate(
        self, sentences: Ints, weights: Weights, scale: float, dropout: Dropout
    ) -> tuple[float, Callable[[Gradients], None]]:
        sentences = self.examples[sentences]
        lattice = self.scorer.lattice(sentences, weights, scale, dropout)
        if self.sentence_weights is not None:
            lattice.sentence_weights = self.sentence_weights[sentences]
        losses, score_gradients = self.loss(lattice, self.observation)
        if lattice.sentence_weights is not None:
            losses = losses * lattice.sentence_weights
        return float(losses.sum()), partial(lattice.accumulate, score_gradients)
