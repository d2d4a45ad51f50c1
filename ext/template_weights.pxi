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
    const char** rows  # each key's weights, which are zeros if the index lacks it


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
    cdef Py_ssize_t size = n_columns + (n_values + 2 * n_keys) * room
    cdef Memory memory = allocate(8 * (3 * size + n_atoms * room))
    for k in range(3):
        steps[k].columns = <const uint64_t**>(<uint64_t*>memory.start + k * size)
        steps[k].values = <uint64_t*>memory.start + k * size + n_columns
        steps[k].keys = steps[k].values + n_values * room
        steps[k].rows = <const char**>(steps[k].keys + n_keys * room)
        steps[k].atoms = <uint64_t*>memory.start + 3 * size
    return memory


@cython.final
cdef class Templates:
    """Some templates, as `hashing.template_keys` takes them, with the index and the weights of their features.

    The weights are floats, or with a `step` codes of 8 bits.
    """

    cdef const int32_t[:, ::1] atoms  # the distinct ones
    cdef const int32_t[::1] atom_numbers, atom_offsets
    cdef const uint64_t[::1] seeds, index
    cdef const uint8_t[::1] weights, zeros
    cdef float step
    cdef bint quantized
    cdef Py_ssize_t count, width, row_bytes

    def __init__(self, atoms, atom_numbers, atom_offsets, seeds, index, weights, step):
        self.atoms, self.atom_numbers = atoms, atom_numbers
        self.atom_offsets, self.seeds, self.index = atom_offsets, seeds, index
        self.count, self.width = len(seeds), weights.shape[1]
        self.row_bytes, self.quantized, self.step = weights.itemsize * self.width, step is not None, step or 1
        self.zeros, self.weights = np.zeros(self.row_bytes + LANES, np.uint8), weights.ravel().view(np.uint8)
        if not weights.size or self.quantized and self.width < LANES:  # a vector of codes would reach past the table
            self.weights = np.concatenate([self.weights, self.zeros])

    cdef void hash(self, Step* step, const int32_t* anchors, Py_ssize_t anchor_stride) noexcept nogil:
        """Sets keys[template * length + word] for one sentence, and fetches their places in the index."""
        cdef Py_ssize_t template, atom, k, run, first, stride = in_whole_runs(step.length)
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
        fetch_places(&self.index[0], self.index.shape[0] - 1, step.keys, self.count * step.length)

    cdef void find(self, Step* step) noexcept nogil:
        """Sets the row of each key, and fetches those rows."""
        cdef Py_ssize_t i, count, line, first = 0, n_keys = self.count * step.length, row_bytes = self.row_bytes
        cdef size_t weights = <size_t>&self.weights[0], zeros = <size_t>&self.zeros[0]
        cdef int32_t[BATCH] found
        cdef const char** rows
        while first < n_keys:
            count, rows = min(n_keys - first, <Py_ssize_t>BATCH), step.rows + first
            look_up(&self.index[0], self.index.shape[0] - 1, step.keys + first, count, found)
            for i in range(count):
                rows[i] = <const char*>(zeros + ((weights + found[i] * row_bytes - zeros) & -<size_t>(found[i] >= 0)))
            for line in range(min((row_bytes + LINE - 1) // LINE, 4)):
                for i in range(count):
                    prefetch(rows[i] + line * LINE)
            for i in range(count):
                prefetch(rows[i] + row_bytes - 1)
            first += count

    cdef inline vector total(
        self, const char** rows, Py_ssize_t stride, Py_ssize_t n, Py_ssize_t column, Py_ssize_t count
    ) noexcept nogil:
        """The sum of n rows in up to `count` columns. Further lanes hold anything but NaN and +inf."""
        cdef Py_ssize_t k
        cdef vector total = splat(0), other = total
        if not self.quantized:
            for k in range(n):
                total = total + load(<const float*>rows[k * stride] + column, NULL, count)
            return total
        # Sums of whole steps are exact, so there can be two, of which neither waits for the other.
        for k in range(n // 2):
            total = total + load_codes(<const int8_t*>rows[2 * k * stride] + column)
            other = other + load_codes(<const int8_t*>rows[(2 * k + 1) * stride] + column)
        if n % 2:
            total = total + load_codes(<const int8_t*>rows[(n - 1) * stride] + column)
        return (total + other) * splat(self.step)


cdef inline Py_ssize_t in_whole_runs(Py_ssize_t length) noexcept nogil:
    return (length + RUN - 1) // RUN * RUN


cdef inline Py_ssize_t vector_start(Py_ssize_t column, Py_ssize_t width) noexcept nogil:
    """A row's last vector overlaps the one before, since even a masked load past the row would miss the cache."""
    return max(min(column, width - LANES), 0)
