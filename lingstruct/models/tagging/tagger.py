"""The CRF tagger."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any, ClassVar, Self

import numpy as np

from lingstruct._ext import lists
from lingstruct.arrays import Bools, Floats, Ints
from lingstruct.corpus import Corpus, Labels
from lingstruct.features.attributes import Lexicon
from lingstruct.features.inputs import Inputs, Sentences
from lingstruct.learn.supervision import observe_labels
from lingstruct.learn.targets import Target
from lingstruct.learn.training import Trainer
from lingstruct.models.chain_training import (
    blank_chain,
    check_labels,
    held_to,
    layers_of_settings,
    train_chain,
    with_known,
)
from lingstruct.models.chain_weights import explain, state_weights, transition_weights
from lingstruct.models.linear_chain import LinearChain
from lingstruct.models.model import Model, origins
from lingstruct.models.settings import stored_settings, with_other_clusters, with_shared_settings
from lingstruct.models.tagging.given import Tags, TrainingTags, dev_data, gold_data, known_tags, training_data
from lingstruct.resources.clusters import Clusters
from lingstruct.resources.dictionary import TagDictionary
from lingstruct.runtime.storage import Stored
from lingstruct.text.normalize import normalize

_MANY_SENTENCES = 10_000  # from which fewer and larger steps are as accurate


@with_shared_settings
@dataclass(kw_only=True, eq=False, repr=False)
class Tagger(Model):
    """A linear-chain CRF that learns from full, partial, ambiguous or noisy tags.

    A word is a string, a dict of features, a vector, or a tuple of several of those. Its tag is a string, a set of
    strings (one of these), a dict of probabilities or None (unknown). A target such as `Votes` stands for all tags.

    Args:
        layer: the layer of a Corpus that it learns from and fills in.
        order: how many earlier tags a tag depends on: 0, 1 or 2.
        dictionary: limits each word that it lists to those tags, in training and in tagging.
        edge_templates: features that are conjoined with the transition into a word.
        vectors: the layers of a Corpus whose vectors are features too.
        hidden: above 0, a neural network this wide reads those vectors, by default an `Encoder`'s. Try 256.
        batch_size: sentences in a step. None is 32, or 128 for AdaGrad on 10,000 fully tagged sentences or more.
        epochs: passes over the data. None is 10, or 7 on that much data; or 100 iterations of L-BFGS.
        (shared settings)

    Attributes:
        labels_: the tags, in the order of the weights' columns.
        chain_: all that was learnt, as a `LinearChain`.
        weights_, templates_, lexicons_: its tables of weights, and the features that it was trained with.
        state_features_: the weight of each (feature, tag), for feature dicts and vectors. See `named_weights`.
        transition_features_: the weight of each pair of tags.
        history_: the loss, and the dev score if any, at each test during the last training.
    """

    kind = "tagger"

    TEMPLATES: ClassVar[tuple[str, ...]] = (
        *("bias", "form", "lower", "shape", "long_shape"),
        *("prefix1", "prefix2", "prefix3", "prefix4", "suffix1", "suffix2", "suffix3", "suffix4", "suffix5"),
        *("lower[-2]", "lower[-1]", "lower[1]", "lower[2]", "suffix2[-1]", "suffix3[-1]", "suffix2[1]", "suffix3[1]"),
        *("lower[-1] lower", "lower lower[1]", "shape[-1] shape", "shape shape[1]"),
    )
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = (
        *("cluster", "cluster[-1]", "cluster[1]", "cluster[-2]", "cluster[2]"),
        *("cluster[-1] cluster", "cluster cluster[1]", "lower cluster[1]"),
    )

    layer: str = "upos"
    order: int = 1
    dictionary: TagDictionary | None = None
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
    batch_size: int | None = None
    dropout: float = 0.2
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
        return (self.layer,)

    def fit(
        self,
        sentences: Sentences,
        tags: TrainingTags | None = None,
        *,
        dev: Corpus | tuple[Sentences, Tags] | None = None,
        sample_weight: Sequence[float] | None = None,
    ) -> Self:
        """Trains. With `dev`, a Corpus or (sentences, tags), it stops early and keeps the best weights."""
        held_out = None if dev is None else dev_data(dev, self.layer)
        return self._learn(*training_data(sentences, tags, self.layer), held_out, sample_weight, one_pass=False)

    def partial_fit(
        self, sentences: Sentences, tags: TrainingTags | None = None, *, sample_weight: Sequence[float] | None = None
    ) -> Self:
        """One more pass over these sentences, which may bring new words and new tags."""
        return self._learn(*training_data(sentences, tags, self.layer), None, sample_weight, one_pass=True)

    def predict(self, sentences: Sentences, *, known: Tags | None = None) -> list[list[str]]:
        """The best tags. Those in `known` are held fixed and inform their neighbours."""
        self.check_fitted()
        if (
            known is None
            and self.dictionary is None
            and (found := self.chain_.best_of_words(sentences, self.n_threads))
        ):
            return found
        inputs = Inputs.of(sentences)
        tags, names = self._best(self.chain_, inputs, known_tags(known, inputs, self.layer))
        return lists.nest(names, tags, inputs.corpus.offsets)

    def predict_marginals(self, sentences: Sentences, *, known: Tags | None = None) -> list[list[dict[str, float]]]:
        """The probability of each tag at each word."""
        inputs, allowed = self._problem(sentences, known)
        rows = self.chain_.marginals(inputs, allowed, self.n_threads).tolist()
        return inputs.corpus.split([dict(zip(self.chain_.labels, row, strict=True)) for row in rows])

    def label_marginals(self, sentences: Sentences, *, known: Tags | None = None) -> tuple[Floats, list[str]]:
        """`predict_marginals` as one array, (words, tags), and the tags."""
        inputs, allowed = self._problem(sentences, known)
        return self.chain_.marginals(inputs, allowed, self.n_threads), self.chain_.labels

    def predict_top_k(
        self, sentences: Sentences, k: int, *, known: Tags | None = None
    ) -> list[list[tuple[list[str], float]]]:
        """For each sentence, its k best taggings (or all that it has) and their probabilities, best first."""
        inputs, allowed = self._problem(sentences, known)
        ranked = self.chain_.top_k(inputs, allowed, k, self.n_threads)
        return [[([self.chain_.labels[tag] for tag in path], chance) for path, chance in best] for best in ranked]

    def score(self, sentences: Sentences, tags: Tags | None = None) -> float:
        """The share of the words with a given tag, or set of tags, that get it or one of them."""
        self.check_fitted()
        return self._accuracy(*gold_data(sentences, tags, self.layer), self.chain_)

    def explain(self, sentence: Sequence[Any], position: int, tag: str | None = None) -> list[tuple[str, float]]:
        """(feature, weight) for the predicted tag, or for `tag`, at one word; the weightiest first."""
        inputs, allowed = self._problem([sentence], None)
        return explain(self.chain_, inputs, allowed, position, tag)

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

    def trainer(self, n_sentences: int = 0) -> Trainer:
        """The training settings, with those that are None resolved for this much data."""
        if n_sentences >= _MANY_SENTENCES and self.optimizer == "adagrad" and not self.hidden:
            return Trainer.of(self, epochs=7, batch_size=self.batch_size or 128)
        return Trainer.of(self)

    def _learn(
        self,
        inputs: Inputs,
        target: Labels | Target,
        dev: tuple[Inputs, Labels] | None,
        sample_weight: Sequence[float] | None,
        one_pass: bool,
    ) -> Self:
        trainer = self.trainer(len(inputs.corpus) if isinstance(target, Labels) and target.known().all() else 0)
        resume = self.__sklearn_is_fitted__() and (one_pass or self.warm_start)
        chain = self.chain_ if resume else blank_chain(self, inputs, self.order, self.edge_templates or ())
        if isinstance(target, Labels):
            check_labels(chain, inputs, target.names())
        supervision = observe_labels(target, inputs.corpus, self.layer, chain.labels)
        self.chain_, training = train_chain(
            chain,
            trainer,
            inputs,
            supervision,
            search_space=self._search_space(inputs, supervision.labels),
            sample_weight=sample_weight,
            dev=dev and (dev, partial(self._accuracy, *dev)),
            one_pass=one_pass,
            optimizer=self.take_optimizers().get("chain"),
        )
        self.history_, self.optimizers_ = training.history, {"chain": training.optimizer} if one_pass else {}
        self.record(origins(inputs.corpus, target), add=resume)
        return self

    def _search_space(self, inputs: Inputs, labels: list[str]) -> Bools | None:
        if self.dictionary is None:
            return None
        if not inputs.has_words:
            raise ValueError("a dictionary needs words; give each word as a tuple of its string and its features")
        return self.dictionary.allowed(inputs.corpus, labels)

    def _problem(self, sentences: Sentences, known: Tags | None) -> tuple[Inputs, Bools | None]:
        """The inputs, and the tags that each word can get."""
        self.check_fitted()
        inputs, labels = Inputs.of(sentences), self.chain_.labels
        return inputs, held_to(known_tags(known, inputs, self.layer), labels, self._search_space(inputs, labels))

    def _best(self, chain: LinearChain, inputs: Inputs, known: Labels | None) -> tuple[Ints, list[str]]:
        allowed = held_to(known, chain.labels, self._search_space(inputs, chain.labels))
        return with_known(chain.best(inputs, allowed, self.n_threads), chain.labels, known)

    def _accuracy(self, inputs: Inputs, gold: Labels, chain: LinearChain) -> float:
        predicted, labels = self._best(chain, inputs, None)
        return float(gold.mask(labels)[np.arange(len(predicted)), predicted][gold.known()].mean())

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        if self.layer not in keep and self.dictionary is None:
            best = self.chain_.best_of_corpus(corpus, self.n_threads), self.chain_.labels
        else:
            best = self._best(self.chain_, Inputs(corpus), corpus.layer(self.layer) if self.layer in keep else None)
        return corpus.with_layers(**{self.layer: Labels.from_indices(*best)})

    def _store(self, stored: Stored) -> None:
        stored.facts["settings"] = stored_settings(self, "dictionary")
        self.chain_.store(stored)
        if self.dictionary is not None:
            stored.facts["dictionary"] = {form: sorted(tags) for form, tags in self.dictionary.entries.items()}

    def _restore(self, stored: Stored) -> None:
        self.chain_ = LinearChain.restored(stored)
        self.set_params(**stored.facts["settings"], lexicons=self.chain_.lexicons or None)
        if "dictionary" in stored.facts:
            own = self.chain_.normalization
            earlier = None if own.replacements == normalize.replacements else own
            self.dictionary = TagDictionary(stored.facts["dictionary"], earlier)
