"""The marginal likelihood of a hidden Markov model with log-linear factors, and EM (section 5.2.2).

The weights are laid out as a CRF's. Normalizing them changes no probability, and gives the CRF that scores
each tagging by its joint log probability with the words.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from lingstruct.arrays import Floats, Ints, shards_of
from lingstruct.features.gradient import SparseGradient
from lingstruct.features.matrices import Dropout, Matrix, as_table
from lingstruct.learn.lattice import Lattice, Scorer, Side, Weights
from lingstruct.learn.lbfgs import LBFGS
from lingstruct.learn.objective import Gradients
from lingstruct.learn.optimizer import Optimizer, Settings
from lingstruct.runtime.threads import map_shards

# Log probabilities or counts: "emissions" [word type, tag], "start", "transitions" and, in order 2,
# "edge_scores" [0, first tag, second tag].
Tables = dict[str, Floats]

_SHARD_SIZE = 16384  # words
_M_STEP_ITERATIONS = 5
_TOLERANCE = 1e-5  # the relative gain of an EM iteration below which training has converged


@dataclass(frozen=True)
class Likelihood:
    """Minus the log of p(words, any tagging that the scorer allows), as an objective.

    Normalizing costs a pass over the vocabulary, so the whole text is one example to the optimizer.

    Attributes:
        scorer: scores sentences under `Tables` of log probabilities.
        word_types: the features of each word type, among them the one in row `bias`, which always fires.
        frequencies: how often each word type occurs.
        fixed_counts: makes this the expected complete likelihood, which the M step raises.
    """

    scorer: Scorer
    word_types: Matrix
    bias: int
    frequencies: Ints
    sentence_weights: Floats | None = None
    n_threads: int | None = None
    fixed_counts: Tables | None = None

    @property
    def sizes(self) -> Ints:
        return np.array([self.scorer.lengths.sum()])

    def differentiate(
        self, sentences: Ints, weights: Weights, scale: float, dropout: Dropout
    ) -> tuple[float, Callable[[Gradients], None]]:
        log_probabilities = self.log_probabilities({name: scale * table for name, table in weights.items()})
        if (counts := self.fixed_counts) is None:
            value, counts = self.expect(log_probabilities)
        else:
            value = sum(float(np.sum(counts[it] * log_probabilities[it], dtype=float)) for it in counts)
        # For each distribution: what it expects of as many events as were counted, minus their counts.
        excess = {
            name: np.exp(log_probabilities[name]) * _totals(name, table) - table for name, table in counts.items()
        }
        if "edge_scores" in excess:
            excess["edge_scores"] += excess["transitions"].sum(axis=0)

        def add(gradients: Gradients) -> None:
            self.word_types.accumulate(excess.pop("emissions"), gradients["emissions"])
            for name, table in excess.items():
                gradients[name].add_dense(table)

        return -value, add

    def log_probabilities(self, weights: Weights) -> Tables:
        return {name: table - _log_totals(name, table) for name, table in self._scores(weights).items()}

    def expect(self, log_probabilities: Tables) -> tuple[float, Tables]:
        """The E step: the log-likelihood, and how often each event is expected to have occurred."""

        def infer(sentences: Ints) -> tuple[Lattice, Side]:
            lattice = self.scorer.lattice(sentences, log_probabilities)
            if self.sentence_weights is not None:
                lattice.sentence_weights = self.sentence_weights[sentences]
            return lattice, lattice.expect(hard=False)

        counts = {name: _zeros(table) for name, table in log_probabilities.items()}
        total = 0.0
        for lattice, side in map_shards(infer, shards_of(self.scorer.lengths, _SHARD_SIZE), self.n_threads):
            lattice.accumulate(side.gradients, counts)
            total += float(np.sum(side.values * (1 if lattice.sentence_weights is None else lattice.sentence_weights)))
        return total, {name: counts[name].sums.reshape(it.shape) for name, it in log_probabilities.items()}

    def normalized(self, weights: Weights) -> dict[str, Floats]:
        """The weights of the same model whose scores are log probabilities."""
        emissions = weights["emissions"].copy()
        emissions[self.bias] -= _log_totals("emissions", self.word_types.dot(emissions, 1))[0]
        result = {**weights, **self.log_probabilities(weights), "emissions": emissions}
        if "edge_scores" in result:  # a CRF adds these at every word, not at the second alone
            result["transitions"] -= result["edge_scores"]
        return result

    def counted(self, counts: Tables, smoothing: float, like: Weights) -> dict[str, Floats]:
        """The weights of the categorical model with these counts. A word type must be its only feature."""
        result = {name: np.log(table + smoothing) for name, table in counts.items()}
        # A new word has no feature, and so the score 0. This makes it as likely as all that were seen once.
        result["emissions"] -= np.log(counts["emissions"][self.frequencies == 1].sum(axis=0) + smoothing)
        emissions = _zeros(like["emissions"])
        self.word_types.accumulate(result["emissions"], emissions)
        emissions.sums[self.bias] = 0
        if "edge_scores" in result:
            result["transitions"] -= result["edge_scores"]
        return {**like, **result, "emissions": emissions.sums}

    def _scores(self, weights: Weights) -> Tables:
        scores = {name: weights[name] for name in ("start", "transitions")}
        if "edge_scores" in weights:  # pairs of tags also inform the triples that end in them
            pairs = weights["edge_scores"]
            scores |= {"edge_scores": pairs, "transitions": weights["transitions"] + pairs}
        return {"emissions": self.word_types.dot(weights["emissions"], 1), **scores}


class EM(Optimizer):
    """An epoch is an iteration, and its loss is that of the weights that it started from.

    With `smoothing`, the M step counts. Without, it runs a little L-BFGS (Berg-Kirkpatrick et al. 2010).
    """

    def __init__(self, settings: Settings, weights: Weights, smoothing: float | None):
        super().__init__(settings, weights)
        self.smoothing, self._previous = smoothing, 0.0

    def run(self, objective: Likelihood, epochs: int, advance: Callable[[float], None]) -> Iterator[float]:  # type: ignore[override]
        while self.done < epochs:
            value, counts = objective.expect(objective.log_probabilities(self._weights))
            if self.smoothing is not None:
                self._weights = objective.counted(counts, self.smoothing, self._weights)
            else:
                inner = LBFGS(self.settings, self._weights)
                list(inner.run(replace(objective, fixed_counts=counts), _M_STEP_ITERATIONS, lambda _: None))
                self._weights = inner.weights()
            advance(1)
            converged = self.done and abs(self._previous - value) < _TOLERANCE * abs(value)
            self.done, self._previous = epochs if converged else self.done + 1, value
            yield -value


def _zeros(table: Floats) -> SparseGradient:
    sums = SparseGradient(*as_table(table).shape)
    sums.touch_all()
    return sums


def _totals(name: str, table: Floats) -> Floats:
    """The sum over the outcomes of each distribution: words for emissions, and otherwise the last tag."""
    totals: Floats = table.sum(_outcomes(name), np.float64, keepdims=True).astype(table.dtype)
    return totals


def _log_totals(name: str, scores: Floats) -> Floats:
    highest = scores.max(_outcomes(name), keepdims=True)
    totals: Floats = highest + np.log(_totals(name, np.exp(scores - highest)))
    return totals


def _outcomes(name: str) -> int:
    return 0 if name == "emissions" else -1
