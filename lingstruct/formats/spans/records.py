"""A record's text and marked spans, whichever tool wrote it."""

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from lingstruct.errors import InputError
from lingstruct.formats.spans import label_studio

Entity = tuple[int, int, str]

_KEYS = ("spans", "entities", "ents", "label", "labels", "predicted_spans")
_BINARY_VIEWS = ("ner", "classification", "spans")  # Prodigy's, which ask only whether the spans shown are right


class Mark(NamedTuple):
    """A span as the file has it, in the file's unit. `text` is what the file says that it covers."""

    start: int
    end: int
    label: str
    text: str | None
    given: Any


@dataclass(frozen=True, eq=False)
class Record:
    """One text.

    Attributes:
        place: what messages call it.
        key: where its spans are, or would go; None in a task of Label Studio.
        is_complete: whether the words outside the spans are known to be in no entity.
        unit: what the offsets of `marks` count.
        entities: the marks in Python's characters, once the unit is settled.
    """

    given: dict[str, Any]
    place: str
    text: str
    key: str | None
    marks: list[Mark]
    is_complete: bool
    unit: str = "characters"
    entities: tuple[Entity, ...] = ()

    @property
    def is_from_browser(self) -> bool:
        """Whether it has the shape of doccano or Label Studio, whose offsets JavaScript has counted."""
        return (
            self.key in (None, "label", "labels")
            or any(isinstance(mark.given, dict) and "start_offset" in mark.given for mark in self.marks)
            or (self.key == "entities" and "relations" in self.given)
        )

    def outermost(self) -> list[Entity]:
        """The entities that tags can hold: none that is blank, or overlaps an earlier or longer one."""
        found: list[Entity] = []
        for start, end, label in sorted(set(self.entities), key=lambda span: (span[0], -span[1], span[2])):
            if self.text[start:end].strip() and (not found or found[-1][1] <= start):
                found.append((start, end, label))
        return found

    def trimmed(self, entity: Entity) -> Entity:
        """Without the spaces that a mouse caught at its ends."""
        start, end, label = entity
        text = self.text[start:end]
        return end - len(text.lstrip()), start + len(text.rstrip()), label


def parse_record(given: Any, place: str) -> Record:
    match given:
        case [str(text), dict(fields)]:
            given = {"text": text, **fields}
        case {"text": str(text)} | {"data": str(text)}:
            pass
        case {"data": dict(data)} if (found := label_studio.text_of(data)) is not None:
            text = found
        case _:
            raise InputError('the record has no text; put it under the key "text"', place)
    if re.search("[\0\ud800-\udfff]", text):
        raise InputError("the text holds a NUL or half of a surrogate pair; remove it", place)
    keys = [key for key in _KEYS if _could_be_spans(given.get(key))]
    if not keys and (label_studio.is_task(given) or isinstance(given.get("annotations"), list)):
        spans = label_studio.spans_of(given)
        return Record(given, place, text, None, [_mark(span, place) for span in spans or []], spans is not None)
    free = [key for key in _KEYS if key not in given]
    key = next((key for key in keys if given[key]), [*keys, *free, "spans"][0])
    spans = given[key] if keys and not is_refused(given) else []
    is_binary = given.get("_view_id") in _BINARY_VIEWS or (
        "_view_id" not in given and any(isinstance(span, dict) and "answer" in span for span in spans)
    )
    is_complete = (bool(keys) or "answer" in given) and not is_refused(given) and not is_binary
    return Record(given, place, text, key, [_mark(it, place) for it in spans if not is_refused(it)], is_complete)


def is_refused(judged: Any) -> bool:
    """Whether Prodigy's annotator rejected or ignored a record or a span."""
    return isinstance(judged, dict) and judged.get("answer", "accept") != "accept"


def _could_be_spans(value: Any) -> bool:
    """A list of strings holds the classes of the whole text."""
    return isinstance(value, list) and not (value and all(isinstance(item, str) for item in value))


def _mark(span: Any, place: str) -> Mark:
    match span:
        case (
            [int(start), int(end), str(label)]
            | {"start": int(start), "end": int(end), "label": str(label)}
            | {"start": int(start), "end": int(end), "labels": [str(label), *_]}
            | {"start_offset": int(start), "end_offset": int(end), "label": str(label)}
        ) if label and label.isprintable() and "|" not in label:
            text = span.get("text") if isinstance(span, dict) else None
            return Mark(start, end, label, text if isinstance(text, str) and text else None, span)
    raise InputError(f'{json.dumps(span)[:60]} is not an entity; write it as in [0, 5, "PER"]', place)
