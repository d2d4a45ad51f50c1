"""The hidden CRF over a review's sentences, and the models that it is compared with."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from numbers import Integral
from operator import attrgetter
from typing import ClassVar, Self, TypeAlias

import numpy as np

from lingstruct.arrays import Floats, Ints, ranges
from lingstruct.corpus import Label
from lingstruct.corpus.reviews import NEG, POS, SENTIMENTS, STARS, Reviews, Scale, checked_scale
from lingstruct.documents.batch import Batch
from lingstruct.errors import InputError
from lingstruct.evaluate.sentiment import class_f1
from lingstruct.features.attributes import Lexicon
from lingstruct.features.index import FeatureIndex
from lingstruct.features.templates import checked
from lingstruct.learn.observations import Constraints, Likelihoods, Observation
from lingstruct.learn.training import Trainer
from lingstruct.models.model import Model, restore
from lingstruct.models.sentiment import chains
from lingstruct.models.sentiment.documents import labelled_batch
from lingstruct.models.sentiment.features import ENGLISH_NEGATIONS
from lingstruct.models.sentiment.state import BASELINES, SentimentState, alone
from lingstruct.models.sentiment.teacher import Calibration, Classifier, choose_sample
from lingstruct.models.settings import (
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
from lingstruct.runtime import progress
from lingstruct.runtime.storage import Stored, check_strings
from lingstruct.text.normalize import Normalization, normalize

# Reviews, or for each review a string or a list of sentences.
Texts: TypeAlias = Reviews | Iterable[str | Sequence[str]]
Ratings: TypeAlias = Iterable[float | str | None] | None

METHODS = ("interpolated", "cascaded", "fine-to-coarse", *BASELINES)

# [class, sentiment]. It favours no sentiment but the review's own. Labelled sentences correct it.
_SHARES = np.array([[0.6, 0.2, 0.2], [0.2, 0.6, 0.2], [0.2, 0.2, 0.6]], np.float32)
_SHARES_WORTH = 50  # labelled sentences of each class
_EPOCHS = 6
_RATES = {"adagrad": 0.05, "sgd": 0.005, "asgd": 0.005}
_TAUGHT_SHARE = 0.3  # of a linear student's epoch, which goes to the teacher's sample
_MOST_REPEATS = 30  # of a labelled review in one epoch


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
        use_ratings: whether annotating takes a review's rating as given. Few of its sentences then go against it.
        teacher: a `SentenceClassifier`, whose scores count as evidence beside the ratings.
        student: "linear" learns from the teacher and no longer needs it. "encoder" keeps it, and runs it on every
            sentence that it annotates, which is more accurate and far slower.
        teacher_reviews: how many of the training reviews the teacher reads.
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
    use_ratings: bool = False
    teacher: Classifier | None = None
    student: str = "linear"
    teacher_reviews: int = 1000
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
        if state.method in BASELINES:
            allowed &= chains.CLASS_OF == chains.SENTIMENT_OF
        else:
            allowed &= chains.label_mask(reviews)
        held = self.hold_shares and state.method == "interpolated"
        observation: Observation = chains.HeldShares(allowed, state.shares) if held else Constraints(allowed)
        weights, repeats = self._emphasis(reviews)
        records = [*map(dict, reviews.origins)] or [{"reviews": len(reviews)}]
        state = replace(state, teacher=None, calibration=None)
        if self.teacher is not None:
            chosen = choose_sample(reviews, self.teacher_reviews, self.seed)
            logits = self.teacher.logits((sample := reviews.select(chosen)).sentences)
            calibration = Calibration.fit(logits, sample, state.shares, self.n_threads)
            weight = round(calibration.weight(logits), 2)
            progress.note(f"The ratings of {len(sample):,} reviews give the teacher a weight of {weight}.")
            records.append({"teacher": self.teacher.name, "reviews": len(sample), "weight": weight})
            if self.student == "encoder":
                state = replace(state, teacher=self.teacher, calibration=calibration)
            else:
                likelihoods = np.where(allowed, np.float32(0), -np.inf)
                likelihoods[ranges(reviews.offsets[chosen], reviews.lengths[chosen])] += calibration.evidence(logits)
                observation = Likelihoods(likelihoods)
                times = _repeats(_TAUGHT_SHARE, len(chosen), int(np.count_nonzero(repeats)) - len(chosen))
                repeats[chosen] = np.maximum(repeats[chosen], times)
        if state.method == "sentence-as-document":
            scorer = alone(scorer)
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
        self.record(records, add=resume)
        return self

    def with_clusters(self, clusters: Clusters) -> Self:
        """A copy that looks words up in these clusters, such as another language's half of cross-lingual ones."""
        self.check_fitted()
        model = copy(self).set_params(clusters=clusters)
        model.state_ = replace(self.state_, lexicons=with_other_clusters(self.state_.lexicons, clusters, self.kind))
        return model

    def annotate(self, reviews: Reviews, *, keep: Collection[str] = ()) -> Reviews:  # type: ignore[override]
        """The reviews with labels and probabilities. With `keep="labels"`, those that they have are held fixed."""
        self.check_fitted()
        if not isinstance(reviews, Reviews):
            raise TypeError("a sentiment model annotates Reviews: see ls.read_reviews and Reviews.from_texts")
        if unknown := ({keep} if isinstance(keep, str) else set(keep)) - {"labels"}:
            raise ValueError(f"cannot keep {', '.join(sorted(unknown))} in reviews; they have only labels")
        return self._annotated(self.state_, reviews, self.use_ratings, bool(keep))

    def predict(self, texts: Texts, ratings: Ratings = None) -> list[list[str]]:
        """For each review, the label of each sentence. Any `ratings` passed here are taken as given."""
        annotated = self._predicted(texts, ratings)
        return annotated.split(annotated.labels.strings().tolist())

    def predict_marginals(self, texts: Texts, ratings: Ratings = None) -> list[list[dict[str, float]]]:
        annotated = self._predicted(texts, ratings)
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
            raise InputError(f"{message}; check `rating_column` and `scale`")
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
            first = replace(self, method="interpolated", teacher=None).fit(
                reviews.select(np.flatnonzero(~reviews.labelled))
            )
        templates = chosen_templates(self.templates, defaults, (), lexicons)
        normalization = normalize.suited_to(reviews.words.values)
        return SentimentState(self.method, templates, lexicons, list(self.negations), normalization, shares, first)

    def _emphasis(self, reviews: Reviews) -> tuple[Floats, Ints]:
        """Each review's weight, and how often an epoch sees it."""
        labelled = reviews.labelled & (self.method not in BASELINES)
        rated = (reviews.classes >= 0) & (reviews.lengths > 0) & ~labelled
        counts = np.bincount(reviews.classes[rated], minlength=3)
        by_class = counts.sum() / max(np.count_nonzero(counts), 1) / np.maximum(counts, 1)
        repeats = np.where(labelled, _repeats(self.labelled_share, labelled.sum(), rated.sum()), rated)
        return np.where(rated & self.balanced, by_class[reviews.classes], 1), repeats

    def _annotated(self, state: SentimentState, reviews: Reviews, use_ratings: bool, keep_labels: bool) -> Reviews:
        allowed = chains.rating_mask(reviews if use_ratings else reviews.without_ratings())
        if keep_labels:
            allowed &= chains.label_mask(reviews)
        return state.annotated(reviews, allowed, self.decode, self.n_threads)

    def _batch(self, texts: list[str]) -> Batch:
        return labelled_batch(texts, self.language, lambda sentences: self._predicted(sentences, None))

    def _predicted(self, texts: Texts, ratings: Ratings) -> Reviews:
        self.check_fitted()
        use_ratings = self.use_ratings or ratings is not None
        return self._annotated(self.state_, self._reviews(texts, ratings), use_ratings, keep_labels=False)

    def _rating_f1(self, state: SentimentState, reviews: Reviews) -> float:
        annotated = self._annotated(replace(state, teacher=None), reviews, use_ratings=False, keep_labels=False)
        return class_f1(reviews, annotated) / 100

    def _check_settings(self) -> None:
        options = {"method": METHODS, "decode": ("marginal", "map"), "loss": ("log",), "student": ("linear", "encoder")}
        for name, choices in options.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {', '.join(choices)}; got {getattr(self, name)!r}")
        if not 0 <= self.labelled_share < 1:
            raise ValueError(f"labelled_share must be at least 0 and below 1; got {self.labelled_share!r}")
        if self.optimizer == "lbfgs" and self.hold_shares and self.method == "interpolated":
            raise ValueError("held shares give L-BFGS no loss to follow; use adagrad, or `hold_shares=False`")
        if self.teacher is None:
            if self.student == "encoder":
                raise ValueError('`student="encoder"` keeps a teacher; name one with `teacher`')
        elif not isinstance(self.teacher, Classifier):
            raise TypeError(f"`teacher` must be a classifier, as ls.SentenceClassifier({self.teacher!r:.80}) makes")
        elif self.method in BASELINES or (self.hold_shares and self.student == "linear"):
            raise ValueError("a `teacher` goes with neither a baseline `method` nor a linear student's `hold_shares`")
        elif not isinstance(self.teacher_reviews, Integral) or int(self.teacher_reviews) < 1:
            raise ValueError(f"`teacher_reviews` must be a whole number of at least 1; got {self.teacher_reviews!r}")

    def _store(self, stored: Stored) -> None:
        state = self.state_
        fixed = {
            "method": state.method,
            "negations": state.negations,
            "student": "encoder" if state.teacher else "linear",
        }
        stored.facts["settings"] = stored_settings(self, "polarity", "teacher") | fixed
        stored.facts |= {"templates": state.templates, "lexicons": state.lexicons}
        stored.facts["normalization"] = state.normalization.to_data()
        stored.weights = state.weights
        stored.arrays = {"sentences.keys": state.index.keys, "shares": state.shares}
        stored.parts = {"first": state.first.stored()} if state.first else {}
        if teacher := state.teacher or self.teacher:  # a linear student needs it only to be fitted again
            stored.parts["teacher"] = teacher.stored()
        if state.calibration:
            stored.arrays["calibration"] = state.calibration.weights

    def _restore(self, stored: Stored) -> None:
        lexicons, arrays = stored_lexicons(stored), stored.arrays
        parts = {name: restore(part, self.n_threads) for name, part in stored.parts.items()}
        self.set_params(**stored.facts["settings"], lexicons=lexicons or None, teacher=parts.get("teacher"))
        self._check_settings()
        keeps_teacher = self.student == "encoder"
        check_strings(self.negations, [self.language or ""])
        self.scale = checked_scale(self.scale)
        self.state_ = SentimentState(
            self.method,
            checked(stored.facts["templates"]),
            lexicons,
            list(self.negations),
            Normalization.from_data(stored.facts.get("normalization")),
            arrays["shares"].reshape(3, 3),
            parts.get("first"),
            self.teacher if keeps_teacher else None,
            Calibration(arrays["calibration"].reshape(-1, 3)) if keeps_teacher else None,
            FeatureIndex(arrays["keys"] if "keys" in arrays else arrays["sentences.keys"]),  # the former in format 1
            stored.weights,
        )
        check_shapes(stored, self.state_.shapes())


def _repeats(share: float, n_few: int, n_others: int) -> int:
    """How often an epoch must see each of a few reviews for them to make up this share of it."""
    return min(max(round(share / (1 - share) * n_others / max(n_few, 1)), 1), _MOST_REPEATS)
