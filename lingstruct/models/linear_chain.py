"""A fitted linear chain: what the tagger, the entity recognizer and the relation labeller are made of."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints
from lingstruct.corpus import Corpus
from lingstruct.features.attributes import Attributes
from lingstruct.features.casing import Casing
from lingstruct.features.inputs import Inputs
from lingstruct.features.matrices import Constant, Dropout, Features, as_table
from lingstruct.features.network import Network
from lingstruct.features.predictor import Predictor, Reading, Table
from lingstruct.features.sources import DictSource, Source, TemplateSource, VectorSource, restored_source
from lingstruct.features.templates import BIAS, checked, layers_read
from lingstruct.learn.lattice import Backward, Factor, Lattice, Scorer, ScoreTerm, Weights
from lingstruct.learn.optimizer import Shapes
from lingstruct.models.settings import Lexicons, check_shapes, stored_lexicons
from lingstruct.runtime.storage import Stored, check_strings
from lingstruct.runtime.tables import as_kept
from lingstruct.structures import Chain
from lingstruct.text.normalize import Normalization, normalize

Result = TypeVar("Result")

EDGES = "edge_scores"  # the table of the features that are conjoined with the transition into a word

_TRANSITIONS = ("transitions", "start", "end")
_SHARD_SIZE = 2**15  # with fewer words a call, threads mostly wait to take the GIL back


@dataclass(frozen=True, eq=False)
class LinearChain:
    """Feature sources, labels and their weights. It never changes: training and pruning give a new one.

    Attributes:
        order: how many earlier labels a label depends on.
        sources: by the name of their table of weights. The first is "emissions".
        lexicons: the look-up tables that templates read.
        labels: in the order of the weights' columns.
        bans: -inf for the "transitions", "start" or "end" that cannot occur.
        normalization: of the words that the sources read.
        casing: restores the usual case of text in capitals, for a model that leans on case.
        network: adds its scores of the labels to those of the features.
    """

    order: int
    sources: Mapping[str, Source]
    lexicons: Lexicons = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    bans: Mapping[str, Floats] = field(default_factory=dict)
    weights: Mapping[str, Floats] = field(default_factory=dict)
    normalization: Normalization = normalize
    casing: Casing | None = None
    network: Network | None = None

    @classmethod
    def blank(
        cls,
        inputs: Inputs,
        order: int,
        templates: Sequence[str],
        edge_templates: Sequence[str] = (),
        lexicons: Lexicons | None = None,
        vector_layers: Collection[str] = (),
    ) -> Self:
        """An untrained chain with a source for each kind of input that was given."""
        if order not in (0, 1, 2):
            raise ValueError(f"order must be 0, 1 or 2; got {order!r}")
        if edge_templates and not order:
            raise ValueError("edge_templates need an order of 1 or 2")
        if edge_templates and not inputs.has_words:
            raise ValueError("edge_templates need words; give each word as a tuple of its string and its features")
        given: dict[str, Source] = {"templates": TemplateSource(templates)} if inputs.has_words else {}
        if inputs.dicts is not None:
            given["features"] = DictSource()
        if inputs.vectors is not None:
            given["vectors"] = VectorSource(inputs.vectors.shape[1])
        for layer in vector_layers:
            vectors = inputs.corpus.layers.get(layer)
            if not isinstance(vectors, np.ndarray) or vectors.ndim != 2 or not vectors.shape[1]:
                raise ValueError(f"`vectors` names the layer {layer!r}, but the corpus has no vectors there")
            given[f"layer {layer}"] = VectorSource(vectors.shape[1], layer)
        sources = {"emissions": given.pop(next(iter(given))), **given}
        edges = checked(edge_templates)
        if order == 2:  # the transitions score triples, so plain pairs of labels are scored as an edge feature
            edges = checked([*edges, BIAS])
        if edges:
            sources[EDGES] = TemplateSource(edges)
        return cls(order, sources, lexicons or {}, normalization=inputs.corpus.spelling)

    def templates(self, table: str = "emissions") -> list[str]:
        source = self.sources.get(table)
        return list(source.templates) if isinstance(source, TemplateSource) else []

    def layers(self) -> tuple[str, ...]:
        """Those that the features read."""
        vectors = [it.layer for it in self.sources.values() if isinstance(it, VectorSource) and it.layer]
        if self.network:
            vectors += self.network.layers
        return (*layers_read([*self.templates(), *self.templates(EDGES)], self.lexicons), *vectors)

    def shapes(self) -> Shapes:
        n = len(self.labels)
        shapes: dict[str, tuple[int, ...]] = {
            table: (source.n_rows, n) for table, source in self.sources.items() if table != EDGES
        }
        if self.order:
            shapes |= {"transitions": (n,) * (self.order + 1), "start": (n,), "end": (n,)}
        if EDGES in self.sources:
            shapes[EDGES] = (self.sources[EDGES].n_rows, n, n)
        if self.network:
            shapes |= self.network.shapes(n)
        return shapes

    def attributes(self, inputs: Inputs) -> Attributes:
        """What the sources read, once it is checked that the inputs are those that they were trained on."""
        given, wanted = inputs.kinds(), self._kinds
        if inputs.corpus.n_words and given != (wanted or ["words"]) and given != ["words", *wanted]:
            raise ValueError(f"this model was trained on {' and '.join(wanted)}, but was given {' and '.join(given)}")
        corpus = self._recased(inputs.corpus)
        return Attributes(corpus, self.lexicons, inputs.columns, inputs.anchors, self.normalization)

    def scorer(
        self, inputs: Inputs, allowed: Bools | None = None, features: Mapping[str, Features] | None = None
    ) -> Scorer:
        """Scores the labellings that are `allowed`, (words, labels), under any weights.

        Training passes the `features` that it has.
        """
        if features is None:
            attributes = self.attributes(inputs)
            features = {table: source.features(inputs, attributes) for table, source in self.sources.items()}
        return self._scorer(inputs, allowed, [_factor(table, it) for table, it in features.items()])

    def map(
        self, inputs: Inputs, allowed: Bools | None, query: Callable[[Lattice], Result], n_threads: int | None
    ) -> list[Result]:
        """The query's answers for runs of sentences under the chain's own weights, in order."""
        attributes, terms = self.attributes(inputs), list[ScoreTerm]()
        for table, source in self.sources.items():
            if table == "emissions" and isinstance(source, TemplateSource):
                terms.append(_Predicted(self._predictor(inputs).reading(attributes.written, attributes)))
            else:
                terms.append(_factor(table, source.features(inputs, attributes)))
        return self._scorer(inputs, allowed, terms).map(self.weights, query, n_threads, _SHARD_SIZE)

    def query(
        self, inputs: Inputs, allowed: Bools | None, query: Callable[[Chain], Result], n_threads: int | None
    ) -> list[Result]:
        """The same for a query of the Chain."""
        return self.map(inputs, allowed, lambda lattice: query(lattice.structure()), n_threads)

    def best(self, inputs: Inputs, allowed: Bools | None, n_threads: int | None) -> Ints:
        """(words,) the index of each word's label in the best labelling."""
        if self._is_plain:
            attributes = self.attributes(inputs)
            return self._predictor(inputs).reading(attributes.written, attributes).best(allowed, n_threads)
        return np.concatenate([np.zeros(0, np.int64), *self.query(inputs, allowed, Chain.argmax, n_threads)])

    def best_of_corpus(self, corpus: Corpus, n_threads: int | None) -> Ints:
        """`best` where all labels are allowed, by a short path if only the words are read."""
        predictor = self._word_predictor
        if predictor is None:
            return self.best(Inputs(corpus), None, n_threads)
        return predictor.reading(self._recased(corpus)).best(None, n_threads)

    def best_of_words(self, sentences: object, n_threads: int | None) -> list[list[str]] | None:
        """The short path from lists of strings to lists of labels. None if the chain or the input needs more."""
        predictor = self._word_predictor if self.casing is None else None
        return None if predictor is None else predictor.label(sentences, self.labels, n_threads)

    def marginals(self, inputs: Inputs, allowed: Bools | None, n_threads: int | None) -> Floats:
        """(words, labels)"""
        nothing = np.zeros((0, len(self.labels)), np.float32)
        return np.concatenate([nothing, *self.query(inputs, allowed, Chain.marginals, n_threads)])

    def top_k(
        self, inputs: Inputs, allowed: Bools | None, k: int, n_threads: int | None
    ) -> list[list[tuple[list[int], float]]]:
        """For each sentence, its k best labellings, or all that it has, with their probabilities."""
        shards = self.map(inputs, allowed, lambda lattice: lattice.top_k(k), n_threads)
        return [ranked for shard in shards for ranked in shard]

    def _recased(self, corpus: Corpus) -> Corpus:
        return corpus if self.casing is None else self.casing.applied(corpus, self.normalization, self.lexicons)

    def _scorer(self, inputs: Inputs, allowed: Bools | None, terms: list[ScoreTerm]) -> Scorer:
        if self.network:
            terms.append(self.network.word_term(inputs.corpus, inputs.anchors))
        if self.order:
            terms += [Factor(table, table, Constant()) for table in _TRANSITIONS]
        chain = partial(Chain, order=self.order) if self.order else partial(Chain, transitions=None, order=0)
        n, corpus = len(self.labels), inputs.corpus
        effort = max((n ** (self.order + 1) + 30 * n) // 1000, 1)
        return Scorer(chain, terms, corpus.lengths, "emissions", corpus.offsets, allowed, self.bans, effort)

    @cached_property
    def _kinds(self) -> list[str]:
        return [source.kind for table, source in self.sources.items() if table != EDGES and source.kind]

    @cached_property
    def _is_plain(self) -> bool:
        """Whether a `Predictor` can find the best labelling by itself."""
        has_only_templates = all(isinstance(source, TemplateSource) for source in self.sources.values())
        return has_only_templates and self.order < 2 and self.network is None

    @cached_property
    def _word_predictor(self) -> Predictor | None:
        if not self._is_plain or self.layers():
            return None
        return self._predictor(Inputs.of([]))

    @cached_property
    def _predictors(self) -> dict[object, Predictor]:
        return {}

    def _predictor(self, inputs: Inputs) -> Predictor:
        offered = tuple(inputs.columns), tuple(inputs.anchors)
        if offered not in self._predictors:
            tables = [
                Table(source.templates, source.index, as_kept(self.weights, table))
                for table, source in self.sources.items()
                if isinstance(source, TemplateSource)
            ]
            steps = None
            if self.order == 1:
                steps = [self.weights[table] + self.bans.get(table, np.float32(0)) for table in _TRANSITIONS]
            edges = tables[1] if self._is_plain and EDGES in self.sources else None
            self._predictors[offered] = Predictor(tables[0], self.lexicons, self.normalization, *offered, edges, steps)
        return self._predictors[offered]

    def __getstate__(self) -> dict[str, Any]:
        """Without the predictors, which hold the words that they have met."""
        return {it.name: getattr(self, it.name) for it in fields(self)}

    def pruned(self, threshold: float) -> Self:
        """Without the features whose weights are all within `threshold` of zero."""
        sources, weights = dict(self.sources), dict(self.weights)
        for table, source in self.sources.items():
            kept = np.abs(as_table(weights[table])).max(axis=1) > threshold
            if not kept.all() and (smaller := source.with_rows(kept)) is not None:
                sources[table], weights[table] = smaller, weights[table][kept]
        return replace(self, sources=sources, weights=weights)

    def store(self, stored: Stored) -> None:
        stored.facts |= {"order": self.order, "labels": self.labels, "lexicons": self.lexicons, "sources": {}}
        stored.weights = self.weights
        stored.facts["normalization"] = self.normalization.to_data()
        stored.arrays |= self.casing.stored() if self.casing else {}
        if self.network:
            self.network.store(stored)
        for table, source in self.sources.items():
            stored.facts["sources"][table], arrays = source.stored()
            if source.scales is not None:
                arrays["scales"] = source.scales
            stored.arrays |= {f"{table}.{name}": array for name, array in arrays.items()}

    @classmethod
    def restored(cls, stored: Stored) -> Self:
        facts, arrays = stored.facts, stored.arrays
        if "sources" not in facts:
            facts = facts | _from_format_1(facts)
        sources = {
            table: restored_source(source, arrays.get(f"{table}.keys"), arrays.get(f"{table}.scales"))
            for table, source in facts["sources"].items()
        }
        check_strings(facts["labels"])
        if facts["order"] not in (0, 1, 2) or "emissions" not in sources:
            raise ValueError("it is no linear chain")
        chain = cls(facts["order"], sources, stored_lexicons(stored), facts["labels"], weights=stored.weights)
        chain = replace(chain, network=Network.restored(stored))
        check_shapes(stored, chain.shapes())
        normalization = Normalization.from_data(facts.get("normalization"))
        return replace(chain, normalization=normalization, casing=Casing.restored(arrays))


class _Predicted(NamedTuple):
    """The scores of the templates under the weights that a predictor was made with. They have no gradient."""

    reading: Reading
    argument: str = "emissions"

    def score(self, sentences: Ints, weights: Weights, scale: float, dropout: Dropout) -> tuple[Floats, Backward]:
        return self.reading.scores(sentences), lambda score_gradient, gradients: None


def _factor(table: str, features: Features) -> ScoreTerm:
    return Factor(table, EDGES if table == EDGES else "emissions", features)


def _from_format_1(facts: dict[str, Any]) -> dict[str, Any]:
    """Those files have one kind of input: words, feature dicts without their names, or vectors of some length."""
    given = facts.get("input", "words")
    sources: dict[str, Any] = {"emissions": {"kind": "vectors", "size": given, "layer": None}}
    if given == "words":
        sources["emissions"] = {"kind": "templates", "templates": facts["templates"]}
    elif given == "features":
        sources["emissions"] = {"kind": "dicts", "names": []}
    if facts["edge_templates"]:
        sources[EDGES] = {"kind": "templates", "templates": facts["edge_templates"]}
    return {"order": facts["settings"]["order"], "sources": sources}
