"""Writes reviews as JSON Lines: each one's own fields, and then what was predicted."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lingstruct.corpus.reviews import SENTIMENTS, Reviews
from lingstruct.formats.format import Written
from lingstruct.formats.json_values import json_line
from lingstruct.formats.reviews.fields import sentence_labels


def compose(reviews: Reviews) -> Written:
    labels = reviews.labels.map(lambda names: "|".join(sorted(names)) or None).tolist()
    fields = {"sentences": reviews.split(reviews.sentences), "labels": reviews.split(labels)}
    if reviews.probabilities is not None:
        fields["probabilities"] = reviews.split(_named(reviews.probabilities))
    if reviews.review_probabilities is not None:
        fields["review_probabilities"] = _named(reviews.review_probabilities)
    records = (
        _merged(record, dict(zip(fields, values, strict=True)))
        for record, *values in zip(reviews.records, *fields.values(), strict=True)
    )
    return Written(b"".join(map(json_line, records)))


def _merged(record: Mapping[str, Any], predicted: dict[str, Any]) -> dict[str, Any]:
    """A field of the review's own that has the name of one of ours gets `input_` before its name."""
    merged = {}
    for name, value in record.items():
        if name in predicted and not _is_ours(name, record, predicted):
            while name in record:
                name = f"input_{name}"
        merged[name] = value
    return merged | predicted


def _is_ours(name: str, record: Mapping[str, Any], predicted: dict[str, Any]) -> bool:
    value = record[name]
    if name == "sentences":
        return bool(value == predicted[name])
    if name == "labels":
        return sentence_labels(record) is not None or (not value and isinstance(record.get("sentences"), list))
    rows = value if isinstance(value, list) else [value]
    return all(isinstance(row, dict) and row.keys() == set(SENTIMENTS) for row in rows)


def _named(rows: np.ndarray) -> list[dict[str, float]]:
    return [dict(zip(SENTIMENTS, row, strict=True)) for row in rows.astype(float).round(4).tolist()]
