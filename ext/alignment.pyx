# lingstruct: vectorized
"""Link posteriors of two HMM word aligners, one for each direction, with a sentence pair in each lane.

A model emits the words of one side in order, while a pointer moves over the other side. At each step the
pointer either rests, and the word comes from nowhere (null), or it moves and the word comes from the word
that it lands on. A move is a jump of at most REACH words, or a leap to any place with equal probability,
so a step takes linear time, not quadratic. The pointer starts before the first word and lands last on a
boundary behind the last one.

A cell is a source token together with a target token of the same sentence pair.
"""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from simd cimport flush_denormals, restore_denormals

import numpy as np

cdef extern from * nogil:
    """
    typedef float lanes __attribute__((vector_size(64), aligned(4), may_alias));
    #define splat(x) ((float)(x) - (lanes){0})
    #define add(a, b) ((a) + (b))
    #define mul(a, b) ((a) * (b))
    #define div(a, b) ((a) / (b))
    #define fma(a, b, c) ((a) * (b) + (c))
    #define LANES 16
    """
    ctypedef struct vec "lanes":
        pass
    enum: LANES
    vec splat(float)
    vec add(vec, vec)
    vec mul(vec, vec)
    vec div(vec, vec)
    vec fma(vec, vec, vec)

cdef enum:
    STEM = 5
    START = -1  # the pointer's first place
    REACH = 5
    LEAP = 2 * REACH + 1  # moves are numbered: the jumps from -REACH to REACH, then the leap

N_MOVES = LEAP + 1
STEM_LENGTH = STEM


def index_cells(const int32_t[::1] source, const int32_t[::1] target, const int64_t[::1] by_word,
                const int64_t[::1] first_target, const int64_t[::1] first_cell, Py_ssize_t n_target_words):
    """Numbers the distinct word pairs. Returns each cell's pair, and each pair's source and target word.

    Source token t meets the target tokens from first_target[t] on, in cells first_cell[t]:first_cell[t + 1].
    `by_word` lists the source tokens grouped by word, so a table over target words replaces hashing.
    """
    cdef Py_ssize_t n_cells = first_cell[source.shape[0]], k, token, j
    cdef int32_t word = -1, other, n_pairs = 0, first_pair = 0
    cell_pairs = np.empty(n_cells, np.int32)
    pair_words = np.empty((n_cells, 2), np.int32)  # pages past the last pair are never touched
    cdef int32_t[::1] cells = cell_pairs, latest_pair = np.full(n_target_words, -1, np.int32)
    cdef int32_t[:, ::1] words = pair_words
    with nogil:
        for k in range(by_word.shape[0]):
            token = by_word[k]
            if source[token] != word:
                word, first_pair = source[token], n_pairs
            for j in range(first_cell[token + 1] - first_cell[token]):
                other = target[first_target[token] + j]
                if latest_pair[other] < first_pair:
                    latest_pair[other] = n_pairs
                    words[n_pairs, 0], words[n_pairs, 1] = word, other
                    n_pairs += 1
                cells[first_cell[token] + j] = latest_pair[other]
    return cell_pairs, pair_words[:n_pairs, 0].copy(), pair_words[:n_pairs, 1].copy()


def spelling_similarity(const int32_t[:, ::1] source_letters, const int32_t[:, ::1] target_letters,
                        const int32_t[::1] sources, const int32_t[::1] targets):
    """For each pair, the share of letters in its longest common subsequence, an equal initial counting twice.

    Letters are (words, STEM_LENGTH) code points, padded with zeros.
    """
    similarity = np.empty(sources.shape[0], np.float32)
    cdef float[::1] out = similarity
    cdef const int32_t* a
    cdef const int32_t* b
    cdef Py_ssize_t pair, i, j
    cdef unsigned int unused, matches, common, longer
    with nogil:
        for pair in range(sources.shape[0]):
            a, b = &source_letters[sources[pair], 0], &target_letters[targets[pair], 0]
            # The table's row as a bit vector, in which a zero marks each step up.
            unused, common, longer = 0xFFFF, a[0] == b[0], 1
            for i in range(STEM):
                matches = 0
                for j in range(STEM):
                    matches |= ((a[i] == b[j]) & (a[i] != 0)) << j
                unused = (unused + (unused & matches)) | (unused & ~matches)
            for j in range(STEM):
                common += ~unused >> j & 1
                longer += (a[j] | b[j]) != 0
            out[pair] = <float>common / longer
    return similarity


cdef inline float* lane_of(vec* vector, Py_ssize_t lane) noexcept nogil:
    return <float*>vector + lane


cdef void forward_backward(vec* grid, Py_ssize_t n_steps, Py_ssize_t step_stride, Py_ssize_t n_places,
                           Py_ssize_t place_stride, const vec* null, vec per_place, const float* moves,
                           double* move_counts, vec* scratch) noexcept nogil:
    """Turns the emission probabilities in `grid` into posteriors, and adds up the expected moves.

    null[t] is the weight of resting at step t. `per_place` is one over each lane's number of places.
    """
    cdef Py_ssize_t width = n_places + 2 * REACH, t, i, d, lane
    # Rows have margins of REACH zeros, and START lies in the margin.
    cdef vec* alphas = scratch + REACH
    cdef vec* beta = alphas + (n_steps + 1) * width
    cdef vec* landing = beta + width
    cdef vec* arrivals = landing + width
    cdef vec* scales = arrivals + n_steps * n_places
    cdef vec* alpha
    cdef vec* cell
    cdef vec[LEAP + 1] weights, used
    cdef vec leap = mul(splat(moves[LEAP]), per_place), total, value, rest
    memset(scratch, 0, (n_steps + 3) * width * sizeof(vec))
    for d in range(LEAP + 1):
        weights[d], used[d] = splat(moves[d]), splat(0)

    # arrival[i] = leap + sum_d jump[d] alpha[i - d];  alpha'[i] = arrival[i] emission[i] + null alpha[i]
    alphas[START] = splat(1)
    for t in range(n_steps):
        alpha, cell = alphas + t * width, grid + t * step_stride
        total = alpha[width + START] = mul(null[t], alpha[START])
        for i in range(n_places):
            value = leap
            for d in range(LEAP):
                value = fma(weights[d], alpha[i + REACH - d], value)
            arrivals[t * n_places + i] = value
            alpha[width + i] = fma(value, cell[i * place_stride], mul(null[t], alpha[i]))
            total = add(total, alpha[width + i])
        scales[t] = div(splat(1), total)
        for i in range(START, n_places):
            alpha[width + i] = mul(alpha[width + i], scales[t])

    # landing[i] = emission[i] beta'[i]
    # beta[i] = leap sum landing + sum_d jump[d] landing[i + d] + null beta'[i]
    for i in range(n_places):
        beta[i] = splat(1)
    for t in range(n_steps - 1, -1, -1):
        alpha, cell = alphas + t * width, grid + t * step_stride
        total, rest = splat(0), mul(null[t], scales[t])
        for i in range(n_places):
            landing[i] = mul(mul(cell[i * place_stride], scales[t]), beta[i])
            cell[i * place_stride] = mul(arrivals[t * n_places + i], landing[i])
            total = add(total, landing[i])
        used[LEAP] = fma(total, per_place, used[LEAP])
        total = mul(total, leap)
        for i in range(n_places):
            value = fma(rest, beta[i], total)
            for d in range(LEAP):
                value = fma(weights[d], landing[i + d - REACH], value)
                used[d] = fma(alpha[i], landing[i + d - REACH], used[d])
            beta[i] = value
        for d in range(REACH + 1, LEAP):
            used[d] = fma(alpha[START], landing[d - REACH - 1], used[d])
    for d in range(LEAP + 1):
        value = used[d]
        for lane in range(LANES):
            move_counts[d] += moves[d] * lane_of(&value, lane)[0]


def posteriors(const int64_t[::1] sentences, const int64_t[:, ::1] offsets, const int64_t[::1] first_cell,
               const int32_t[::1] cells, const float[:, ::1] emissions, const float[::1] source_null,
               const float[::1] target_null, const float[:, ::1] moves, float threshold):
    """The cells of these sentence pairs whose posterior exceeds `threshold` in both directions.

    Direction 0 emits the source and direction 1 the target. Pairs of like lengths should be adjacent.

    Args:
        offsets: (2, sentence pairs + 1) each side's first tokens.
        first_cell, cells: as in `index_cells`.
        emissions: (word pairs, 2) the probability of the emitted word given the other.
        source_null, target_null: for each token, the weight of its coming from nowhere.
        moves: (2, N_MOVES) the probability of each move.

    Returns:
        (links, 3) source token, target token and word pair; (links, 2) posteriors; (2, N_MOVES) move counts.
    """
    lengths = np.diff(offsets.base[:, np.add.outer(sentences, [0, 1])])[..., 0]
    cdef Py_ssize_t longest = lengths.max(initial=0) + 1, most_links = lengths.prod(axis=0).sum()
    cdef Py_ssize_t area = longest * longest, n_links = 0, batch, start, lane, n_lanes, side, i, j
    link_array, posterior_array = np.empty((most_links, 3), np.int32), np.empty((most_links, 2), np.float32)
    count_array = np.zeros((2, N_MOVES))
    cdef int32_t[:, ::1] links = link_array
    cdef float[:, ::1] posterior = posterior_array
    cdef double[:, ::1] move_counts = count_array
    cdef float[:, ::1] memory = np.empty((4 * (longest + 2 * REACH) ** 2, LANES), np.float32)
    cdef vec* aligned = <vec*>((<size_t>&memory[1, 0]) // sizeof(vec) * sizeof(vec))
    cdef vec* grids[2]
    cdef vec* nulls[2]
    cdef vec[2] per_place
    cdef Py_ssize_t[2][LANES] first, length
    cdef Py_ssize_t[2] size
    cdef const int32_t* row
    cdef float* forward
    cdef float* backward
    cdef unsigned int mode
    grids[0], grids[1] = aligned, aligned + area
    nulls[0], nulls[1] = aligned + 2 * area, aligned + 2 * area + longest
    with nogil:
        mode = flush_denormals()
        for batch in range((sentences.shape[0] + LANES - 1) // LANES):
            start = batch * LANES
            n_lanes = min(<Py_ssize_t>LANES, sentences.shape[0] - start)
            for side in range(2):
                size[side] = 0
                for lane in range(n_lanes):
                    first[side][lane] = offsets[side, sentences[start + lane]]
                    length[side][lane] = offsets[side, sentences[start + lane] + 1] - first[side][lane]
                    size[side] = max(size[side], length[side][lane] + 1)
            # Past the boundary, and in unused lanes, the pointer rests with weight one.
            for side in range(2):
                memset(grids[side], 0, size[0] * size[1] * sizeof(vec))
                per_place[side] = splat(1)
                for i in range(size[side]):
                    nulls[side][i] = splat(1)
                for lane in range(n_lanes):
                    for i in range(length[side][lane]):
                        j = first[side][lane] + i
                        lane_of(nulls[side] + i, lane)[0] = target_null[j] if side else source_null[j]
                    lane_of(nulls[side] + length[side][lane], lane)[0] = 0
                    lane_of(grids[side] + length[0][lane] * size[1] + length[1][lane], lane)[0] = 1
                    lane_of(&per_place[side], lane)[0] = 1.0 / (length[1 - side][lane] + 1)
            for i in range(size[0]):
                for lane in range(n_lanes):
                    if i < length[0][lane]:
                        row = &cells[first_cell[first[0][lane] + i]]
                        forward = lane_of(grids[0] + i * size[1], lane)
                        backward = lane_of(grids[1] + i * size[1], lane)
                        for j in range(length[1][lane]):
                            forward[j * LANES] = emissions[row[j], 0]
                            backward[j * LANES] = emissions[row[j], 1]

            forward_backward(grids[0], size[0], size[1], size[1], 1, nulls[0], per_place[0], &moves[0, 0],
                             &move_counts[0, 0], nulls[1] + longest)
            forward_backward(grids[1], size[1], 1, size[0], size[1], nulls[1], per_place[1], &moves[1, 0],
                             &move_counts[1, 0], nulls[1] + longest)

            for i in range(size[0]):
                for lane in range(n_lanes):
                    if i < length[0][lane]:
                        row = &cells[first_cell[first[0][lane] + i]]
                        forward = lane_of(grids[0] + i * size[1], lane)
                        backward = lane_of(grids[1] + i * size[1], lane)
                        for j in range(length[1][lane]):
                            if min(forward[j * LANES], backward[j * LANES]) > threshold:
                                links[n_links, 0] = first[0][lane] + i
                                links[n_links, 1] = first[1][lane] + j
                                links[n_links, 2] = row[j]
                                posterior[n_links, 0] = forward[j * LANES]
                                posterior[n_links, 1] = backward[j * LANES]
                                n_links += 1
        restore_denormals(mode)
    return link_array[:n_links].copy(), posterior_array[:n_links].copy(), count_array
