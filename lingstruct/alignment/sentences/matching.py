"""Which document translates which, whatever the files' names and order."""

from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array

from lingstruct.alignment.sentences.lexicon import Direction
from lingstruct.arrays import Floats, Ints
from lingstruct.corpus import Column

_SIZE_WEIGHT = 0.1  # what a log ratio of sizes takes off the cosine
_DOCUMENTS_AT_ONCE = 256


def shortlist(lexicon: Direction, bounds: list[Ints], count: int) -> set[tuple[int, int]]:
    """For each source document, the `count` targets that are most like its translation in words and in size.

    Args:
        bounds: for each side, the first sentence of each document and then the number of sentences.
    """
    offsets = lexicon.given_offsets[bounds[0]], lexicon.explained_offsets[bounds[1]]
    sources, targets = _stems_of(lexicon.given, offsets[0]), _stems_of(lexicon.explained, offsets[1])
    rarity = np.log((targets.shape[0] + 1) / np.maximum(targets.sum(axis=0), 1))
    sources, targets = _normalized((sources @ lexicon.shares) * rarity), _normalized(targets * rarity)
    sizes = [np.log(np.diff(side) / np.median(np.diff(side))) for side in offsets]
    pairs: set[tuple[int, int]] = set()
    for first in range(0, sources.shape[0], _DOCUMENTS_AT_ONCE):
        some = slice(first, first + _DOCUMENTS_AT_ONCE)
        likeness = (sources[some] @ targets.T).toarray() - _SIZE_WEIGHT * np.abs(sizes[0][some, None] - sizes[1])
        for source, best in enumerate(np.argsort(-likeness, axis=1)[:, :count].tolist(), first):
            pairs.update((source, target) for target in best)
    return pairs


def matched(scores: Mapping[tuple[int, int], float]) -> list[tuple[int, int]]:
    """Pairs that are likelier translations than not, the best first, with no document twice; in source order."""
    partners: dict[int, int] = {}
    taken: set[int] = set()
    for source, target in sorted(scores, key=lambda pair: (-scores[pair], pair)):
        if scores[source, target] > 0 and source not in partners and target not in taken:
            partners[source] = target
            taken.add(target)
    return sorted(partners.items())


def _stems_of(stems: Column[str], offsets: Ints) -> csr_array:
    """(documents, stems): 1 where the document has the stem."""
    shape = len(offsets) - 1, len(stems.values)
    matrix = csr_array((np.ones(len(stems)), stems.ids, offsets), shape=shape, copy=True)
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix


def _normalized(rows: csr_array) -> csr_array:
    norms: Floats = np.sqrt((rows * rows).sum(axis=1))
    return csr_array(rows * (1 / np.maximum(norms, 1e-9))[:, None])
