"""The model file: a safetensors file of arrays, one of which is JSON. docs/models.md describes it."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, repeat
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from lingstruct import __version__
from lingstruct._ext import lists
from lingstruct.arrays import Floats
from lingstruct.errors import InputError
from lingstruct.runtime.atomic import PathLike, replacing
from lingstruct.runtime.tables import Quantized, Tables, as_kept, in_8_bits

FORMAT_VERSION = 2

_DENSE = 0.6  # the share of weights that are not zero, above which a table is stored whole
_DESCRIPTION = "model.json"
_HEADER = "lingstruct"
_DAMAGED = "is damaged or is no lingstruct model; copy or train it again"

Arrays = dict[str, NDArray[Any]]
Lexicon = Mapping[str, str]


@dataclass
class Stored:
    """A model as plain data: JSON values, weights, other arrays, and the models within it."""

    kind: str
    facts: dict[str, Any]
    weights: Mapping[str, Floats] = field(default_factory=dict)
    arrays: Arrays = field(default_factory=dict)
    parts: "dict[str, Stored]" = field(default_factory=dict)
    version: int = FORMAT_VERSION  # of the file that it was read from


def in_key_order(model: Stored) -> Stored:
    """The model with the rows of each table that has `TABLE.keys` sorted by them, and without rows of zeros.

    Training numbers features as they first occur, which would tell the order of the text.
    """
    tables, arrays = {name: _values(model.weights, name) for name in model.weights}, dict(model.arrays)
    for name, table in tables.items():
        if (keys := arrays.get(f"{name}.keys")) is not None:
            used = np.flatnonzero(table.any(axis=tuple(range(1, table.ndim))))
            rows = used[np.argsort(keys[used])]
            tables[name] = table[rows]
            arrays |= {it: array[rows] for it, array in model.arrays.items() if it.startswith(f"{name}.")}
    weights: Mapping[str, Floats] = tables
    if isinstance(model.weights, Tables):
        weights = Tables({name: replace(it, codes=tables[name]) for name, it in model.weights.quantized.items()})
    parts = {name: in_key_order(part) for name, part in model.parts.items()}
    return Stored(model.kind, model.facts, weights, arrays, parts)


def quantized(model: Stored) -> Stored:
    parts = {name: quantized(part) for name, part in model.parts.items()}
    return replace(model, weights=in_8_bits(model.weights), parts=parts)


def write_model(model: Stored, path: PathLike) -> None:
    arrays: Arrays = {}
    lexicons: list[Lexicon] = []
    description = {"written_by": __version__, **_flatten(model, "", arrays, lexicons)}
    description["lexicons"] = list(map(_grouped, lexicons))
    arrays[_DESCRIPTION] = np.frombuffer(json.dumps(description, separators=(",", ":")).encode(), np.uint8)
    # One entry only: safetensors orders several at random, and the same model should give the same bytes.
    header = {_HEADER: json.dumps({"format": FORMAT_VERSION, "sha256": _checksum(arrays)})}
    with replacing(path) as draft:
        draft.write_bytes(safetensors.numpy.save(arrays, header))


def read_model(path: PathLike, *, installed: bool = False) -> Stored:
    """With `installed`, the file is trusted as the package's code is: its checksum is not tested, and tables that are
    stored whole stay in the file, which then must not be overwritten in place."""
    Path(path).open("rb").close()  # unlike safetensors, this names the file if it cannot be opened
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()[_HEADER])
            if header["format"] > FORMAT_VERSION:
                raise InputError(f"has model format {header['format']}; upgrade lingstruct to open it", path)
            # One large array gets huge pages, which make look-ups in it much quicker.
            data = np.asarray(np.memmap(path, np.uint8, "r")) if installed else np.fromfile(path, np.uint8)
            arrays = _views(data, file)
        if not installed and _checksum(arrays) != header["sha256"]:
            raise InputError("is damaged (its checksum does not match); copy or train it again", path)
        description = json.loads(arrays[_DESCRIPTION].tobytes())
        lexicons = list(map(_ungrouped, description.get("lexicons", [])))
        return _assemble(description, "", arrays, lexicons, header["format"])
    except InputError:
        raise
    except (safetensors.SafetensorError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(_DAMAGED, path) from error


def _views(data: NDArray[np.uint8], file: Any) -> Arrays:
    """Views of the arrays, which safetensors has checked to lie end to end after the header."""
    arrays, start = {}, 8 + int(data[:8].view("<u8")[0])
    for name in file.offset_keys():
        layout = file.get_slice(name)
        code = layout.get_dtype()
        dtype = np.dtype(bool if code == "BOOL" else f"<{code[0].lower()}{int(code[1:]) // 8}")
        end = start + prod(layout.get_shape()) * dtype.itemsize
        arrays[name], start = data[start:end].view(dtype).reshape(layout.get_shape()), end
    return arrays


def _values(weights: Mapping[str, Floats], name: str) -> NDArray[Any]:
    table = as_kept(weights, name)
    return table.codes if isinstance(table, Quantized) else table


def _flatten(model: Stored, prefix: str, arrays: Arrays, lexicons: list[Lexicon]) -> dict[str, Any]:
    """Adds the model's arrays and lexicons to those given, and returns its description.

    In a sparse table, a zero takes one bit. A lexicon that several parts read is stored once, and known by its number.
    """
    facts, weights = dict(model.facts), {}
    if isinstance(facts.get("lexicons"), dict):
        facts["lexicons"] = {name: _number_in(lexicons, it) for name, it in facts["lexicons"].items()}
    for name in model.weights:
        table, values = as_kept(model.weights, name), _values(model.weights, name).ravel()
        if np.count_nonzero(values) <= _DENSE * len(values):
            arrays[f"{prefix}{name}.nonzero"], values = np.packbits(values != 0), values[values != 0]
        arrays[f"{prefix}{name}.values"] = values
        weights[name] = {"shape": table.shape, "step": table.step if isinstance(table, Quantized) else None}
    arrays |= {prefix + name: np.ascontiguousarray(array) for name, array in model.arrays.items()}
    parts = {name: _flatten(part, f"{prefix}{name}/", arrays, lexicons) for name, part in model.parts.items()}
    return {"kind": model.kind, "facts": facts, "weights": weights, "arrays": [*model.arrays], "parts": parts}


def _number_in(lexicons: list[Lexicon], lexicon: Lexicon) -> int:
    if lexicon not in lexicons:
        lexicons.append(lexicon)
    return lexicons.index(lexicon)


def _grouped(lexicon: Lexicon) -> Lexicon | list[tuple[str, list[str]]]:
    """Where many words share each value, as in word classes, lists of them are far quicker to read."""
    groups = defaultdict(list)
    for word, value in (lexicon or {}).items():
        groups[value].append(word)
    return list(groups.items()) if 0 < 2 * len(groups) < len(lexicon or ()) else lexicon


def _ungrouped(lexicon: Any) -> Any:
    if not isinstance(lexicon, list):
        return lexicon
    return dict(chain.from_iterable(zip(words, repeat(value)) for value, words in lexicon))


def _assemble(
    description: dict[str, Any], prefix: str, arrays: Arrays, lexicons: list[Lexicon], version: int
) -> Stored:
    facts, floats, codes = description["facts"], {}, {}
    if lexicons and "lexicons" in facts:  # in format 1, each part holds its own
        facts["lexicons"] = {name: lexicons[number] for name, number in facts["lexicons"].items()}
    for name, layout in description["weights"].items():
        step = layout["step"]
        values = arrays[f"{prefix}{name}.values"].astype(np.float32 if step is None else np.int8, copy=False)
        if (nonzero := arrays.get(f"{prefix}{name}.nonzero")) is not None:
            values = lists.scatter(nonzero, values)  # sized by what the file holds, not by what it declares
        table = values[: prod(map(int, layout["shape"]))].reshape(layout["shape"])
        if step is None:
            floats[name] = table
        else:
            codes[name] = Quantized(table, float(step))
    weights: Mapping[str, Floats] = Tables(codes)
    if floats or not codes or version == 1:  # 8-bit kernels round differently, and those files keep their answers
        weights = floats | dict(weights)
    own = {name: arrays[prefix + name] for name in description["arrays"]}
    parts = {
        name: _assemble(part, f"{prefix}{name}/", arrays, lexicons, version)
        for name, part in description["parts"].items()
    }
    return Stored(description["kind"], facts, weights, own, parts, version)


def _checksum(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}\n".encode())
        digest.update(array.data)
    return digest.hexdigest()


def check_strings(*collections: Any) -> None:
    """For the lists and tables of a file that has a valid checksum but was written wrongly."""
    for items in collections:
        if isinstance(items, str) or not set(map(type, items)) <= {str}:
            raise ValueError("it has something else where strings belong")
