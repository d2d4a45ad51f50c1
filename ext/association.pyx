"""How much an item on one side of a bitext says about the other side."""

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t

import numpy as np


def information(
    const int64_t[::1] item_offsets,  # IN (items + 1,)
    const int32_t[::1] item_sentences,  # IN the sentences that hold each item
    const int64_t[::1] sentence_offsets,  # IN (sentences + 1,)
    const int32_t[::1] partners,  # IN the distinct items in each sentence's translation
    Py_ssize_t n_partners,
):
    """For each item, the highest p log(p / q) of any partner, and at least 0.

    q is the share of all sentences that have the partner, and p that of the item's sentences. p leaves one of
    them out, so that an item seen once says nothing.
    """
    cdef Py_ssize_t n_sentences = sentence_offsets.shape[0] - 1, item, first, last, k, j
    cdef int32_t sentence, partner
    cdef double p
    result = np.zeros(item_offsets.shape[0] - 1, np.float32)
    cdef float[::1] best = result
    cdef int32_t[::1] together = np.zeros(n_partners, np.int32)
    cdef double[::1] q = np.bincount(partners, minlength=n_partners) / max(n_sentences, 1)
    with nogil:
        for item in range(best.shape[0]):
            first, last = item_offsets[item], item_offsets[item + 1]
            if last - first < 2:
                continue
            for k in range(first, last):
                sentence = item_sentences[k]
                for j in range(sentence_offsets[sentence], sentence_offsets[sentence + 1]):
                    together[partners[j]] += 1
            for k in range(first, last):
                sentence = item_sentences[k]
                for j in range(sentence_offsets[sentence], sentence_offsets[sentence + 1]):
                    partner = partners[j]
                    if together[partner] > 1:
                        p = (together[partner] - 1) / (last - first + 1.0)
                        best[item] = max(best[item], <float>(p * log(p / q[partner])))
                    together[partner] = 0
    return result
