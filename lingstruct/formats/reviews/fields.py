"""Which of a record's fields hold the text, the rating and the sentences' labels."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from lingstruct.errors import InputError
from lingstruct.formats.rows import column_key

# In order of preference. Case, spaces and punctuation do not count.
TEXT_COLUMNS = (
    *("sentences", "text", "reviewtext", "reviewstext", "reviewbody", "reviewcontent", "review"),
    *("body", "content", "comment", "comments", "feedback"),
)
RATING_COLUMNS = (
    *("stars", "rating", "starrating", "reviewrating", "reviewsrating", "reviewstars", "overall"),
    *("overallrating", "reviewscore", "score", "star", "ratings"),
)
_LABELS = {"pos", "neg", "neu", "positive", "negative", "neutral", "mix", "mixed", "nr", "n/r", "_"}


def field(record: dict[str, Any], names: tuple[str, ...]) -> Any:
    """The value under the first of the names that the record has. A count of `sentences` is not a text."""
    for column in matching(tuple(record), names):
        if column_key(column) != "sentences" or isinstance(record[column], list) or len(names) == 1:
            return record[column]
    return None


@lru_cache(256)
def matching(columns: tuple[str, ...], names: tuple[str, ...]) -> list[str]:
    """The columns that go by these names, best first."""
    keys = [column_key(column) for column in columns]
    found = [column for name in names for column, key in zip(columns, keys, strict=True) if key == column_key(name)]
    return sorted(found, key=lambda column: column not in names) if len(names) == 1 else found


def sentence_labels(record: Mapping[str, Any]) -> list[Any] | None:
    """The field `labels`, unless it is the review's own, such as its topics."""
    labels = record.get("labels")
    if not isinstance(labels, list) or not labels:
        return None
    if isinstance(record.get("sentences"), list):
        return labels
    names = [item for label in labels for item in (label if isinstance(label, list) else str(label).split("|"))]
    return labels if None in labels or not _LABELS.isdisjoint(str(name).lower() for name in names) else None


def check_column(columns: Collection[str], names: tuple[str, ...], role: str, file_name: str) -> None:
    """Refuses columns among which none goes by these names."""
    if columns and not matching(tuple(columns), names):
        missing = f"no column {names[0]!r}" if len(names) == 1 else f"no {role} column"
        remedy = f"name it with `{role}_column`, as the header on the first line does"
        raise InputError(f"there is {missing} among {list_columns(columns)}; {remedy}", file_name)


def list_columns(columns: Collection[str]) -> str:
    return ", ".join(f"{column!r:.30}" for column in list(columns)[:20])
