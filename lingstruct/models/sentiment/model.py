"""The hidden CRF over a review's sentences, and the models that it is compared with."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import ClassVar, Self, TypeAlias

import numpy as np

from lingstruct.arrays import Floats, Ints
from lingstruct.corpus import Label, Labels
from lingstruct.corpus.reviews import NEG, POS, SENTIMENTS, STARS, Reviews, Scale, checked_scale
from lingstruct.errors import InputError
from lingstruct.evaluate.sentiment import class_f1
from lingstruct.features.attributes import Lexicon
from lingstruct.features.index import FeatureIndex
from lingstruct.features.matrices import Constant, DenseMatrix, Precomputed, SparseMatrix
from lingstruct.features.templates import checked
from lingstruct.learn.lattice import Factor, Scorer
from lingstruct.learn.observations import Constraints
from lingstruct.learn.optimizer import Shapes
from lingstruct.learn.training import Trainer
from lingstruct.models.model import Model, restore
from lingstruct.models.sentiment import chains
from lingstruct.models.sentiment.chains import BY_CLASS, BY_SENTIMENT, N_STATES, Shared
from lingstruct.models.sentiment.features import ENGLISH_NEGATIONS, sentence_features, without_rare
from lingstruct.models.settings import (
    Lexicons,
    check_shapes,
    chosen_lexicons,
    chosen_templates,
    stored_lexicons,
    stored_settings,
    with_other_clusters,
    with_shared_settings,
)
from lingstruct.resources.clusters import Clusters
from lingstruct.resources.polarity import PolarityLexicon
from lingstruct.runtime.storage import Stored, check_strings
from lingstruct.structures import Chain
from lingstruct.text.normalize import normalize

# Reviews, or for each review a string or a list of sentences.
Texts: TypeAlias = Reviews | Iterable[str | Sequence[str]]
Ratings: TypeAlias = Iterable[float | str | None] | None

_BASELINES = ("sentence-as-document", "document-as-sentence")
METHODS = ("interpolated", "cascaded", "fine-to-coarse", *_BASELINES)

# [class, sentiment], in the order POS, NEG, NEU. Round guesses, which labelled sentences correct.
_SHARES = np.array([[0.6, 0.1, 0.3], [0.1, 0.6, 0.3], [0.3, 0.3, 0.4]], np.float32)
_SHARES_WORTH = 50  # labelled sentences of each class
_EPOCHS = 6
_RATES = {"adagrad": 0.05, "sgd": 0.005, "asgd": 0.005}
_PERSISTENCE = 0.25
_MOST_REPEATS = 30  # of a labelled review in one epoch


@dataclass(frozen=True, eq=False)
class SentimentState:
    """What a sentiment model has learnt. It never changes: training gives a new one.

    Attributes:
        shares: [class, sentiment], the usual share of each sentiment in a review of each class.
        first: the rating-only model of a cascade.
    """

    method: str
    templates: list[str]
    lexicons: Lexicons
    negations: list[str]
    shares: Floats
    first: "SentimentModel | None" = None
    index: FeatureIndex = field(default_factory=FeatureIndex)
    weights: Mapping[str, Floats] = field(default_factory=dict)

    def shapes(self) -> Shapes:
        shapes: dict[str, tuple[int, ...]] = {"sentences": (len(self.index), 3)}
        if self.method not in _BASELINES:
            shapes |= {"transitions": (N_STATES, N_STATES), "start": (N_STATES,)}
        return shapes | ({"cascade": (N_STATES, 3)} if self.first else {})

    def extended(self, reviews: Reviews) -> tuple[Self, Scorer]:
        """The state with rows for the features of these training reviews, and their scorer."""
        index = FeatureIndex(self.index.keys)
        matrix = sentence_features(reviews, self.templates, self.lexicons, self.negations, index, True)
        matrix, index = without_rare(matrix, index, len(self.index))
        state = replace(self, index=index)
        return state, state.scorer(reviews, matrix)

    def scorer(self, reviews: Reviews, matrix: SparseMatrix | None = None) -> Scorer:
        if matrix is None:
            matrix = sentence_features(reviews, self.templates, self.lexicons, self.negations, self.index, False)
        factors = [Factor("sentences", "emissions", Shared(Precomputed(matrix, reviews.offsets), BY_SENTIMENT))]
        if self.first:
            first = self.first.state_
            joint = DenseMatrix(first.marginals(first.scorer(reviews), self.first.n_threads))
            factors.append(Factor("cascade", "emissions", Shared(Precomputed(joint, reviews.offsets), BY_SENTIMENT)))
        factors += [Factor(name, name, Constant()) for name in ("transitions", "start") if name in self.shapes()]
        # The prior ties each sentiment to the ratings that it goes with, which is what names the latent states.
        shares = np.eye(3, dtype=np.float32) if self.method in _BASELINES else self.shares
        prior = chains.prior(shares, _PERSISTENCE)
        return Scorer(Chain, factors, reviews.lengths, "emissions", reviews.offsets, None, prior)

    def marginals(self, scorer: Scorer, n_threads: int | None) -> Floats:
        shards = scorer.map(self.weights, lambda lattice: lattice.structure().marginals(), n_threads)
        return np.concatenate([np.zeros((0, N_STATES), np.float32), *shards])


@with_shared_settings
@dataclass(kw_only=True, eq=False, repr=False)
class SentimentModel(Model):
    """Labels each sentence of a review POS, NEG or NEU, having learnt from ratings and any labelled sentences.

    Args:
        method: "interpolated" is the hidden CRF, on ratings and labels at once. "fine-to-coarse" uses only the
            labelled reviews, and "cascaded" does so with a rating-only model's marginals as features.
            "sentence-as-document" and "document-as-sentence" are baselines.
        hold_shares: whether training keeps each review near the usual shares of the three sentiments.
        labelled_share: how much of each epoch goes to the labelled reviews, by repeating them.
        balanced: whether positive, negative and neutral reviews weigh the same in all, however many there are.
        decode: "marginal" takes each sentence's likeliest label, "map" the likeliest sequence.
        polarity: a lexicon, which templates read as `polarity`, `votes` and `vote_flip`.
        negations: the words that open a scope, which templates read as `negated`.
        scale, language: as in `read_reviews`, for plain texts. A model takes over those of its Reviews.
        loss: only "log".
        (shared settings)
    """

    kind = "sentiment model"

    TEMPLATES: ClassVar[tuple[str, ...]] = ("bias", "lower", "negated lower", "lower lower[1]", "length", "place")
    POLARITY_TEMPLATES: ClassVar[tuple[str, ...]] = ("polarity", "negated polarity", "votes", "vote_flip")
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = ("cluster", "negated cluster")

    method: str = "interpolated"
    hold_shares: bool = False
    labelled_share: float = 0.1
    balanced: bool = True
    decode: str = "marginal"
    polarity: PolarityLexicon | None = None
    negations: Sequence[str] = ENGLISH_NEGATIONS
    scale: Scale = STARS
    language: str | None = None
    templates: Sequence[str] | None = None
    lexicons: Mapping[str, Lexicon] | None = None
    clusters: Clusters | None = None
    loss: str = "log"
    latent: str | None = None
    optimizer: str = "adagrad"
    epochs: int | None = None
    learning_rate: float | None = None
    l1: float = 0.0
    l2: float | None = None
    batch_size: int = 256
    dropout: float = 0.3
    patience: int = 3
    warm_start: bool = False
    seed: int = 0

    weights_ = property(attrgetter("state_.weights"))
    templates_ = property(attrgetter("state_.templates"))
    lexicons_ = property(attrgetter("state_.lexicons"))
    shares_ = property(attrgetter("state_.shares"))

    def fit(
        self,
        texts: Texts,
        ratings: Ratings = None,
        *,
        labels: Iterable[Sequence[Label] | None] | None = None,
        dev: Reviews | None = None,
    ) -> Self:
        """Trains. With `dev`, it keeps the weights that best predict those reviews' ratings."""
        reviews = self._reviews(texts, ratings, labels)
        self._check_settings()
        trainer = Trainer.of(self, epochs=_EPOCHS, rates=_RATES)
        resume = self.__sklearn_is_fitted__() and self.warm_start
        state = self.state_ if resume else self._blank_state(reviews)
        if state.method in ("cascaded", "fine-to-coarse"):
            reviews = reviews.select(np.flatnonzero(reviews.labelled))
        (state, scorer), allowed = state.extended(reviews), chains.rating_mask(reviews)
        if state.method in _BASELINES:
            allowed &= chains.CLASS_OF == chains.SENTIMENT_OF
        else:
            allowed &= chains.label_mask(reviews)
        held = self.hold_shares and state.method == "interpolated"
        observation = chains.HeldShares(allowed, state.shares) if held else Constraints(allowed)
        weights, repeats = self._emphasis(reviews)
        if state.method == "sentence-as-document":
            scorer = _alone(scorer)
            weights, repeats = np.repeat(weights, reviews.lengths), np.repeat(repeats, reviews.lengths)
        elif self.latent == "hard":
            scorer = replace(scorer, structure=chains.BestOfEachClass)
        objective = trainer.objective(scorer, observation, repeats > 0, weights.tolist())
        objective = replace(objective, examples=np.repeat(np.arange(len(repeats)), repeats))
        dev_score = None if dev is None else lambda weights: self._rating_f1(replace(state, weights=weights), dev)
        training = trainer.train(objective, state.shapes(), state.weights, dev_score, (objective, dev))
        self.state_: SentimentState = replace(state, weights=training.weights)
        self.history_ = training.history
        if not resume:
            self.scale, self.language = reviews.scale, reviews.language
        self.record([*map(dict, reviews.origins)] or [{"reviews": len(reviews)}], add=resume)
        return self

    def with_clusters(self, clusters: Clusters) -> Self:
        """A copy that looks words up in these clusters, such as another language's half of cross-lingual ones."""
        self.check_fitted()
        model = copy(self).set_params(clusters=clusters)
        model.state_ = replace(self.state_, lexicons=with_other_clusters(self.state_.lexicons, clusters, self.kind))
        return model

    def annotate(self, reviews: Reviews, *, keep: Collection[str] = ()) -> Reviews:  # type: ignore[override]
        """The reviews with labels and probabilities. Their ratings are used; with `keep="labels"`, their labels."""
        self.check_fitted()
        if not isinstance(reviews, Reviews):
            raise TypeError("a sentiment model annotates Reviews: see ls.read_reviews and Reviews.from_texts")
        if unknown := ({keep} if isinstance(keep, str) else set(keep)) - {"labels"}:
            raise ValueError(f"cannot keep {', '.join(sorted(unknown))} in reviews; they have only labels")
        return self._annotated(self.state_, reviews, bool(keep))

    def predict(self, texts: Texts, ratings: Ratings = None) -> list[list[str]]:
        """For each review, the label of each sentence. Ratings, where given, make them more accurate."""
        annotated = self.annotate(self._reviews(texts, ratings))
        return annotated.split(annotated.labels.strings().tolist())

    def predict_marginals(self, texts: Texts, ratings: Ratings = None) -> list[list[dict[str, float]]]:
        annotated = self.annotate(self._reviews(texts, ratings))
        rows = np.asarray(annotated.probabilities).tolist()
        return annotated.split([dict(zip(SENTIMENTS, row, strict=True)) for row in rows])

    def score(self, texts: Texts, ratings: Ratings = None) -> float:
        """How well the reviews' classes are predicted from their text: the macro F1, between 0 and 1."""
        self.check_fitted()
        return self._rating_f1(self.state_, self._reviews(texts, ratings))

    def _reviews(
        self, texts: Texts, ratings: Ratings, labels: Iterable[Sequence[Label] | None] | None = None
    ) -> Reviews:
        if not isinstance(texts, Reviews):
            return Reviews.from_texts(texts, ratings, labels, scale=self.scale, language=self.language)
        if ratings is not None or labels is not None:
            raise TypeError("Reviews hold their own ratings and labels")
        return texts

    def _blank_state(self, reviews: Reviews) -> SentimentState:
        classes, sentiments = np.repeat(reviews.classes, reviews.lengths), reviews.labels.indices(SENTIMENTS)
        if self.method in ("cascaded", "fine-to-coarse") and not reviews.labelled.any():
            raise InputError(f"the {self.method} method needs reviews with labelled sentences")
        if not all((classes == side).any() or (sentiments == side).any() for side in (POS, NEG)):
            low, high = reviews.scale
            message = f"learning needs both high and low ratings on the scale of {low:g} to {high:g}"
            raise InputError(f"{message}; check --rating-column and --scale")
        lexicons, defaults = chosen_lexicons(self.lexicons, self.clusters), list(self.TEMPLATES)
        if "cluster" in lexicons:
            defaults += self.CLUSTER_TEMPLATES
        if self.polarity is not None:
            lexicons["polarity"] = self.polarity.polarities()
        if "polarity" in lexicons:
            defaults += self.POLARITY_TEMPLATES
        both = (classes >= 0) & (sentiments >= 0)
        counts = np.bincount(3 * classes[both] + sentiments[both], minlength=9).reshape(3, 3) + _SHARES_WORTH * _SHARES
        shares = (counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)
        first = None
        if self.method == "cascaded":
            first = replace(self, method="interpolated").fit(reviews.select(np.flatnonzero(~reviews.labelled)))
        templates = chosen_templates(self.templates, defaults, (), lexicons)
        return SentimentState(self.method, templates, lexicons, _normalized(self.negations), shares, first)

    def _emphasis(self, reviews: Reviews) -> tuple[Floats, Ints]:
        """Each review's weight, and how often an epoch sees it."""
        labelled = reviews.labelled & (self.method not in _BASELINES)
        rated = (reviews.classes >= 0) & (reviews.lengths > 0) & ~labelled
        counts = np.bincount(reviews.classes[rated], minlength=3)
        by_class = counts.sum() / max(np.count_nonzero(counts), 1) / np.maximum(counts, 1)
        wanted = self.labelled_share / (1 - self.labelled_share) * rated.sum() / max(labelled.sum(), 1)
        repeats = np.where(labelled, np.clip(round(wanted), 1, _MOST_REPEATS), rated)
        return np.where(rated & self.balanced, by_class[reviews.classes], 1), repeats

    def _annotated(self, state: SentimentState, reviews: Reviews, keep_labels: bool) -> Reviews:
        scorer = state.scorer(reviews)
        if state.method in _BASELINES:
            whole, scorer = state.marginals(scorer, self.n_threads), _alone(scorer)
            joint = state.marginals(scorer, self.n_threads)
        else:
            allowed = chains.rating_mask(reviews) & (chains.label_mask(reviews) if keep_labels else True)
            scorer = replace(scorer, allowed=allowed)
            whole = joint = state.marginals(scorer, self.n_threads)
        chances, best = joint @ BY_SENTIMENT.T, np.zeros(0, np.int64)
        if self.decode == "map":
            paths = scorer.map(state.weights, lambda lattice: lattice.structure().argmax(), self.n_threads)
            best = chains.SENTIMENT_OF[np.concatenate([best, *paths])]
        classes = np.full((len(reviews), 3), 1 / 3, np.float32)
        classes[reviews.lengths > 0] = whole[reviews.offsets[:-1][reviews.lengths > 0]] @ BY_CLASS.T
        labels = Labels.from_indices(best if self.decode == "map" else chances.argmax(axis=1), SENTIMENTS)
        return reviews.replace(labels=labels, probabilities=chances, review_probabilities=classes)

    def _rating_f1(self, state: SentimentState, reviews: Reviews) -> float:
        return class_f1(reviews, self._annotated(state, reviews.without_ratings(), False)) / 100

    def _check_settings(self) -> None:
        for name, choices in ("method", METHODS), ("decode", ("marginal", "map")), ("loss", ("log",)):
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {', '.join(choices)}; got {getattr(self, name)!r}")
        if not 0 <= self.labelled_share < 1:
            raise ValueError(f"labelled_share must be at least 0 and below 1; got {self.labelled_share!r}")
        if self.optimizer == "lbfgs" and self.hold_shares and self.method == "interpolated":
            raise ValueError("held shares give L-BFGS no loss to follow; use adagrad, or hold_shares=False")

    def _store(self, stored: Stored) -> None:
        state = self.state_
        fixed = {"method": state.method, "negations": state.negations}
        stored.facts["settings"] = stored_settings(self, "polarity") | fixed
        stored.facts |= {"templates": state.templates, "lexicons": state.lexicons}
        stored.weights = dict(state.weights)
        stored.arrays = {"sentences.keys": state.index.keys, "shares": state.shares}
        stored.parts = {"first": state.first.stored()} if state.first else {}

    def _restore(self, stored: Stored) -> None:
        lexicons, arrays = stored_lexicons(stored), stored.arrays
        self.set_params(**stored.facts["settings"], lexicons=lexicons or None)
        check_strings(self.negations, [self.language or ""])
        self.scale = checked_scale(self.scale)
        self.state_ = SentimentState(
            self.method,
            checked(stored.facts["templates"]),
            lexicons,
            _normalized(self.negations),
            arrays["shares"].reshape(3, 3),
            restore(stored.parts["first"], self.n_threads) if stored.parts else None,
            FeatureIndex(arrays["keys"] if "keys" in arrays else arrays["sentences.keys"]),  # the former in format 1
            stored.weights,
        )
        check_shapes(stored, self.state_.shapes())


def _normalized(words: Sequence[str]) -> list[str]:
    return [normalize(word).lower() for word in words]


def _alone(scorer: Scorer) -> Scorer:
    """A baseline's scorer with each sentence as a review of its own."""
    [factor], offsets = scorer.factors, np.arange(scorer.part_offsets[-1] + 1)
    assert isinstance(factor, Factor) and isinstance(factor.features, Shared)
    features = replace(factor.features, inner=replace(factor.features.inner, offsets=offsets))
    factors = [factor._replace(features=features)]
    return replace(scorer, factors=factors, lengths=np.diff(offsets), part_offsets=offsets)
