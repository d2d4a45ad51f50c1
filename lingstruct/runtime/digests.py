"""Digests of data by content. Equal data gives an equal digest in every process, whatever order its sets are in."""

import hashlib
from collections.abc import Iterator, Mapping, Set
from dataclasses import fields, is_dataclass
from functools import cached_property
from numbers import Number
from pathlib import Path

import numpy as np

from lingstruct.runtime.paths import PathLike

# Attributes that change no result: how the work is spread, and where the data was read from.
_INCIDENTAL = frozenset(["n_threads", "origins"])
_PLAIN = frozenset([str, int, float, bool, bytes, type(None)])


def digest(*values: object) -> str:
    """Of arrays, containers and objects such as corpora and models, nested to any depth."""
    result = hashlib.sha256()
    for part in _parts(values, ()):
        result.update(part)
    return result.hexdigest()


def file_digest(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _parts(value: object, within: tuple[int, ...]) -> Iterator[bytes | memoryview]:
    """`within` has the ids of the objects that hold this one, so that a cycle ends."""
    if id(value) in within:
        return
    within = (*within, id(value))
    if value is None or isinstance(value, str | bytes | Number | np.generic):
        yield ascii(value).encode() + b","
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode()
        if value.dtype == object:
            yield from _parts(value.ravel().tolist(), within)
        else:
            yield np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
    elif isinstance(value, Set):
        yield ascii(sorted(map(ascii if _PLAIN.issuperset(map(type, value)) else digest, value))).encode()
    elif isinstance(value, Mapping):
        keys = sorted((key for key in value if key != "n_threads"), key=ascii)
        yield from _parts((keys, [value[key] for key in keys]), within)
    elif isinstance(value, list | tuple) and not hasattr(value, "_fields"):
        if _PLAIN.issuperset(map(type, value)):
            yield ascii(list(value)).encode()
            return
        yield b"[%d" % len(value)
        for item in value:
            yield from _parts(item, within)
    elif hasattr(value, "tocoo"):  # a sparse matrix, whose attributes depend on what it was last used for
        matrix = value.tocoo()
        yield from _parts((matrix.shape, matrix.row, matrix.col, matrix.data), within)
    elif hasattr(value, "__qualname__"):  # a function or a class
        yield value.__qualname__.encode()
    elif (attributes := _attributes(value)) is not None:
        yield type(value).__qualname__.encode()
        yield from _parts(attributes, within)
    else:  # at worst this holds an address, and then equal data is taken to differ
        yield ascii(value).encode()


def _attributes(value: object) -> dict[str, object] | None:
    if isinstance(value, tuple):
        names = list(value._fields)  # type: ignore[attr-defined]
    elif is_dataclass(value):
        names = [field.name for field in fields(value)]
    elif getattr(value, "__dict__", None):
        names = [name for name in vars(value) if not isinstance(getattr(type(value), name, None), cached_property)]
    else:
        return None
    return {name: getattr(value, name) for name in names if name not in _INCIDENTAL}
