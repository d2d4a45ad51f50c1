"""The arc-factored dependency parser."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints
from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.arcs import arc_offsets
from lingstruct.features import arc_templates
from lingstruct.features.arcs import ArcFeatures, ArcProgram, arc_program, parse_arc_templates, table_size
from lingstruct.features.matrices import Dropout
from lingstruct.features.network import ARC_OUTPUTS, Network
from lingstruct.learn.lattice import NO_DROPOUT, Backward, Lattice, Scorer, ScoreTerm, Weights
from lingstruct.learn.observations import Constraints, Known, Observation
from lingstruct.learn.optimizer import Shapes
from lingstruct.learn.training import Trainer
from lingstruct.models.model import origins, restore
from lingstruct.models.parsing.arcs import arc_mask, best_trees, complete_trees, learnable, reachable
from lingstruct.models.parsing.parser import Parser
from lingstruct.models.parsing.relations import RelationLabeller
from lingstruct.models.parsing.state import ParserState
from lingstruct.models.parsing.treebank import Examples, KnownHeads, Sentences, Treebank
from lingstruct.models.settings import check_shapes, with_shared_settings
from lingstruct.resources.clusters import Clusters
from lingstruct.runtime.storage import Stored
from lingstruct.runtime.tables import as_kept
from lingstruct.structures import Tree

_EPOCHS = 5
_SHARD_SIZE = 2**17  # arcs
_BITS = range(8, 29)


@with_shared_settings
@dataclass(kw_only=True, eq=False, repr=False)
class GraphParser(Parser):
    """Scores every arc, finds the best tree exactly, and then names its relations.

    It learns from full, partial or ambiguous heads, from their probabilities, or from a target such as `Teacher`.

    Args:
        projective: whether arcs may not cross. In training, heads that no such tree has count as unknown.
        min_risk: whether to choose the tree with the most expected correct heads, rather than the likeliest.
        hash_bits: features are hashed into 2 ** hash_bits weights; by default 16 to 22, by the data's size.
        delexicalized: whether the default templates leave out the words, for transfer to other languages.
        morphology: whether the default templates also read the features, lemmas and XPOS tags that the training
            data has. The text to parse then needs them too, as it has in a `Pipeline`.
        valid_trees: whether to keep to the rules of the UD validator, if the tags and relations are UD's.
        hidden: above 0, neural networks this wide read the layer `vectors`, for arcs and for relations. Try 256.
        (shared settings)

    Attributes:
        state_, labeller_: all that was learnt of heads, and the model of relations if there were any to learn.
        weights_, templates_, lexicons_: the tables of weights, and the features that they were trained with.
        history_: the loss, and the dev score if any, at each test during the last training.
    """

    kind: ClassVar[str] = "graph parser"

    TEMPLATES: ClassVar[tuple[str, ...]] = arc_templates.LEXICALIZED
    DELEXICALIZED_TEMPLATES: ClassVar[tuple[str, ...]] = arc_templates.DELEXICALIZED
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = arc_templates.CLUSTERS
    MORPHOLOGY_TEMPLATES: ClassVar[tuple[str, ...]] = arc_templates.MORPHOLOGY

    projective: bool = True
    min_risk: bool = False
    hidden: int = 0

    @property
    def reads(self) -> tuple[str, ...]:
        has_network = self.state_.network if self.__sklearn_is_fitted__() else self.hidden
        return (*super().reads, "vectors") if has_network else super().reads

    @property
    def learns_from_gold(self) -> bool:  # type: ignore[override]
        """Tags that no template reads need not be predicted for training."""
        templates = self.state_.templates if self.__sklearn_is_fitted__() else self.templates
        return bool(self.hidden and templates and not any("[" in template for template in templates))

    def predict_marginals(self, sentences: Sentences, *, known: KnownHeads | None = None) -> list[Floats]:
        """For each sentence, the probability of each arc: [head, dependent], where index 0 is the root."""
        scorer = self._scorer_for(sentences, known)
        packed = self._each(self.state_, scorer, lambda lattice: lattice.structure().marginals())
        bounds = zip(pairwise(scorer.part_offsets), scorer.lengths, strict=True)
        return [packed[start:end].reshape(n + 1, n + 1) for (start, end), n in bounds]

    def predict_top_k(
        self, sentences: Sentences, k: int, *, known: KnownHeads | None = None
    ) -> list[list[tuple[list[int], float]]]:
        """For each sentence, the heads of its k best projective trees with their probabilities, best first."""
        return self._scorer_for(sentences, known).top_k(self.state_.weights, k, self.n_threads)

    def arc_scores(self, corpus: Corpus) -> Floats:
        """The score of every arc, packed as `Tree` takes them."""
        scorer = self._scorer_for(corpus, None)
        return self._each(self.state_, scorer, _scores)

    def arc_marginals(self, corpus: Corpus, known: Treebank | None = None) -> Floats:
        scorer = arc_scorer(self.state_, corpus, self.projective, None if known is None else arc_mask(known))
        return self._each(self.state_, scorer, lambda lattice: lattice.structure().marginals())

    def explain(self, sentence: Sequence[object], position: int, head: int | None = None) -> list[tuple[str, float]]:
        """(feature, weight) for the arc into `sentence[position]` from its predicted head, or from `head`."""
        corpus = self._with_arc(sentence, position, head)
        head = self.predict(corpus)[0][position] if head is None else head
        attributes, reasons = self.state_.attributes(corpus), []
        for template in parse_arc_templates(self.templates_):
            matrix = ArcFeatures(ArcProgram([template]), attributes, self.state_.bits)
            weight = matrix.select(np.zeros(1, np.int64), NO_DROPOUT).dot(self.weights_["arcs"], 1.0)[
                head * (corpus.n_words + 1) + position + 1
            ]
            reasons.append((template.describe(attributes, head, position + 1), float(weight)))
        if self.state_.network:
            scores, _ = self.state_.network.arc_term(corpus).score(np.zeros(1, np.int64), self.weights_, 1, NO_DROPOUT)
            reasons.append(("<network>", float(scores[head * (corpus.n_words + 1) + position + 1])))
        return sorted((reason for reason in reasons if reason[1]), key=lambda reason: -abs(reason[1]))

    def prune(self, threshold: float) -> Self:
        super().prune(threshold)
        self.labeller_: RelationLabeller | None = self.labeller_ and copy(self.labeller_).prune(threshold)
        return self

    def with_clusters(self, clusters: Clusters) -> Self:
        parser = super().with_clusters(clusters)
        parser.labeller_ = self.labeller_ and self.labeller_.with_clusters(clusters)
        return parser

    def trainer(self) -> Trainer:
        """The training settings, with those that are None resolved."""
        return Trainer.of(self, epochs=_EPOCHS)

    def _fit(self, examples: Examples, dev: Treebank | None, one_pass: bool) -> Self:
        trainer, corpus, resume = self.trainer(), examples.treebank.corpus, self._resumes(one_pass)
        bits = 22 if one_pass else min(max((64 * corpus.n_words).bit_length(), 16), 22)
        state = self.state_ if resume else self._blank_state(examples, bits)
        if self.hidden and not resume:
            network = Network.blank(corpus, ["vectors"], self.hidden)
            state = replace(state, network=network, weights=network.first_weights(ARC_OUTPUTS, self.seed))
        shapes, scorer = _shapes(state), arc_scorer(state, corpus, self.projective)
        objective = trainer.objective(scorer, self._observation(examples), examples.observed, examples.sample_weight)
        optimizers = self.take_optimizers()
        training = self._train(trainer, state, objective, shapes, examples, dev, one_pass, optimizers.get("arcs"))
        state, labeller = replace(state, weights=training.weights), self.labeller_ if resume else None

        usable = corpus.deprels.known() & (corpus.heads >= 0)
        if usable.any() or examples.relations is not None:
            labeller = copy(labeller) or RelationLabeller.beside(self, state)
            labeller.set_params(n_threads=self.n_threads)
            if state.network:
                labeller.set_params(epochs=self.epochs, learning_rate=self.learning_rate, dropout=self.dropout)
            relations = Labels.merged(usable * (corpus.deprels.ids + 1), [frozenset(), *corpus.deprels.values])
            parsed = self._completed(state, corpus).replace(deprels=relations)
            optimizer = labeller.learn(
                parsed, examples.relations, examples.sample_weight, one_pass, optimizers.get("relations")
            )
            optimizers["relations"] = optimizer
        self.state_, self.history_ = state, training.history
        self.labeller_ = labeller
        self.optimizers_ = optimizers | {"arcs": training.optimizer} if one_pass else {}
        self.record(origins(corpus, examples.target), add=resume)
        return self

    def _observation(self, examples: Examples) -> Observation:
        if examples.supervision is not None:
            return examples.supervision.observation
        return observe_treebank(learnable(examples.treebank, self.projective, self.n_threads))

    def _completed(self, state: ParserState, corpus: Corpus) -> Corpus:
        """The labeller reads the tree around a word, so unknown heads are filled in from the best trees."""
        if (corpus.heads >= 0).all():
            return corpus
        allowed = arc_mask(reachable(Treebank.of(corpus), self.projective, self.n_threads))
        scorer = arc_scorer(state, corpus, self.projective, allowed)
        best = self._each(state, scorer, lambda lattice: lattice.structure().argmax())
        return corpus.replace(heads=np.where(corpus.heads < 0, best, corpus.heads))

    def _is_projective(self) -> bool:
        return self.projective

    def _scorer_for(self, sentences: Sentences, known: KnownHeads | None) -> Scorer:
        treebank = self._whole(sentences, known)
        return arc_scorer(self.state_, treebank.corpus, self.projective, None if known is None else arc_mask(treebank))

    def _each(self, state: ParserState, scorer: Scorer, query: Callable[[Lattice], Floats | Ints]) -> Floats:
        shards = scorer.map(state.weights, query, self.n_threads, _SHARD_SIZE)
        return np.concatenate(shards) if shards else np.zeros(0, np.float32)

    def _relations(self) -> list[str]:
        labeller = getattr(self, "labeller_", None)  # there is none yet while the first training is tested
        return [] if labeller is None else list(labeller.chain_.labels)

    def _parse(self, corpus: Corpus, keep_heads: bool, known: Labels | None) -> Corpus:
        scorer = arc_scorer(self.state_, corpus, self.projective)
        guidelines = self._guidelines(corpus, self._relations(), None)
        if keep_heads:
            heads = complete_trees(corpus, self._each(self.state_, scorer, _scores), self.projective, self.n_threads)
            return corpus.replace(heads=heads if guidelines is None else guidelines.heads(heads, corpus.heads >= 0))

        def choose(lattice: Lattice) -> Ints:
            scores = lattice.structure().marginals() if self.min_risk else _scores(lattice)
            return best_trees(scores, lattice.lengths, self.projective, guidelines, lattice.sentences)

        return corpus.replace(heads=self._each(self.state_, scorer, choose).astype(np.int32))

    def _label(self, parsed: Corpus, known: Labels | None) -> Labels:
        if self.labeller_ is None:
            return Labels.unknown(parsed.n_words) if known is None else known
        if guidelines := self._guidelines(parsed, self._relations(), known):
            return self.labeller_.valid_labels(parsed, guidelines, self.n_threads)
        return self.labeller_.label(parsed, known, self.n_threads)

    def _store(self, stored: Stored) -> None:
        super()._store(stored)
        if self.labeller_ is not None:
            stored.parts["labeller"] = self.labeller_.stored()

    def _restore(self, stored: Stored) -> None:
        super()._restore(stored)
        check_shapes(stored, _shapes(self.state_))
        self.labeller_ = restore(stored.parts["labeller"]) if stored.parts else None
        if not isinstance(self.labeller_, RelationLabeller | None):
            raise ValueError("its parts are of the wrong kinds")


@dataclass(frozen=True)
class _ArcTerm:
    """The templates' scores, from the weights as they are kept."""

    features: ArcFeatures
    argument = "scores"

    def score(self, sentences: Ints, weights: Weights, scale: float, dropout: Dropout) -> tuple[Floats, Backward]:
        matrix = self.features.select(sentences, dropout)
        scores = matrix.dot(as_kept(weights, "arcs"), scale)
        return scores, lambda score_gradient, gradients: matrix.accumulate(score_gradient, gradients["arcs"])


def arc_scorer(state: ParserState, corpus: Corpus, projective: bool, allowed: Bools | None = None) -> Scorer:
    features = ArcFeatures(arc_program(tuple(state.templates)), state.attributes(corpus), state.bits)
    tree = partial(Tree, projective=projective)
    terms: list[ScoreTerm] = [_ArcTerm(features)]
    if state.network:
        terms.append(state.network.arc_term(corpus))
    return Scorer(tree, terms, corpus.lengths, "scores", arc_offsets(corpus), allowed)


def observe_treebank(treebank: Treebank) -> Observation:
    """For heads that some tree has."""
    if np.array_equal(treebank.words, np.arange(treebank.corpus.n_words)):
        return Known(arc_mask(treebank), treebank.heads, treebank.corpus.offsets)
    return Constraints(arc_mask(treebank))


def _shapes(state: ParserState) -> Shapes:
    if state.bits not in _BITS:
        raise ValueError(f"hash_bits must be from {_BITS[0]} to {_BITS[-1]}; got {state.bits!r}")
    return {"arcs": (table_size(state.bits),), **(state.network.shapes(ARC_OUTPUTS) if state.network else {})}


def _scores(lattice: Lattice) -> Floats:
    return lattice.scores["scores"]
