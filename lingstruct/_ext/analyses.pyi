from typing import Any

from lingstruct.arrays import Floats, Ints

MAX_PARTS: int
MAX_ATTRIBUTES: int

class Scorer:
    def __init__(self, parts: Ints, values: Ints, n_parts: int) -> None: ...
    def prune(
        self,
        scores_of_parts: Floats,
        biases: Floats,
        set_offsets: Ints,
        members: Ints,
        likelihoods: Floats,
        spaces: Ints,
        observed: Ints | None,
        width: int,
        margin: float,
    ) -> tuple[Any, ...]: ...
    def edges(self, table: Floats, scale: float, candidates: Ints, lengths: Ints) -> Floats: ...
    def spread(self, candidates: Ints, gradients: Floats, part_gradients: Floats, bias_gradients: Floats) -> None: ...
    def accumulate_edges(
        self,
        candidates: Ints,
        gradients: Floats,
        negligible: float,
        slots: Ints,
        touched: Ints,
        sums: Floats,
        n_touched: int,
    ) -> int: ...
