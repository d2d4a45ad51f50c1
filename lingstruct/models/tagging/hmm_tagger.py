"""The hidden Markov tagger."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, fields
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, NoReturn, Self

import numpy as np

from lingstruct.arrays import Bools
from lingstruct.corpus import Column, Corpus, Labels
from lingstruct.corpus.tagsets import is_coarse, to_coarse
from lingstruct.errors import InputError
from lingstruct.features.matrices import Constant, Precomputed, SparseMatrix
from lingstruct.features.templates import BIAS, checked, parse, word_keys
from lingstruct.learn.generative import EM, Likelihood
from lingstruct.learn.lattice import NO_DROPOUT, Factor, Scorer
from lingstruct.learn.lbfgs import LBFGS
from lingstruct.learn.optimizer import Optimizer, grown
from lingstruct.models.learner import checked_weights, need_labels
from lingstruct.models.model import origins
from lingstruct.models.tagging.tagger import Sentences, Tagger, Tags
from lingstruct.structures import Chain

_NOT_FOR_AN_HMM = ("loss", "latent", "learning_rate", "batch_size", "dropout", "edge_templates")
_NOISE = 0.3  # of the first weights, where nothing else tells the states apart


@dataclass(kw_only=True, eq=False, repr=False)
class HMMTagger(Tagger):
    """A hidden Markov model, which also learns from words whose tags are unknown.

    It maximizes the probability of the words together with the taggings that the given tags and the
    dictionary allow. Once trained, it tags as a Tagger does. docs/constraints.md lists the settings.

    Args:
        emissions: "log-linear", over the `templates`, which may read only the word itself; or "categorical".
        optimizer: "lbfgs" follows the gradient; "em" is expectation maximization.
        smoothing: what EM adds to each count of a categorical model, in place of `l1` and `l2`.
        n_states: for training with no tags and no dictionary. The states are named S0, S1 and so on.
    """

    kind = "hmm tagger"

    # Those of the dissertation's section 10.3.1.
    TEMPLATES: ClassVar[tuple[str, ...]] = (
        *(BIAS, "form", "suffix1", "suffix2", "suffix3"),
        *("capital", "hyphen", "digit"),
    )
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = ("cluster",)
    _default_epochs: ClassVar[int] = 30

    optimizer: str = "lbfgs"
    l2: float | None = 1.0
    dropout: float = 0.0
    emissions: str = "log-linear"
    smoothing: float = 0.1
    n_states: int | None = None

    def fit(
        self,
        sentences: Sentences,
        tags: Tags | None = None,
        *,
        dev: Corpus | tuple[Sentences, Tags] | None = None,
        sample_weight: Sequence[float] | None = None,
    ) -> Self:
        """Trains. The tags may be left out. Where one is given that the dictionary lacks, the tag stands."""
        if not isinstance(sentences, Corpus):
            sentences = Corpus.from_sentences(sentences)
        return super().fit(sentences, tags, dev=dev, sample_weight=sample_weight)

    def partial_fit(self, *arguments: Any, **keywords: Any) -> NoReturn:
        """Not offered: each step needs the whole text."""
        raise TypeError("an HMMTagger learns from all its text at once; call fit, with warm_start to go on")

    def _fit(  # type: ignore[override]
        self,
        corpus: Corpus,
        labels: Labels,
        sample_weight: Sequence[float] | None = None,
        dev_score: Callable[[], float] | None = None,
    ) -> Self:
        with self._fitting(partial=False) as resume:
            need_labels(corpus.lengths[corpus.lengths > 0] > 0, "words", resume=False)
            if resume:
                self._indexes = deepcopy(self._indexes)
            else:
                self._choose_features()
            self._add_labels(self._state_names(corpus, labels, resume), resume)
            likelihood = self._likelihood(corpus, self._allowed(corpus, labels), sample_weight)
            self._check_size()
            if self.n_states and not resume:
                noise = np.random.default_rng(self.seed).normal(0, _NOISE, self._shapes()["emissions"])
                self.weights_ = grown({"emissions": noise.astype(np.float32)}, self._shapes())

            def normalized_score() -> float:
                self.weights_ = likelihood.normalized(self.weights_)
                return dev_score() if dev_score else 0.0

            self._train(likelihood, dev_score and normalized_score, partial=False)
            self.weights_ = likelihood.normalized(self.weights_)
            self.record(origins(corpus), add=resume)
        return self

    def _state_names(self, corpus: Corpus, labels: Labels, resume: bool) -> list[str]:
        names = labels.names()
        if self.dictionary is not None:
            licensed = self.dictionary.lookup(corpus).take(np.flatnonzero(~labels.known()))
            coarse = is_coarse([*names, *(self.labels_ if resume else [])])
            names = sorted({*names, *(to_coarse(licensed) if coarse else licensed).names()})
        if names and self.n_states:
            raise ValueError("n_states is for training with no tags and no dictionary, which name the states")
        if not (names or self.n_states or resume):
            cause = "the text has no tags" + ", and the dictionary lists none of its words" * bool(self.dictionary)
            raise InputError(f"{cause}; give tags or a dictionary of the text's language, or set n_states")
        return names or [f"S{state}" for state in range(self.n_states or 0)]

    def _allowed(self, corpus: Corpus, labels: Labels) -> Bools:
        given, licensed = labels.mask(self.labels_), self._search_space(corpus)
        both = given if licensed is None else given & licensed
        return np.where(both.any(axis=1, keepdims=True), both, given)

    def _likelihood(self, corpus: Corpus, allowed: Bools, sample_weight: Sequence[float] | None) -> Likelihood:
        forms = corpus.normalized
        each = np.arange(len(forms.values))
        vocabulary = Corpus.from_forms(Column(each, forms.values), np.arange(len(each) + 1))
        word_types = self._features(vocabulary, training=True)["emissions"].select(each, NO_DROPOUT)
        bias = word_keys([BIAS], self._attributes(vocabulary)).keys(each[:1])[0]

        rows = {"emissions": forms.ids}
        if self.order == 2:  # the second word has a distribution of its own, since it follows one tag only
            rows["edge_scores"] = np.full(corpus.n_words, -1)
            rows["edge_scores"][corpus.offsets[:-1][corpus.lengths > 1] + 1] = 0
        factors = [Factor(name, name, Constant()) for name in ("start", "transitions")]
        for name, chosen in rows.items():
            matrix = SparseMatrix.of_templates(chosen.astype(np.int32), corpus.n_words)
            factors.append(Factor(name, name, Precomputed(matrix, corpus.offsets)))
        chain = partial(Chain, order=self.order)
        return Likelihood(
            Scorer(chain, factors, corpus.lengths, "emissions", corpus.offsets, allowed),
            word_types,
            int(self._indexes["emissions"].find(bias)[0]),
            forms.counts(),
            checked_weights(sample_weight, len(corpus)),
            self.n_threads,
        )

    def _new_optimizer(self) -> Optimizer:
        if self.optimizer == "lbfgs":
            return LBFGS(self._settings(), self.weights_)
        return EM(self._settings(), self.weights_, self.smoothing if self.emissions == "categorical" else None)

    def _default_templates(self) -> Sequence[str]:
        return ["form"] if self.emissions == "categorical" else super()._default_templates()

    def _choose_features(self) -> None:
        super()._choose_features()
        self.templates_ = checked([BIAS, *self.templates_])  # its weights come to hold the normalizers
        for template in self.templates_:
            if any(atom.offset or atom.anchor or atom.attribute == "upos" for atom in parse(template)):
                raise ValueError(f"an HMM emits one word at a time, so it cannot use the template {template!r}")

    def _check_settings(self) -> None:
        choices = {"optimizer": ("lbfgs", "em"), "emissions": ("log-linear", "categorical"), "order": (1, 2)}
        for name, (one, other) in choices.items():
            if getattr(self, name) not in (one, other):
                raise ValueError(f"{name} must be {one!r} or {other!r}; got {getattr(self, name)!r}")
        for field in fields(self):
            if field.name in _NOT_FOR_AN_HMM and getattr(self, field.name) != field.default:
                raise ValueError(f"{field.name} is a setting of Tagger that an HMMTagger cannot use")
        if self.emissions == "categorical" and (self.templates or self.clusters or self.lexicons):
            raise ValueError("categorical emissions have no features; leave out templates, clusters and lexicons")
        if not (isinstance(self.smoothing, Real) and 1e-30 <= self.smoothing < 1e30):
            raise ValueError(f"smoothing must be a number above 0; got {self.smoothing!r}")
        if self.n_states is not None and not (isinstance(self.n_states, Integral) and 1 <= self.n_states <= 500):
            raise ValueError(f"n_states must be a whole number from 1 to 500; got {self.n_states!r}")
        Tagger(epochs=self.epochs, patience=self.patience, l1=self.l1, l2=self.l2)._check_settings()
