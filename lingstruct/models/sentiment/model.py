"""The hidden CRF over a review's sentences, and the models that it is compared with."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self, TypeAlias

import numpy as np

from lingstruct.arrays import Floats, Ints
from lingstruct.corpus import Label, Labels
from lingstruct.corpus.reviews import NEG, POS, SENTIMENTS, STARS, Reviews, Scale, checked_scale
from lingstruct.errors import InputError
from lingstruct.evaluate.sentiment import class_f1
from lingstruct.features.index import FeatureIndex
from lingstruct.features.matrices import Constant, DenseMatrix, Precomputed
from lingstruct.learn.lattice import Factor, Scorer
from lingstruct.learn.optimizer import Shapes
from lingstruct.learn.targets import Constraints
from lingstruct.models.model import restore
from lingstruct.models.sentiment import chains
from lingstruct.models.sentiment.chains import BY_CLASS, BY_SENTIMENT, N_STATES, Shared
from lingstruct.models.sentiment.features import ENGLISH_NEGATIONS, sentence_features, without_rare
from lingstruct.models.templated import TemplateModel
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
_PERSISTENCE = 0.25
_MOST_REPEATS = 30  # of a labelled review in one epoch


@dataclass(kw_only=True, eq=False, repr=False)
class SentimentModel(TemplateModel):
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
    """

    kind = "sentiment model"
    _default_epochs: ClassVar[int] = 6
    _default_rates: ClassVar[Mapping[str, float]] = {"adagrad": 0.05, "sgd": 0.005, "asgd": 0.005}

    TEMPLATES: ClassVar[tuple[str, ...]] = ("bias", "lower", "negated lower", "lower lower[1]", "length", "place")
    POLARITY_TEMPLATES: ClassVar[tuple[str, ...]] = ("polarity", "negated polarity", "votes", "vote_flip")
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = ("cluster", "negated cluster")

    batch_size: int = 256
    dropout: float = 0.3
    method: str = "interpolated"
    hold_shares: bool = False
    labelled_share: float = 0.1
    balanced: bool = True
    decode: str = "marginal"
    polarity: PolarityLexicon | None = None
    negations: Sequence[str] = ENGLISH_NEGATIONS
    scale: Scale = STARS
    language: str | None = None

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
        with self._fitting(partial=False) as resume:
            if not resume:
                self._start(reviews)
            if self.method in ("cascaded", "fine-to-coarse"):
                reviews = reviews.select(np.flatnonzero(reviews.labelled))
            scorer, allowed = self._scorer(reviews, training=True), chains.rating_mask(reviews)
            if self.method in _BASELINES:
                allowed &= chains.CLASS_OF == chains.SENTIMENT_OF
            else:
                allowed &= chains.label_mask(reviews)
            held = self.hold_shares and self.method == "interpolated"
            target = chains.HeldShares(allowed, self.shares_) if held else Constraints(allowed)
            weights, repeats = self._emphasis(reviews)
            if self.method == "sentence-as-document":
                scorer = self._alone(scorer)
                weights, repeats = np.repeat(weights, reviews.lengths), np.repeat(repeats, reviews.lengths)
            elif self.latent == "hard":
                scorer = replace(scorer, structure=chains.BestOfEachClass)
            objective = self._objective(scorer, target, repeats > 0, weights.tolist())
            objective = replace(objective, examples=np.repeat(np.arange(len(repeats)), repeats))
            self._train(objective, None if dev is None else partial(self._rating_f1, dev), partial=False)
            self.record([*map(dict, reviews.origins)] or [{"reviews": len(reviews)}], add=resume)
        return self

    def annotate(self, reviews: Reviews, *, keep: Collection[str] = ()) -> Reviews:  # type: ignore[override]
        """The reviews with labels and probabilities. Their ratings are used; with `keep="labels"`, their labels."""
        self.check_fitted()
        if not isinstance(reviews, Reviews):
            raise TypeError("a sentiment model annotates Reviews: see ls.read_reviews and Reviews.from_texts")
        if unknown := ({keep} if isinstance(keep, str) else set(keep)) - {"labels"}:
            raise ValueError(f"cannot keep {', '.join(sorted(unknown))} in reviews; they have only labels")
        return self._annotated(reviews, bool(keep))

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
        return self._rating_f1(self._reviews(texts, ratings))

    def _reviews(
        self, texts: Texts, ratings: Ratings, labels: Iterable[Sequence[Label] | None] | None = None
    ) -> Reviews:
        if not isinstance(texts, Reviews):
            return Reviews.from_texts(texts, ratings, labels, scale=self.scale, language=self.language)
        if ratings is not None or labels is not None:
            raise TypeError("Reviews hold their own ratings and labels")
        return texts

    def _start(self, reviews: Reviews) -> None:
        classes, sentiments = np.repeat(reviews.classes, reviews.lengths), reviews.labels.indices(SENTIMENTS)
        if self.method in ("cascaded", "fine-to-coarse") and not reviews.labelled.any():
            raise InputError(f"the {self.method} method needs reviews with labelled sentences")
        if not all((classes == side).any() or (sentiments == side).any() for side in (POS, NEG)):
            low, high = reviews.scale
            message = f"learning needs both high and low ratings on the scale of {low:g} to {high:g}"
            raise InputError(f"{message}; check --rating-column and --scale")
        self.scale, self.language = reviews.scale, reviews.language
        self._choose_features()
        self._index = FeatureIndex()
        both = (classes >= 0) & (sentiments >= 0)
        counts = np.bincount(3 * classes[both] + sentiments[both], minlength=9).reshape(3, 3) + _SHARES_WORTH * _SHARES
        self.shares_: Floats = (counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)
        self._first: SentimentModel | None = None
        if self.method == "cascaded":
            rated = reviews.select(np.flatnonzero(~reviews.labelled))
            self._first = replace(self, method="interpolated").fit(rated)

    def _choose_features(self) -> None:
        super()._choose_features()
        if self.polarity is not None:
            self.lexicons_["polarity"] = self.polarity.polarities()

    def _default_templates(self) -> Sequence[str]:
        return (*super()._default_templates(), *self.POLARITY_TEMPLATES * (self.polarity is not None))

    def _emphasis(self, reviews: Reviews) -> tuple[Floats, Ints]:
        """Each review's weight, and how often an epoch sees it."""
        labelled = reviews.labelled & (self.method not in _BASELINES)
        rated = (reviews.classes >= 0) & (reviews.lengths > 0) & ~labelled
        counts = np.bincount(reviews.classes[rated], minlength=3)
        by_class = counts.sum() / max(np.count_nonzero(counts), 1) / np.maximum(counts, 1)
        wanted = self.labelled_share / (1 - self.labelled_share) * rated.sum() / max(labelled.sum(), 1)
        repeats = np.where(labelled, np.clip(round(wanted), 1, _MOST_REPEATS), rated)
        return np.where(rated & self.balanced, by_class[reviews.classes], 1), repeats

    def _shapes(self) -> Shapes:
        shapes: dict[str, tuple[int, ...]] = {"sentences": (len(self._index), 3)}
        if self.method not in _BASELINES:
            shapes |= {"transitions": (N_STATES, N_STATES), "start": (N_STATES,)}
        return shapes | ({"cascade": (N_STATES, 3)} if self._first else {})

    def _scorer(self, reviews: Reviews, training: bool = False) -> Scorer:
        index = FeatureIndex(self._index.keys) if training else self._index
        negations = [normalize(word).lower() for word in self.negations]
        matrix = sentence_features(reviews, self.templates_, self.lexicons_, negations, index, training)
        if training:
            matrix, self._index = without_rare(matrix, index, len(self._index))
        factors = [Factor("sentences", "emissions", Shared(Precomputed(matrix, reviews.offsets), BY_SENTIMENT))]
        if self._first:
            joint = DenseMatrix(self._first._marginals(self._first._scorer(reviews)))
            factors.append(Factor("cascade", "emissions", Shared(Precomputed(joint, reviews.offsets), BY_SENTIMENT)))
        factors += [Factor(name, name, Constant()) for name in ("transitions", "start") if name in self._shapes()]
        # The prior ties each sentiment to the ratings that it goes with, which is what names the latent states.
        shares = np.eye(3, dtype=np.float32) if self.method in _BASELINES else self.shares_
        prior = chains.prior(shares, _PERSISTENCE)
        return Scorer(Chain, factors, reviews.lengths, "emissions", reviews.offsets, None, prior)

    @staticmethod
    def _alone(scorer: Scorer) -> Scorer:
        """A baseline's scorer with each sentence as a review of its own."""
        [factor], offsets = scorer.factors, np.arange(scorer.part_offsets[-1] + 1)
        assert isinstance(factor.features, Shared)
        features = replace(factor.features, inner=replace(factor.features.inner, offsets=offsets))
        factors = [factor._replace(features=features)]
        return replace(scorer, factors=factors, lengths=np.diff(offsets), part_offsets=offsets)

    def _marginals(self, scorer: Scorer) -> Floats:
        shards = self._map_lattices(scorer, lambda lattice: lattice.structure().marginals())
        return np.concatenate([np.zeros((0, N_STATES), np.float32), *shards])

    def _annotated(self, reviews: Reviews, keep_labels: bool) -> Reviews:
        scorer = self._scorer(reviews)
        if self.method in _BASELINES:
            whole, scorer = self._marginals(scorer), self._alone(scorer)
            joint = self._marginals(scorer)
        else:
            allowed = chains.rating_mask(reviews) & (chains.label_mask(reviews) if keep_labels else True)
            whole = joint = self._marginals(scorer := replace(scorer, allowed=allowed))
        chances, best = joint @ BY_SENTIMENT.T, np.zeros(0, np.int64)
        if self.decode == "map":
            paths = self._map_lattices(scorer, lambda lattice: lattice.structure().argmax())
            best = chains.SENTIMENT_OF[np.concatenate([best, *paths])]
        classes = np.full((len(reviews), 3), 1 / 3, np.float32)
        classes[reviews.lengths > 0] = whole[reviews.offsets[:-1][reviews.lengths > 0]] @ BY_CLASS.T
        labels = Labels.from_indices(best if self.decode == "map" else chances.argmax(axis=1), SENTIMENTS)
        return reviews.replace(labels=labels, probabilities=chances, review_probabilities=classes)

    def _rating_f1(self, reviews: Reviews) -> float:
        return class_f1(reviews, self._annotated(reviews.without_ratings(), False)) / 100

    def _check_settings(self) -> None:
        super()._check_settings()
        for name, choices in ("method", METHODS), ("decode", ("marginal", "map")), ("loss", ("log",)):
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {', '.join(choices)}; got {getattr(self, name)!r}")
        if not 0 <= self.labelled_share < 1:
            raise ValueError(f"labelled_share must be at least 0 and below 1; got {self.labelled_share!r}")
        if self.optimizer == "lbfgs" and self.hold_shares and self.method == "interpolated":
            raise ValueError("held shares give L-BFGS no loss to follow; use adagrad, or hold_shares=False")

    def _store(self, stored: Stored) -> None:
        super()._store(stored)
        del stored.facts["settings"]["polarity"]
        stored.arrays = {"keys": self._index.keys, "shares": self.shares_}
        stored.parts = {"first": self._first.stored()} if self._first else {}

    def _restore(self, stored: Stored) -> None:
        self.set_params(method=stored.facts["settings"]["method"])
        self._index, self.shares_ = FeatureIndex(stored.arrays["keys"]), stored.arrays["shares"].reshape(3, 3)
        self._first = restore(stored.parts["first"], self.n_threads) if stored.parts else None
        super()._restore(stored)
        check_strings(self.negations, [self.language or ""])
        self.scale = checked_scale(self.scale)
