"""The layers that a corpus can have: what each holds, where CoNLL-U keeps it, and how it is scored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints
from lingstruct.corpus.column import Column, Label, Labels
from lingstruct.corpus.features import NO_FEATURES, OTHERS, common_features, format_bundle, sorted_bundle

UNKNOWN_HEAD = -1


class Tags:
    """Labels whose cell is `NOUN`, `NOUN|VERB` for either, or `_` for unknown."""

    def column(self, values: Labels | Iterable[Label]) -> Labels:
        """A layer from what a user gives: a column, or an item for each word."""
        if isinstance(values, Labels):
            return values
        return Labels.from_labels(values.tolist() if isinstance(values, Column) else values)

    def unknown(self, n_words: int) -> Labels:
        return Labels.unknown(n_words)

    def known(self, column: Labels) -> Bools:
        return column.known()

    def concatenate(self, columns: Sequence[Labels]) -> Labels:
        return Labels.concatenate(columns)

    def take(self, column: Labels, words: Ints) -> Labels:
        return column.take(words)

    def parse(self, cells: Column[str]) -> Labels:
        return Labels.merged(cells.ids, map(self.parse_cell, cells.values))

    def cells(self, column: Labels) -> Column[str]:
        return column.compact().map(self.cell)

    def parse_cell(self, cell: str) -> frozenset[str]:
        return frozenset(map(str.strip, cell.split("|"))) - {"_", ""}

    def cell(self, labels: frozenset[str]) -> str:
        return "|".join(sorted(labels)) or "_"


class Strings(Tags):
    """Labels that may hold any character, so that a cell is one label. An ambiguous word is written as unknown."""

    def parse_cell(self, cell: str) -> frozenset[str]:
        cell = cell.strip()
        return frozenset() if cell in ("_", "") else frozenset([cell])

    def cell(self, labels: frozenset[str]) -> str:
        return min(labels) if len(labels) == 1 else "_"

    def cells(self, column: Labels) -> Column[str]:
        column = column.compact()
        if set(map(len, column.values)) == {1}:  # lemmas are many, and this takes no Python call for each
            return Column(column.ids, list(chain.from_iterable(column.values)))
        return column.map(self.cell)


class Bundles(Tags):
    """Sets of morphological features. An ambiguous word is written as a partial bundle of what is sure."""

    def column(self, values: Labels | Iterable[Label]) -> Labels:
        given = super().column(values)
        if given is values:
            return given
        return Labels.merged(given.ids, (frozenset(map(sorted_bundle, bundles)) for bundles in given.values))

    def parse_cell(self, cell: str) -> frozenset[str]:
        return frozenset([sorted_bundle(cell)]) - {NO_FEATURES}

    def cell(self, labels: frozenset[str]) -> str:
        if len(labels) == 1:
            return min(labels)
        return format_bundle(common_features(labels), partial=True) if labels else NO_FEATURES

    @staticmethod
    def with_featureless(feats: Labels, tagged: Bools, offsets: Ints) -> Labels:
        """A file writes `_` both for no features and for unknown ones. It means none for a word that is `tagged`
        in a sentence where another word has features."""
        known = feats.known()
        annotated = np.repeat(np.diff(np.append(0, np.cumsum(known))[offsets]) > 0, np.diff(offsets))
        ids = np.where(~known & tagged & annotated, len(feats.values), feats.ids)
        return Labels.merged(ids, [*(bundles - {OTHERS} for bundles in feats.values), frozenset([NO_FEATURES])])


class Heads:
    """As in CoNLL-U: counted from 1 within the sentence, with 0 for the root. -1 is unknown."""

    def column(self, values: Iterable[int | None]) -> Ints:
        if not isinstance(values, np.ndarray) or values.dtype == object:
            values = np.array([UNKNOWN_HEAD if head is None else head for head in values])
        if values.ndim != 1 or (values.size and values.dtype.kind not in "iu"):
            raise TypeError("a head must be a whole number or None")
        return values.astype(np.int32, copy=False)

    def unknown(self, n_words: int) -> Ints:
        return np.full(n_words, UNKNOWN_HEAD, np.int32)

    def known(self, column: Ints) -> Bools:
        return column >= 0

    def concatenate(self, columns: Sequence[Ints]) -> Ints:
        return np.concatenate(columns)

    def take(self, column: Ints, words: Ints) -> Ints:
        return column[words]


class Vectors:
    """(words, dimensions) floats, such as an encoder gives. Unknown vectors have no dimensions."""

    def column(self, values: Any) -> Floats:
        vectors = np.asarray(values)
        if vectors.ndim != 2:
            raise ValueError(f"vectors must have the shape (words, dimensions); got {vectors.shape}")
        return vectors if vectors.dtype.kind == "f" else vectors.astype(np.float32)

    def unknown(self, n_words: int) -> Floats:
        return np.zeros((n_words, 0), np.float32)

    def known(self, column: Floats) -> Bools:
        return np.full(len(column), column.shape[1] > 0)

    def concatenate(self, columns: Sequence[Floats]) -> Floats:
        filled = [column for column in columns if len(column)] or columns[:1]
        if len(sizes := {column.shape[1] for column in filled}) > 1:
            raise ValueError(f"cannot join corpora whose vectors have {sorted(sizes)} dimensions")
        return np.concatenate(filled)

    def take(self, column: Floats, words: Ints) -> Floats:
        return column[words]


@dataclass(frozen=True)
class Layer:
    """A kind of annotation, with a value for each word.

    Args:
        name: as in `corpus.layer(name)`, `replace`, `keep`, and a stage's `reads` and `writes`.
        syntax: `Tags()`, `Strings()`, `Bundles()`, `Heads()` or `Vectors()`.
        field: its CoNLL-U field, if files hold it.
        key: its name within the field MISC.
        metric: what `evaluate` calls its score.
    """

    name: str
    syntax: Any
    field: str | None = None
    key: str | None = None
    metric: str | None = None


LAYERS: dict[str, Layer] = {}


def register(layer: Layer) -> None:
    """Lets corpora hold the layer, CoNLL-U files keep it, `Tagger(layer=...)` predict it and `evaluate` score it."""
    if (layer.field == "MISC") != (layer.key is not None):
        raise ValueError("a layer in the field MISC needs a key, and no other has one")
    for other in LAYERS.values():
        if other.name != layer.name and layer.field and (other.field, other.key) == (layer.field, layer.key):
            raise ValueError(f"{layer.key or layer.field} already holds the layer {other.name}")
    LAYERS[layer.name] = layer


def named(name: str) -> Layer:
    if name not in LAYERS:
        raise ValueError(f"there is no layer {name!r}; the layers are {', '.join(LAYERS)}")
    return LAYERS[name]


def syntax_of(name: str, column: object) -> Any:
    """Also of a layer that is not registered, which holds vectors or else tags."""
    if name in LAYERS:
        return LAYERS[name].syntax
    return Vectors() if isinstance(column, np.ndarray) and column.dtype.kind == "f" else Tags()


register(Layer("lemmas", Strings(), "LEMMA", metric="lemmas"))
register(Layer("upos", Tags(), "UPOS", metric="upos"))
register(Layer("xpos", Strings(), "XPOS", metric="xpos"))
register(Layer("feats", Bundles(), "FEATS", metric="ufeats"))
register(Layer("heads", Heads(), "HEAD", metric="uas"))
register(Layer("deprels", Tags(), "DEPREL", metric="las"))
register(Layer("entities", Tags(), "MISC", key="NE", metric="entities"))
register(Layer("vectors", Vectors()))
