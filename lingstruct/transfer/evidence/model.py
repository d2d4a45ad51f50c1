"""The model that says what indirect evidence means."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lingstruct.arrays import Floats
from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.tagsets import RELATIONS, UPOS
from lingstruct.errors import InputError
from lingstruct.learn.targets import Evidence, Teacher
from lingstruct.models.model import Model
from lingstruct.resources import TagDictionary
from lingstruct.runtime.storage import Stored
from lingstruct.transfer.evidence.network import Network, softmax
from lingstruct.transfer.evidence.relation_features import relation_features
from lingstruct.transfer.evidence.tag_features import TagFeatures
from lingstruct.transfer.projection import Projection
from lingstruct.transfer.universal import UniversalParser

# Taking the whole prior out of the network's probabilities would give likelihoods, and leave the new language's
# prior to the student. Languages are alike enough that keeping about half of it does best.
_PRIOR_TAKEN_OUT = 0.55
# The network has learnt from small bitexts, and from taggers that seldom give one word two tags. So it trusts a
# word's own links too little, most of all in a large bitext.
_OWN_LINKS = 0.6


@dataclass(kw_only=True, eq=False, repr=False)
class EvidenceModel(Model):
    """Turns links, dictionary entries and the statistics of a text into training targets, for any language.

    `load("evidence")` gives the built-in one, which has learnt from languages that have both translations and a
    treebank. It reads no word itself, only such things as the source tags of the words that end alike.

    Args:
        notes: JSON values to keep with the model, such as its licence.
        n_threads: has no effect; its arithmetic is NumPy's.
    """

    kind = "evidence model"

    notes: dict[str, Any] | None = None

    @classmethod
    def of(cls, tags: Network, prior: Floats, relations: Network, records: Iterable[dict[str, Any]]) -> Self:
        """From trained networks, and the share of each tag among the examples of the first."""
        model = cls()
        model._tags, model._prior, model._relations = tags, prior, relations
        model.record(records)
        return model

    def tags(self, projection: Projection, dictionary: TagDictionary | None = None) -> Evidence:
        """The likelihood of each UPOS tag at each word of `projection.target`."""
        self.check_fitted()
        text = projection.target
        listed = Labels.unknown(text.n_words) if dictionary is None else dictionary.lookup(text)
        features = TagFeatures(projection, listed)
        scores = self._tags.scores(features.blocks()) + np.float32(_OWN_LINKS) * np.log1p(10 * features.linked_tags)
        scores -= np.float32(_PRIOR_TAKEN_OUT) * np.log(self._prior)
        return Evidence(scores - scores.max(axis=1, keepdims=True), UPOS)

    def relations(self, projection: Projection, parsed: Corpus, universal: UniversalParser | None = None) -> Teacher:
        """The probability of each universal relation in `parsed`, which is `projection.target` with tags and heads."""
        self.check_fitted()
        if parsed.n_words != projection.target.n_words or (parsed.heads < 0).any():
            raise ValueError("parsed must be the projection's target, with a tag and a head for each word")
        scores = self._relations.scores(relation_features(projection, parsed, universal))
        scores[(parsed.heads == 0)[:, None] != (np.array(RELATIONS) == "root")] = -np.inf
        return Teacher(softmax(scores), RELATIONS)

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        raise InputError("this model only weighs the evidence in translations and dictionaries; use bootstrap")

    def _store(self, stored: Stored) -> None:
        networks = {"tags": self._tags, "relations": self._relations}
        stored.facts |= {"notes": self.notes, "layers": {name: len(it.layers) for name, it in networks.items()}}
        stored.weights = {f"{name}{n}": layer for name, it in networks.items() for n, layer in enumerate(it.layers)}
        stored.arrays = {"prior": self._prior}

    def _restore(self, stored: Stored) -> None:
        self.notes, self._prior = stored.facts["notes"], stored.arrays["prior"]
        self._tags, self._relations = (
            Network([stored.weights[f"{name}{n}"] for n in range(stored.facts["layers"][name])])
            for name in ("tags", "relations")
        )
        sizes = self._prior.shape, self._tags.layers[-1].shape[1:], self._relations.layers[-1].shape[1:]
        if sizes != ((len(UPOS),), (len(UPOS),), (len(RELATIONS),)):
            raise ValueError("its networks do not fit the tags and relations")
