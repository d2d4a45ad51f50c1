"""The model of morphological features and language-specific tags."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import ClassVar, Self

import numpy as np

from lingstruct.arrays import Floats
from lingstruct.corpus import Column, Corpus, Labels
from lingstruct.corpus.column import Shared
from lingstruct.corpus.features import NO_FEATURES, format_bundle, is_partial, parse_bundle
from lingstruct.errors import InputError
from lingstruct.features.attributes import Lexicon
from lingstruct.learn.lattice import Weights
from lingstruct.learn.training import Trainer
from lingstruct.models import settings
from lingstruct.models.model import Model, origins
from lingstruct.models.morphology import stems
from lingstruct.models.morphology.inventory import UNKNOWN, Analysis, Given, given_of
from lingstruct.models.morphology.lattice import Lattices
from lingstruct.models.morphology.omissions import Omissions
from lingstruct.models.morphology.state import State
from lingstruct.resources.clusters import Clusters
from lingstruct.runtime import progress
from lingstruct.runtime.storage import Stored

_WORDS_TO_SEE, _EPOCHS = 50_000, (6, 20)  # a small corpus is read more often
_NEGLIGIBLE = 0.01  # most weights are smaller, and change no answer


@settings.with_shared_settings
@dataclass(kw_only=True, eq=False, repr=False)
class Morphologizer(Model):
    """Gives each word one of the analyses seen in training: its features, its XPOS and perhaps its UPOS.

    It is a linear-chain CRF over each word's few best analyses, so that thousands of them cost little. It learns
    from the layers that the corpus has. A label may be unknown or ambiguous, and a bundle partly given.

    Args:
        with_upos: whether it is a tagger too. If not, it holds to the UPOS that the words have.
        order: 1 lets neighbours' analyses agree; 0 is quicker.
        templates: by default `TEMPLATES`, with `STEM_TEMPLATES` for a tagger and else `TAGGED_TEMPLATES`. Beyond a
            tagger's attributes they may read `inner5_2`, the letters `[-5:-2]`; and of the longest stem that
            training saw, the `stem_tags`, the `stem_size` and the `ending` after it.
        (shared settings)

    Attributes:
        analyses_: the (UPOS, XPOS, features) that it chooses among.
    """

    kind = "morphologizer"

    # A wrong tag beside the right features would make an analysis that no word has.
    learns_from_gold: ClassVar[bool] = True

    TEMPLATES: ClassVar[tuple[str, ...]] = (
        *("bias", "form", "lower", "shape", "long_shape"),
        *(f"prefix{size}" for size in range(1, 8)),
        *(f"suffix{size}" for size in range(1, 9)),
        *("inner4_1", "inner4_2", "inner5_2", "inner6_3", "inner7_4"),
        *("lower[-2]", "lower[-1]", "lower[1]", "lower[2]"),
        *("suffix2[-1]", "suffix3[-1]", "suffix2[1]", "suffix3[1]"),
        *("lower[-1] lower", "lower lower[1]", "shape[-1] shape", "shape shape[1]"),
    )
    STEM_TEMPLATES: ClassVar[tuple[str, ...]] = (
        *("stem_tags", "ending", "stem_tags ending", "stem_tags stem_size", "stem_tags suffix2"),
        *("stem_tags[-1]", "stem_tags[1]", "shape suffix2"),
    )
    TAGGED_TEMPLATES: ClassVar[tuple[str, ...]] = ("upos[-1]", "upos[1]", "upos[-2] upos[-1]", "upos[1] upos[2]")
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = ("cluster", "cluster[-1]", "cluster[1]")

    with_upos: bool = False
    order: int = 1
    templates: Sequence[str] | None = None
    lexicons: Mapping[str, Lexicon] | None = None
    clusters: Clusters | None = None
    optimizer: str = "adagrad"
    epochs: int | None = None
    learning_rate: float | None = None
    l1: float = 0.0
    l2: float | None = None
    batch_size: int = 16
    dropout: float = 0.3
    patience: int = 3
    warm_start: bool = False
    seed: int = 0

    @property
    def reads(self) -> tuple[str, ...]:
        state = self.state_ if self.__sklearn_is_fitted__() else self._untrained()
        held = () if "upos" in state.layers else ("upos",)
        return tuple(dict.fromkeys([*held, *filterfalse(stems.is_attribute, state.attributes_read)]))

    @property
    def writes(self) -> tuple[str, ...]:
        return self.state_.layers if self.__sklearn_is_fitted__() else self._layers()

    @property
    def analyses_(self) -> list[Analysis]:
        self.check_fitted()
        return list(self.state_.inventory.analyses)

    def fit(self, corpus: Corpus, *, dev: Corpus | None = None) -> Self:
        """Trains. With `dev`, it stops early and keeps the best weights."""
        if not isinstance(corpus, Corpus):
            raise TypeError("fit takes a Corpus: see ls.read and Corpus.from_sentences")
        epochs = min(max(_WORDS_TO_SEE // max(corpus.n_words, 1), _EPOCHS[0]), _EPOCHS[1])
        trainer = Trainer.of(self, epochs=epochs, rates={"adagrad": 0.1})
        resume = self.warm_start and self.__sklearn_is_fitted__()
        start = self.state_ if resume else replace(self._untrained(), normalization=corpus.spelling)
        wanted = Analysis._fields if "upos" in start.layers else ("xpos", "feats")
        layers: tuple[str, ...] = tuple(filter(corpus.has, wanted))
        if not layers:
            raise InputError(f"the training data has no {' or '.join(wanted)} to learn from")
        layers = tuple(dict.fromkeys(start.layers + layers)) if resume else layers
        omissions = Omissions.estimate(corpus)
        if any(omissions):
            shares = f"{omissions.bundles:.0%} of the bundles and {omissions.features:.0%} of the single features"
            progress.note(f"The features seem partly given: about {shares} are taken to be left out.")
        given = _given(omissions.generous().without_blanks(corpus), layers)
        state, objective = replace(start, layers=layers).extended(corpus, given, omissions.generous())

        def dev_score(weights: Weights) -> float:
            return self._accuracy(replace(state, weights=weights), dev or corpus)

        data = layers, state.templates, state.lexicons, corpus, dev
        training = trainer.train(objective, state.shapes, state.weights, dev_score if dev else None, data)
        self.state_: State = replace(state, weights=training.weights).pruned(_NEGLIGIBLE)
        self.history_ = training.history
        self.record(origins(corpus), add=resume)
        return self

    def score(self, corpus: Corpus) -> float:
        """The share of the annotated words whose analysis fits all that is given."""
        self.check_fitted()
        return self._accuracy(self.state_, corpus)

    def label_marginals(self, corpus: Corpus, layer: str | None = None) -> tuple[Floats, list[str]]:
        """(words, labels) probabilities, and the labels, of one layer that it writes: by default the first."""
        self.check_fitted()
        state = self.state_
        labels = state.inventory.columns[layer or state.layers[0]]

        def query(lattices: Lattices) -> Floats:
            candidates, chain = lattices.chain()
            marginals = np.zeros((len(candidates), len(labels.values)), np.float32)
            np.add.at(marginals, (np.arange(len(candidates))[:, None], labels.ids[candidates]), chain.marginals())
            return marginals

        shards = state.map(corpus, _held(corpus, state.layers, set()), query, self.n_threads)
        return np.concatenate([np.zeros((0, len(labels.values)), np.float32), *shards]), list(labels.values)

    def stage_for(self, layer: str, corpus: Corpus) -> tuple[Model, Corpus]:
        super().stage_for(layer, corpus)
        stage = _OneLayer(model=self, layer=layer)
        stage.record(self.trained_on_)
        return stage, corpus

    def prune(self, threshold: float) -> Self:
        """Forgets the weights within `threshold` of zero, for a smaller model."""
        self.check_fitted()
        self.state_ = self.state_.pruned(threshold)
        return self

    def _layers(self) -> tuple[str, ...]:
        return ("upos", "xpos", "feats") if self.with_upos else ("xpos", "feats")

    def _untrained(self) -> State:
        if self.order not in (0, 1):
            raise ValueError(f"order must be 0 or 1; got {self.order!r}")
        lexicons = settings.chosen_lexicons(self.lexicons, self.clusters)
        defaults = self.TEMPLATES + (self.STEM_TEMPLATES if self.with_upos else self.TAGGED_TEMPLATES)
        templates = settings.chosen_templates(self.templates, defaults, self.CLUSTER_TEMPLATES, lexicons)
        return State(self._layers(), self.order, templates, lexicons)

    def _accuracy(self, state: State, corpus: Corpus) -> float:
        annotated = np.any([corpus.known(layer) for layer in state.layers], axis=0)
        if not annotated.any():
            raise ValueError(f"there are no {' or '.join(state.layers)} to score against")
        chosen, given = (
            state.best(corpus, _held(corpus, state.layers, set()), self.n_threads),
            _given(corpus, state.layers),
        )
        right = Column.of(zip(given.ids.tolist(), chosen.tolist(), strict=True))
        return float(right.test(lambda it: given.values[it[0]].fits(state.inventory.analyses[it[1]]))[annotated].mean())

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        state = self.state_
        if "upos" not in state.layers and state.inventory.has_tags and corpus.n_words and not corpus.has("upos"):
            raise InputError("this morphologizer needs UPOS tags, but the text has none; tag it first")
        given = _held(corpus, state.layers, keep)
        chosen = state.best(corpus, given, self.n_threads)
        if state.inventory.are_plain(given):
            return corpus.with_layers(**{layer: state.inventory.labels[layer].take(chosen) for layer in state.layers})
        pairs = Column.of(zip(given.ids.tolist(), chosen.tolist(), strict=True))
        merged = [_merged(given.values[held], state.inventory.analyses[analysis]) for held, analysis in pairs.values]
        return corpus.replace(
            **{layer: Labels.merged(pairs.ids, (getattr(it, layer) for it in merged)) for layer in state.layers}
        )

    def _store(self, stored: Stored) -> None:
        self.state_.store(stored)
        stored.facts["settings"] = settings.stored_settings(self)

    def _restore(self, stored: Stored) -> None:
        self.state_ = State.restore(stored)
        self.set_params(**stored.facts["settings"], lexicons=self.state_.lexicons or None)


@dataclass(kw_only=True, eq=False, repr=False)
class _OneLayer(Model):
    """A morphologizer as a teacher of one of its layers."""

    model: Morphologizer
    layer: str

    def label_marginals(self, corpus: Corpus) -> tuple[Floats, list[str]]:
        return self.model.label_marginals(corpus, self.layer)


def _given(corpus: Corpus, layers: Sequence[str]) -> Column[Given]:
    """What the corpus says of each word's analysis."""
    xpos = corpus.xpos if "xpos" in layers else Labels.unknown(corpus.n_words)
    featureless = Labels(np.zeros(corpus.n_words, np.int32), [frozenset([NO_FEATURES])])
    return given_of(corpus.upos, xpos, corpus.feats if "feats" in layers else featureless)


def _with_tags(values: Sequence[frozenset[str]]) -> Shared[Given]:
    return Shared(map(Given, values))


def _held(corpus: Corpus, layers: Sequence[str], keep: set[str]) -> Column[Given]:
    """What is fixed in annotating. There `_` is unknown, as in any other column."""
    kept = keep.intersection(layers)
    if "upos" in layers and not kept:
        return Column(np.zeros(corpus.n_words, np.int32), [Given()])
    if kept <= {"upos"}:
        upos = corpus.layer("upos")
        return Column(upos.ids, upos.derived(_with_tags))
    unknown = Labels.unknown(corpus.n_words)
    feats = Labels.merged(corpus.feats.ids, (UNKNOWN if it == {NO_FEATURES} else it for it in corpus.feats.values))
    upos = corpus.upos if "upos" in kept or "upos" not in layers else unknown
    return given_of(upos, corpus.xpos if "xpos" in kept else unknown, feats if "feats" in kept else unknown)


def _merged(given: Given, chosen: Analysis) -> Given:
    """A word's labels. What was given stands, even where the model has no such analysis."""
    if given.upos and chosen.upos not in given.upos and chosen.upos != "_":
        chosen = Analysis(min(given.upos), "_", NO_FEATURES)
    upos, xpos = (
        frozenset([label]) - {"_"} if label in held or not held else frozenset([min(held)])
        for label, held in [(chosen.upos, given.upos), (chosen.xpos, given.xpos)]
    )
    feats = chosen.feats
    if not Given(feats=given.feats).fits(chosen):
        bundle = min(given.feats)
        feats = format_bundle(parse_bundle(feats) | parse_bundle(bundle)) if is_partial(bundle) else bundle
    return Given(upos, xpos, frozenset([feats]))
