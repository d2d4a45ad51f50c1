cdef extern from "simd.h" nogil:
    int instruction_set "ls_instruction_set" ()
    unsigned int flush_denormals "ls_flush_denormals" ()
    void restore_denormals "ls_restore_denormals" (unsigned int mode)
    void prefetch "ls_prefetch" (const void* address)
