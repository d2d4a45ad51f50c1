"""One contract for every structure, checked against enumeration."""

from dataclasses import dataclass

import numpy as np
import pytest
from enumeration import FAMILIES, Enumeration, Family
from hypothesis import given, settings
from hypothesis import strategies as st
from instruction_sets import on_each
from numpy.testing import assert_allclose, assert_array_equal

from lingstruct.structures import Chain, NoStructureError

every_family = pytest.mark.parametrize("family", FAMILIES, ids=str)


@dataclass
class Case:
    family: Family
    sentences: list
    shared: dict
    layout: str

    def __post_init__(self):
        self.decoder = self.family.build(self.sentences, self.shared, self.layout)
        self.oracles = [Enumeration(self.family, sentence, self.shared) for sentence in self.sentences]
        self.dtype = self.sentences[0][self.family.main].dtype
        self.tolerance = 5e-5 if self.dtype == np.float32 else 1e-9

    def feasible(self):
        kept = [s for s, oracle in zip(self.sentences, self.oracles, strict=True) if oracle.structures]
        if len(kept) == len(self.sentences):
            return self
        return Case(self.family, kept, self.shared, self.layout) if kept else None

    def split(self, structures):
        lengths = [self.family.length(sentence) for sentence in self.sentences]
        return zip(self.family.split_structures(structures, lengths, self.layout), self.oracles, strict=True)

    def assert_close(self, actual, expected):
        assert_allclose(actual, expected, rtol=self.tolerance, atol=self.tolerance, equal_nan=False)

    def assert_per_sentence(self, actual, expected):
        assert isinstance(actual, float) if self.layout == "single" else actual.shape == (len(expected),)
        self.assert_close(np.atleast_1d(actual), expected)

    def assert_counts(self, actual, counts, weights):
        assert actual.keys() == counts[0].keys()
        for name, found in actual.items():
            parts = [weight * count[name] for weight, count in zip(weights, counts, strict=True)]
            expected = sum(parts) if name in self.shared else self.family.join(parts, self.layout, 0)
            assert (found.shape, found.dtype) == (expected.shape, self.dtype)
            self.assert_close(found, expected)


@st.composite
def cases(draw, family):
    """Small batches: mild to wild scores, full of ties or not, with few to many choices forbidden."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    layout, dtype = rng.choice(["single", "padded", "packed"]), rng.choice([np.float32, np.float64])
    spread, banned, tied = (
        rng.choice([1, 1, 10, 100, 1000]),
        rng.choice([0, 0, 0.1, 0.4]),
        rng.random() < 0.25,
    )

    def scores(shape):
        values = spread * (rng.integers(0, 2, shape) if tied else rng.normal(size=shape))
        return np.where(rng.random(shape) < banned, -np.inf, values).astype(dtype)

    lengths = rng.integers(0, 5, 1 if layout == "single" else rng.integers(1, 7))
    sentences = [family.sentence(n, scores) for n in lengths]
    for sentence in sentences if rng.random() < 0.5 else []:
        sentence["allowed"] = rng.random(sentence[family.main].shape) < 0.75
    return Case(family, sentences, family.shared(scores), layout)


def check_sums(case):
    decoder, oracles = case.decoder, case.oracles
    log_partitions, counts = [o.log_partition for o in oracles], [o.expected for o in oracles]
    case.assert_per_sentence(decoder.log_partition(), log_partitions)
    marginals = case.family.join([count[case.family.main] for count in counts], case.layout, 0)
    case.assert_close(decoder.marginals(), marginals)
    if case.family.has_forest:
        possible = case.family.join([o.max_marginals() > -np.inf for o in oracles], case.layout, False)
        assert not decoder.marginals()[~possible].any()

    weights = np.linspace(-1, 2, len(oracles))
    log_partition, gradients = decoder.gradient(weights)
    case.assert_per_sentence(log_partition, log_partitions)
    case.assert_counts(gradients, counts, weights)


def check_entropy(case):
    positive = [o.probabilities[o.probabilities > 0] for o in case.oracles]
    case.assert_per_sentence(case.decoder.entropy(), [-(p * np.log(p)).sum() for p in positive])


def check_max_marginals(case):
    expected = case.family.join([o.max_marginals() for o in case.oracles], case.layout, -np.inf)
    for found in on_each(case.decoder.max_marginals):
        case.assert_close(found, expected)


def check_top_k(case, k=7):
    structures, scores = case.decoder.top_k(k)
    assert (scores[1:] <= scores[:-1]).all()
    for (ranked, oracle), found in zip(case.split(structures), scores.reshape(k, -1).T, strict=True):
        best = np.sort(oracle.scores)[::-1][:k]
        indices = [oracle.index(structure) for structure in ranked[: len(best)]]
        assert len(set(indices)) == len(best)
        assert_allclose(oracle.scores[indices], best, rtol=0, atol=1e-9)
        assert_allclose(found, [*best, *[-np.inf] * (k - len(best))], rtol=0, atol=1e-9)
        assert (ranked[len(best) :] == -1).all()


def check_curvature(case):
    """The Hessian of a log partition function is the covariance of the counts."""
    rng, family = np.random.default_rng(0), case.family
    moves = [family.sentence(family.length(sentence), rng.standard_normal) for sentence in case.sentences]
    shared = {name: move for name, move in family.shared(rng.standard_normal).items() if move is not None}
    slopes, products = [], []
    for move, oracle in zip(moves, case.oracles, strict=True):
        along = np.array([sum((move | shared)[name][at] for name, at in parts) for parts in oracle.parts])
        slopes.append(oracle.probabilities @ along)
        products.append(oracle.expected_counts(oracle.probabilities * (along - slopes[-1])))
    direction = shared | {name: family.join([move[name] for move in moves], case.layout, 0) for name in moves[0]}
    weights = np.linspace(-1, 2, len(moves))
    found_slopes, found_products = case.decoder.curvature(direction, weights)
    case.assert_per_sentence(found_slopes, slopes)
    case.assert_counts(found_products, products, weights)


def check_decisions(case):
    for best, oracle in case.split(case.decoder.argmax()):
        case.assert_close(oracle.scores[oracle.index(best)], oracle.best)
    for drawn, oracle in case.split(case.decoder.sample(3, seed=0)):
        assert min(oracle.probabilities[oracle.index(structure)] for structure in drawn) > 1e-9
    for safest, oracle in case.split(case.decoder.min_risk()):
        counts = oracle.expected
        unit = "label_scores" if "label_scores" in counts else case.family.main
        correct = [sum(counts[unit][at] for name, at in parts if name == unit) for parts in oracle.parts]
        case.assert_close(correct[oracle.index(safest)], max(correct))


def check_given_structures(case):
    picks = [(oracle, len(oracle.structures) // 2) for oracle in case.oracles]
    given = case.family.join_structures([oracle.structures[i] for oracle, i in picks], case.layout)
    case.assert_per_sentence(case.decoder.score(given), [oracle.scores[i] for oracle, i in picks])
    case.assert_per_sentence(case.decoder.log_prob(given), [o.scores[i] - o.log_partition for o, i in picks])
    counts = [oracle.expected_counts(np.arange(len(oracle.scores)) == i) for oracle, i in picks]
    weights = np.linspace(-1, 2, len(picks))
    case.assert_counts(case.decoder.counts(given, weights), counts, weights)
    case.assert_counts(case.decoder.counts(given), counts, np.ones(len(picks)))


def check_forbidden_structures(case):
    given = case.family.join_structures([(o.forbidden or o.structures)[0] for o in case.oracles], case.layout)
    assert_array_equal(case.decoder.log_prob(given) == -np.inf, [bool(o.forbidden) for o in case.oracles])
    if empty := [i for i, oracle in enumerate(case.oracles) if not oracle.structures]:
        for query in "argmax", "min_risk", "sample":
            with pytest.raises(NoStructureError, match=f"sentence {empty[0]} ") as error:
                getattr(case.decoder, query)()
            assert error.value.sentences == empty


@every_family
@settings(max_examples=30)
@given(data=st.data())
def test_every_query_agrees_with_enumeration(family, data):
    case = data.draw(cases(family))
    on_each(lambda: (check_sums(case), check_entropy(case), check_top_k(case), check_forbidden_structures(case)))
    if family.has_forest:
        check_max_marginals(case)
        check_curvature(case)
    if case := case.feasible():
        on_each(lambda: check_decisions(case))
        check_given_structures(case)


@every_family
@pytest.mark.parametrize("tied", [False, True])
def test_top_k_lists_every_structure_once(family, tied):
    rng = np.random.default_rng(0)

    def draw(shape):
        return rng.normal(size=shape).round(0 if tied else 9)

    sentences = [family.sentence(n, draw) for n in (2, 3 if family.is_tree and family.extras else 5)]
    case = Case(family, sentences, family.shared(draw), "packed")
    check_top_k(case, len(case.oracles[1].structures) + 1)


@every_family
@pytest.mark.parametrize(("dtype", "sunk"), [(np.float32, 0), (np.float64, 0), (np.float32, 150), (np.float64, 900)])
def test_samples_follow_the_distribution_and_their_seed(family, dtype, sunk):
    """Scores that are sunk, but that every structure needs, take the more careful kernels."""
    rng, draws = np.random.default_rng(0), 4000

    def draw(shape):
        return rng.normal(size=shape).astype(dtype)

    sentences, shared = [family.sentence(n, draw) for n in (4, 0, 3, 1)], family.shared(draw)
    for sentence in sentences[::2]:
        scores = sentence[family.main]
        scores[1, 2] = -np.inf
        if family.is_tree:
            scores[0] -= sunk
        elif shared["transitions"] is not None:
            scores[-1, 1:] = -np.inf
    if shared.get("transitions") is not None:
        shared["transitions"][..., 0] -= sunk
    case = Case(family, sentences, shared, "padded")
    for samples in on_each(lambda: case.decoder.sample(draws, seed=1)):
        for drawn, oracle in list(case.split(samples))[::2]:
            counts = np.zeros(len(oracle.structures))
            for structure, count in zip(*np.unique(drawn, axis=0, return_counts=True), strict=True):
                counts[oracle.index(structure)] = count
            expected = draws * oracle.probabilities
            assert (abs(counts - expected) < 4 * np.sqrt(expected) + 3).all()
    first, again, other = (case.decoder.sample(20, seed=seed) for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert (first != other).any()


@pytest.mark.parametrize("family", [family for family in FAMILIES if family.kind is Chain], ids=str)
@settings(max_examples=10)
@given(data=st.data())
def test_edge_marginals_agree_with_enumeration(family, data):
    case, expected = data.draw(cases(family)), []
    for sentence, oracle in zip(case.sentences, case.oracles, strict=True):
        edges = np.zeros((family.length(sentence), family.labels, family.labels))
        for labels, p in zip(oracle.structures, oracle.probabilities, strict=True):
            edges[np.arange(1, len(labels)), labels[:-1], labels[1:]] += p
        expected.append(edges)
    for found in on_each(case.decoder.edge_marginals):
        case.assert_close(found, family.join(expected, case.layout, 0))
