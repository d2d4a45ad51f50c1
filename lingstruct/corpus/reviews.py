"""Reviews: texts cut into sentences, with a rating for the whole and perhaps labels for the sentences."""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
import regex

from lingstruct.arrays import Bools, Floats, Ints, any_per_piece, offsets_of, ranges
from lingstruct.corpus.column import Column, Label, Labels
from lingstruct.errors import InputError
from lingstruct.text import cuts
from lingstruct.text.rules import MIXED

Scale = tuple[float, float]

SENTIMENTS = ("POS", "NEG", "NEU")
POS, NEG, NEU = range(3)
STARS = (1.0, 5.0)

_LABELS = {
    **dict.fromkeys(["pos", "positive"], "POS"),
    **dict.fromkeys(["neg", "negative"], "NEG"),
    **dict.fromkeys(["neu", "neutral", "mix", "mixed", "nr", "n/r"], "NEU"),
}
_RATING = regex.compile(
    r"(?P<value>[-+]?\d+(?:[.,]\d+)?)(?:\s*(?:/|(?:\p{L}+ ){1,2})\s*(?P<top>\d+))?(?:\s*[\p{L}★]{1,12})?"
)
_NO_RATING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none", r"\n"}
# Web forms leave <br> in the text. A line break ends a sentence unless the next line goes on in lower case.
_BREAK = regex.compile(r"<(?i:br) ?/?>|\n(?![ \t]*+\p{Ll})")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]\p{M}*")
_SURROGATE = regex.compile("[\ud800-\udfff]")


class Review(NamedTuple):
    """One checked review. `rating` is NaN if there is none; `record` is all that its file said of it."""

    sentences: list[str]
    rating: float
    labels: list[Label]
    record: Mapping[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Reviews:
    """Reviews end to end. They are never changed in place.

    Attributes:
        sentences: the text of all sentences.
        offsets: (reviews + 1,) the first sentence of each review, then the number of sentences.
        words, word_offsets: the words of all sentences, and where each sentence starts among them.
        ratings: (reviews,) NaN where there is none.
        labels: each sentence's possible sentiments.
        records: each review's fields in its file.
        scale: the lowest and the highest rating.
        probabilities, review_probabilities: a model's probabilities of POS, NEG and NEU for each sentence
            and for each review.
    """

    sentences: list[str]
    offsets: Ints
    words: Column[str]
    word_offsets: Ints
    ratings: Floats
    labels: Labels
    records: list[Mapping[str, Any]]
    scale: Scale = STARS
    language: str | None = None
    origins: tuple[Mapping[str, Any], ...] = ()
    probabilities: Floats | None = None
    review_probabilities: Floats | None = None

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str | Sequence[str]],
        ratings: Iterable[float | str | None] | None = None,
        labels: Iterable[Sequence[Label] | None] | None = None,
        *,
        scale: Scale = STARS,
        language: str | None = None,
        segmenter: cuts.Segmenting | None = None,
    ) -> Self:
        """From a string or a list of sentences for each review. A rating or a label may be None."""
        if isinstance(texts, str):
            raise TypeError("texts must be a list with an item for each review; got a plain string")
        texts, scale = list(texts), checked_scale(scale)
        columns = [[None] * len(texts) if given is None else list(given) for given in (ratings, labels)]
        for name, column in zip(["ratings", "lists of labels"], columns, strict=True):
            if len(column) != len(texts):
                raise ValueError(f"there are {len(texts)} reviews but {len(column)} {name}")
        reviews = []
        for number, (text, rating, given) in enumerate(zip(texts, *columns, strict=True)):
            try:
                review = parse_review(text, rating, given, scale, language, segmenter)
            except InputError as error:
                raise InputError(f"review {number}: {error}") from None
            record = {"text": text} if isinstance(text, str) else {}
            stars = {} if math.isnan(review.rating) else {"stars": review.rating}
            reviews.append(review._replace(record=record | stars))
        return cls.of(reviews, scale, language, segmenter)

    @classmethod
    def of(
        cls, reviews: Sequence[Review], scale: Scale, language: str | None, segmenter: cuts.Segmenting | None = None
    ) -> Self:
        from lingstruct.corpus.raw import parse_lines

        sentences = [sentence for review in reviews for sentence in review.sentences]
        lines = "".join(map(_as_line, sentences))
        corpus = parse_lines(lines, language=_hint(language, segmenter), segmenter=segmenter)
        return cls(
            sentences,
            offsets_of(np.array([len(review.sentences) for review in reviews], np.int64)),
            corpus.forms,
            corpus.offsets,
            np.array([review.rating for review in reviews], float),
            Labels.from_labels(label for review in reviews for label in review.labels),
            [review.record for review in reviews],
            scale,
            language,
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """The parts' reviews in order, without any probabilities."""
        if len({part.scale for part in parts}) != 1:
            raise ValueError("only reviews on one rating scale can be joined")
        return cls(
            [sentence for part in parts for sentence in part.sentences],
            offsets_of(np.concatenate([part.lengths for part in parts])),
            Column.concatenate([part.words for part in parts]),
            offsets_of(np.concatenate([np.diff(part.word_offsets) for part in parts])),
            np.concatenate([part.ratings for part in parts]),
            Labels.concatenate([part.labels for part in parts]),
            [record for part in parts for record in part.records],
            parts[0].scale,
            parts[0].language,
            tuple(origin for part in parts for origin in part.origins),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<{len(self):,} reviews of {len(self.sentences):,} sentences>"

    @cached_property
    def lengths(self) -> Ints:
        """Each review's number of sentences."""
        return np.diff(self.offsets)

    @cached_property
    def classes(self) -> Ints:
        """Each rating as an index into POS, NEG, NEU, or -1. The middle fifth of the scale is neutral."""
        low, high = self.scale
        fifths = np.round(5 * (self.ratings - low) / (high - low), 6)
        return np.select([fifths > 3, fifths < 2, fifths >= 2], [POS, NEG, NEU], -1)

    @cached_property
    def labelled(self) -> Bools:
        """Whether any sentence of each review has a label."""
        return any_per_piece(self.labels.known(), self.offsets)

    def split(self, per_sentence: Any) -> list[Any]:
        """Cuts a list or array with an item for each sentence into one for each review."""
        return [per_sentence[start:end] for start, end in pairwise(self.offsets.tolist())]

    def replace(self, **fields: Any) -> Self:
        return dataclasses.replace(self, **fields)

    def without_ratings(self) -> Self:
        return self.replace(ratings=np.full(len(self), np.nan))

    def select(self, reviews: Ints) -> Self:
        """These reviews, in this order."""
        reviews = np.arange(len(self))[reviews]
        sentences = ranges(self.offsets[reviews], self.lengths[reviews])
        starts, ends = (self.word_offsets[self.offsets[reviews + side]] for side in (0, 1))
        return self.replace(
            sentences=[self.sentences[sentence] for sentence in sentences.tolist()],
            offsets=offsets_of(self.lengths[reviews]),
            words=self.words.take(ranges(starts, ends - starts)),
            word_offsets=offsets_of(np.diff(self.word_offsets)[sentences]),
            ratings=self.ratings[reviews],
            labels=self.labels.take(sentences),
            records=[self.records[review] for review in reviews.tolist()],
            probabilities=_take(self.probabilities, sentences),
            review_probabilities=_take(self.review_probabilities, reviews),
        )


def checked_scale(scale: Sequence[float]) -> Scale:
    if len(scale) == 2 and all(isinstance(end, Real) for end in scale) and -math.inf < scale[0] < scale[1] < math.inf:
        return float(scale[0]), float(scale[1])
    raise ValueError(f"the scale must be the lowest and then the highest rating, such as 1 and 10; got {scale}")


def parse_review(
    text: Any, rating: Any, labels: Any, scale: Scale, language: str | None, segmenter: cuts.Segmenting | None = None
) -> Review:
    """Checks what a user gave. The errors that it raises name no place."""
    if isinstance(text, str):
        sentences = split_sentences(_encodable(text), language, segmenter)
    elif isinstance(text, list | tuple | np.ndarray) and all(isinstance(item, str) for item in text):
        sentences = list(map(_encodable, text))
    elif text is None or text != text:  # pandas has NaN for an empty cell
        sentences = []
    else:
        raise InputError(f"the text is {text!r:.40}; give a string or a list of sentences")
    if isinstance(labels, str):
        raise InputError(f"the labels are {labels!r:.40}; give a list with one for each sentence")
    if labels is None or not len(labels):
        return Review(sentences, _rating(rating, scale), [None] * len(sentences), {})
    if len(labels) != len(sentences):
        raise InputError(
            f"there are {len(sentences)} sentences but {len(labels)} labels; list the sentences, and give "
            "each a label or null"
        )
    return Review(sentences, _rating(rating, scale), list(map(_label, labels)), {})


def with_breaks_as_paragraphs(text: str) -> str:
    """Each break that ends a sentence of a review becomes one of paragraphs, and no character moves."""
    return _BREAK.sub(lambda match: "\u2029".ljust(len(match[0])), text)


def split_sentences(text: str, language: str | None, segmenter: cuts.Segmenting | None = None) -> list[str]:
    paragraphs = "\n\n".join(" ".join(piece.split()) for piece in _BREAK.split(text))
    return cuts.split_sentences(paragraphs, _hint(language, segmenter), segmenter)


def _hint(language: str | None, segmenter: cuts.Segmenting | None) -> str | None:
    """A sentiment model's default negation words are English, and include the clitic n't."""
    return MIXED if language is None and segmenter is None else language


def _rating(given: Any, scale: Scale) -> float:
    written = str(given).strip()
    if written.lower() in _NO_RATING or written == "<NA>":
        return math.nan
    match = _RATING.fullmatch(str(int(given)) if isinstance(given, bool) else written[:99])
    if not match:
        raise InputError(f"the rating {written!r:.40} is not a number; correct it, or name a `rating_column`")
    value, (low, high) = float(match["value"].replace(",", ".")), scale
    if not low <= value <= high or float(match["top"] or high) != high:
        raise InputError(
            f"the rating {written:.40} is outside the scale of {low:g} to {high:g}; correct it, or give the "
            "lowest and highest rating with `scale`"
        )
    return value


def _label(given: Any) -> Label:
    if given is None or given in ("", "_"):
        return None
    names = given.split("|") if isinstance(given, str) else given
    try:
        return {_LABELS[name.strip().lower()] for name in names}
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{given!r:.40} is no sentence label; use POS, NEG, NEU or null") from None


def _encodable(text: str) -> str:
    """Exports that cut a text short leave half an emoji at its end."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _as_line(sentence: str) -> str:
    """In scripts without spaces each character is a word, so that pairs of words find the real ones."""
    line = sentence.replace("\n", " ") + "\n"
    return line if line.isascii() else _UNSPACED.sub(r" \g<0> ", line)


def _take(array: Floats | None, rows: Ints) -> Floats | None:
    return None if array is None else array[rows]
