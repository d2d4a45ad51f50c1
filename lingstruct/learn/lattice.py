"""From features and weights to the scored structures of a few sentences, and back to a weight gradient."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lingstruct.arrays import Bools, Floats, Ints
from lingstruct.features.gradient import SparseGradient
from lingstruct.features.matrices import Dropout, Features, Matrix, items_of
from lingstruct.features.words import TemplateFeatures

Weights = Mapping[str, Floats]

NO_DROPOUT = Dropout()


class Factor(NamedTuple):
    """Features whose product with the weights named `table` adds to one `argument` of a Chain or Tree."""

    table: str
    argument: str
    features: Features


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
    factors: Sequence[Factor]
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
        matrices = [factor.features.select(sentences, dropout) for factor in self.factors]
        learnt = [matrix.dot(weights[f.table], scale) for f, matrix in zip(self.factors, matrices, strict=True)]
        return Lattice(self, sentences, self._arguments(learnt), matrices)

    def predictor(self, weights: Weights) -> "Callable[[Ints], Lattice]":
        """`lattice` for weights that stay as they are, which saves work. Its lattices have no gradient."""
        scorers = [_scores(features, weights[table]) for table, _, features in self.factors]
        return lambda sentences: Lattice(self, sentences, self._arguments([score(sentences) for score in scorers]), [])

    def _arguments(self, learnt: list[Floats]) -> dict[str, Floats]:
        scores = dict(self.fixed)
        for (_, argument, _), term in zip(self.factors, learnt, strict=True):
            scores[argument] = scores[argument] + term if argument in scores else term
        return scores


def _scores(features: Features, weights: Floats) -> Callable[[Ints], Floats]:
    if isinstance(features, TemplateFeatures):
        return features.scores(weights)
    return lambda sentences: features.select(sentences, NO_DROPOUT).dot(weights, 1.0)


class Lattice:
    """All structures of some sentences, scored."""

    def __init__(self, scorer: Scorer, sentences: Ints, scores: dict[str, Floats], matrices: list[Matrix]):
        self.scorer, self.sentences, self.scores = scorer, sentences, scores
        self.lengths = scorer.lengths[sentences]
        self.sentence_weights: Floats | None = None
        self._matrices = matrices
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

    def accumulate(self, score_gradients: Mapping[str, Floats], gradients: Mapping[str, SparseGradient]) -> None:
        for (table, argument, _), matrix in zip(self.scorer.factors, self._matrices, strict=True):
            matrix.accumulate(score_gradients[argument], gradients[table])
