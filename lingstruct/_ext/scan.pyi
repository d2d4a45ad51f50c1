import numpy as np
from numpy.typing import NDArray

from lingstruct.arrays import Ints

LETTER: int
UPPER: int
LOWER: int
DIGIT: int
UNSPACED: int
MARK: int
INVISIBLE: int
SPACE: int
NO_BREAK: int
APOSTROPHE: int
HYPHEN: int
MID_WORD: int
MID_NUMBER: int
TERMINAL: int
CONTINUES: int
OPENER: int
CLOSER: int
QUOTE: int
DASH: int
BULLET: int
REPEATS: int
PICTOGRAPH: int
REGIONAL: int
CONSONANT: int
SYLLABLE: int
HEBREW: int
GREEK: int
ARMENIAN: int
QUOTATIVE: int
BLOCK: int
PROCLITIC: int
ENCLITIC: int
WHOLE: int
BOUND: int
ABBREVIATION: int
STARTER: int
CUT: int
SPACED: int
LINE: int
PARAGRAPH: int
SENTENCE: int
LAYOUT: int
WORD: int
DOTTED: int
ADDRESS: int
RUN: int
STOP: int
SMILEY: int
JOINED: int

class Lexicon:
    def __init__(self, entries: list[tuple[bytes, int]]) -> None: ...

def undefined_blocks(data: bytes) -> list[int]: ...
def define_block(block: int, kinds: NDArray[np.uint32], folded: NDArray[np.uint32]) -> None: ...
def cut(
    text: bytes,
    lexicon: Lexicon,
    *,
    lines: bool,
    tokenized: bool,
    split_hyphens: bool,
    edge_apostrophes: bool,
    ordinals: bool,
) -> tuple[Ints, Ints, NDArray[np.uint16]]: ...
