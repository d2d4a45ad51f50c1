"""What a lemmatizer remembers of single words. It is keyed by hashes, so it holds no word in readable form."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from lingstruct._ext.hashing import hash_strings
from lingstruct.arrays import Ints

MISSING = -1

# A word's names from the most specific on, the numbers that are right for it, and its weight.
Vote = tuple[Sequence[str], Sequence[int], float]


@dataclass(frozen=True, eq=False)
class Table:
    """Maps strings to whole numbers. `keys` are their sorted hashes."""

    keys: Ints = field(default_factory=lambda: np.zeros(0, np.uint64))
    values: Ints = field(default_factory=lambda: np.zeros(0, np.int32))

    def find(self, names: list[str]) -> Ints:
        """The number of each name, or MISSING."""
        if not len(self.keys):
            return np.full(len(names), MISSING, np.int32)
        keys = hash_strings(names)
        places = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.values[places], MISSING)

    def first_found(self, choices: Sequence[Sequence[str]]) -> list[int]:
        """For each word's names, from the most specific on, the number of the first that the table has."""
        if not choices:
            return []
        found = self.find([name for names in choices for name in names]).reshape(len(choices), -1)
        first: list[int] = found[np.arange(len(found)), (found != MISSING).argmax(axis=1)].tolist()
        return first

    def updated(self, entries: Mapping[str, int]) -> "Table":
        keys = np.concatenate([hash_strings(list(entries)), self.keys])
        values = np.concatenate([np.fromiter(entries.values(), np.int32), self.values])
        keys, firsts = np.unique(keys, return_index=True)
        return Table(keys, values[firsts])


def back_off(votes: Sequence[Vote], keep_all: bool) -> dict[str, int]:
    """The entries with which `first_found` gives each name's most voted number.

    Args:
        keep_all: whether to keep the entries that say only what the next name would.
    """
    tallies: defaultdict[str, dict[int, float]] = defaultdict(dict)
    for names, numbers, weight in votes:
        for name in names:
            tally = tallies[name]
            for number in numbers:
                tally[number] = tally.get(number, 0) + weight
    winners = {name: _most_voted(tally) for name, tally in tallies.items()}
    entries: dict[str, int] = {}
    for names, _, _ in votes:
        fallback = MISSING
        for name in reversed(names):
            best = fallback if fallback in winners[name] else winners[name][0]
            if keep_all or best != fallback:
                entries.setdefault(name, best)
            fallback = entries.get(name, best)
    return entries


def _most_voted(tally: dict[int, float]) -> list[int]:
    if len(tally) == 1:
        return list(tally)
    most = max(tally.values())
    return sorted(number for number, weight in tally.items() if weight == most)
