"""Entities as spans of words, and as tags in the IOB1, IOB2, BIOES and BILOU schemes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from lingstruct.arrays import Bools, Ints, ranges
from lingstruct.corpus.column import Column, Labels

ENTITY_TAG = re.compile(r"O|[BIESLU]-[^|]+|[BIESLU]")

# The prefix of a word inside an entity, of its first word, of its last, and of an entity's only word.
SCHEMES = {"IOB1": "IBIB", "IOB2": "IBIB", "BIOES": "IBES", "BILOU": "IBLU"}


@dataclass(frozen=True, eq=False)
class Spans:
    """Entity `i` covers the words from `starts[i]` up to `ends[i]`, counted through the whole corpus."""

    starts: Ints
    ends: Ints
    types: Column[str]

    @classmethod
    def from_tags(cls, tags: Labels, offsets: Ints) -> Self:
        """Reads any scheme. An I that continues nothing opens an entity; an unknown tag is outside."""
        prefixes, types = _parts(tags)
        inside = _among(prefixes, "BIESLU")
        continues = _continues(prefixes, types, offsets)
        starts = np.flatnonzero(inside & ~continues)
        ends = np.flatnonzero(inside & ~np.roll(continues, -1)) + 1
        return cls(starts, ends, types.take(starts))

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, entities: Ints) -> Self:
        return type(self)(self.starts[entities], self.ends[entities], self.types.take(entities))

    def tags(self, offsets: Ints, scheme: str = "IOB2") -> Labels:
        """A tag for each word. The spans must be in order and must not overlap."""
        if scheme not in SCHEMES:
            raise ValueError(f"unknown scheme {scheme!r}; choose from {', '.join(SCHEMES)}")
        lengths = self.ends - self.starts
        ids = np.zeros(offsets[-1], np.int32)
        ids[ranges(self.starts, lengths)] = 1 + 4 * np.repeat(self.types.ids, lengths)
        marked = np.ones(len(self), bool)
        if scheme == "IOB1":  # B only parts an entity from one of the same type just before it
            marked = (self.starts == np.roll(self.ends, 1)) & (self.types.ids == np.roll(self.types.ids, 1))
            marked &= ~np.isin(self.starts, offsets)
        ids[self.starts[marked]] += 1
        ids[self.ends - 1] += 2
        names = [f"{prefix}-{kind}" if kind else prefix for kind in self.types.values for prefix in SCHEMES[scheme]]
        return Labels.merged(ids, (frozenset([name]) for name in ["O", *names]))


def convert(tags: Labels, offsets: Ints, scheme: str = "IOB2") -> Labels:
    """The same entities in another scheme. Unknown and ambiguous tags stay as they are."""
    prefixes, types = _parts(tags)
    may_be_so = scheme == "IOB2" and set(prefixes.values) <= set("BIO_")
    if may_be_so and np.array_equal(_among(prefixes, "I"), _continues(prefixes, types, offsets)):
        return tags.compact()
    converted = Spans.from_tags(tags, offsets).tags(offsets, scheme)
    kept = _among(prefixes, "_")
    if scheme == "IOB2":  # the unknown word before an I may well be where its entity begins
        after_unknown = np.append(False, kept)
        after_unknown[offsets] = False
        kept = kept | after_unknown[:-1] & _among(prefixes, "I")
    ids = np.where(kept, tags.ids + len(converted.values), converted.ids)
    return Labels.merged(ids, [*converted.values, *tags.values]).compact()


def scheme_of(tags: Labels, offsets: Ints) -> str:
    """The scheme that these tags are written in; IOB2 where nothing tells."""
    prefixes, _ = _parts(tags)
    for scheme, telltales in [("BIOES", "ES"), ("BILOU", "LU")]:
        if _among(prefixes, telltales).any():
            return scheme
    spans = Spans.from_tags(tags, offsets)
    openers = prefixes.take(spans.starts[spans.starts != np.roll(spans.ends, 1)])
    return "IOB1" if _among(openers, "I").any() and not _among(openers, "B").any() else "IOB2"


def check_tags(tags: Iterable[str]) -> list[str]:
    tags = list(tags)
    for tag in tags:
        if not ENTITY_TAG.fullmatch(tag):
            raise ValueError(f"{tag!r} is not an entity tag; use O, or a prefix and a type as in B-PER")
    return tags


def _parts(tags: Labels) -> tuple[Column[str], Column[str]]:
    """Each word's prefix and type. The prefix is `_` unless the word has exactly one tag."""
    tags = tags.compact()
    names = [next(iter(labels)) if len(labels) == 1 else "_" for labels in tags.values]
    check_tags(name for name in names if name != "_")
    prefixes, types = [name[0] for name in names], [name[2:] for name in names]
    return Column.merged(tags.ids, prefixes), Column.merged(tags.ids, types)


def _among(prefixes: Column[str], letters: str) -> Bools:
    return prefixes.test(letters.__contains__)


def _continues(prefixes: Column[str], types: Column[str], offsets: Ints) -> Bools:
    """Whether each word belongs to the entity of the word before it."""
    continues = np.zeros(len(prefixes) + 1, bool)
    same_type = types.ids[1:] == types.ids[:-1]
    continues[1:-1] = _among(prefixes, "IEL")[1:] & _among(prefixes, "BI")[:-1] & same_type
    continues[offsets] = False
    return continues[:-1]
