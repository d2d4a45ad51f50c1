"""The one training loop, and the settings that all linear models share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, ClassVar, TypeVar

import numpy as np

from lingstruct.arrays import Bools, Floats, offsets_of, shards_of
from lingstruct.errors import InputError
from lingstruct.learn.lattice import Lattice, Scorer
from lingstruct.learn.lbfgs import LBFGS
from lingstruct.learn.losses import Loss
from lingstruct.learn.objective import Objective, StructuredObjective
from lingstruct.learn.online import SGD, AdaGrad, AveragedSGD
from lingstruct.learn.optimizer import Optimizer, Settings, Shapes
from lingstruct.learn.targets import Target
from lingstruct.models.model import Model
from lingstruct.runtime import progress
from lingstruct.runtime.checkpoints import Stage
from lingstruct.runtime.storage import Stored
from lingstruct.runtime.threads import map_shards

Result = TypeVar("Result")

OPTIMIZERS: dict[str, type[Optimizer]] = {"adagrad": AdaGrad, "sgd": SGD, "asgd": AveragedSGD, "lbfgs": LBFGS}

_LBFGS_ITERATIONS = 100
_LBFGS_L2 = 0.1
_SMALLEST_SHARD = 4096


@dataclass(kw_only=True, eq=False, repr=False)
class Learner(Model):
    """A linear model. It minimizes the sum of the sentences' losses + l1 * |w|_1 + l2 * |w|_2^2.

    Args:
        loss: "log", "cost-log" (log with Hamming cost), "perceptron" or "hinge".
        latent: "soft" sums over what the labels leave open, "hard" takes the best of it. By default, soft
            for the log losses and hard for the others.
        optimizer: "adagrad", "sgd", "asgd" (averaged SGD) or "lbfgs".
        epochs: passes over the data, or iterations of L-BFGS.
        learning_rate, l2: None picks a value that suits the model and the optimizer.
        l1: above zero, it makes many weights exactly zero.
        batch_size: sentences per step.
        dropout: the share of features left out of each step. L-BFGS uses none.
        patience: with a dev set, how many tests in a row may bring no gain before training stops.
        warm_start: whether `fit` starts from the present weights.
        seed: one seed gives one model, whatever the number of threads.

    Attributes:
        weights_: the weight tables, by name.
        history_: the loss, and the dev score if any, at each test during the last training.
    """

    _default_epochs: ClassVar[int] = 10
    _default_rates: ClassVar[Mapping[str, float]] = {"adagrad": 0.15, "sgd": 0.05, "asgd": 0.05}
    _shard_size: ClassVar[int] = _SMALLEST_SHARD  # words or arcs per call of a decoder in prediction

    loss: str = "log"
    latent: str | None = None
    optimizer: str = "adagrad"
    epochs: int | None = None
    learning_rate: float | None = None
    l1: float = 0.0
    l2: float | None = None
    batch_size: int = 32
    dropout: float = 0.0
    patience: int = 3
    warm_start: bool = False
    seed: int = 0

    def _shapes(self) -> Shapes:
        """The shape of each weight table, given the features and labels seen so far."""
        raise NotImplementedError

    @contextmanager
    def _fitting(self, partial: bool) -> Iterator[bool]:
        """Surrounds a fit, and tells it whether to keep what has been learnt.

        A fit that fails or is interrupted leaves the model as it was, or a partial one as far as it got. For
        that, it must assign new attributes rather than change the old ones in place.
        """
        self._check_settings()
        before = dict(vars(self))
        resume = self.__sklearn_is_fitted__() and (partial or self.warm_start)
        if not resume:
            self.weights_: dict[str, Floats] = {}
        if not partial:
            vars(self).pop("_optimizer", None)
        try:
            yield resume
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            vars(self).pop("_optimizer", None)
            raise

    def _objective(
        self, scorer: Scorer, target: Target, observed: Bools, sample_weight: Sequence[float] | None
    ) -> StructuredObjective:
        """The loss over the sentences of which anything was `observed`."""
        weights = checked_weights(sample_weight, len(observed))
        if weights is not None:
            observed = observed & (weights > 0)
        loss = Loss.named(self.loss, self.latent)
        return StructuredObjective(scorer, target, loss, np.flatnonzero(observed), weights)

    def _new_optimizer(self) -> Optimizer:
        return OPTIMIZERS[self.optimizer](self._settings(), self.weights_)

    def _restored_optimizer(self, state: Stored) -> Optimizer:
        optimizer = self._new_optimizer()
        optimizer.grow(self._shapes())
        optimizer.restore(state.facts, state.arrays)
        return optimizer

    def _train(self, objective: Objective, dev_score: Callable[[], float] | None, partial: bool) -> None:
        """Sets `weights_`: to those at which `dev_score` was highest, if it is given."""
        optimizer = vars(self).get("_optimizer") or self._new_optimizer()
        optimizer.settings, optimizer.done = self._settings(), 0
        optimizer.grow(self._shapes())
        default = _LBFGS_ITERATIONS if self.optimizer == "lbfgs" else self._default_epochs
        epochs = (1 if partial else self.epochs or default) if len(objective.sizes) else 0
        self.history_: list[dict[str, float]] = []
        best: dict[str, Floats] = {}
        settings = self.optimizer, self.loss, self.latent, epochs, optimizer.settings._replace(n_threads=None)
        stage = Stage() if partial else Stage(self.kind, settings, self._shapes(), objective.sizes)
        if saved := stage.load():
            optimizer, best = self._restored_optimizer(saved.parts["optimizer"]), saved.arrays
            self.history_ = saved.facts["history"]

        def state() -> Stored:
            parts = {"optimizer": Stored("optimizer", *optimizer.state())}
            return Stored("training", {"history": self.history_}, arrays=best, parts=parts)

        with progress.task(f"Training the {self.kind}", epochs - optimizer.done) as advance:
            for loss in optimizer.run(objective, epochs, advance):
                self.history_.append({"loss": loss})
                if dev_score is not None:
                    self.weights_ = optimizer.weights()
                    self.history_[-1]["dev"] = dev_score()
                    since_best = len(self.history_) - 1 - np.argmax([test["dev"] for test in self.history_])
                    if since_best == 0:
                        best = {name: table.copy() for name, table in self.weights_.items()}
                    if since_best >= self.patience:
                        break
                stage.save(state)
        self.weights_ = best or optimizer.weights()
        if partial:
            self._optimizer = optimizer

    def _map_lattices(self, scorer: Scorer, query: Callable[[Lattice], Result]) -> list[Result]:
        """The query's answers for runs of sentences, in order."""
        offsets, size = scorer.part_offsets, max(self._shard_size // scorer.effort, _SMALLEST_SHARD)
        shards = [np.arange(len(offsets) - 1)] if 0 < offsets[-1] <= size else shards_of(np.diff(offsets), size)
        lattice = scorer.predictor(self.weights_)
        return list(map_shards(lambda sentences: query(lattice(sentences)), shards, self.n_threads))

    def _top_k(self, scorer: Scorer, k: int) -> list[list[tuple[list[int], float]]]:
        """For each sentence, its k best structures, or all that it has, with their probabilities."""

        def rank(lattice: Lattice) -> list[list[tuple[list[int], float]]]:
            structure = lattice.structure()
            best, scores = structure.top_k(k)
            chances = np.exp(scores - structure.log_partition())
            return [
                [(best[i, start:end].tolist(), float(chances[i, s])) for i in np.flatnonzero(scores[:, s] > -np.inf)]
                for s, (start, end) in enumerate(pairwise(offsets_of(lattice.lengths)))
            ]

        return [ranked for shard in self._map_lattices(scorer, rank) for ranked in shard]

    def _settings(self) -> Settings:
        batch = self.optimizer == "lbfgs"
        l2 = (_LBFGS_L2 if batch else 0.0) if self.l2 is None else self.l2
        rate = self.learning_rate or self._default_rates.get(self.optimizer, 0.0)
        return Settings(self.l1, l2, rate, self.batch_size, self.dropout, self.seed, self.n_threads)

    def _check_settings(self) -> None:
        loss = Loss.named(self.loss, self.latent)
        if self.optimizer not in OPTIMIZERS:
            raise ValueError(f"optimizer must be one of {', '.join(OPTIMIZERS)}; got {self.optimizer!r}")
        if self.optimizer == "lbfgs" and loss.hard_search:
            raise ValueError(f"L-BFGS needs a smooth loss; use adagrad or asgd with the {self.loss} loss")
        for name in "epochs", "batch_size", "patience":
            value = getattr(self, name)
            if (value, name) != (None, "epochs") and not (isinstance(value, Integral) and int(value) >= 1):
                raise ValueError(f"{name} must be a whole number of at least 1; got {value!r}")
        for name, limit in ("learning_rate", np.inf), ("l1", np.inf), ("l2", np.inf), ("dropout", 1):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 <= float(value) < limit):
                raise ValueError(f"{name} must be at least 0 and below {limit}; got {value!r}")
        if self.learning_rate == 0:
            raise ValueError("learning_rate must be above 0")

    def _store(self, stored: Stored) -> None:
        settings = self.get_params()
        del settings["n_threads"]  # it belongs to the machine, not to the model
        stored.facts["settings"] = {name: _plain(value) for name, value in settings.items()}
        stored.weights = dict(self.weights_)

    def _restore(self, stored: Stored) -> None:
        """A subclass restores what `_shapes` needs and then calls this."""
        self.set_params(**stored.facts["settings"])
        self.weights_ = stored.weights
        # The kernels trust these shapes.
        if {name: table.shape for name, table in self.weights_.items()} != self._shapes():
            raise ValueError("its weights do not fit its features and labels")


def checked_weights(sample_weight: Sequence[float] | None, n_sentences: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, np.float32)
    if weights.shape != (n_sentences,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"sample_weight needs a number of 0 or more for each of {n_sentences} sentences")
    return weights


def need_labels(observed: Bools, what: str, resume: bool) -> None:
    """Refuses to start training from nothing."""
    if not resume and not observed.any():
        raise InputError(f"the training data has no {what if len(observed) else 'sentences'} to learn from")


def _plain(setting: Any) -> Any:
    """A setting as JSON holds it."""
    if isinstance(setting, np.generic | np.ndarray):
        return setting.tolist()
    return list(setting) if isinstance(setting, tuple) else setting
