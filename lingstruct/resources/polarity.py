"""Polarity lexicons: how positive or negative a word is, out of context."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from lingstruct.errors import InputError
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import name_of, read_lines
from lingstruct.text.normalize import normalize

_NAMED = {"positive": 1.0, "pos": 1.0, "negative": -1.0, "neg": -1.0, "neutral": 0.0, "neu": 0.0, "both": 0.0}
_MPQA = re.compile(r"(?=.*\bword1=(?P<word>\S+))(?=.*\bpriorpolarity=(?:weak|strong)?(?P<score>\w+))")
_SCORE = r'"?(?P<score>[-+−]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[-+]?\d+)?|' + "|".join(_NAMED) + ')"?'
# Only a tab may lead on to further columns, as in VADER's lexicon.
_ENTRIES = [
    re.compile(rf"(?P<word>[^\t]+)\t *{_SCORE} *(?:\t.*)?", re.IGNORECASE),
    re.compile(rf"(?P<word>.{{1,200}}?)[,; ] *{_SCORE}", re.IGNORECASE),
]


@dataclass(frozen=True, repr=False)
class PolarityLexicon:
    """`scores` is above zero for a positive word and below zero for a negative one. Case does not count."""

    scores: dict[str, float]

    @classmethod
    def read(cls, path: PathLike, *, encoding: str | None = None) -> Self:
        """Reads the MPQA subjectivity lexicon's format, or a word and a score on each line.

        MPQA's strongly subjective words score 1 or -1, the others half of that. A word that is listed more
        than once gets the mean of its scores.
        """
        found: defaultdict[str, list[float]] = defaultdict(list)
        may_be_header = True
        for number, line in enumerate(read_lines(path, encoding), 1):
            if not (line := line.strip()) or line.startswith(("# ", ";;")) or line == "#":
                continue
            entry = _MPQA.match(line) or _ENTRIES["\t" not in line].fullmatch(line)
            score = _number(entry["score"]) if entry else math.nan
            if entry and math.isfinite(score):
                word = entry["word"].strip()
                word = word[1:-1] if len(word) > 2 and word[0] == word[-1] == '"' else word
                found[normalize(word).lower()].append(score / 2 if "type=weaksubj" in line else score)
            elif not may_be_header:
                message = f"cannot read {line[:60]!r}; write a word, a tab and a score such as -0.5"
                raise InputError(message, name_of(path), number)
            may_be_header = False
        if not found:
            raise InputError("the file lists no words; write a line word<TAB>score for each", name_of(path))
        return cls({word: fmean(scores) for word, scores in found.items()})

    def polarities(self) -> dict[str, str]:
        """POS or NEG for each word that is either."""
        return {word: "POS" if score > 0 else "NEG" for word, score in self.scores.items() if score}

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        return f"<PolarityLexicon of {len(self):,} words>"


def _number(score: str) -> float:
    try:
        return float(score.replace(",", ".").replace("−", "-"))
    except ValueError:
        return _NAMED.get(score.lower(), math.nan)
