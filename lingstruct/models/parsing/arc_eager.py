"""The transition-based dependency parser."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral
from typing import ClassVar, Self

import numpy as np

from lingstruct._ext import arc_eager
from lingstruct.arrays import Floats, Ints, any_per_piece, shards_of
from lingstruct.corpus import Corpus, Labels
from lingstruct.errors import InputError
from lingstruct.features import state_templates
from lingstruct.features.states import StateProgram
from lingstruct.learn.losses import Loss
from lingstruct.learn.optimizer import Shapes
from lingstruct.models.learner import need_labels
from lingstruct.models.model import origins
from lingstruct.models.parsing.arcs import arc_mask, arc_offsets, arc_places, complete_trees, reachable
from lingstruct.models.parsing.derivations import MOVES, BeamObjective, Derivations
from lingstruct.models.parsing.parser import (
    ROOT,
    UNSPECIFIED,
    KnownHeads,
    Parser,
    Sentences,
    Treebank,
    without_overlong,
)
from lingstruct.runtime.storage import Stored
from lingstruct.runtime.threads import map_shards

MAX_BEAM = 1024

_BITS = range(8, 27)
_FORBIDDEN = -1e6  # the score of a move against a known head


@dataclass(kw_only=True, eq=False, repr=False)
class ArcEagerParser(Parser):
    """Builds a projective tree and its relations from left to right, keeping a beam of the best beginnings.

    It learns from full, partial or ambiguous heads; those of crossing arcs count as unknown.
    docs/parsing.md describes it, and docs/training.md lists the settings that it shares with other models.

    Args:
        beam_size: how many derivations are kept at each step. It can be changed after training.
        hash_bits: features are hashed into 2 ** hash_bits rows; by default 14 to 21, by the size of the data.

    Attributes:
        labels_: the relations, without `root`.
    """

    kind = "arc-eager parser"
    _default_epochs: ClassVar[int] = 10
    _default_rates: ClassVar[Mapping[str, float]] = {"adagrad": 0.1, "sgd": 0.05, "asgd": 0.05}
    _shard_size: ClassVar[int] = 2**15  # words times the size of the beam

    TEMPLATES: ClassVar[tuple[str, ...]] = state_templates.LEXICALIZED
    DELEXICALIZED_TEMPLATES: ClassVar[tuple[str, ...]] = state_templates.DELEXICALIZED
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = state_templates.CLUSTERS

    dropout: float = 0.1
    batch_size: int = 16
    beam_size: int = 8
    hash_bits: int | None = None

    def predict_top_k(
        self, sentences: Sentences, k: int, *, known: KnownHeads | None = None
    ) -> list[list[tuple[list[int], float]]]:
        """For each sentence, the heads of up to k trees with their probabilities within the beam, best first.

        The beam is widened to k if need be.
        """
        if not isinstance(k, Integral) or not 1 <= k <= MAX_BEAM:
            raise ValueError(f"k must be a whole number from 1 to {MAX_BEAM}; got {k!r}")
        treebank, width = self._whole(sentences, known), max(k, self._width())
        heads, _, scores = self._search(treebank.corpus, treebank if known is not None else None, width, width)
        words = np.repeat(np.arange(len(treebank.corpus)), treebank.corpus.lengths)
        if known is not None:
            ranks, wrong = np.nonzero((treebank.corpus.heads >= 0) & (heads != treebank.corpus.heads))
            scores[ranks, words[wrong]] = -np.inf
        totals = np.logaddexp.reduce(scores)
        return [
            [
                (heads[rank, start:end].tolist(), float(np.exp(scores[rank, s] - totals[s])))
                for rank in np.flatnonzero(scores[:, s] > -np.inf)[:k]
            ]
            for s, (start, end) in enumerate(pairwise(treebank.corpus.offsets))
        ]

    def explain(self, sentence: Sequence[object], position: int, head: int | None = None) -> list[tuple[str, float]]:
        """(feature, weight) for the move that attaches `sentence[position]` to its predicted head, or `head`."""
        corpus = self._with_arc(sentence, position, head)
        given = Treebank(corpus, *np.array([] if head is None else [(position, head)], int).reshape(-1, 2).T)
        search = self._derivations(corpus, given, self._width()).search(np.zeros(1, np.int64), self.weights_)
        move, label, places, positions, facts = search.decision(position + 1)
        attributes, reasons = self._attributes(corpus), []
        for template, place in zip(self._program.templates, places, strict=True):
            if place >= 0:
                name = self._program.describe(template, attributes, self.labels_, positions, facts)
                if template.labelled:
                    reasons.append((f"{name} -> {self.labels_[label]}", self.weights_["labels"][place]))
                else:
                    reasons.append((f"{name} -> {MOVES[move]}", self.weights_["moves"][place, move]))
        return sorted(((name, float(w)) for name, w in reasons if w), key=lambda reason: -abs(reason[1]))

    def _default_templates(self) -> Sequence[str]:
        templates = super()._default_templates()
        return state_templates.without_words(templates) if self.delexicalized else templates

    def _check_settings(self) -> None:
        if self.optimizer == "lbfgs":
            raise ValueError("L-BFGS needs a smooth loss, which beam search has not; use adagrad or asgd")
        super()._check_settings()

    def _width(self) -> int:
        if not isinstance(self.beam_size, Integral) or not 1 <= self.beam_size <= MAX_BEAM:
            raise ValueError(f"beam_size must be a whole number from 1 to {MAX_BEAM}; got {self.beam_size!r}")
        return int(self.beam_size)

    def _fit(
        self,
        treebank: Treebank,
        sample_weight: Sequence[float] | None,
        dev_score: Callable[[], float] | None,
        partial: bool,
    ) -> Self:
        with self._fitting(partial) as resume:
            treebank, sample_weight = without_overlong(treebank, sample_weight)
            corpus, observed = treebank.corpus, treebank.observed()
            need_labels(observed, "heads", resume)
            names = [name for name in corpus.deprels.names() if name != ROOT]
            if not resume:
                self._start(corpus)
                fitting = 21 if partial else min(max((16 * corpus.n_words).bit_length(), 14), 21)
                self._bits = fitting if self.hash_bits is None else self.hash_bits
            self.labels_: list[str] = list(dict.fromkeys(self.labels_ + names)) if resume else names or [UNSPECIFIED]
            self._compile()
            self._check_tags(corpus)
            self._train(self._beam_objective(treebank, sample_weight), dev_score, partial)
            self.record(origins(corpus), add=resume)
        return self

    def _beam_objective(self, treebank: Treebank, sample_weight: Sequence[float] | None) -> BeamObjective:
        corpus, loss = treebank.corpus, Loss.named(self.loss, self.latent)
        usable = reachable(treebank, True, self.n_threads)
        labels = corpus.deprels.mask(self.labels_)
        # A relation says little of an arc other than its own.
        labels[np.setdiff1d(treebank.words, usable.words)] = True
        labels[~labels.any(axis=1)] = True
        derivations = self._derivations(corpus, usable, self._width())
        derivations = replace(derivations, labels=labels, cost_weight=float(loss.cost_augmented))
        weights = np.ones(len(corpus), np.float32) if sample_weight is None else np.asarray(sample_weight, np.float32)
        return BeamObjective(derivations, loss, np.flatnonzero(treebank.observed()), weights)

    def _compile(self) -> None:
        """Checks all that the kernel trusts."""
        if not isinstance(self._bits, Integral) or self._bits not in _BITS:
            raise ValueError(f"hash_bits must be from {_BITS[0]} to {_BITS[-1]}; got {self._bits!r}")
        if not 1 <= len(self.labels_) <= arc_eager.LABEL_LIMIT:
            raise InputError(
                f"there are {len(self.labels_):,} different relations, but the limit is "
                f"{arc_eager.LABEL_LIMIT:,}; check the DEPREL column"
            )
        self._program: StateProgram = StateProgram(self.templates_, self._bits)

    def _shapes(self) -> Shapes:
        return arc_eager.table_shapes(self._bits)

    def _derivations(self, corpus: Corpus, known: Treebank | None, width: int) -> Derivations:
        keys = self._program.word_keys(self._attributes(corpus))
        arcs = None if known is None else arc_mask(known)
        return Derivations(corpus, self._program, keys, len(self.labels_), width, arcs, None, _FORBIDDEN)

    def _search(self, corpus: Corpus, known: Treebank | None, width: int, k: int) -> tuple[Ints, Ints, Floats]:
        """The heads and labels, (k, words), and the scores, (k, sentences), of the k best trees."""
        derivations = self._derivations(corpus, known, width)
        shards = shards_of(corpus.lengths * width, self._shard_size) or [np.zeros(0, np.int64)]
        found = map_shards(lambda shard: derivations.search(shard, self.weights_).best(k), shards, self.n_threads)
        heads, labels, scores = map(np.hstack, zip(*found, strict=True))
        return heads, labels, scores

    def _parse(self, corpus: Corpus, keep: set[str]) -> Corpus:
        known = reachable(Treebank.of(corpus), True, self.n_threads) if "heads" in keep else None
        [heads], [labels], _ = self._search(corpus, known, self._width(), 1)
        if known is not None and (missed := (corpus.heads >= 0) & (heads != corpus.heads)).any():
            # Crossing arcs are out of the search's reach. Take the nearest trees that have them.
            sentences = any_per_piece(missed, corpus.offsets)
            words, part = np.repeat(sentences, corpus.lengths), corpus.select(np.flatnonzero(sentences))
            gains = np.zeros(arc_offsets(part)[-1], np.float32)
            gains[arc_places(part, np.arange(part.n_words), heads[words])] = 1
            heads[words] = complete_trees(part, gains, True, self.n_threads)
        return corpus.replace(heads=heads, deprels=Labels.from_indices(labels, self.labels_))

    def _store(self, stored: Stored) -> None:
        super()._store(stored)
        stored.facts |= {"hash_bits": self._bits, "labels": self.labels_}

    def _restore(self, stored: Stored) -> None:
        self._bits, self.labels_ = stored.facts["hash_bits"], stored.facts["labels"]
        super()._restore(stored)
        self._compile()
