"""Selective sharing (Täckström, McDonald and Nivre 2013): features that fire only for like languages."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, ClassVar

import numpy as np

from lingstruct.corpus import Column, Corpus
from lingstruct.features.arc_templates import DELEXICALIZED, TAG_PAIRS, with_and_without
from lingstruct.models.parsing.graph_parser import GraphParser
from lingstruct.models.parsing.relations import RelationLabeller
from lingstruct.resources.typology import Typology

NOUNS = ("NOUN", "PROPN")
NOMINALS = (*NOUNS, "PRON")
# The arcs whose direction each feature of a Typology governs: the tags of the head, and of the dependent.
ORDERED_ARCS = {
    "verb": (("VERB",), NOMINALS),
    "adposition": (NOMINALS, ("ADP",)),
    "genitive": (NOUNS, NOUNS),
    "adjective": (NOUNS, ("ADJ",)),
}

_BARE = (*with_and_without("distance", *TAG_PAIRS), "upos[h] upos[b] upos[d]")
_SHARE = (*_BARE, *(f"{name}_head[h] {name}_dependent[d] upos[d] direction" for name in ORDERED_ARCS))
FEATURE_SETS = {
    "delex": DELEXICALIZED,
    "bare": _BARE,
    "share": _SHARE,
    "similar": (*_SHARE, *(f"order[d] {template}" for template in DELEXICALIZED)),
    "family": (*_SHARE, *(f"family[d] {template}" for template in DELEXICALIZED)),
}


class Typological:
    """For models that read the typology of each word's language.

    Attributes:
        typologies: one for each word of the corpus at hand, or a single one for all words.
    """

    typologies: Column[Typology] = Column.of([Typology()])

    def _typological(self, corpus: Corpus, value: Callable[[Typology], str | None]) -> Column[str | None]:
        column = self.typologies.map(value)
        return Column(np.broadcast_to(column.ids, corpus.n_words), column.values)


@dataclass(kw_only=True, eq=False, repr=False)
class SharingParser(Typological, GraphParser):
    kind = "sharing parser"

    delexicalized: bool = True

    def _columns(self, corpus: Corpus) -> Mapping[str, Column[Any]]:
        columns = {"order": self._typological(corpus, _order), "family": self._typological(corpus, _family)}
        for name, sides in ORDERED_ARCS.items():
            values = self._typological(corpus, attrgetter(name))
            for side, tags in zip(("head", "dependent"), sides, strict=True):
                ids = (values.ids + 1) * (corpus.upos.indices(tags) >= 0)
                columns[f"{name}_{side}"] = Column.merged(ids, [None, *values.values])
        return columns


@dataclass(kw_only=True, eq=False, repr=False)
class SharingLabeller(Typological, RelationLabeller):
    """Which noun is the subject, and what an adposition marks, depend on the language's word order."""

    kind = "sharing labeller"

    TEMPLATES: ClassVar[tuple[str, ...]] = (
        *RelationLabeller.DELEXICALIZED_TEMPLATES,
        "verb upos upos[h] direction upos[marker]",
        "verb upos upos[h] distance",
        "verb upos upos[h] direction upos[after] direction[after]",
        "adposition upos upos[h] direction upos[marker]",
    )

    def _columns(self, corpus: Corpus) -> Mapping[str, Column[Any]]:
        orders = {name: self._typological(corpus, attrgetter(name)) for name in ("verb", "adposition")}
        return {**super()._columns(corpus), **orders}


def _order(typology: Typology) -> str:
    return str(replace(typology, family=None))


def _family(typology: Typology) -> str:
    return (typology.family or _order(typology)).casefold()


# The feature sets that have weights for each group of languages, and a language's group.
GROUPS = {"similar": _order, "family": _family}
