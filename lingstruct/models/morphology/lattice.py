"""The chain over each word's few best analyses, and its loss."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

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


@dataclass(frozen=True)
class Lattices:
    """For the sentences of one corpus. Each word's analysis is in its set among `spaces`."""

    scorer: Scorer
    corpus: Corpus
    features: Features
    sets: Sets
    spaces: Ints

    def chain(self, sentences: Ints, weights: Weights) -> tuple[Ints, Chain]:
        """(words, WIDTH) candidates, and the chain whose labels are places among them."""
        candidates, emissions = self._pruned(sentences, weights, WIDTH)
        lengths = self.corpus.lengths[sentences]
        return candidates, _chain(emissions, self.edges(candidates, lengths, weights, 1), lengths)

    def best(self, sentences: Ints, weights: Weights) -> Ints:
        if PAIRS not in weights:
            return self._pruned(sentences, weights, 1)[0].ravel()
        candidates, chain = self.chain(sentences, weights)
        best: Ints = candidates[np.arange(len(candidates)), chain.argmax()]
        return best

    def edges(self, candidates: Ints, lengths: Ints, weights: Weights, scale: float) -> Floats | None:
        return self.scorer.edges(weights[PAIRS].ravel(), scale, candidates, lengths) if PAIRS in weights else None

    def _pruned(self, sentences: Ints, weights: Weights, width: int) -> tuple[Ints, Floats]:
        scores = self.features.select(sentences, Dropout()).dot(weights[PARTS], 1)
        spaces = self.spaces[items_of(self.corpus.offsets, sentences)]
        return self.scorer.prune(scores, weights[BIASES].ravel(), *self.sets, spaces, None, width, MARGIN)


@dataclass(frozen=True)
class CoarseToFine:
    """The log loss of each word's coarse scores, which teaches them to prune, plus that of the pruned chain.

    Attributes:
        observed: each word's set of analyses that fit its labels, or -1.
        examples: the sentences in which any word has one.
    """

    lattices: Lattices
    observed: Ints
    examples: Ints

    @cached_property
    def sizes(self) -> Ints:
        return 4 * self.lattices.corpus.lengths[self.examples]  # a word is some four times a tagger's work

    def differentiate(
        self, sentences: Ints, weights: Weights, scale: float, dropout: Dropout
    ) -> tuple[float, Callable[[Gradients], None]]:
        sentences, lattices, scorer = self.examples[sentences], self.lattices, self.lattices.scorer
        words, lengths = items_of(lattices.corpus.offsets, sentences), lattices.corpus.lengths[sentences]
        matrix = lattices.features.select(sentences, dropout)
        scores, biases = matrix.dot(weights[PARTS], scale), scale * weights[BIASES].ravel()
        spaces, observed = lattices.spaces[words], self.observed[words]
        pruned = scorer.prune(scores, biases, *lattices.sets, spaces, observed, WIDTH, MARGIN)
        candidates, emissions, evidence, part_gradients, bias_gradients, loss = pruned
        edges, fine = lattices.edges(candidates, lengths, weights, scale), dict[str, Any]()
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
