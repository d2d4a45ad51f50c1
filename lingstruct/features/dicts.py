"""The user's own features, in the dicts that python-crfsuite takes."""

from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from lingstruct._ext import hashing
from lingstruct.arrays import Ints, offsets_of
from lingstruct.features.index import FeatureIndex
from lingstruct.features.matrices import SparseMatrix

_WORDS_AT_ONCE = 2048  # their keys fit in the cache


def dict_matrix(words: list[Any], index: FeatureIndex, training: bool) -> SparseMatrix:
    """Features from a dict, or a list of names, for each word. In training, new features join the index."""
    counts, values = [np.zeros(0, np.int64)], [np.zeros(0, np.float32)]
    rows: list[Ints] = [np.zeros(0, np.int32)]
    for start in range(0, len(words), _WORDS_AT_ONCE):
        ends, keys, numbers = hashing.hash_features(words[start : start + _WORDS_AT_ONCE], named_features)
        if not np.isfinite(numbers).all():
            place = np.isfinite(numbers).argmin()
            word = np.searchsorted(ends, place, "right") - 1
            name, value = [pair for pair in named_features(words[start + word]) if pair[1]][place - ends[word]]
            raise ValueError(f"the feature {name!r} has the value {value}; it must be finite")
        counts.append(np.diff(ends))
        rows.append(index.add(keys) if training else index.find(keys))
        values.append(numbers)
    numbers = np.concatenate(values)
    item_offsets = offsets_of(np.concatenate(counts))
    return SparseMatrix(item_offsets, np.concatenate(rows), None if (numbers == 1).all() else numbers)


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
