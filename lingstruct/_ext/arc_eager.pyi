from lingstruct.arrays import Bools, Floats, Ints

LABEL_LIMIT: int
BLOCK_SIZE: int

def table_shapes(move_bits: int, label_bits: int) -> dict[str, tuple[int, ...]]: ...
def keys_by_node(keys: Ints, lengths: Ints) -> Ints: ...

class Search:
    def __init__(
        self,
        program: tuple[Ints, ...],
        attributes: Ints,
        lengths: Ints,
        moves: tuple[Floats | Ints, float],
        labels: tuple[Floats | Ints, float],
        marking: Bools,
        width: int,
        margin: float,
        allowed_arcs: Bools | None = None,
        allowed_labels: Bools | None = None,
        cost_weight: float = 0,
        dropout: float = 0,
        seed: int = 0,
    ) -> None: ...
    def best(self, k: int, label_scores: Floats | None = None) -> tuple[Ints, Ints, Floats]: ...
    def decision(self, position: int) -> tuple[int, int | None, list[int], list[list[int]]]: ...

class Lesson(Search):
    def differentiate(
        self, hard_search: bool, hard_latent: bool, sentence_weights: Floats
    ) -> tuple[float, tuple[Ints, Ints, Floats], tuple[Ints, Ints, Floats]]: ...
