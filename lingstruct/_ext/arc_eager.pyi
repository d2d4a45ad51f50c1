from collections.abc import Mapping

from lingstruct.arrays import Bools, Floats, Ints

LABEL_LIMIT: int

def table_shapes(bits: int) -> dict[str, tuple[int, ...]]: ...

class Search:
    def __init__(
        self,
        program: tuple[Ints, Ints, Ints, Ints, int, int],
        attributes: Ints,
        lengths: Ints,
        weights: Mapping[str, Floats],
        scale: float,
        n_labels: int,
        width: int,
        arcs: Bools | None = None,
        labels: Bools | None = None,
        cost_weight: float = 0,
        dropout: float = 0,
        seed: int = 0,
    ) -> None: ...
    def best(self, k: int) -> tuple[Ints, Ints, Floats]: ...
    def decision(self, position: int) -> tuple[int, int, list[int], list[int], list[list[int]]]: ...
    def differentiate(
        self, hard_search: bool, hard_latent: bool, sentence_weights: Floats
    ) -> tuple[float, Ints, Floats, Ints]: ...
