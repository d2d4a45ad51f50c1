"""Edit scripts: how a word becomes its lemma, in a way that carries over to other words."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

STEM = 0  # a gap of any length
LONGEST_WORD = 64  # longer ones are addresses and the like, and are their own lemmas


@dataclass(frozen=True)
class Edit:
    """Each `old` piece becomes the `new` one. Between the pieces, `gaps` characters are copied.

    `Edit(("ge", "t"), ("", "en"), (STEM,))` makes machen of gemacht.
    """

    old: tuple[str, ...]
    new: tuple[str, ...]
    gaps: tuple[int, ...]

    def __post_init__(self) -> None:
        fits = len(self.old) == len(self.new) == len(self.gaps) + 1 and self.gaps.count(STEM) <= 1
        if not fits or not all(isinstance(gap, int) and 0 <= gap <= LONGEST_WORD for gap in self.gaps):
            raise ValueError("an edit script's pieces do not fit together")

    @cached_property
    def _match(self) -> Callable[[str], re.Match[str] | None]:
        gaps = ["(.+)" if gap == STEM else f"(.{{{gap}}})" for gap in self.gaps]
        pattern = "".join(re.escape(old) + gap for old, gap in zip(self.old, [*gaps, ""], strict=True))
        return re.compile(pattern, re.DOTALL).fullmatch

    def apply(self, word: str, written: str | None = None) -> str | None:
        """The lemma, if the word fits. What is copied comes from `written`, the same letters in another spelling."""
        written = word if written is None else written
        if self.gaps == (STEM,):
            (prefix, suffix), end = self.old, len(word) - len(self.old[1])
            fits = end > len(prefix) and word.startswith(prefix) and word.endswith(suffix)
            return self.new[0] + written[len(prefix) : end] + self.new[1] if fits else None
        if (match := self._match(word)) is None:
            return None
        copies = (written[match.start(gap) : match.end(gap)] + new for gap, new in enumerate(self.new[1:], 1))
        return self.new[0] + "".join(copies)


COPY = Edit(("", ""), ("", ""), (STEM,))


@lru_cache(2**16)  # cross-validation asks for each pair several times
def edit_between(word: str, lemma: str, spelt: str) -> Edit:
    """The longest stretch that word and lemma share is the stem; before and after it, the same again.

    `spelt` is the lemma in the characters to write, and as long as it.
    """
    if word == lemma:
        return COPY
    if word.startswith(lemma):
        return Edit(("", word[len(lemma) :]), ("", ""), (STEM,))
    shared = SequenceMatcher(None, word, lemma, autojunk=False).get_matching_blocks()
    old, new, in_word, in_lemma = [], [], 0, 0
    for start, lemma_start, size in shared:  # the last is empty, at the ends of both
        old.append(word[in_word:start])
        new.append(spelt[in_lemma:lemma_start])
        in_word, in_lemma = start + size, lemma_start + size
    gaps = [size for _, _, size in shared[:-1]]
    if gaps:
        gaps[gaps.index(max(gaps))] = STEM
    return Edit(tuple(old), tuple(new), tuple(gaps))
