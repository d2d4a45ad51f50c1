"""The best way to pair the sentences of two documents: by length in a wide band, and by words in a narrow one."""

from dataclasses import dataclass

import numpy as np

from lingstruct._ext.beads import Lattice
from lingstruct.alignment.sentences.lexicon import Lexicon
from lingstruct.arrays import Floats, Ints

# Sentences on each side, and how often that is so. Omissions come in runs too: a preface, or a lost chapter.
_TRANSLATIONS = {(1, 1): 0.85, (2, 1): 0.04, (2, 2): 0.01, (3, 1): 0.004, (3, 2): 0.001}
_SHARES = _TRANSLATIONS | {(1, 0): 0.02, (4, 0): 0.001, (32, 0): 0.0001}
_BEADS = _SHARES | {(b, a): share for (a, b), share in _SHARES.items()}
SHAPES, PRIORS = np.array(list(_BEADS), np.int32), np.log(list(_BEADS.values()))

_WORD_WEIGHT = 0.33  # of each direction's log odds; words are not independent
_NARROW, _WIDE = 6, 32  # sentences by which a path may stray from its guide, on each side
_MOST_CELLS = 60_000_000  # of eight bytes
_LOPSIDED = 4.5  # times the usual difference in size: one side says something that the other leaves out
_BETTER = 5.0  # the gain in score for which a band is widened again


@dataclass(frozen=True, eq=False)
class Path:
    """Bead `k` holds the sentences from `cells[k]` up to `cells[k + 1]` of both documents.

    Attributes:
        confidences: that each bead is a whole translation: its posterior, or 0 for an omission or a lopsided bead.
    """

    cells: Ints
    score: float
    confidences: Floats


def by_length(source: Floats, target: Floats) -> Ints:
    """The cells of a path, in a band around the diagonal that is widened while that helps. Each side is its runs."""
    n, m = len(source) - 1, len(target) - 1
    steps = np.arange(max(n, m) + 1)
    diagonal: Ints = np.stack([steps * n, steps * m], axis=1) // max(n, m)
    best, best_score, width = diagonal, -np.inf, _WIDE
    while True:
        first, last = _band(diagonal, width)
        n_cells = (last - first + 1).sum()
        if n_cells > _MOST_CELLS and width > _WIDE:
            return best
        cells, _, score = Lattice(first, last, SHAPES, PRIORS, source, target).best_path()
        if score < best_score + _BETTER or n_cells == (n + 1) * (m + 1):
            return cells
        best, best_score, width = cells, score, 2 * width


def by_words(guide: Ints, runs: list[Floats], lexicon: Lexicon, source: slice, target: slice) -> Path:
    """Near the cells of an earlier path. `source` and `target` are the documents' places among all of their side."""
    first, last = _band(guide, _NARROW)
    places = np.arange(last[-1] + 1)
    transposed = np.searchsorted(last, places), np.searchsorted(first, places, "right") - 1
    words = lexicon.forward.odds(first, last, source, target), lexicon.reverse.odds(*transposed, target, source)
    runs = [runs[0][source], runs[1][target]]
    lattice = Lattice(first, last, SHAPES, PRIORS, runs[0], runs[1], *words, _WORD_WEIGHT)
    cells, shapes, score = lattice.best_path()
    paired = SHAPES[shapes].min(axis=1) > 0
    sizes = [runs[side][cells[1:][paired, side], SHAPES[shapes[paired], side] - 1, 0] for side in (0, 1)]
    paired[paired] = np.abs(sizes[0] - sizes[1]) < _LOPSIDED
    return Path(cells, score, lattice.posteriors(cells, shapes) * paired)


def _band(guide: Ints, width: int) -> tuple[Ints, Ints]:
    """The first and last cell of each row that lie within `width` sentences of the guide, on either side."""
    n, m = guide[-1]
    rows = np.arange(n + 1)
    before = np.searchsorted(guide[:, 0], rows - width) - 1
    after = np.searchsorted(guide[:, 0], rows + width, "right")
    first, last = guide[:, 1].take(before, mode="clip") - width, guide[:, 1].take(after, mode="clip") + width
    return first.clip(0, m), last.clip(0, m)
