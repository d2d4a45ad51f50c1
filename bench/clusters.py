"""Quality, time and memory of word clustering on mono/en, beside a plain exchange loop in numba.

    python bench/clusters.py

Whitespace tokens, words seen three times or more, 256 classes, one thread. Needs `pip install numba`.
"""

import tempfile
import time
from pathlib import Path

import numba
import numpy as np
from common import data_folder, lingstruct, print_table

import lingstruct as ls
from lingstruct.clustering.bigrams import Bigrams

N_CLASSES = 256
TARGETS = [1.50, 1.58, 1.69]  # bits


def class_array(bigrams, classes):
    """The rarer words are one more class, and the line end another."""
    return np.array([*(classes.get(word, N_CLASSES) for word in bigrams.words), N_CLASSES + 1])


def class_bigrams(bigrams, classes):
    word, follows = np.divmod(np.repeat(np.arange(2 * len(classes)), np.diff(bigrams.offsets)), 2)
    table = np.zeros((N_CLASSES + 2, N_CLASSES + 2), np.int64)
    np.add.at(table, (classes[word], classes[bigrams.neighbors]), bigrams.counts * follows)
    return table


def mutual_information(bigrams, classes):
    joint = class_bigrams(bigrams, classes) / bigrams.counts.sum() * 2
    independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    return float(joint[joint > 0] @ np.log2(joint[joint > 0] / independent[joint > 0]))


def tag_purity(clusters, treebank):
    """The share of a treebank's clustered words that have their class's most frequent tag."""
    classes = np.array([clusters.classes.get(word, -1) for word in treebank.normalized.tolist()])
    table = np.zeros((N_CLASSES, len(treebank.upos.values)))
    np.add.at(table, (classes[classes >= 0], treebank.upos.ids[classes >= 0]), 1)
    return float(100 * table.max(axis=1).sum() / table.sum())


@numba.njit
def plain_pass(offsets, neighbors, counts, classes, n_words, table, sizes, f):
    """The textbook pass for the two-sided objective, with f[n] = n log n looked up."""
    sides = np.zeros((2, len(table)), np.int64)
    for word in range(n_words):
        sides[:], repeats = 0, 0
        for side in range(2):
            for edge in range(offsets[2 * word + side], offsets[2 * word + side + 1]):
                if neighbors[edge] == word:
                    repeats = counts[edge]
                else:
                    sides[side, classes[neighbors[edge]]] += counts[edge]
        left, right = sides[0], sides[1]
        before, after, n, old = (
            np.flatnonzero(left),
            np.flatnonzero(right),
            left.sum() + repeats,
            classes[word],
        )
        for c in before:
            table[c, old] -= left[c]
        for c in after:
            table[old, c] -= right[c]
        table[old, old] -= repeats
        sizes[old] -= n
        best, best_gain = old, -np.inf
        for k in range(N_CLASSES):
            gain = f[table[k, k] + left[k] + right[k] + repeats] - f[table[k, k]]
            gain -= 2 * (f[sizes[k] + n] - f[sizes[k]])
            for c in before:
                if c != k:
                    gain += f[table[c, k] + left[c]] - f[table[c, k]]
            for c in after:
                if c != k:
                    gain += f[table[k, c] + right[c]] - f[table[k, c]]
            if gain > best_gain:
                best, best_gain = k, gain
        for c in before:
            table[c, best] += left[c]
        for c in after:
            table[best, c] += right[c]
        table[best, best] += repeats
        sizes[best] += n
        classes[word] = best


def plain_curve(bigrams):
    """Yields CPU seconds and bits after each pass, from the same start as ours. Compiling is not timed."""
    n_words = np.count_nonzero(bigrams.frequencies >= 3)
    classes = class_array(bigrams, {word: i % N_CLASSES for i, word in enumerate(bigrams.words[:n_words])})
    table = class_bigrams(bigrams, classes)
    n = np.arange(table.sum() + 1)
    graph = bigrams.offsets, bigrams.neighbors, bigrams.counts, classes
    state = table, table.sum(axis=0), n * np.log(np.maximum(n, 1))
    plain_pass(*graph, 0, *state)
    seconds = 0
    for _ in range(12):
        start = time.process_time()
        plain_pass(*graph, n_words, *state)
        seconds += time.process_time() - start
        yield seconds, mutual_information(bigrams, classes)


def our_curve(bigrams):
    for passes in range(1, 13):
        start = time.process_time()
        clusters = ls.cluster(bigrams, max_passes=passes, n_threads=1)
        yield time.process_time() - start, mutual_information(bigrams, class_array(bigrams, clusters.classes))


def seconds_to_targets(curve):
    times = []
    for seconds, bits in curve:
        times += [seconds] * (sum(bits >= target for target in TARGETS) - len(times))
        if len(times) == len(TARGETS):
            break
    return times + [np.nan] * (len(TARGETS) - len(times))


def shown(seconds):
    return "not reached" if np.isnan(seconds) else f"{seconds:.2f}"


def main():
    text = data_folder() / "mono" / "en.txt.gz"
    runs = {}
    with tempfile.TemporaryDirectory() as folder:
        for objective in ["two-sided", "bidirectional", "predictive"]:
            path = Path(folder, "clusters.tsv")
            options = "--tokenized", "--format", "lines", "--threads", 1, "--objective", objective
            runs[objective] = lingstruct("cluster", text, *options, "-o", path), ls.Clusters.read(path)

    bigrams = Bigrams.of(ls.read_stream(text, format="lines", tokenized=True))
    treebank = ls.read(data_folder() / "ud" / "en" / "dev.conllu.gz")
    rows = []
    for objective, (run, clusters) in runs.items():
        bits = mutual_information(bigrams, class_array(bigrams, clusters.classes))
        rows.append([objective, f"{bits:.3f}", tag_purity(clusters, treebank), run.seconds, round(run.peak_megabytes)])
    print_table(["Objective", "Bits", "Tag purity", "Seconds", "MB"], rows)

    times = zip(TARGETS, seconds_to_targets(our_curve(bigrams)), seconds_to_targets(plain_curve(bigrams)), strict=True)
    rows = [
        [f"{bits:.2f}", shown(ours), shown(plain), "-" if np.isnan(plain / ours) else plain / ours]
        for bits, ours, plain in times
    ]
    print_table(["Bits reached", "lingstruct, seconds", "Plain loop, seconds", "Ratio"], rows)


if __name__ == "__main__":
    main()
