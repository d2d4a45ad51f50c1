"""The named-entity recognizer."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from lingstruct.arrays import Bools, Floats, offsets_of, ranges
from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.spans import SCHEMES, Spans, convert, scheme_of
from lingstruct.features.attributes import Lexicon
from lingstruct.features.casing import Casing
from lingstruct.features.inputs import Inputs, Sentences
from lingstruct.learn.entity_states import allowed_states, bans, iob2_groups, states_for
from lingstruct.learn.supervision import observe_entities
from lingstruct.learn.targets import Target
from lingstruct.learn.training import Trainer
from lingstruct.models.chain_training import blank_chain, layers_of_settings, train_chain
from lingstruct.models.chain_weights import explain, state_weights, transition_weights
from lingstruct.models.linear_chain import LinearChain
from lingstruct.models.model import Model, origins
from lingstruct.models.settings import stored_settings, with_other_clusters, with_shared_settings
from lingstruct.models.tagging.given import Tags, TrainingTags, dev_data, gold_data, known_tags, training_data
from lingstruct.models.tagging.unmarked import UNMARKED, observe_tags
from lingstruct.resources.clusters import Clusters
from lingstruct.runtime.storage import Stored
from lingstruct.structures import Chain

_LAYER = "entities"


class Entity(NamedTuple):
    """The words `sentence[start:end]`, and the probability that just they are an entity of this type."""

    start: int
    end: int
    type: str
    confidence: float


def _runs(attribute: str, *runs: tuple[int, int]) -> list[str]:
    """A template for each run of positions, its ends included."""
    return [" ".join(f"{attribute}[{i}]" for i in range(first, last + 1)) for first, last in runs]


_SINGLES = (-1, -1), (0, 0), (1, 1)
_SHORT = *_SINGLES, (-1, 0), (0, 1), (-1, 1)
_LONG = *_SHORT, (-2, 1), (-1, 2)
_AFFIXES = [f"{side}{size}" for side in ("prefix", "suffix") for size in range(1, 6)]


@with_shared_settings
@dataclass(kw_only=True, eq=False, repr=False)
class EntityRecognizer(Model):
    """A linear-chain CRF over legal sequences of entity tags, from full, partial or noisy annotation.

    Words, tags and targets are given as to a `Tagger`. Tags may be in IOB1, IOB2, BIOES or BILOU.

    Args:
        scheme: in which `predict` answers; by default, that of the training tags.
        unmarked: what the words outside the marked entities are: "outside" any entity, "unknown", or
            perhaps entities of "other-types", those that only the other corpora given to `fit` mark. These
            words are the ones tagged O, by default outside; or, in a corpus with no O, the ones with no tag,
            by default unknown.
        entity_rate: where unmarked words are unknown, the share of all words expected to be in entities.
        order: how many earlier tags a tag depends on; it must be 1.
        edge_templates: features that are conjoined with the transition into a word; by default `EDGE_TEMPLATES`.
        vectors: the layers of a Corpus whose vectors are features too.
        hidden: above 0, a neural network this wide reads those vectors, by default an `Encoder`'s. Try 256.
        (shared settings)

    Attributes:
        labels_: the BIOES tags that the model scores, whatever the scheme.
        chain_: all that was learnt, as a `LinearChain`.
        weights_, templates_, lexicons_: its tables of weights, and the features that it was trained with.
        state_features_: the weight of each (feature, tag), for feature dicts and vectors. See `named_weights`.
        transition_features_: the weight of each pair of tags.
        history_: the loss, and the dev score if any, at each test during the last training.
    """

    kind = "entity recognizer"

    # Table 8.2 of the dissertation, and word shapes and a wider window.
    TEMPLATES: ClassVar[tuple[str, ...]] = (
        *("bias", "form", "long_shape", "lower[-2]", "lower[2]"),
        *_runs("lower", *_SHORT),
        *(template for name in [*_AFFIXES, "hyphen"] for template in _runs(name, *_SINGLES)),
        *_runs("capital", *_SHORT),
        *_runs("shape", *_SHORT),
    )
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = tuple(_runs("cluster", *_LONG))
    EDGE_TEMPLATES: ClassVar[tuple[str, ...]] = tuple(_runs("capital", *_SINGLES))

    scheme: str | None = None
    unmarked: str | None = None
    entity_rate: float = 0.12
    order: int = 1
    edge_templates: Sequence[str] | None = None
    vectors: Sequence[str] | None = None
    hidden: int = 0
    templates: Sequence[str] | None = None
    lexicons: Mapping[str, Lexicon] | None = None
    clusters: Clusters | None = None
    loss: str = "log"
    latent: str | None = None
    optimizer: str = "adagrad"
    epochs: int | None = None
    learning_rate: float | None = None
    l1: float = 0.0
    l2: float | None = None
    batch_size: int = 32
    dropout: float = 0.3
    patience: int = 3
    warm_start: bool = False
    seed: int = 0

    labels_ = property(attrgetter("chain_.labels"))
    weights_ = property(attrgetter("chain_.weights"))
    lexicons_ = property(attrgetter("chain_.lexicons"))
    templates_ = property(lambda self: self.chain_.templates())
    state_features_ = property(lambda self: state_weights(self.chain_))
    transition_features_ = property(lambda self: transition_weights(self.chain_))

    @property
    def reads(self) -> tuple[str, ...]:
        if self.__sklearn_is_fitted__():
            return self.chain_.layers()
        return layers_of_settings(self)

    @property
    def writes(self) -> tuple[str, ...]:
        return (_LAYER,)

    def fit(
        self,
        sentences: Sentences | Sequence[Corpus],
        tags: TrainingTags | None = None,
        *,
        dev: Corpus | tuple[Sentences, Tags] | None = None,
        sample_weight: Sequence[float] | None = None,
    ) -> Self:
        """Trains on words and tags, a Corpus, or several. With `dev`, it keeps the weights with the best F1."""
        return self._learn(sentences, tags, None if dev is None else dev_data(dev, _LAYER), sample_weight, False)

    def partial_fit(
        self, sentences: Sentences, tags: TrainingTags | None = None, *, sample_weight: Sequence[float] | None = None
    ) -> Self:
        """One more pass over these sentences, which may bring new words and new types."""
        return self._learn(sentences, tags, None, sample_weight, True)

    def predict(self, sentences: Sentences, *, known: Tags | None = None) -> list[list[str]]:
        """The best tags. Those in `known` are held fixed and inform their neighbours."""
        inputs, given = self._problem(sentences, known)
        tags = self._spans(self.chain_, inputs, given).tags(inputs.corpus.offsets, self.scheme or self.scheme_)
        return inputs.corpus.split(tags.map("".join).tolist())

    def predict_spans(self, sentences: Sentences, *, known: Tags | None = None) -> list[list[Entity]]:
        """The entities of `predict`, each with its confidence."""
        inputs, given = self._problem(sentences, known)
        corpus, spans = inputs.corpus, self._spans(self.chain_, inputs, given)
        steps = self.chain_.query(inputs, _held(self.chain_, inputs, given), _step_chances, self.n_threads)
        chances = np.concatenate([np.zeros(0), *steps])
        words = ranges(spans.starts, spans.ends - spans.starts)
        confidences = np.multiply.reduceat(chances[words], offsets_of(spans.ends - spans.starts)[:-1])
        found: list[list[Entity]] = [[] for _ in range(len(corpus))]
        owners = np.searchsorted(corpus.offsets, spans.starts, "right") - 1
        starts, ends = (edge - corpus.offsets[owners] for edge in (spans.starts, spans.ends))
        columns = starts, ends, spans.types, np.minimum(confidences, 1)
        for owner, *entity in zip(owners, *(column.tolist() for column in columns), strict=True):
            found[owner].append(Entity(*entity))
        return found

    def predict_marginals(self, sentences: Sentences, *, known: Tags | None = None) -> list[list[dict[str, float]]]:
        """The probability of each IOB2 tag at each word."""
        inputs, given = self._problem(sentences, known)
        groups, names = iob2_groups(self.chain_.labels)
        rows = self.chain_.marginals(inputs, _held(self.chain_, inputs, given), self.n_threads) @ groups
        return inputs.corpus.split([dict(zip(names, row, strict=True)) for row in rows.tolist()])

    def label_marginals(self, sentences: Sentences, *, known: Tags | None = None) -> tuple[Floats, list[str]]:
        """The probability of each BIOES tag as one array, (words, tags), and those tags."""
        inputs, given = self._problem(sentences, known)
        return self.chain_.marginals(inputs, _held(self.chain_, inputs, given), self.n_threads), self.chain_.labels

    def predict_top_k(
        self, sentences: Sentences, k: int, *, known: Tags | None = None
    ) -> list[list[tuple[list[str], float]]]:
        """For each sentence, its k best taggings (or all that it has) with their probabilities, best first."""
        inputs, given = self._problem(sentences, known)
        ranked = self.chain_.top_k(inputs, _held(self.chain_, inputs, given), k, self.n_threads)
        paths = [path for best in ranked for path, _ in best]
        states = Labels.from_indices(np.array([state for path in paths for state in path], int), self.labels_)
        offsets = offsets_of(np.array(list(map(len, paths)), np.int64))
        tags = iter(convert(states, offsets, self.scheme or self.scheme_).map("".join).tolist())
        return [[([next(tags) for _ in path], chance) for path, chance in best] for best in ranked]

    def score(self, sentences: Sentences, tags: Tags | None = None) -> float:
        """Entity F1, between 0 and 1."""
        self.check_fitted()
        return self._f1(*gold_data(sentences, tags, _LAYER), self.chain_)

    def explain(self, sentence: Sequence[Any], position: int, tag: str | None = None) -> list[tuple[str, float]]:
        """(feature, weight) for the predicted BIOES tag, or for `tag`, at one word; the weightiest first."""
        self.check_fitted()
        return explain(self.chain_, Inputs.of([sentence]), None, position, tag)

    def named_weights(self, sentences: Sentences) -> dict[tuple[str, str], float]:
        """`state_features_`, and the weights of the templates' features that occur in these sentences.

        A model keeps only hashes of the latter, so it takes text to name them.
        """
        self.check_fitted()
        return state_weights(self.chain_, sentences)

    def prune(self, threshold: float) -> Self:
        """Forgets the features whose weights are all within `threshold` of zero, for a smaller model."""
        self.check_fitted()
        self.chain_: LinearChain = self.chain_.pruned(threshold)
        self.take_optimizers()
        return self

    def with_clusters(self, clusters: Clusters) -> Self:
        """A copy that looks words up in these clusters, such as another language's half of cross-lingual ones."""
        self.check_fitted()
        model = copy(self).set_params(clusters=clusters)
        model.chain_ = replace(self.chain_, lexicons=with_other_clusters(self.chain_.lexicons, clusters, self.kind))
        return model

    def trainer(self) -> Trainer:
        """The training settings, with those that are None resolved."""
        return Trainer.of(self)

    def _learn(
        self,
        sentences: Sentences | Sequence[Corpus],
        tags: TrainingTags | None,
        dev: tuple[Inputs, Labels] | None,
        sample_weight: Sequence[float] | None,
        one_pass: bool,
    ) -> Self:
        self._check_settings()
        trainer, resume = self.trainer(), self.__sklearn_is_fitted__() and (one_pass or self.warm_start)
        parts = []
        if isinstance(sentences, list | tuple) and sentences and isinstance(sentences[0], Corpus):
            parts, sentences = [corpus.entities for corpus in sentences], Corpus.concatenate(sentences)
        inputs, target = training_data(sentences, tags, _LAYER)
        edges = self.edge_templates
        if edges is None:
            edges = self.EDGE_TEMPLATES if inputs.has_words else ()
        chain, corpus = self.chain_ if resume else blank_chain(self, inputs, 1, edges), inputs.corpus
        if isinstance(target, Target):
            supervision, scheme = observe_entities(target, corpus, chain.labels), "IOB2"
        else:
            parts = parts if parts and tags is None else [target]
            supervision = observe_tags(parts, corpus, chain.labels, self.unmarked, self.entity_rate)
            scheme = scheme_of(target, corpus.offsets)
        casing = Casing.of(corpus.seen_through(chain.normalization), chain.casing) if inputs.has_words else None
        self.chain_, training = train_chain(
            replace(chain, bans=bans(supervision.labels), casing=casing),
            trainer,
            inputs,
            supervision,
            sample_weight=sample_weight,
            dev=dev and (dev, partial(self._f1, *dev)),
            one_pass=one_pass,
            optimizer=self.take_optimizers().get("chain"),
        )
        self.history_, self.optimizers_ = training.history, {"chain": training.optimizer} if one_pass else {}
        self.scheme_: str = self.scheme_ if resume else scheme
        self.record(origins(corpus, target), add=resume)
        return self

    def _check_settings(self) -> None:
        for name, choices in ("scheme", SCHEMES), ("unmarked", UNMARKED):
            if getattr(self, name) not in (None, *choices):
                raise ValueError(f"{name} must be one of {', '.join(choices)}; got {getattr(self, name)!r}")
        if not 0 < self.entity_rate < 1:
            raise ValueError(f"entity_rate must be a share between 0 and 1; got {self.entity_rate!r}")
        if self.order != 1:
            raise ValueError("an entity recognizer is of order 1")

    def _problem(self, sentences: Sentences, known: Tags | None) -> tuple[Inputs, Labels | None]:
        self.check_fitted()
        inputs = Inputs.of(sentences)
        return inputs, known_tags(known, inputs, _LAYER)

    def _spans(self, chain: LinearChain, inputs: Inputs, given: Labels | None) -> Spans:
        """The best entities that fit the given tags. A given one stands even if the model lacks its type."""
        best = Labels.from_indices(chain.best(inputs, _held(chain, inputs, given), self.n_threads), chain.labels)
        if given is not None:
            foreign = given.test(lambda tags: len(tags) == 1 and not {*states_for(tags)} <= {*chain.labels})
            ids = np.where(foreign, given.ids + len(best.values), best.ids)
            best = Labels.merged(ids, [*best.values, *given.values])
        return Spans.from_tags(best, inputs.corpus.offsets)

    def _f1(self, inputs: Inputs, gold: Labels, chain: LinearChain) -> float:
        from lingstruct.evaluate import score  # it brings in the file formats, which annotating does not need

        text = Corpus.from_forms(inputs.corpus.forms, inputs.corpus.offsets)
        found = self._spans(chain, inputs, None).tags(text.offsets)
        return score(text.replace(entities=gold), text.replace(entities=found))[_LAYER].f1 / 100

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        if _LAYER not in keep:
            states = self.chain_.best_of_corpus(corpus, self.n_threads)
            return corpus.with_layers(entities=_in_iob2(tuple(self.chain_.labels)).take(states))
        known = corpus.entities
        if corpus.source and corpus.source.format in ("conllu", "spans"):  # they leave O unsaid
            known = Labels.merged(known.ids, (frozenset() if tags == {"O"} else tags for tags in known.values))
        return corpus.replace(entities=self._spans(self.chain_, Inputs(corpus), known).tags(corpus.offsets))

    def _store(self, stored: Stored) -> None:
        stored.facts |= {"settings": stored_settings(self), "scheme": self.scheme_}
        self.chain_.store(stored)

    def _restore(self, stored: Stored) -> None:
        chain = LinearChain.restored(stored)
        if sorted(chain.labels) != sorted(states_for(chain.labels)) or chain.order != 1:
            raise ValueError("its labels are not those of an entity recognizer")
        self.chain_, self.scheme_ = replace(chain, bans=bans(chain.labels)), stored.facts["scheme"]
        self.set_params(**stored.facts["settings"], lexicons=chain.lexicons or None)


@lru_cache(16)
def _in_iob2(states: tuple[str, ...]) -> Labels:
    """Each state's tag. In a legal sequence, that does not depend on its neighbours."""
    groups, tags = iob2_groups(states)
    return Labels.from_labels(tags[group] for group in groups.argmax(axis=1))


def _held(chain: LinearChain, inputs: Inputs, given: Labels | None) -> Bools | None:
    """The states that the given tags leave open."""
    if given is None or not given.known().any():
        return None
    return allowed_states(given, inputs.corpus.offsets, chain.labels)


def _step_chances(chain: Chain) -> Floats:
    """For each word of the best path, the probability of its state: given the last, if it continues an entity.

    A first-order chain forgets all but the last state, so their product over an entity is its probability.
    """
    path = chain.argmax()
    words = np.arange(len(path))
    chances = chain.marginals()[words, path].astype(float)
    pairs = chain.edge_marginals()[words, np.roll(path, 1), path]
    goes_on = np.isin(path % 4, (2, 3))  # after O, each type has the states B, I, E and S
    np.divide(pairs, np.roll(chances, 1), out=chances, where=goes_on)
    return np.asarray(chances)
