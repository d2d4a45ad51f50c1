"""Morphological features, each chosen on its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any, ClassVar, Self

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints, any_per_piece, offsets_of
from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.features import NO_FEATURES, format_bundle, is_partial, parse_bundle
from lingstruct.features.attributes import Lexicon
from lingstruct.features.inputs import Inputs
from lingstruct.learn.lattice import Scorer
from lingstruct.learn.observations import Constraints
from lingstruct.learn.supervision import Supervision
from lingstruct.learn.training import Trainer
from lingstruct.models.chain_training import blank_chain, layers_of_settings, train_chain
from lingstruct.models.linear_chain import LinearChain
from lingstruct.models.model import Model, origins
from lingstruct.models.settings import stored_settings, with_shared_settings
from lingstruct.resources.clusters import Clusters
from lingstruct.runtime.storage import Stored


@with_shared_settings
@dataclass(kw_only=True, eq=False, repr=False)
class FeatureClassifier(Model):
    """Gives each word a value, or none, of each feature. Unlike a `Morphologizer`, it can put together a bundle that
    it never saw, as it must in a new language. It learns from whole, partly given and ambiguous bundles.

    Args:
        threshold: a feature's likeliest value is given if it is at least this likely, or likelier than none.
        vectors: the layers of a Corpus whose vectors are features too.
        hidden: above 0, a neural network this wide reads those vectors, by default an `Encoder`'s. Try 256.
        (shared settings)

    Attributes:
        labels_: such as `Case=Nom`, and `Case=` for no case.
    """

    kind = "feature classifier"

    learns_from_gold: ClassVar[bool] = True  # the features should fit whatever tag a word has

    TEMPLATES: ClassVar[tuple[str, ...]] = (
        *("bias", "upos", "lower", "prefix2", "prefix3", "upos suffix1", "upos suffix2"),
        *(f"suffix{size}" for size in range(1, 6)),
    )
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = ("cluster",)

    threshold: float = 0.5
    vectors: Sequence[str] | None = None
    hidden: int = 0
    templates: Sequence[str] | None = None
    lexicons: Mapping[str, Lexicon] | None = None
    clusters: Clusters | None = None
    optimizer: str = "adagrad"
    epochs: int | None = None
    learning_rate: float | None = None
    l1: float = 0.0
    l2: float | None = None
    batch_size: int = 32
    dropout: float = 0.2
    patience: int = 3
    warm_start: bool = False
    seed: int = 0

    edge_templates: ClassVar[None] = None
    labels_ = property(attrgetter("chain_.labels"))

    @property
    def reads(self) -> tuple[str, ...]:
        if self.__sklearn_is_fitted__():
            return self.chain_.layers()
        return tuple(dict.fromkeys(["upos", *layers_of_settings(self)]))

    @property
    def writes(self) -> tuple[str, ...]:
        return ("feats",)

    def fit(self, corpus: Corpus, *, dev: Corpus | None = None) -> Self:
        """Trains. With `dev`, it stops early and keeps the best weights."""
        if not isinstance(corpus, Corpus):
            raise TypeError("fit takes a Corpus: see ls.read and Corpus.from_sentences")
        inputs, resume = Inputs(corpus), self.warm_start and self.__sklearn_is_fitted__()
        chain = self.chain_ if resume else _FeatureChain(**vars(blank_chain(self, inputs, 0, ())))
        found = {item for bundle in corpus.feats.names() for item in parse_bundle(bundle).items()}
        labels = [f"{name}={value}" for name, value in sorted(found | {(name, "") for name, _ in found})]
        labels = list(dict.fromkeys(chain.labels + labels))
        observed = any_per_piece(corpus.feats.known(), corpus.offsets) & bool(labels)
        supervision = Supervision(labels, Constraints(_allowed(corpus.feats, labels)), observed)
        held_out = None if dev is None else (dev, partial(self._accuracy, dev))
        self.chain_: LinearChain
        self.chain_, training = train_chain(chain, Trainer.of(self), inputs, supervision, dev=held_out)
        self.history_ = training.history
        self.record(origins(corpus), add=resume)
        return self

    def score(self, corpus: Corpus) -> float:
        """The share of the annotated words whose bundle fits what is given."""
        self.check_fitted()
        return self._accuracy(corpus, self.chain_)

    def _accuracy(self, gold: Corpus, chain: LinearChain) -> float:
        chosen = self._choose(chain, gold, None)
        right = np.take_along_axis(_allowed(gold.feats, chain.labels), chosen, axis=1)
        return float(right[gold.feats.known()].all(axis=1).mean())

    def _choose(self, chain: LinearChain, corpus: Corpus, allowed: Bools | None) -> Ints:
        """(words, features) indices of labels."""
        groups = _groups(chain.labels)
        is_none = np.array([label.endswith("=") for label in chain.labels])

        def choose(choices: Any) -> Ints:
            chances = choices.marginals()
            chances = np.where(is_none, np.minimum(chances, np.float32(self.threshold)), chances)
            return np.column_stack([group[chances[:, group].argmax(axis=1)] for group in groups])

        shards = chain.query(Inputs(corpus), allowed, choose, self.n_threads)
        return np.concatenate([np.zeros((0, len(groups)), np.int64), *shards])

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        labels, given = self.chain_.labels, corpus.feats if "feats" in keep else Labels.unknown(corpus.n_words)
        # As in any other column that is kept, `_` is unknown.
        given = Labels.merged(given.ids, (frozenset() if it == {NO_FEATURES} else it for it in given.values))
        chosen = self._choose(self.chain_, corpus, _allowed(given, labels) if given.known().any() else None)
        rows, ids = np.unique(np.column_stack([given.ids, chosen]), axis=0, return_inverse=True)
        bundles = (_bundle([labels[it] for it in row], given.values[held]) for held, *row in rows.tolist())
        return corpus.replace(feats=Labels.merged(ids.ravel(), (frozenset([bundle]) for bundle in bundles)))

    def _store(self, stored: Stored) -> None:
        stored.facts["settings"] = stored_settings(self)
        self.chain_.store(stored)

    def _restore(self, stored: Stored) -> None:
        self.chain_ = _FeatureChain.restored(stored)
        if self.chain_.order or not self.chain_.labels:
            raise ValueError("it is no feature classifier")
        self.set_params(**stored.facts["settings"], lexicons=self.chain_.lexicons or None)


class _FeatureChain(LinearChain):
    """Scores the labels as any chain does, but chooses one of each feature's."""

    def scorer(self, *arguments: Any, **keywords: Any) -> Scorer:
        return replace(super().scorer(*arguments, **keywords), structure=partial(_Choices, _groups(self.labels)))


@dataclass(frozen=True)
class _Choices:
    """What training needs of a structure, for independent choices among groups of columns."""

    groups: list[Ints]
    emissions: Floats
    lengths: Ints
    allowed: Bools | None
    n_threads: int

    def marginals(self) -> Floats:
        return self._normalized()[1]

    def gradient(self, sentence_weights: None) -> tuple[Floats, dict[str, Floats]]:
        by_word, marginals = self._normalized()
        return np.diff(np.append(0, by_word.cumsum(dtype=float))[offsets_of(self.lengths)]), {"emissions": marginals}

    def _normalized(self) -> tuple[Floats, Floats]:
        """Each word's log partition, and the marginals."""
        order, sizes = np.concatenate(self.groups), np.array(list(map(len, self.groups)))
        scores = self.emissions if self.allowed is None else np.where(self.allowed, self.emissions, -np.inf)
        scores, starts = scores.take(order, axis=1), offsets_of(sizes)[:-1]
        highest = np.maximum.reduceat(scores, starts, axis=1)
        chances = np.exp(scores - highest.repeat(sizes, axis=1))
        totals = np.add.reduceat(chances, starts, axis=1)
        chances /= totals.repeat(sizes, axis=1)
        return (highest + np.log(totals)).sum(axis=1), chances.take(np.argsort(order), axis=1)


def _groups(labels: Sequence[str]) -> list[Ints]:
    names = np.array([label.partition("=")[0] for label in labels])
    return [np.flatnonzero(names == name) for name in np.unique(names)]


def _allowed(feats: Labels, labels: Sequence[str]) -> Bools:
    """(words, labels): the values that some bundle of the word has. Of a value that is no label, nothing is known."""
    feats, columns = feats.compact(), {label: column for column, label in enumerate(labels)}
    groups = {labels[group[0]].partition("=")[0]: group for group in _groups(labels)}
    rows = np.zeros((len(feats.values), len(labels)), bool)
    for row, bundles in zip(rows, feats.values, strict=True):
        row[:] = not bundles
        for bundle in bundles:
            values, unsaid = parse_bundle(bundle), None if is_partial(bundle) else ""
            for name, group in groups.items():
                value = values.get(name, unsaid)
                row[group if value is None else columns.get(f"{name}={value}", group)] = True
    return rows[feats.ids]


def _bundle(chosen: list[str], given: frozenset[str]) -> str:
    """What was given stands, even where the model has no such feature. Of several, the closest does."""
    values = {name: value for name, _, value in (label.partition("=") for label in chosen) if value}
    if not given:
        return format_bundle(values)
    closest = min(sorted(given), key=lambda bundle: len(parse_bundle(bundle).items() ^ values.items()))
    return format_bundle(values | parse_bundle(closest)) if is_partial(closest) else closest
