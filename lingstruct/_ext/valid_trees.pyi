from lingstruct.arrays import Bools, Floats, Ints

SLOTS: dict[str, int]

class Labelling:
    def __init__(
        self,
        scores: Floats,
        allowed: Bools | None,
        heads: Ints,
        offsets: Ints,
        kinds: Ints,
        roles: Ints,
        accepted_by: Ints,
        slots: Ints,
        nominal_roles: int,
    ) -> None: ...
    def best(self) -> Ints: ...

def move_punctuation(heads: Ints, offsets: Ints, is_punctuation: Bools, is_fixed: Bools | None) -> None: ...
