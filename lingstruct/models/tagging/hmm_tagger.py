"""The hidden Markov tagger."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, NoReturn, Self

import numpy as np

from lingstruct.arrays import Bools, Floats
from lingstruct.corpus import Column, Corpus, Labels
from lingstruct.corpus.tagsets import is_coarse, to_coarse
from lingstruct.errors import InputError
from lingstruct.features.inputs import Inputs, Sentences
from lingstruct.features.matrices import Constant, Precomputed, SparseMatrix
from lingstruct.features.templates import BIAS, checked, layers_read, parse
from lingstruct.learn.generative import EM, Likelihood
from lingstruct.learn.lattice import NO_DROPOUT, Factor, Scorer
from lingstruct.learn.optimizer import grown
from lingstruct.learn.targets import Target
from lingstruct.learn.training import Trainer, checked_weights, need_labels
from lingstruct.models.chain_training import check_size, within
from lingstruct.models.linear_chain import LinearChain
from lingstruct.models.model import origins
from lingstruct.models.settings import chosen_lexicons, chosen_templates, with_shared_settings
from lingstruct.models.tagging.given import Tags, TrainingTags
from lingstruct.models.tagging.tagger import Tagger
from lingstruct.structures import Chain

_NOT_FOR_AN_HMM = ("loss", "latent", "learning_rate", "batch_size", "dropout", "edge_templates", "vectors")
_EM_ITERATIONS = 30
_NOISE = 0.3  # of the first weights, where nothing else tells the states apart


@with_shared_settings
@dataclass(kw_only=True, eq=False, repr=False)
class HMMTagger(Tagger):
    """A hidden Markov model, which also learns from words whose tags are unknown.

    It maximizes the probability of the words together with the taggings that the given tags and the
    dictionary allow. Once trained, it tags as a Tagger does.

    Args:
        emissions: "log-linear", over the `templates`, which may read only the word itself; or "categorical".
        optimizer: "lbfgs" follows the gradient; "em" is expectation maximization.
        smoothing: what EM adds to each count of a categorical model, in place of `l1` and `l2`.
        n_states: for training with no tags and no dictionary. The states are named S0, S1 and so on.
        layer: the layer of a Corpus that it learns from and fills in.
        order: how many earlier tags a tag depends on: 1 or 2.
        dictionary: limits each word that it lists to those tags. Where a given tag is not among them, the tag stands.
        epochs: iterations; by default up to 100 of L-BFGS, or 30 of EM.
        l2: the weight of |w|_2^2 beside the summed loss.
        loss, latent, learning_rate, batch_size, dropout, edge_templates, vectors, hidden: an HMM cannot use these.
        (shared settings)
    """

    kind = "hmm tagger"

    needs_labels: ClassVar[bool] = False  # a pipeline trains it on text without tags too

    # Those of the dissertation's section 10.3.1.
    TEMPLATES: ClassVar[tuple[str, ...]] = (
        *(BIAS, "form", "suffix1", "suffix2", "suffix3"),
        *("capital", "hyphen", "digit"),
    )
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = ("cluster",)

    optimizer: str = "lbfgs"
    l2: float | None = 1.0
    dropout: float = 0.0
    emissions: str = "log-linear"
    smoothing: float = 0.1
    n_states: int | None = None

    def fit(
        self,
        sentences: Sentences,
        tags: TrainingTags | None = None,
        *,
        dev: Corpus | tuple[Sentences, Tags] | None = None,
        sample_weight: Sequence[float] | None = None,
    ) -> Self:
        """Trains. The tags may be left out."""
        if not isinstance(sentences, Corpus):
            sentences = Corpus.from_sentences(sentences)
        return super().fit(sentences, tags, dev=dev, sample_weight=sample_weight)

    def partial_fit(self, *arguments: Any, **keywords: Any) -> NoReturn:
        """Not offered: each step needs the whole text."""
        raise TypeError("an HMMTagger learns from all its text at once; call fit, with warm_start to go on")

    def _learn(
        self,
        inputs: Inputs,
        target: Labels | Target,
        dev: tuple[Inputs, Labels] | None,
        sample_weight: Sequence[float] | None,
        one_pass: bool,
    ) -> Self:
        if isinstance(target, Target):
            raise TypeError(f"an HMMTagger cannot learn from {type(target).__name__}; give tags, or use a Tagger")
        self._check_settings()
        trainer, optimizer = Trainer.of(self, optimizer="lbfgs"), None
        corpus, resume = inputs.corpus, self.__sklearn_is_fitted__() and self.warm_start
        need_labels(corpus.lengths[corpus.lengths > 0] > 0, "words")
        chain = self.chain_ if resume else self._blank_chain(inputs)
        labels = list(dict.fromkeys(chain.labels + self._state_names(corpus, target, chain.labels)))
        allowed = within(self._search_space(inputs, labels), target.mask(labels))
        chain, likelihood = likelihood_of(replace(chain, labels=labels), corpus, allowed, sample_weight, self.n_threads)
        check_size(chain)
        weights, shapes = chain.weights, chain.shapes()
        if self.n_states and not resume:
            noise = np.random.default_rng(self.seed).normal(0, _NOISE, shapes["emissions"])
            weights = grown({"emissions": noise.astype(np.float32)}, shapes)

        def trained(weights: dict[str, Floats]) -> LinearChain:
            return replace(chain, weights=likelihood.normalized(weights))

        if self.optimizer == "em":
            trainer = replace(trainer, epochs=self.epochs or _EM_ITERATIONS, l2=self.l2 or 0.0)
            optimizer = EM(trainer.settings, weights, self.smoothing if self.emissions == "categorical" else None)
        dev_score = None if dev is None else lambda weights: self._accuracy(*dev, trained(weights))
        data = likelihood, self.optimizer, self.smoothing, dev
        training = trainer.train(likelihood, shapes, weights, dev_score, data, optimizer=optimizer)
        self.chain_, self.history_ = trained(training.weights), training.history
        self.record(origins(corpus), add=resume)
        return self

    def _blank_chain(self, inputs: Inputs) -> LinearChain:
        lexicons = chosen_lexicons(self.lexicons, self.clusters)
        defaults = ["form"] if self.emissions == "categorical" else self.TEMPLATES
        # The weights of the bias come to hold the normalizers.
        templates = checked([BIAS, *chosen_templates(self.templates, defaults, self.CLUSTER_TEMPLATES, lexicons)])
        for template in templates:
            if any(atom.offset or atom.anchor for atom in parse(template)) or layers_read([template], lexicons):
                raise ValueError(f"an HMM emits one word at a time, so it cannot use the template {template!r}")
        return LinearChain.blank(inputs, self.order, templates, lexicons=lexicons)

    def _state_names(self, corpus: Corpus, labels: Labels, earlier: list[str]) -> list[str]:
        names = labels.names()
        if self.dictionary is not None:
            licensed = self.dictionary.lookup(corpus).take(np.flatnonzero(~labels.known()))
            coarse = is_coarse([*names, *earlier])
            names = sorted({*names, *(to_coarse(licensed) if coarse else licensed).names()})
        if names and self.n_states:
            raise ValueError("n_states is for training with no tags and no dictionary, which name the states")
        if not (names or self.n_states or earlier):
            cause = "the text has no tags"
            if self.dictionary:
                cause += ", and the dictionary lists none of its words"
            raise InputError(f"{cause}; give tags or a dictionary of the text's language, or set n_states")
        return names or [f"S{state}" for state in range(self.n_states or 0)]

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


def likelihood_of(
    chain: LinearChain, corpus: Corpus, allowed: Bools, sample_weight: Sequence[float] | None, n_threads: int | None
) -> tuple[LinearChain, Likelihood]:
    """The chain with rows for the features of the corpus's words, and their likelihood with any allowed tagging."""
    forms = corpus.seen_through(chain.normalization).normalized
    each = np.arange(len(forms.values))
    vocabulary = Inputs(Corpus.from_forms(Column(each, forms.values), np.arange(len(each) + 1)))
    attributes = chain.attributes(vocabulary)
    extended = {table: source.extended(vocabulary, attributes, False) for table, source in chain.sources.items()}
    emissions, features = extended["emissions"]
    [bias] = (row for name, row, _ in emissions.named(vocabulary, attributes, 0) if name == BIAS)

    rows = {"emissions": forms.ids}
    if chain.order == 2:  # the second word has a distribution of its own, since it follows one tag only
        rows["edge_scores"] = np.full(corpus.n_words, -1)
        rows["edge_scores"][corpus.offsets[:-1][corpus.lengths > 1] + 1] = 0
    factors = [Factor(name, name, Constant()) for name in ("start", "transitions")]
    for name, chosen in rows.items():
        matrix = SparseMatrix.of_templates(chosen.astype(np.int32), corpus.n_words)
        factors.append(Factor(name, name, Precomputed(matrix, corpus.offsets)))
    scorer = Scorer(partial(Chain, order=chain.order), factors, corpus.lengths, "emissions", corpus.offsets, allowed)
    weights = checked_weights(sample_weight, len(corpus))
    likelihood = Likelihood(scorer, features.select(each, NO_DROPOUT), bias, forms.counts(), weights, n_threads)
    return replace(chain, sources={table: source for table, (source, _) in extended.items()}), likelihood
