"""L-BFGS (Liu and Nocedal 1989), and with an L1 penalty its orthant-wise form (Andrew and Gao 2007)."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from lingstruct.arrays import Floats, Ints, offsets_of
from lingstruct.features.gradient import SparseGradient
from lingstruct.features.matrices import as_table
from lingstruct.learn.lattice import Weights
from lingstruct.learn.objective import Objective
from lingstruct.learn.optimizer import Optimizer, Settings, split_for_threads

_MEMORY = 6  # pairs of a step and the change of gradient along it
_TOLERANCE = 1e-5  # relative gain over `_MEMORY` iterations below which training has converged
_SUFFICIENT_DECREASE = 1e-4
_BACKTRACKS = 20
_SHARD_SIZE = 8192
_ITERATIONS_PER_TEST = 5  # single iterations gain too unevenly for early stopping

Pairs = deque[tuple[Floats, Floats, float]]


class LBFGS(Optimizer):
    """Works on one float32 vector of all weights. An epoch is an iteration."""

    def __init__(self, settings: Settings, weights: Weights):
        super().__init__(settings, weights)
        self._values: list[float] = []
        self._pairs: dict[str, Floats] = {}  # a step, then its change of gradient; the oldest first

    def run(self, objective: Objective, epochs: int, advance: Callable[[float], None]) -> Iterator[float]:
        if self.done >= epochs:
            return
        point, evaluate = self._flatten(objective)
        value, gradient = evaluate()
        saved = list(self._pairs.values()) if self.done else []
        pairs: Pairs = deque(((a, b, float(a @ b)) for a, b in zip(saved[::2], saved[1::2], strict=True)), _MEMORY)
        values = self._values = self._values if self.done else [value]
        for iteration in range(self.done + 1, epochs + 1):
            steepest = self._pseudo_gradient(point, gradient)
            start = point.copy()
            found = self._line_search(point, start, steepest, _direction(steepest, pairs), value, evaluate)
            if found is None:
                break
            step, change = np.subtract(point, start, out=start), np.subtract(found[1], gradient, out=gradient)
            value, gradient = found
            # A latent loss is not convex; a pair that curves downwards would turn the direction uphill.
            if (curvature := float(step @ change)) > 0:
                pairs.append((step, change, curvature))
            values.append(value)
            advance(1)
            if iteration == epochs or (iteration > _MEMORY and values[-1 - _MEMORY] - value < _TOLERANCE * value):
                break
            if iteration % _ITERATIONS_PER_TEST == 0:
                self.done = iteration
                self._pairs = {str(i): vector for i, vector in enumerate(it for pair in pairs for it in pair[:2])}
                yield value
                self._pairs = {}
        self.done = epochs
        yield value

    def _flatten(self, objective: Objective) -> tuple[Floats, Callable[[], tuple[float, Floats]]]:
        """The vector of which the weights become views, and the function that evaluates it as it stands."""
        from lingstruct.runtime.workers import keep, map_tasks, worker_threads  # loading a model needs none of it

        point = np.concatenate([table.ravel() for table in self._weights.values()])
        shapes = {name: table.shape for name, table in self._weights.items()}
        cuts = offsets_of(np.array([table.size for table in self._weights.values()]))[1:-1]

        def views(vector: Floats) -> dict[str, Floats]:
            pieces = zip(shapes.items(), np.split(vector, cuts), strict=True)
            return {name: piece.reshape(shape) for (name, shape), piece in pieces}

        self._weights = views(point)
        shards = split_for_threads(np.argsort(objective.sizes, kind="stable"), objective.sizes, _SHARD_SIZE)
        gradients = self._dense_gradients()
        n_parts = min(worker_threads(), len(shards)) if len(shards) > 1 else 0
        kept = keep(objective)

        def evaluate() -> tuple[float, Floats]:
            value = 0.0 if n_parts else self._add_gradients(objective, shards, gradients)
            parts = [shards[first::n_parts] for first in range(n_parts)]
            for loss, sums in map_tasks(_part_gradient, parts, kept, self.settings, self._weights):
                value += loss
                for name, table in sums.items():
                    gradients[name].sums += table
            total = point * np.float32(2 * self.settings.l2)
            value += float(total @ point) / 2
            if self.settings.l1:
                value += self.settings.l1 * float(np.abs(point).sum(dtype=np.float64))
            for name, view in views(total).items():
                as_table(view)[...] += gradients[name].sums
                gradients[name].sums[...] = 0
            return value, total

        return point, evaluate

    def _dense_gradients(self) -> dict[str, SparseGradient]:
        gradients = self._new_gradients()
        for gradient in gradients.values():
            gradient.touch_all()
        return gradients

    def _pseudo_gradient(self, point: Floats, gradient: Floats) -> Floats:
        """The subgradient of least norm, with the L1 penalty."""
        if not (l1 := self.settings.l1):
            return gradient
        result: Floats = gradient + np.where(point == 0, -np.clip(gradient, -l1, l1), l1 * np.sign(point))
        return result

    def _line_search(
        self,
        point: Floats,
        start: Floats,
        steepest: Floats,
        direction: Floats,
        value: float,
        evaluate: Callable[[], tuple[float, Floats]],
    ) -> tuple[float, Floats] | None:
        """Moves `point` by halving steps until the value falls enough. None if only rounding is left."""
        if self.settings.l1:
            direction[direction * steepest >= 0] = 0
        for _ in range(_BACKTRACKS):
            np.add(start, direction, out=point)
            if self.settings.l1:
                point[point * start < 0] = 0
            if (expected := float(steepest @ (point - start))) >= 0:
                break
            found = evaluate()
            if found[0] <= value + _SUFFICIENT_DECREASE * expected:
                return found
            direction *= 0.5
        point[:] = start
        return None


def _part_gradient(
    shards: list[Ints], objective: Objective, settings: Settings, weights: Weights
) -> tuple[float, dict[str, Floats]]:
    """A worker's share of the loss and of the gradient."""
    optimizer = LBFGS(settings, weights)
    gradients = optimizer._dense_gradients()
    return optimizer._add_gradients(objective, shards, gradients), {name: it.sums for name, it in gradients.items()}


def _direction(gradient: Floats, pairs: Pairs) -> Floats:
    """The two-loop recursion: minus the inverse Hessian, as the pairs estimate it, times the gradient."""
    from scipy.linalg.blas import saxpy  # in place, where NumPy would allocate; SciPy is slow to import

    direction = -gradient
    if not pairs:
        return direction / np.float32(np.linalg.norm(gradient) or 1)
    factors = []
    for step, change, curvature in reversed(pairs):
        factors.append(float(step @ direction) / curvature)
        saxpy(change, direction, a=-factors[-1])
    _, change, curvature = pairs[-1]
    direction *= curvature / float(change @ change)
    for (step, change, curvature), factor in zip(pairs, reversed(factors), strict=True):
        saxpy(step, direction, a=factor - float(change @ direction) / curvature)
    return direction
