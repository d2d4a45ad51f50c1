"""The one training loop."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np

from lingstruct.arrays import Bools, Floats
from lingstruct.errors import InputError
from lingstruct.learn.lattice import Scorer, Weights
from lingstruct.learn.lbfgs import LBFGS
from lingstruct.learn.losses import Loss
from lingstruct.learn.objective import Objective, StructuredObjective
from lingstruct.learn.observations import Observation
from lingstruct.learn.online import SGD, AdaGrad, AveragedSGD
from lingstruct.learn.optimizer import Optimizer, Settings, Shapes
from lingstruct.runtime import progress
from lingstruct.runtime.checkpoints import Checkpoint
from lingstruct.runtime.storage import Stored

OPTIMIZERS: dict[str, type[Optimizer]] = {"adagrad": AdaGrad, "sgd": SGD, "asgd": AveragedSGD, "lbfgs": LBFGS}

_RATES = {"adagrad": 0.15, "sgd": 0.05, "asgd": 0.05}
_LBFGS_ITERATIONS = 100
_LBFGS_L2 = 0.1


class Training(NamedTuple):
    """What a run gives. `history` has the loss, and the dev score if any, at each test."""

    weights: dict[str, Floats]
    history: list[dict[str, float]]
    optimizer: Optimizer


@dataclass(frozen=True)
class Trainer:
    """Minimizes the sum of the sentences' losses + l1 * |w|_1 + l2 * |w|_2^2. `Tagger` documents the settings.

    Args:
        name: of what is trained, for progress and checkpoints.
    """

    name: str
    loss: str = "log"
    latent: str | None = None
    optimizer: str = "adagrad"
    epochs: int = 10
    learning_rate: float = _RATES["adagrad"]
    l1: float = 0.0
    l2: float = 0.0
    batch_size: int = 32
    dropout: float = 0.0
    patience: int = 3
    seed: int = 0
    n_threads: int | None = None

    def __post_init__(self) -> None:
        loss = Loss.named(self.loss, self.latent)
        if self.optimizer not in OPTIMIZERS:
            raise ValueError(f"optimizer must be one of {', '.join(OPTIMIZERS)}; got {self.optimizer!r}")
        if self.optimizer == "lbfgs" and loss.hard_search:
            raise ValueError(f"L-BFGS needs a smooth loss; use adagrad or asgd with the {self.loss} loss")
        for name in "epochs", "batch_size", "patience":
            if not (isinstance(value := getattr(self, name), Integral) and int(value) >= 1):
                raise ValueError(f"{name} must be a whole number of at least 1; got {value!r}")
        for name, limit in ("learning_rate", np.inf), ("l1", np.inf), ("l2", np.inf), ("dropout", 1):
            if not (isinstance(value := getattr(self, name), Real) and 0 <= float(value) < limit):
                raise ValueError(f"{name} must be at least 0 and below {limit}; got {value!r}")
        if self.learning_rate == 0:
            raise ValueError("learning_rate must be above 0")

    @classmethod
    def of(cls, model: Any, *, epochs: int = 10, rates: Mapping[str, float] = _RATES, **changes: Any) -> Self:
        """The trainer with a model's settings. Where those are None, it has these `epochs` and learning `rates`."""
        settings: dict[str, Any] = {it.name: getattr(model, it.name, None) for it in fields(cls)[1:]} | changes
        settings = {name: value for name, value in settings.items() if value is not None}
        defaults: dict[str, Any] = {"epochs": epochs}
        if (optimizer := settings.get("optimizer", cls.optimizer)) == "lbfgs":
            defaults = {"epochs": _LBFGS_ITERATIONS, "l2": _LBFGS_L2}
        elif optimizer in rates:
            defaults["learning_rate"] = rates[optimizer]
        return cls(model.kind, **defaults | settings)

    @property
    def settings(self) -> Settings:
        return Settings(self.l1, self.l2, self.learning_rate, self.batch_size, self.dropout, self.seed, self.n_threads)

    def objective(
        self, scorer: Scorer, observation: Observation, observed: Bools, sample_weight: Sequence[float] | None = None
    ) -> StructuredObjective:
        """The loss over the sentences of which anything was `observed`."""
        weights = checked_weights(sample_weight, len(observed))
        if weights is not None:
            observed = observed & (weights > 0)
        loss = Loss.named(self.loss, self.latent)
        return StructuredObjective(scorer, observation, loss, np.flatnonzero(observed), weights)

    def train(
        self,
        objective: Objective,
        shapes: Shapes,
        weights: Weights | None = None,
        dev_score: Callable[[dict[str, Floats]], float] | None = None,
        data: object = None,
        *,
        optimizer: Optimizer | None = None,
    ) -> Training:
        """Trains tables of these shapes from `weights`, or from zero. With `dev_score`, it keeps the best.

        Args:
            data: all that the objective and `dev_score` were made from, by which a checkpoint is known.
            optimizer: a new one to use, of any kind, which holds the first weights.
        """
        optimizer = optimizer or OPTIMIZERS[self.optimizer](self.settings, weights or {})
        identity = replace(self, n_threads=None), shapes, weights, dev_score is None, objective.sizes, data
        return self._run(optimizer, objective, shapes, self.epochs, dev_score, Checkpoint(*identity))

    def one_pass(self, objective: Objective, shapes: Shapes, weights: Weights, optimizer: Optimizer | None) -> Training:
        """One more epoch, by the optimizer of the last such pass if there is one."""
        if optimizer is None or type(optimizer) is not OPTIMIZERS[self.optimizer]:
            optimizer = OPTIMIZERS[self.optimizer](self.settings, weights)
        training = self._run(optimizer, objective, shapes, 1, None, Checkpoint())
        # The optimizer goes on changing its own.
        return training._replace(weights={name: table.copy() for name, table in training.weights.items()})

    def _run(
        self,
        optimizer: Optimizer,
        objective: Objective,
        shapes: Shapes,
        epochs: int,
        dev_score: Callable[[dict[str, Floats]], float] | None,
        checkpoint: Checkpoint,
    ) -> Training:
        optimizer.settings, optimizer.done = self.settings, 0
        optimizer.grow(shapes)
        epochs = epochs if len(objective.sizes) else 0
        history: list[dict[str, float]] = []
        best: dict[str, Floats] = {}
        if saved := checkpoint.load():
            optimizer.restore(saved.parts["optimizer"].facts, saved.parts["optimizer"].arrays)
            history, best = saved.facts["history"], saved.arrays

        def state() -> Stored:
            parts = {"optimizer": Stored("optimizer", *optimizer.state())}
            return Stored("training", {"history": history}, arrays=best, parts=parts)

        with progress.task(f"Training the {self.name}", epochs - optimizer.done) as advance:
            for loss in optimizer.run(objective, epochs, advance):
                history.append({"loss": loss})
                if dev_score is not None:
                    weights = optimizer.weights()
                    history[-1]["dev"] = dev_score(weights)
                    since_best = len(history) - 1 - np.argmax([test["dev"] for test in history])
                    if since_best == 0:
                        best = {name: table.copy() for name, table in weights.items()}
                    if since_best >= self.patience:
                        break
                checkpoint.save(state)
        return Training(best or optimizer.weights(), history, optimizer)


def stored_optimizer(optimizer: Optimizer) -> Stored:
    """The state between two calls of `Trainer.one_pass`."""
    [name] = (name for name, kind in OPTIMIZERS.items() if type(optimizer) is kind)
    return Stored(name, *optimizer.state())


def restored_optimizer(stored: Stored) -> Optimizer:
    optimizer = OPTIMIZERS[stored.kind](Trainer(stored.kind).settings, {})
    optimizer.restore(stored.facts, stored.arrays)
    return optimizer


def checked_weights(sample_weight: Sequence[float] | None, n_sentences: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, np.float32)
    if weights.shape != (n_sentences,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"sample_weight needs a number of 0 or more for each of {n_sentences} sentences")
    return weights


def need_labels(observed: Bools, what: str) -> None:
    """Refuses to start training from nothing."""
    if not observed.any():
        raise InputError(f"the training data has no {what if len(observed) else 'sentences'} to learn from")
