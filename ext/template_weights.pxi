# From the attributes of words to the keys of their features, to those features' rows, to the sums of the rows.

cdef enum:
    LINE = 64  # bytes in a cache line
    RUN = 8  # words that are hashed at once; what lies beyond the last is overwritten or never used


# A sentence, or a few word types, on its way from keys to rows to scores. Three are under way at a time, so that
# what one step fetches from memory has arrived before the next step needs it.
cdef struct Step:
    Py_ssize_t first, length
    const uint64_t** columns
    uint64_t* values  # of the kept attributes
    uint64_t* atoms  # what each distinct atom reads
    uint64_t* keys
    int32_t* rows


@cython.final
@cython.freelist(8)
cdef class Memory:
    cdef char* start

    def __dealloc__(self):
        PyMem_Free(self.start)


cdef Memory allocate(Py_ssize_t size):
    cdef Memory memory = Memory.__new__(Memory)
    memory.start = <char*>PyMem_Malloc(size + 1)
    if not memory.start:
        raise MemoryError()
    return memory


cdef Memory allocate_steps(
    Step* steps, Py_ssize_t n_columns, Py_ssize_t n_values, Py_ssize_t n_atoms, Py_ssize_t n_keys, Py_ssize_t longest
):
    """Room for so many values, atoms and keys at each word."""
    cdef Py_ssize_t k, room = in_whole_runs(longest) + RUN
    cdef Py_ssize_t size = n_columns + (n_values + n_keys + n_keys // 2 + 1) * room
    cdef Memory memory = allocate(8 * (3 * size + n_atoms * room))
    for k in range(3):
        steps[k].columns = <const uint64_t**>(<uint64_t*>memory.start + k * size)
        steps[k].values = <uint64_t*>memory.start + k * size + n_columns
        steps[k].keys = steps[k].values + n_values * room
        steps[k].rows = <int32_t*>(steps[k].keys + n_keys * room)
        steps[k].atoms = <uint64_t*>memory.start + 3 * size
    return memory


@cython.final
cdef class Templates:
    """Some templates, as `hashing.template_keys` takes them, with the index and the weights of their features.

    The weights are `floats`, or else the `codes` and the `step` of 8 bits.
    """

    cdef const int32_t[:, ::1] atoms  # the distinct ones
    cdef const int32_t[::1] atom_numbers, atom_offsets
    cdef const uint64_t[::1] seeds, index
    cdef const float[:, ::1] floats
    cdef const int8_t[:, ::1] codes
    cdef float step
    cdef bint quantized
    cdef const char* weights
    cdef Py_ssize_t count, width, row_bytes, n_bytes

    def __init__(self, atoms, atom_numbers, atom_offsets, seeds, index, weights, step):
        self.atoms, self.atom_numbers = atoms, atom_numbers
        self.atom_offsets, self.seeds, self.index = atom_offsets, seeds, index
        self.count, self.width, self.n_bytes = len(seeds), weights.shape[1], weights.nbytes
        self.row_bytes, self.quantized = weights.itemsize * self.width, step is not None
        if self.quantized:
            self.codes, self.step = weights, step
            self.weights = <const char*>&self.codes[0, 0] if weights.size else NULL
        else:
            self.floats = weights
            self.weights = <const char*>&self.floats[0, 0] if weights.size else NULL

    cdef void hash(self, Step* step, const int32_t* anchors, Py_ssize_t anchor_stride) noexcept nogil:
        """Sets keys[template * length + word] for one sentence, and fetches their places in the index."""
        cdef Py_ssize_t template, atom, word, k, run, first, stride = in_whole_runs(step.length)
        cdef uint64_t last_place = self.index.shape[0] - 1
        cdef const uint64_t* index = &self.index[0]
        cdef const uint64_t* values
        cdef const int32_t* anchor
        cdef uint64_t[RUN] keys
        for atom in range(self.atoms.shape[0]):
            anchor = anchors + self.atoms[atom, 1] * anchor_stride if self.atoms[atom, 1] >= 0 else NULL
            values = step.columns[self.atoms[atom, 0]]
            read_atom(values, step.length, anchor, self.atoms[atom, 2], step.atoms + atom * stride)
        for template in range(self.count):
            for run in range(stride // RUN):
                first = run * RUN
                for k in range(RUN):
                    keys[k] = self.seeds[template]
                for atom in range(self.atom_offsets[template], self.atom_offsets[template + 1]):
                    values = step.atoms + self.atom_numbers[atom] * stride + first
                    for k in range(RUN):
                        keys[k] = joined(keys[k], values[k])
                for k in range(RUN):
                    keys[k] = finished(keys[k])
                memcpy(step.keys + template * step.length + first, keys, sizeof(keys))
        for word in range(self.count * step.length):
            prefetch(index + (step.keys[word] & last_place))

    cdef void find(self, Step* step) noexcept nogil:
        """Sets the row of each key, or -1, and fetches those rows."""
        cdef Py_ssize_t i, row, line, row_bytes = self.row_bytes, n_lines = min((row_bytes + LINE - 1) // LINE, 4)
        cdef Py_ssize_t first = 0, n_keys = self.count * step.length
        cdef const char* weights = self.weights
        while first < n_keys:
            i = min(n_keys - first, <Py_ssize_t>BATCH)
            look_up(&self.index[0], self.index.shape[0] - 1, step.keys + first, i, step.rows + first)
            first += i
        for i in range(n_keys):
            row = step.rows[i]
            for line in range(n_lines):
                prefetch(weights + max(row, 0) * row_bytes + line * LINE)
            prefetch(weights + max(row, 0) * row_bytes + row_bytes - 1)

    cdef inline Py_ssize_t gather(
        self, const int32_t* rows, Py_ssize_t stride, Py_ssize_t count, int64_t* starts
    ) noexcept nogil:
        """Where the weights of those rows start that are not -1, in bytes. Returns how many there are."""
        cdef Py_ssize_t k, n = 0
        for k in range(count):
            starts[n] = rows[k * stride] * self.row_bytes
            n += rows[k * stride] >= 0
        return n

    cdef inline vector total(
        self, const int64_t* starts, Py_ssize_t n, Py_ssize_t column, Py_ssize_t count
    ) noexcept nogil:
        """The sum of these rows in up to `count` columns. Further lanes hold anything but NaN and +inf."""
        cdef Py_ssize_t k
        cdef vector total = splat(0)
        cdef int8_t[LANES] last_codes  # a vector would reach past the table
        cdef const int8_t* codes
        if not self.quantized:
            for k in range(n):
                total = total + load(<const float*>(self.weights + starts[k]) + column, NULL, count)
            return total
        for k in range(n):
            codes = <const int8_t*>self.weights + starts[k] + column
            if starts[k] + column + LANES > self.n_bytes:
                memset(last_codes, 0, LANES)
                codes = <const int8_t*>memcpy(last_codes, codes, min(count, LANES))
            total = total + load_codes(codes)
        return total * splat(self.step)


cdef inline Py_ssize_t in_whole_runs(Py_ssize_t length) noexcept nogil:
    return (length + RUN - 1) // RUN * RUN


cdef inline Py_ssize_t vector_start(Py_ssize_t column, Py_ssize_t width) noexcept nogil:
    """A row's last vector overlaps the one before, since even a masked load past the row would miss the cache."""
    return max(min(column, width - LANES), 0)
