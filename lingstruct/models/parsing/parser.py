"""What the dependency parsers share: their inputs, their scores, and the rules that every output obeys."""

import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from numbers import Integral
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from lingstruct.arrays import Bools, Ints, any_per_piece, offsets_of, ranges
from lingstruct.corpus import Corpus, Label, Labels
from lingstruct.corpus.corpus import UNKNOWN_HEAD, flatten
from lingstruct.errors import InputError, InputWarning
from lingstruct.models.templated import TemplateModel
from lingstruct.runtime.storage import Stored

ROOT = "root"
UNSPECIFIED = "dep"  # UD's relation for when no better one is known
MAX_WORDS = 300  # longer "sentences" are lists and tables; they are parsed in pieces, and not trained on

# A Corpus, or for each sentence a list of words or of (word, tag) pairs.
Sentences: TypeAlias = Corpus | Iterable[Sequence[Any]]
# For each word a head as in CoNLL-U, a set of possible heads, or None.
Heads: TypeAlias = Iterable[Sequence[int | Collection[int] | None]]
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
        pairs = [
            (word, head)
            for word, given in enumerate(flatten(heads, corpus.lengths, "heads"))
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
        for pair in np.flatnonzero(wrong)[:1]:
            raise ValueError(
                f"word {positions[pair]} of sentence {sentences[pair]} cannot have the head "
                f"{self.heads[pair]}; heads count from 1 within the sentence, and 0 is the root"
            )


@dataclass(kw_only=True, eq=False, repr=False)
class Parser(TemplateModel):
    """Gives each sentence one tree, in which exactly one word has the head 0 and the relation `root`.

    Args:
        delexicalized: whether the default templates leave out the words, for transfer to other languages.
    """

    DELEXICALIZED_TEMPLATES: ClassVar[tuple[str, ...]] = ()

    delexicalized: bool = False

    @property
    def reads(self) -> tuple[str, ...]:
        return ("upos",)

    @property
    def writes(self) -> tuple[str, ...]:
        return ("heads", "deprels")

    def fit(
        self,
        sentences: Sentences,
        heads: Heads | None = None,
        *,
        deprels: Iterable[Sequence[Label]] | None = None,
        dev: Corpus | tuple[Sentences, Heads] | None = None,
        sample_weight: Sequence[float] | None = None,
    ) -> Self:
        """Trains. With `dev`, a Corpus or (sentences, heads), it stops early and keeps the best weights."""
        treebank = Treebank.of(sentences, heads, deprels)
        held_out = None if dev is None else Treebank.of(dev) if isinstance(dev, Corpus) else Treebank.of(*dev)
        dev_score = None if held_out is None else lambda: self._attachment(held_out)
        return self._fit(treebank, sample_weight, dev_score, partial=False)

    def partial_fit(
        self,
        sentences: Sentences,
        heads: Heads | None = None,
        *,
        deprels: Iterable[Sequence[Label]] | None = None,
        sample_weight: Sequence[float] | None = None,
    ) -> Self:
        """One more pass over these sentences."""
        return self._fit(Treebank.of(sentences, heads, deprels), sample_weight, None, partial=True)

    def predict(self, sentences: Sentences, *, known: KnownHeads | None = None) -> list[list[int]]:
        """Each word's head. Those in `known` are held fixed. `annotate` gives the relations too."""
        self.check_fitted()
        corpus = as_corpus(sentences) if known is None else Treebank.of(sentences, known).corpus
        return corpus.split(self._parse_in_pieces(corpus, {"heads"} if known is not None else set()).heads.tolist())

    def score(self, sentences: Sentences, heads: Heads | None = None) -> float:
        """The share of the words with a given head, or set of heads, that get it or one of them."""
        self.check_fitted()
        return self._attachment(Treebank.of(sentences, heads))

    def prune(self, threshold: float) -> Self:
        """Forgets the weights within `threshold` of zero, to make the model's file smaller."""
        self.check_fitted()
        vars(self).pop("_optimizer", None)
        self.weights_ = {name: np.where(abs(w) > threshold, w, 0) for name, w in self.weights_.items()}
        return self

    def _fit(
        self,
        treebank: Treebank,
        sample_weight: Sequence[float] | None,
        dev_score: Callable[[], float] | None,
        partial: bool,
    ) -> Self:
        raise NotImplementedError

    def _parse(self, corpus: Corpus, keep: set[str]) -> Corpus:
        """The corpus with heads, and with relations unless `_label` adds them. No sentence is overlong."""
        raise NotImplementedError

    def _label(self, corpus: Corpus, known: Labels | None) -> Labels:
        """The relations of a parsed corpus."""
        return corpus.deprels

    def _default_templates(self) -> Sequence[str]:
        plain = self.DELEXICALIZED_TEMPLATES if self.delexicalized else self.TEMPLATES
        return plain + self.CLUSTER_TEMPLATES * ("cluster" in self.lexicons_)

    def _start(self, corpus: Corpus) -> None:
        """Begins a training from nothing."""
        self._choose_features()
        self.needs_tags_ = bool(corpus.upos.known().any()) and any("upos" in text for text in self.templates_)

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        parsed = self._parse_in_pieces(corpus, keep)
        known = corpus.deprels if "deprels" in keep else None
        return corpus.replace(heads=parsed.heads, deprels=with_one_root(self._label(parsed, known), parsed.heads))

    def _attachment(self, treebank: Treebank) -> float:
        if not len(treebank.words):
            raise ValueError("there are no heads to score against")
        predicted = self._parse_in_pieces(treebank.corpus, set()).heads
        return int((predicted[treebank.words] == treebank.heads).sum()) / len(np.unique(treebank.words))

    def _check_tags(self, corpus: Corpus) -> None:
        if self.needs_tags_ and corpus.n_words and not corpus.upos.known().any():
            raise InputError(
                "this parser needs UPOS tags, but the text has none; tag it first, or make a model with a "
                "tagger by `lingstruct train parser --with-tagger` or `lingstruct bootstrap`"
            )

    def _whole(self, sentences: Sentences, known: KnownHeads | None) -> Treebank:
        """The input of a query that cannot be answered in pieces."""
        self.check_fitted()
        treebank = Treebank.of(sentences, known)
        self._check_tags(treebank.corpus)
        if (longest := treebank.corpus.lengths.max(initial=0)) > MAX_WORDS:
            raise InputError(f"a sentence has {longest:,} words, but the limit is {MAX_WORDS}; split it")
        return treebank

    def _with_arc(self, sentence: Sequence[object], position: int, head: int | None) -> Corpus:
        """The sentence as a corpus, if it can have an arc from `head` to `sentence[position]`."""
        corpus = self._whole([sentence], None).corpus
        n = corpus.n_words
        if not 0 <= position < n or not 0 <= (head or 0) <= n or head == position + 1:
            raise IndexError(f"a sentence of {n} words has no arc from {head} to position {position}")
        return corpus

    def _parse_in_pieces(self, corpus: Corpus, keep: set[str]) -> Corpus:
        """Parses; the pieces of an overlong sentence hang from the root word of the first."""
        self._check_tags(corpus)
        n_pieces = np.maximum(-(-corpus.lengths // MAX_WORDS), 1)
        if (n_pieces == 1).all():
            return self._parse(corpus, keep)
        message = f"a sentence has {corpus.lengths.max():,} words; those over {MAX_WORDS} are parsed in pieces"
        warnings.warn(message, InputWarning, stacklevel=4)
        sentence_of = np.repeat(np.arange(len(corpus)), n_pieces)
        skipped = ranges(np.zeros(len(corpus), np.int64), n_pieces) * MAX_WORDS
        lengths = np.minimum(corpus.lengths[sentence_of] - skipped, MAX_WORDS)
        shift = np.repeat(skipped, lengths)
        # Of the heads to keep, only those within a piece can be honoured.
        within = (corpus.heads > shift) & (corpus.heads <= shift + np.repeat(lengths, lengths))
        given = np.where(within | ((corpus.heads == 0) & (shift == 0)), corpus.heads - shift, UNKNOWN_HEAD)
        pieces = Corpus.from_forms(corpus.forms, offsets_of(lengths))
        parsed = self._parse(pieces.replace(upos=corpus.upos, heads=given, deprels=corpus.deprels), keep)
        sentences, positions = locate(corpus, np.arange(corpus.n_words))
        first_roots = np.zeros(len(corpus), np.int64)
        is_first_root = (parsed.heads == 0) & (shift == 0)
        first_roots[sentences[is_first_root]] = positions[is_first_root]
        heads = np.where(parsed.heads == 0, first_roots[sentences] * (shift > 0), parsed.heads + shift)
        return corpus.replace(heads=heads.astype(np.int32), deprels=parsed.deprels)

    def _store(self, stored: Stored) -> None:
        super()._store(stored)
        stored.facts["needs_tags"] = self.needs_tags_

    def _restore(self, stored: Stored) -> None:
        self.needs_tags_ = stored.facts["needs_tags"]
        super()._restore(stored)


def without_overlong(
    treebank: Treebank, sample_weight: Sequence[float] | None
) -> tuple[Treebank, Sequence[float] | None]:
    """The training data without sentences of more than MAX_WORDS."""
    fits = treebank.corpus.lengths <= MAX_WORDS
    if fits.all():
        return treebank, sample_weight
    message = f"sentences of more than {MAX_WORDS} words are left out of training: {np.sum(~fits)} here"
    warnings.warn(message, InputWarning, stacklevel=4)
    kept = np.repeat(fits, treebank.corpus.lengths)
    pairs = kept[treebank.words]
    words = (np.cumsum(kept) - 1)[treebank.words[pairs]]
    weights = None if sample_weight is None else [w for w, fit in zip(sample_weight, fits, strict=True) if fit]
    return Treebank(treebank.corpus.select(np.flatnonzero(fits)), words, treebank.heads[pairs]), weights


def as_corpus(sentences: Sentences) -> Corpus:
    if isinstance(sentences, Corpus):
        return sentences
    sentences = list(sentences)
    if isinstance(next(chain.from_iterable(sentences), ""), str):
        return Corpus.from_sentences(sentences)
    words, tags = ([[pair[side] for pair in sentence] for sentence in sentences] for side in (0, 1))
    return Corpus.from_sentences(words, upos=tags)


def locate(corpus: Corpus, words: Ints) -> tuple[Ints, Ints]:
    """The sentence of each word, and its position there counted from 1."""
    sentences = np.repeat(np.arange(len(corpus)), corpus.lengths)[words]
    return sentences, words - corpus.offsets[sentences] + 1


def with_one_root(deprels: Labels, heads: Ints) -> Labels:
    """The relations with `root` on just the words that the root heads, and `dep` where none is known."""
    names = sorted({ROOT, UNSPECIFIED, *deprels.names()})
    chosen = deprels.indices(names)
    chosen[(chosen < 0) | (chosen == names.index(ROOT))] = names.index(UNSPECIFIED)
    chosen[heads == 0] = names.index(ROOT)
    return Labels.from_indices(chosen, names)
