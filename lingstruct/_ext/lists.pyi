from collections.abc import Iterable
from typing import TypeVar

from lingstruct.arrays import Ints

Item = TypeVar("Item")

def number(nested: Iterable[Iterable[Item]], n_items: int) -> tuple[Ints, list[Item]]: ...
def nest(values: list[Item], ids: Ints, offsets: Ints) -> list[list[Item]]: ...
