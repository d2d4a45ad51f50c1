from lingstruct.arrays import Floats, Ints

class Exchange:
    def __init__(
        self,
        offsets: Ints,
        neighbors: Ints,
        counts: Ints,
        classes: Ints,
        n_classes: int,
        sides: int,
        by_class: bool,
        table: Ints | None = None,
    ) -> None: ...
    def class_counts(self) -> Ints: ...
    def propose(self, words: Ints) -> Ints: ...
    def move(self, words: Ints, proposals: Ints) -> Floats: ...
