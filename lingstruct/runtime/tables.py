"""Tables of weights in 8 bits, which kernels read as they are stored."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lingstruct.arrays import Floats


@dataclass(frozen=True, eq=False)
class Quantized:
    """The code `c` stands for the weight `c * |c| * step`, since a few weights are a hundred times the usual size."""

    codes: NDArray[np.int8]
    step: float

    @classmethod
    def of(cls, table: Floats) -> Self:
        step = float(np.abs(table).max(initial=0)) / 127**2 or 1.0
        return cls(np.copysign(np.rint(np.sqrt(np.abs(table) / step)), table).astype(np.int8), step)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    def expanded(self) -> Floats:
        weights = self.codes.astype(np.float32)
        weights *= np.abs(self.codes, dtype=np.int16)
        weights *= np.float32(self.step)
        return weights


@dataclass(frozen=True, eq=False)
class Tables(Mapping[str, Floats]):
    """Weights by name. Looking one up gives float32, made on first use; `as_kept` gives the 8 bits themselves."""

    quantized: dict[str, Quantized]

    def __getitem__(self, name: str) -> Floats:
        if name not in self._expanded:
            self._expanded[name] = self.quantized[name].expanded()
        return self._expanded[name]

    def __contains__(self, name: object) -> bool:
        return name in self.quantized

    def __iter__(self) -> Iterator[str]:
        return iter(self.quantized)

    def __len__(self) -> int:
        return len(self.quantized)

    def __reduce__(self) -> tuple[type, tuple[dict[str, Quantized]]]:
        return Tables, (self.quantized,)

    @cached_property
    def _expanded(self) -> dict[str, Floats]:
        return {}


def as_kept(weights: Mapping[str, Floats], name: str) -> Quantized | Floats:
    return weights.quantized[name] if isinstance(weights, Tables) else weights[name]


def shapes_of(weights: Mapping[str, Floats]) -> dict[str, tuple[int, ...]]:
    return {name: as_kept(weights, name).shape for name in weights}


def in_8_bits(weights: Mapping[str, Floats]) -> Tables:
    if isinstance(weights, Tables):
        return weights
    return Tables({name: Quantized.of(table) for name, table in weights.items()})
