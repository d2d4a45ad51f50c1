"""Writes reviews as JSON Lines: each one's own fields, and then what was predicted."""

import json

import numpy as np

from lingstruct.corpus.reviews import SENTIMENTS, Reviews
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import writing


def write_reviews(reviews: Reviews, path: PathLike) -> None:
    with writing(path) as write:
        write(render_reviews(reviews))


def render_reviews(reviews: Reviews) -> bytes:
    labels = reviews.labels.map(lambda names: "|".join(sorted(names)) or None).tolist()
    fields = {"sentences": reviews.split(reviews.sentences), "labels": reviews.split(labels)}
    if reviews.probabilities is not None:
        fields["probabilities"] = reviews.split(_named(reviews.probabilities))
    if reviews.review_probabilities is not None:
        fields["review_probabilities"] = _named(reviews.review_probabilities)
    records = (
        {**record, **dict(zip(fields, values, strict=True))}
        for record, *values in zip(reviews.records, *fields.values(), strict=True)
    )
    # Half an emoji in a field cannot be encoded, but its escape is JSON again.
    return "".join(json.dumps(it, ensure_ascii=False) + "\n" for it in records).encode(errors="backslashreplace")


def _named(rows: np.ndarray) -> list[dict[str, float]]:
    return [dict(zip(SENTIMENTS, row, strict=True)) for row in rows.astype(float).round(4).tolist()]
