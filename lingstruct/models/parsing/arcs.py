"""Arrays over all possible arcs of a corpus: each sentence's [head, dependent] matrix, flattened end to end."""

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints, any_per_piece, offsets_of, ranges
from lingstruct.corpus import Corpus
from lingstruct.errors import InputError
from lingstruct.models.parsing.parser import Treebank, locate
from lingstruct.structures import NoStructureError, Tree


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


def arc_mask(treebank: Treebank) -> Bools:
    """The arcs that agree with what is known."""
    free = np.ones(treebank.corpus.n_words, bool)
    free[treebank.words] = False
    allowed = arcs_into(treebank.corpus, free)
    allowed[arc_places(treebank.corpus, treebank.words, treebank.heads)] = True
    return allowed


def reachable(treebank: Treebank, projective: bool, n_threads: int | None) -> Treebank:
    """Forgets the fewest heads that leave a tree: those of crossing arcs, cycles and further roots."""
    corpus = treebank.corpus
    gains = np.zeros(arc_offsets(corpus)[-1], np.float32)
    gains[arc_places(corpus, treebank.words, treebank.heads)] = 1
    nearest = Tree(gains, corpus.lengths, projective=projective, n_threads=n_threads).argmax()
    kept = gains[arc_places(corpus, treebank.words, nearest[treebank.words])] > 0
    return Treebank(corpus, treebank.words[kept], treebank.heads[kept])


def complete_trees(corpus: Corpus, scores: Floats, projective: bool, n_threads: int | None) -> Ints:
    """The best trees that have all the corpus's known heads. Arcs cross only where those heads force them to."""
    treebank = Treebank.of(corpus)
    try:
        heads = Tree(scores, corpus.lengths, arc_mask(treebank), False, n_threads=n_threads).argmax()
    except NoStructureError as error:
        words = " ".join(corpus.select(np.array(error.sentences[:1])).sentences()[0][:8])
        raise InputError(f"the heads to keep in '{words} ...' form a cycle or have several roots; mend them") from None
    if projective:
        allowed = arc_mask(reachable(treebank, True, n_threads))
        flat = Tree(scores, corpus.lengths, allowed, n_threads=n_threads).argmax()
        breaks = any_per_piece((corpus.heads >= 0) & (flat != corpus.heads), corpus.offsets)
        heads = np.where(np.repeat(breaks, corpus.lengths), heads, flat)
    return heads.astype(np.int32)
