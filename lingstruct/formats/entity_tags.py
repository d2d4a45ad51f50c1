"""Entity tags as files spell them: `B-PER`, `B_PER`, `PER_B`, `b-per`, or just `PER`, in any scheme."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lingstruct.arrays import Ints
from lingstruct.corpus import spans
from lingstruct.corpus.column import Labels
from lingstruct.formats.table import Table

_BARE = "{type}"
_PATTERNS = {
    "{prefix}-{type}": re.compile(r"(?P<prefix>[BIESLUbieslu])-(?P<type>[^|]+)"),
    "{prefix}_{type}": re.compile(r"(?P<prefix>[BIESLUbieslu])_(?P<type>[^|]+)"),
    "{type}-{prefix}": re.compile(r"(?P<type>\w\w+)-(?P<prefix>[BIESLU])"),
    "{type}_{prefix}": re.compile(r"(?P<type>\w\w+)_(?P<prefix>[BIESLU])"),
    _BARE: re.compile(r"(?P<prefix>)(?P<type>[^\W\d_][\w./-]+)"),
}
_USUAL_TYPES = {"PER", "PERS", "PERSON", "LOC", "LOCATION", "GPE", "ORG", "ORGANIZATION", "ORGANISATION", "MISC"}


@dataclass(frozen=True)
class Spelling:
    """How a file writes its entity tags. Those in lower case throughout are read in capitals."""

    pattern: str = "{prefix}-{type}"
    lower: bool = False
    scheme: str = "IOB2"

    @classmethod
    def of(cls, tags: Collection[str]) -> Self:
        """The spelling of most of these tags. Bare types count only where no tag has a prefix."""
        typed = {tag for tag in tags if len(tag) > 1}
        counts = {pattern: sum(bool(it.fullmatch(tag)) for tag in typed) for pattern, it in _PATTERNS.items()}
        bare = counts.pop(_BARE)
        pattern = _BARE if bare and not any(counts.values()) else max(counts, key=counts.__getitem__)
        return cls(pattern, lower=bool(tags) and all(map(str.islower, tags)))

    def standard(self, tag: str) -> str:
        """As in `B-PER`. What is not spelt in this way stays as it is."""
        tag = tag.upper() if self.lower or tag == "o" else tag
        match = _PATTERNS[self.pattern].fullmatch(tag)
        return f"{match['prefix'].upper() or 'I'}-{match['type']}" if match else tag

    def spelt(self, tag: str) -> str:
        tag = self.pattern.format(prefix=tag[0], type=tag[2:]) if len(tag) > 1 else tag
        return tag.lower() if self.lower else tag

    def read(self, tags: Labels, table: Table, lines: Ints, offsets: Ints) -> tuple[Labels, Self]:
        """The tags of these lines in IOB2, and this spelling with the scheme that they show."""
        standard = Labels.merged(tags.ids, (frozenset(map(self.standard, names)) for names in tags.values))
        wrong = np.flatnonzero(~standard.test(lambda names: all(map(spans.ENTITY_TAG.fullmatch, names))))
        if len(wrong):
            tag = "|".join(sorted(tags.values[tags.ids[wrong[0]]]))
            raise table.error(f"{tag!r} is not an entity tag; write O, B-PER, I-PER or the like", lines[wrong[0]])
        return spans.convert(standard, offsets), replace(self, scheme=spans.scheme_of(standard, offsets))

    def written(self, entities: Labels, offsets: Ints) -> Labels:
        tags = spans.convert(entities, offsets, self.scheme)
        return Labels.merged(tags.ids, (frozenset(map(self.spelt, names)) for names in tags.values))


def are_entity_tags(tags: list[str]) -> bool:
    """Whether most of these are, each counted as often as it occurs."""
    spelling = Spelling.of(set(tags))
    standard = [spelling.standard(tag) for tag in tags]
    if spelling.pattern == _BARE:
        return 2 * sum(tag == "O" or tag[2:].upper() in _USUAL_TYPES for tag in standard) > len(tags)
    fitting = [tag for tag in standard if spans.ENTITY_TAG.fullmatch(tag)]
    # Some sets of parts of speech have B, E, S and the like too.
    telling = [tag for tag in fitting if tag == "O" or len(tag) > 1]
    return 2 * len(telling) > len(tags) or (bool(telling) and len(fitting) == len(tags))
