"""The model file: a safetensors file of arrays, one of which is JSON. docs/models.md describes it."""

import hashlib
import json
from dataclasses import dataclass, field
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from lingstruct import __version__
from lingstruct.arrays import Floats
from lingstruct.errors import InputError
from lingstruct.runtime.atomic import PathLike, replacing

FORMAT_VERSION = 1

_DESCRIPTION = "model.json"
_HEADER = "lingstruct"
_DAMAGED = "is damaged or is no lingstruct model; copy or train it again"

Arrays = dict[str, NDArray[Any]]


@dataclass
class Stored:
    """A model as plain data: JSON values, float32 weights, other arrays, and the models within it."""

    kind: str
    facts: dict[str, Any]
    weights: dict[str, Floats] = field(default_factory=dict)
    arrays: Arrays = field(default_factory=dict)
    parts: "dict[str, Stored]" = field(default_factory=dict)


def in_key_order(model: Stored) -> Stored:
    """The model with the rows of each table that has `TABLE.keys` sorted by them, and without rows of zeros.

    Training numbers features as they first occur, which would tell the order of the text.
    """
    weights, arrays = dict(model.weights), dict(model.arrays)
    for name, table in model.weights.items():
        if (keys := arrays.get(f"{name}.keys")) is not None:
            used = np.flatnonzero(table.any(axis=tuple(range(1, table.ndim))))
            rows = used[np.argsort(keys[used])]
            weights[name] = table[rows]
            arrays |= {it: array[rows] for it, array in model.arrays.items() if it.startswith(f"{name}.")}
    parts = {name: in_key_order(part) for name, part in model.parts.items()}
    return Stored(model.kind, model.facts, weights, arrays, parts)


def write_model(model: Stored, path: PathLike, quantize: bool = False) -> None:
    arrays: Arrays = {}
    description = {"written_by": __version__, **_flatten(model, "", arrays, quantize)}
    arrays[_DESCRIPTION] = np.frombuffer(json.dumps(description, separators=(",", ":")).encode(), np.uint8)
    # One entry only: safetensors orders several at random, and the same model should give the same bytes.
    header = {_HEADER: json.dumps({"format": FORMAT_VERSION, "sha256": _checksum(arrays)})}
    with replacing(path) as draft:
        draft.write_bytes(safetensors.numpy.save(arrays, header))


def read_model(path: PathLike) -> Stored:
    Path(path).open("rb").close()  # unlike safetensors, this names the file if it cannot be opened
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()[_HEADER])
            if header["format"] > FORMAT_VERSION:
                raise InputError(f"has model format {header['format']}; upgrade lingstruct to open it", path)
            arrays = {name: file.get_tensor(name) for name in file.offset_keys()}
        if _checksum(arrays) != header["sha256"]:
            raise InputError("is damaged (its checksum does not match); copy or train it again", path)
        return _assemble(json.loads(arrays[_DESCRIPTION].tobytes()), "", arrays)
    except InputError:
        raise
    except (
        safetensors.SafetensorError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        raise InputError(_DAMAGED, path) from error


def _flatten(model: Stored, prefix: str, arrays: Arrays, quantize: bool) -> dict[str, Any]:
    """Adds the model's arrays to `arrays` and returns its description. Zero weights take one bit each."""
    weights = {}
    for name, table in model.weights.items():
        values, step = table.ravel(), None
        if quantize:  # by square roots, since a few weights are a hundred times the usual size
            step = float(np.abs(table).max(initial=0)) / 127**2 or 1.0
            values = np.copysign(np.rint(np.sqrt(np.abs(values) / step)), values).astype(np.int8)
        arrays[f"{prefix}{name}.nonzero"] = np.packbits(values != 0)
        arrays[f"{prefix}{name}.values"] = values[values != 0]
        weights[name] = {"shape": table.shape, "step": step}
    arrays |= {prefix + name: np.ascontiguousarray(array) for name, array in model.arrays.items()}
    parts = {name: _flatten(part, f"{prefix}{name}/", arrays, quantize) for name, part in model.parts.items()}
    return {
        "kind": model.kind,
        "facts": model.facts,
        "weights": weights,
        "arrays": [*model.arrays],
        "parts": parts,
    }


def _assemble(description: dict[str, Any], prefix: str, arrays: Arrays) -> Stored:
    weights = {}
    for name, layout in description["weights"].items():
        nonzero = np.unpackbits(arrays[f"{prefix}{name}.nonzero"]).view(bool)
        table = np.zeros(len(nonzero), np.float32)  # sized by what the file holds, not by what it declares
        values = arrays[f"{prefix}{name}.values"].astype(np.float32)
        table[nonzero] = values if layout["step"] is None else values * abs(values) * np.float32(layout["step"])
        weights[name] = table[: prod(map(int, layout["shape"]))].reshape(layout["shape"])
    return Stored(
        description["kind"],
        description["facts"],
        weights,
        {name: arrays[prefix + name] for name in description["arrays"]},
        {name: _assemble(part, f"{prefix}{name}/", arrays) for name, part in description["parts"].items()},
    )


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
