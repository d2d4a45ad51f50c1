"""What a sentiment model has learnt, and the scores that it gives reviews."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from lingstruct.arrays import Bools, Floats
from lingstruct.corpus import Labels
from lingstruct.corpus.reviews import SENTIMENTS, Reviews
from lingstruct.features.index import FeatureIndex
from lingstruct.features.matrices import Constant, DenseMatrix, Precomputed, SparseMatrix
from lingstruct.learn.lattice import Factor, Lattice, Scorer
from lingstruct.learn.optimizer import Shapes
from lingstruct.models.sentiment import chains
from lingstruct.models.sentiment.chains import BY_CLASS, BY_SENTIMENT, N_STATES, Shared
from lingstruct.models.sentiment.features import sentence_features, without_rare
from lingstruct.models.sentiment.teacher import Calibration, Classifier
from lingstruct.models.settings import Lexicons
from lingstruct.structures import Chain
from lingstruct.text.normalize import Normalization

if TYPE_CHECKING:
    from lingstruct.models.sentiment.model import SentimentModel

BASELINES = ("sentence-as-document", "document-as-sentence")


@dataclass(frozen=True, eq=False)
class SentimentState:
    """What a sentiment model has learnt. It never changes: training gives a new one.

    Attributes:
        shares: [class, sentiment], the usual share of each sentiment in a review of each class.
        first: the rating-only model of a cascade.
        teacher, calibration: if the model keeps a teacher, that one and what its scores mean.
    """

    method: str
    templates: list[str]
    lexicons: Lexicons
    negations: list[str]
    normalization: Normalization
    shares: Floats
    first: "SentimentModel | None" = None
    teacher: Classifier | None = None
    calibration: Calibration | None = None
    index: FeatureIndex = field(default_factory=FeatureIndex)
    weights: Mapping[str, Floats] = field(default_factory=dict)

    def shapes(self) -> Shapes:
        shapes: dict[str, tuple[int, ...]] = {"sentences": (len(self.index), 3)}
        if self.method not in BASELINES:
            shapes |= {"transitions": (N_STATES, N_STATES), "start": (N_STATES,)}
        return shapes | ({"cascade": (N_STATES, 3)} if self.first else {})

    def extended(self, reviews: Reviews) -> tuple[Self, Scorer]:
        """The state with rows for the features of these training reviews, and their scorer."""
        index = FeatureIndex(self.index.keys)
        matrix = self._features(reviews, index, training=True)
        matrix, index = without_rare(matrix, index, len(self.index))
        state = replace(self, index=index)
        return state, state.scorer(reviews, matrix)

    def scorer(self, reviews: Reviews, matrix: SparseMatrix | None = None) -> Scorer:
        if matrix is None:
            matrix = self._features(reviews, self.index, training=False)
        factors = [Factor("sentences", "emissions", Shared(Precomputed(matrix, reviews.offsets), BY_SENTIMENT))]
        if self.first:
            first = self.first.state_
            joint = DenseMatrix(first.marginals(first.scorer(reviews), self.first.n_threads))
            factors.append(Factor("cascade", "emissions", Shared(Precomputed(joint, reviews.offsets), BY_SENTIMENT)))
        factors += [Factor(name, name, Constant()) for name in ("transitions", "start") if name in self.shapes()]
        # The prior ties each sentiment to the ratings that it goes with, which is what names the latent states.
        shares = np.eye(3, dtype=np.float32) if self.method in BASELINES else self.shares
        prior = chains.prior(shares)
        return Scorer(Chain, factors, reviews.lengths, "emissions", reviews.offsets, None, prior)

    def marginals(self, scorer: Scorer, n_threads: int | None) -> Floats:
        shards = scorer.map(self.weights, lambda lattice: lattice.structure().marginals(), n_threads)
        return np.concatenate([np.zeros((0, N_STATES), np.float32), *shards])

    def annotated(self, reviews: Reviews, allowed: Bools, decode: str, n_threads: int | None) -> Reviews:
        """The reviews with labels and probabilities, over the states that are `allowed`."""
        scorer = self.scorer(reviews)
        if self.method not in BASELINES:
            scorer = replace(scorer, allowed=allowed)
        # A teacher would count a review's praise a second time, so its class comes from the ratings' model alone.
        whole = joint = self.marginals(scorer, n_threads)
        evidence = None
        if self.teacher and self.calibration and reviews.sentences:
            evidence = self.calibration.evidence(self.teacher.logits(reviews.sentences))
        elif self.method in BASELINES:
            scorer = alone(scorer)

        def chain(lattice: Lattice) -> Any:
            return lattice.structure(bonus=None if evidence is None else lattice.take(evidence))

        if evidence is not None or self.method in BASELINES:
            joint = np.concatenate([joint[:0], *scorer.map(self.weights, lambda it: chain(it).marginals(), n_threads)])
        chances = joint @ BY_SENTIMENT.T
        best = chances.argmax(axis=1)
        if decode == "map":
            paths = scorer.map(self.weights, lambda it: chain(it).argmax(), n_threads)
            best = chains.SENTIMENT_OF[np.concatenate([best[:0], *paths])]
        classes = np.full((len(reviews), 3), 1 / 3, np.float32)
        classes[reviews.lengths > 0] = whole[reviews.offsets[:-1][reviews.lengths > 0]] @ BY_CLASS.T
        labels = Labels.from_indices(best, SENTIMENTS)
        return reviews.replace(labels=labels, probabilities=chances, review_probabilities=classes)

    def _features(self, reviews: Reviews, index: FeatureIndex, training: bool) -> SparseMatrix:
        negations = self.normalization.lower_all(self.normalization.of_all(self.negations))
        return sentence_features(reviews, self.templates, self.lexicons, negations, self.normalization, index, training)


def alone(scorer: Scorer) -> Scorer:
    """A baseline's scorer with each sentence as a review of its own."""
    [factor], offsets = scorer.factors, np.arange(scorer.part_offsets[-1] + 1)
    assert isinstance(factor, Factor) and isinstance(factor.features, Shared)
    features = replace(factor.features, inner=replace(factor.features.inner, offsets=offsets))
    factors = [factor._replace(features=features)]
    return replace(scorer, factors=factors, lengths=np.diff(offsets), part_offsets=offsets)
