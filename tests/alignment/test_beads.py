"""The sentence alignment kernel against enumeration of all paths."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import logsumexp

from lingstruct._ext.beads import Lattice, WordOdds
from lingstruct.alignment.sentences.paths import PRIORS, SHAPES
from lingstruct.arrays import offsets_of

STEMS = 6


def all_paths(i, j, inside):
    if (i, j) == (0, 0):
        yield []
    for shape, (a, b) in enumerate(SHAPES.tolist()):
        if i >= a and inside(i - a, j - b):
            yield from ([*path, (i, j, shape)] for path in all_paths(i - a, j - b, inside))


@pytest.mark.parametrize(("n", "m", "width"), [(1, 1, 9), (4, 5, 9), (5, 1, 9), (6, 6, 1), (5, 6, 2)])
def test_the_best_path_and_its_posteriors(n, m, width):
    rng = np.random.default_rng(n * m)
    sides = [[rng.integers(STEMS, size=rng.integers(1, 4), dtype=np.int32) for _ in range(size)] for size in (n, m)]
    words = [(offsets_of(np.array(list(map(len, side)))), np.concatenate(side)) for side in sides]
    runs = [rng.random((size + 1, 3, 2)) * 3 for size in (n, m)]
    tables = (rng.random((2, STEMS, STEMS)) * 9 * (rng.random((2, STEMS, STEMS)) < 0.4)).astype(np.float32)
    unexplained = rng.uniform(0.1, 1, (2, STEMS)).astype(np.float32)
    first, last = (np.arange(n + 1) - width).clip(0, m), (np.arange(n + 1) + width).clip(0, m)
    bands = (first, last), ((np.arange(m + 1) - width).clip(0, n), (np.arange(m + 1) + width).clip(0, n))

    def kernel_odds(side):
        table = csr_array(tables[side])
        entries = table.indptr.astype(np.int64), table.indices.astype(np.int32), table.data, unexplained[side]
        return WordOdds(*bands[side], *words[side], *words[1 - side], *entries)

    def score(i, j, shape):
        a, b = SHAPES[shape]
        if not a or not b:
            return PRIORS[shape]
        (size, gain), (other_size, other_gain) = runs[0][i, a - 1], runs[1][j, b - 1]
        texts = np.concatenate(sides[0][i - a : i]), np.concatenate(sides[1][j - b : j])
        odds = [(unexplained[k] + tables[k][texts[k]].mean(axis=0))[texts[1 - k]] for k in (0, 1)]
        return PRIORS[shape] + gain + other_gain - abs(size - other_size) + 0.4 * np.log(np.concatenate(odds)).sum()

    paths = list(all_paths(n, m, lambda i, j: first[i] <= j <= last[i]))
    scores = np.array([sum(score(*bead) for bead in path) for path in paths])
    lattice = Lattice(first, last, SHAPES, PRIORS, *runs, kernel_odds(0), kernel_odds(1), 0.4)
    cells, shapes, best = lattice.best_path()
    found = [(i, j, shape) for (i, j), shape in zip(cells[1:].tolist(), shapes.tolist(), strict=True)]
    assert best == pytest.approx(scores.max(), abs=1e-4)
    assert best == pytest.approx(scores[paths.index(found)], abs=1e-4)
    chances = np.exp(scores - logsumexp(scores))
    expected = [chances[[bead in path for path in paths]].sum() for bead in found]
    assert lattice.posteriors(cells, shapes) == pytest.approx(expected, abs=1e-4)
