"""A tagger, a parser and an entity model, run one after the other."""

from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lingstruct.corpus import Corpus, Labels
from lingstruct.models.model import Model, restore
from lingstruct.models.parsing.parser import Parser
from lingstruct.models.tagging.tagger import Tagger
from lingstruct.resources import Contractions
from lingstruct.runtime import progress
from lingstruct.runtime.storage import Stored

_STAGES = ("tagger", "parser", "entities")
_FOLDS = 5


@dataclass(kw_only=True, eq=False, repr=False)
class Pipeline(Model):
    """Each stage is optional, and sees what the earlier ones predicted.

    Args:
        contractions: divides the tokens of raw text, such as `del`, into their words.
        language: a code such as `en`, as a hint for splitting raw text.
        notes: JSON values to keep with the model, such as its licence or how it was built.
    """

    kind = "pipeline"

    tagger: Model | None = None
    parser: Model | None = None
    entities: Model | None = None
    contractions: Contractions | None = None
    language: str | None = None
    notes: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.stages() and all(stage.__sklearn_is_fitted__() for stage in self.stages().values()):
            self._record_stages()

    def stages(self) -> dict[str, Model]:
        return {name: getattr(self, name) for name in _STAGES if getattr(self, name) is not None}

    def fit(self, corpus: Corpus, *, dev: Corpus | None = None) -> Self:
        """Trains the tagger and the parser, the latter on tags as faulty as those that it will meet."""
        if not isinstance(self.tagger, Tagger) or not isinstance(self.parser, Parser):
            raise ValueError("fit needs a pipeline with a Tagger and a parser")
        self.tagger.fit(corpus, dev=dev)
        tagged = corpus.replace(upos=jackknifed_tags(self.tagger, corpus))
        self.parser.fit(tagged, dev=None if dev is None else self.tagger.annotate(dev))
        self._record_stages()
        return self

    def _record_stages(self) -> None:
        self.record(record for stage in self.stages().values() for record in stage.trained_on_)

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        if self.contractions:
            corpus = self.contractions.split(corpus)
        for stage in self.stages().values():
            if self.n_threads is not None:
                stage = copy(stage).set_params(n_threads=self.n_threads)
            corpus = stage.annotate(corpus, keep=keep)
        return corpus

    def _store(self, stored: Stored) -> None:
        stored.facts |= {"language": self.language, "notes": self.notes}
        if self.contractions:
            stored.facts["contractions"] = self.contractions.entries
        stored.parts = {name: stage.stored() for name, stage in self.stages().items()}

    def _restore(self, stored: Stored) -> None:
        self.language, self.notes = stored.facts["language"], stored.facts["notes"]
        self.contractions = Contractions(stored.facts.get("contractions", {})) or None
        self.set_params(**{name: restore(part, self.n_threads) for name, part in stored.parts.items()})


def jackknifed_tags(tagger: Tagger, corpus: Corpus) -> Labels:
    """Each fifth of the corpus as tagged by a tagger with these settings that was trained on the rest."""
    pieces = []
    with progress.task("Tagging the training data by cross-validation", _FOLDS) as advance:
        # Runs of sentences, not a random choice: a document's own words would make it too easy.
        for fold in np.array_split(np.arange(len(corpus)), _FOLDS):
            rest = corpus.select(np.setdiff1d(np.arange(len(corpus)), fold))
            settings: dict[str, Any] = {**tagger.get_params(), "warm_start": False}
            outsider = Tagger(**settings).fit(rest) if rest.upos.known().any() else tagger
            pieces.append(outsider.annotate(corpus.select(fold)).upos)
            advance(1)
    return Labels.concatenate(pieces)
