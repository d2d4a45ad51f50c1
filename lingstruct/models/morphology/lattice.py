"""The chain over each word's few best analyses, and its loss."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lingstruct._ext.analyses import Scorer
from lingstruct.arrays import Floats, Ints
from lingstruct.corpus import Corpus
from lingstruct.features.gradient import Gradients
from lingstruct.features.matrices import Dropout, Features, items_of
from lingstruct.learn.lattice import Weights
from lingstruct.models.morphology.inventory import Sets
from lingstruct.structures import Chain

# The weight tables: (features, parts), (analyses, 1), and (N_PAIR_WEIGHTS, 1) in a chain of order 1.
PARTS, BIASES, PAIRS = "parts", "biases", "pairs"
N_PAIR_WEIGHTS = 2**18

WIDTH = 8  # candidates for each word
MARGIN = 7.0  # an analysis whose coarse score is further below the best is pruned


class Lattices(NamedTuple):
    """Of some sentences: the (words, parts) `scores`, and each word's set of analyses among `spaces`."""

    scorer: Scorer
    weights: Weights
    scores: Floats
    lengths: Ints
    sets: Sets
    spaces: Ints

    def chain(self) -> tuple[Ints, Chain]:
        """(words, WIDTH) candidates, and the chain whose labels are places among them."""
        candidates, emissions = self._pruned(WIDTH)
        return candidates, _chain(
            emissions, _edges(self.scorer, candidates, self.lengths, self.weights, 1), self.lengths
        )

    def best(self) -> Ints:
        if PAIRS not in self.weights:
            return self._pruned(1)[0].ravel()
        candidates, chain = self.chain()
        best: Ints = candidates[np.arange(len(candidates)), chain.argmax()]
        return best

    def _pruned(self, width: int) -> tuple[Ints, Floats]:
        return self.scorer.prune(
            self.scores, self.weights[BIASES].ravel(), *self.sets, self.spaces, None, width, MARGIN
        )


@dataclass(frozen=True)
class CoarseToFine:
    """The log loss of each word's coarse scores, which teaches them to prune, plus that of the pruned chain.

    Attributes:
        spaces: each word's set of analyses to choose from.
        observed: each word's set of analyses that fit its labels, or -1.
        examples: the sentences in which any word has one.
    """

    scorer: Scorer
    corpus: Corpus
    features: Features
    sets: Sets
    spaces: Ints
    observed: Ints
    examples: Ints

    @cached_property
    def sizes(self) -> Ints:
        return 4 * self.corpus.lengths[self.examples]  # a word is some four times a tagger's work

    def differentiate(
        self, sentences: Ints, weights: Weights, scale: float, dropout: Dropout
    ) -> tuple[float, Callable[[Gradients], None]]:
        sentences, scorer = self.examples[sentences], self.scorer
        words, lengths = items_of(self.corpus.offsets, sentences), self.corpus.lengths[sentences]
        matrix = self.features.select(sentences, dropout)
        scores, biases = matrix.dot(weights[PARTS], scale), scale * weights[BIASES].ravel()
        spaces, observed = self.spaces[words], self.observed[words]
        pruned = scorer.prune(scores, biases, *self.sets, spaces, observed, WIDTH, MARGIN)
        candidates, emissions, evidence, part_gradients, bias_gradients, loss = pruned
        edges, fine = _edges(scorer, candidates, lengths, weights, scale), dict[str, Any]()
        if edges is not None:
            searched, expected = _chain(emissions, edges, lengths).gradient()
            fitting, given = _chain(emissions + evidence, edges, lengths).gradient()
            fine = {name: expected[name] - given[name] for name in expected}
            scorer.spread(candidates, fine["emissions"], part_gradients, bias_gradients)
            loss += float(np.sum(searched - fitting))

        def add_gradient(gradients: Gradients) -> None:
            matrix.accumulate(part_gradients, gradients[PARTS])
            gradients[BIASES].add_dense(bias_gradients)
            if fine:
                pairs = gradients[PAIRS]
                pairs.n_touched = scorer.accumulate_edges(candidates, fine["edge_scores"], *pairs.arguments())

        return loss, add_gradient


def _chain(emissions: Floats, edges: Floats | None, lengths: Ints) -> Chain:
    return Chain(emissions, None, lengths, edge_scores=edges, order=int(edges is not None), n_threads=1)


def _edges(scorer: Scorer, candidates: Ints, lengths: Ints, weights: Weights, scale: float) -> Floats | None:
    return scorer.edges(weights[PAIRS].ravel(), scale, candidates, lengths) if PAIRS in weights else None
