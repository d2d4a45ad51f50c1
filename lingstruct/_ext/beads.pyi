from lingstruct.arrays import Floats, Ints

LONGEST_SIDE: int

class WordOdds:
    def __init__(
        self,
        first: Ints,
        last: Ints,
        given_offsets: Ints,
        given: Ints,
        explained_offsets: Ints,
        explained: Ints,
        entry_offsets: Ints,
        entry_stems: Ints,
        entry_odds: Floats,
        unexplained: Floats,
    ) -> None: ...

class Lattice:
    def __init__(
        self,
        first: Ints,
        last: Ints,
        shapes: Ints,
        priors: Floats,
        source: Floats,
        target: Floats,
        forward: WordOdds | None = None,
        reverse: WordOdds | None = None,
        word_weight: float = 0,
    ) -> None: ...
    def best_path(self) -> tuple[Ints, Ints, float]: ...
    def posteriors(self, cells: Ints, shapes: Ints) -> Floats: ...
