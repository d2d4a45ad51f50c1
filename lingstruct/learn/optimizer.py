"""What all optimizers share: their settings, and summing a gradient over shards on threads."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from lingstruct.arrays import Floats, Ints, shards_of
from lingstruct.features.gradient import SparseGradient
from lingstruct.features.matrices import Dropout, as_table
from lingstruct.learn.lattice import Weights
from lingstruct.learn.objective import Gradients, Objective
from lingstruct.runtime.threads import map_shards

Shapes = Mapping[str, tuple[int, ...]]

_LANES = 16  # the decoders take this many sentences at once
_SHARD_SIZE = 2048  # words or arcs; a smaller shard is not worth handing to a thread


class Settings(NamedTuple):
    """The objective is the sum of the losses + l1 * |weights|_1 + l2 * |weights|_2^2."""

    l1: float
    l2: float
    learning_rate: float
    batch_size: int
    dropout: float
    seed: int
    n_threads: int | None


class Optimizer(ABC):
    """Holds the weights and whatever else lets training go on from where it stopped."""

    # Score gradients within this of zero are left out of the weight gradient.
    negligible = 0.0

    def __init__(self, settings: Settings, weights: Weights):
        self.settings = settings
        self._weights = {name: np.array(table, np.float32) for name, table in weights.items()}
        self._rng = np.random.default_rng(settings.seed)
        self.done = 0  # the epochs of the present run

    def grow(self, shapes: Shapes) -> None:
        """Makes room for new features and labels."""
        self._weights = grown(self._weights, shapes)

    def weights(self) -> dict[str, Floats]:
        """The weights to predict with. Further training may change these arrays."""
        return dict(self._weights)

    @abstractmethod
    def run(self, objective: Objective, epochs: int, advance: Callable[[float], None]) -> Iterator[float]:
        """Trains until `epochs` are done. Yields the loss whenever `weights` or `state` is worth taking."""

    def state(self) -> tuple[dict[str, Any], dict[str, Floats], dict[str, Floats]]:
        """All that training has changed, as a model file's facts, weights and arrays."""
        tables = {name: value for name, value in vars(self).items() if isinstance(value, dict)}
        facts = {name: value for name, value in vars(self).items() if isinstance(value, int | float | list)}
        arrays = {f"{group} {name}": array for group, table in tables.items() for name, array in table.items()}
        return (
            facts | {"tables": {it: list(tables[it]) for it in tables}, "rng": self._rng.bit_generator.state},
            {},
            arrays,
        )

    def restore(self, facts: Mapping[str, Any], arrays: Weights) -> None:
        """The inverse of `state`, once the optimizer has grown to the same shapes."""
        vars(self).update({name: value for name, value in facts.items() if name in vars(self)})
        for group, names in facts["tables"].items():
            setattr(self, group, {name: arrays[f"{group} {name}"].copy() for name in names})
        self._rng.bit_generator.state = facts["rng"]

    def _new_gradients(self) -> dict[str, SparseGradient]:
        return {
            name: SparseGradient(len(table), as_table(table).shape[1], self.negligible)
            for name, table in self._weights.items()
        }

    def _add_gradients(
        self,
        objective: Objective,
        shards: Sequence[Ints],
        gradients: Mapping[str, SparseGradient],
        scale: float = 1.0,
        dropout: float = 0.0,
    ) -> float:
        """Adds the shards' gradients in order, so that no result depends on threads. Returns their loss."""
        seeds = [self._rng.bit_generator.random_raw() >> 1 for _ in shards]
        total = 0.0

        def differentiate(shard: int) -> tuple[float, Callable[[Gradients], None]]:
            return objective.differentiate(shards[shard], self._weights, scale, Dropout(dropout, seeds[shard]))

        n_threads = self.settings.n_threads if len(shards) > 1 else 1
        for loss, add_gradient in map_shards(differentiate, range(len(shards)), n_threads):
            add_gradient(gradients)
            total += loss
        if not isfinite(total):
            raise ValueError("training diverged; lower learning_rate, or scale real-valued features to about 1")
        return total


def split_for_threads(sentences: Ints, sizes: Ints, shard_size: int = _SHARD_SIZE) -> list[Ints]:
    """Cuts sentences into runs of whole vectors of about `shard_size`, whatever the number of threads."""
    if len(sentences) <= _LANES or sizes[sentences].sum() < 2 * shard_size:
        return [sentences]
    vector_sizes = np.add.reduceat(sizes[sentences], np.arange(0, len(sentences), _LANES))
    return [sentences[run[0] * _LANES : (run[-1] + 1) * _LANES] for run in shards_of(vector_sizes, shard_size)]


def grown(arrays: Weights, shapes: Shapes) -> dict[str, Floats]:
    """The arrays padded with zeros to these shapes; one that is missing is all zeros."""
    result = {}
    for name, shape in shapes.items():
        old = arrays.get(name)
        result[name] = old if old is not None and old.shape == shape else np.zeros(shape, np.float32)
        if old is not None and old.shape != shape:
            result[name][tuple(map(slice, old.shape))] = old
    return result
