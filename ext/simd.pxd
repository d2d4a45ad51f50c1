cdef extern from "simd.h" nogil:
    int instruction_set "ls_instruction_set" ()
    unsigned int flush_denormals "ls_flush_denormals" ()
    void restore_denormals "ls_restore_denormals" (unsigned int mode)
    void prefetch "ls_prefetch" (const void* address)
    int lowest_bit "ls_lowest_bit" (unsigned long long bits)
    const size_t KEPT_BYTES "LS_KEPT_BYTES"


# For modules built with LS_PRECISION. Cython takes both types for floats, and leaves their arithmetic to C.
cdef extern from "simd.h" nogil:
    ctypedef float real "ls_real"
    ctypedef float vector "ls_vector"
    enum:
        LANES "LS_LANES"
    const double EPSILON "LS_EPSILON"
    const double TINY "LS_TINY"

    vector splat "ls_splat" (double x)
    vector if_greater "ls_if_greater" (vector a, vector b, vector x, vector y)
    vector maximum "ls_max" (vector a, vector b)
    vector minimum "ls_min" (vector a, vector b)
    vector multiply_add "ls_fma" (vector a, vector b, vector c)
    vector power_of_two "ls_power_of_two" (vector k)
    vector exponent "ls_exponent" (vector v)
    vector exponential "ls_exp" (vector x)
    vector load "ls_load" (const real* source, const unsigned char* allowed, Py_ssize_t count)
    void store "ls_store" (real* target, vector v, Py_ssize_t count)
    vector gather "ls_gather" (const real* source, const unsigned int* places)
    void transpose "ls_transpose" (vector* rows)
