"""Makes a corpus of records."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from lingstruct.arrays import Ints, offsets_of
from lingstruct.corpus.column import Column, Labels
from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.raw import corpus_of, find_sentences
from lingstruct.corpus.slices import Slices
from lingstruct.corpus.spans import Spans
from lingstruct.errors import InputWarning
from lingstruct.formats.format import Piece, Reading
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.json_values import is_json_array, json_values
from lingstruct.formats.spans.offsets import Units
from lingstruct.formats.spans.records import Entity, Record, parse_record

_BETWEEN_RECORDS = "\n\n"


def pieces(file: InputFile, reading: Reading) -> Iterator[Piece]:
    units, in_array, left_out = Units(), is_json_array(file), 0
    for batch in _batches(file, in_array):
        records = units.settle(batch)
        left_out += sum(len(set(record.entities)) - len(record.outermost()) for record in records)
        yield partial(_corpus, records, reading, in_array)
    if left_out:
        message = f"{file.name}: left out {left_out:,} entities that are blank or overlap an earlier or longer one"
        warnings.warn(message, InputWarning, stacklevel=2)


def _batches(file: InputFile, in_array: bool) -> Iterator[list[Record]]:
    batch, size = list[Record](), 0
    for number, (line, given) in enumerate(json_values(file), 1):
        if size >= file.block_size:
            yield batch
            batch, size = [], 0
        batch.append(parse_record(given, f"{file.name}, line {line}" + (f", record {number}" if in_array else "")))
        size += len(batch[-1].text) + 100
    yield batch


def character_starts(text: bytes) -> Ints:
    """The byte at which each character starts, and the end of the text."""
    return np.append(np.flatnonzero(np.frombuffer(text, np.uint8) & 0xC0 != 0x80), len(text))


def _corpus(records: list[Record], reading: Reading, in_array: bool) -> Corpus:
    """Each record is a document. Words are cut at the edges of an entity, and no sentence ends inside one."""
    text = "".join(record.text + _BETWEEN_RECORDS for record in records)
    bounds = offsets_of(np.array([len(record.text + _BETWEEN_RECORDS) for record in records], np.int64))
    entities: list[Entity] = [
        (shift + start, shift + end, label)
        for record, shift in zip(records, bounds.tolist(), strict=False)
        for start, end, label in record.outermost()
    ]
    words, offsets, _ = find_sentences(text, **reading.cutting)
    places = character_starts(words.text)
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
    marked = np.repeat(np.array([record.is_complete for record in records], bool), np.diff(record_starts))
    marked |= tags.test(lambda names: names != {"O"})
    notes = np.empty((len(owners), 2), object)  # each sentence's record, and its first character in that text
    notes[:, 0] = np.array(records, object)[owners]
    notes[:, 1] = np.searchsorted(places, np.append(words.starts, 0)[offsets[:-1]]) - bounds[owners]
    corpus = corpus_of("spans", words, offsets, notes)
    assert corpus.source
    return corpus.replace(
        entities=Labels(np.where(marked, tags.ids, len(tags.values)), [*tags.values, frozenset()]),
        document_starts=offsets_of(counts)[:-1],
        source=replace(corpus.source, layout=in_array),
    )
