"""Reads a language's word order from the directions of arcs: annotated ones, or those of a translation."""

from typing import NamedTuple

import numpy as np

from lingstruct.arrays import Bools, Ints
from lingstruct.corpus import Corpus
from lingstruct.resources.typology import Typology
from lingstruct.transfer.anchors import anchored_arcs
from lingstruct.transfer.projection import Projection, heads_of

_NOUNS = ("NOUN", "PROPN")
_LEAST_ARCS = 8


class _Order(NamedTuple):
    """A kind of arc, and what it says if the share of dependents that come first is above `high` or below `low`.

    The bounds lean towards English, since the mistakes in the arcs of a translation do.
    """

    relation: str
    heads: tuple[str, ...]
    dependents: tuple[str, ...]
    low: float
    high: float


_SUBJECT = _Order("nsubj", ("VERB",), _NOUNS, 0.4, 0.8)
_OBJECT = _Order("obj", ("VERB",), _NOUNS, 0.15, 0.75)
_ADPOSITION = _Order("case", _NOUNS, ("ADP",), 0.65, 0.8)
_GENITIVE = _Order("nmod", ("NOUN",), _NOUNS, 0.3, 0.5)
_ADJECTIVE = _Order("amod", ("NOUN",), ("ADJ",), 0.5, 0.7)


def order_in_trees(corpus: Corpus) -> Typology:
    """What the known heads, relations and tags show clearly."""
    heads = heads_of(corpus)
    words = np.flatnonzero(heads >= 0)
    return _typology(corpus, words, words < heads[words])


def order_in_translations(projection: Projection) -> Typology:
    """What the places of the translations of the source's arcs show clearly."""
    words, distances = anchored_arcs(projection)
    return _typology(projection.source, words, distances < 0)


def _typology(parsed: Corpus, words: Ints, first: Bools) -> Typology:
    relations, heads = parsed.deprels.strings().map(lambda name: name.partition(":")[0]), heads_of(parsed)[words]

    def value(order: _Order, if_first: str, if_last: str) -> str | None:
        arcs = relations.test(order.relation.__eq__)[words] & (parsed.upos.indices(order.dependents)[words] >= 0)
        arcs &= parsed.upos.indices(order.heads)[heads] >= 0
        if arcs.sum() < _LEAST_ARCS or order.low <= first[arcs].mean() <= order.high:
            return None
        return if_first if first[arcs].mean() > order.high else if_last

    verb = value(_OBJECT, "SOV", "VO")
    if verb == "VO":
        verb = value(_SUBJECT, "SVO", "VSO")
    adposition = value(_ADPOSITION, "Prepositions", "Postpositions")
    genitive = value(_GENITIVE, "Genitive-Noun", "Noun-Genitive")
    if adposition is None and (verb, genitive) == ("SOV", "Genitive-Noun"):
        adposition = "Postpositions"  # most of them are suffixes there, so that few are linked
    adjective = value(_ADJECTIVE, "Adjective-Noun", "Noun-Adjective")
    return Typology(verb=verb, adposition=adposition, genitive=genitive, adjective=adjective)
