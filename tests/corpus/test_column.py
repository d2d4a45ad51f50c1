"""Columns against lists."""

import pickle

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lingstruct._ext import lists
from lingstruct.arrays import equal_pairs, offsets_of
from lingstruct.corpus.column import Column, Labels

NUMBERS = st.lists(st.integers(0, 5), max_size=12)


@given(NUMBERS, st.sampled_from([1, 100]), st.sampled_from([6, 10_000]))
def test_pairs_list_only_those_that_occur(numbers, copies, n_values):
    first, second = (Column(np.array(it * copies, np.int32), range(n_values)) for it in (numbers, numbers[::-1]))
    pairs, expected = Column.paired(first, second), list(zip(first.tolist(), second.tolist(), strict=True))
    assert (pairs.tolist(), pairs.values) == (expected, sorted(set(expected)))


@given(NUMBERS, NUMBERS)
def test_further_values_are_added_once(numbers, further):
    values, ids = Column.of(numbers).including(further)
    assert (values, [values[it] for it in ids]) == (list(dict.fromkeys(numbers + further)), further)


def test_what_follows_from_a_models_labels_is_worked_out_once_and_is_not_pickled():
    calls = []

    def count(values):
        calls.append(values)
        return len(values)

    columns = [Labels.from_indices(np.array(it), ["only", "here"]) for it in ([0], [1, 1])]
    assert [column.derived(count) for column in columns] == [3, 3]
    assert len(calls) == 1
    assert pickle.loads(pickle.dumps(columns[1])).tolist() == [{"here"}] * 2


@given(st.lists(NUMBERS, max_size=4), st.dictionaries(st.integers(0, 5), st.lists(st.integers(0, 9), max_size=3)))
def test_ids_are_found_and_expanded(pieces, parts):
    ids = np.array([it for piece in pieces for it in piece], np.int32)
    offsets = offsets_of(np.array(list(map(len, pieces)), int))
    places, choices = lists.occurrences(ids, list(parts), 6)
    runs = list(parts.values())
    found = lists.expand(ids, offsets, places, choices, [it for run in runs for it in run], list(map(len, runs)))
    expected = [[part for it in piece for part in parts.get(it, [it])] for piece in pieces]
    assert [it.tolist() for it in np.split(found[0], found[1])[1:-1]] == expected
    assert found[2].tolist() == [place for place, it in enumerate(ids.tolist()) for _ in parts.get(it, [it])]


@given(NUMBERS, NUMBERS)
def test_all_equal_pairs_are_listed(first, second):
    found = zip(*equal_pairs(np.array(first, int), np.array(second, int)), strict=True)
    assert list(found) == [(i, j) for i, a in enumerate(first) for j, b in enumerate(second) if a == b]
