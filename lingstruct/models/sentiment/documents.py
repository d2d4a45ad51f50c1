"""Reviews as documents, whose sentences have a sentiment."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.reviews import SENTIMENTS, Reviews, with_breaks_as_paragraphs
from lingstruct.documents import Document
from lingstruct.documents.batch import SENTIMENT, Batch, Confidences, joined
from lingstruct.text.rules import MIXED


def labelled_batch(texts: list[str], language: str | None, predict: Callable[[list[list[str]]], Reviews]) -> Batch:
    """Every word has the label of its sentence."""
    corpus = Corpus.from_text(with_breaks_as_paragraphs(joined(texts)), language=language or MIXED)
    batch = Batch.of(texts, corpus, Confidences({}, corpus.n_words))
    documents = (Document(batch, number) for number in range(len(texts)))
    reviews = predict([[" ".join(sentence.text.split()) for sentence in it.sentences] for it in documents])
    labels = reviews.labels.indices(SENTIMENTS)
    chances = np.asarray(reviews.probabilities)[np.arange(len(labels)), labels]
    corpus = corpus.replace(**{SENTIMENT: Labels.from_indices(labels[corpus.sentence_of_word], SENTIMENTS)})
    return replace(
        batch, corpus=corpus, measure=Confidences({SENTIMENT: chances[corpus.sentence_of_word]}, corpus.n_words)
    )
