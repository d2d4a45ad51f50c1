"""An arc-factored reconstruction of the generative parser of Naseem, Barzilay and Globerson (2012)."""

from collections.abc import Mapping
from copy import copy
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from lingstruct.arrays import Floats, Ints, ranges
from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.arcs import arc_places
from lingstruct.corpus.tagsets import UPOS
from lingstruct.errors import InputError
from lingstruct.models.model import Model
from lingstruct.models.parsing.arcs import complete_trees
from lingstruct.models.parsing.parser import MAX_WORDS
from lingstruct.models.parsing.roots import with_one_root
from lingstruct.resources.typology import Typology
from lingstruct.runtime import progress
from lingstruct.runtime.storage import Stored
from lingstruct.structures import Tree
from lingstruct.transfer.adaptation import sample
from lingstruct.transfer.sharing import ORDERED_ARCS
from lingstruct.transfer.universal import sample_sources, source_records
from lingstruct.transfer.word_order import estimate_typology, with_upos

_ROOT = len(UPOS)
_DISTANCES = [2, 3, 4, 6, 9]
_SPANS_IN_CLASS = np.array([1, 1, 1, 2, 3, 12])
_SHAPE = (len(UPOS) + 1, len(UPOS) + 1, 2, len(_SPANS_IN_CLASS))  # head, dependent, side, distance
_SMOOTHING = 1e-5  # of a language's arcs
MAX_PASSES = 100
_SOURCE_WORDS, _TARGET_WORDS = 30_000, 50_000


@dataclass(kw_only=True, eq=False, repr=False)
class GenerativeParser(Model):
    """A head selects its dependents' tags as in all sources, and orders them as the sources of its typology do.

    It is a baseline, and a second voice for `adapt`. It names no relations.

    Args:
        em_passes: `for_text` adds the text's expected arcs to the counts this many times.
        n_threads: by default, the cores available.
    """

    kind = "generative parser"

    em_passes: int = 0

    @property
    def reads(self) -> tuple[str, ...]:
        return ("upos",)

    @property
    def writes(self) -> tuple[str, ...]:
        return ("heads", "deprels")

    def fit(self, treebanks: Mapping[str, Corpus], typologies: Mapping[str, Typology] | None = None) -> Self:
        """Counts the arcs of a treebank for each language. What `typologies` leaves unknown is estimated."""
        samples, self.sources_ = sample_sources(treebanks, typologies, _SOURCE_WORDS, 0)
        counts = []
        for corpus in samples.values():
            words = np.flatnonzero(corpus.heads >= 0)
            counts.append(_shares(_arc_classes(corpus)[arc_places(corpus, words, corpus.heads[words])], None))
        self._counts = np.stack(counts)
        self._scores: Floats | None = None
        self.record(source_records(treebanks))
        return self

    def for_text(self, corpus: Corpus, typology: Typology | None = None) -> Self:
        """This parser, settled on the word order of `corpus`, or on what `typology` says of it."""
        self.check_fitted()
        if self.em_passes not in range(MAX_PASSES + 1):
            raise ValueError(f"em_passes must be from 0 to {MAX_PASSES}; got {self.em_passes!r}")
        corpus, settled = with_upos(corpus), copy(self)
        prior = self._tied(estimate_typology(corpus, typology or Typology()))
        settled._scores = _log_chances(prior)
        if self.em_passes:
            text = corpus.select(sample(corpus, _TARGET_WORDS))
            classes = _arc_classes(text)
            with progress.task("Expectation maximization", self.em_passes) as advance:
                for _ in range(self.em_passes):
                    trees = Tree(settled._scores.take(classes), text.lengths, n_threads=self.n_threads)
                    settled._scores = _log_chances(prior + _shares(classes, trees.marginals()))
                    advance(1)
        return settled

    def arc_scores(self, corpus: Corpus) -> Floats:
        """The score of every arc, packed as `Tree` takes them."""
        if (longest := corpus.lengths.max(initial=0)) > MAX_WORDS:
            raise InputError(f"a sentence has {longest:,} words, but the limit is {MAX_WORDS}; split it")
        scores = self.for_text(corpus)._scores if self._scores is None else self._scores
        return np.asarray(scores).take(_arc_classes(with_upos(corpus)))

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        known = corpus if "heads" in keep else corpus.replace(heads=np.full(corpus.n_words, -1, np.int32))
        heads = complete_trees(known, self.arc_scores(corpus), True, self.n_threads)
        relations = corpus.deprels if "deprels" in keep else Labels.unknown(corpus.n_words)
        return corpus.replace(heads=heads, deprels=with_one_root(relations, heads))

    def _tied(self, typology: Typology) -> Floats:
        """All sources' shares of arcs, placed as in those that agree on the feature that governs them."""
        pooled = self._counts.mean(axis=0)
        for name, (heads, dependents) in ORDERED_ARCS.items():
            alike = [getattr(source, name) == getattr(typology, name) for source in self.sources_.values()]
            if any(alike):
                arcs = np.ix_([*map(UPOS.index, heads)], [*map(UPOS.index, dependents)])
                placed = self._counts[alike].mean(axis=0)[arcs] + _SMOOTHING
                pooled[arcs] = placed * (pooled[arcs].sum(axis=(2, 3)) / placed.sum(axis=(2, 3)))[..., None, None]
        return np.asarray(pooled)

    def _store(self, stored: Stored) -> None:
        stored.facts["settings"] = {"em_passes": self.em_passes}
        stored.facts["sources"] = {name: asdict(typology) for name, typology in self.sources_.items()}
        stored.arrays = {"counts": self._counts} | ({} if self._scores is None else {"scores": self._scores})

    def _restore(self, stored: Stored) -> None:
        self.set_params(**stored.facts["settings"])
        self.sources_ = {name: Typology(**values) for name, values in stored.facts["sources"].items()}
        self._counts = stored.arrays["counts"].reshape(len(self.sources_), *_SHAPE)
        self._scores = stored.arrays["scores"].reshape(_SHAPE) if "scores" in stored.arrays else None


def _arc_classes(corpus: Corpus) -> Ints:
    """Each possible arc's flat index into a table of `_SHAPE`."""
    tags = corpus.upos.indices(UPOS)
    tags = np.insert(np.where(tags < 0, UPOS.index("X"), tags), corpus.offsets[:-1], _ROOT)
    sizes = corpus.lengths + 1
    roots = np.repeat(corpus.offsets[:-1] + np.arange(len(corpus)), sizes)
    heads, dependents = np.repeat(np.arange(len(tags)), np.repeat(sizes, sizes)), ranges(roots, np.repeat(sizes, sizes))
    distances = np.digitize(abs(heads - dependents), _DISTANCES) * (tags[heads] != _ROOT)
    return np.asarray(np.ravel_multi_index((tags[heads], tags[dependents], heads < dependents, distances), _SHAPE))


def _shares(classes: Ints, weights: Floats | None) -> Floats:
    counts = np.bincount(classes, weights, int(np.prod(_SHAPE))).reshape(_SHAPE)
    return np.asarray(counts / counts.sum(), np.float32)


def _log_chances(shares: Floats) -> Floats:
    """log p(a head has a dependent of this tag, on this side, at this distance), by its own tag."""
    smoothed = shares + _SMOOTHING
    occurrences = smoothed.sum(axis=(0, 2, 3))  # every word is the dependent of one arc
    return np.asarray(np.log(smoothed / occurrences[:, None, None, None] / _SPANS_IN_CLASS), np.float32)
