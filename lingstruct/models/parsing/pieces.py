"""Parses sentences that are too long for a parser, piece by piece."""

import warnings
from collections.abc import Callable

import numpy as np

from lingstruct.arrays import Ints, offsets_of, ranges
from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.arcs import locate
from lingstruct.corpus.corpus import UNKNOWN_HEAD
from lingstruct.errors import InputError, InputWarning
from lingstruct.models.parsing.treebank import MAX_WORDS


def parse_in_pieces(parse: Callable[[Corpus], Corpus], corpus: Corpus, keep_heads: bool) -> Corpus:
    """The pieces of an overlong sentence hang from the root word of the first, unless kept heads say otherwise."""
    if corpus.n_words <= MAX_WORDS or corpus.lengths.max() <= MAX_WORDS:
        return parse(corpus)
    message = f"a sentence has {corpus.lengths.max():,} words; those over {MAX_WORDS} are parsed in pieces"
    warnings.warn(message, InputWarning, stacklevel=5)
    n_pieces = np.maximum(-(-corpus.lengths // MAX_WORDS), 1)
    sentence_of = np.repeat(np.arange(len(corpus)), n_pieces)
    skipped = ranges(np.zeros(len(corpus), np.int64), n_pieces) * MAX_WORDS
    lengths = np.minimum(corpus.lengths[sentence_of] - skipped, MAX_WORDS)
    shift = np.repeat(skipped, lengths)
    within = (corpus.heads > shift) & (corpus.heads <= shift + np.repeat(lengths, lengths))
    given = np.where(within, corpus.heads - shift, np.where(corpus.heads == 0, 0, UNKNOWN_HEAD))
    parsed = parse(corpus.replace(offsets=offsets_of(lengths), heads=given, document_starts=np.zeros(0, np.int64)))

    sentences, positions = locate(corpus, np.arange(corpus.n_words))
    first_roots = np.zeros(len(corpus), np.int64)
    is_first_root = (parsed.heads == 0) & (shift == 0)
    first_roots[sentences[is_first_root]] = positions[is_first_root]
    guessed = np.where(parsed.heads == 0, first_roots[sentences] * (shift > 0), parsed.heads + shift)
    heads = guessed.copy()
    if keep_heads:
        for sentence in np.flatnonzero(n_pieces > 1).tolist():
            words = slice(corpus.offsets[sentence], corpus.offsets[sentence + 1])
            heads[words] = _tree_with(corpus.heads[words], guessed[words])
    # A relation says little of an arc other than its own.
    ids = np.where(heads == guessed, parsed.deprels.ids + 1, 0)
    return corpus.replace(heads=heads, deprels=Labels.merged(ids, [frozenset(), *parsed.deprels.values]))


def _tree_with(given: Ints, guessed: Ints) -> list[int]:
    """A tree with all the given heads, and with each guessed one that closes no cycle. It takes linear time."""
    heads, tops = [0, *given.tolist()], list(range(len(given) + 1))

    def top(word: int) -> int:
        while tops[word] != word:
            tops[word] = word = tops[tops[word]]
        return word

    for word, head in enumerate(heads[1:], 1):
        if head > 0 and top(head) != word:
            tops[word] = top(head)
        elif head > 0 or (head == 0 and heads.index(0, 1) != word):
            raise InputError(
                f"the heads to keep in a sentence of {len(given):,} words form a cycle or have several roots; "
                "correct them"
            )
    for word, head in enumerate(guessed.tolist(), 1):
        if heads[word] < 0 < head and top(head) != word:
            heads[word], tops[word] = head, top(head)
    root = heads.index(0, 1) if 0 in heads[1:] else top(int(guessed.argmin()) + 1)
    heads[root] = 0
    return [root if head < 0 else head for head in heads[1:]]
