from collections.abc import Callable, Sequence
from typing import Any

from lingstruct.arrays import Floats, Ints

N_FEATURES: int
N_WEIGHTS: int
LONGEST_WORD: int

def tags_of(values: Sequence[frozenset[str]]) -> list[str]: ...
def tag_keys(values: Sequence[frozenset[str]]) -> Ints: ...
def bundle_keys(values: Sequence[frozenset[str]]) -> Ints: ...
def apply(edit: tuple[Any, ...], word: str, written: str) -> str | None: ...

class Word:
    form: str
    lower: str
    tag: str
    details: int
    def __init__(
        self, form: str, lower: str, tag: str, xpos_key: int, feats_key: int, opens_sentence: bool
    ) -> None: ...
    def edit_keys(self) -> list[int]: ...
    def case_keys(self, lemma: str) -> list[int]: ...
    def lemma_keys(self, lemma: str) -> list[int]: ...
    def text_key(self) -> int: ...
    def labels_key(self) -> int: ...
    def may_inflect(self) -> bool: ...

class Lexicon:
    def __init__(
        self, keys: Ints, values: Ints, edits: list[Any], endings: dict[str, dict[str, list[tuple[int, int]]]]
    ) -> None: ...
    def candidates(self, word: Word, own: tuple[int, ...]) -> dict[str, tuple[int, int]]: ...
    def feature_rows(
        self, word: Word, candidates: dict[str, tuple[int, int]], right: list[bool], hide: bool
    ) -> Ints: ...
    def lemmas(
        self,
        forms: list[str],
        normalized: list[str],
        lowers: list[str],
        tags: list[str],
        xpos_keys: Ints,
        feats_keys: Ints,
        ids: Ints,
        offsets: Ints,
        weights: Floats,
        spell: Callable[[Word, Any, int], str],
    ) -> tuple[Ints, Sequence[frozenset[str]]]: ...
