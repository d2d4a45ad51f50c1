"""A small neural network over word vectors, whose outputs are scores of labels or of arcs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from numbers import Integral
from typing import Any, Self

import numpy as np

from lingstruct.arrays import Floats, Ints, offsets_of
from lingstruct.corpus import Corpus
from lingstruct.errors import InputError
from lingstruct.features.gradient import Gradients
from lingstruct.features.matrices import Dropout, items_of
from lingstruct.runtime.storage import Stored, check_strings

Backward = Callable[[Floats, Gradients], None]

_FIRST, _SECOND, _OUTPUT = TABLES = "network first", "network second", "network output"

# Weights count for this much, so that the steps which suit sparse features suit these too.
_GAIN = 0.06
_MOST_HIDDEN = 4096
_SAMPLE = 20_000  # words, for the vectors' mean and spread

_RANK = 128
_DISTANCES = np.array([-20, -10, -6, -4, -3, -2, -1, 1, 2, 3, 4, 5, 7, 11, 21])
_N_BUCKETS = len(_DISTANCES) + 1
# A word's outputs for arcs: as a dependent and as a head, each a vector and a score by distance; and as the root.
_QUERY, _KEY, _AS_DEPENDENT, _AS_HEAD, _AS_ROOT = (
    slice(*bounds) for bounds in pairwise(np.cumsum([0, _RANK, _RANK, _N_BUCKETS, _N_BUCKETS, 1]).tolist())
)
ARC_OUTPUTS: int = _AS_ROOT.stop


@dataclass(frozen=True, eq=False)
class Network:
    """Two rectified layers. The first reads a word's vector; the second reads the first, at the word and its context.

    It is fitted state without the weights, which lie beside those of the sparse features.

    Attributes:
        layers: the layers of a corpus that hold the vectors.
        context: each is "previous", "next", or the name of an anchor such as a word's head.
        mean, spread: of each dimension in the first training data, by which the vectors are standardized.
    """

    layers: Sequence[str]
    hidden: int
    context: Sequence[str]
    mean: Floats
    spread: Floats

    @classmethod
    def blank(
        cls, corpus: Corpus, layers: Sequence[str], hidden: int, context: Sequence[str] = ("previous", "next")
    ) -> Self:
        if not (isinstance(hidden, Integral) and 1 <= hidden <= _MOST_HIDDEN):
            raise ValueError(f"`hidden` must be a whole number from 0 to {_MOST_HIDDEN}; got {hidden!r}")
        sample = _vectors(corpus, layers)[:: corpus.n_words // _SAMPLE + 1].astype(np.float32)
        if not len(sample):
            raise InputError("the training data has no sentences to learn from")
        spread = sample.std(axis=0)
        spread = np.maximum(spread, max(float(np.median(spread)) / 4, 1e-6))
        return cls(list(layers), int(hidden), list(context), sample.mean(axis=0), spread)

    def shapes(self, n_outputs: int) -> dict[str, tuple[int, ...]]:
        """The last row of each table is its bias."""
        return {
            _FIRST: (len(self.mean) + 1, self.hidden),
            _SECOND: (self.hidden * (len(self.context) + 1) + 1, self.hidden),
            _OUTPUT: (self.hidden + 1, n_outputs),
        }

    def first_weights(self, n_outputs: int, seed: int) -> dict[str, Floats]:
        rng, sizes = np.random.default_rng(seed), {_FIRST: 0.5, _SECOND: 0.5, _OUTPUT: 0.5}
        return {
            table: rng.standard_normal(shape, np.float32) * np.float32(sizes[table] / _GAIN / shape[0] ** 0.5)
            for table, shape in self.shapes(n_outputs).items()
        }

    def word_term(self, corpus: Corpus, anchors: Mapping[str, Ints] | None = None) -> "WordTerm":
        """Scores of labels. An anchor gives each word a position in its sentence, counted from 1."""
        vectors = _vectors(corpus, self.layers) if corpus.n_words else np.zeros((0, len(self.mean)), np.float32)
        if vectors.shape[1] != len(self.mean):
            raise InputError(f"this model reads vectors of length {len(self.mean)}, but these have {vectors.shape[1]}")
        sentences = corpus.sentence_of_word
        own = np.arange(1, corpus.n_words + 1) - corpus.offsets[sentences]
        places = {"previous": own - 1, "next": own + 1, **(anchors or {})}
        inside = [(places[name] > 0) & (places[name] <= corpus.lengths[sentences]) for name in self.context]
        steps = [np.where(there, places[name] - own, 0) for name, there in zip(self.context, inside, strict=True)]
        return WordTerm(self, vectors, corpus.offsets, steps)

    def arc_term(self, corpus: Corpus) -> "ArcTerm":
        """Scores of arcs, from a network with `ARC_OUTPUTS` outputs."""
        return ArcTerm(self.word_term(corpus))

    def store(self, stored: Stored) -> None:
        stored.facts["network"] = {"layers": self.layers, "hidden": self.hidden, "context": self.context}
        stored.arrays |= {"network mean": self.mean, "network spread": self.spread}

    @classmethod
    def restored(cls, stored: Stored) -> Self | None:
        if (facts := stored.facts.get("network")) is None:
            return None
        check_strings(facts["layers"], facts["context"])
        mean = stored.arrays["network mean"].ravel()
        return cls(
            facts["layers"],
            facts["hidden"],
            facts["context"],
            mean,
            stored.arrays["network spread"].reshape(mean.shape),
        )


@dataclass(frozen=True, eq=False)
class WordTerm:
    """The network's outputs for a corpus. `steps` lead from each word to those of its context; 0 leads nowhere."""

    network: Network
    vectors: Floats
    offsets: Ints
    steps: list[Ints]
    argument = "emissions"

    def score(
        self, sentences: Ints, weights: Mapping[str, Floats], scale: float, dropout: Dropout
    ) -> tuple[Floats, Backward]:
        words, size = items_of(self.offsets, sentences), self.network.hidden
        first, second, output = (_Dense(table, np.asarray(weights[table]), scale) for table in TABLES)
        rng = np.random.default_rng(dropout.seed)

        def dropped(values: Floats) -> Floats:
            if dropout.rate:
                values *= rng.integers(256, size=values.shape, dtype=np.uint8) >= round(256 * dropout.rate)
                values *= np.float32(dropout.scale)
            return values

        inputs = self.vectors[words].astype(np.float32, copy=False)
        inputs -= self.network.mean
        inputs /= self.network.spread
        below = dropped(np.maximum(first.forward(dropped(inputs)), 0))
        steps = [step[words] for step in self.steps]
        links = [(np.flatnonzero(step), np.flatnonzero(step) + step[step != 0]) for step in steps]
        around = np.zeros((len(words), len(links) + 1, size), np.float32)
        around[:, 0] = below
        for place, (readers, read) in enumerate(links, 1):
            around[readers, place] = below[read]
        above = dropped(np.maximum(second.forward(around.reshape(len(words), second.n_inputs)), 0))
        scores = output.forward(below + above)

        def backward(score_gradient: Floats, gradients: Gradients) -> None:
            kept = np.float32(dropout.scale)
            of_sum = output.backward(score_gradient.astype(np.float32, copy=False), gradients)
            of_around = second.backward(of_sum * (above > 0) * kept, gradients).reshape(around.shape)
            of_below = of_sum + of_around[:, 0]
            for place, (readers, read) in enumerate(links, 1):
                _add_rows(of_below, read, of_around[readers, place])
            first.accumulate(of_below * (below > 0) * kept, gradients)

        return scores, backward


@dataclass(frozen=True, eq=False)
class ArcTerm:
    """An arc's score is the product of a vector from each end, and what each end thinks of their distance."""

    words: WordTerm
    argument = "scores"

    def score(
        self, sentences: Ints, weights: Mapping[str, Floats], scale: float, dropout: Dropout
    ) -> tuple[Floats, Backward]:
        outputs, backward_from_words = self.words.score(sentences, weights, scale, dropout)
        lengths = self.words.offsets[sentences + 1] - self.words.offsets[sentences]
        word_offsets, arc_offsets = offsets_of(lengths).tolist(), offsets_of((lengths + 1) ** 2).tolist()
        spans = [
            (slice(*words), slice(*arcs), words[1] - words[0])
            for words, arcs in zip(pairwise(word_offsets), pairwise(arc_offsets), strict=True)
        ]
        scores, shrink = np.zeros(arc_offsets[-1], np.float32), np.float32(_RANK**-0.5)
        for words, arcs, n in spans:
            own, matrix, (by_head, by_dependent) = outputs[words], scores[arcs].reshape(n + 1, n + 1), _buckets(n)
            matrix[0, 1:] = own[:, _AS_ROOT.start]
            matrix[1:, 1:] = own[:, _KEY] @ own[:, _QUERY].T * shrink
            matrix[1:, 1:] += own[:, _AS_HEAD].take(by_head) + own[:, _AS_DEPENDENT].take(by_dependent)

        def backward(score_gradient: Floats, gradients: Gradients) -> None:
            of_outputs = np.zeros_like(outputs)
            for words, arcs, n in spans:
                own, of_own, of_matrix = outputs[words], of_outputs[words], score_gradient[arcs].reshape(n + 1, n + 1)
                between = of_matrix[1:, 1:]
                of_own[:, _AS_ROOT.start] = of_matrix[0, 1:]
                of_own[:, _KEY] = between @ own[:, _QUERY] * shrink
                of_own[:, _QUERY] = between.T @ own[:, _KEY] * shrink
                for columns, cells in zip((_AS_HEAD, _AS_DEPENDENT), _buckets(n), strict=True):
                    sums = np.bincount(cells.ravel(), between.ravel(), n * _N_BUCKETS)
                    of_own[:, columns] = sums.reshape(n, _N_BUCKETS)
            backward_from_words(of_outputs, gradients)

        return scores, backward


class _Dense:
    """One use of a table of weights, which remembers its inputs for the gradient."""

    def __init__(self, table: str, weights: Floats, scale: float):
        self.table, self.weights, self.n_inputs = table, weights, len(weights) - 1
        self.gain = np.float32(_GAIN * scale)

    def forward(self, inputs: Floats) -> Floats:
        self.inputs = inputs
        outputs: Floats = inputs @ self.weights[:-1]
        outputs += self.weights[-1]
        outputs *= self.gain
        return outputs

    def accumulate(self, of_outputs: Floats, gradients: Gradients) -> None:
        of_outputs, gradient = of_outputs * np.float32(_GAIN), np.empty_like(self.weights)
        np.matmul(self.inputs.T, of_outputs, out=gradient[:-1])
        gradient[-1] = of_outputs.sum(axis=0)
        gradients[self.table].add_dense(gradient)

    def backward(self, of_outputs: Floats, gradients: Gradients) -> Floats:
        """Adds the weights' gradient, and returns that of the inputs."""
        self.accumulate(of_outputs, gradients)
        return (of_outputs * self.gain) @ self.weights[:-1].T


def _vectors(corpus: Corpus, layers: Sequence[str]) -> Floats:
    found: list[Any] = [corpus.layers.get(layer) for layer in layers]
    for layer, vectors in zip(layers, found, strict=True):
        if not isinstance(vectors, np.ndarray) or vectors.ndim != 2 or not vectors.shape[1]:
            remedy = "put the model in a Pipeline with an Encoder, or give it `Encoder().annotate(corpus)`"
            raise InputError(f"this model reads the layer {layer!r}, but the text has no vectors there; {remedy}")
    joined: Floats = found[0] if len(found) == 1 else np.hstack(found)
    return joined


def _add_rows(target: Floats, rows: Ints, values: Floats) -> None:
    """`np.add.at`, at the speed of indexing."""
    while len(rows):
        distinct, first = np.unique(rows, return_index=True)
        target[distinct] += values[first]
        rows, values = np.delete(rows, first), np.delete(values, first, axis=0)


@lru_cache(maxsize=128)
def _buckets(n: int) -> tuple[Ints, Ints]:
    """For each [head, dependent] of n words, its cell in a (words, distances) table, for either end."""
    places = np.arange(n)
    buckets = np.digitize(places[:, None] - places, _DISTANCES)
    return places[:, None] * _N_BUCKETS + buckets, places * _N_BUCKETS + buckets
