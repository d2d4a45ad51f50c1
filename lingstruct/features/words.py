"""The features that templates find at the words of a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lingstruct.arrays import Ints, shards_of
from lingstruct.features.attributes import Attributes
from lingstruct.features.index import FeatureIndex
from lingstruct.features.matrices import Dropout, Features, Matrix, Precomputed, SparseMatrix
from lingstruct.features.templates import KeyMaker, word_keys

_WORDS_AT_ONCE = 2048  # their keys fit in the cache


def training_features(templates: Sequence[str], attributes: Attributes, index: FeatureIndex) -> Features:
    """The templates' features at each word, computed once. New features join the index."""
    maker, corpus = word_keys(templates, attributes), attributes.corpus
    rows = np.empty((corpus.n_words, len(templates)), np.int32)
    for sentences in shards_of(corpus.lengths, _WORDS_AT_ONCE):
        keys = maker.keys(sentences)
        start = corpus.offsets[sentences[0]]
        rows[start : start + len(keys)] = index.add(keys.ravel()).reshape(keys.shape)
    return Precomputed(SparseMatrix.of_templates(rows.ravel(), corpus.n_words), corpus.offsets)


@dataclass(frozen=True)
class TemplateFeatures:
    """Features computed when asked for, so that prediction never holds those of a whole corpus."""

    templates: Sequence[str]
    attributes: Attributes
    index: FeatureIndex

    @cached_property
    def _maker(self) -> KeyMaker:
        return word_keys(self.templates, self.attributes)

    def select(self, sentences: Ints, dropout: Dropout) -> Matrix:
        keys = self._maker.keys(sentences)
        return SparseMatrix.of_templates(self.index.find(keys.ravel()), len(keys)).take_all(dropout)
