"""Edit scripts: how a word becomes its lemma, in a way that carries over to other words."""

import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any

from lingstruct._ext.lemmas import LONGEST_WORD, Word, apply
from lingstruct.runtime.storage import check_strings
from lingstruct.text.normalize import Normalization

# Old pieces, the new piece that each becomes, and how many characters are copied between them.
# (("ge", "t"), ("", "en"), (STEM,)) makes machen of gemacht.
Edit = tuple[tuple[str, ...], tuple[str, ...], tuple[int, ...]]

STEM = 0  # the one gap of any length
COPY: Edit = ("", ""), ("", ""), (STEM,)
# An edit works in lower case. The lemma's case is chosen apart from it.
AS_WRITTEN, LOWER, TITLE, UPPER = CASES = range(4)


@lru_cache(2**16)  # cross-validation asks for each pair several times
def edit_between(word: str, lemma: str, spelt: str) -> Edit:
    """The longest stretch that word and lemma share is the stem; before and after it, the same again.

    `spelt` is the lemma in the characters to write, and as long as it.
    """
    if word.startswith(lemma):
        return ("", word[len(lemma) :]), ("", ""), (STEM,)
    shared = SequenceMatcher(None, word, lemma, autojunk=False).get_matching_blocks()
    old, new, in_word, in_lemma = [], [], 0, 0
    for start, lemma_start, size in shared:  # the last is empty, at the ends of both
        old.append(word[in_word:start])
        new.append(spelt[in_lemma:lemma_start])
        in_word, in_lemma = start + size, lemma_start + size
    gaps = [size for _, _, size in shared[:-1]]
    if gaps:
        gaps[gaps.index(max(gaps))] = STEM
    return tuple(old), tuple(new), tuple(gaps)


def checked_edit(old: Any, new: Any, gaps: Any) -> Edit:
    check_strings(old, new)
    fits = len(old) == len(new) == len(gaps) + 1 and (not gaps or gaps.count(STEM) == 1)
    if not fits or not all(isinstance(gap, int) and 0 <= gap <= LONGEST_WORD for gap in gaps):
        raise ValueError("an edit script's pieces do not fit together")
    return tuple(old), tuple(new), tuple(gaps)


def spelt_lemma(spelling: Normalization, word: Word, edit: Edit, case: int) -> str:
    """The lemma in this case, and in the user's own characters as far as it copies the word's."""
    if case == AS_WRITTEN and edit == COPY:
        return word.form
    written = unicodedata.normalize("NFC", word.form)
    if len(written) != len(word.lower):  # it has invisible marks or ligatures
        written = spelling(written)
    if case != AS_WRITTEN:
        written = spelling.lower(written)
    lemma = apply(edit, word.lower, written if len(written) == len(word.lower) else word.lower) or word.form
    if case == TITLE:
        return _upper(lemma[0], spelling) + lemma[1:]
    return _upper(lemma, spelling) if case == UPPER else lemma


def _upper(text: str, spelling: Normalization) -> str:
    dotted = "I" in spelling.capitals  # where I is the capital of another letter than i
    return (text.replace("i", "İ") if dotted else text).upper()
