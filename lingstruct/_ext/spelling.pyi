from collections.abc import Callable, Iterable

NOTHING: int
LOWERING: int
OWN_LOWERING: int
NORMALIZING: int

class Speller:
    def __init__(
        self, needs_of: Callable[[str], int], normalize: Callable[[str], str], lower: Callable[[str], str]
    ) -> None: ...
    def normalized(self, words: Iterable[str]) -> list[str]: ...
    def lowered(self, words: Iterable[str]) -> list[str]: ...
    def with_lower_case(self, words: Iterable[str]) -> tuple[list[str], list[str]]: ...
