"""Beam search through the arc-eager derivations of a corpus's sentences, and the loss that trains it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from numbers import Integral
from typing import NamedTuple, Self, TypeVar

import numpy as np

from lingstruct._ext import arc_eager
from lingstruct.arrays import Bools, Floats, Ints, shards_of, take_pieces
from lingstruct.corpus import Corpus
from lingstruct.corpus.arcs import arc_offsets, locate
from lingstruct.errors import InputError
from lingstruct.features.gradient import Gradients
from lingstruct.features.matrices import Dropout, SparseMatrix, items_of
from lingstruct.features.states import StateProgram, WordKeys, mirrored_words
from lingstruct.learn.lattice import NO_DROPOUT, Weights
from lingstruct.learn.losses import Loss
from lingstruct.learn.optimizer import Shapes
from lingstruct.models.parsing.arcs import arc_mask
from lingstruct.models.parsing.state import ParserState
from lingstruct.models.parsing.treebank import Treebank
from lingstruct.runtime.storage import Stored
from lingstruct.runtime.tables import Quantized, as_kept
from lingstruct.runtime.threads import map_shards

Result = TypeVar("Result")

MOVES = ("shift", "reduce", "left-arc", "right-arc")

_MARKING = ("case", "mark")  # the relations of the words that templates reach by `m`
_BITS = range(8, 27)
_SHARD_SIZE = 2**15  # words times the size of the beam
_FORBIDDEN = -1e6  # the score of a move against a known head

_compiled = lru_cache(StateProgram)


@dataclass(frozen=True, eq=False)
class BeamState(ParserState):
    """
    Attributes:
        margin: that of the beam in training, or None if it had none.
        version: in format 1 the table of labels was half as large, and the templates were summed in their order.
    """

    backward: bool = False
    margin: float | None = None
    version: int = 2

    @cached_property
    def program(self) -> StateProgram:
        """The compiled templates, once all that the kernel trusts is checked."""
        if not 1 <= len(self.labels) <= arc_eager.LABEL_LIMIT:
            raise InputError(
                f"there are {len(self.labels):,} different relations, but the limit is "
                f"{arc_eager.LABEL_LIMIT:,}; check the DEPREL column"
            )
        return _compiled(tuple(self.templates), *self._bits(), grouped=self.version > 1, backward=self.backward)

    @cached_property
    def marking(self) -> Bools:
        return np.array([label.partition(":")[0] in _MARKING for label in self.labels])

    def shapes(self) -> Shapes:
        return arc_eager.table_shapes(*self._bits())

    def _bits(self) -> tuple[int, int]:
        if not isinstance(self.bits, Integral) or self.bits not in _BITS:
            raise ValueError(f"hash_bits must be from {_BITS[0]} to {_BITS[-1]}; got {self.bits!r}")
        return self.bits, self.bits + 1 if self.version > 1 else self.bits

    def store(self, stored: Stored) -> None:
        super().store(stored)
        stored.facts |= {"backward": self.backward, "margin": self.margin, "version": self.version}

    @classmethod
    def restored(cls, stored: Stored) -> Self:
        state = super().restored(stored)
        if "version" not in stored.facts:
            state = replace(state, version=1)
        else:
            facts, margin = stored.facts, stored.facts["margin"]
            if margin is not None and not margin >= 0:
                raise ValueError("its beam has a margin below 0")
            state = replace(state, backward=bool(facts["backward"]), margin=margin, version=facts["version"])
        _ = state.program
        return state


class Trees(NamedTuple):
    """The k best of each sentence: heads and labels are (k, words), and scores (k, sentences), -inf past the last."""

    heads: Ints
    labels: Ints
    scores: Floats


@dataclass(eq=False)
class Derivations:
    """A backward parser searches the mirror images of the sentences, which only `arcs` shows to the outside.

    Attributes:
        margin: how far a derivation may be behind the best and stay in the beam.
        arcs: those that agree with what is known, as `arc_mask` gives them. labels: (words, labels), likewise.
        cost_weight: what each move against those adds to a derivation's score.
    """

    state: BeamState
    corpus: Corpus
    keys: WordKeys
    width: int
    margin: float
    arcs: Bools | None = None
    labels: Bools | None = None
    cost_weight: float = _FORBIDDEN

    @classmethod
    def of(cls, state: BeamState, corpus: Corpus, known: Treebank | None, width: int, margin: float | None) -> Self:
        if known is not None and state.backward:
            lengths = corpus.lengths[locate(corpus, known.words)[0]]
            known = Treebank(corpus, mirrored_words(corpus.lengths)[known.words], _mirrored(known.heads, lengths))
        keys, arcs = state.program.word_keys(state.attributes(corpus)), None if known is None else arc_mask(known)
        return cls(state, corpus, keys, width, np.inf if margin is None else margin, arcs)

    def map(self, function: Callable[[Ints], Result], n_threads: int | None) -> list[Result]:
        """The function of one or more runs of sentences, in order."""
        if self.corpus.n_words * self.width <= _SHARD_SIZE:
            return [function(np.arange(len(self.corpus)))]
        return list(map_shards(function, shards_of(self.corpus.lengths * self.width, _SHARD_SIZE), n_threads))

    def best(self, k: int, n_threads: int | None) -> Trees:
        shards = self.map(lambda sentences: self._best(sentences, k, None), n_threads)
        return Trees(*map(np.hstack, zip(*shards, strict=True)))

    def best_with_labels(self, sentences: Ints) -> tuple[Trees, Floats]:
        """The best trees of a run of sentences, and the score of every label on their arcs, (words, labels)."""
        offsets = self.corpus.offsets
        n_words = offsets[sentences[-1] + 1] - offsets[sentences[0]] if len(sentences) else 0
        scores = np.empty((n_words, len(self.state.labels)), np.float32)
        trees = self._best(sentences, 1, scores)
        return trees, scores[mirrored_words(self.corpus.lengths[sentences])] if self.state.backward else scores

    def reasons(self, word: int) -> list[tuple[str, float]]:
        """The features and weights of the step that attaches a word, in the best tree of the first sentence."""
        state, program = self.state, self.state.program
        position = self.corpus.n_words - word if state.backward else word + 1
        move, label, places, facts = self.search(np.zeros(1, np.int64), state.weights).decision(position)
        attributes, reasons = state.attributes(self.corpus), []
        moves, labels = state.weights["moves"], state.weights["labels"]
        for template, place in zip(program.templates, places, strict=True):
            name = program.describe(template, attributes, state.labels, facts)
            if not template.labelled:
                reasons.append((f"{name} -> {MOVES[move]}", float(moves[place, move])))
            elif label is not None:
                reasons.append((f"{name} -> {state.labels[label]}", float(labels[place + label])))
        return reasons

    def search(
        self, sentences: Ints, weights: Weights, scale: float = 1.0, dropout: Dropout = NO_DROPOUT
    ) -> arc_eager.Lesson:
        lengths, labels = self.corpus.lengths.take(sentences).astype(np.int64, copy=False), None
        if self.labels is not None:
            words = items_of(self.corpus.offsets, sentences)
            labels = self.labels[words[mirrored_words(lengths)] if self.state.backward else words]
        scale *= dropout.scale
        return arc_eager.Lesson(
            self.state.program.code,
            self.keys.select(sentences, lengths),
            lengths,
            _table(as_kept(weights, "moves"), scale),
            _table(as_kept(weights, "labels"), scale),
            self.state.marking,
            self.width,
            self.margin,
            None if self.arcs is None else take_pieces(self.arcs, self._arc_offsets, sentences),
            labels,
            self.cost_weight,
            dropout.rate,
            dropout.seed,
        )

    @cached_property
    def _arc_offsets(self) -> Ints:
        return arc_offsets(self.corpus)

    def _best(self, sentences: Ints, k: int, label_scores: Floats | None) -> Trees:
        heads, labels, scores = self.search(sentences, self.state.weights).best(k, label_scores)
        if not self.state.backward:
            return Trees(heads, labels, scores)
        lengths = self.corpus.lengths[sentences]
        words = mirrored_words(lengths)
        return Trees(_mirrored(heads[:, words], np.repeat(lengths, lengths)), labels[:, words], scores)


def _mirrored(heads: Ints, lengths: Ints) -> Ints:
    return np.where(heads > 0, lengths + 1 - heads, 0).astype(np.int32)


def _table(table: Quantized | Floats, scale: float) -> tuple[Floats | Ints, float]:
    if isinstance(table, Quantized):
        return table.codes, table.step * scale
    return np.ascontiguousarray(table, np.float32), scale


@dataclass(frozen=True)
class BeamObjective:
    """The loss with early update over the sentences numbered in `examples`. The beam stands for all trees."""

    derivations: Derivations
    loss: Loss
    examples: Ints
    sentence_weights: Floats

    @cached_property
    def sizes(self) -> Ints:
        return self.derivations.corpus.lengths[self.examples] * self.derivations.width

    def differentiate(
        self, sentences: Ints, weights: Weights, scale: float, dropout: Dropout
    ) -> tuple[float, Callable[[Gradients], None]]:
        sentences = self.examples[sentences]
        loss, moves, labels = self.derivations.search(sentences, weights, scale, dropout).differentiate(
            self.loss.hard_search, self.loss.hard_latent, self.sentence_weights[sentences]
        )

        def add_gradient(gradients: Gradients) -> None:
            for name, (offsets, places, values) in ("moves", moves), ("labels", labels):
                SparseMatrix(offsets, places, None, dropout.scale).accumulate(values, gradients[name])

        return loss, add_gradient
