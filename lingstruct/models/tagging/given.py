"""The tags that `fit`, `score` and `known` are given, in any of their forms."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from lingstruct.corpus import Corpus, Label, Labels
from lingstruct.corpus.corpus import flatten
from lingstruct.corpus.layers import syntax_of
from lingstruct.features.inputs import Inputs, Sentences
from lingstruct.learn.targets import Target, plain_or_probabilities

Tags: TypeAlias = Iterable[Sequence[Label]]
TrainingTags: TypeAlias = Iterable[Sequence[Label | Mapping[str, float]]] | Target


def training_data(sentences: Sentences, tags: TrainingTags | None, layer: str) -> tuple[Inputs, Labels | Target]:
    """The inputs, and what they are to be tagged as: by default, what a Corpus has in this layer."""
    inputs = Inputs.of(sentences)
    if isinstance(tags, Target):
        return inputs, tags
    if tags is not None:
        given = plain_or_probabilities(flatten(tags, inputs.corpus.lengths, "tags"))
        return inputs, given if isinstance(given, Target) else _labels(given, layer)
    if not isinstance(sentences, Corpus):
        raise TypeError("tags are needed, unless the sentences are a Corpus that has them")
    if not isinstance(labels := sentences.layer(layer), Labels):
        raise ValueError(f"the layer {layer!r} holds no labels, so a tagger cannot learn it")
    return inputs, labels


def gold_data(sentences: Sentences, tags: Tags | None, layer: str) -> tuple[Inputs, Labels]:
    """Inputs and the tags to score against."""
    inputs, gold = training_data(sentences, tags, layer)
    if isinstance(gold, Target):
        raise TypeError("scoring needs tags; a target or probabilities are only for training")
    if not gold.known().any():
        raise ValueError("there are no tags to score against")
    return inputs, gold


def dev_data(dev: Corpus | tuple[Sentences, Tags], layer: str) -> tuple[Inputs, Labels]:
    return gold_data(dev, None, layer) if isinstance(dev, Corpus) else gold_data(*dev, layer)


def known_tags(known: Tags | None, inputs: Inputs, layer: str) -> Labels | None:
    return None if known is None else _labels(flatten(known, inputs.corpus.lengths, "tags"), layer)


def _labels(tags: Iterable[Label], layer: str) -> Labels:
    labels: Labels = syntax_of(layer, None).column(tags)
    return labels
