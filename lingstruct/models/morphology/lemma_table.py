"""What a lemmatizer remembers of single words. It is keyed by hashes, so it holds no word in readable form."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from lingstruct.arrays import Ints

MISSING = -1

# A word's keys from the most specific on, the numbers that are right for it, and its weight.
Vote = tuple[Sequence[int], Sequence[int], float]


@dataclass(frozen=True, eq=False)
class Table:
    """Maps sorted keys to whole numbers."""

    keys: Ints = field(default_factory=lambda: np.zeros(0, np.uint64))
    values: Ints = field(default_factory=lambda: np.zeros(0, np.int32))

    def find(self, keys: Sequence[int]) -> Ints:
        """The number of each key, or MISSING."""
        wanted = np.array(keys, np.uint64)
        if not len(self.keys):
            return np.full(len(wanted), MISSING, np.int32)
        places = np.minimum(self.keys.searchsorted(wanted), len(self.keys) - 1)
        return np.where(self.keys[places] == wanted, self.values[places], MISSING)

    def updated(self, entries: Mapping[int, int]) -> "Table":
        keys = np.concatenate([np.fromiter(entries, np.uint64), self.keys])
        values = np.concatenate([np.fromiter(entries.values(), np.int32), self.values])
        keys, firsts = np.unique(keys, return_index=True)
        return Table(keys, values[firsts])


def back_off(votes: Sequence[Vote], keep_all: bool) -> dict[int, int]:
    """The entries by which the first of a word's keys that is found has its most voted number.

    Args:
        keep_all: whether to keep the entries that say only what the next key would.
    """
    tallies: defaultdict[int, dict[int, float]] = defaultdict(dict)
    for keys, numbers, weight in votes:
        for key in keys:
            tally = tallies[key]
            for number in numbers:
                tally[number] = tally.get(number, 0) + weight
    winners = {key: _most_voted(tally) for key, tally in tallies.items()}
    entries: dict[int, int] = {}
    for keys, _, _ in votes:
        fallback = MISSING
        for key in reversed(keys):
            best = fallback if fallback in winners[key] else winners[key][0]
            if keep_all or best != fallback:
                entries.setdefault(key, best)
            fallback = entries.get(key, best)
    return entries


def _most_voted(tally: dict[int, float]) -> list[int]:
    if len(tally) == 1:
        return list(tally)
    most = max(tally.values())
    return sorted(number for number, weight in tally.items() if weight == most)
