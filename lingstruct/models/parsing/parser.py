"""What the dependency parsers share: their settings, their fitted state, and the rules that every output obeys."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import ClassVar, Self

import numpy as np

from lingstruct.arrays import Floats
from lingstruct.corpus import Column, Corpus, Label, Labels
from lingstruct.corpus.layers import LAYERS
from lingstruct.corpus.tagsets import UPOS
from lingstruct.errors import InputError, InputWarning
from lingstruct.features import morphology
from lingstruct.features.attributes import Lexicon
from lingstruct.features.state_templates import without_words
from lingstruct.learn.objective import Objective
from lingstruct.learn.optimizer import Optimizer, Shapes
from lingstruct.learn.targets import Target
from lingstruct.learn.training import Trainer, Training, need_labels
from lingstruct.models.model import Model
from lingstruct.models.parsing.guidelines import Guidelines, are_universal
from lingstruct.models.parsing.pieces import parse_in_pieces
from lingstruct.models.parsing.roots import with_kept_roots, with_one_root
from lingstruct.models.parsing.state import ParserState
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
    chosen_lexicons,
    chosen_templates,
    stored_settings,
    with_other_clusters,
)
from lingstruct.resources.clusters import Clusters
from lingstruct.runtime.storage import Stored


@dataclass(kw_only=True, eq=False, repr=False)
class Parser(Model):
    """Gives each sentence one tree, in which exactly one word has the head 0 and the relation `root`.

    Attributes:
        state_: all that was learnt of heads, as a `ParserState`.
    """

    TEMPLATES: ClassVar[tuple[str, ...]] = ()
    DELEXICALIZED_TEMPLATES: ClassVar[tuple[str, ...]] = ()
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = ()
    MORPHOLOGY_TEMPLATES: ClassVar[tuple[str, ...]] = ()

    morphology: bool = False
    valid_trees: bool = True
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
        if self.__sklearn_is_fitted__():
            read = morphology.layers_behind(self.state_.templates)
        else:
            read = morphology.layers_behind(self._default_templates() if self.templates is None else self.templates)
        return tuple(name for name in LAYERS if name == "upos" or name in read)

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
        return corpus.split(self._parsed(corpus, known is not None).heads.tolist())

    def score(self, sentences: Sentences, heads: Heads | None = None) -> float:
        """The share of the words with a given head, or set of heads, that get it or one of them."""
        self.check_fitted()
        return self._attachment(Treebank.of(sentences, heads))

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

    def arc_marginals(self, corpus: Corpus, known: Treebank | None = None) -> Floats:
        """The probability of every arc, packed as `Tree` takes them. No sentence may be overlong."""
        raise NotImplementedError

    def _fit(self, examples: Examples, dev: Treebank | None, one_pass: bool) -> Self:
        """Trains, and changes the parser only once that has succeeded."""
        raise NotImplementedError

    def _parse(self, corpus: Corpus, keep_heads: bool, known: Labels | None) -> Corpus:
        """The corpus with heads, and with relations unless `_label` adds them. No sentence is overlong."""
        raise NotImplementedError

    def _label(self, parsed: Corpus, known: Labels | None) -> Labels:
        """The relations of a parsed corpus, among those that are known."""
        if known is None:
            return parsed.deprels
        pairs = Column.paired(parsed.deprels, known)
        chosen = (found if not given or found & given else frozenset([min(given)]) for found, given in pairs.values)
        return Labels.merged(pairs.ids, chosen)

    def _is_projective(self) -> bool:
        return True

    def _guidelines(self, corpus: Corpus, relations: Sequence[str], known: Labels | None) -> Guidelines | None:
        if self.valid_trees and self.state_.universal_tags and are_universal(relations):
            return Guidelines(corpus, relations, known)
        return None

    def _resumes(self, one_pass: bool) -> bool:
        return self.__sklearn_is_fitted__() and (one_pass or self.warm_start)

    def _blank_state(self, examples: Examples, default_bits: int) -> ParserState:
        need_labels(examples.observed, "heads")
        lexicons = chosen_lexicons(self.lexicons, self.clusters)
        corpus, defaults = examples.treebank.corpus, self._default_templates()
        defaults = morphology.within_layers(defaults, [name for name in morphology.LAYERS if corpus.has(name)])
        templates = chosen_templates(self.templates, defaults, self.CLUSTER_TEMPLATES, lexicons)
        if self.delexicalized and self.templates is None:
            templates = without_words(templates)
        return ParserState(
            templates,
            lexicons,
            default_bits if self.hash_bits is None else self.hash_bits,
            needs_tags=corpus.has("upos") and any("upos" in text for text in templates),
            universal_tags=set(corpus.upos.names()) <= set(UPOS),
            normalization=corpus.spelling,
        )

    def _default_templates(self) -> list[str]:
        plain = self.DELEXICALIZED_TEMPLATES if self.delexicalized else self.TEMPLATES
        return [*plain, *self.MORPHOLOGY_TEMPLATES] if self.morphology else list(plain)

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

        def dev_score(weights: Mapping[str, Floats]) -> float:
            trial = copy(self)
            trial.state_ = replace(state, weights=weights)
            return trial._attachment(dev) if dev else 0.0

        data = self.get_params(), state, examples.treebank, examples.supervision, examples.sample_weight, dev
        return trainer.train(objective, shapes, state.weights, dev_score if dev else None, data)

    def _parsed(self, corpus: Corpus, keep_heads: bool, known: Labels | None = None) -> Corpus:
        return parse_in_pieces(partial(self._parse, keep_heads=keep_heads, known=known), corpus, keep_heads)

    def _morphology_read(self) -> Sequence[str]:
        return self.state_.morphology_layers

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        missing = [name for name in self._morphology_read() if not corpus.has(name)]
        if missing and corpus.n_words:
            message = f"this parser reads {' and '.join(missing)}, which the text lacks; it will parse less well"
            warnings.warn(message, InputWarning, stacklevel=3)
        known = corpus.deprels if "deprels" in keep and corpus.has("deprels") else None
        if known is None:
            parsed = self._parsed(corpus, "heads" in keep)
        else:
            parsed = with_kept_roots(partial(self._parsed, keep_heads=True, known=known), corpus, "heads" in keep)
        heads = parsed.heads.astype(np.int32, copy=False)
        return corpus.with_layers(heads=heads, deprels=with_one_root(self._label(parsed, known), heads))

    def _attachment(self, treebank: Treebank) -> float:
        if not len(treebank.words):
            raise ValueError("there are no heads to score against")
        predicted = self._parsed(treebank.corpus, False).heads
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
        settings = {"valid_trees": False} | stored.facts["settings"]  # format 1 knows no such rules
        self.set_params(**settings, lexicons=self.state_.lexicons or None)
