# Scores the moves and labels out of a transition parser's states.
#
# A move is scored by one table of weights, with a row for each feature. An arc also scores its label with a flat
# table, where a feature's place starts a run of weights, one for each label. Most of a run stays zero, so runs
# may overlap.
#
# The states of a sentence have much in common, so a group of templates is scored once for all that agree on its
# sources. Most of the remaining time goes in waiting for weights: `request` sends for those of a whole beam
# before `collect` reads any.

from libc.stdint cimport INT32_MAX, INT32_MIN, int8_t, int32_t, uint32_t, uint64_t
from libc.string cimport memcpy

from codes cimport load_codes, sum_code_rows
from simd cimport LANES, load, prefetch, splat, vector
from state_features cimport MAX_LABELS, Group, Program, find_places, padded_size, signature_of
from transitions cimport N_MOVES, RIGHT, State

cdef extern from * nogil:
    """
    #ifdef __GNUC__
    typedef float ls_four __attribute__((vector_size(16), aligned(4), may_alias));
    #define ls_add_four(sums, row) (*(ls_four *)(sums) += *(const ls_four *)(row))
    #else
    #define ls_add_four(sums, row) for (int i = 0; i < 4; i++) (sums)[i] += (row)[i]
    #endif
    """
    void add_four "ls_add_four" (float* sums, const float* row)

cdef enum:
    LINE = 64  # bytes in a cache line
    MEMO_BITS = 10
    ALL_MOVES = -1


cdef struct Table:
    const char* weights
    Py_ssize_t size  # of a weight: a float, or a code of one byte
    float step  # 1 for floats


cdef struct Score:
    # What one group gives to all the states that agree on its sources.
    float moves[N_MOVES]
    float gradients[N_MOVES]
    const State* state  # the first of them
    const Group* group
    int32_t move  # ALL_MOVES, or the arc whose best label this is
    int32_t label


cdef struct Memo:
    uint64_t signature
    Score* score


cdef struct Scorer:
    Program program
    Table moves, labels
    Py_ssize_t n_labels
    uint64_t sentence  # keeps its signatures apart from those of earlier ones
    Memo* memo
    Score* scores  # of the whole sentence
    Py_ssize_t n_scores, n_collected
    uint32_t* places  # of the scores that are yet to be collected
    Py_ssize_t n_places


cdef inline Py_ssize_t run_offset(int move) noexcept nogil:
    return MAX_LABELS if move == RIGHT else 0


cdef inline Score* request(Scorer* scorer, const State* state, Py_ssize_t number, int move) noexcept nogil:
    """The score of a group in the state that was last looked at. It can be read after `collect`."""
    cdef const Group* group = &scorer.program.groups[number]
    cdef uint64_t signature = signature_of(
        &scorer.program, group, (scorer.sentence + number + (move == RIGHT)) * 0xD6E8FEB86659FD93ULL
    )
    cdef Memo* memo = &scorer.memo[signature >> (64 - MEMO_BITS)]
    if memo.signature == signature:
        return memo.score
    cdef Score* score = &scorer.scores[scorer.n_scores]
    cdef uint32_t* places = scorer.places + scorer.n_places
    memo.signature, memo.score = signature, score
    score.state, score.group, score.move = state, group, move
    scorer.n_scores += 1
    scorer.n_places += padded_size(group)
    find_places(&scorer.program, group, places)
    if move == ALL_MOVES:
        fetch_rows(&scorer.moves, places, group.n_templates)
    else:
        fetch_runs(&scorer.labels, places, group.n_templates, run_offset(move), scorer.n_labels)
    return score


cdef inline void collect(Scorer* scorer) noexcept nogil:
    """Works out the scores that have been requested."""
    cdef const uint32_t* places = scorer.places
    cdef float[MAX_LABELS] sums
    cdef Score* score
    cdef Py_ssize_t k
    for k in range(scorer.n_collected, scorer.n_scores):
        score = &scorer.scores[k]
        if score.move == ALL_MOVES:
            sum_rows(&scorer.moves, places, padded_size(score.group), score.moves)
        else:
            sum_runs(scorer, places, score.move, sums)
            score.label = best_of(sums, scorer.n_labels)
            score.moves[score.move] = sums[score.label]
        places += padded_size(score.group)
    scorer.n_collected, scorer.n_places = scorer.n_scores, 0


cdef inline void score_labels(Scorer* scorer, int move, float* sums) noexcept nogil:
    """Every label's score in the state that was last looked at. Their places are left in `scorer.places`."""
    find_places(&scorer.program, &scorer.program.groups[scorer.program.n_groups], scorer.places)
    sum_runs(scorer, scorer.places, move, sums)


cdef inline void fetch_rows(const Table* table, const uint32_t* places, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t k, row_size = N_MOVES * table.size
    for k in range(count):
        prefetch(table.weights + row_size * places[k])


cdef inline void fetch_runs(
    const Table* table, const uint32_t* places, Py_ssize_t count, Py_ssize_t offset, Py_ssize_t n_labels
) noexcept nogil:
    cdef Py_ssize_t k, byte = 0, last = n_labels * table.size - 1
    cdef const char* weights = table.weights + offset * table.size
    while byte < last + LINE:
        for k in range(count):
            prefetch(weights + min(byte, last) + places[k] * table.size)
        byte += LINE


cdef inline void sum_rows(const Table* table, const uint32_t* places, Py_ssize_t count, float* out) noexcept nogil:
    cdef float[N_MOVES] sums = [0, 0, 0, 0]
    cdef Py_ssize_t k
    if table.size == 1:
        sum_code_rows(<const int8_t*>table.weights, places, count, sums)
    else:
        for k in range(count):
            add_four(sums, <const float*>table.weights + N_MOVES * <Py_ssize_t>places[k])
    for k in range(N_MOVES):
        out[k] = sums[k] * table.step


cdef inline void sum_runs(const Scorer* scorer, const uint32_t* places, int move, float* sums) noexcept nogil:
    """Writes whole vectors, two at a time."""
    cdef const Table* table = &scorer.labels
    cdef Py_ssize_t k, count = scorer.program.groups[scorer.program.n_groups].n_templates, first = 0
    cdef const int8_t* codes = <const int8_t*>table.weights + run_offset(move)
    cdef const float* floats = <const float*>table.weights + run_offset(move)
    cdef vector low, high
    while first < scorer.n_labels:
        low = high = splat(0)
        if table.size == 1:
            for k in range(count):
                low += load_codes(codes + places[k] + first)
                high += load_codes(codes + places[k] + first + LANES)
        else:
            for k in range(count):
                low += load(floats + places[k] + first, NULL, LANES)
                high += load(floats + places[k] + first + LANES, NULL, LANES)
        low, high = low * splat(table.step), high * splat(table.step)
        memcpy(&sums[first], &low, sizeof(low))
        memcpy(&sums[first + LANES], &high, sizeof(high))
        first += 2 * LANES


cdef inline int best_of(const float* sums, int n_labels) noexcept nogil:
    # As integers in the same order, with the label in place of their last digits, the sums need no branch.
    cdef int32_t k, bits, rank, best = INT32_MIN
    for k in range((n_labels + LANES - 1) & -LANES):
        memcpy(&bits, &sums[k], sizeof(bits))
        rank = ((bits ^ ((bits >> 31) & INT32_MAX)) & -MAX_LABELS) | k
        best = max(best, rank if k < n_labels else INT32_MIN)
    return best & (MAX_LABELS - 1)
