"""Grows the links on which two directions agree by those that only one has (Koehn, Och and Marcu 2003)."""

from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np

cdef int[8] DOWN = [-1, 0, 1, 0, -1, -1, 1, 1]
cdef int[8] ACROSS = [0, -1, 0, 1, -1, 1, -1, 1]


def grow(
    const int64_t[::1] offsets,  # IN (pairs + 1,) each sentence pair's links, in order of source and then target
    const int32_t[::1] source,  # IN (links,) counted from 0 within the sentence
    const int32_t[::1] target,  # IN
    const uint8_t[:, ::1] found,  # IN (links, 2) whether each direction has the link
    bint diagonal,
    int most_linked,
):
    """Whether each link is kept.

    A link joins if it is beside a kept one, or with `diagonal` at its corner, and one of its words has no link.
    Finally, each direction's other links join if at most `most_linked` of their two words have one; -1 for none.
    """
    cdef Py_ssize_t size = max(np.max(source, initial=0), np.max(target, initial=0)) + 3, pair, link, i, j
    cdef int32_t neighbor, step, direction
    cdef bint grew
    result = np.all(found, axis=1)
    cdef uint8_t[::1] kept = result.view(np.uint8)
    cdef int32_t[:, ::1] link_at = np.full((size, size), -1, np.int32)  # with a margin all around
    cdef uint8_t[::1] source_linked = np.zeros(size, np.uint8), target_linked = np.zeros(size, np.uint8)
    with nogil:
        for pair in range(offsets.shape[0] - 1):
            for link in range(offsets[pair], offsets[pair + 1]):
                link_at[source[link] + 1, target[link] + 1] = link
                source_linked[source[link]] |= kept[link]
                target_linked[target[link]] |= kept[link]
            grew = True
            while grew:
                grew = False
                for link in range(offsets[pair], offsets[pair + 1]):
                    if not kept[link]:
                        continue
                    for step in range(8 if diagonal else 4):
                        i, j = source[link] + DOWN[step], target[link] + ACROSS[step]
                        neighbor = link_at[i + 1, j + 1]
                        if neighbor >= 0 and not (source_linked[i] and target_linked[j]):
                            kept[neighbor] = source_linked[i] = target_linked[j] = grew = True
            for direction in range(2):
                for link in range(offsets[pair], offsets[pair + 1]):
                    i, j = source[link], target[link]
                    if found[link, direction] and source_linked[i] + target_linked[j] <= most_linked:
                        kept[link] = source_linked[i] = target_linked[j] = True
            for link in range(offsets[pair], offsets[pair + 1]):
                link_at[source[link] + 1, target[link] + 1] = -1
                source_linked[source[link]] = target_linked[target[link]] = False
    return result
