"""What a file's offsets count. Tools that run in a browser count an emoji as two, and may count CRLF as one."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate

import regex

from lingstruct.errors import InputError
from lingstruct.formats.spans.records import Entity, Record

UNIT_KEY = "offset_unit"
UNITS = ("characters", "utf-16", "characters, CRLF as one", "utf-16, CRLF as one")

_COUNTED_DIFFERENTLY = re.compile("[\U00010000-\U0010ffff]|\r\n")
_SPACED_LETTER = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]]"
_WITHIN_A_WORD = regex.compile(rf"(?V1)(?<={_SPACED_LETTER}){_SPACED_LETTER}")


def counted(text: str, unit: str) -> Sequence[int]:
    """The offset of each character in this unit, and that of the end."""
    if unit == UNITS[0] or not _COUNTED_DIFFERENTLY.search(text):
        return range(len(text) + 1)
    wide = 2 if unit.startswith("utf-16") else 1
    sizes = [wide if character > "\uffff" else 1 for character in text]
    if "CRLF" in unit:
        for line_end in re.finditer("\r\n", text):
            sizes[line_end.start()] = 0
    return list(accumulate(sizes, initial=0))


class Units:
    """Settles the unit of each record by its own spans, or where they do not tell by the file's other records."""

    def __init__(self) -> None:
        self._possible = list(UNITS)

    def settle(self, records: list[Record]) -> list[Record]:
        fitting = [units_that_fit(record) for record in records]
        for units in fitting:
            self._possible = [unit for unit in self._possible if unit in (units or UNITS)] or self._possible
        return [self._settled(record, units) for record, units in zip(records, fitting, strict=True)]

    def _settled(self, record: Record, units: list[str] | None) -> Record:
        if not record.marks or not _COUNTED_DIFFERENTLY.search(record.text):
            entities = tuple((mark.start, mark.end, mark.label) for mark in record.marks)
            return replace(record, unit=_preferred(record, self._possible), entities=entities)
        readings = _readings(record)
        own = units or list(readings)
        shared = [unit for unit in own if unit in self._possible] or own
        if record.is_from_browser and len({readings[unit] for unit in shared}) > 1:
            cause = "an emoji or the like" if max(record.text) > "\uffff" else "a CRLF line end"
            message = f"the spans come after {cause}, and could be counted in {' or in '.join(shared[:2])}"
            remedy = f'give each span its "text", or give a record "{UNIT_KEY}": "{shared[1]}" or "{shared[0]}"'
            raise InputError(f"{message}; {remedy}", record.place)
        unit = _preferred(record, shared)
        return replace(record, unit=unit, entities=readings[unit])


def _preferred(record: Record, units: list[str]) -> str:
    return UNITS[1] if record.is_from_browser and UNITS[1] in units else units[0]


def units_that_fit(record: Record) -> list[str] | None:
    """The units that the record's own spans allow, if those all give the same entities; None if they do not."""
    readings = _readings(record)
    if len(set(readings.values())) == 1:
        return list(readings)
    # Spans are seldom made to cut a word, and those with a space at an end are fewer than those without.
    spaces = {unit: _loose_ends(record.text, it) for unit, it in readings.items() if not _cuts_a_word(record.text, it)}
    best = [unit for unit in spaces if spaces[unit] == min(spaces.values())]
    return best if len({readings[unit] for unit in best}) == 1 else None


def _readings(record: Record) -> dict[str, tuple[Entity, ...]]:
    """The entities by each unit under which all spans lie in the text, and cover what they say that they do."""
    stated = record.given.get(UNIT_KEY)
    if stated is not None and stated not in UNITS:
        raise InputError(f'"{UNIT_KEY}" must be one of {", ".join(map(repr, UNITS))}', record.place)
    units = [stated] if stated else list(UNITS)
    if record.marks and _COUNTED_DIFFERENTLY.search(record.text):
        readings = {unit: _reading(record, unit) for unit in units}
    else:
        readings = dict.fromkeys(units, _reading(record, UNITS[0]))
    inside = {unit: entities for unit, entities in readings.items() if entities is not None}
    if not inside:
        mark = next((it for it in record.marks if not 0 <= it.start < it.end <= len(record.text)), record.marks[0])
        message = f"the span {mark.start}-{mark.end} does not lie in a text of {len(record.text)} characters"
        raise InputError(f"{message}; count characters from 0, and leave out the end", record.place)
    for simplified in str, _squeezed:
        wrong = {unit: _misquoted(record, entities, simplified) for unit, entities in inside.items()}
        if not all(wrong.values()):
            return {unit: entities for unit, entities in inside.items() if not wrong[unit]}
    remedy = "correct its offsets, which must be those of this text as it is now"
    raise InputError(f"{next(iter(wrong.values()))}; {remedy}", record.place)


def _reading(record: Record, unit: str) -> tuple[Entity, ...] | None:
    places, entities = counted(record.text, unit), []
    for mark in record.marks:
        start, end = bisect_left(places, mark.start), bisect_left(places, mark.end)
        if not start < end < len(places) or (places[start], places[end]) != (mark.start, mark.end):
            return None
        entities.append((start, end, mark.label))
    return tuple(entities)


def _misquoted(record: Record, entities: tuple[Entity, ...], simplified: Callable[[str], str]) -> str | None:
    for mark, (start, end, _) in zip(record.marks, entities, strict=True):
        if mark.text is not None and simplified(mark.text) != simplified(record.text[start:end]):
            return f"the span {mark.start}-{mark.end} covers {record.text[start:end]!r:.40}, not its {mark.text!r:.40}"
    return None


def _squeezed(text: str) -> str:
    """Label Studio trims a span's text, and writes a line break in it as a backslash and an n."""
    return "".join(unicodedata.normalize("NFC", text).replace("\\n", "").split())


def _cuts_a_word(text: str, entities: tuple[Entity, ...]) -> bool:
    return any(_WITHIN_A_WORD.match(text, edge) for start, end, _ in entities for edge in (start, end))


def _loose_ends(text: str, entities: tuple[Entity, ...]) -> int:
    return sum(text[start].isspace() + text[end - 1].isspace() for start, end, _ in entities)
