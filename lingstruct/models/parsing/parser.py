"""What the dependency parsers share: their settings, their fitted state, and the rules that every output obeys."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter
from typing import ClassVar, Self

import numpy as np

from lingstruct.arrays import Floats, Ints, any_per_piece
from lingstruct.corpus import Corpus, Label, Labels
from lingstruct.corpus.arcs import locate
from lingstruct.corpus.corpus import UNKNOWN_HEAD
from lingstruct.corpus.layers import LAYERS
from lingstruct.errors import InputError
from lingstruct.features.attributes import Attributes, Lexicon
from lingstruct.features.templates import checked
from lingstruct.learn.objective import Objective
from lingstruct.learn.optimizer import Optimizer, Shapes
from lingstruct.learn.targets import Target
from lingstruct.learn.training import Trainer, Training, need_labels
from lingstruct.models.model import Model
from lingstruct.models.parsing.pieces import parse_in_pieces
from lingstruct.models.parsing.treebank import MAX_WORDS as MAX_WORDS
from lingstruct.models.parsing.treebank import (
    Examples,
    Heads,
    KnownHeads,
    Sentences,
    TrainingHeads,
    Treebank,
    as_corpus,
)
from lingstruct.models.settings import (
    Lexicons,
    chosen_lexicons,
    chosen_templates,
    stored_lexicons,
    stored_settings,
    with_other_clusters,
)
from lingstruct.resources.clusters import Clusters
from lingstruct.runtime.storage import Stored, check_strings

ROOT = "root"
UNSPECIFIED = "dep"  # UD's relation for when no better one is known


@dataclass(frozen=True, eq=False)
class ParserState:
    """What a parser has learnt. It never changes: training and pruning give a new one.

    Attributes:
        bits: features are hashed into 2 ** bits rows of weights.
        needs_tags: whether it was trained on UPOS tags.
        labels: the relations, if the weights score them.
    """

    templates: list[str]
    lexicons: Lexicons
    bits: int
    needs_tags: bool
    labels: list[str] = field(default_factory=list)
    weights: Mapping[str, Floats] = field(default_factory=dict)

    def attributes(self, corpus: Corpus) -> Attributes:
        if self.needs_tags and corpus.n_words and not corpus.has("upos"):
            raise InputError(
                "this parser needs UPOS tags, but the text has none; tag it first, or make a model with a "
                "tagger by `lingstruct train parser --with-tagger` or `lingstruct bootstrap`"
            )
        return Attributes(corpus, self.lexicons)

    def store(self, stored: Stored) -> None:
        stored.facts |= {"templates": self.templates, "lexicons": self.lexicons, "labels": self.labels}
        stored.facts |= {"hash_bits": self.bits, "needs_tags": self.needs_tags}
        stored.weights = dict(self.weights)

    @classmethod
    def restored(cls, stored: Stored) -> Self:
        facts = stored.facts
        check_strings(labels := facts.get("labels", []))
        templates, lexicons = checked(facts["templates"]), stored_lexicons(stored)
        return cls(templates, lexicons, facts["hash_bits"], facts["needs_tags"], labels, stored.weights)


@dataclass(kw_only=True, eq=False, repr=False)
class Parser(Model):
    """Gives each sentence one tree, in which exactly one word has the head 0 and the relation `root`.

    Attributes:
        state_: all that was learnt of heads, as a `ParserState`.
    """

    TEMPLATES: ClassVar[tuple[str, ...]] = ()
    DELEXICALIZED_TEMPLATES: ClassVar[tuple[str, ...]] = ()
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = ()

    delexicalized: bool = False
    hash_bits: int | None = None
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
    batch_size: int = 16
    dropout: float = 0.1
    patience: int = 3
    warm_start: bool = False
    seed: int = 0

    weights_ = property(attrgetter("state_.weights"))
    templates_ = property(attrgetter("state_.templates"))
    lexicons_ = property(attrgetter("state_.lexicons"))

    @property
    def reads(self) -> tuple[str, ...]:
        templates = self.state_.templates if self.__sklearn_is_fitted__() else self.templates or ()
        return tuple(name for name in LAYERS if name == "upos" or any(f"{name}[" in text for text in templates))

    @property
    def writes(self) -> tuple[str, ...]:
        return ("heads", "deprels")

    def fit(
        self,
        sentences: Sentences,
        heads: TrainingHeads | None = None,
        *,
        deprels: Iterable[Sequence[Label]] | Target | None = None,
        dev: Corpus | tuple[Sentences, Heads] | None = None,
        sample_weight: Sequence[float] | None = None,
    ) -> Self:
        """Trains. With `dev`, a Corpus or (sentences, heads), it stops early and keeps the best weights.

        A head is a number, a set of them, a dict of their probabilities or None. A target such as `Teacher` stands
        for all heads. The relations are then those that its models or voters give, or else those of the corpus.
        """
        held_out = None if dev is None else Treebank.of(dev) if isinstance(dev, Corpus) else Treebank.of(*dev)
        examples = Examples.of(sentences, heads, deprels, sample_weight, self._is_projective(), self.n_threads)
        return self._fit(examples, held_out, one_pass=False)

    def partial_fit(
        self,
        sentences: Sentences,
        heads: TrainingHeads | None = None,
        *,
        deprels: Iterable[Sequence[Label]] | Target | None = None,
        sample_weight: Sequence[float] | None = None,
    ) -> Self:
        """One more pass over these sentences."""
        examples = Examples.of(sentences, heads, deprels, sample_weight, self._is_projective(), self.n_threads)
        return self._fit(examples, None, one_pass=True)

    def predict(self, sentences: Sentences, *, known: KnownHeads | None = None) -> list[list[int]]:
        """Each word's head. Those in `known` are held fixed. `annotate` gives the relations too."""
        self.check_fitted()
        corpus = as_corpus(sentences) if known is None else Treebank.of(sentences, known).corpus
        return corpus.split(self._parsed(self.state_, corpus, known is not None).heads.tolist())

    def score(self, sentences: Sentences, heads: Heads | None = None) -> float:
        """The share of the words with a given head, or set of heads, that get it or one of them."""
        self.check_fitted()
        return self._attachment(Treebank.of(sentences, heads), self.state_)

    def prune(self, threshold: float) -> Self:
        """Forgets the weights within `threshold` of zero, to make the model's file smaller."""
        self.check_fitted()
        weights = {name: np.where(abs(table) > threshold, table, 0) for name, table in self.state_.weights.items()}
        self.state_: ParserState = replace(self.state_, weights=weights)
        self.optimizers_: dict[str, Optimizer] = {}
        return self

    def with_clusters(self, clusters: Clusters) -> Self:
        """A copy that looks words up in these clusters, such as another language's half of cross-lingual ones."""
        self.check_fitted()
        parser = copy(self).set_params(clusters=clusters)
        parser.state_ = replace(self.state_, lexicons=with_other_clusters(self.state_.lexicons, clusters, self.kind))
        return parser

    def _fit(self, examples: Examples, dev: Treebank | None, one_pass: bool) -> Self:
        """Trains, and changes the parser only once that has succeeded."""
        raise NotImplementedError

    def _parse(self, state: ParserState, corpus: Corpus, keep_heads: bool) -> Corpus:
        """The corpus with heads, and with relations unless `_label` adds them. No sentence is overlong."""
        raise NotImplementedError

    def _label(self, parsed: Corpus, known: Labels | None) -> Labels:
        """The relations of a parsed corpus, among those that are known."""
        raise NotImplementedError

    def _is_projective(self) -> bool:
        return True

    def _resumes(self, one_pass: bool) -> bool:
        return self.__sklearn_is_fitted__() and (one_pass or self.warm_start)

    def _blank_state(self, examples: Examples, default_bits: int) -> ParserState:
        need_labels(examples.observed, "heads")
        lexicons = chosen_lexicons(self.lexicons, self.clusters)
        defaults = self.DELEXICALIZED_TEMPLATES if self.delexicalized else self.TEMPLATES
        templates = chosen_templates(self.templates, defaults, self.CLUSTER_TEMPLATES, lexicons)
        needs_tags = examples.treebank.corpus.has("upos") and any("upos" in text for text in templates)
        return ParserState(templates, lexicons, default_bits if self.hash_bits is None else self.hash_bits, needs_tags)

    def _train(
        self,
        trainer: Trainer,
        state: ParserState,
        objective: Objective,
        shapes: Shapes,
        examples: Examples,
        dev: Treebank | None,
        one_pass: bool,
        optimizer: Optimizer | None,
    ) -> Training:
        if one_pass:
            return trainer.one_pass(objective, shapes, state.weights, optimizer)
        dev_score = None if dev is None else lambda weights: self._attachment(dev, replace(state, weights=weights))
        data = self.get_params(), state, examples.treebank, examples.supervision, examples.sample_weight, dev
        return trainer.train(objective, shapes, state.weights, dev_score, data)

    def _parsed(self, state: ParserState, corpus: Corpus, keep_heads: bool) -> Corpus:
        return parse_in_pieces(partial(self._parse, state, keep_heads=keep_heads), corpus, keep_heads)

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        if "deprels" not in keep or not corpus.has("deprels"):
            parsed = self._parsed(self.state_, corpus, "heads" in keep)
            return corpus.replace(heads=parsed.heads, deprels=with_one_root(self._label(parsed, None), parsed.heads))
        # A relation to keep also says whether its word is the root.
        known = corpus.deprels
        heads = corpus.heads if "heads" in keep else np.full(corpus.n_words, UNKNOWN_HEAD)
        given = _with_roots(corpus.replace(heads=heads), known.test({ROOT}.__eq__) * 1)
        parsed = self._parsed(self.state_, given, True)
        attached = known.test(lambda relations: relations and ROOT not in relations)
        if (wrong := any_per_piece(attached & (parsed.heads == 0), corpus.offsets)).any():
            roots = np.zeros(len(corpus), np.int64)
            sentences, positions = locate(corpus, np.flatnonzero(parsed.heads == 0))
            roots[sentences] = positions
            below_root = parsed.heads == roots[corpus.sentence_of_word]
            merits = (1 + below_root) * (~attached & wrong[corpus.sentence_of_word])
            parsed = self._parsed(self.state_, _with_roots(given, merits), True)
        return corpus.replace(heads=parsed.heads, deprels=with_one_root(self._label(parsed, known), parsed.heads))

    def _attachment(self, treebank: Treebank, state: ParserState) -> float:
        if not len(treebank.words):
            raise ValueError("there are no heads to score against")
        predicted = self._parsed(state, treebank.corpus, False).heads
        return int((predicted[treebank.words] == treebank.heads).sum()) / len(np.unique(treebank.words))

    def _whole(self, sentences: Sentences, known: KnownHeads | None) -> Treebank:
        """The input of a query that cannot be answered in pieces."""
        self.check_fitted()
        treebank = Treebank.of(sentences, known)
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

    def _store(self, stored: Stored) -> None:
        stored.facts["settings"] = stored_settings(self)
        self.state_.store(stored)

    def _restore(self, stored: Stored) -> None:
        self.state_ = ParserState.restored(stored)
        self.set_params(**stored.facts["settings"], lexicons=self.state_.lexicons or None)


def _with_roots(corpus: Corpus, merits: Ints) -> Corpus:
    """In each sentence with no root yet, the headless word of the highest merit above zero becomes the root."""
    rooted = any_per_piece(corpus.heads == 0, corpus.offsets)[corpus.sentence_of_word]
    words = np.flatnonzero((merits > 0) & (corpus.heads < 0) & ~rooted)
    words = words[np.argsort(-merits[words], kind="stable")]
    heads = corpus.heads.copy()
    heads[words[np.unique(corpus.sentence_of_word[words], return_index=True)[1]]] = 0
    return corpus.replace(heads=heads)


def with_one_root(deprels: Labels, heads: Ints) -> Labels:
    """The relations with `root` on just the words that the root heads, and `dep` where none is known."""
    names = sorted({ROOT, UNSPECIFIED, *deprels.names()})
    chosen = deprels.indices(names)
    chosen[(chosen < 0) | (chosen == names.index(ROOT))] = names.index(UNSPECIFIED)
    chosen[heads == 0] = names.index(ROOT)
    return Labels.from_indices(chosen, names)
