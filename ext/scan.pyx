"""Cuts UTF-8 text into tokens and sentences, in time linear in its size.

Every look ahead or back is bounded. What depends on the language comes in a `Lexicon` and three switches.
"""

cimport cython
from cpython.mem cimport PyMem_RawFree, PyMem_RawRealloc
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

import numpy as np

include "characters.pxi"
include "tokens.pxi"
include "sentences.pxi"
include "places.pxi"
include "place_features.pxi"
include "place_labels.pxi"


def cut(
    bytes text not None,
    Lexicon lexicon not None,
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


def any_marked(const uint16_t[::1] marks, uint16_t mark):
    cdef Py_ssize_t token
    cdef uint16_t found = 0
    for token in range(marks.shape[0]):
        found |= marks[token]
    return found & mark != 0


def sentences(const uint16_t[::1] marks):
    """The first token of each sentence and then the number of tokens; and whether each sentence opens a paragraph."""
    cdef Py_ssize_t token, count = 0
    for token in range(marks.shape[0]):
        count += marks[token] & SENTENCE != 0
    result = np.empty(count + 1, np.int64), np.empty(count, bool)
    cdef int64_t[::1] offsets = result[0]
    cdef uint8_t[::1] paragraphs = result[1]
    count = 0
    for token in range(marks.shape[0]):
        if marks[token] & SENTENCE:
            offsets[count], paragraphs[count] = token, marks[token] & PARAGRAPH != 0
            count += 1
    offsets[count] = marks.shape[0]
    return result
