"""Cuts text into words, as close to those of Universal Dependencies as rules for any language come.

The text is split at spaces, and the rules run once for each distinct chunk. Only whether a period belongs
to the word before it depends on the chunks around.
"""

import warnings
from functools import cache, lru_cache
from itertools import chain

import numpy as np
import regex
import sentencex

from lingstruct.arrays import Ints, offsets_of, ranges
from lingstruct.corpus.column import Column
from lingstruct.corpus.slices import Slices
from lingstruct.errors import InputWarning

APOSTROPHE = "['’ʼ]"
# Articles and pronouns of the Romance languages that lose their vowel before another.
ELIDED = r"(?i:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu|(?:a|da|de|ne|su|co|que)ll|un|quest|anch|senz|tutt)"
VOWEL = r"(?i:[aeiouyhœæà-åè-ïò-öù-ü])"
CLITIC = rf"(?i:n{APOSTROPHE}t|{APOSTROPHE}(?:s|m|d|ll|re|ve))"

_SPACE = r"\s\x1c-\x1f\u200b\ufeff"
# Marks, joiners, soft hyphens and direction marks stay with the character before them.
_MARK = r"[\p{M}\p{Cf}\p{Emoji_Modifier}--\u200b\ufeff]"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Line_Break=Complex_Context}]"
_LETTER = rf"[[\p{{L}}\p{{N}}{_MARK}]--ʼ--[{_UNSPACED}--\p{{M}}]]"
_REPEATS = "|".join(regex.escape(mark) + "{2,}" for mark in "-=*_~+<>/\\#$`'")
_END = rf"(?!{_LETTER})"
_ENGLISH_PREFIX = r"(?i:e|anti|co|counter|ex|inter|mid|mis|multi|neo|non|over|post|pre|pro|re|semi|sub|un|vice)"
_FRENCH_PRONOUN = rf"(?:-t)?-(?:je|tu|ils?|elles?|on|[nv]ous|ce|moi|toi|lui|les?|la|en|y)(?!{_LETTER}|-)"


@cache
def _rules(language: str | None) -> "regex.Pattern[str]":
    """A pattern whose matches cover any text. With no language, both clitics and elisions are split off."""
    english = language == "en"
    clitic = rf"{CLITIC}{_END}" if language in ("en", None) else _FRENCH_PRONOUN if language == "fr" else "(?!)"
    hyphen = rf"(?<=\b{_ENGLISH_PREFIX})-" if english else "[-‐‑]"
    joint = rf"{hyphen}|{APOSTROPHE}|[_·&]|(?<=\d)[.,:/٫٬](?=\d)|(?<=\p{{Ll}}|\d):(?=\p{{Ll}}{{1,3}}{_END})"
    rules = [
        r"\n",
        r"\p{Latin}++(?=[,;!?)]?\n)" if not english else r"(?!(?i:cannot|gonna|wanna|gotta))\p{Latin}++(?=\n)",
        rf"[{_SPACE}--\n]+",
        rf"(?i:(?:https?|ftp)://|www\.|mailto:)(?:\([^{_SPACE}()]{{0,99}}\)|[^{_SPACE}<>\"“”«»()\[\]。，])+(?<![.,;:!?'’])",
        r"\w[\w.+-]{0,63}@\w[\w-]*(?:\.\w[\w-]*)*",
        rf"(?:\w[\w-]{{0,62}}\.){{1,5}}(?:com|org|net|edu|gov|html?|pdf|docx?|xlsx?|jpg|png|txt){_END}",
        rf"(?<!\w)[@#]\p{{L}}(?:{_LETTER}|_)*",
        rf"(?:\p{{L}}\p{{M}}*\p{{Ll}}{{0,2}}\.){{2,8}}{_END}",  # U.S., t.ex.
        rf"\p{{L}}\p{{M}}*(?:\.\p{{L}}\p{{M}}*\p{{Ll}}{{0,2}}){{1,7}}{_END}",  # U.S, t.ex
        clitic,
        rf"(?i:can(?=not\b)|gon(?=na\b)|wan(?=na\b)|got(?=ta\b))|{APOSTROPHE}\d\ds?{_END}"
        if english
        else rf"{ELIDED}{APOSTROPHE}(?={VOWEL}|\d|[\n«\"“])",
        rf"(?=[\p{{L}}\p{{N}}]){_LETTER}(?:(?!{clitic})(?:{_LETTER}|(?:{joint})(?={_LETTER})))*+",
        rf"(?:{_UNSPACED}{_MARK}*)+",
        rf"(?:[:;=]-?[()DP]+{_END}|[.!?]{{2,}}|{_REPEATS}){_MARK}*",
        rf"{_MARK}*+(?=[^{_SPACE}])\X{_MARK}*(?<!\s)|[^{_SPACE}]{_MARK}*",
    ]
    return regex.compile("|".join(rules), regex.V1 | regex.DOTALL)


_NOT_SPACE = regex.compile(rf"\n|[{_SPACE}--\n]+|[^{_SPACE}]+", regex.V1)
_OTHER_SPACE = regex.compile(rf"[{_SPACE}--\n]", regex.V1).search
_IS_SPACE = regex.compile(rf"[{_SPACE}]").match
_UNSPACED_RUN = regex.compile(rf"{_UNSPACED}{{2}}", regex.V1).search
_LONGEST_UNSPACED_WORD = 6
_SHORT_WORD = regex.compile(r"(?:\p{L}\p{M}*){1,6}|\d{1,3}").fullmatch


def tokenize(text: bytes, breaks: Ints, language: str | None, tokenized: bool) -> tuple[Slices, Ints]:
    """The words of a text, and the first word at or after each of the byte offsets `breaks`."""
    edges = np.flatnonzero(np.diff(np.frombuffer(text, np.uint8) > ord(" "), prepend=False, append=False))
    chunk_starts = edges[::2]
    chunks = Slices(text, chunk_starts, edges[1::2]).column()

    # Cut the distinct chunks, as the lines of one string.
    rules = _NOT_SPACE if tokenized else _rules(language)
    lines = "\n".join([*chunks.values, ""])
    if tokenized and not _OTHER_SPACE(lines):
        return Slices(text, chunk_starts, edges[1::2]), np.searchsorted(chunk_starts, breaks)
    pieces = Column.of(rules.findall(lines, concurrent=False))  # taking the GIL back after each match costs more
    if not tokenized and _UNSPACED_RUN("\n".join(pieces.values)):
        pieces = _divided(pieces)
    sizes = np.fromiter(map(len, map(str.encode, pieces.values)), np.int64)[pieces.ids]
    places = offsets_of(sizes)
    bounds = np.append(0, np.flatnonzero(pieces.test("\n".__eq__)) + 1)
    within = places[:-1] - np.repeat(places[bounds[:-1]], np.diff(bounds))
    kept = np.flatnonzero(~pieces.test(_IS_SPACE))
    bounds = np.searchsorted(kept, bounds)

    counts = np.diff(bounds)[chunks.ids]
    chosen = kept[ranges(bounds[chunks.ids], counts)]
    starts = np.repeat(chunk_starts, counts) + within[chosen]
    words = Slices(text, starts, starts + sizes[chosen])
    if not tokenized:
        words = _attach_periods(words, pieces.take(chosen), np.searchsorted(starts, breaks), language)
    return words, np.searchsorted(words.starts, breaks)


def _divided(pieces: Column[str]) -> Column[str]:
    """The pieces, with each run of a script that has no spaces cut into its words."""
    parts = list(map(_by_dictionary, pieces.values))
    counts = np.fromiter(map(len, parts), np.int64, len(parts))
    if (counts == 1).all():
        return pieces
    return Column.of(chain.from_iterable(parts)).take(ranges(offsets_of(counts)[pieces.ids], counts[pieces.ids]))


def _by_dictionary(piece: str) -> tuple[str, ...]:
    """The words in a run of a script that has no spaces, which only ICU's dictionaries can find."""
    if piece.isascii() or not _UNSPACED_RUN(piece, endpos=2):
        return (piece,)
    try:
        from icu4py.breakers import WordBreaker
    except ImportError:
        if len(piece) > _LONGEST_UNSPACED_WORD:
            message = "text without spaces needs the icu extra to be cut into words: pip install 'lingstruct[icu]'"
            warnings.warn(message, InputWarning, stacklevel=1)
        return (piece,)
    return tuple(WordBreaker(piece, "und"))


def _attach_periods(words: Slices, forms: Column[str], offsets: Ints, language: str | None) -> Slices:
    """Joins a period to a known abbreviation, or to a short word if the sentence goes on in lower case."""
    inside = np.ones(len(words) + 1, bool)
    inside[offsets] = False
    periods = np.flatnonzero(forms.test(".".__eq__) & inside[:-1] & inside[1:])
    periods = periods[words.ends[periods - 1] == words.starts[periods]]
    before, after = forms.take(periods - 1).compact(), forms.take(periods + 1).compact()
    goes_on = after.test(lambda word: word[0].islower() or word in ",;:")
    known = before.test(lambda word: _SHORT_WORD(word) and _is_abbreviation(word, language))
    periods = periods[
        known & after.test(lambda word: word[0].isalnum() or word in "(&") | goes_on & before.test(_SHORT_WORD)
    ]
    return Slices(words.text, np.delete(words.starts, periods), np.delete(words.ends, periods - 1))


@lru_cache(1 << 16)
def _is_abbreviation(word: str, language: str | None) -> bool:
    """An initial, or a word whose period the sentence splitter reads past."""
    if word.isupper() and len(word) == 1:
        return True
    return word[0].isalpha() and len(sentencex.segment(language or "en", f"Ab cd {word}. Smith ef.")) == 1
