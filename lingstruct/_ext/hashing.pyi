from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from lingstruct.arrays import Floats, Ints

def hash_strings(strings: Sequence[str | None], prefix: int = 0, suffix: int = 0) -> Ints: ...
def shapes(words: list[str], longest_run: int) -> list[str]: ...
def word_keys(
    attributes: list[tuple[Ints, Any]], forms: list[str], lowers: list[str], lexicons: Mapping[str, Any], n_words: int
) -> Ints: ...
def hash_features(
    words: list[Any], named: Callable[[Any], Iterable[tuple[str, float]]]
) -> tuple[Ints, Ints, Floats]: ...
def template_keys(
    attributes: Ints,
    anchors: Ints,
    offsets: Ints,
    sentences: Ints,
    atoms: Ints,
    atom_numbers: Ints,
    atom_offsets: Ints,
    seeds: Ints,
    of_nodes: bool,
) -> Ints: ...
def index_of(keys: Ints, size: int) -> Ints: ...
def find_rows(table: Ints, keys: Ints, next_row: int = -1) -> tuple[Ints, Ints]: ...
