"""The trees that agree with the heads that are known."""

import warnings

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints, any_per_piece
from lingstruct.corpus import Corpus
from lingstruct.corpus.arcs import arc_offsets, arc_places, arcs_into
from lingstruct.errors import InputError, InputWarning
from lingstruct.models.parsing.guidelines import Guidelines
from lingstruct.models.parsing.treebank import Treebank
from lingstruct.structures import NoStructureError, Tree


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


def learnable(treebank: Treebank, projective: bool, n_threads: int | None) -> Treebank:
    """`reachable`, with a warning that counts the heads that training leaves out."""
    usable = reachable(treebank, projective, n_threads)
    given, kept = (np.count_nonzero(np.bincount(it.words)) for it in (treebank, usable))
    if kept < given:
        arcs = "crossing arcs, cycles or further roots" if projective else "cycles or further roots"
        message = f"{given - kept:,} of {given:,} heads are left out of training, as those of {arcs}"
        warnings.warn(message, InputWarning, stacklevel=5)
    return usable


def best_trees(
    scores: Floats,
    lengths: Ints,
    projective: bool,
    guidelines: Guidelines | None,
    sentences: Ints | None = None,
) -> Ints:
    """The best heads that the guidelines allow in a run of their `sentences`, as far as punctuation can be moved."""

    def best(projective: bool) -> Ints:
        heads = Tree(scores, lengths, projective=projective, n_threads=1).argmax()
        return heads if guidelines is None else guidelines.heads(heads, None, sentences)

    if projective or guidelines is None:
        return best(projective)
    # Where an arc crosses one into punctuation, either may be the wrong one.
    trees, free, flat = Tree(scores, lengths, projective=False, n_threads=1), best(False), best(True)
    return np.where(np.repeat(trees.score(free) > trees.score(flat), lengths), free, flat)


def complete_trees(corpus: Corpus, scores: Floats, projective: bool, n_threads: int | None) -> Ints:
    """The best trees that have all the corpus's known heads. Arcs cross only where those heads force them to."""
    treebank = Treebank.of(corpus)
    try:
        heads = Tree(scores, corpus.lengths, arc_mask(treebank), False, n_threads=n_threads).argmax()
    except NoStructureError as error:
        words = " ".join(corpus.select(np.array(error.sentences[:1])).sentences()[0][:8])
        raise InputError(
            f"the heads to keep in '{words} ...' form a cycle or have several roots; correct them"
        ) from None
    if projective:
        allowed = arc_mask(reachable(treebank, True, n_threads))
        flat = Tree(scores, corpus.lengths, allowed, n_threads=n_threads).argmax()
        breaks = any_per_piece((corpus.heads >= 0) & (flat != corpus.heads), corpus.offsets)
        heads = np.where(np.repeat(breaks, corpus.lengths), heads, flat)
    return heads.astype(np.int32)
