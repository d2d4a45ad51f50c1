"""Finds the words around each word of a tree."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t

cdef enum:
    DIRECTION  # 0 without a head word, 1 for a word before its head and 2 for one after it
    DISTANCE  # 0 likewise, or the class of the arc
    HEAD
    GRANDPARENT
    FIRST_DEPENDENT
    LAST_DEPENDENT
    SIBLING_BEFORE
    SIBLING_AFTER
    FIRST_MARKER
    N_ROWS


def tree_anchors(
    const int32_t[::1] heads,  # as in CoNLL-U, or -1
    const int64_t[::1] offsets,  # the first word of each sentence, and the number of words
    const uint8_t[::1] is_marker,
    const int32_t[::1] span_classes,  # by position less head, with 0 in the middle; longer arcs count as the ends
):
    """(rows, words) as above. An anchor is a position in the sentence, 0 for the root and -1 for none."""
    table = np.full((N_ROWS, heads.shape[0]), -1, np.int32)
    cdef int32_t[:, ::1] out = table
    cdef Py_ssize_t sentence, before, length, position, word, head, span, reach = span_classes.shape[0] // 2
    for sentence in range(offsets.shape[0] - 1):
        before, length = offsets[sentence] - 1, offsets[sentence + 1] - offsets[sentence]
        for position in range(1, length + 1):
            word = before + position
            out[HEAD, word], out[DIRECTION, word], out[DISTANCE, word] = heads[word], 0, 0
            if heads[word] <= 0:
                continue
            if heads[word] > length:
                raise ValueError(f"word {position} of sentence {sentence} cannot have the head {heads[word]}")
            head, span = before + heads[word], position - heads[word]
            out[DIRECTION, word] = 1 + (span > 0)
            out[DISTANCE, word] = span_classes[reach + max(-reach, min(reach, span))]
            out[GRANDPARENT, word], out[SIBLING_BEFORE, word] = heads[head], out[LAST_DEPENDENT, head]
            if out[LAST_DEPENDENT, head] < 0:
                out[FIRST_DEPENDENT, head] = position
            else:
                out[SIBLING_AFTER, before + out[LAST_DEPENDENT, head]] = position
            out[LAST_DEPENDENT, head] = position
            if is_marker[word] and out[FIRST_MARKER, head] < 0:
                out[FIRST_MARKER, head] = position
    return table
