"""The `spans` format: JSON records with a text and its entities as character offsets.

It reads what doccano, Prodigy, spaCy's tutorials and Label Studio export, as JSON Lines or as one array.
"""

import json
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any

import numpy as np

from lingstruct.arrays import Ints, offsets_of
from lingstruct.corpus.column import Column, Labels
from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.slices import Slices
from lingstruct.corpus.source import Source
from lingstruct.corpus.spans import Spans
from lingstruct.errors import InputError, InputWarning
from lingstruct.formats.text import corpus_of, find_sentences

Entity = tuple[int, int, str]

_KEYS = ("spans", "entities", "ents", "label", "labels")
_OPENING = re.compile(r'\s*(\{\s*"|\[\s*[\[{]\s*")')
_BETWEEN_RECORDS = "\n\n"


@dataclass(frozen=True, eq=False)
class _Record:
    """`entities` is None if nobody has marked the text."""

    given: Any
    text: str
    entities: list[Entity] | None


def fits(lines: list[str]) -> bool:
    return bool(_OPENING.match("".join(lines[:3])))


def read(blocks: Iterable[str], name: str, language: str | None, tokenized: bool) -> Iterator[Corpus]:
    blocks, line = iter(blocks), 1
    for block in blocks:
        if line == 1 and re.match(r"\s*\[\s*[\[{\]]", block):
            values = enumerate(_json("".join(chain([block], blocks)), name, 1), 1)
            records = [_record(value, f"{name}, record {number}") for number, value in values]
        else:
            lines = [(number, text) for number, text in enumerate(block.split("\n"), line) if text.strip()]
            records = [_record(_json(text, name, number), f"{name}, line {number}") for number, text in lines]
        line += block.count("\n")
        yield _corpus(records, name, language, tokenized)


def _json(text: str, name: str, line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        message = f"this is not JSON ({getattr(error, 'msg', 'too large a value')})"
        remedy = "put one record on each line, or name another format with --format"
        raise InputError(f"{message}; {remedy}", name, line + getattr(error, "lineno", 1) - 1) from None


def _record(given: Any, place: str) -> _Record:
    match given:
        case [str(text), dict(fields)]:
            given = {"text": text, **fields}
        case {"text": str(text)} | {"data": str(text)} | {"data": {"text": str(text)}}:
            pass
        case _:
            raise InputError('the record has no text; put it under the key "text"', place)
    if re.search("[\0\ud800-\udfff]", text):
        raise InputError("the text holds a NUL or half of a surrogate pair; remove it", place)
    marks = _marks(given)
    if marks is None:
        return _Record(given, text, None)
    entities = [_entity(mark, place) for mark in marks]
    for start, end, _ in entities:
        if not 0 <= start < end <= len(text):
            message = f"the span {start}-{end} does not lie in a text of {len(text)} characters"
            raise InputError(f"{message}; count characters from 0, and leave out the end", place)
    return _Record(given, text, entities)


def _marks(given: dict[str, Any]) -> list[Any] | None:
    if given.get("answer", "accept") != "accept":
        return None
    if lists := [given[key] for key in _KEYS if isinstance(given.get(key), list)]:
        marks: list[Any] = next(filter(None, lists), [])
        return marks
    annotations = given.get("annotations")
    for annotation in reversed(annotations) if isinstance(annotations, list) else []:
        match annotation:
            case {"result": list(results)} if not annotation.get("was_cancelled"):
                return [
                    item.get("value") for item in results if isinstance(item, dict) and item.get("type") == "labels"
                ]
    return [] if "answer" in given else None


def _entity(mark: Any, place: str) -> Entity:
    match mark:
        case (
            [int(start), int(end), str(label)]
            | {"start": int(start), "end": int(end), "label": str(label)}
            | {"start": int(start), "end": int(end), "labels": [str(label), *_]}
            | {"start_offset": int(start), "end_offset": int(end), "label": str(label)}
        ) if label and label.isprintable() and "|" not in label:
            return start, end, label
    raise InputError(f'{json.dumps(mark)[:60]} is not an entity; write it as in [0, 5, "PER"]', place)


def _characters(text: bytes) -> Ints:
    """The byte at which each character starts, and the end of the text."""
    return np.append(np.flatnonzero(np.frombuffer(text, np.uint8) & 0xC0 != 0x80), len(text))


def _corpus(records: list[_Record], name: str, language: str | None, tokenized: bool) -> Corpus:
    """Each record is a document. Words are cut at the edges of an entity, and no sentence ends inside one."""
    text = "".join(record.text + _BETWEEN_RECORDS for record in records)
    bounds = offsets_of(np.array([len(record.text + _BETWEEN_RECORDS) for record in records], np.int64))
    entities: list[Entity] = []
    for record, shift in zip(records, bounds.tolist(), strict=False):
        for start, end, label in sorted(set(record.entities or []), key=lambda span: (span[0], -span[1], span[2])):
            if record.text[start:end].strip() and (not entities or entities[-1][1] <= shift + start):
                entities.append((shift + start, shift + end, label))
    if dropped := sum(len(set(record.entities or [])) for record in records) - len(entities):
        message = f"{name}: left out {dropped:,} entities that are blank or overlap an earlier or longer one"
        warnings.warn(message, InputWarning, stacklevel=5)

    words, offsets, _ = find_sentences(text, language, tokenized)
    places = _characters(words.text)
    edges = places[np.array([entity[:2] for entity in entities], np.int64).reshape(-1, 2)]
    cuts = np.unique(edges)
    cuts = cuts[np.searchsorted(words.starts, cuts) > np.searchsorted(words.ends, cuts, "right")]
    breaks = words.starts[offsets[:-1]]
    words = Slices(words.text, np.union1d(words.starts, cuts), np.union1d(words.ends, cuts))
    firsts, ends = np.searchsorted(words.starts, edges.T)
    offsets = np.append(np.searchsorted(words.starts, breaks), len(words))
    offsets = offsets[np.searchsorted(firsts, offsets) == np.searchsorted(ends, offsets, "right")]
    # A record without words is an empty sentence, so that it is written back too.
    record_starts = np.searchsorted(words.starts, places[bounds])
    offsets = np.sort(np.append(offsets, record_starts[:-1][np.diff(record_starts) == 0]))
    counts = np.maximum(np.diff(np.searchsorted(np.unique(offsets), record_starts)), 1)
    owners = np.repeat(np.arange(len(records)), counts)

    types = Column.of(entity[2] for entity in entities)
    tags = Spans(firsts, ends, types).take(np.flatnonzero(firsts < ends)).tags(offsets)
    marked = np.repeat(np.array([record.entities is not None for record in records], bool), np.diff(record_starts))
    notes = np.empty((len(owners), 2), object)  # each sentence's record, and its first character in that text
    notes[:, 0] = np.array(records, object)[owners]
    notes[:, 1] = np.searchsorted(places, np.append(words.starts, 0)[offsets[:-1]]) - bounds[owners]
    corpus = corpus_of("spans", words, offsets, notes)
    return corpus.replace(
        entities=Labels(np.where(marked, tags.ids, len(tags.values)), [*tags.values, frozenset()]),
        document_starts=offsets_of(counts)[:-1],
        source=corpus.source,
    )


def rewrite(corpus: Corpus, source: Source) -> bytes:
    """A line for each record. Its entities are replaced under the key, and in the shape, that it used."""
    words = source.joined(corpus.lengths)
    spans = Spans.from_tags(corpus.entities, corpus.offsets)
    sentences = np.searchsorted(corpus.offsets, spans.starts, "right") - 1
    edges = [words.starts[corpus.offsets[sentences]], words.starts[spans.starts], words.ends[spans.ends - 1]]
    found: list[list[Entity]] = [[] for _ in range(len(corpus))]
    for sentence, (origin, start, end), label in zip(
        sentences,
        np.searchsorted(_characters(words.text), edges).T.tolist(),
        spans.types.tolist(),
        strict=True,
    ):
        shift = source.notes[sentence, 1] - origin
        found[sentence].append((shift + start, shift + end, label))
    lines = []
    for record, group in groupby(range(len(corpus)), source.notes[:, 0].__getitem__):
        given = record.given
        if "entities" in source.replaced:
            given = _with_entities(given, [entity for sentence in group for entity in found[sentence]])
        lines.append(json.dumps(given, ensure_ascii=False) + "\n")
    return "".join(lines).encode(errors="backslashreplace")


def _with_entities(given: dict[str, Any], entities: list[Entity]) -> dict[str, Any]:
    keys = [key for key in _KEYS if isinstance(given.get(key), list)]
    key = next((key for key in keys if given[key]), keys[0] if keys else "spans")
    marks: list[Any]
    match given.get(key):
        case [{"start_offset": _}, *_]:
            marks = [{"label": label, "start_offset": start, "end_offset": end} for start, end, label in entities]
        case [{"labels": _}, *_]:
            marks = [{"start": start, "end": end, "labels": [label]} for start, end, label in entities]
        case old if key in ("spans", "ents") or (old and isinstance(old[0], dict)):
            marks = [{"start": start, "end": end, "label": label} for start, end, label in entities]
        case _:
            marks = entities
    return {**given, key: marks}
