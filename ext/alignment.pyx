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

from simd cimport flush_denormals, prefetch, restore_denormals

import numpy as np

cdef extern from * nogil:
    """
    #ifdef __GNUC__
    typedef float lanes __attribute__((vector_size(64), aligned(4), may_alias));
    #define splat(x) ((float)(x) - (lanes){0})
    #define LANES 16
    #else  /* MSVC has no vector types, so it aligns one pair at a time. */
    typedef float lanes;
    #define splat(x) ((float)(x))
    #define LANES 1
    #endif
    #define add(a, b) ((a) + (b))
    #define mul(a, b) ((a) * (b))
    #define div(a, b) ((a) / (b))
    #define fma(a, b, c) ((a) * (b) + (c))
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
    """Numbers the distinct word pairs. Returns each cell's pair, and the (2, pairs) words of the pairs.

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
    return cell_pairs, pair_words[:n_pairs].T.copy()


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


cdef struct Side:
    # One side of a batch, and the model that emits it. Vectors per word have one more entry, the boundary.
    Py_ssize_t first[LANES]
    Py_ssize_t length[LANES]
    Py_ssize_t size
    vec per_word
    vec* null
    vec* scale
    vec* grid  # (source size, target size) the emission probabilities, and then the posteriors


cdef void load_side(Side* side, const int64_t* sentences, Py_ssize_t n_lanes, const int64_t* offsets,
                    const float* tokens) noexcept nogil:
    cdef Py_ssize_t lane, i
    side.size, side.per_word = 0, splat(1)
    for lane in range(LANES):
        side.first[lane] = offsets[sentences[lane]] if lane < n_lanes else 0
        side.length[lane] = offsets[sentences[lane] + 1] - side.first[lane] if lane < n_lanes else 0
        side.size = max(side.size, side.length[lane] + 1)
    # Past the boundary, and in unused lanes, the pointer rests with weight one.
    for i in range(side.size):
        side.null[i] = side.scale[i] = splat(1)
    for lane in range(n_lanes):
        for i in range(side.length[lane]):
            lane_of(side.null + i, lane)[0] = tokens[2 * (side.first[lane] + i)]
            lane_of(side.scale + i, lane)[0] = tokens[2 * (side.first[lane] + i) + 1]
        lane_of(side.null + side.length[lane], lane)[0] = 0
        lane_of(&side.per_word, lane)[0] = 1.0 / (side.length[lane] + 1)


cdef void load_emissions(Side* source, Side* target, const int64_t* first_cell, const int32_t* cells,
                         const float* weights) noexcept nogil:
    cdef Py_ssize_t i, j, lane
    cdef const int32_t* pairs
    cdef vec* row
    cdef float* out
    for i in range(source.size):
        row = source.grid + i * target.size
        memset(row, 0, target.size * sizeof(vec))
        for lane in range(LANES):
            out = lane_of(row, lane)
            if i < source.length[lane]:
                pairs = cells + first_cell[source.first[lane] + i]
                for j in range(target.length[lane]):
                    out[j * LANES] = weights[pairs[j]]
                if i + 1 < source.length[lane]:  # the next word's cells follow this one's
                    for j in range(target.length[lane], 2 * target.length[lane]):
                        prefetch(weights + pairs[j])
            elif i == source.length[lane] > 0:
                out[target.length[lane] * LANES] = 1
        for j in range(target.size):
            target.grid[i * target.size + j] = mul(row[j], source.scale[i])
            row[j] = mul(row[j], target.scale[j])


cdef Py_ssize_t store_links(Side* source, Side* target, const int64_t* first_cell, const int32_t* cells,
                            float threshold, bint either, int32_t* links, float* posteriors) noexcept nogil:
    cdef Py_ssize_t i, j, lane, n = 0
    cdef const float* forward
    cdef const float* backward
    cdef float first, second
    for i in range(source.size):
        for lane in range(LANES):
            forward = lane_of(source.grid + i * target.size, lane)
            backward = lane_of(target.grid + i * target.size, lane)
            for j in range(target.length[lane] if i < source.length[lane] else 0):
                first, second = forward[j * LANES], backward[j * LANES]
                if (max(first, second) if either else min(first, second)) > threshold:
                    links[3 * n], links[3 * n + 1] = source.first[lane] + i, target.first[lane] + j
                    links[3 * n + 2] = cells[first_cell[source.first[lane] + i] + j]
                    posteriors[2 * n], posteriors[2 * n + 1] = first, second
                    n += 1
    return n


def posteriors(const int64_t[::1] sentences, const int64_t[:, ::1] offsets, const int64_t[::1] first_cell,
               const int32_t[::1] cells, const float[::1] weights, const float[:, ::1] source_tokens,
               const float[:, ::1] target_tokens, const float[:, ::1] moves, float threshold, bint either):
    """The cells of these sentence pairs whose posterior exceeds `threshold` in both directions, or in `either`.

    Direction 0 emits the source and direction 1 the target. Pairs of like lengths should be adjacent, and no
    side may be empty.

    Args:
        offsets: (2, sentence pairs + 1) each side's first tokens.
        first_cell, cells: as in `index_cells`.
        weights: (word pairs,) times the given token's scale, the probability of the emitted token.
        source_tokens, target_tokens: (tokens, 2) the weight of its coming from nowhere, and its scale.
        moves: (2, N_MOVES) the probability of each move.

    Returns:
        (links, 3) source token, target token and word pair; (links, 2) posteriors; (2, N_MOVES) move counts.
    """
    lengths = np.diff(np.take(offsets, np.add.outer(sentences, [0, 1]), axis=1))[..., 0]
    cdef Py_ssize_t size = lengths.max() + 1, n_cells = lengths.prod(axis=0).sum(), n = 0, start = 0, n_lanes
    cdef int32_t[:, ::1] links = np.empty((n_cells + 1, 3), np.int32)
    cdef float[:, ::1] found = np.empty((n_cells + 1, 2), np.float32)
    cdef double[:, ::1] move_counts = np.zeros((2, N_MOVES))
    # Two grids, four vectors per word, and two padded grids of scratch.
    cdef float[:, ::1] memory = np.empty((4 * (size + 2 * REACH) ** 2, LANES), np.float32)
    cdef Side source, target
    cdef unsigned int mode
    source.grid = <vec*>(<size_t>&memory[1, 0] // sizeof(vec) * sizeof(vec))
    target.grid = source.grid + size * size
    source.null = target.grid + size * size
    target.null = source.null + size
    source.scale, target.scale = target.null + size, target.null + 2 * size
    cdef vec* scratch = target.scale + size
    with nogil:
        mode = flush_denormals()
        while start < sentences.shape[0]:
            n_lanes = min(<Py_ssize_t>LANES, sentences.shape[0] - start)
            load_side(&source, &sentences[start], n_lanes, &offsets[0, 0], &source_tokens[0, 0])
            load_side(&target, &sentences[start], n_lanes, &offsets[1, 0], &target_tokens[0, 0])
            load_emissions(&source, &target, &first_cell[0], &cells[0], &weights[0])
            forward_backward(source.grid, source.size, target.size, target.size, 1, source.null,
                             target.per_word, &moves[0, 0], &move_counts[0, 0], scratch)
            forward_backward(target.grid, target.size, 1, source.size, target.size, target.null,
                             source.per_word, &moves[1, 0], &move_counts[1, 0], scratch)
            n += store_links(&source, &target, &first_cell[0], &cells[0], threshold, either,
                             &links[n, 0], &found[n, 0])
            start += n_lanes
        restore_denormals(mode)
    return np.array(links[:n]), np.array(found[:n]), np.asarray(move_counts)
