"""One value per word, stored as ids into a vocabulary."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, count
from typing import Generic, Self, TypeVar

import numpy as np

from lingstruct.arrays import Bools, Ints

Value = TypeVar("Value", bound=Hashable)
Other = TypeVar("Other", bound=Hashable)
Result = TypeVar("Result")

# One label, a set of possible labels, or None for an unknown one.
Label = str | Collection[str] | None

_FEW = 256  # words for which a Python set is quicker than NumPy


class Shared(tuple[Value, ...]):
    """The values that a model gives to the columns of every text. They keep what is `derived` from them."""

    def __reduce__(self) -> tuple[type, tuple[tuple[Value, ...]]]:
        return Shared, (tuple(self),)


@dataclass(frozen=True, eq=False, init=False)
class Column(Generic[Value]):
    """Word `i` has the value `values[ids[i]]`. The values are distinct; some may be unused."""

    ids: Ints
    values: Sequence[Value]

    def __init__(self, ids: Ints, values: Sequence[Value]):
        own = self.__dict__  # a frozen class's usual way takes three times as long, and each stage makes several
        own["ids"], own["values"] = ids, values

    @classmethod
    def of(cls, values: Iterable[Value]) -> Self:
        index: defaultdict[Value, int] = defaultdict(count().__next__)
        ids = np.fromiter(map(index.__getitem__, values), np.int32)
        return cls(ids, list(index))

    @classmethod
    def merged(cls, ids: Ints, values: Iterable[Value]) -> Self:
        """The column with these ids into values that may repeat."""
        distinct = cls.of(values)
        return cls(distinct.ids.take(ids), distinct.values)

    @classmethod
    def concatenate(cls, columns: Sequence[Self]) -> Self:
        starts = np.cumsum([0] + [len(column.values) for column in columns])
        ids = np.concatenate([column.ids + start for column, start in zip(columns, starts, strict=False)])
        return cls.merged(ids, (value for column in columns for value in column.values))

    @staticmethod
    def paired(first: "Column[Value]", second: "Column[Other]") -> "Column[tuple[Value, Other]]":
        """Each word's two values. Only the pairs that occur are listed."""
        codes, size = first.ids.astype(np.int64) * len(second.values) + second.ids, len(second.values)
        if len(codes) < _FEW or len(first.values) * size <= len(codes):
            distinct = Column(codes, range(len(first.values) * size)).compact()
        else:
            values, ids = np.unique(codes, return_inverse=True)
            distinct = Column(ids, values.tolist())
        pairs = [(first.values[code // size], second.values[code % size]) for code in distinct.values]
        return Column(distinct.ids.astype(np.int32, copy=False), pairs)

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, words: Ints | Bools | slice) -> Self:
        if isinstance(words, np.ndarray) and words.dtype.kind == "i":  # for which `take` is quicker
            return type(self)(self.ids.take(words), self.values)
        return type(self)(self.ids[words], self.values)

    def including(self, values: Sequence[Value]) -> tuple[list[Value], list[int]]:
        """Its values followed by those of these that it lacks, and the id of each of these among them."""
        wanted = set(values)
        numbers = dict(compress(zip(self.values, count()), map(wanted.__contains__, self.values)))
        added = [value for value in dict.fromkeys(values) if value not in numbers]
        numbers.update(zip(added, count(len(self.values))))
        return [*self.values, *added], [numbers[value] for value in values]

    def map(self, function: Callable[[Value], Other]) -> "Column[Other]":
        """The function of each word's value. It is called once for each distinct value."""
        return Column.merged(self.ids, map(function, self.values))

    def derived(self, function: Callable[[Sequence[Value]], Result]) -> Result:
        """The function of all the values. For `Shared` ones it is called once, however many texts there are."""
        known = self.values.__dict__ if isinstance(self.values, Shared) else {}
        if (result := known.get(function)) is None:  # type: ignore[call-overload]
            result = known[function] = function(self.values)  # type: ignore[index]
        return result  # type: ignore[no-any-return]

    def test(self, predicate: Callable[[Value], object]) -> Bools:
        """Whether the predicate holds for each word's value."""
        return np.fromiter(map(bool, map(predicate, self.values)), bool, len(self.values)).take(self.ids)

    def compact(self) -> Self:
        """The same column without unused values."""
        if len(self.ids) < _FEW:
            ids = self.ids.tolist()
            if len(distinct := set(ids)) == len(self.values):
                return self
            numbers = dict(zip(sorted(distinct), count()))
            return type(self)(np.array([numbers[it] for it in ids], np.int32), [self.values[it] for it in numbers])
        used = np.zeros(len(self.values), bool)
        used.put(self.ids, True)
        if used.all():
            return self
        values = list(compress(self.values, used.tolist()))
        return type(self)((np.cumsum(used, dtype=np.int32) - 1).take(self.ids), values)

    def counts(self) -> Ints:
        """How often each value occurs."""
        return np.bincount(self.ids, minlength=len(self.values))

    def tolist(self) -> list[Value]:
        if len(self.ids) < _FEW:
            return list(map(self.values.__getitem__, self.ids.tolist()))
        values: list[Value] = np.fromiter(self.values, object, len(self.values)).take(self.ids).tolist()
        return values


class Labels(Column[frozenset[str]]):
    """The set of labels that each word may have: one, several, or the empty set for unknown."""

    @classmethod
    def from_labels(cls, labels: Iterable[Label]) -> Self:
        given = Column.of(
            label if isinstance(label, str) or not isinstance(label, Collection) else _possible(label)
            for label in labels
        )
        return cls.merged(given.ids, map(_label_set, given.values))

    @classmethod
    def from_indices(cls, indices: Ints, names: Sequence[str]) -> Self:
        """Word `i` has the label `names[indices[i]]`, or is unknown where the index is -1."""
        ids, values = _singly_or_unknown(tuple(names))
        return cls(ids.take(indices), values)

    @classmethod
    def from_mask(cls, allowed: Bools, names: Sequence[str]) -> Self:
        """The inverse of `mask`: a word that may have every label, or none, is unknown."""
        packed = np.packbits(allowed, axis=1)
        rows = packed.view(f"V{packed.shape[1]}").ravel()
        _, first, ids = np.unique(rows, return_index=True, return_inverse=True)
        distinct = allowed[first] & ~allowed[first].all(axis=1, keepdims=True)
        return cls.merged(ids, (frozenset(names[label] for label in np.flatnonzero(row).tolist()) for row in distinct))

    @classmethod
    def unknown(cls, n_words: int) -> Self:
        return cls(np.zeros(n_words, np.int32), [frozenset()])

    def names(self) -> list[str]:
        """The labels that occur, sorted."""
        return sorted(frozenset[str]().union(*self.compact().values))

    def known(self) -> Bools:
        """Whether anything is known of each word's label."""
        return self.test(bool)

    def mask(self, names: Sequence[str]) -> Bools:
        """(words, names): which labels each word may have. An unknown word may have all."""
        rows, columns = np.zeros((len(self.values), len(names)), bool), {name: n for n, name in enumerate(names)}
        for row, labels in zip(rows, self.values, strict=True):
            row[[columns[label] for label in labels if label in columns] if labels else slice(None)] = True
        return rows.take(self.ids, axis=0)

    def indices(self, names: Sequence[str]) -> Ints:
        """Each word's label as an index into `names`; -1 if it is unknown, ambiguous or not among them."""
        index = {frozenset([name]): position for position, name in enumerate(names)}
        return np.array([index.get(labels, -1) for labels in self.values], np.int32).take(self.ids)

    def strings(self) -> Column[str]:
        """The labels as CoNLL-U writes them: `NOUN`, `NOUN|VERB` or `_`."""
        return Column.merged(self.ids, ("|".join(sorted(labels)) or "_" for labels in self.values))


@lru_cache(32)
def _singly_or_unknown(names: tuple[str, ...]) -> tuple[Ints, Shared[frozenset[str]]]:
    """Ids and values. Unknown comes last, where the index -1 finds it."""
    return np.arange(len(names) + 1, dtype=np.int32), Shared([*(frozenset([name]) for name in names), frozenset()])


def _possible(labels: Collection[str]) -> frozenset[str]:
    if not isinstance(labels, Mapping):
        return frozenset(labels)
    possible = frozenset(label for label, probability in labels.items() if probability)
    if len(possible) > 1:
        raise TypeError(f"a layer holds labels, not probabilities such as {labels!r}; give those to fit as its target")
    return possible


def _label_set(label: object) -> frozenset[str]:
    if label is None:
        return frozenset()
    names = label if isinstance(label, frozenset) else [label]
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"a label must be a string, a set of strings or None; got {label!r}")
    return frozenset(map(str, names))
