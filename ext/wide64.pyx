# distutils: define_macros=LS_PRECISION=64
# lingstruct: vectorized
"""The fast decoders in float64, on as many sentences at once as a vector has lanes."""

include "lanes.pxi"
include "labels.pxi"
include "ranking.pxi"
