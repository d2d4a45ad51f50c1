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
DANDA: int
DRAVIDIAN: int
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
CAPITAL: int
QUOTED: int
UNQUOTED: int
INSIDE: int
TOKEN: int
OPENING: int
N_SIGNATURES: int
N_FEATURES: int
LEFT_FEATURE: int
RIGHT_FEATURE: int
WORD_FEATURE: int
PLACE: np.dtype[np.void]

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
def find_places(
    data: bytes, starts: Ints, ends: Ints, marks: NDArray[np.uint16], doubtful: NDArray[np.uint8]
) -> NDArray[np.void]: ...
def cut_again(
    data: bytes, starts: Ints, ends: Ints, marks: NDArray[np.uint16], places: Ints, labels: NDArray[np.uint8]
) -> tuple[Ints, Ints, NDArray[np.uint16]]: ...
def place_features(data: bytes, starts: Ints, ends: Ints, places: NDArray[np.void], lines: bool) -> Ints: ...
def known_words(data: bytes, lexicon: Lexicon) -> NDArray[np.uint8]: ...
