"""Scores of sentence labels and of review classes."""

import numpy as np

from lingstruct.arrays import Ints
from lingstruct.corpus.reviews import SENTIMENTS, Reviews
from lingstruct.errors import InputError
from lingstruct.evaluate.counts import Counts, macro_f1


class SentimentScores(dict[str, Counts]):
    """Like `Scores`, with the one metric `sentiment`."""

    def __init__(self, gold: Reviews, predicted: Reviews):
        if not (gold.labelled.any() and predicted.labelled.any()):
            raise InputError("both files need labelled sentences; give the gold labels and the output of annotate")
        super().__init__(sentiment=sentence_counts(gold, predicted))
        self._labels = {label: sentence_counts(gold, predicted, label) for label in SENTIMENTS}

    def by_label(self, metric: str) -> dict[str, Counts]:
        return self._labels

    def summary(self) -> dict[str, float]:
        return {"sentiment": self["sentiment"].f1, "sentiment_macro": macro_f1(self._labels.values())}


def sentence_counts(gold: Reviews, predicted: Reviews, label: str | None = None) -> Counts:
    """For each sentence: whether it is right or, with `label`, the counts behind that label's F1."""
    if not np.array_equal(gold.offsets, predicted.offsets):
        raise InputError("the reviews or their numbers of sentences differ; give two annotations of the same text")
    return _counts(gold.labels.indices(SENTIMENTS), predicted.labels.indices(SENTIMENTS), label)


def class_counts(gold: Reviews, predicted: Reviews, label: str | None = None) -> Counts:
    """The same for each review's class, which `predicted` must have probabilities for."""
    return _counts(gold.classes, np.asarray(predicted.review_probabilities).argmax(axis=1), label)


def class_f1(gold: Reviews, predicted: Reviews) -> float:
    """The macro F1 of the classes that the ratings have."""
    counts = [class_counts(gold, predicted, label) for label in SENTIMENTS]
    if not any(part.gold.any() for part in counts):
        raise InputError("there are no ratings to score against")
    return macro_f1(part for part in counts if part.gold.any())


def _counts(gold: Ints, predicted: Ints, label: str | None) -> Counts:
    ours = theirs = gold >= 0
    if label is not None:
        ours, theirs = gold == SENTIMENTS.index(label), ours & (predicted == SENTIMENTS.index(label))
    return Counts(*np.array([ours & (gold == predicted), ours, theirs], np.int64))
