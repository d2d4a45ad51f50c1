"""Names the arcs of a finished tree."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from lingstruct._ext import tree_anchors
from lingstruct.arrays import Bools, Floats, Ints
from lingstruct.corpus import Column, Corpus, Labels
from lingstruct.features import morphology
from lingstruct.features.attributes import Lexicon
from lingstruct.features.inputs import Inputs
from lingstruct.features.network import Network
from lingstruct.features.state_templates import without_words
from lingstruct.learn.lattice import Lattice
from lingstruct.learn.optimizer import Optimizer
from lingstruct.learn.supervision import observe_labels
from lingstruct.learn.targets import Target
from lingstruct.learn.training import Trainer
from lingstruct.models.chain_training import held_to, train_chain, with_known
from lingstruct.models.linear_chain import LinearChain
from lingstruct.models.model import Model, origins
from lingstruct.models.parsing.guidelines import Guidelines
from lingstruct.models.parsing.parser import Parser
from lingstruct.models.parsing.roots import ROOT
from lingstruct.models.parsing.state import ParserState
from lingstruct.models.settings import chosen_lexicons, chosen_templates, stored_settings, with_other_clusters
from lingstruct.resources.clusters import Clusters
from lingstruct.runtime.storage import Stored

_DISTANCES = [-7, -4, -2, -1, 1, 2, 3, 5, 8]
_SPAN_NAMES = ["none", *(f"<{limit}" for limit in _DISTANCES), f">={_DISTANCES[-1]}"]
_SPAN_CLASSES = 1 + np.digitize(np.arange(-8, 9), _DISTANCES).astype(np.int32)
_MARKERS = frozenset(frozenset([tag]) for tag in ("ADP", "SCONJ", "CCONJ", "PART"))
_ANCHORS = ("h", "g", "first", "last", "before", "after", "marker")  # as in ext/tree_anchors.pyx


@dataclass(kw_only=True, eq=False, repr=False)
class RelationLabeller(Model):
    """Classifies each word's relation to its head, given the tree around it.

    Templates can read the head `h`, the grandparent `g`, the word's first and last dependents `first` and `last`,
    its siblings `before` and `after`, and `marker`, its first dependent that is an adposition, conjunction or
    particle. The attributes `direction` and `distance` describe a word's own arc.
    """

    kind: ClassVar[str] = "relation labeller"

    DELEXICALIZED_TEMPLATES: ClassVar[tuple[str, ...]] = (
        *("bias", "upos", "upos[h] direction", "upos upos[h] direction", "upos upos[h] distance"),
        *("upos upos[h] upos[g] direction[h]", "upos upos[h] upos[marker]", "upos upos[marker] direction"),
        *("upos upos[h] upos[first]", "upos upos[first] upos[last]", "upos upos[h] upos[marker] upos[last]"),
        *(
            "upos upos[h] direction upos[before] direction[before]",
            "upos upos[h] direction upos[after] direction[after]",
        ),
        *(
            "upos upos[h] upos[-1]",
            "upos upos[h] upos[1]",
            "upos upos[h] upos[h-1]",
            "upos upos[h] upos[h+1]",
        ),
    )
    TEMPLATES: ClassVar[tuple[str, ...]] = (
        *DELEXICALIZED_TEMPLATES,
        *(
            "lower",
            "lower upos[h] direction",
            "lower[h] upos direction",
            "suffix2 upos upos[h]",
            "shape shape[h] upos",
        ),
        *(
            "suffix2[h] upos[h] upos direction",
            "lower[marker] upos upos[h]",
            "lower[first] upos",
            "lower[-1] upos",
        ),
        *("lower[before] upos direction", "lower[after] upos direction"),
    )
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = ("cluster upos[h] direction", "cluster[h] upos direction")
    MORPHOLOGY_TEMPLATES: ClassVar[tuple[str, ...]] = (
        *("subtag direction", "subtag subtag[h] direction", "subtag upos[h] distance", "upos feats", "subtag feats[h]"),
        *("upos upos[h] agreement agreement[h]", "subtag subtag[h] lemmas[marker]", "subtag subtag[h] subtag[first]"),
        *("subtag subtag[before] direction direction[before]", "subtag subtag[after] direction direction[after]"),
        *("lemmas upos direction", "lemmas[h] subtag direction", "lemmas[h] lemmas[marker]", "xpos xpos[h] direction"),
    )

    templates: Sequence[str] | None = None
    lexicons: Mapping[str, Lexicon] | None = None
    hidden: int = 0
    epochs: int | None = None
    learning_rate: float | None = None
    l1: float = 0.0
    dropout: float = 0.1
    seed: int = 0

    @classmethod
    def beside(cls, parser: Parser, state: ParserState) -> Self:
        """A labeller that sees as much of the words as the parser does."""
        clusters = {name: lexicon for name, lexicon in state.lexicons.items() if name == "cluster"}
        defaults = cls.DELEXICALIZED_TEMPLATES if parser.delexicalized else cls.TEMPLATES
        if state.network and not state.needs_tags:
            defaults = ("bias", "direction", "distance")
        templates = chosen_templates(None, defaults, cls.CLUSTER_TEMPLATES, clusters)
        if parser.morphology:
            more = morphology.within_layers(cls.MORPHOLOGY_TEMPLATES, morphology.layers_behind(state.templates))
            templates += without_words(more) if parser.delexicalized else more
        hidden = state.network.hidden if state.network else 0
        return cls(templates=templates, lexicons=clusters, hidden=hidden, l1=parser.l1, seed=parser.seed)

    def learn(
        self,
        parsed: Corpus,
        target: Target | None = None,
        sample_weight: Sequence[float] | None = None,
        one_pass: bool = False,
        optimizer: Optimizer | None = None,
    ) -> Optimizer:
        """Trains further on whole trees, towards the target or their own relations. Returns the optimizer."""
        resume = self.__sklearn_is_fitted__()
        chain = self.chain_ if resume else self._blank_chain(Inputs(parsed))
        supervision = observe_labels(target or parsed.deprels, parsed, "deprels", chain.labels)
        self.chain_: LinearChain
        self.chain_, training = train_chain(
            chain,
            Trainer.of(self, epochs=4),
            _inputs(parsed, chain),
            supervision,
            search_space=_search_space(parsed, supervision.labels),
            sample_weight=sample_weight,
            one_pass=one_pass,
            optimizer=optimizer,
        )
        self.record(origins(parsed), add=resume)
        return training.optimizer

    def label(self, parsed: Corpus, known: Labels | None = None, n_threads: int | None = None) -> Labels:
        """The best relations of whole trees, among those that are known."""
        labels = self.chain_.labels
        best = self.chain_.best(
            _inputs(parsed, self.chain_), held_to(known, labels, _search_space(parsed, labels)), n_threads
        )
        return Labels.from_indices(*with_known(best, labels, known))

    def valid_labels(self, parsed: Corpus, guidelines: Guidelines, n_threads: int | None = None) -> Labels:
        """The best relations of whole trees, among those that the guidelines allow."""

        def choose(lattice: Lattice) -> Ints:
            heads = lattice.take(parsed.heads)
            return guidelines.relations(heads, lattice.scores["emissions"], lattice.sentences)

        shards = self.chain_.map(_inputs(parsed, self.chain_), None, choose, n_threads)
        return Labels.from_indices(np.concatenate([np.zeros(0, np.int32), *shards]), guidelines.names)

    def label_marginals(self, parsed: Corpus) -> tuple[Floats, list[str]]:
        """The probability of each relation in whole trees, (words, relations), and the relations."""
        labels = self.chain_.labels
        return self.chain_.marginals(
            _inputs(parsed, self.chain_), _search_space(parsed, labels), self.n_threads
        ), labels

    def prune(self, threshold: float) -> Self:
        self.chain_ = self.chain_.pruned(threshold)
        return self

    def with_clusters(self, clusters: Clusters) -> Self:
        labeller, lexicons = copy(self), with_other_clusters(self.chain_.lexicons, clusters, self.kind)
        labeller.chain_ = replace(self.chain_, lexicons=lexicons)
        return labeller

    def _blank_chain(self, inputs: Inputs) -> LinearChain:
        lexicons = chosen_lexicons(self.lexicons, None)
        templates = chosen_templates(self.templates, self.TEMPLATES, self.CLUSTER_TEMPLATES, lexicons)
        chain = LinearChain.blank(inputs, 0, templates, lexicons=lexicons)
        if not self.hidden:
            return chain
        return replace(chain, network=Network.blank(inputs.corpus, ["vectors"], self.hidden, ["h", "first", "last"]))

    def _store(self, stored: Stored) -> None:
        stored.facts["settings"] = stored_settings(self)
        self.chain_.store(stored)

    def _restore(self, stored: Stored) -> None:
        self.chain_ = LinearChain.restored(stored)
        # Format 1 also lists settings that no labeller could change.
        self.set_params(**{name: it for name, it in stored.facts["settings"].items() if name in stored_settings(self)})


def _inputs(parsed: Corpus, chain: LinearChain) -> Inputs:
    is_marker = parsed.upos.test(_MARKERS.__contains__)
    arrays = np.ascontiguousarray(parsed.heads, np.int32), parsed.offsets.astype(np.int64, copy=False), is_marker
    direction, distance, *anchors = tree_anchors.tree_anchors(*arrays, _SPAN_CLASSES)
    columns = {"direction": Column(direction, ["none", "left", "right"]), "distance": Column(distance, _SPAN_NAMES)}
    columns |= morphology.morphology_columns(parsed, chain.templates())
    return Inputs(parsed, columns=columns, anchors=dict(zip(_ANCHORS, anchors, strict=True)))


def _search_space(parsed: Corpus, labels: list[str]) -> Bools | None:
    if ROOT not in labels or len(labels) == 1:
        return None
    allowed: Bools = (parsed.heads == 0)[:, None] == (np.array(labels) == ROOT)
    return allowed
