"""The feature sources of a chain: templates, the user's dicts, and vectors. Each has a table of weights.

A source is fitted state and never changes. Training makes a new one, which has rows for the new features.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints, offsets_of
from lingstruct.features.attributes import Attributes
from lingstruct.features.dicts import dict_matrix, named_features
from lingstruct.features.index import FeatureIndex
from lingstruct.features.inputs import Inputs
from lingstruct.features.matrices import DenseMatrix, Features, Precomputed
from lingstruct.features.templates import checked, describe, parse, word_keys
from lingstruct.features.words import TemplateFeatures, training_features
from lingstruct.runtime.storage import Arrays, check_strings

# Online optimizers take steps of about one size in every weight, which a feature much above 1 turns into leaps.
_LARGEST_VALUE = 10


class Source(Protocol):
    @property
    def kind(self) -> str:
        """What it reads of the input, as `Inputs.kinds` says it; empty for a layer of the corpus."""

    @property
    def n_rows(self) -> int: ...

    @property
    def scales(self) -> Floats | None:
        """(rows,) by which each feature's values are divided, if any is."""

    def extended(self, inputs: Inputs, attributes: Attributes, rescale: bool) -> tuple[Self, Features]:
        """The source with rows for all features of this training data, and those features."""

    def features(self, inputs: Inputs, attributes: Attributes) -> Features: ...

    def named(self, inputs: Inputs, attributes: Attributes, word: int) -> Iterator[tuple[str, int, float]]:
        """The name, row and value of each known feature of a word, in one sentence."""

    def row_names(self) -> Sequence[str]:
        """The name of each row, or none if they are not kept."""

    def with_rows(self, kept: Bools) -> Self | None:
        """The source with only these rows, or None if it needs all."""

    def stored(self) -> tuple[dict[str, Any], Arrays]: ...


@dataclass(frozen=True, eq=False)
class TemplateSource:
    templates: Sequence[str]
    index: FeatureIndex = field(default_factory=FeatureIndex)
    scales = None

    @property
    def kind(self) -> str:
        return "words" if any(map(parse, self.templates)) else ""

    @property
    def n_rows(self) -> int:
        return len(self.index)

    def extended(self, inputs: Inputs, attributes: Attributes, rescale: bool) -> tuple[Self, Features]:
        index = deepcopy(self.index)
        return replace(self, index=index), training_features(self.templates, attributes, index)

    def features(self, inputs: Inputs, attributes: Attributes) -> Features:
        return TemplateFeatures(self.templates, attributes, self.index)

    def named(self, inputs: Inputs, attributes: Attributes, word: int) -> Iterator[tuple[str, int, float]]:
        rows = self.index.find(word_keys(self.templates, attributes).keys(np.zeros(1, np.int64))[word])
        anchors = {"": word + 1} | {name: int(anchor[word]) for name, anchor in attributes.anchors.items()}
        for template, row in zip(self.templates, rows.tolist(), strict=True):
            if row >= 0:
                yield describe(parse(template), attributes, anchors), row, 1.0

    def row_names(self) -> Sequence[str]:
        return ()

    def with_rows(self, kept: Bools) -> Self:
        return replace(self, index=FeatureIndex(self.index.keys[kept]))

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return {"kind": "templates", "templates": list(self.templates)}, {"keys": self.index.keys}


@dataclass(frozen=True, eq=False)
class DictSource:
    """`names` has each row's name, or an empty string if the file that it came from had none."""

    index: FeatureIndex = field(default_factory=FeatureIndex)
    names: Sequence[str] = ()
    scales: Floats | None = None
    kind = "features"

    @property
    def n_rows(self) -> int:
        return len(self.index)

    def extended(self, inputs: Inputs, attributes: Attributes, rescale: bool) -> tuple[Self, Features]:
        index, dicts = deepcopy(self.index), inputs.dicts or []
        matrix = dict_matrix(dicts, index, training=True)
        largest = np.zeros(len(index), np.float32)
        if rescale and matrix.values is not None:
            np.maximum.at(largest, matrix.rows, np.abs(matrix.values))
        names = [*self.names, *_new_names(dicts, matrix.offsets, matrix.rows, len(self.index))]
        source = type(self)(index, names, _scales(self.scales, largest))
        return source, source._scaled(matrix, inputs)

    def features(self, inputs: Inputs, attributes: Attributes) -> Features:
        return self._scaled(dict_matrix(inputs.dicts or [], self.index, training=False), inputs)

    def _scaled(self, matrix: Any, inputs: Inputs) -> Features:
        if self.scales is not None:
            values = np.float32(1) if matrix.values is None else matrix.values
            matrix = replace(matrix, values=values / self.scales[matrix.rows])
        return Precomputed(matrix, inputs.corpus.offsets)

    def named(self, inputs: Inputs, attributes: Attributes, word: int) -> Iterator[tuple[str, int, float]]:
        features = list(named_features((inputs.dicts or [])[word]))
        rows = self.index.find_names([name for name, _ in features]).tolist()
        return ((name, row, value) for (name, value), row in zip(features, rows, strict=True) if row >= 0)

    def row_names(self) -> Sequence[str]:
        return self.names

    def with_rows(self, kept: Bools) -> Self:
        names = [self.names[row] for row in np.flatnonzero(kept).tolist()]
        scales = None if self.scales is None else self.scales[kept]
        return type(self)(FeatureIndex(self.index.keys[kept]), names, scales)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        # Sorted, since the rows are in the order of the text.
        return {"kind": "dicts", "names": sorted(filter(None, self.names))}, {"keys": self.index.keys}


@dataclass(frozen=True, eq=False)
class VectorSource:
    """The vectors in a layer of the corpus or, without `layer`, those that came with the sentences."""

    n_rows: int
    layer: str | None = None
    scales: Floats | None = None

    @property
    def kind(self) -> str:
        return "" if self.layer else f"vectors of length {self.n_rows}"

    def extended(self, inputs: Inputs, attributes: Attributes, rescale: bool) -> tuple[Self, Features]:
        source = self
        if rescale:
            source = replace(self, scales=_scales(self.scales, np.abs(self._vectors(inputs)).max(axis=0, initial=0)))
        return source, source.features(inputs, attributes)

    def features(self, inputs: Inputs, attributes: Attributes) -> Features:
        vectors = self._vectors(inputs)
        return Precomputed(
            DenseMatrix(vectors if self.scales is None else vectors / self.scales), inputs.corpus.offsets
        )

    def _vectors(self, inputs: Inputs) -> Floats:
        vectors = inputs.vectors if self.layer is None else inputs.corpus.layers.get(self.layer)
        if not inputs.corpus.n_words:
            return np.zeros((0, self.n_rows), np.float32)
        if not isinstance(vectors, np.ndarray) or vectors.shape[1:] != (self.n_rows,):
            raise ValueError(f"this model needs vectors of length {self.n_rows} in the layer {self.layer!r}")
        return vectors.astype(np.float32, copy=False)

    def named(self, inputs: Inputs, attributes: Attributes, word: int) -> Iterator[tuple[str, int, float]]:
        return zip(self.row_names(), range(self.n_rows), self._vectors(inputs)[word].tolist(), strict=True)

    def row_names(self) -> Sequence[str]:
        return [f"{self.layer or 'vector'}[{row}]" for row in range(self.n_rows)]

    def with_rows(self, kept: Bools) -> None:
        return None

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return {"kind": "vectors", "size": self.n_rows, "layer": self.layer}, {}


def restored_source(facts: Mapping[str, Any], keys: Ints | None, scales: Floats | None) -> Source:
    if facts["kind"] == "templates":
        return TemplateSource(checked(facts["templates"]), FeatureIndex(keys))
    if facts["kind"] == "vectors":
        return VectorSource(facts["size"], facts["layer"], None if scales is None else scales.reshape(facts["size"]))
    check_strings(facts["names"])
    index = FeatureIndex(keys)
    named = dict(zip(index.find_names(facts["names"]).tolist(), facts["names"], strict=True))
    names = [named.get(row, "") for row in range(len(index))]
    return DictSource(index, names, None if scales is None else scales.reshape(len(index)))


def _scales(earlier: Floats | None, largest: Floats) -> Floats | None:
    """Powers of two, which divide exactly, that bring each feature that is too large to at most 1."""
    scales = np.ones(len(largest), np.float32)
    if earlier is not None:
        scales[: len(earlier)] = earlier
    too_large = largest > _LARGEST_VALUE * scales.astype(float)
    scales[too_large] = np.exp2(np.minimum(np.ceil(np.log2(largest[too_large])), 127))
    return None if (scales == 1).all() else scales


def _new_names(dicts: list[Any], offsets: Ints, rows: Ints, n_old: int) -> Iterator[str]:
    """The names of the rows from `n_old` on, which were numbered as they first occurred."""
    highest_before = np.maximum.accumulate(np.append(n_old - 1, rows))[:-1]
    places = np.flatnonzero(rows > highest_before)
    words = np.searchsorted(offsets, places, "right") - 1
    bounds = offsets_of(np.bincount(words)).tolist()
    within = (places - offsets[words]).tolist()
    for word in np.unique(words).tolist():
        names = [name for name, value in named_features(dicts[word]) if value]
        yield from (names[place] for place in within[bounds[word] : bounds[word + 1]])
