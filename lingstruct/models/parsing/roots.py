"""Keeps the head 0 and the relation `root` together."""

from collections.abc import Callable, Sequence

import numpy as np

from lingstruct.arrays import Ints, any_per_piece
from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.arcs import locate
from lingstruct.corpus.column import Shared
from lingstruct.corpus.corpus import UNKNOWN_HEAD

ROOT = "root"
UNSPECIFIED = "dep"  # UD's relation for when no better one is known


def with_kept_roots(parse: Callable[[Corpus], Corpus], corpus: Corpus, keep_heads: bool) -> Corpus:
    """A relation to keep also says whether its word is the root. `parse` keeps the heads that it is given."""
    known = corpus.deprels
    heads = corpus.heads if keep_heads else np.full(corpus.n_words, UNKNOWN_HEAD)
    given = _with_roots(corpus.replace(heads=heads), known.test({ROOT}.__eq__) * 1)
    parsed = parse(given)
    attached = known.test(lambda relations: relations and ROOT not in relations)
    if (wrong := any_per_piece(attached & (parsed.heads == 0), corpus.offsets)).any():
        roots = np.zeros(len(corpus), np.int64)
        sentences, positions = locate(corpus, np.flatnonzero(parsed.heads == 0))
        roots[sentences] = positions
        below_root = parsed.heads == roots[corpus.sentence_of_word]
        merits = (1 + below_root) * (~attached & wrong[corpus.sentence_of_word])
        parsed = parse(_with_roots(given, merits))
    return parsed


def _with_roots(corpus: Corpus, merits: Ints) -> Corpus:
    """In each sentence with no root yet, the headless word of the highest merit above zero becomes the root."""
    rooted = any_per_piece(corpus.heads == 0, corpus.offsets)[corpus.sentence_of_word]
    words = np.flatnonzero((merits > 0) & (corpus.heads < 0) & ~rooted)
    words = words[np.argsort(-merits[words], kind="stable")]
    heads = corpus.heads.copy()
    heads[words[np.unique(corpus.sentence_of_word[words], return_index=True)[1]]] = 0
    return corpus.replace(heads=heads)


def with_one_root(deprels: Labels, heads: Ints) -> Labels:
    """The relations with `root` on just the words that the root heads, and `dep` where none is known."""
    indices, values = deprels.derived(_with_and_without_root)
    return Labels(indices.take(deprels.ids) * heads.astype(bool), values)


def _with_and_without_root(values: Sequence[frozenset[str]]) -> tuple[Ints, Shared[frozenset[str]]]:
    """What each value becomes below another word, as an index into new values that start with `root`."""
    root, unspecified = frozenset([ROOT]), frozenset([UNSPECIFIED])
    column = Labels.of([root, *(value if len(value) == 1 and value != root else unspecified for value in values)])
    return column.ids[1:], Shared(column.values)
