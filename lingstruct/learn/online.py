"""Optimizers that take a step after each minibatch, touching only the rows of its features."""

from abc import abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from lingstruct._ext import update
from lingstruct.arrays import Floats, Ints
from lingstruct.features.gradient import SparseGradient
from lingstruct.features.matrices import as_table
from lingstruct.learn.lattice import Weights
from lingstruct.learn.objective import Gradients, Objective
from lingstruct.learn.optimizer import Optimizer, Settings, Shapes, grown, split_for_threads


class OnlineOptimizer(Optimizer):
    negligible = 0.005

    def __init__(self, settings: Settings, weights: Weights):
        super().__init__(settings, weights)
        self._history: dict[str, Floats] = {}  # one number per weight, whose meaning is the subclass's
        self._l1_paid: dict[str, Floats] = {}
        self._l1_due = 0.0
        self._scale = 1.0  # the true weights are this times the stored ones
        self._epochs = 0.0

    def grow(self, shapes: Shapes) -> None:
        super().grow(shapes)
        self._history = grown(self._history, shapes)
        if self.settings.l1:
            self._l1_paid = grown(self._l1_paid, shapes)

    def run(self, objective: Objective, epochs: int, advance: Callable[[float], None]) -> Iterator[float]:
        gradients, sizes = self._new_gradients(), objective.sizes
        while self.done < epochs:
            loss = 0.0
            for batch in self._minibatches(sizes):
                shards = split_for_threads(batch, sizes)
                loss += self._add_gradients(objective, shards, gradients, self._scale, self.settings.dropout)
                share = len(batch) / len(sizes)
                self._step(gradients, share)
                self._epochs += share
                advance(share)
            self._settle(gradients)
            self.done += 1
            yield loss

    def _minibatches(self, sizes: Ints) -> list[Ints]:
        """Sentences of like size, which fill the decoders' lanes; noise gives them new company each epoch."""
        order = np.argsort(sizes * self._rng.uniform(1, 1.5, len(sizes)), kind="stable")
        starts = np.arange(0, len(sizes), self.settings.batch_size)
        return [order[start : start + self.settings.batch_size] for start in self._rng.permutation(starts)]

    def _settle(self, gradients: Gradients) -> None:
        """Brings the rows that were not touched of late up to date."""
        if self._is_behind():
            for name, gradient in gradients.items():
                gradient.touch_all()
                self._apply(name, gradient)

    def _is_behind(self) -> bool:
        return self._l1_due > 0

    def _tables(self, name: str) -> tuple[Floats, Floats, Floats | None]:
        paid = as_table(self._l1_paid[name]) if self._l1_paid else None
        return as_table(self._weights[name]), as_table(self._history[name]), paid

    @abstractmethod
    def _step(self, gradients: Gradients, share: float) -> None:
        """One step, with the penalty for this share of the data."""

    @abstractmethod
    def _apply(self, name: str, gradient: SparseGradient) -> None: ...


class AdaGrad(OnlineOptimizer):
    """Each weight has its own step size, which falls with the gradients that it has seen."""

    # Without this, the first step of a weight would be as long for a tiny gradient as for a large one.
    _DAMPING = 0.1

    def grow(self, shapes: Shapes) -> None:
        super().grow(shapes)
        self._l2_paid = {name: np.zeros(shape[0], np.float32) for name, shape in shapes.items()}
        self._l2_due = 0.0

    def _is_behind(self) -> bool:
        return super()._is_behind() or self._l2_due > 0

    def _step(self, gradients: Gradients, share: float) -> None:
        self._l1_due += self.settings.learning_rate * self.settings.l1 * share
        self._l2_due += 2 * self.settings.learning_rate * self.settings.l2 * share
        for name, gradient in gradients.items():
            self._apply(name, gradient)

    def _apply(self, name: str, gradient: SparseGradient) -> None:
        numbers = self.settings.learning_rate, self._DAMPING, self._l1_due, self._l2_due
        update.adagrad_step(*self._tables(name), self._l2_paid[name], *gradient.hand_over(), *numbers)


class SGD(OnlineOptimizer):
    """Algorithm 1, with steps that shrink as 1 / (1 + epochs done) and L2 by rescaling (section 4.2.3)."""

    averaged = False

    def __init__(self, settings: Settings, weights: Weights):
        super().__init__(settings, weights)
        # The sum of the weights after each of the steps is age * stored weights - history.
        self._age = 0.0
        self._n_steps = 0

    def _rate(self) -> float:
        return self.settings.learning_rate / (1 + self._epochs)

    def _step(self, gradients: Gradients, share: float) -> None:
        self._l1_due += self._rate() * self.settings.l1 * share / self._scale
        for name, gradient in gradients.items():
            self._apply(name, gradient)
        self._scale /= 1 + 2 * self._rate() * self.settings.l2 * share
        self._age += self._scale
        self._n_steps += 1
        if self._scale < 0.1:  # the stored weights grow as the scale falls, and the average would lose digits
            self._settle(gradients)

    def _apply(self, name: str, gradient: SparseGradient) -> None:
        weights, lags, paid = self._tables(name)
        numbers = self._rate() / self._scale, self._l1_due, self._age
        update.sgd_step(weights, lags if self.averaged else None, paid, *gradient.hand_over(), *numbers)

    def _settle(self, gradients: Gradients) -> None:
        super()._settle(gradients)
        for name, table in self._weights.items():
            if self.averaged:
                self._history[name] -= self._age * table
            table *= self._scale
        for paid in self._l1_paid.values():
            paid *= self._scale
        self._l1_due *= self._scale
        self._scale, self._age = 1.0, 0.0


class AveragedSGD(SGD):
    """Algorithm 2: a constant step size, and the mean of the weights after each step as the result."""

    averaged = True

    def _rate(self) -> float:
        return self.settings.learning_rate

    def weights(self) -> dict[str, Floats]:
        means = {name: lags / np.float32(-max(self._n_steps, 1)) for name, lags in self._history.items()}
        if self.settings.l1:  # a mean is never zero, so the last weights say which ones stay
            for name, mean in means.items():
                mean[self._weights[name] == 0] = 0
        return means
