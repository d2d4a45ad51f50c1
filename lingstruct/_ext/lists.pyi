from typing import Any, TypeVar

from numpy.typing import NDArray

from lingstruct.arrays import Ints

Item = TypeVar("Item")

def scatter(bits: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]: ...
def nest(values: list[Item], ids: Ints, offsets: Ints) -> list[list[Item]]: ...
def occurrences(ids: Ints, wanted: list[int], n_values: int) -> tuple[Ints, Ints]: ...
def expand(
    ids: Ints, offsets: Ints, places: Ints, choices: Ints, parts: list[int], sizes: list[int]
) -> tuple[Ints, Ints, Ints]: ...
