"""Tells from an encoder's vectors whether it knows the language of a text."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lingstruct.arrays import Floats, Ints
from lingstruct.corpus import Corpus

_FEWEST_WORDS = 20  # in less, a few borrowed words would decide
_RIDGE = 0.1
_LEAST_SCORE = 0.3  # a language is as good as unknown even if a relative of it is known


@dataclass(frozen=True, eq=False)
class Familiarity:
    """A linear function of a word's vector, about 1 in a known language and -1 in others. The last weight is a bias."""

    weights: Floats

    @classmethod
    def fit(cls, known: Corpus, unknown: Corpus) -> Self:
        """By ridge regression, in which the two corpora weigh the same. Both have vectors."""
        sides = [corpus.layer("vectors")[_ordinary(corpus)].astype(np.float32) for corpus in (known, unknown)]
        means = [side.mean(axis=0) for side in sides]
        centre = (means[0] + means[1]) / 2
        covariance = np.mean([(side - centre).T @ (side - centre) / len(side) for side in sides], axis=0)
        weights = np.linalg.solve(covariance + _RIDGE * np.diag(covariance.diagonal()), means[0] - centre)
        return cls(np.append(weights, -weights @ centre).astype(np.float32))

    def score(self, corpus: Corpus, vectors: Floats) -> float:
        """The mean over the text's ordinary words, or NaN if they are too few."""
        words = _ordinary(corpus)
        if len(words) < _FEWEST_WORDS:
            return np.nan
        return float(vectors[words].mean(axis=0, dtype=np.float32) @ self.weights[:-1] + self.weights[-1])

    def is_foreign(self, corpus: Corpus, vectors: Floats) -> bool:
        return self.score(corpus, vectors) < _LEAST_SCORE


def _ordinary(corpus: Corpus) -> Ints:
    """Names, numbers and punctuation look alike in every language."""
    return np.flatnonzero(corpus.forms.test(lambda form: form[:1].isalpha() and not form.istitle()))
