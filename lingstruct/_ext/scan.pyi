import numpy as np
from numpy.typing import NDArray

from lingstruct.arrays import Bools, Floats, Ints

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
LONGEST_SEQUENCE: int
WORD_FEATURE: int
PLACE: np.dtype[np.void]

class Lexicon:
    def __init__(self, entries: list[tuple[bytes, int]]) -> None: ...

class Classifier:
    def __init__(self, table: Ints, weights: Floats, transitions: Floats, prior: float) -> None: ...
    def labels(self, keys: Ints, defaults: Ints) -> Ints: ...
    def corrections(
        self, data: bytes, starts: Ints, ends: Ints, marks: Ints, doubtful: Ints, known: Ints | None, lines: bool
    ) -> tuple[list[int], list[int]]: ...

def undefined_blocks(data: bytes) -> list[int]: ...
def define_block(block: int, kinds: NDArray[np.uint32], folded: NDArray[np.uint32]) -> None: ...
def cut(
    text: bytes,
    lexicon: Lexicon,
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
def any_marked(marks: NDArray[np.uint16], mark: int) -> bool: ...
def sentences(marks: NDArray[np.uint16]) -> tuple[Ints, Bools]: ...
def place_features(data: bytes, starts: Ints, ends: Ints, places: NDArray[np.void], known: Ints | None) -> Ints: ...
def token_features(
    data: bytes, starts: Ints, ends: Ints, tokens: Ints, lines: bool, own_keys: Ints, forms: Ints
) -> Ints: ...
def known_words(data: bytes, lexicon: Lexicon) -> NDArray[np.uint8]: ...
