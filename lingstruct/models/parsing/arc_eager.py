"""The transition-based dependency parser."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral, Real
from operator import attrgetter
from typing import ClassVar, Self, cast

import numpy as np

from lingstruct.arrays import Floats, Ints, any_per_piece
from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.arcs import arc_offsets, arc_places, candidate_arcs
from lingstruct.features import state_templates
from lingstruct.learn.losses import Loss
from lingstruct.learn.observations import Constraints
from lingstruct.learn.training import Trainer
from lingstruct.models.model import origins
from lingstruct.models.parsing.arcs import complete_trees, learnable, reachable
from lingstruct.models.parsing.derivations import BeamObjective, BeamState, Derivations
from lingstruct.models.parsing.parser import Parser
from lingstruct.models.parsing.roots import ROOT, UNSPECIFIED
from lingstruct.models.parsing.treebank import Examples, KnownHeads, Sentences, Treebank
from lingstruct.models.settings import check_shapes, with_shared_settings
from lingstruct.runtime.storage import Stored

MAX_BEAM = 1024

_RATES = {"adagrad": 0.05, "sgd": 0.05, "asgd": 0.05}
_MARGIN = 6.0


@with_shared_settings
@dataclass(kw_only=True, eq=False, repr=False)
class ArcEagerParser(Parser):
    """Builds a projective tree and its relations from left to right, keeping a beam of the best beginnings.

    It learns from full, partial or ambiguous heads; those of crossing arcs count as unknown. From probabilities
    or a target such as `Teacher`, it learns their likeliest tree.

    Args:
        beam_size: how many derivations are kept at each step. It can be changed after training.
        beam_margin: how far a derivation's score may be behind the best and stay in the beam. By default, as in
            training, where it is 6 for the log losses and has no limit for the others.
        backward: whether to go from right to left, which leads to other errors.
        hash_bits: features are hashed into 2 ** hash_bits rows; by default 14 to 21, by the size of the data.
        delexicalized: whether the default templates leave out the words, for transfer to other languages.
        morphology: whether the default templates also read the features, lemmas and XPOS tags that the training
            data has. The text to parse then needs them too, as it has in a `Pipeline`.
        valid_trees: whether to keep to the rules of the UD validator, if the tags and relations are UD's.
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
    MORPHOLOGY_TEMPLATES: ClassVar[tuple[str, ...]] = state_templates.MORPHOLOGY
    QUICK_TEMPLATES: ClassVar[tuple[str, ...]] = state_templates.QUICK

    beam_size: int = 8
    beam_margin: float | None = None
    backward: bool = False
    loss: str = "cost-log"
    dropout: float = 0.3

    labels_ = property(attrgetter("state_.labels"))

    def predict_top_k(
        self, sentences: Sentences, k: int, *, known: KnownHeads | None = None
    ) -> list[list[tuple[list[int], float]]]:
        """For each sentence, the heads of up to k trees with their probabilities within the beam, best first.

        The beam is widened to k if need be, and has no margin.
        """
        if not isinstance(k, Integral) or not 1 <= k <= MAX_BEAM:
            raise ValueError(f"k must be a whole number from 1 to {MAX_BEAM}; got {k!r}")
        treebank, width = self._whole(sentences, known), max(k, self._width())
        derivations = self._derivations(treebank.corpus, None if known is None else treebank)
        heads, _, scores = replace(derivations, width=width, margin=np.inf).best(width, self.n_threads)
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
        treebank = self._whole(sentences, known)
        packed = self.arc_marginals(treebank.corpus, None if known is None else treebank)
        bounds = zip(pairwise(arc_offsets(treebank.corpus)), treebank.corpus.lengths, strict=True)
        return [packed[start:end].reshape(n + 1, n + 1) for (start, end), n in bounds]

    def arc_marginals(self, corpus: Corpus, known: Treebank | None = None) -> Floats:
        heads, _, scores = self._derivations(corpus, known).best(self._width(), self.n_threads)
        chances = np.exp(scores - scores[0])
        chances = (chances / chances.sum(axis=0))[:, corpus.sentence_of_word]
        places = arc_places(corpus, np.arange(corpus.n_words), heads)
        return np.bincount(places.ravel(), chances.ravel(), arc_offsets(corpus)[-1]).astype(np.float32)

    def explain(self, sentence: Sequence[object], position: int, head: int | None = None) -> list[tuple[str, float]]:
        """(feature, weight) for the move that attaches `sentence[position]` to its predicted head, or `head`."""
        corpus = self._with_arc(sentence, position, head)
        given = Treebank(corpus, *np.array([] if head is None else [(position, head)], int).reshape(-1, 2).T)
        reasons = self._derivations(corpus, given).reasons(position)
        return sorted(((name, float(w)) for name, w in reasons if w), key=lambda reason: -abs(reason[1]))

    def trainer(self) -> Trainer:
        """The training settings, with those that are None resolved."""
        return Trainer.of(self, rates=_RATES)

    def _width(self) -> int:
        if not isinstance(self.beam_size, (int, Integral)) or not 1 <= self.beam_size <= MAX_BEAM:
            raise ValueError(f"beam_size must be a whole number from 1 to {MAX_BEAM}; got {self.beam_size!r}")
        return int(self.beam_size)

    @property
    def _state(self) -> BeamState:
        return cast(BeamState, self.state_)

    def _margin(self, default: float | None) -> float | None:
        if self.beam_margin is None:
            return default
        if not isinstance(self.beam_margin, (float, Real)) or not self.beam_margin >= 0:
            raise ValueError(f"beam_margin must be at least 0; got {self.beam_margin!r}")
        return float(self.beam_margin) if self.beam_margin < np.inf else None

    def _derivations(self, corpus: Corpus, known: Treebank | None, state: BeamState | None = None) -> Derivations:
        state = state or self._state
        return Derivations.of(state, corpus, known, self._width(), self._margin(state.margin))

    def _fit(self, examples: Examples, dev: Treebank | None, one_pass: bool) -> Self:
        if self.optimizer == "lbfgs":
            raise ValueError("L-BFGS needs a smooth loss, which beam search has not; use adagrad or asgd")
        if examples.relations is not None:
            raise TypeError(f"an ArcEagerParser cannot learn relations from {type(examples.relations).__name__}")
        trainer, treebank, resume = self.trainer(), _heads_to_learn(examples), self._resumes(one_pass)
        corpus = treebank.corpus
        bits = 21 if one_pass else min(max((16 * corpus.n_words).bit_length(), 14), 21)
        state = self._state if resume else BeamState(**vars(self._blank_state(examples, bits)), backward=self.backward)
        if not resume:
            state = replace(state, margin=self._margin(None if Loss.named(self.loss, None).hard_search else _MARGIN))
        names = [name for name in corpus.deprels.names() if name != ROOT]
        state = replace(state, labels=list(dict.fromkeys(state.labels + names)) or [UNSPECIFIED])
        objective = self._objective(state, treebank, examples.sample_weight)
        shapes, optimizer = state.shapes(), self.take_optimizers().get("moves")
        training = self._train(trainer, state, objective, shapes, examples, dev, one_pass, optimizer)
        self.state_, self.history_ = replace(state, weights=training.weights), training.history
        self.optimizers_ = {"moves": training.optimizer} if one_pass else {}
        self.record(origins(corpus, examples.target), add=resume)
        return self

    def _objective(self, state: BeamState, treebank: Treebank, sample_weight: Sequence[float] | None) -> BeamObjective:
        corpus, loss = treebank.corpus, Loss.named(self.loss, self.latent)
        usable = learnable(treebank, True, self.n_threads)
        labels = corpus.deprels.mask(state.labels)
        # A relation says little of an arc other than its own.
        labels[np.setdiff1d(treebank.words, usable.words)] = True
        labels[~labels.any(axis=1)] = True
        derivations = replace(
            self._derivations(corpus, usable, state), labels=labels, cost_weight=float(loss.cost_augmented)
        )
        weights = np.ones(len(corpus), np.float32) if sample_weight is None else np.asarray(sample_weight, np.float32)
        return BeamObjective(derivations, loss, np.flatnonzero(treebank.observed()), weights)

    def _parse(self, corpus: Corpus, keep_heads: bool, known: Labels | None) -> Corpus:
        given = reachable(Treebank.of(corpus), True, self.n_threads) if keep_heads else None
        derivations, guidelines = self._derivations(corpus, given), self._guidelines(corpus, self.labels_, known)
        fixed = corpus.heads >= 0 if keep_heads else None

        def parse(sentences: Ints) -> tuple[Ints, Ints]:
            trees, scores = derivations.best_with_labels(sentences)
            heads = trees.heads[0]
            if keep_heads:
                heads = _with_crossing_arcs(corpus.select(sentences), heads)
            if guidelines is None:
                return heads, trees.labels[0]
            heads = guidelines.heads(heads, fixed, sentences)
            return heads, guidelines.relations(heads, scores, sentences)

        shards = derivations.map(parse, self.n_threads)
        heads, labels = shards[0] if len(shards) == 1 else map(np.concatenate, zip(*shards, strict=True))
        names = self.labels_ if guidelines is None else guidelines.names
        return corpus.with_layers(heads=heads, deprels=Labels.from_indices(labels, names))

    def _restore(self, stored: Stored) -> None:
        super()._restore(stored)
        self.state_ = state = BeamState.restored(stored)
        check_shapes(stored, state.shapes())


def _with_crossing_arcs(corpus: Corpus, heads: Ints) -> Ints:
    """Known arcs that cross are out of the search's reach. These are the nearest trees that have them."""
    sentences = any_per_piece((corpus.heads >= 0) & (heads != corpus.heads), corpus.offsets)
    if sentences.any():
        words, part = np.repeat(sentences, corpus.lengths), corpus.select(np.flatnonzero(sentences))
        gains = np.zeros(arc_offsets(part)[-1], np.float32)
        gains[arc_places(part, np.arange(part.n_words), heads[words])] = 1
        heads[words] = complete_trees(part, gains, True, 1)
    return heads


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
