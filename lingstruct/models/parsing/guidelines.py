"""The rules that the guidelines of Universal Dependencies set for trees, as its validator applies them at level 3."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lingstruct._ext import valid_trees
from lingstruct.arrays import Bools, Floats, Ints
from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.features import common_features
from lingstruct.corpus.tagsets import RELATIONS, UPOS


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


# The tags that a word with the relation may have. Other relations take any but PUNCT.
_WORD_TAGS = frozenset(UPOS) - {"PUNCT"}
_TAGS = {
    "advmod": _set("ADJ ADV CCONJ DET PART SYM"),
    "aux": _set("AUX"),
    "case": _WORD_TAGS - _set("ADJ AUX DET NUM PRON PROPN"),
    "cc": _WORD_TAGS - _set("ADJ AUX DET INTJ NOUN NUM PRON PROPN VERB"),
    "cop": _set("AUX DET PRON SYM"),
    "det": _set("DET PRON"),
    "expl": _set("DET PART PRON"),
    "fixed": _WORD_TAGS - {"PROPN"},
    "goeswith": frozenset[str](),  # it binds lemmas, features and spaces too, which are not the parser's to set
    "mark": _WORD_TAGS - _set("ADJ AUX DET INTJ NOUN NUM PRON PROPN"),
    "nummod": _set("NOUN NUM SYM"),
    "punct": _set("PUNCT"),
    "root": frozenset(UPOS),
}
_HEAD_FIRST = _set("appos conj fixed flat goeswith")

# The relations that a word in each role may head. Every function word but punctuation may also head a negation.
_LEAF = _set("conj fixed goeswith punct reparandum")
_DETERMINER = _LEAF | _set("advmod case cc clf compound det discourse flat obl parataxis")
_DEPENDENTS = {
    "free": frozenset(RELATIONS),
    "nominal": frozenset(RELATIONS),  # but `obl` only beside a subject or a copula
    "aux": _LEAF | {"cc"},
    "case": _LEAF | _set("advmod cc obl"),
    "cc": _LEAF,
    "clf": _LEAF | _set("advmod cc obl"),
    "cop": _LEAF | {"cc"},
    "det": _DETERMINER,
    "possessive": _DETERMINER | _set("acl appos nmod"),
    "fixed": _LEAF - {"fixed"},
    "goeswith": frozenset[str](),
    "mark": _LEAF | _set("advmod cc obl"),
    "punct": _set("punct"),
}
_ROLES = list(_DEPENDENTS)  # each has a twin for proper nouns, which head no fixed expression
_ARGUMENTS = _set("dislocated expl iobj nmod nsubj obj obl vocative")
_NOMINAL_ROLES = (1 | 1 << len(_ROLES)) << _ROLES.index("nominal")

_ALWAYS_OFFERED = ("dep", "punct", "root")  # with these, every tree whose punctuation is in place has valid labels
_FEATURES = re.compile("ExtPos|Poss|Polarity")
_OTHER_TAG = len(UPOS)
# What the rules ask of a word: its tag, whether it is nominal, possessive and negative, and where its head is.
_KINDS = (len(UPOS) + 1, 2, 2, 2, 3)


class _Tables(NamedTuple):
    """As ext/valid_trees.pyx describes them."""

    roles: Ints
    accepted_by: Ints
    slots: Ints


def are_universal(relations: Collection[str]) -> bool:
    """Whether all are UD's, with any subtypes, and one at least says more than `dep` and `root`."""
    return _are_universal(tuple(relations))


class Guidelines:
    """The rules for the trees of one tagged corpus. Its methods take a run of `sentences`, by default all.

    Args:
        names: the relations that will be scored.
        known: relations that stand even against the rules. The other words then break as few as they can.
    """

    def __init__(self, corpus: Corpus, names: Sequence[str], known: Labels | None = None):
        self._offsets, self._known = corpus.packed[2], known
        self.names = _offered((*names, *([] if known is None else known.names())))
        upos, feats = corpus.upos, corpus.layers.get("feats")
        kinds, is_punctuation = upos.derived(_of_tags)
        self._kinds, self._is_punctuation = kinds.take(upos.ids), is_punctuation.take(upos.ids)
        if feats is not None and (marked := feats.derived(_is_marked).take(feats.ids).nonzero()[0]).size:
            tags, bundles = upos.ids.take(marked).tolist(), feats.ids.take(marked).tolist()
            self._kinds[marked] = [_kind(upos.values[a], feats.values[b]) for a, b in zip(tags, bundles, strict=True)]

    def heads(self, heads: Ints, fixed: Bools | None = None, sentences: Ints | None = None) -> Ints:
        """The trees without the arcs that no relation makes valid: those out of punctuation, and those into it
        that cross others. The words that are `fixed`, in the whole corpus, keep their heads."""
        words, offsets = self._run(sentences)
        moved = heads.astype(np.int32)
        valid_trees.move_punctuation(
            moved, offsets, self._is_punctuation[words], None if fixed is None else fixed[words]
        )
        return moved

    def relations(self, heads: Ints, scores: Floats, sentences: Ints | None = None) -> Ints:
        """As indices into `self.names`, the valid relations with the highest sum of the scores, (words, names)."""
        words, offsets = self._run(sentences)
        allowed = None if self._known is None else self._known.take(words).mask(self.names)
        arrays = np.ascontiguousarray(scores, np.float32), allowed, np.ascontiguousarray(heads, np.int32), offsets
        return valid_trees.Labelling(*arrays, self._kinds[words], *_tables(self.names), _NOMINAL_ROLES).best()

    def _run(self, sentences: Ints | None) -> tuple[slice, Ints]:
        offsets = self._offsets
        if sentences is None or len(sentences) == len(offsets) - 1:
            return slice(None), offsets
        offsets = offsets[sentences[0] : sentences[-1] + 2] if len(sentences) else offsets[:1]
        return slice(offsets[0], offsets[-1]), offsets - offsets[0]


@lru_cache(16)
def _are_universal(relations: tuple[str, ...]) -> bool:
    return not {"dep", "root"}.issuperset(relations) and all(_universal(name) in RELATIONS for name in relations)


def _universal(relation: str) -> str:
    return relation.partition(":")[0]


@lru_cache(16)
def _offered(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*names, *_ALWAYS_OFFERED]))


def _of_tags(values: Sequence[frozenset[str]]) -> tuple[Ints, Bools]:
    """The kind of a word with no features that matter, and whether it is punctuation."""
    kinds = np.array([_kind(tags, frozenset()) for tags in values], np.int32)
    return kinds, np.array([tags == {"PUNCT"} for tags in values], bool)


def _is_marked(values: Sequence[frozenset[str]]) -> Bools:
    """Whether the features may matter to the rules."""
    return np.array([any(_FEATURES.search(bundle) for bundle in bundles) for bundles in values], bool)


@lru_cache(1 << 14)
def _kind(tags: frozenset[str], bundles: frozenset[str]) -> int:
    features, own = common_features(bundles), "|".join(tags)
    tag = features.get("ExtPos") or own  # that of the whole expression which the word heads
    kind = (
        UPOS.index(tag) if tag in UPOS else _OTHER_TAG,
        own in ("NOUN", "PRON", "PROPN"),
        features.get("Poss") == "Yes",
        features.get("Polarity") == "Neg" and own in ("ADV", "PART"),
        0,
    )
    return int(np.ravel_multi_index(kind, _KINDS))


@lru_cache(16)
def _tables(names: tuple[str, ...]) -> _Tables:
    relations = list(map(_universal, names))

    def among(group: Collection[str]) -> Bools:
        return np.array([relation in group for relation in relations])

    tag, nominal, possessive, negative, place = np.indices(_KINDS).reshape(len(_KINDS), -1)
    roles = np.tile([_ROLES.index(it if it in _ROLES else "free") for it in relations], (len(tag), 1))
    roles[np.outer(nominal == 1, among(_ARGUMENTS))] = _ROLES.index("nominal")
    roles[np.outer(possessive == 1, among(["det"]))] = _ROLES.index("possessive")
    roles[tag == UPOS.index("PROPN")] += len(_ROLES)

    accepted_by = np.tile([_accepting(relation) for relation in relations], (len(tag), 1))
    accepted_by[np.outer(negative == 1, among(["advmod"]))] = _both_twins(set(_ROLES) - {"punct"})
    by_tag = [[name in _TAGS.get(relation, _WORD_TAGS) for relation in relations] for name in UPOS]
    by_place = [~among(["root"]), ~among(_HEAD_FIRST | {"root"}), among(["root"])]
    accepted_by *= np.array([*by_tag, ~among(["goeswith"])])[tag] & np.array(by_place)[place]
    return _Tables(roles.astype(np.uint8), accepted_by.astype(np.uint32), np.array(list(map(_slots, names)), np.uint8))


def _accepting(relation: str) -> int:
    """A bit for each role that may head the relation."""
    roles = _both_twins([role for role in _ROLES if relation in _DEPENDENTS[role] or relation not in RELATIONS])
    return roles % (1 << len(_ROLES)) if relation == "fixed" else roles


def _both_twins(roles: Collection[str]) -> int:
    return sum((1 | 1 << len(_ROLES)) << _ROLES.index(role) for role in roles)


def _slots(name: str) -> int:
    relation = _universal(name)
    fills = {
        "subject": relation in ("nsubj", "csubj") and name != f"{relation}:outer",
        "object": relation == "obj",
        "oblique": relation == "obl",
        "clausal": relation in ("nsubj", "csubj", "cop"),
    }
    return sum(valid_trees.SLOTS[slot] for slot, filled in fills.items() if filled)
