from lingstruct.arrays import Floats, Ints

def piece_items(offsets: Ints, pieces: Ints) -> Ints: ...
def select(
    offsets: Ints, rows: Ints, values: Floats | None, items: Ints, dropout: float, seed: int
) -> tuple[Ints, Ints, Floats | None]: ...
def dot(offsets: Ints, rows: Ints, values: Floats | None, weights: Floats, scale: float) -> Floats: ...
def accumulate(
    offsets: Ints,
    rows: Ints,
    values: Floats | None,
    score_gradient: Floats,
    scale: float,
    negligible: float,
    slots: Ints,
    touched: Ints,
    sums: Floats,
    n_touched: int,
) -> int: ...
