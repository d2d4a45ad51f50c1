from lingstruct.arrays import Ints

CASELESS: int
LOWER: int
TITLE: int
UPPER: int
CASE: int
FIRST: int
IN_TITLE: int
IN_CAPITALS: int
AMONG_SMALL: int

def marks_of(forms: list[str], ids: Ints, offsets: Ints) -> tuple[Ints, bool]: ...
