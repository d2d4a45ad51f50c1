"""What the models that `bootstrap` trains have in common."""

from typing import TypeVar

import numpy as np

from lingstruct.arrays import any_per_piece
from lingstruct.corpus import Corpus
from lingstruct.learn.targets import Evidence, Target
from lingstruct.models.tagging.entities import EntityRecognizer
from lingstruct.models.tagging.tagger import Tagger

Student = TypeVar("Student", Tagger, EntityRecognizer)

ANNOTATED_WEIGHT = 3.0  # of a corrected sentence, against 1 for one with indirect evidence

_WORDS_TO_SEE = 100_000
_MOST_EPOCHS = 20
_ANNOTATED_EPOCHS = 10
_NEGLIGIBLE = 0.05  # features with no larger weight only make a model slower


def epochs_for(text: Corpus, least: int) -> int:
    """A small text is read more often."""
    return min(max(least, _WORDS_TO_SEE // max(text.n_words, 1)), _MOST_EPOCHS)


def with_layer(corpus: Corpus, layer: str) -> Corpus:
    """The sentences in which anything is known of the layer."""
    return corpus.select(np.flatnonzero(any_per_piece(corpus.known(layer), corpus.offsets)))


def fit_labels(student: Student, text: Corpus, evidence: Target, annotated: Corpus) -> Student:
    """Trains on the evidence about the text together with the corrected sentences, and then on those alone."""
    (layer,) = student.writes
    annotated = with_layer(annotated, layer)
    if not annotated:
        return student.set_params(epochs=epochs_for(text, 2)).fit(text, evidence).prune(_NEGLIGIBLE)
    parts = [evidence.label_opinions(text, layer), Evidence.of(annotated.layer(layer)).label_opinions(annotated, layer)]
    labels = sorted({label for opinions in parts for opinion in opinions for label in opinion.labels})
    logs = np.concatenate([np.sum([opinion.over(labels) for opinion in opinions], axis=0) for opinions in parts])
    whole, weights = Corpus.concatenate([text, annotated]), [1.0] * len(text) + [ANNOTATED_WEIGHT] * len(annotated)
    student.set_params(epochs=epochs_for(whole, 3)).fit(whole, Evidence(logs, labels), sample_weight=weights)
    student.set_params(warm_start=True, epochs=_ANNOTATED_EPOCHS).fit(annotated)
    return student.set_params(warm_start=False).prune(_NEGLIGIBLE)
