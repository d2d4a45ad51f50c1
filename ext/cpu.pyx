"""Asks the processor which of the compiled instruction sets it runs."""

from simd cimport instruction_set


def instruction_sets():
    """The instruction sets of this machine, the widest last."""
    return ["baseline", "avx2", "avx512"][:instruction_set() + 1]
