"""The transition-based dependency parser."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from numbers import Integral
from operator import attrgetter
from typing import ClassVar, Self

import numpy as np

from lingstruct._ext import arc_eager
from lingstruct.arrays import Floats, Ints, any_per_piece, shards_of
from lingstruct.corpus import Column, Corpus, Labels
from lingstruct.corpus.arcs import arc_offsets, arc_places, candidate_arcs
from lingstruct.errors import InputError
from lingstruct.features import state_templates
from lingstruct.features.states import StateProgram
from lingstruct.learn.losses import Loss
from lingstruct.learn.observations import Constraints
from lingstruct.learn.training import Trainer
from lingstruct.models.model import origins
from lingstruct.models.parsing.arcs import arc_mask, complete_trees, learnable, reachable
from lingstruct.models.parsing.derivations import MOVES, BeamObjective, Derivations
from lingstruct.models.parsing.parser import ROOT, UNSPECIFIED, Parser, ParserState
from lingstruct.models.parsing.treebank import Examples, KnownHeads, Sentences, Treebank
from lingstruct.models.settings import check_shapes, with_shared_settings
from lingstruct.runtime.storage import Stored
from lingstruct.runtime.threads import map_shards

MAX_BEAM = 1024

_RATES = {"adagrad": 0.1, "sgd": 0.05, "asgd": 0.05}
_SHARD_SIZE = 2**15  # words times the size of the beam
_BITS = range(8, 27)
_FORBIDDEN = -1e6  # the score of a move against a known head


@with_shared_settings
@dataclass(kw_only=True, eq=False, repr=False)
class ArcEagerParser(Parser):
    """Builds a projective tree and its relations from left to right, keeping a beam of the best beginnings.

    It learns from full, partial or ambiguous heads; those of crossing arcs count as unknown. From probabilities
    or a target such as `Teacher`, it learns their likeliest tree.

    Args:
        beam_size: how many derivations are kept at each step. It can be changed after training.
        hash_bits: features are hashed into 2 ** hash_bits rows; by default 14 to 21, by the size of the data.
        delexicalized: whether the default templates leave out the words, for transfer to other languages.
        (shared settings)

    Attributes:
        labels_: the relations, without `root`.
        state_: all that was learnt.
        weights_, templates_, lexicons_: its tables of weights, and the features that it was trained with.
        history_: the loss, and the dev score if any, at each test during the last training.
    """

    kind = "arc-eager parser"

    TEMPLATES: ClassVar[tuple[str, ...]] = state_templates.LEXICALIZED
    DELEXICALIZED_TEMPLATES: ClassVar[tuple[str, ...]] = state_templates.DELEXICALIZED
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = state_templates.CLUSTERS

    beam_size: int = 8

    labels_ = property(attrgetter("state_.labels"))

    def predict_top_k(
        self, sentences: Sentences, k: int, *, known: KnownHeads | None = None
    ) -> list[list[tuple[list[int], float]]]:
        """For each sentence, the heads of up to k trees with their probabilities within the beam, best first.

        The beam is widened to k if need be.
        """
        if not isinstance(k, Integral) or not 1 <= k <= MAX_BEAM:
            raise ValueError(f"k must be a whole number from 1 to {MAX_BEAM}; got {k!r}")
        treebank, width = self._whole(sentences, known), max(k, self._width())
        heads, _, scores = self._search(self.state_, treebank.corpus, None if known is None else treebank, width, width)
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

    def predict_marginals(self, sentences: Sentences, *, known: KnownHeads | None = None) -> list[Floats]:
        """For each sentence, the probability of each arc within the beam: [head, dependent], with the root at 0."""
        matrices = []
        for ranked in self.predict_top_k(sentences, self._width(), known=known):
            n = len(ranked[0][0]) if ranked else 0
            matrix = np.zeros((n + 1, n + 1), np.float32)
            for heads, chance in ranked:
                matrix[heads, range(1, n + 1)] += chance
            matrices.append(matrix)
        return matrices

    def explain(self, sentence: Sequence[object], position: int, head: int | None = None) -> list[tuple[str, float]]:
        """(feature, weight) for the move that attaches `sentence[position]` to its predicted head, or `head`."""
        corpus = self._with_arc(sentence, position, head)
        given = Treebank(corpus, *np.array([] if head is None else [(position, head)], int).reshape(-1, 2).T)
        search = _derivations(self.state_, corpus, given, self._width()).search(np.zeros(1, np.int64), self.weights_)
        move, label, places, positions, facts = search.decision(position + 1)
        attributes, program, reasons = self.state_.attributes(corpus), _program(self.state_), []
        for template, place in zip(program.templates, places, strict=True):
            if place >= 0:
                name = program.describe(template, attributes, self.labels_, positions, facts)
                if template.labelled:
                    reasons.append((f"{name} -> {self.labels_[label]}", self.weights_["labels"][place]))
                else:
                    reasons.append((f"{name} -> {MOVES[move]}", self.weights_["moves"][place, move]))
        return sorted(((name, float(w)) for name, w in reasons if w), key=lambda reason: -abs(reason[1]))

    def trainer(self) -> Trainer:
        """The training settings, with those that are None resolved."""
        return Trainer.of(self, rates=_RATES)

    def _width(self) -> int:
        if not isinstance(self.beam_size, Integral) or not 1 <= self.beam_size <= MAX_BEAM:
            raise ValueError(f"beam_size must be a whole number from 1 to {MAX_BEAM}; got {self.beam_size!r}")
        return int(self.beam_size)

    def _fit(self, examples: Examples, dev: Treebank | None, one_pass: bool) -> Self:
        if self.optimizer == "lbfgs":
            raise ValueError("L-BFGS needs a smooth loss, which beam search has not; use adagrad or asgd")
        if examples.relations is not None:
            raise TypeError(f"an ArcEagerParser cannot learn relations from {type(examples.relations).__name__}")
        trainer, treebank, resume = self.trainer(), _heads_to_learn(examples), self._resumes(one_pass)
        corpus = treebank.corpus
        bits = 21 if one_pass else min(max((16 * corpus.n_words).bit_length(), 14), 21)
        state = self.state_ if resume else self._blank_state(examples, bits)
        if self.delexicalized and self.templates is None and not resume:
            state = replace(state, templates=list(dict.fromkeys(state_templates.without_words(state.templates))))
        names = [name for name in corpus.deprels.names() if name != ROOT]
        state = replace(state, labels=list(dict.fromkeys(state.labels + names)) or [UNSPECIFIED])
        objective = self._objective(state, treebank, examples.sample_weight)
        shapes, optimizer = arc_eager.table_shapes(state.bits), self.take_optimizers().get("moves")
        training = self._train(trainer, state, objective, shapes, examples, dev, one_pass, optimizer)
        self.state_, self.history_ = replace(state, weights=training.weights), training.history
        self.optimizers_ = {"moves": training.optimizer} if one_pass else {}
        self.record(origins(corpus, examples.target), add=resume)
        return self

    def _objective(
        self, state: ParserState, treebank: Treebank, sample_weight: Sequence[float] | None
    ) -> BeamObjective:
        corpus, loss = treebank.corpus, Loss.named(self.loss, self.latent)
        usable = learnable(treebank, True, self.n_threads)
        labels = corpus.deprels.mask(state.labels)
        # A relation says little of an arc other than its own.
        labels[np.setdiff1d(treebank.words, usable.words)] = True
        labels[~labels.any(axis=1)] = True
        derivations = _derivations(state, corpus, usable, self._width())
        derivations = replace(derivations, labels=labels, cost_weight=float(loss.cost_augmented))
        weights = np.ones(len(corpus), np.float32) if sample_weight is None else np.asarray(sample_weight, np.float32)
        return BeamObjective(derivations, loss, np.flatnonzero(treebank.observed()), weights)

    def _search(
        self, state: ParserState, corpus: Corpus, known: Treebank | None, width: int, k: int
    ) -> tuple[Ints, Ints, Floats]:
        """The heads and labels, (k, words), and the scores, (k, sentences), of the k best trees."""
        derivations = _derivations(state, corpus, known, width)
        shards = shards_of(corpus.lengths * width, _SHARD_SIZE) or [np.zeros(0, np.int64)]
        found = map_shards(lambda shard: derivations.search(shard, state.weights).best(k), shards, self.n_threads)
        heads, labels, scores = map(np.hstack, zip(*found, strict=True))
        return heads, labels, scores

    def _parse(self, state: ParserState, corpus: Corpus, keep_heads: bool) -> Corpus:
        known = reachable(Treebank.of(corpus), True, self.n_threads) if keep_heads else None
        [heads], [labels], _ = self._search(state, corpus, known, self._width(), 1)
        if known is not None and (missed := (corpus.heads >= 0) & (heads != corpus.heads)).any():
            # Crossing arcs are out of the search's reach. Take the nearest trees that have them.
            sentences = any_per_piece(missed, corpus.offsets)
            words, part = np.repeat(sentences, corpus.lengths), corpus.select(np.flatnonzero(sentences))
            gains = np.zeros(arc_offsets(part)[-1], np.float32)
            gains[arc_places(part, np.arange(part.n_words), heads[words])] = 1
            heads[words] = complete_trees(part, gains, True, self.n_threads)
        return corpus.replace(heads=heads, deprels=Labels.from_indices(labels, state.labels))

    def _label(self, parsed: Corpus, known: Labels | None) -> Labels:
        if known is None:
            return parsed.deprels
        pairs = Column.of(zip(parsed.deprels.tolist(), known.tolist(), strict=True))
        chosen = (found if not given or found & given else frozenset([min(given)]) for found, given in pairs.values)
        return Labels.merged(pairs.ids, chosen)

    def _restore(self, stored: Stored) -> None:
        super()._restore(stored)
        _program(self.state_)
        check_shapes(stored, arc_eager.table_shapes(self.state_.bits))


def _heads_to_learn(examples: Examples) -> Treebank:
    """Of a target, the heads that it allows if it only forbids, and otherwise its likeliest."""
    corpus, supervision = examples.treebank.corpus, examples.supervision
    if supervision is None:
        return examples.treebank
    words: Ints = np.flatnonzero(supervision.heads >= 0)
    heads = supervision.heads[words]
    if isinstance(supervision.observation, Constraints):
        words, heads = candidate_arcs(corpus)
        kept = supervision.observation.allowed[arc_places(corpus, words, heads)] & (supervision.heads[words] >= 0)
        words, heads = words[kept], heads[kept]
    ids = (corpus.deprels.ids + 1) * (corpus.heads == supervision.heads)
    return Treebank(corpus.replace(deprels=Labels.merged(ids, [frozenset(), *corpus.deprels.values])), words, heads)


def _program(state: ParserState) -> StateProgram:
    """The compiled templates, once all that the kernel trusts is checked."""
    if not isinstance(state.bits, Integral) or state.bits not in _BITS:
        raise ValueError(f"hash_bits must be from {_BITS[0]} to {_BITS[-1]}; got {state.bits!r}")
    if not 1 <= len(state.labels) <= arc_eager.LABEL_LIMIT:
        raise InputError(
            f"there are {len(state.labels):,} different relations, but the limit is "
            f"{arc_eager.LABEL_LIMIT:,}; check the DEPREL column"
        )
    return _compiled(tuple(state.templates), state.bits)


_compiled = lru_cache(StateProgram)


def _derivations(state: ParserState, corpus: Corpus, known: Treebank | None, width: int) -> Derivations:
    program = _program(state)
    keys = program.word_keys(state.attributes(corpus))
    arcs = None if known is None else arc_mask(known)
    return Derivations(corpus, program, keys, len(state.labels), width, arcs, None, _FORBIDDEN)
