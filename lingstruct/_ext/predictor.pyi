from collections.abc import Callable, Mapping
from typing import Any

from numpy.typing import NDArray

from lingstruct.arrays import Floats, Ints

class Templates:
    def __init__(
        self,
        atoms: Ints,
        atom_numbers: Ints,
        atom_offsets: Ints,
        seeds: Ints,
        index: Ints,
        weights: NDArray[Any],
        step: float | None,
    ) -> None: ...

class Transitions:
    def __init__(
        self, transitions: Floats, start: Floats, end: Floats, slack: Floats, edges: Templates | None
    ) -> None: ...

class Text:
    def __init__(
        self, words: list[str], ids: Ints, offsets: Ints, columns: Ints | None, anchors: Ints | None
    ) -> None: ...

class Predictor:
    capacity: int
    def __init__(
        self,
        readers: list[tuple[int, int, int, Any, str | None]],
        n_kept: int,
        n_columns: int,
        spell: Callable[[list[str]], tuple[list[str], list[str]]],
        lexicons: Mapping[str, Any],
        local: Templates,
        group_ends: Ints,
        window: Ints,
        rest: Templates,
        chain: Transitions | None,
        most_bytes: int,
    ) -> None: ...
    def __len__(self) -> int: ...
    def scores(self, text: Text, first: int, end: int) -> Floats: ...
    def best(self, text: Text, first: int, end: int, allowed: Ints | None) -> Ints: ...
    def label(self, sentences: list[Any], labels: list[str], most_words: int) -> list[list[str]] | None: ...
