"""How much each source of a mixture counts for a text. The weights were chosen by holding out languages."""

from collections.abc import Iterable

import numpy as np

from lingstruct.arrays import Floats
from lingstruct.corpus import Corpus
from lingstruct.resources.typology import Typology
from lingstruct.transfer.word_order import TagNgrams

_AGREEMENT, _DISTANCE = 0.6, 12.0
_RARE_PAIR = 0.002  # of all pairs of neighbours; a rarer one shows little of its order
_FEW_PAIRS = 100  # a text with so many counts half
_VERB_PLACES = {"OSV": "SOV", "OVS": "SVO", "VOS": "VSO"}


def tag_pairs(corpus: Corpus) -> Floats:
    """How often each tag, or the sentence's edge, comes just before each other."""
    pairs: Floats = TagNgrams(corpus).counts.sum(axis=0).astype(np.float32)
    return pairs


def nearness(agreements: Floats, pairs: Floats, source_pairs: Floats) -> Floats:
    """(sources,) the log of each one's weight: for word order, and for the order of neighbouring tags."""
    weights, total = np.sqrt(pairs + pairs.T), pairs.sum()
    squares = (_leanings(pairs) - np.stack([_leanings(source) for source in source_pairs])) ** 2
    distances = (weights * squares).sum(axis=(1, 2)) / max(weights.sum(), 1) * total / (total + _FEW_PAIRS)
    logs: Floats = _AGREEMENT * agreements - _DISTANCE * distances
    return logs


def agreements(target: Typology, sources: Iterable[Typology]) -> Floats:
    """For each source, how many orders are known and the same. Of subject, object and verb, the verb's place counts."""
    ours = _orders(target)
    same = [[a is not None and a == b for a, b in zip(ours, _orders(source), strict=True)] for source in sources]
    counts: Floats = np.sum(same, axis=1, dtype=np.float32)
    return counts


def _orders(known: Typology) -> list[str | None]:
    return [_VERB_PLACES.get(known.verb or "", known.verb), known.adposition, known.genitive, known.adjective]


def _leanings(pairs: Floats) -> Floats:
    """From 1 if two tags always meet in this order to -1 if they always meet in the other."""
    leanings: Floats = (pairs - pairs.T) / (pairs + pairs.T + _RARE_PAIR * max(pairs.sum(), 1))
    return leanings
