"""Brown's binary tree over word classes, made by merging the two that lose least mutual information."""

from collections.abc import Iterable

import numpy as np
from scipy.special import xlogy

from lingstruct.arrays import Floats, Ints
from lingstruct.clustering.bigrams import Bigrams
from lingstruct.corpus import Corpus
from lingstruct.resources import Clusters
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import writing
from lingstruct.runtime.progress import task


def write_paths(clusters: Clusters, text: Corpus | Iterable[Corpus] | Bigrams, path: PathLike) -> None:
    """Writes `bits<TAB>word<TAB>count` lines, as Brown clustering does. Like classes share their first bits.

    Args:
        text: the text that was clustered.
    """
    clusters.check_writable()
    bigrams = text if isinstance(text, Bigrams) else Bigrams.of(text)
    members, counts = clusters.members(), dict(zip(bigrams.words, bigrams.frequencies.tolist(), strict=True))
    paths = merged_paths(_class_bigrams(list(members.values()), bigrams), len(members))
    classes = sorted(zip(paths, members.values(), strict=True))
    with writing(path) as write:
        write("".join(f"{bits}\t{word}\t{counts.get(word, 0)}\n" for bits, words in classes for word in words).encode())


def merged_paths(counts: Floats, n_classes: int) -> list[str]:
    """Each class's path from the root. `counts` are of class bigrams; classes past `n_classes` are context only."""
    counts = counts.astype(float)
    paths, leaves = [""] * n_classes, {number: [number] for number in range(n_classes)}
    with task("Merging classes", 2 * n_classes) as advance:
        gains = np.full((n_classes, n_classes), -np.inf)
        for number in range(n_classes):
            gains[number, :number] = gains[:number, number] = _gains(counts, number, np.arange(number))
            advance(1)
        while len(leaves) > 1:
            first, second = sorted(divmod(int(gains.argmax()), n_classes))
            for bit, branch in ("0", first), ("1", second):
                for leaf in leaves[branch]:
                    paths[leaf] = bit + paths[leaf]
            leaves[first] += leaves.pop(second)
            others = np.array([number for number in leaves if number != first], int)
            # To the other pairs, the two are now one context, on the left and on the right.
            for table in counts, counts.T:
                _add_context(gains, others, table[others, first], -1)
                _add_context(gains, others, table[others, second], -1)
                table[:, first] += table[:, second]
                table[:, second] = 0
                _add_context(gains, others, table[others, first], 1)
            gains[second] = gains[:, second] = -np.inf
            gains[first, others] = gains[others, first] = _gains(counts, first, others)
            advance(1)
    return [path or "0" for path in paths]


def _class_bigrams(members: list[list[str]], bigrams: Bigrams) -> Floats:
    """Two more classes hold the words without one and the sentence boundary."""
    numbers, size = {word: number for number, words in enumerate(members) for word in words}, len(members) + 2
    classes = np.array([*(numbers.get(word, size - 2) for word in bigrams.words), size - 1])
    lists = np.repeat(np.arange(len(bigrams.offsets) - 1), np.diff(bigrams.offsets))
    after = lists % 2 == 1
    cells = classes[lists[after] // 2] * size + classes[bigrams.neighbors[after]]
    return np.bincount(cells, bigrams.counts[after], size * size).reshape(size, size).astype(float)


def _gains(counts: Floats, one: int, others: Ints) -> Floats:
    """The change in the bigram log-likelihood from merging one class with each of the others."""
    gains = np.zeros(len(others))
    for table in counts, counts.T:
        seen = np.flatnonzero(table[one])
        gains += _pooled(table[one, seen], table[np.ix_(others, seen)]).sum(axis=1)
        gains -= _pooled(table[one].sum(), table.sum(axis=1)[others])
    # The four cells that the two have with each other become one, and not two rows and two columns.
    own, theirs, to, back = counts[one, one], counts[others, others], counts[one, others], counts[others, one]
    return gains + _pooled(own + back, to + theirs) - _pooled(own, to) - _pooled(back, theirs)


def _add_context(gains: Floats, classes: Ints, counts: Floats, sign: int) -> None:
    classes, counts = classes[counts > 0], counts[counts > 0]
    gains[np.ix_(classes, classes)] += sign * _pooled(counts[:, None], counts)


def _pooled(first: Floats, second: Floats) -> Floats:
    both = first + second
    pooled: Floats = xlogy(both, both) - xlogy(first, first) - xlogy(second, second)
    return pooled
