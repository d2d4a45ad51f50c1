from collections import Counter
from itertools import combinations, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lingstruct._ext import alignment
from lingstruct.arrays import offsets_of

REACH = alignment.N_MOVES // 2 - 1


def enumerate_paths(emissions, null, moves):
    """Posteriors (emitted, given) and expected moves, summed over every alignment. None is the null word."""
    n_steps, n_places = emissions.shape
    posteriors, move_counts, total = np.zeros(emissions.shape), np.zeros(len(moves)), 0
    for path in product([None, *range(n_places)], repeat=n_steps):
        weight, place, used = 1, -1, np.zeros(len(moves))
        for step, goal in enumerate([*path, n_places]):
            if goal is None:
                weight *= null[step]
                continue
            ways = np.zeros(len(moves))
            ways[-1] = moves[-1] / (n_places + 1)
            if abs(goal - place) <= REACH:
                ways[goal - place + REACH] = moves[goal - place + REACH]
            weight *= ways.sum() * (emissions[step, goal] if step < n_steps else 1)
            used += ways / ways.sum()
            place = goal
        total += weight
        move_counts += weight * used
        for step, goal in enumerate(path):
            if goal is not None:
                posteriors[step, goal] += weight
    return posteriors / total, move_counts / total


def test_posteriors_and_move_counts_match_enumeration():
    random = np.random.default_rng(0)
    # More pairs than lanes, of mixed lengths, some too long for one jump.
    lengths = np.array([(1, 1), (1, 8), (7, 2), (2, 7), (4, 4), *random.integers(1, 4, (14, 2))]).T
    offsets = np.stack([offsets_of(side) for side in lengths])
    first_cell = offsets_of(np.repeat(lengths[1], lengths[0]))
    cells = random.permutation(first_cell[-1]).astype(np.int32)
    weights = (10 ** random.uniform(-2, 1, len(cells))).astype(np.float32)
    tokens = [(10 ** random.uniform(-4, -1, (side[-1], 2))).astype(np.float32) for side in offsets]
    moves = random.dirichlet(np.ones(alignment.N_MOVES), 2).astype(np.float32)

    order = random.permutation(lengths.shape[1])
    links, found, counts = alignment.posteriors(order, offsets, first_cell, cells, weights, *tokens, moves, 0, False)

    assert len(links) == len(cells)
    expected_counts = np.zeros(counts.shape)
    for pair, shape in enumerate(lengths.T):
        source, target = (slice(*side[pair : pair + 2]) for side in offsets)
        pair_cells = cells[first_cell[source.start] : first_cell[source.stop]].reshape(shape)
        (source_null, source_scale), (target_null, target_scale) = tokens[0][source].T, tokens[1][target].T
        forward = enumerate_paths(weights[pair_cells] * target_scale, source_null, moves[0].astype(float))
        backward = enumerate_paths(weights[pair_cells.T] * source_scale, target_null, moves[1].astype(float))
        expected_counts += [forward[1], backward[1]]
        here = (source.start <= links[:, 0]) & (links[:, 0] < source.stop)
        i, j = links[here, 0] - source.start, links[here, 1] - target.start
        assert np.array_equal(links[here, 2], pair_cells[i, j])
        np.testing.assert_allclose(found[here], np.c_[forward[0][i, j], backward[0][j, i]], rtol=1e-4)
    np.testing.assert_allclose(counts, expected_counts, rtol=1e-4)


sentences = st.lists(st.integers(0, 5), min_size=1, max_size=5)


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=6))
def test_each_cell_gets_the_one_number_of_its_word_pair(pairs):
    source, target = (np.concatenate(side).astype(np.int32) for side in zip(*pairs, strict=True))
    lengths = np.array([[len(side) for side in pair] for pair in pairs]).T
    first_target = np.repeat(offsets_of(lengths[1])[:-1], lengths[0])
    first_cell = offsets_of(np.repeat(lengths[1], lengths[0]))
    cells, words = alignment.index_cells(source, target, np.argsort(source), first_target, first_cell, 6)
    numbered = list(zip(*words, strict=True))
    assert [numbered[cell] for cell in cells] == [cell for pair in pairs for cell in product(*pair)]
    assert max(Counter(numbered).values()) == 1


stems = st.text("abc", min_size=1, max_size=alignment.STEM_LENGTH)


@given(stems, stems)
def test_similarity_follows_the_longest_common_subsequence(a, b):
    common = max(n for n in range(len(a) + 1) if set(combinations(a, n)) & set(combinations(b, n)))
    letters = np.array([a, b], f"U{alignment.STEM_LENGTH}").view(np.int32).reshape(2, -1)
    [found] = alignment.spelling_similarity(letters, letters, np.int32([0]), np.int32([1]))
    assert np.isclose(found, (common + (a[0] == b[0])) / (max(len(a), len(b)) + 1))
