"""Random numbers for the samplers. Each sentence has a state of its own, so its company changes no draw."""

from libc.stdint cimport uint64_t


cdef inline uint64_t random_bits(uint64_t* state) noexcept nogil:
    """SplitMix64 (Steele, Lea and Flood, 2014)."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t z = state[0]
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef inline double uniform(uint64_t* state) noexcept nogil:
    """From [0, 1)."""
    return <long long>(random_bits(state) >> 11) / 9007199254740992.0
