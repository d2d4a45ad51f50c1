"""What each character is to the scan, by its Unicode properties."""

import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lingstruct._ext import scan
from lingstruct.text.normalize import normalize

if TYPE_CHECKING:
    import regex

# Compiling the patterns takes as long as loading a model, so scripts/build_rules.py stores what they say of the
# blocks with the common Latin letters and with general punctuation.
STORED_KINDS = Path(__file__).with_name("characters.json")
STORED_BLOCKS = (0x00, 0x01, 0x20)

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\p{Line_Break=Complex_Context}--\p{M}]"

_ZERO_WIDTH_SPACE = r"\u200b\ufeff"
_BENGALI_STOP = "৷"  # a numeral that is typed for the danda, which it resembles
_NUMBERED = "[①-⒛❶-➓]"
_TONES = r"[\p{Sk}&&\p{Word_Break=ALetter}]"  # and the other signs that some alphabets spell with
_KINDS = {
    scan.LETTER: rf"[\p{{L}}\p{{Nl}}\p{{No}}׳{_TONES}--{UNSPACED}--{_BENGALI_STOP}--{_NUMBERED}]",
    scan.UPPER: r"[\p{Lu}\p{Lt}]",
    scan.LOWER: r"[\p{Ll}--\p{Georgian}]",  # Georgian begins no sentence with a capital
    scan.DIGIT: r"\p{Nd}",
    scan.UNSPACED: UNSPACED,
    scan.MARK: rf"[\p{{M}}\p{{Cf}}\p{{Emoji_Modifier}}--{_ZERO_WIDTH_SPACE}]",
    scan.INVISIBLE: rf"[\p{{Cf}}&&\p{{Default_Ignorable_Code_Point}}--{_ZERO_WIDTH_SPACE}]",
    scan.SPACE: rf"[\s\x00-\x1f{_ZERO_WIDTH_SPACE}]",
    scan.NO_BREAK: r"[\xa0\u2007\u2009\u202f]",
    scan.APOSTROPHE: "['’‘ʼ´`′]",
    scan.HYPHEN: "[-‐‑֊]",
    scan.MID_WORD: r"[[\p{Word_Break=MidLetter}\p{Pc}&՚՛՜՞]--[:︓﹕：]]",
    scan.MID_NUMBER: "[.,:/٫٬．]",
    # Unicode counts the Burmese comma and the one-dot leader, which Armenian has for a colon.
    scan.TERMINAL: rf"[[\p{{Sentence_Terminal}}…\u037e។៕།༎{_BENGALI_STOP}]--[၊․]]",
    scan.CONTINUES: r"[[\p{Sentence_Break=SContinue};،؛၊፣፤]--[\p{Pd}\u037e]]",
    scan.OPENER: r"[\p{Ps}¿¡]",
    scan.CLOSER: r"[\p{Pe}\p{Pf}]",
    scan.QUOTE: r"[\p{Pi}\p{Pf}\"'‚＂]",
    scan.DASH: r"\p{Pd}",
    scan.BULLET: rf"[\p{{Pd}}*#+•‣⁃◦·∙●○■□▪▫►▶➢➤✓✔\uf0b7{_NUMBERED}]",
    scan.REPEATS: r"[-=*_~+<>/\\#$`'—]",
    scan.PICTOGRAPH: r"[\p{Extended_Pictographic}--[©®™]]",
    scan.REGIONAL: r"\p{Regional_Indicator}",
    scan.CONSONANT: "(?i:[bcdfghjklmnpqrstvxzбвгджзклмнпрстфхцчшщβγδζθκλμνξπρστφχψ])",
    scan.SYLLABLE: r"[\p{Hangul}\p{Ethiopic}\p{Yi}\p{Canadian_Aboriginal}\p{Vai}]",
    scan.HEBREW: r"\p{Hebrew}",
    scan.GREEK: r"\p{Greek}",
    scan.ARMENIAN: r"\p{Armenian}",
    scan.DANDA: r"[\p{Devanagari}\p{Bengali}\p{Gurmukhi}\p{Oriya}]",  # the scripts whose full stop is one
    scan.DRAVIDIAN: r"[\p{Tamil}\p{Telugu}\p{Kannada}\p{Malayalam}]",
    scan.QUOTATIVE: "[とっ]",  # the particle after a quotation
}


def define_characters(text: bytes) -> None:
    """Tells the scan of those characters of a text that it has not met."""
    for block in scan.undefined_blocks(text):
        kinds = _stored_kinds().get(str(block)) or kinds_in(block)
        folded = [ord(normalize(character).casefold()[0]) for character in _characters_in(block)]
        scan.define_block(block, np.array(kinds, np.uint32), np.array(folded, np.uint32))


def kinds_in(block: int) -> list[int]:
    """The flags of each character of a block, by its properties."""
    characters, kinds = _characters_in(block), np.zeros(scan.BLOCK, np.uint32)
    for kind, pattern in _KINDS.items():
        for match in _compiled(f"{pattern}+").finditer(characters):
            kinds[match.start() : match.end()] |= kind
    found: list[int] = kinds.tolist()
    return found


def is_unspaced(word: str) -> bool:
    """Whether it is all in scripts without spaces."""
    return bool(_compiled(rf"(?:{UNSPACED}\p{{M}}*+)+").fullmatch(word))


def _characters_in(block: int) -> str:
    return "".join(map(chr, range(block * scan.BLOCK, (block + 1) * scan.BLOCK)))


@cache
def _stored_kinds() -> dict[str, list[int]]:
    kinds: dict[str, list[int]] = json.loads(STORED_KINDS.read_bytes())
    return kinds


@cache
def _compiled(pattern: str) -> "regex.Pattern[str]":
    import regex

    return regex.compile(pattern, regex.V1)
