"""The CRF tagger."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from lingstruct._ext import lists
from lingstruct.arrays import Bools, offsets_of
from lingstruct.corpus import Column, Corpus, Label, Labels
from lingstruct.corpus.corpus import flatten, sentence_lengths
from lingstruct.features.attributes import Attributes
from lingstruct.features.matrices import DenseMatrix, Features, Precomputed
from lingstruct.features.words import given_features, named_features
from lingstruct.learn.optimizer import Shapes
from lingstruct.models.chain_model import ChainModel
from lingstruct.resources.dictionary import TagDictionary
from lingstruct.runtime.storage import Stored

# A Corpus, or for each sentence a list of words, a list of feature dicts or a (words, dimensions) array.
Sentences: TypeAlias = Corpus | Iterable[Any]
Tags: TypeAlias = Iterable[Sequence[Label]]


@dataclass(frozen=True, eq=False, repr=False)
class _FeatureCorpus(Corpus):
    """Sentences that came as features or vectors instead of words."""

    given: Any = None


@dataclass(kw_only=True, eq=False, repr=False)
class Tagger(ChainModel):
    """A linear-chain CRF that learns from full, partial or ambiguous tags.

    A tag is a string, a set of strings (one of these) or None (unknown). A Corpus gives its UPOS.
    docs/training.md lists all settings.

    Args:
        dictionary: limits each word that it lists to those tags, in training and in tagging.
    """

    kind = "tagger"

    _shard_size: ClassVar[int] = 2**15  # with fewer words a call, threads mostly wait to take the GIL back

    TEMPLATES: ClassVar[tuple[str, ...]] = (
        *("bias", "form", "lower", "shape", "long_shape"),
        *("prefix1", "prefix2", "prefix3", "prefix4", "suffix1", "suffix2", "suffix3", "suffix4", "suffix5"),
        *(
            "lower[-2]",
            "lower[-1]",
            "lower[1]",
            "lower[2]",
            "suffix2[-1]",
            "suffix3[-1]",
            "suffix2[1]",
            "suffix3[1]",
        ),
        *("lower[-1] lower", "lower lower[1]", "shape[-1] shape", "shape shape[1]"),
    )
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = (
        *("cluster", "cluster[-1]", "cluster[1]", "cluster[-2]", "cluster[2]"),
        *("cluster[-1] cluster", "cluster cluster[1]", "lower cluster[1]"),
    )

    dropout: float = 0.2
    dictionary: TagDictionary | None = None

    @property
    def writes(self) -> tuple[str, ...]:
        return ("upos",)

    def fit(
        self,
        sentences: Sentences,
        tags: Tags | None = None,
        *,
        dev: Corpus | tuple[Sentences, Tags] | None = None,
        sample_weight: Sequence[float] | None = None,
    ) -> Self:
        """Trains. With `dev`, a Corpus or (sentences, tags), it stops early and keeps the best weights."""
        corpus = _tagged(sentences, tags)
        if dev is None:
            return self._fit(corpus, corpus.upos, sample_weight)
        held_out = _tagged(dev, None) if isinstance(dev, Corpus) else _tagged(*dev)
        return self._fit(corpus, corpus.upos, sample_weight, lambda: self._accuracy(held_out))

    def partial_fit(
        self, sentences: Sentences, tags: Tags | None = None, *, sample_weight: Sequence[float] | None = None
    ) -> Self:
        """One more pass over these sentences, which may bring new words and new tags."""
        corpus = _tagged(sentences, tags)
        return self._fit(corpus, corpus.upos, sample_weight, partial=True)

    def predict(self, sentences: Sentences, *, known: Tags | None = None) -> list[list[str]]:
        """The best tags. Those in `known` are held fixed and inform their neighbours."""
        self.check_fitted()
        corpus = _as_corpus(sentences)
        tags, names = self._best_indices(corpus, _labels(known, corpus))
        return lists.nest(names, tags, corpus.offsets)

    def predict_marginals(self, sentences: Sentences, *, known: Tags | None = None) -> list[list[dict[str, float]]]:
        """The probability of each tag at each word."""
        self.check_fitted()
        corpus = _as_corpus(sentences)
        rows = self._marginals(corpus, _labels(known, corpus)).tolist()
        return corpus.split([dict(zip(self.labels_, row, strict=True)) for row in rows])

    def predict_top_k(
        self, sentences: Sentences, k: int, *, known: Tags | None = None
    ) -> list[list[tuple[list[str], float]]]:
        """For each sentence, its k best taggings (or all that it has) and their probabilities, best first."""
        self.check_fitted()
        corpus = _as_corpus(sentences)
        ranked = self._top_k(self._scorer(corpus, _labels(known, corpus)), k)
        return [[([self.labels_[tag] for tag in path], chance) for path, chance in best] for best in ranked]

    def score(self, sentences: Sentences, tags: Tags | None = None) -> float:
        """The share of the words with a given tag, or set of tags, that get it or one of them."""
        self.check_fitted()
        return self._accuracy(_tagged(sentences, tags))

    def explain(self, sentence: Sequence[Any], position: int, tag: str | None = None) -> list[tuple[str, float]]:
        """(feature, weight) for the predicted tag, or for `tag`, at one word; the weightiest first."""
        return self._explain(_as_corpus([sentence]), position, tag)

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        return corpus.replace(upos=self._best(corpus, corpus.upos if "upos" in keep else None))

    def _accuracy(self, corpus: Corpus) -> float:
        known = corpus.upos.known()
        if not known.any():
            raise ValueError("there are no tags to score against")
        predicted = self._best(corpus).indices(self.labels_)
        return float(corpus.upos.mask(self.labels_)[np.arange(len(predicted)), predicted][known].mean())

    def _choose_features(self) -> None:
        super()._choose_features()
        self._input: str | int | None = None  # "words", "features" or the length of a vector

    def _emission_features(self, attributes: Attributes, training: bool) -> Features:
        corpus = attributes.corpus
        given = corpus.given if isinstance(corpus, _FeatureCorpus) else None
        kind = "words" if given is None else "features" if isinstance(given, list) else given.shape[1]
        self._input = self._input or kind
        if not corpus.n_words or kind == self._input == "words":
            return super()._emission_features(attributes, training)
        if kind != self._input:
            wanted, got = (f"vectors of length {it}" if isinstance(it, int) else it for it in (self._input, kind))
            raise ValueError(f"this tagger was trained on {wanted}, but was given {got}")
        if self.edge_templates or self.dictionary is not None:
            raise ValueError("edge_templates and a dictionary need words, not features or vectors")
        if isinstance(given, np.ndarray):
            return Precomputed(DenseMatrix(given), corpus.offsets)
        return given_features(given or [], corpus.offsets, self._indexes["emissions"], training)

    def _shapes(self) -> Shapes:
        dense = {"emissions": (self._input, len(self.labels_))} if isinstance(self._input, int) else {}
        return {**super()._shapes(), **dense}

    def _sparse_tables(self) -> list[str]:
        return [name for name in super()._sparse_tables() if name != "emissions" or not isinstance(self._input, int)]

    def _search_space(self, corpus: Corpus) -> Bools | None:
        return None if self.dictionary is None else self.dictionary.allowed(corpus, self.labels_)

    def _emission_weights(self, sentence: Corpus, word: int, label: int) -> list[tuple[str, float]]:
        if not isinstance(sentence, _FeatureCorpus):
            return super()._emission_weights(sentence, word, label)
        given, weights = sentence.given[word], self.weights_["emissions"][:, label]
        if isinstance(self._input, int):
            return [(f"vector[{i}]", product) for i, product in enumerate((given * weights).tolist())]
        features = list(named_features(given))
        rows = self._indexes["emissions"].find_names([name for name, _ in features])
        return [
            (name, value * float(weights[row])) for (name, value), row in zip(features, rows, strict=True) if row >= 0
        ]

    def _store(self, stored: Stored) -> None:
        super()._store(stored)
        stored.facts["input"] = self._input
        stored.facts["settings"]["dictionary"] = None
        if self.dictionary is not None:
            stored.facts["dictionary"] = {form: sorted(tags) for form, tags in self.dictionary.entries.items()}

    def _restore(self, stored: Stored) -> None:
        self._input = stored.facts["input"]
        super()._restore(stored)
        if "dictionary" in stored.facts:
            self.dictionary = TagDictionary(stored.facts["dictionary"])


def _as_corpus(sentences: Sentences) -> Corpus:
    if isinstance(sentences, Corpus):
        return sentences
    sentences = list(sentences)
    first = next((sentence for sentence in sentences if len(sentence)), None)
    if first is None or isinstance(first[0], str):
        return Corpus.from_sentences(sentences)
    offsets = offsets_of(sentence_lengths(sentences, "sentences"))
    given: Any = list(chain.from_iterable(sentences))
    if isinstance(given[0], np.ndarray):
        given = np.array(given, np.float32)
        if given.ndim != 2 or not given.size or not np.isfinite(given).all():
            raise ValueError("vectors must be finite, in an array of shape (words, dimensions) for each sentence")
    blank = _FeatureCorpus.from_forms(Column(np.zeros(len(given), np.int32), [""]), offsets)
    return blank.replace(given=given)


def _labels(tags: Tags | None, corpus: Corpus) -> Labels | None:
    return None if tags is None else Labels.from_labels(flatten(tags, corpus.lengths, "tags"))


def _tagged(sentences: Sentences, tags: Tags | None) -> Corpus:
    corpus = _as_corpus(sentences)
    if tags is None and not isinstance(sentences, Corpus):
        raise TypeError("tags are needed, unless the sentences are a Corpus that has them")
    return corpus if tags is None else corpus.replace(upos=_labels(tags, corpus))
