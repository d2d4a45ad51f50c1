"""The optimizers against SciPy, and their lazy shortcuts against eager arithmetic."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from lingstruct.features.matrices import Dropout, SparseMatrix
from lingstruct.learn.optimizer import Settings
from lingstruct.learn.training import OPTIMIZERS

N_ITEMS, N_ROWS, WIDTH = 120, 30, 3


class Logistic:
    """Independent logistic regressions on sparse features. It remembers the minibatches it was asked for."""

    def __init__(self):
        rng = np.random.default_rng(0)
        rows = np.array([rng.choice(N_ROWS, 3, replace=False) for _ in range(N_ITEMS)], np.int32)
        self.sparse = SparseMatrix.of_templates(rows.ravel(), N_ITEMS)
        self.dense = np.eye(N_ROWS)[rows].sum(axis=1)
        self.labels = rng.random((N_ITEMS, WIDTH)) < expit(self.dense @ rng.normal(size=(N_ROWS, WIDTH)))
        self.sizes = np.ones(N_ITEMS, np.int64)
        self.batches = []

    def differentiate(self, items, weights, scale, dropout):
        self.batches.append(items)
        matrix = self.sparse.take(items, Dropout())
        scores = matrix.dot(weights["w"], scale)
        loss = np.sum(np.logaddexp(0, scores) - scores * self.labels[items], dtype=float)
        return loss, lambda gradients: matrix.accumulate(expit(scores) - self.labels[items], gradients["w"])

    def gradient(self, weights, items=slice(None)):
        return self.dense[items].T @ (expit(self.dense[items] @ weights) - self.labels[items])

    def value(self, weights, l1, l2):
        scores = self.dense @ weights
        loss = np.sum(np.logaddexp(0, scores) - scores * self.labels)
        return loss + l1 * np.abs(weights).sum() + l2 * np.square(weights).sum()

    def optimum(self, l1, l2):
        """SciPy's, with each weight as the difference of two that are not negative."""

        def objective(halves):
            weights = np.subtract(*halves.reshape(2, N_ROWS, WIDTH))
            smooth = self.gradient(weights) + 2 * l2 * weights
            return self.value(weights, 0, l2) + l1 * halves.sum(), np.stack([smooth + l1, l1 - smooth]).ravel()

        size = 2 * N_ROWS * WIDTH
        result = minimize(objective, np.zeros(size), jac=True, bounds=[(0, None)] * size, tol=1e-12)
        return np.subtract(*result.x.reshape(2, N_ROWS, WIDTH))


def train(name, problem, epochs, l1=0.0, l2=0.0, rate=0.2):
    optimizer = OPTIMIZERS[name](Settings(l1, l2, rate, 8, 0.0, 0, 1), {})
    optimizer.negligible = 0
    optimizer.grow({"w": (N_ROWS, WIDTH)})
    list(optimizer.run(problem, epochs, lambda _: None))
    return optimizer.weights()["w"]


@pytest.mark.parametrize(("l1", "l2"), [(0, 0.5), (1, 0), (0.5, 0.5)])
@pytest.mark.parametrize(("name", "rate"), [("lbfgs", 0), ("adagrad", 0.2), ("sgd", 1.0), ("asgd", 0.03)])
def test_reaches_scipys_optimum(name, rate, l1, l2):
    problem = Logistic()
    found, best = train(name, problem, 200, l1, l2, rate), problem.optimum(l1, l2)
    assert problem.value(found, l1, l2) == pytest.approx(problem.value(best, l1, l2), rel=1e-4 if not rate else 3e-3)
    if l1:
        zeros = np.abs(best) < 1e-6
        assert zeros.sum() > 10
        assert np.mean(found[zeros] == 0) > 0.7


@pytest.mark.parametrize("l2", [0, 0.5, 40])
@pytest.mark.parametrize("name", ["sgd", "asgd"])
def test_rescaling_and_averaging_equal_eager_steps(name, l2):
    problem = Logistic()
    found = train(name, problem, 3, l2=l2)

    weights, history = np.zeros((N_ROWS, WIDTH)), []
    for step, items in enumerate(problem.batches):
        rate = 0.2 if name == "asgd" else 0.2 / (1 + step * 8 / N_ITEMS)
        weights = (weights - rate * problem.gradient(weights, items)) / (1 + 2 * rate * l2 * 8 / N_ITEMS)
        history.append(weights)
    np.testing.assert_allclose(found, np.mean(history, axis=0) if name == "asgd" else weights, atol=1e-5)


def test_adagrad_equals_eager_steps():
    problem = Logistic()
    found = train("adagrad", problem, 3)

    weights, squares = np.zeros((N_ROWS, WIDTH)), OPTIMIZERS["adagrad"]._DAMPING
    for items in problem.batches:
        gradient = problem.gradient(weights, items)
        squares = squares + gradient**2
        weights -= 0.2 * gradient / np.sqrt(squares)
    np.testing.assert_allclose(found, weights, atol=1e-5)
