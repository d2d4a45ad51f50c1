"""Reads exports of reviews: finds their layout, and the columns that hold the text and the rating."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from lingstruct.arrays import Floats
from lingstruct.corpus.reviews import SENTIMENTS, STARS, Review, Reviews, Scale, checked_scale, parse_review
from lingstruct.errors import InputError
from lingstruct.formats import review_records as layouts
from lingstruct.runtime import progress
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import name_of, read_blocks, suffix_of

# In order of preference. Case, spaces and punctuation do not count.
TEXT_COLUMNS = (
    *("sentences", "text", "reviewtext", "reviewstext", "reviewbody", "reviewcontent", "review"),
    *("body", "content", "comment", "comments", "feedback"),
)
RATING_COLUMNS = (
    *("stars", "rating", "starrating", "reviewrating", "reviewsrating", "reviewstars", "overall"),
    *("overallrating", "reviewscore", "score", "star", "ratings"),
)

_SENTENCES_AT_ONCE = 20_000


def read_reviews(
    path: PathLike,
    *,
    text_column: str | None = None,
    rating_column: str | None = None,
    scale: Scale = STARS,
    format: str | None = None,
    encoding: str | None = None,
    language: str | None = None,
) -> Reviews:
    """Reads CSV, TSV, JSON Lines, a JSON array or sentence-labelled text, plain or compressed.

    Args:
        text_column, rating_column: the name of a column or JSON key. The usual names are found without.
        scale: the lowest and the highest rating.
        format: `reviews` for the layouts above whatever the suffix, `lines` for an unrated review on each
            line, or `text` for one in each paragraph.
        language: a code such as `en`, as a hint for cutting the text into sentences and words.
    """
    digest = hashlib.sha256()

    def blocks() -> Iterator[str]:
        for block in read_blocks(path, encoding):
            digest.update(block.encode())
            yield block

    with progress.task(f"Reading {name_of(path)}"):
        pieces = _pieces(blocks(), path, text_column, rating_column, scale, format, language)
        reviews = Reviews.concatenate(list(pieces))
    origin = {"file": Path(name_of(path)).name, "reviews": len(reviews), "sha256": digest.hexdigest()}
    return reviews.replace(origins=(origin,), probabilities=_written_probabilities(reviews))


def _written_probabilities(reviews: Reviews) -> Floats | None:
    """Those that `annotate` wrote, if every sentence has them."""
    try:
        rows = [[row[name] for name in SENTIMENTS] for it in reviews.records for row in it["probabilities"]]
        return np.array(rows, np.float32).reshape(len(reviews.sentences), len(SENTIMENTS)).clip(0, 1)
    except (KeyError, TypeError, ValueError, OverflowError):
        return None


def stream_reviews(
    path: PathLike,
    *,
    text_column: str | None = None,
    rating_column: str | None = None,
    scale: Scale = STARS,
    format: str | None = None,
    encoding: str | None = None,
    language: str | None = None,
    ratings: bool = True,
) -> Iterator[Reviews]:
    """Like `read_reviews`, a few reviews at a time. Without `ratings`, they are not even looked at."""
    blocks = read_blocks(path, encoding)
    return _pieces(blocks, path, text_column, rating_column, scale, format, language, ratings)


def holds_reviews(path: PathLike, encoding: str | None = None) -> bool:
    """Whether a file begins as reviews with labelled sentences do."""
    head = next(read_blocks(path, encoding), "")
    return layouts.is_annotated(head) or (layouts.is_json(head) and '"sentences"' in head.lstrip().partition("\n")[0])


def _pieces(
    blocks: Iterator[str],
    path: PathLike,
    text_column: str | None,
    rating_column: str | None,
    scale: Scale,
    format: str | None,
    language: str | None,
    ratings: bool = True,
) -> Iterator[Reviews]:
    name, scale, first = name_of(path), checked_scale(scale), next(blocks, "")
    texts = TEXT_COLUMNS if text_column is None else (text_column,)
    rating_names = RATING_COLUMNS if rating_column is None else (rating_column,)
    is_table = bool(text_column or rating_column) or suffix_of(path) in (".csv", ".tsv")
    parse = _layout(first[: 1 << 16], suffix_of(path), format, is_table, texts)
    lines = (line for block in chain([first], blocks) for line in block[:-1].split("\n"))

    piece: list[Review] = []
    size, seen = 0, dict[str, None]()
    for number, record in parse(lines, name):
        seen |= dict.fromkeys(record)
        text, labels = _field(record, texts), record.get("labels")
        try:
            review = parse_review(
                str(text) if isinstance(text, int | float) and text == text else text,
                _field(record, rating_names) if ratings else None,
                labels if isinstance(labels, list) else None,
                scale,
                language,
            )
        except InputError as error:
            raise InputError(str(error), name, number) from None
        piece.append(review._replace(record=record))
        size += len(review.sentences) + 1
        if size >= _SENTENCES_AT_ONCE:
            _check_columns(seen, texts, rating_column, name)
            yield Reviews.of(piece, scale, language)
            piece, size = [], 0
    _check_columns(seen, texts, rating_column, name)
    yield Reviews.of(piece, scale, language)


def _layout(
    head: str, suffix: str, format: str | None, is_table: bool, texts: tuple[str, ...]
) -> Callable[[Iterable[str], str], layouts.Records]:
    def names_text(column: str) -> bool:
        return bool(_matching((column,), texts))

    if format in ("lines", "text"):
        return layouts.line_records if format == "lines" else layouts.paragraph_records
    if format not in (None, "reviews"):
        raise InputError(f"a sentiment model cannot read {format}; give --format reviews, lines or text")
    if layouts.is_json(head) or suffix in (".jsonl", ".json", ".ndjson"):
        return layouts.json_records
    if layouts.is_annotated(head):
        return layouts.annotated_records
    _, header = layouts.table_header(head.lstrip().partition("\n")[0], names_text)
    if format or is_table or (len(header) > 1 and any(map(names_text, header))):
        return partial(layouts.table_records, names_text=names_text)
    if suffix in (".conllu", ".conll"):
        raise InputError(f"a sentiment model reads reviews, not {suffix} files; see --format")
    return layouts.paragraph_records


def _field(record: dict[str, Any], names: tuple[str, ...]) -> Any:
    """The value under the first of the names that the record has. A count of `sentences` is not a text."""
    for column in _matching(tuple(record), names):
        if _simplified(column) != "sentences" or isinstance(record[column], list) or len(names) == 1:
            return record[column]
    return None


@lru_cache(256)
def _matching(columns: tuple[str, ...], names: tuple[str, ...]) -> list[str]:
    """The columns that go by these names, best first."""
    found = [column for name in names for column in columns if _simplified(column) == _simplified(name)]
    return sorted(found, key=lambda column: column not in names) if len(names) == 1 else found


@lru_cache(256)
def _simplified(column: str) -> str:
    return re.sub(r"[\W_]", "", column.casefold()) or column


def _check_columns(seen: Iterable[str], texts: tuple[str, ...], rating: str | None, name: str) -> None:
    columns = tuple(seen)
    for option, names in ("text", texts), ("rating", () if rating is None else (rating,)):
        if columns and names and not _matching(columns, names):
            missing = f"no column {names[0]!r}" if len(names) == 1 else f"no {option} column"
            raise InputError(
                f"there is {missing} among {list_columns(columns)}; name it with --{option}-column, as the "
                "header on the first line does",
                name,
            )


def list_columns(columns: Iterable[str]) -> str:
    return ", ".join(f"{column!r:.30}" for column in list(columns)[:20])
