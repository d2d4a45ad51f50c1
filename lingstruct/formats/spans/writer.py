"""Writes records back with new entities, in the shape and the unit that their tool reads."""

import warnings
from collections.abc import Iterator
from itertools import count, groupby
from typing import Any

import numpy as np

from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.source import Source
from lingstruct.corpus.spans import Spans
from lingstruct.errors import InputWarning
from lingstruct.formats.format import Written
from lingstruct.formats.json_values import json_line
from lingstruct.formats.spans import label_studio
from lingstruct.formats.spans.offsets import UNIT_KEY, counted, units_that_fit
from lingstruct.formats.spans.reader import character_starts
from lingstruct.formats.spans.records import Entity, Record, is_refused, parse_record


def rewrite(corpus: Corpus) -> Written:
    """A line for each record."""
    source = corpus.source
    assert source
    found = _entities(corpus, source) if "entities" in source.replaced else None
    records = []
    for record, sentences in groupby(range(len(corpus)), source.notes[:, 0].__getitem__):
        if found is None:
            records.append(record.given)
        else:
            records.append(_with_entities(record, [entity for sentence in sentences for entity in found[sentence]]))
    return Written(b"".join(map(json_line, records)), layout=(source.layout, any(map(label_studio.is_task, records))))


def join(parts: Iterator[Written], suffix: str) -> Iterator[bytes]:
    """Label Studio imports only arrays. Other arrays come back as such in a `.json` file, and else as JSON Lines."""
    separator = b""
    for lines, _, (was_array, has_tasks) in parts:
        wants_array = (has_tasks and suffix not in (".jsonl", ".ndjson")) or (was_array and suffix == ".json")
        if lines and (separator or wants_array):
            yield (separator or b"[\n") + lines[:-1].replace(b"\n", b",\n")
            separator = b",\n"
        else:
            yield lines
    if separator:
        yield b"\n]\n"


def _entities(corpus: Corpus, source: Source) -> list[list[Entity]]:
    """Each sentence's entities, in characters of its record's text."""
    words = source.joined(corpus.lengths)
    spans = Spans.from_tags(corpus.entities, corpus.offsets)
    sentences = np.searchsorted(corpus.offsets, spans.starts, "right") - 1
    edges = [words.starts[corpus.offsets[sentences]], words.starts[spans.starts], words.ends[spans.ends - 1]]
    found: list[list[Entity]] = [[] for _ in range(len(corpus))]
    for sentence, (origin, start, end), label in zip(
        sentences,
        np.searchsorted(character_starts(words.text), edges).T.tolist(),
        spans.types.tolist(),
        strict=True,
    ):
        shift = source.notes[sentence, 1] - origin
        found[sentence].append((shift + start, shift + end, label))
    return found


def _with_entities(record: Record, entities: list[Entity]) -> dict[str, Any]:
    places = counted(record.text, record.unit)
    marks = [(places[start], places[end], label) for start, end, label in entities]
    texts = [record.text[start:end] for start, end, _ in entities]
    if record.key is None:
        return label_studio.with_prediction(record.given, marks, texts)
    given = {**record.given, record.key: _items(record, entities, marks, texts)}
    if "annotation_id" in given:  # Label Studio's short export, which it does not import
        return label_studio.with_prediction({**given, "data": {"text": record.text}}, marks, texts, record.key)
    if record.is_from_browser and units_that_fit(parse_record(given, record.place)) is None:
        given[UNIT_KEY] = record.unit
    return given


def _items(record: Record, entities: list[Entity], marks: list[Entity], texts: list[str]) -> list[Any]:
    """What goes under the record's key. A span that is found again stays as it was, with its id and all."""
    old = record.given.get(str(record.key), [])
    spans = {entity: mark.given for entity, mark in zip(record.entities, record.marks, strict=True)}
    trimmed = {record.trimmed(entity): entity for entity in spans}
    found = {trimmed.get(entity, entity) for entity in entities}
    # What could not be read was not judged either, unless the entities around it changed.
    kept = set(spans) if found.issuperset(record.outermost()) else found & spans.keys()
    related = _related(record.given)
    missed = {it for it in spans.keys() - kept if isinstance(spans[it], dict) and str(spans[it].get("id")) in related}
    if missed:
        message = "entities that relations point at are kept, also where the model does not find them"
        warnings.warn(message, InputWarning, stacklevel=2)
    items = {entity: spans[entity] for entity in kept | missed}
    taken = [item["id"] for item in old if isinstance(item, dict) and isinstance(item.get("id"), int)]
    new_ids = count(max(taken, default=0) + 1)
    for entity, mark, text in zip(entities, marks, texts, strict=True):
        if trimmed.get(entity) not in items:
            items[entity] = _new_item(record, old[0] if old else None, mark, text, new_ids)
    return [items[entity] for entity in sorted(items)] + list(filter(is_refused, old))


def _related(given: dict[str, Any]) -> set[str]:
    """The ids that doccano's relations point at."""
    relations = given["relations"] if isinstance(given.get("relations"), list) else []
    return {str(it[end]) for it in relations if isinstance(it, dict) for end in ("from_id", "to_id") if end in it}


def _new_item(record: Record, example: Any, mark: Entity, text: str, new_ids: Iterator[int]) -> Any:
    start, end, label = mark
    keys = example.keys() if isinstance(example, dict) else ()
    if "start_offset" in keys or (example is None and record.key == "entities" and "relations" in record.given):
        item = {"label": label, "start_offset": start, "end_offset": end}
        return {"id": next(new_ids), **item} if "id" in keys or example is None else item
    if "labels" in keys or (example is None and "annotation_id" in record.given):
        return {"start": start, "end": end, "text": text, "labels": [label]}
    if not keys and record.key not in ("spans", "ents"):
        return mark
    item = {"start": start, "end": end, "label": label, **_token_range(record.given.get("tokens"), start, end)}
    return {**item, "text": text} if "text" in keys else item


def _token_range(tokens: Any, start: int, end: int) -> dict[str, int]:
    """Prodigy's places of the span among its own tokens."""
    tokens = [token for token in tokens if isinstance(token, dict)] if isinstance(tokens, list) else []
    firsts = [place for place, token in enumerate(tokens) if token.get("start") == start]
    lasts = [place for place, token in enumerate(tokens) if token.get("end") == end]
    return {"token_start": firsts[0], "token_end": lasts[0]} if firsts and lasts else {}
