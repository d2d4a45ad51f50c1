"""A linear-chain CRF over words: the machinery of the tagger, the entity model and the relation labeller."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Self, TypeVar

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints, any_per_piece
from lingstruct.corpus import Corpus, Labels
from lingstruct.errors import InputError, InputWarning
from lingstruct.features.attributes import Attributes
from lingstruct.features.index import FeatureIndex
from lingstruct.features.matrices import Constant, Features, as_table
from lingstruct.features.templates import BIAS, checked, describe, parse, word_keys
from lingstruct.features.words import template_features
from lingstruct.learn.lattice import Factor, Scorer
from lingstruct.learn.optimizer import Shapes
from lingstruct.learn.targets import Constraints, Known, Target
from lingstruct.models.learner import need_labels
from lingstruct.models.model import origins
from lingstruct.models.templated import TemplateModel
from lingstruct.runtime.storage import Stored
from lingstruct.structures import Chain

Result = TypeVar("Result")

MANY_LABELS = 500  # more than a tag set with full morphology usually has
MAX_WEIGHTS = 2**30  # 4 GB, and twice that again while training


@dataclass(kw_only=True, eq=False, repr=False)
class ChainModel(TemplateModel):
    """
    Args:
        order: how many earlier labels a label depends on: 0, 1 or 2.
        edge_templates: features that are conjoined with the transition into a word.

    Attributes:
        labels_: the labels, in the order of the weights' columns.
    """

    EDGE_TEMPLATES: ClassVar[tuple[str, ...]] = ()

    order: int = 1
    edge_templates: Sequence[str] | None = None

    def prune(self, threshold: float) -> Self:
        """Forgets the features whose weights are all within `threshold` of zero, for a smaller model."""
        self.check_fitted()
        vars(self).pop("_optimizer", None)
        for name in self._sparse_tables():
            keys, self.weights_[name] = self._weighty_rows(name, threshold)
            self._indexes[name] = FeatureIndex(keys)
        return self

    def _sparse_tables(self) -> list[str]:
        """The tables that have a row for each feature in their index."""
        return list(self._indexes)

    def _weighty_rows(self, table: str, threshold: float) -> tuple[Ints, Floats]:
        kept = (np.abs(as_table(self.weights_[table])) > threshold).any(axis=1)
        return self._indexes[table].keys[kept], self.weights_[table][kept]

    def _fit(
        self,
        corpus: Corpus,
        labels: Labels,
        sample_weight: Sequence[float] | None = None,
        dev_score: Callable[[], float] | None = None,
        partial: bool = False,
        target: Callable[[Scorer], Target] | None = None,
    ) -> Self:
        """Trains towards `labels`, or towards what `target` makes once `labels_` is known."""
        with self._fitting(partial) as resume:
            observed = any_per_piece(labels.known(), corpus.offsets)
            need_labels(observed, "labels", resume)
            if resume:
                self._indexes: dict[str, FeatureIndex] = deepcopy(self._indexes)
            else:
                self._choose_features()
            self._add_labels(labels.names(), resume)
            scorer = self._scorer(corpus, labels, training=True)
            self._check_size()
            goal = self._target(labels, corpus.offsets) if target is None else target(scorer)
            self._train(self._objective(scorer, goal, observed, sample_weight), dev_score, partial)
            self.record(origins(corpus), add=resume)
        return self

    def _choose_features(self) -> None:
        super()._choose_features()
        if self.order not in (0, 1, 2):
            raise ValueError(f"order must be 0, 1 or 2; got {self.order!r}")
        if self.edge_templates and not self.order:
            raise ValueError("edge_templates need an order of 1 or 2")
        edges = checked(self.EDGE_TEMPLATES if self.edge_templates is None else self.edge_templates)
        # In order 2 the transitions score triples, so plain pairs of labels are scored as an edge feature.
        self.edge_templates_ = checked([*edges, *[BIAS] * (self.order == 2)] if self.order else [])
        self._indexes = {"emissions": FeatureIndex()} | (
            {"edge_scores": FeatureIndex()} if self.edge_templates_ else {}
        )

    def _add_labels(self, names: list[str], resume: bool) -> None:
        earlier: list[str] = self.labels_ if resume else []
        self.labels_: list[str] = list(dict.fromkeys(earlier + names))
        if len(self.labels_) > MANY_LABELS:
            some = ", ".join(self.labels_[:: len(self.labels_) // 3][:3])
            message = f"there are {len(self.labels_):,} different labels, such as {some}; is this the right column?"
            warnings.warn(message, InputWarning, stacklevel=4)

    def _check_size(self) -> None:
        size = sum(np.prod(shape, dtype=float) for shape in self._shapes().values())
        if size > MAX_WEIGHTS:
            raise InputError(
                f"{len(self.labels_):,} labels would need {size:,.0f} weights, but the limit is "
                f"{MAX_WEIGHTS:,}; check the label column, or use fewer templates or a lower order"
            )

    def _target(self, labels: Labels, offsets: Ints) -> Target:
        allowed, chosen = labels.mask(self.labels_), labels.indices(self.labels_)
        # A sentence without labels is no example, so it need not be known.
        open_examples = any_per_piece(chosen < 0, offsets) & any_per_piece(labels.known(), offsets)
        return Constraints(allowed) if open_examples.any() else Known(allowed, chosen, offsets)

    def _shapes(self) -> Shapes:
        n = len(self.labels_)
        shapes: dict[str, tuple[int, ...]] = {"emissions": (len(self._indexes["emissions"]), n)}
        if self.order >= 1:
            shapes |= {"transitions": (n,) * (self.order + 1), "start": (n,), "end": (n,)}
        if self.edge_templates_:
            shapes["edge_scores"] = (len(self._indexes["edge_scores"]), n, n)
        return shapes

    def _features(self, corpus: Corpus, training: bool) -> dict[str, Features]:
        """The features of the tables that have any."""
        attributes = self._attributes(corpus)
        features = {"emissions": self._emission_features(attributes, training)}
        if self.edge_templates_:
            index = self._indexes["edge_scores"]
            features["edge_scores"] = template_features(self.edge_templates_, attributes, index, training)
        return features

    def _emission_features(self, attributes: Attributes, training: bool) -> Features:
        return template_features(self.templates_, attributes, self._indexes["emissions"], training)

    def _search_space(self, corpus: Corpus) -> Bools | None:
        """(words, labels): the labels that each word can get, if not all."""
        return None

    def _illegal(self) -> Mapping[str, Floats]:
        """-inf for the "transitions", "start" or "end" that cannot occur."""
        return {}

    def _scorer(self, corpus: Corpus, known: Labels | None = None, training: bool = False) -> Scorer:
        """Training widens the search space to reach the `known` labels; otherwise it is held to them."""
        allowed = self._search_space(corpus)
        if known is not None and not (training and allowed is None):
            given = known.mask(self.labels_)
            given[~given.any(axis=1)] = True  # a label that the model lacks says nothing about its neighbours
            both = given if allowed is None else given & allowed
            both = np.where(both.any(axis=1, keepdims=True), both, given)
            allowed = allowed | both if training and allowed is not None else both
        features = self._features(corpus, training)
        factors = [Factor(name, name, features.get(name, Constant())) for name in self._shapes()]
        chain = partial(Chain, order=self.order) if self.order else partial(Chain, transitions=None, order=0)
        n = len(self.labels_)
        effort = max((n ** (self.order + 1) + 30 * n) // 1000, 1)
        lengths, offsets = corpus.lengths, corpus.offsets
        return Scorer(chain, factors, lengths, "emissions", offsets, allowed, self._illegal(), effort)

    def _query(self, corpus: Corpus, known: Labels | None, query: Callable[[Chain], Result]) -> list[Result]:
        return self._map_lattices(self._scorer(corpus, known), lambda lattice: query(lattice.structure()))

    def _best(self, corpus: Corpus, known: Labels | None = None) -> Labels:
        """The best label for each word. A single known label stands, even one that the model lacks."""
        return Labels.from_indices(*self._best_indices(corpus, known))

    def _best_indices(self, corpus: Corpus, known: Labels | None) -> tuple[Ints, list[str]]:
        chosen = np.concatenate([np.zeros(0, np.int64), *self._query(corpus, known, Chain.argmax)])
        if known is None:
            return chosen, self.labels_
        names = list(dict.fromkeys(self.labels_ + known.names()))
        given = known.indices(names)
        return np.where(given < 0, chosen, given), names

    def _marginals(self, corpus: Corpus, known: Labels | None = None) -> Floats:
        """(words, labels)"""
        return np.concatenate(
            [np.zeros((0, len(self.labels_)), np.float32), *self._query(corpus, known, Chain.marginals)]
        )

    def _explain(self, sentence: Corpus, position: int, label: str | None) -> list[tuple[str, float]]:
        """The features that score a label at one word of the best labelling, the weightiest first."""
        self.check_fitted()
        if not 0 <= position < sentence.n_words:
            raise IndexError(f"position {position} is outside a sentence of {sentence.n_words} words")
        if label is not None and label not in self.labels_:
            raise ValueError(f"{label!r} is not one of the model's labels")
        path = self._best(sentence).indices(self.labels_).tolist()
        path[position] = path[position] if label is None else self.labels_.index(label)
        reasons = self._emission_weights(sentence, position, path[position])
        for word in position, position + 1:
            if self.edge_templates_ and 0 < word < len(path):
                edge = " -> ".join(self.labels_[label] for label in path[word - 1 : word + 1])
                weights = self._template_weights(sentence, "edge_scores", word, path[word - 1 : word + 1])
                reasons += [(f"{edge} with {feature}", weight) for feature, weight in weights]
        if self.order:
            for first in range(max(position - self.order, 0), min(position + 1, len(path) - self.order)):
                run = tuple(path[first : first + self.order + 1])
                reasons.append((" -> ".join(self.labels_[i] for i in run), float(self.weights_["transitions"][run])))
            for table, end in ("start", 0), ("end", len(path) - 1):
                if position == end:
                    reasons.append((f"<{table}>", float(self.weights_[table][path[position]])))
        return sorted((reason for reason in reasons if reason[1]), key=lambda reason: -abs(reason[1]))

    def _emission_weights(self, sentence: Corpus, word: int, label: int) -> list[tuple[str, float]]:
        return self._template_weights(sentence, "emissions", word, [label])

    def _template_weights(self, sentence: Corpus, table: str, word: int, labels: list[int]) -> list[tuple[str, float]]:
        attributes = self._attributes(sentence)
        templates = self.templates_ if table == "emissions" else self.edge_templates_
        rows = self._indexes[table].find(word_keys(templates, attributes).keys(np.zeros(1, np.int64))[word])
        anchors = {"": word + 1} | {name: int(anchor[word]) for name, anchor in attributes.anchors.items()}
        return [
            (describe(parse(template), attributes, anchors), float(self.weights_[table][row, *labels]))
            for template, row in zip(templates, rows, strict=True)
            if row >= 0
        ]

    def _store(self, stored: Stored) -> None:
        super()._store(stored)
        stored.facts |= {"labels": self.labels_, "edge_templates": self.edge_templates_}
        stored.arrays = {f"{name}.keys": index.keys for name, index in self._indexes.items()}
        # In the middle of `partial_fit`s, the rows must stay those of the optimizer's state.
        for name in [] if hasattr(self, "_optimizer") else self._sparse_tables():
            stored.arrays[f"{name}.keys"], stored.weights[name] = self._weighty_rows(name, 0)

    def _restore(self, stored: Stored) -> None:
        self.labels_, self.edge_templates_ = stored.facts["labels"], checked(stored.facts["edge_templates"])
        self._indexes = {name.removesuffix(".keys"): FeatureIndex(keys) for name, keys in stored.arrays.items()}
        super()._restore(stored)
