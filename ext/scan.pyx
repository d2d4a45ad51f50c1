"""Cuts UTF-8 text into tokens and sentences, in time linear in its size.

Every look ahead or back is bounded. What depends on the language comes in a `Lexicon` and three switches.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

import numpy as np

include "characters.pxi"
include "tokens.pxi"
include "sentences.pxi"
include "places.pxi"
include "place_features.pxi"


def cut(
    bytes text not None,
    Lexicon lexicon not None,
    *,
    bint lines,
    bint tokenized,
    bint split_hyphens,
    bint edge_apostrophes,
    bint ordinals,
):
    """Each token's start, end and marks. With `lines` each line is a paragraph and a sentence.

    With `tokenized` the tokens are what stands between spaces, and only paragraphs are marked.
    """
    cdef Tokens tokens = Tokens()
    tokens.text, tokens.lexicon, tokens.lines = Text(text, len(text)), lexicon, lines
    tokens.split_hyphens, tokens.edge_apostrophes, tokens.ordinals = split_hyphens, edge_apostrophes, ordinals
    tokens.reserve(len(text) // 4 + 8)
    with nogil:
        tokens.find_all(tokenized)
        if not tokenized:
            mark_layout(tokens)
            mark_sentences(tokens)
            join_periods(tokens)
    return tokens.starts.base[:tokens.count], tokens.ends.base[:tokens.count], tokens.marks.base[:tokens.count]
