"""Beam search through the arc-eager derivations of a corpus's sentences, and the loss that trains it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lingstruct._ext import arc_eager
from lingstruct.arrays import Bools, Floats, Ints, take_pieces
from lingstruct.corpus import Corpus
from lingstruct.corpus.arcs import arc_offsets
from lingstruct.features.matrices import Dropout, SparseMatrix
from lingstruct.features.states import StateProgram, WordKeys
from lingstruct.learn.lattice import NO_DROPOUT, Weights
from lingstruct.learn.losses import Loss
from lingstruct.learn.objective import Gradients

MOVES = ("shift", "reduce", "left-arc", "right-arc")


@dataclass(frozen=True)
class Derivations:
    """
    arcs: those that agree with what is known, as `arc_mask` gives them. labels: (words, labels), likewise.
    cost_weight: what each move against those adds to a derivation's score.
    """

    corpus: Corpus
    program: StateProgram
    keys: WordKeys
    n_labels: int
    width: int
    arcs: Bools | None = None
    labels: Bools | None = None
    cost_weight: float = 0.0

    @cached_property
    def _arc_offsets(self) -> Ints:
        return arc_offsets(self.corpus)

    def search(
        self, sentences: Ints, weights: Weights, scale: float = 1.0, dropout: Dropout = NO_DROPOUT
    ) -> arc_eager.Search:
        lengths = self.corpus.lengths[sentences].astype(np.int64)
        return arc_eager.Search(
            self.program.code,
            self.keys.select(sentences, lengths),
            lengths,
            weights,
            scale * dropout.scale,
            self.n_labels,
            self.width,
            None if self.arcs is None else take_pieces(self.arcs, self._arc_offsets, sentences),
            None if self.labels is None else take_pieces(self.labels, self.corpus.offsets, sentences),
            self.cost_weight,
            dropout.rate,
            dropout.seed,
        )


@dataclass(frozen=True)
class BeamObjective:
    """The loss with early update over the sentences numbered in `examples`. The beam stands for all trees."""

    derivations: Derivations
    loss: Loss
    examples: Ints
    sentence_weights: Floats

    @cached_property
    def sizes(self) -> Ints:
        return self.derivations.corpus.lengths[self.examples] * self.derivations.width

    def differentiate(
        self, sentences: Ints, weights: Weights, scale: float, dropout: Dropout
    ) -> tuple[float, Callable[[Gradients], None]]:
        sentences = self.examples[sentences]
        loss, moves, steps, places = self.derivations.search(sentences, weights, scale, dropout).differentiate(
            self.loss.hard_search, self.loss.hard_latent, self.sentence_weights[sentences]
        )
        steps *= dropout.scale
        by_move = np.eye(len(MOVES), dtype=np.float32)[moves] * steps[:, None]
        for_moves, for_labels = (
            SparseMatrix.of_templates(part.ravel(), len(part)).take(np.arange(len(part)), NO_DROPOUT)
            for part in np.hsplit(places, [self.derivations.program.n_move_templates])
        )

        def add_gradient(gradients: Gradients) -> None:
            for_moves.accumulate(by_move, gradients["moves"])
            for_labels.accumulate(steps, gradients["labels"])

        return loss, add_gradient
