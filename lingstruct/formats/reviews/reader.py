"""Makes reviews of records."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from lingstruct.arrays import Floats
from lingstruct.corpus.reviews import SENTIMENTS, STARS, Reviews, checked_scale, parse_review
from lingstruct.errors import InputError
from lingstruct.formats.format import Reading
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.reviews.fields import RATING_COLUMNS, TEXT_COLUMNS, check_column, field, sentence_labels
from lingstruct.formats.reviews.layouts import records_of

_MOST_AT_ONCE = 1 << 20  # characters


def pieces(file: InputFile, reading: Reading) -> Iterator[Callable[[], Reviews]]:
    texts = TEXT_COLUMNS if reading.text_column is None else (reading.text_column,)
    batch: list[tuple[int, dict[str, Any]]] = []
    size, columns = 0, dict[str, None]()

    def piece() -> Callable[[], Reviews]:
        check_column(columns, texts, "text", file.name)
        if reading.rating_column is not None:
            check_column(columns, (reading.rating_column,), "rating", file.name)
        return partial(_reviews, batch, texts, reading, file.name)

    for line, record in records_of(file, reading, texts):
        if size >= min(file.block_size, _MOST_AT_ONCE):
            yield piece()
            batch, size = [], 0
        batch.append((line, record))
        columns |= dict.fromkeys(record)
        size += 100 + sum(len(str(value)) for value in record.values())
    yield piece()


def _reviews(records: list[tuple[int, dict[str, Any]]], texts: tuple[str, ...], reading: Reading, name: str) -> Reviews:
    scale = checked_scale(reading.scale or STARS)
    ratings = RATING_COLUMNS if reading.rating_column is None else (reading.rating_column,)
    reviews = []
    for line, record in records:
        text = field(record, texts)
        try:
            review = parse_review(
                str(text) if isinstance(text, int | float) and text == text else text,
                field(record, ratings) if reading.ratings else None,
                sentence_labels(record),
                scale,
                reading.language,
                reading.segmenter,
            )
        except InputError as error:
            raise InputError(str(error), name, line) from None
        reviews.append(review._replace(record=record))
    return Reviews.of(reviews, scale, reading.language, reading.segmenter)


def joined(parts: Sequence[Reviews]) -> Reviews:
    """The parts as one, with the probabilities that their records hold."""
    reviews = Reviews.concatenate(parts)
    return reviews.replace(probabilities=_written_probabilities(reviews))


def _written_probabilities(reviews: Reviews) -> Floats | None:
    """Those that `annotate` wrote, if every sentence has them."""
    try:
        rows = [[row[name] for name in SENTIMENTS] for it in reviews.records for row in it["probabilities"]]
        return np.array(rows, np.float32).reshape(len(reviews.sentences), len(SENTIMENTS)).clip(0, 1)
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
