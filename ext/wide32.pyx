# distutils: define_macros=LS_PRECISION=32
# lingstruct: vectorized
"""The fast decoders in float32, on as many sentences at once as a vector has lanes."""

include "lanes.pxi"
include "labels.pxi"
