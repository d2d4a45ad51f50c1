"""Sentence alignment of damaged NTREX beside NLTK's Gale-Church, what `bootstrap` makes of it, and its scale.

    python bench/sentence_alignment.py [accuracy] [tagging] [scale]

On each side 4% of the lines are dropped and 5% lose their final punctuation, which joins them to the next.
The line breaks are then removed. A pair is right if its two sides come from the same lines. A line that both sides
have is found if all its text is in right pairs.
"""

import gzip
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import regex
from common import bitext_files, lingstruct, mean_row, print_table, run_parts, treebank, words_of
from nltk.translate import gale_church
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import lingstruct as ls
from lingstruct.alignment.sentences.lengths import characters
from lingstruct.alignment.sentences.pairing import pair_sentences
from lingstruct.evaluate import score

TEN = ["ar", "bg", "ca", "el", "eu", "hu", "it", "sv", "ta", "tr"]
DROPPED, JOINED = 0.04, 0.05
BLOCK = 100  # lines
BIBLE = 31_100  # verses


def lines_of(path):
    return gzip.decompress(path.read_bytes()).decode().removesuffix("\n").split("\n")


def damaged(lines, rng):
    """The text of each line that is left, by its number."""
    chances = rng.random(len(lines))
    return {
        number: regex.sub(r"[\p{P}\s]+$", "", line) if chance < DROPPED + JOINED else line
        for number, (line, chance) in enumerate(zip(lines, chances, strict=True))
        if chance >= DROPPED and line.strip()
    }


def damaged_news(language):
    rng = np.random.default_rng(0)
    return [damaged(lines_of(path), rng) for path in bitext_files(language, "ntrex")[0]]


def cut(lines, language):
    """The sentences that we find in the lines, and the set of lines that each comes from."""
    corpus = ls.Corpus.from_text(" ".join(lines.values()), language=language)
    line_ends = np.cumsum([len(line.encode()) + 1 for line in lines.values()])
    starts = np.repeat(corpus.source.sentences.starts, corpus.lengths) + corpus.source.words[:, 0]
    of_words = np.array(list(lines))[np.searchsorted(line_ends, starts, "right")]
    return corpus, list(map(set, corpus.split(of_words.tolist())))


def precision_and_recall(pairs, origins):
    """Each pair is the numbers of its source sentences and those of its target sentences."""
    right = [set(), set()]
    n_right = 0
    for pair in pairs:
        source, target = (set().union(*(lines[n] for n in side)) for lines, side in zip(origins, pair, strict=True))
        if source == target:
            n_right += 1
            right[0].update(pair[0])
            right[1].update(pair[1])
    true = set().union(*origins[0]) & set().union(*origins[1])
    missed = [lines for side, good in zip(origins, right, strict=True) for n, lines in enumerate(side) if n not in good]
    return [100 * n_right / len(pairs), 100 * len(true.difference(*missed)) / len(true)]


def ours(corpora):
    found = pair_sentences([corpora[0]], [corpora[1]])
    return [tuple(map(range, starts, ends)) for starts, ends in zip(found.starts, found.ends, strict=True)]


def gale_church_pairs(corpora, origins):
    """It is told the ratio of the lengths, and where each block of lines starts, since its time is quadratic."""
    lengths = [characters(corpus).astype(float) for corpus in corpora]
    lengths[1] *= lengths[0].sum() / lengths[1].sum()
    edges = np.arange(0, max(origins[0][-1] | origins[1][-1]) + BLOCK + 1, BLOCK)
    blocks = [pairwise(np.searchsorted(list(map(min, side)), edges)) for side in origins]
    links = [
        (source[0] + i, target[0] + j)
        for source, target in zip(*blocks, strict=True)
        for i, j in gale_church.align_blocks(lengths[0][slice(*source)].tolist(), lengths[1][slice(*target)].tolist())
    ]
    (source, target), n = np.array(links).T, len(lengths[0])
    size = n + len(lengths[1])
    _, beads = connected_components(coo_array((np.ones(len(links)), (source, n + target)), (size, size)))
    return [(np.flatnonzero(beads[:n] == bead), np.flatnonzero(beads[n:] == bead)) for bead in np.unique(beads[source])]


def accuracy():
    rows = []
    for language in TEN:
        corpora, origins = zip(*map(cut, damaged_news(language), ["en", language]), strict=True)
        found = ours(corpora), gale_church_pairs(corpora, origins)
        rows.append([language, *(figure for pairs in found for figure in precision_and_recall(pairs, origins))])
    print_table(["Language", "Right", "Found", "Gale-Church, right", "Found"], [*rows, mean_row("Mean", rows)])


def tagging():
    rows = []
    for language in TEN:
        gold, sides = treebank(language, "test"), zip(damaged_news(language), ["en", language], strict=True)
        documents = [ls.Corpus.from_text(" ".join(lines.values()), language=code) for lines, code in sides]
        bitexts = bitext_files(language, "ntrex"), ls.align_sentences(*documents, target_language=language)
        models = (ls.bootstrap(bitext, language=language) for bitext in bitexts)
        rows.append([language, *(score(gold, model.annotate(words_of(gold)))["upos"].f1 for model in models)])
    print_table(["Language", "UPOS from lines", "From documents"], [*rows, mean_row("Mean", rows)])


def scale():
    """All the French bitext, repeated as far as it is too short."""
    sides = [[line for path in paths for line in lines_of(path)] for paths in zip(*bitext_files("fr"), strict=True)]
    pairs = [pair for pair in zip(*sides, strict=True) if len(pair[0].split()) >= 12]
    rng, rows = np.random.default_rng(0), []
    for size in BIBLE // 10, BIBLE:
        chosen = [pairs[number] for number in np.resize(rng.permutation(len(pairs)), size)]
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, name) for name in ("en.txt", "fr.txt")]
            for path, lines in zip(paths, zip(*chosen, strict=True), strict=True):
                path.write_text(" ".join(damaged(lines, rng).values()), encoding="utf-8")
            timing = lingstruct("align", "--sentences", *paths, "--language", "fr")
        words = sum(len(source.split()) for source, _ in chosen)
        rows.append([size, words, timing.output.count("\n"), timing.seconds, round(timing.peak_megabytes)])
    print_table(["Lines", "English words", "Pairs found", "Seconds", "MB"], rows)


if __name__ == "__main__":
    run_parts(__doc__, accuracy, tagging, scale)
