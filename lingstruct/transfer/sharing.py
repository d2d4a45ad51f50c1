"""Selective sharing (Täckström, McDonald and Nivre 2013): features that fire only for like languages."""

from dataclasses import replace

import numpy as np

from lingstruct.arrays import Ints
from lingstruct.corpus import Corpus, Labels
from lingstruct.features.arc_templates import DELEXICALIZED, TAG_PAIRS, with_and_without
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


# Which noun is the subject, and what an adposition marks, depend on the language's word order.
LABELLER_TEMPLATES = (
    *RelationLabeller.DELEXICALIZED_TEMPLATES,
    "verb upos upos[h] direction upos[marker]",
    "verb upos upos[h] distance",
    "verb upos upos[h] direction upos[after] direction[after]",
    "adposition upos upos[h] direction upos[marker]",
)


def with_typology(corpus: Corpus, typology: Typology) -> Corpus:
    """The corpus with the layers through which these templates read the typology of its language."""
    values = {"order": _order(typology), "family": _family(typology)}
    everywhere = np.zeros(corpus.n_words, np.int32)
    layers = {name: _layer(everywhere, value) for name, value in values.items()}
    layers |= {name: _layer(everywhere, getattr(typology, name)) for name in ("verb", "adposition")}
    for name, sides in ORDERED_ARCS.items():
        for side, tags in zip(("head", "dependent"), sides, strict=True):
            layers[f"{name}_{side}"] = _layer(np.minimum(corpus.upos.indices(tags), 0), getattr(typology, name))
    return corpus.replace(**layers)


def _layer(places: Ints, value: str | None) -> Labels:
    """The value at the places that are 0, and unknown at those that are -1."""
    return Labels.unknown(len(places)) if value is None else Labels.from_indices(places, [value])


def _order(typology: Typology) -> str:
    return str(replace(typology, family=None))


def _family(typology: Typology) -> str:
    return (typology.family or _order(typology)).casefold()


# The feature sets that have weights for each group of languages, and a language's group.
GROUPS = {"similar": _order, "family": _family}
