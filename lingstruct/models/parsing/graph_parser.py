"""The arc-factored dependency parser."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints
from lingstruct.corpus import Corpus, Labels
from lingstruct.features import arc_templates
from lingstruct.features.arcs import ArcFeatures, parse_arc_templates, table_size
from lingstruct.learn.lattice import NO_DROPOUT, Factor, Scorer
from lingstruct.learn.optimizer import Shapes
from lingstruct.learn.targets import Constraints, Known, Target
from lingstruct.models.learner import need_labels
from lingstruct.models.model import origins, restore
from lingstruct.models.parsing.arcs import arc_mask, arc_offsets, complete_trees, reachable
from lingstruct.models.parsing.parser import KnownHeads, Parser, Sentences, Treebank, without_overlong
from lingstruct.models.parsing.relations import RelationLabeller
from lingstruct.resources.clusters import Clusters
from lingstruct.runtime.storage import Stored
from lingstruct.structures import Tree

_BITS = range(8, 29)


@dataclass(kw_only=True, eq=False, repr=False)
class GraphParser(Parser):
    """Scores every arc, finds the best tree exactly, and then names its relations.

    It learns from full, partial or ambiguous heads. docs/training.md lists all settings.

    Args:
        projective: whether arcs may not cross. In training, heads that no such tree has count as unknown.
        min_risk: whether to choose the tree with the most expected correct heads, rather than the likeliest.
        hash_bits: features are hashed into 2 ** hash_bits weights; by default 16 to 22, by the data's size.
    """

    kind = "graph parser"
    _default_epochs: ClassVar[int] = 5
    _shard_size: ClassVar[int] = 2**17

    TEMPLATES: ClassVar[tuple[str, ...]] = arc_templates.LEXICALIZED
    DELEXICALIZED_TEMPLATES: ClassVar[tuple[str, ...]] = arc_templates.DELEXICALIZED
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = arc_templates.CLUSTERS

    batch_size: int = 16
    dropout: float = 0.1
    projective: bool = True
    min_risk: bool = False
    hash_bits: int | None = None

    def predict_marginals(self, sentences: Sentences, *, known: KnownHeads | None = None) -> list[Floats]:
        """For each sentence, the probability of each arc: [head, dependent], where index 0 is the root."""
        scorer = self._scorer_for(sentences, known)
        packed = self._arcs(scorer, Tree.marginals)
        bounds = zip(pairwise(scorer.part_offsets), scorer.lengths, strict=True)
        return [packed[start:end].reshape(n + 1, n + 1) for (start, end), n in bounds]

    def predict_top_k(
        self, sentences: Sentences, k: int, *, known: KnownHeads | None = None
    ) -> list[list[tuple[list[int], float]]]:
        """For each sentence, the heads of its k best projective trees with their probabilities, best first."""
        return self._top_k(self._scorer_for(sentences, known), k)

    def arc_scores(self, corpus: Corpus) -> Floats:
        """The score of every arc, packed as `Tree` takes them."""
        scorer = self._scorer_for(corpus, None)
        shards = self._map_lattices(scorer, lambda lattice: lattice.scores["scores"])
        return np.concatenate([np.zeros(0, np.float32), *shards])

    def explain(self, sentence: Sequence[object], position: int, head: int | None = None) -> list[tuple[str, float]]:
        """(feature, weight) for the arc into `sentence[position]` from its predicted head, or from `head`."""
        corpus = self._with_arc(sentence, position, head)
        head = self.predict(corpus)[0][position] if head is None else head
        attributes, reasons = self._attributes(corpus), []
        for template in parse_arc_templates(self.templates_):
            matrix = ArcFeatures([template], attributes, self._bits).select(np.zeros(1, np.int64), NO_DROPOUT)
            weight = matrix.dot(self.weights_["arcs"], 1.0)[head * (corpus.n_words + 1) + position + 1]
            reasons.append((template.describe(attributes, head, position + 1), float(weight)))
        return sorted((reason for reason in reasons if reason[1]), key=lambda reason: -abs(reason[1]))

    def prune(self, threshold: float) -> Self:
        super().prune(threshold)
        if self.labeller_ is not None:
            self.labeller_.prune(threshold)
        return self

    def with_clusters(self, clusters: Clusters) -> Self:
        parser = super().with_clusters(clusters)
        parser.labeller_ = self.labeller_ and self.labeller_.with_clusters(clusters)
        return parser

    def _fit(
        self,
        treebank: Treebank,
        sample_weight: Sequence[float] | None,
        dev_score: Callable[[], float] | None,
        partial: bool,
        target: Target | None = None,
    ) -> Self:
        """Trains the arcs towards the treebank's heads, or towards `target`, and then the relations."""
        with self._fitting(partial) as resume:
            treebank, sample_weight = without_overlong(treebank, sample_weight)
            corpus, observed = treebank.corpus, treebank.observed()
            need_labels(observed, "heads", resume)
            if not resume:
                self._start(corpus)
                self._bits = self.hash_bits or (22 if partial else min(max((64 * corpus.n_words).bit_length(), 16), 22))
                self.labeller_: RelationLabeller | None = None
            self._check_tags(corpus)
            goal = self._target(treebank) if target is None else target
            self._train(self._objective(self._scorer(corpus), goal, observed, sample_weight), dev_score, partial)
            self._fit_relations(corpus, sample_weight, partial)
            self.record(origins(corpus), add=resume)
        return self

    def _target(self, treebank: Treebank) -> Target:
        corpus, usable = treebank.corpus, reachable(treebank, self.projective, self.n_threads)
        if np.array_equal(usable.words, np.arange(corpus.n_words)):
            return Known(arc_mask(usable), usable.heads, corpus.offsets)
        return Constraints(arc_mask(usable))

    def _fit_relations(self, corpus: Corpus, sample_weight: Sequence[float] | None, partial: bool) -> None:
        usable = corpus.deprels.known() & (corpus.heads >= 0)
        if not usable.any():
            return
        labeller = copy(self.labeller_) or RelationLabeller.beside(self)
        labeller.set_params(warm_start=True, n_threads=self.n_threads)
        # The labeller reads the tree around a word, so unknown heads are filled in first.
        if (corpus.heads < 0).any():
            corpus = corpus.replace(heads=np.where(corpus.heads < 0, self._complete(corpus), corpus.heads))
        relations = Labels.merged(usable * (corpus.deprels.ids + 1), [frozenset(), *corpus.deprels.values])
        self.labeller_ = labeller._fit(corpus, relations, sample_weight, None, partial)

    def _complete(self, corpus: Corpus) -> Ints:
        """The best trees among those with the most of the corpus's heads."""
        allowed = arc_mask(reachable(Treebank.of(corpus), self.projective, self.n_threads))
        return self._arcs(self._scorer(corpus, allowed), Tree.argmax).astype(np.int32)

    def _shapes(self) -> Shapes:
        if self._bits not in _BITS:
            raise ValueError(f"hash_bits must be from {_BITS[0]} to {_BITS[-1]}; got {self._bits!r}")
        return {"arcs": (table_size(self._bits),)}

    def _scorer(self, corpus: Corpus, allowed: Bools | None = None) -> Scorer:
        features = ArcFeatures(parse_arc_templates(self.templates_), self._attributes(corpus), self._bits)
        tree = partial(Tree, projective=self.projective)
        return Scorer(
            tree, [Factor("arcs", "scores", features)], corpus.lengths, "scores", arc_offsets(corpus), allowed
        )

    def _scorer_for(self, sentences: Sentences, known: KnownHeads | None) -> Scorer:
        treebank = self._whole(sentences, known)
        return self._scorer(treebank.corpus, None if known is None else arc_mask(treebank))

    def _arcs(self, scorer: Scorer, query: Callable[[Tree], Floats | Ints]) -> Floats:
        shards = self._map_lattices(scorer, lambda lattice: query(lattice.structure()))
        return np.concatenate(shards) if shards else np.zeros(0, np.float32)

    def _parse(self, corpus: Corpus, keep: set[str]) -> Corpus:
        if "heads" not in keep:
            choose = Tree.min_risk if self.min_risk else Tree.argmax
            return corpus.replace(heads=self._arcs(self._scorer(corpus), choose).astype(np.int32))
        return corpus.replace(heads=complete_trees(corpus, self.arc_scores(corpus), self.projective, self.n_threads))

    def _label(self, corpus: Corpus, known: Labels | None) -> Labels:
        if self.labeller_ is None:
            return Labels.unknown(corpus.n_words) if known is None else known
        return copy(self.labeller_).set_params(n_threads=self.n_threads)._best(corpus, known)

    def _store(self, stored: Stored) -> None:
        super()._store(stored)
        stored.facts["hash_bits"] = self._bits
        if self.labeller_ is not None:
            stored.parts["labeller"] = self.labeller_.stored()

    def _restore(self, stored: Stored) -> None:
        self._bits = stored.facts["hash_bits"]
        self.labeller_ = restore(stored.parts["labeller"]) if stored.parts else None
        super()._restore(stored)
