from lingstruct.arrays import Floats, Ints

class ArcMatrix:
    def __init__(
        self,
        heads: Ints,
        dependents: Ints,
        between: Ints,
        geometry: Ints,
        twinned: Ints,
        lengths: Ints,
        bits: int,
    ) -> None: ...
    def dot(self, weights: Floats, scale: float) -> Floats: ...
    def dot_codes(self, codes: Ints, step: float, tags: Ints, methods: Ints, spans: Ints) -> Floats: ...
    def accumulate(
        self,
        score_gradient: Floats,
        scale: float,
        negligible: float,
        slots: Ints,
        touched: Ints,
        sums: Floats,
        n_touched: int,
    ) -> int: ...
