"""Sentences and their heads as a parser is given them, in any of their forms."""

import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from numbers import Integral
from typing import Any, Self, TypeAlias

import numpy as np

from lingstruct.arrays import Bools, Ints, any_per_piece
from lingstruct.corpus import Corpus, Label, Labels
from lingstruct.corpus.arcs import locate
from lingstruct.corpus.corpus import UNKNOWN_HEAD, flatten
from lingstruct.errors import InputError, InputWarning
from lingstruct.learn.supervision import ArcSupervision, observe_heads
from lingstruct.learn.targets import Target, plain_or_probabilities
from lingstruct.learn.training import checked_weights

MAX_WORDS = 300  # longer "sentences" are lists and tables; they are parsed in pieces, and not trained on

# A Corpus, or for each sentence a list of words or of (word, tag) pairs.
Sentences: TypeAlias = Corpus | Iterable[Sequence[Any]]
# For each word a head as in CoNLL-U, a set of possible heads, or None.
Heads: TypeAlias = Iterable[Sequence[int | Collection[int] | None]]
TrainingHeads: TypeAlias = Iterable[Sequence[int | Collection[int] | Mapping[int, float] | None]] | Target
KnownHeads: TypeAlias = Iterable[Sequence[int | None]]


@dataclass(frozen=True)
class Treebank:
    """A corpus and the heads that its words may have, as (word, head) pairs. Other words may have any."""

    corpus: Corpus
    words: Ints
    heads: Ints

    @classmethod
    def of(
        cls,
        sentences: Sentences,
        heads: Heads | None = None,
        deprels: Iterable[Sequence[Label]] | None = None,
    ) -> Self:
        corpus = as_corpus(sentences)
        if deprels is not None:
            corpus = corpus.replace(deprels=Labels.from_labels(flatten(deprels, corpus.lengths, "deprels")))
        if heads is None:
            words = np.flatnonzero(corpus.heads != UNKNOWN_HEAD)
            return cls(corpus, words, corpus.heads[words])
        if isinstance(listed := _per_word(heads, corpus), Target):
            raise TypeError("this needs heads; a target or probabilities are only for training")
        pairs = [
            (word, head)
            for word, given in enumerate(listed)
            for head in (given if isinstance(given, Collection) else [] if given is None else [given])
        ]
        if not all(isinstance(head, Integral) for _, head in pairs):
            raise TypeError("a head must be a whole number, a set of them or None")
        words, possible = np.array(pairs, np.int64).reshape(-1, 2).T
        certain = np.bincount(words, minlength=corpus.n_words)[words] == 1
        column = np.full(corpus.n_words, UNKNOWN_HEAD, np.int32)
        column[words[certain]] = possible[certain]
        return cls(corpus.replace(heads=column), words, possible)

    def observed(self) -> Bools:
        """Whether any head is known in each sentence."""
        return any_per_piece(np.bincount(self.words, minlength=self.corpus.n_words) > 0, self.corpus.offsets)

    def __post_init__(self) -> None:
        sentences, positions = locate(self.corpus, self.words)
        wrong = (self.heads < 0) | (self.heads > self.corpus.lengths[sentences]) | (self.heads == positions)
        if wrong.any():
            pair = wrong.argmax()
            raise ValueError(
                f"word {positions[pair]} of sentence {sentences[pair]} cannot have the head "
                f"{self.heads[pair]}; heads count from 1 within the sentence, and 0 is the root"
            )


@dataclass(frozen=True)
class Examples:
    """What a parser is trained on, without the sentences that are too long.

    Attributes:
        treebank: with a target, its corpus has the tree whose relations are to be learnt.
        supervision: what a target says of the arcs, if there is one.
        relations: a target for the relations, in place of those of the corpus.
    """

    treebank: Treebank
    sample_weight: Sequence[float] | None = None
    supervision: ArcSupervision | None = None
    relations: Target | None = None
    target: Target | None = None

    @classmethod
    def of(
        cls,
        sentences: Sentences,
        heads: TrainingHeads | None,
        deprels: Iterable[Sequence[Label]] | Target | None,
        sample_weight: Sequence[float] | None,
        projective: bool,
        n_threads: int | None,
    ) -> Self:
        corpus = as_corpus(sentences)
        relations = None if deprels is None else _per_word(deprels, corpus, "deprels")
        if isinstance(relations, list):
            corpus, relations = corpus.replace(deprels=Labels.from_labels(relations)), None
        fits = corpus.lengths <= MAX_WORDS
        if not fits.all():
            message = f"sentences of more than {MAX_WORDS} words are left out of training: {np.sum(~fits)} here"
            if relations is not None:
                raise InputError(f"{message}; leave them out of the target for `deprels` and of the text")
            warnings.warn(message, InputWarning, stacklevel=3)
        if (weights := checked_weights(sample_weight, len(corpus))) is not None:
            sample_weight = weights[fits].tolist()
        given = None if heads is None else _per_word(heads, corpus)
        if not isinstance(given, Target):
            treebank = Treebank.of(corpus, None if given is None else corpus.split(given))
            return cls(_selected(treebank, fits), sample_weight, None, relations)

        numbers = np.flatnonzero(fits)
        supervision = observe_heads(given, corpus, numbers, projective=projective, n_threads=n_threads)
        own = corpus.select(numbers)
        parsed = own if own.has("heads") and own.has("deprels") else own.replace(heads=supervision.heads)
        if deprels is None:
            taught = own.replace(heads=supervision.heads)
            if named := given.relations(taught, numbers):
                parsed = taught.replace(deprels=either(named))
        return cls(Treebank.of(parsed), sample_weight, supervision, relations, given)

    @property
    def observed(self) -> Bools:
        """Whether anything is known of each sentence's heads."""
        return self.treebank.observed() if self.supervision is None else self.supervision.observed


def either(layers: Sequence[Labels]) -> Labels:
    """Each word may have any label that one of the layers gives it."""
    rows, ids = np.unique(np.column_stack([layer.ids for layer in layers]), axis=0, return_inverse=True)
    sets = ([layer.values[value] for layer, value in zip(layers, row, strict=True)] for row in rows.tolist())
    return Labels.merged(ids.ravel(), (frozenset[str]().union(*labels) for labels in sets))


def _per_word(given: Iterable[Sequence[Any]] | Target, corpus: Corpus, name: str = "heads") -> list[Any] | Target:
    return given if isinstance(given, Target) else plain_or_probabilities(flatten(given, corpus.lengths, name))


def _selected(treebank: Treebank, sentences: Bools) -> Treebank:
    if sentences.all():
        return treebank
    kept = np.repeat(sentences, treebank.corpus.lengths)
    pairs = kept[treebank.words]
    words = (np.cumsum(kept) - 1)[treebank.words[pairs]]
    return Treebank(treebank.corpus.select(np.flatnonzero(sentences)), words, treebank.heads[pairs])


def as_corpus(sentences: Sentences) -> Corpus:
    if isinstance(sentences, Corpus):
        return sentences
    sentences = list(sentences)
    if isinstance(next(chain.from_iterable(sentences), ""), str):
        return Corpus.from_sentences(sentences)
    words, tags = ([[pair[side] for pair in sentence] for sentence in sentences] for side in (0, 1))
    return Corpus.from_sentences(words, upos=tags)
