"""The two baselines of section 6.2 that learn nothing."""

from collections.abc import Collection

import numpy as np

from lingstruct.corpus import Labels
from lingstruct.corpus.reviews import SENTIMENTS, Reviews
from lingstruct.models.sentiment.features import ENGLISH_NEGATIONS, Cues, pieces
from lingstruct.resources.polarity import PolarityLexicon


def vote_flip(reviews: Reviews, lexicon: PolarityLexicon, negations: Collection[str] = ENGLISH_NEGATIONS) -> Reviews:
    """Each sentence gets the majority of its polar words, reversed by an odd number of negations."""
    votes = [Cues(corpus, negations, lexicon.polarities()).vote_flip() for corpus, _ in pieces(reviews)]
    return reviews.replace(labels=Labels.from_indices(np.concatenate([np.zeros(0, int), *votes]), SENTIMENTS))


def document_oracle(reviews: Reviews) -> Reviews:
    """Each sentence gets the class of its review's rating."""
    return reviews.replace(labels=Labels.from_indices(np.repeat(reviews.classes, reviews.lengths), SENTIMENTS))
