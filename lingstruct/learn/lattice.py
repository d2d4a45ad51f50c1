"""From features and weights to the scored structures of a few sentences, and back to a weight gradient."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints, offsets_of, shards_of
from lingstruct.features.gradient import Gradients
from lingstruct.features.matrices import Dropout, Features, items_of
from lingstruct.runtime.threads import map_shards

Result = TypeVar("Result")
Weights = Mapping[str, Floats]
# Takes the gradient of some scores, and adds that of the weights.
Backward = Callable[[Floats, Gradients], None]

NO_DROPOUT = Dropout()
SMALLEST_SHARD = 4096  # words or arcs in a call of a decoder


class ScoreTerm(Protocol):
    """Any differentiable function of the weights that adds to one `argument` of a Chain or Tree."""

    @property
    def argument(self) -> str: ...

    def score(self, sentences: Ints, weights: Weights, scale: float, dropout: Dropout) -> tuple[Floats, Backward]:
        """These sentences' scores under the weights `scale * weights`."""


class Factor(NamedTuple):
    """The linear score term: the product of some features with the weights named `table`."""

    table: str
    argument: str
    features: Features

    def score(self, sentences: Ints, weights: Weights, scale: float, dropout: Dropout) -> tuple[Floats, Backward]:
        matrix = self.features.select(sentences, dropout)

        def backward(score_gradient: Floats, gradients: Gradients) -> None:
            matrix.accumulate(score_gradient, gradients[self.table])

        return matrix.dot(weights[self.table], scale), backward


class Side(NamedTuple):
    """One side of a loss: a value for each sentence, and the gradient of their weighted sum by argument."""

    values: Floats
    gradients: dict[str, Floats]


@dataclass(frozen=True)
class Scorer:
    """Scores the sentences of one corpus.

    structure: Chain or Tree, with any options that are not scores.
    parts: the argument that scores single parts (a word's label, an arc). Masks and targets are shaped like
        it, with sentence `s` from `part_offsets[s]` to `part_offsets[s + 1]` on the first axis.
    allowed: the search space, if it is not everything.
    fixed: scores added to the learnt ones, such as -inf for an illegal transition.
    effort: the work on one part, where a word with some twenty labels is 1.
    """

    structure: Callable[..., Any]
    factors: Sequence[ScoreTerm]
    lengths: Ints
    parts: str
    part_offsets: Ints
    allowed: Bools | None = None
    fixed: Mapping[str, Floats] = field(default_factory=dict)
    effort: int = 1

    def lattice(
        self, sentences: Ints, weights: Weights, scale: float = 1.0, dropout: Dropout = NO_DROPOUT
    ) -> "Lattice":
        """The lattice under the weights `scale * weights`."""
        terms = [factor.score(sentences, weights, scale, dropout) for factor in self.factors]
        return Lattice(self, sentences, self._arguments([scores for scores, _ in terms]), [back for _, back in terms])

    def map(
        self,
        weights: Weights,
        query: "Callable[[Lattice], Result]",
        n_threads: int | None,
        shard_size: int = SMALLEST_SHARD,
    ) -> list[Result]:
        """The query's answers for runs of sentences with about `shard_size` parts, in order."""
        offsets, size = self.part_offsets, max(shard_size // self.effort, SMALLEST_SHARD)
        if 0 < offsets[-1] <= size:
            return [query(self.lattice(np.arange(len(offsets) - 1), weights))]
        shards = shards_of(np.diff(offsets), size)
        return list(map_shards(lambda sentences: query(self.lattice(sentences, weights)), shards, n_threads))

    def top_k(self, weights: Weights, k: int, n_threads: int | None) -> list[list[tuple[list[int], float]]]:
        """For each sentence, its k best structures, or all that it has, with their probabilities."""
        return [ranked for shard in self.map(weights, lambda lattice: lattice.top_k(k), n_threads) for ranked in shard]

    def _arguments(self, learnt: list[Floats]) -> dict[str, Floats]:
        scores = dict(self.fixed)
        for factor, term in zip(self.factors, learnt, strict=True):
            scores[factor.argument] = scores[factor.argument] + term if factor.argument in scores else term
        return scores


class Lattice:
    """All structures of some sentences, scored."""

    def __init__(self, scorer: Scorer, sentences: Ints, scores: dict[str, Floats], backwards: list[Backward]):
        self.scorer, self.sentences, self.scores = scorer, sentences, scores
        self.lengths = scorer.lengths[sentences]
        self.sentence_weights: Floats | None = None
        self._backwards = backwards
        self._parts: Ints | None = None
        self._whole: Any = None
        self._allowed = None if scorer.allowed is None else self.take(scorer.allowed)

    def take(self, per_part: Any) -> Any:
        """These sentences' share of an array over all parts of the corpus."""
        if self._parts is None:
            self._parts = items_of(self.scorer.part_offsets, self.sentences)
        # `take` is quicker than indexing, but would first copy all of a broadcast array.
        return per_part.take(self._parts, axis=0) if per_part.flags.c_contiguous else per_part[self._parts]

    def structure(self, allowed: Bools | None = None, bonus: Floats | None = None) -> Any:
        """A Chain or Tree over the search space, narrowed to `allowed`, with `bonus` added to its parts."""
        if allowed is None and bonus is None:
            if self._whole is None:
                self._whole = self._build(self.scores, self._allowed)
            return self._whole
        scores, parts = self.scores, self.scorer.parts
        if bonus is not None:
            scores = {**scores, parts: scores[parts] + bonus}
        if self._allowed is not None:
            allowed = self._allowed if allowed is None else allowed & self._allowed
        return self._build(scores, allowed)

    def _build(self, scores: Mapping[str, Floats], allowed: Bools | None) -> Any:
        return self.scorer.structure(**scores, lengths=self.lengths, allowed=allowed, n_threads=1)

    def expect(self, hard: bool, allowed: Bools | None = None, bonus: Floats | None = None) -> Side:
        """The best structure's score and counts if `hard`, else the log partition and the marginals."""
        structure = self.structure(allowed, bonus)
        if hard:
            return self.count(structure.argmax(), structure)
        return Side(*structure.gradient(self.sentence_weights))

    def count(self, chosen: Ints, structure: Any = None) -> Side:
        """The score and counts of one structure for each sentence."""
        structure = self.structure() if structure is None else structure
        return Side(structure.score(chosen), structure.counts(chosen, self.sentence_weights))

    def top_k(self, k: int) -> list[list[tuple[list[int], float]]]:
        structure = self.structure()
        best, scores = structure.top_k(k)
        chances = np.exp(scores - structure.log_partition())
        return [
            [(best[i, start:end].tolist(), float(chances[i, s])) for i in np.flatnonzero(scores[:, s] > -np.inf)]
            for s, (start, end) in enumerate(pairwise(offsets_of(self.lengths)))
        ]

    def accumulate(self, score_gradients: Mapping[str, Floats], gradients: Gradients) -> None:
        for factor, backward in zip(self.scorer.factors, self._backwards, strict=True):
            backward(score_gradients[factor.argument], gradients)
