"""Arrays over all possible arcs of a corpus: each sentence's [head, dependent] matrix, flattened end to end."""

import numpy as np

from lingstruct.arrays import Bools, Ints, offsets_of, ranges
from lingstruct.corpus.corpus import Corpus


def locate(corpus: Corpus, words: Ints) -> tuple[Ints, Ints]:
    """The sentence of each word, and its position there counted from 1."""
    sentences = corpus.sentence_of_word[words]
    return sentences, words - corpus.offsets[sentences] + 1


def arc_offsets(corpus: Corpus) -> Ints:
    """Where each sentence's matrix starts, and where the last one ends."""
    return offsets_of((corpus.lengths + 1) ** 2)


def arc_places(corpus: Corpus, words: Ints, heads: Ints) -> Ints:
    """The place of the arc from each head (as in CoNLL-U) to its word."""
    sentences, positions = locate(corpus, words)
    return arc_offsets(corpus)[sentences] + heads * (corpus.lengths[sentences] + 1) + positions


def arcs_into(corpus: Corpus, words: Bools) -> Bools:
    """For each arc, whether its dependent is one of these words."""
    nodes = np.zeros(corpus.n_words + len(corpus), bool)
    nodes[ranges(corpus.offsets[:-1] + np.arange(1, len(corpus) + 1), corpus.lengths)] = words
    rows = np.split(nodes, corpus.offsets[1:-1] + np.arange(1, len(corpus)))
    return np.frombuffer(bytearray().join(row.tobytes() * len(row) for row in rows), bool)


def candidate_arcs(corpus: Corpus) -> tuple[Ints, Ints]:
    """The word and the head of every arc that a tree can have. Each word has as many as its sentence has words."""
    counts = corpus.lengths[corpus.sentence_of_word]
    words, heads = np.repeat(np.arange(corpus.n_words), counts), ranges(np.zeros_like(counts), counts)
    return words, heads + (heads >= locate(corpus, words)[1])
