"""The layers that live in the field MISC, as `Key=Value`. Entities go by several keys."""

import re
from collections.abc import Collection
from dataclasses import replace

from lingstruct.arrays import Ints
from lingstruct.corpus.column import Column, Labels
from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.layers import LAYERS, Layer, Tags
from lingstruct.formats.conllu.fields import Fields, edit_lines, range_lines
from lingstruct.formats.entity_tags import Spelling
from lingstruct.formats.table import Table, parse_labels, writable

# Ours, then those of Stanza, CoreNLP and Trankit, and that of NorNE and DaNE.
_ENTITY_KEYS = ("NE", "ner", "NER", "ne", "name")
_PREFIXED = re.compile(r"O|[BIESLU][-_].+")


def misc_layers(misc: Column[str], table: Table, lines: Ints, offsets: Ints, fields: Fields) -> dict[str, Labels]:
    layers = {
        layer.name: layer.syntax.parse(_values(misc, str(layer.key), type(layer.syntax) is Tags))
        for layer in _in_misc(LAYERS)
        if layer.name != "entities"
    }
    if keys := _entity_keys(misc):
        cells = _values(misc, keys[0]).map(lambda cell: cell or "O")
        tags = parse_labels(_with_token_tags(cells, table, lines, fields, keys[0]))
        layers["entities"], _ = Spelling.of(tags.names()).read(tags, table, lines, offsets)
    return layers


def _in_misc(names: Collection[str]) -> list[Layer]:
    return [layer for layer in LAYERS.values() if layer.name in names and layer.field == "MISC"]


def _value(cell: str, key: str) -> str:
    return next((item[len(key) + 1 :].strip() for item in cell.split("|") if item.startswith(f"{key}=")), "")


def _values(misc: Column[str], key: str, are_tags: bool = True) -> Column[str]:
    """The key's value in each field, or an empty string. As `|` divides the field, tags have commas for it."""
    cells = misc.map(lambda cell: _value(cell, key))
    return cells.map(lambda cell: cell.replace(",", "|")) if are_tags else cells


def _entity_keys(misc: Column[str]) -> list[str]:
    """Those that hold entity tags here. A `name` may be just a name."""
    text, keys = "|" + "|".join(misc.values), []
    for key in _ENTITY_KEYS:
        values = {_value(cell, key) for cell in misc.values} - {""} if f"|{key}=" in text else set()
        if values and (key != "name" or any(map(_PREFIXED.fullmatch, values))):
            keys.append(key)
    return keys


def _with_token_tags(cells: Column[str], table: Table, lines: Ints, fields: Fields, key: str) -> Column[str]:
    """Stanza tags a multiword token, not its words."""
    if key == "NE":
        return cells
    tags, starts = cells.tolist(), table.lines.starts[lines]
    for start, size, token in range_lines(table.lines.text, fields):
        first, tag = int(starts.searchsorted(start)), _value(token["MISC"], key)
        if tag[1:2] in ("-", "_") and size > 1 and tags[first : first + size] == ["O"] * size:
            opening = "B" if tag[0] in "BSU" else "I"
            closing = {"S": "E", "E": "E", "U": "L", "L": "L"}.get(tag[0], "I")
            tags[first : first + size] = [prefix + tag[1:] for prefix in opening + "I" * (size - 2) + closing]
    return Column.of(tags)


def with_layers(misc: Column[str], corpus: Corpus, names: Collection[str]) -> Column[str]:
    """MISC with the keys of these layers set. What is left out is unknown."""
    for layer in _in_misc(names):
        if layer.name == "entities":
            misc = _with_entities(misc, corpus)
        else:
            cells = writable(layer.syntax.cells(corpus.layer(layer.name)), "label")
            misc = _with_key(misc, str(layer.key), cells, {"_"})
    return misc


def _with_entities(misc: Column[str], corpus: Corpus) -> Column[str]:
    """Under each key that holds them now, and spelt alike. O is left out unless the file says it."""
    for key in _entity_keys(misc) or _ENTITY_KEYS[:1]:
        old = parse_labels(_values(misc, key))
        names = old.names()
        spelling = Spelling.of(names)
        standard = [spelling.standard(name) for name in names]
        prefixes = {tag[0] for tag in standard}
        scheme = "BIOES" if prefixes & {"E", "S"} else "BILOU" if prefixes & {"L", "U"} else "IOB2"
        spelling = replace(spelling, scheme=scheme)
        unsaid = set() if "O" in standard else {spelling.spelt("O")}
        if not corpus.has("entities"):
            unsaid.add("_")
        tags = writable(spelling.written(corpus.entities, corpus.offsets).strings(), "entity tag")
        misc = _with_key(misc, key, tags, unsaid)
    return misc


def without_token_entities(text: bytes, fields: Fields, misc: Column[str]) -> bytes:
    """Multiword tokens lose the tags that their words now have."""
    keys = tuple(f"{key}=" for key in _entity_keys(misc) if key != "NE")

    def edit(cell: str) -> str:
        return "|".join(item for item in cell.split("|") if not item.startswith(keys)) or "_"

    return edit_lines(text, fields, rb"[0-9]+-[0-9]+", "MISC", edit) if keys else text


def _with_key(misc: Column[str], key: str, values: Column[str], unsaid: Collection[str]) -> Column[str]:
    def cell(old: str, value: str) -> str:
        items = [item for item in old.rstrip().split("|") if item not in ("_", "")]
        had = [place for place, item in enumerate(items) if item.startswith(f"{key}=")]
        items = [item for place, item in enumerate(items) if place not in had]
        if value not in unsaid:
            in_order = sum(item.lower() < f"{key.lower()}=" for item in items) if items == sorted(items) else len(items)
            items.insert(had[0] if had else in_order, f"{key}={value.replace('|', ',')}")
        return "|".join(items) or "_"

    return Column.paired(misc, values).map(lambda pair: cell(*pair))
