"""The fitted state of a parser."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from lingstruct.arrays import Floats
from lingstruct.corpus import Corpus
from lingstruct.errors import InputError
from lingstruct.features import morphology
from lingstruct.features.attributes import Attributes
from lingstruct.features.network import Network
from lingstruct.features.templates import checked
from lingstruct.models.settings import (
    Lexicons,
    stored_lexicons,
)
from lingstruct.runtime.storage import Stored, check_strings
from lingstruct.text.normalize import Normalization, normalize


@dataclass(frozen=True, eq=False)
class ParserState:
    """What a parser has learnt. It never changes: training and pruning give a new one.

    Attributes:
        bits: features are hashed into 2 ** bits rows of weights.
        needs_tags: whether it was trained on UPOS tags.
        universal_tags: whether all of those were UD's.
        labels: the relations, if the weights score them.
        network: adds its scores of the arcs to those of the templates.
    """

    templates: list[str]
    lexicons: Lexicons
    bits: int
    needs_tags: bool
    universal_tags: bool = True
    labels: list[str] = field(default_factory=list)
    weights: Mapping[str, Floats] = field(default_factory=dict)
    normalization: Normalization = normalize
    network: Network | None = None

    @cached_property
    def morphology_layers(self) -> list[str]:
        """Those that the templates read."""
        return [name for name in morphology.LAYERS if name in morphology.layers_behind(self.templates)]

    def attributes(self, corpus: Corpus) -> Attributes:
        if self.needs_tags and corpus.n_words and not corpus.has("upos"):
            raise InputError(
                "this parser needs UPOS tags, but the text has none; tag it first, or make a model with a "
                "tagger by `lingstruct train parser --with-tagger` or `lingstruct bootstrap`"
            )
        columns = morphology.morphology_columns(corpus, self.templates) if "feats" in self.morphology_layers else None
        return Attributes(corpus, self.lexicons, columns, normalization=self.normalization)

    def store(self, stored: Stored) -> None:
        stored.facts |= {"templates": self.templates, "lexicons": self.lexicons, "labels": self.labels}
        stored.facts |= {"hash_bits": self.bits, "needs_tags": self.needs_tags, "universal_tags": self.universal_tags}
        stored.facts["normalization"] = self.normalization.to_data()
        stored.weights = self.weights
        if self.network:
            self.network.store(stored)

    @classmethod
    def restored(cls, stored: Stored) -> Self:
        facts = stored.facts
        check_strings(labels := facts.get("labels", []))
        templates, lexicons = checked(facts["templates"]), stored_lexicons(stored)
        tags = facts["needs_tags"], facts.get("universal_tags", True)
        normalization = Normalization.from_data(facts.get("normalization"))
        network = Network.restored(stored)
        return cls(templates, lexicons, facts["hash_bits"], *tags, labels, stored.weights, normalization, network)
