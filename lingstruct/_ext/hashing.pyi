from collections.abc import Sequence

from lingstruct.arrays import Ints

def hash_strings(strings: Sequence[str | None], prefix: int = 0, suffix: int = 0) -> Ints: ...
def shapes(words: list[str], longest_run: int) -> list[str]: ...
def template_keys(
    attributes: Ints,
    anchors: Ints,
    starts: Ints,
    lengths: Ints,
    atoms: Ints,
    atom_offsets: Ints,
    seeds: Ints,
    with_root: bool,
) -> Ints: ...
def find_rows(table: Ints, keys: Ints, next_row: int = -1) -> tuple[Ints, Ints]: ...
