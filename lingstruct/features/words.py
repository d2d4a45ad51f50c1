"""Features of words: from templates over a corpus, or from the user's own dicts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from lingstruct._ext import hashing
from lingstruct.arrays import Ints, offsets_of, shards_of
from lingstruct.corpus import Column
from lingstruct.features.attributes import Attributes
from lingstruct.features.index import FeatureIndex
from lingstruct.features.matrices import Computed, Features, Precomputed, SparseMatrix
from lingstruct.features.templates import word_keys

_WORDS_AT_ONCE = 2048  # their keys fit in the cache


def template_features(
    templates: Sequence[str], attributes: Attributes, index: FeatureIndex, training: bool
) -> Features:
    """The templates' features at each word. In training, new features join the index."""
    maker, corpus = word_keys(templates, attributes), attributes.corpus
    if not training:

        def compute(sentences: Ints) -> SparseMatrix:
            keys = maker.keys(sentences)
            return SparseMatrix.of_templates(index.find(keys.ravel()), len(keys))

        return Computed(compute)
    rows = np.empty((corpus.n_words, len(templates)), np.int32)
    for sentences in shards_of(corpus.lengths, _WORDS_AT_ONCE):
        keys = maker.keys(sentences)
        start = corpus.offsets[sentences[0]]
        rows[start : start + len(keys)] = index.add(keys.ravel()).reshape(keys.shape)
    return Precomputed(SparseMatrix.of_templates(rows.ravel(), corpus.n_words), corpus.offsets)


def given_features(words: Iterable[Any], offsets: Ints, index: FeatureIndex, training: bool) -> Features:
    """Features from a dict, or a list of names, for each word."""
    names: list[str] = []
    values: list[float] = []
    counts = []
    for word in words:
        before = len(names)
        for name, value in named_features(word):
            names.append(name)
            values.append(value)
        counts.append(len(names) - before)
    with np.errstate(over="ignore"):
        numbers = np.array(values, np.float32)
    for place in np.flatnonzero(~np.isfinite(numbers))[:1]:
        raise ValueError(f"the feature {names[place]!r} has the value {values[place]}; it must be finite")
    distinct = Column.of(names)
    keys = hashing.hash_strings(list(distinct.values))
    rows = (index.add(keys) if training else index.find(keys))[distinct.ids]
    return Precomputed(SparseMatrix(offsets_of(np.array(counts, np.int64)), rows, numbers), offsets)


def named_features(word: Any, prefix: str = "") -> Iterator[tuple[str, float]]:
    """One word's (name, value) pairs, as python-crfsuite reads them. Numbers in a list go by place."""
    if isinstance(word, Mapping):
        for key, value in word.items():
            if isinstance(value, str):
                yield f"{prefix}{key}:{value}", 1.0
            elif isinstance(value, bool | Real | np.bool_):
                if value:
                    yield f"{prefix}{key}", float(value)
            elif value is not None:
                yield from named_features(value, f"{prefix}{key}:")
    elif isinstance(word, Iterable) and not isinstance(word, str | bytes):
        for place, item in enumerate(word):
            yield (prefix + item, 1.0) if isinstance(item, str) else (f"{prefix}{place}", float(item))
    else:
        raise TypeError(f"features must be a dict of strings, booleans, numbers or lists; got {word!r}")
