"""Polarity lexicons: how positive or negative a word is, out of context."""

import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from lingstruct.errors import InputError, InputWarning
from lingstruct.formats.input_file import InputFile
from lingstruct.resources.tables import WORD_COLUMNS, table_rows
from lingstruct.runtime.atomic import PathLike
from lingstruct.text.normalize import normalize

_NAMED = {"positive": 1.0, "pos": 1.0, "negative": -1.0, "neg": -1.0, "neutral": 0.0, "neu": 0.0, "both": 0.0}
_EMOTIONS = ("anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust")  # NRC's other rows
_MPQA = re.compile(r"(?=.*\bword1=(?P<word>\S+))(?=.*\bpriorpolarity=(?:weak|strong)?(?P<score>\w+))")
_NUMBER = re.compile(r"[-+−]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[-+]?\d+)?", re.IGNORECASE)
_UNDELIMITED = re.compile(r"(.{1,200}?)[,; ] *(\S+)")
_SPLIT_AT_DECIMAL_COMMA = re.compile(r"[^\t]+ [-+−]?\d\t\d+")

_WORDS = (*WORD_COLUMNS, "englishword")
_FLAGGED = _WORDS, ("sentiment", "emotion", "affect", "category", "polarity"), ("association", "flag", "value")
_TWO_SCORES = _WORDS, ("positive", "posscore"), ("negative", "negscore")
_ONE_SCORE = _WORDS, ("score", "polarity", "sentiment", "valence", "value", "weight", "label")
_LAYOUTS = _FLAGGED, _TWO_SCORES, _ONE_SCORE


@dataclass(frozen=True, repr=False)
class PolarityLexicon:
    """`scores` is above zero for a positive word and below zero for a negative one. Case does not count."""

    scores: dict[str, float]

    @classmethod
    def read(cls, path: PathLike, *, encoding: str | None = None) -> Self:
        """Reads a table of words and scores, NRC's word-level lexicon or MPQA's subjectivity lexicon.

        MPQA's strongly subjective words score 1 or -1, the others half of that. A word that is listed more
        than once gets the mean of its scores.
        """
        file = InputFile.open(path, encoding)
        found: defaultdict[str, list[float]] = defaultdict(list)
        for word, score in _scored_words(file):
            found[normalize.lower(normalize(word))].append(score)
        if not found:
            raise InputError("the file lists no words; write a line word<TAB>score for each", file.name)
        scores = {word: fmean(listed) for word, listed in found.items()}
        if min(scores.values()) >= 0 and len(set(scores.values())) > 4:
            remedy = "subtract the middle of their scale, so that negative words are below 0"
            raise InputError(f"its scores are graded, but none is negative; {remedy}", file.name)
        return cls(scores)

    def __or__(self, other: "PolarityLexicon") -> Self:
        """A word that both list gets the mean of its scores."""
        if not isinstance(other, PolarityLexicon):
            return NotImplemented
        shared = {word: (self.scores[word] + score) / 2 for word, score in other.scores.items() if word in self.scores}
        return type(self)(self.scores | other.scores | shared)

    def polarities(self) -> dict[str, str]:
        """POS or NEG for each word that is either."""
        return {word: "POS" if score > 0 else "NEG" for word, score in self.scores.items() if score}

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        return f"<PolarityLexicon of {len(self):,} words>"


def _scored_words(file: InputFile) -> Iterator[tuple[str, float]]:
    layout, rows = table_rows(file, *_LAYOUTS)
    may_be_header = layout is None
    for line, cells in rows:
        text = " ".join(cells)
        if entry := _MPQA.match(text):
            cells = [entry["word"], entry["score"], "0.5" if "type=weaksubj" in text else "1"]
        elif _SPLIT_AT_DECIMAL_COMMA.fullmatch("\t".join(cells)) and "\t" not in "".join(file.head):
            cells = ",".join(cells).rsplit(maxsplit=1)
        elif len(cells) == 1 and (entry := _UNDELIMITED.fullmatch(text)):
            cells = list(entry.groups())
        word, first, second = [*cells, "", ""][:3]
        if layout is not None and _LAYOUTS[layout] is _TWO_SCORES:
            score = _number(first) - _number(second)
        elif first.lower() in _EMOTIONS or (first.lower() in _NAMED and _number(second) == 0):
            may_be_header = False
            continue  # NRC lists every word with every label, and flags those that apply
        elif first.lower() in _NAMED:
            score = _NAMED[first.lower()] * (abs(_number(second)) if _NUMBER.fullmatch(second) else 1)
        else:
            score = _number(first)
        if word and math.isfinite(score):
            yield word, score
        elif not may_be_header:
            message = f"cannot read {text[:60]!r}; write a word, a tab and a score such as -0.5"
            raise InputError(message, file.name, line)
        else:
            warnings.warn(f"{file.name}: took line {line} for a header, as it has no score", InputWarning, stacklevel=3)
        may_be_header = False


def _number(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-")) if _NUMBER.fullmatch(cell) else math.nan
