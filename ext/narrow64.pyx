# distutils: define_macros=LS_PRECISION=64 LS_SCALAR=1
"""The fast decoders in float64, on one sentence at a time: for those too long to be given a vector's room."""

include "lanes.pxi"
include "ranking.pxi"
