"""Long sentences and wild scores, against float64 references that share no code with the kernels."""

from math import comb, log

import numpy as np
import pytest
from enumeration import FAMILIES
from instruction_sets import on_each
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import kl_div

from lingstruct import Chain, Tree
from lingstruct._ext import forest, wide32, wide64

every_family = pytest.mark.parametrize("family", FAMILIES, ids=str)
wild_scores = pytest.mark.parametrize(("spread", "offset"), [(1, 0), (5, 0), (100, 0), (1, 1e6), (100, -1e6)])


def reference_chain(emissions, transitions):
    """The best score, the log partition function and the marginals."""
    emissions, transitions = emissions.astype(np.longdouble), transitions.astype(np.longdouble)
    add = np.logaddexp.reduce
    best, alpha, beta = emissions[0], emissions.copy(), np.zeros_like(emissions)
    for t in range(1, len(emissions)):
        best = (best[:, None] + transitions).max(0) + emissions[t]
        alpha[t] += add(alpha[t - 1, :, None] + transitions, 0)
        beta[-t - 1] = add(transitions + emissions[-t] + beta[-t], 1)
    total = add(alpha[-1])
    return float(best.max()), float(total), np.exp(alpha + beta - total).astype(float)


def reference_eisner(scores, add):
    """Single-root, a width at a time. `add` sums or maximizes over axis 1."""
    n = len(scores) - 1
    half, span = np.zeros((2, n + 1, n + 1))
    for width in range(1, n):
        s = np.arange(1, n - width + 1)[:, None]
        t, r = s + width, s + np.arange(width)
        facing = add(half[s, r] + half[t, r + 1])
        span[s, t], span[t, s] = facing + scores[s, t], facing + scores[t, s]
        half[s, t], half[t, s] = add(span[s, r + 1] + half[r + 1, t]), add(span[t, r] + half[r, s])
    return add((scores[0, 1:] + half[1:, 1] + half[1:, n])[None]).item()


def log_sum(x):
    top = x.max(1, keepdims=True)
    return top + np.log(np.exp(x - top).sum(1, keepdims=True))


def assert_matches_reference(emissions, transitions):
    chain = Chain(emissions, transitions)
    best, total, marginals = reference_chain(emissions, transitions)
    for found, log_partition, labels in on_each(lambda: (chain.marginals(), chain.log_partition(), chain.argmax())):
        assert_allclose(found.sum(1), 1, atol=2e-5)
        assert_allclose(found, marginals, atol=5e-5)
        assert_allclose(log_partition, total, rtol=1e-14, atol=1e-6 * len(emissions) + 1e-4)
        assert_allclose(chain.score(labels), best, rtol=1e-14, atol=1e-3)


@wild_scores
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_chain_of_250_tokens(spread, offset, dtype):
    rng = np.random.default_rng(0)
    assert_matches_reference(*(rng.normal(offset, spread, (n, 17)).astype(dtype) for n in (250, 17)))


@pytest.mark.parametrize(("spread", "offset"), [(1, 1e6), (100, 0)])
def test_chain_of_100_000_tokens(spread, offset):
    rng = np.random.default_rng(1)
    assert_matches_reference(*(rng.normal(offset, spread, (n, 3)).astype(np.float32) for n in (100_000, 3)))


def test_a_path_that_underflows_from_both_ends_is_not_lost():
    """Label 1 starts and ends e^-120 behind, and cannot be joined on the way, but wins."""
    emissions = np.zeros((50, 2), np.float32)
    emissions[:, 1] = [-12] * 10 + [10] * 30 + [-12] * 10
    assert_matches_reference(emissions, np.where(np.eye(2), 0, -np.inf).astype(np.float32))


def test_small_differences_count_behind_a_huge_score_that_cannot_be_had():
    emissions = np.array([[0, 0, -np.inf], [0, 0.01, 1e9]], np.float32)
    transitions = np.array([[0, 0, -np.inf]] * 3, np.float32)
    assert Chain(emissions, transitions).argmax().tolist() == [0, 1]
    assert_matches_reference(emissions, transitions)


@wild_scores
def test_projective_tree_of_250_words(spread, offset):
    rng = np.random.default_rng(2)
    scores = rng.normal(offset, spread, (251, 251)).astype(np.float32)
    tree, exact = Tree(scores), scores.astype(float) - offset
    log_partition, gradients = tree.gradient()
    best = reference_eisner(exact, lambda x: x.max(1, keepdims=True))
    assert_allclose(tree.score(tree.argmax()) - 250 * offset, best, rtol=0, atol=1e-3)
    assert_allclose(gradients["scores"].sum(0)[1:], 1, atol=1e-4)
    step = 1e-4 * rng.normal(size=scores.shape)
    above, below = reference_eisner(exact + step, log_sum), reference_eisner(exact - step, log_sum)
    assert_allclose(log_partition - 250 * offset, (above + below) / 2, rtol=0, atol=1e-3)
    assert_allclose((gradients["scores"] * step).sum(), (above - below) / 2, rtol=0, atol=1e-8)


@wild_scores
@pytest.mark.parametrize("single_root", [True, False])
def test_non_projective_tree_of_250_words(spread, offset, single_root):
    rng = np.random.default_rng(3)
    scores = rng.normal(offset, spread, (251, 251)).astype(np.float32)
    tree = Tree(scores, projective=False, single_root=single_root)
    log_partition, gradients = tree.gradient()
    marginals = gradients["scores"]
    assert_allclose(marginals.sum(0)[1:], 1, atol=1e-5)

    def cooled(scores, temperature=1.0):
        return temperature * Tree(scores / temperature, None, None, False, single_root).log_partition()

    # The two algorithms share nothing, and the sum tends to the maximum as the temperature falls.
    exact = scores.astype(float) - offset
    assert_allclose(tree.score(tree.argmax()) - 250 * offset, cooled(exact, 1e-6), rtol=0, atol=1e-3)
    step = 1e-4 * rng.normal(size=scores.shape)
    assert_allclose((marginals * step).sum(), (cooled(exact + step) - cooled(exact - step)) / 2, atol=1e-9)
    if spread == 1:
        weights = np.exp(exact[1:, 1:]) * (1 - np.eye(250))
        laplacian = np.diag(weights.sum(0) + (0 if single_root else np.exp(exact[0, 1:]))) - weights
        if single_root:
            laplacian[0] = np.exp(exact[0, 1:])
        assert_allclose(log_partition - 250 * offset, np.linalg.slogdet(laplacian)[1], rtol=0, atol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n", [1, 2, 9, 60, 150])
def test_flat_scores_count_the_structures(n, dtype):
    flat = np.zeros((n + 1, n + 1), dtype)
    counts = [
        (Chain(np.zeros((n, 5), dtype), np.zeros((5, 5))), 5**n),
        (Chain(np.zeros((n, 5), dtype), np.zeros((5, 5, 5)), order=2), 5**n),
        (Tree(flat), comb(3 * n - 2, n - 1) // n),
        (Tree(flat, single_root=False), comb(3 * n, n) // (2 * n + 1)),
        (Tree(flat, projective=False), n ** (n - 1)),
        (Tree(flat, projective=False, single_root=False), (n + 1) ** (n - 1)),
    ]
    for decoder, count in counts:
        assert_allclose(decoder.log_partition(), log(count), rtol=1e-6 if dtype == np.float32 else 1e-13, atol=1e-14)


@every_family
def test_gradients_are_the_slopes_of_the_log_partition_function(family):
    rng = np.random.default_rng(4)
    sentences = [family.sentence(n, rng.standard_normal) for n in rng.integers(0, 30, 21)]
    shared, weights = family.shared(rng.standard_normal), rng.normal(size=21)
    gradients = family.build(sentences, shared).gradient(weights)[1]
    for name, gradient in gradients.items():
        steps = [1e-5 * rng.normal(size=holder[name].shape) for holder in sentences if name in holder]
        step = family.join(steps, "packed") if steps else 1e-5 * rng.normal(size=gradient.shape)
        totals = []
        for sign in (1, -1):
            moved = [{**s, name: s[name] + sign * d} for s, d in zip(sentences, steps, strict=False)]
            table = shared if steps else {**shared, name: shared[name] + sign * step}
            totals.append(weights @ family.build(moved or sentences, table).log_partition())
        assert_allclose((gradient * step).sum(), (totals[0] - totals[1]) / 2, rtol=1e-6, atol=1e-11)


@pytest.mark.parametrize("family", [family for family in FAMILIES if family.has_forest], ids=str)
@pytest.mark.parametrize("spread", [1, 6, 25])
def test_the_fast_kernels_agree_with_log_space_under_masks(family, spread, monkeypatch):
    rng = np.random.default_rng(5)

    def draw(shape):
        return (spread * rng.normal(size=shape)).astype(np.float32)

    sentences, shared = [family.sentence(n, draw) for n in rng.integers(0, 45, 40)], family.shared(draw)
    for sentence in sentences:
        sentence["allowed"] = rng.random(sentence[family.main].shape) < rng.choice([0.3, 0.9, 1])
    decoder = family.build(sentences, shared, "padded")

    def answers():
        log_partition, gradients = decoder.gradient()
        return [log_partition, decoder.entropy(), decoder.max_marginals(), decoder.top_k(5)[1]], gradients

    found = on_each(answers)
    monkeypatch.setattr(family.kind, "_kernels", lambda self, query: [getattr(forest, query)])
    expected_values, expected_gradients = answers()
    for values, gradients in found:
        for value, expected, error in zip(values, expected_values, [1e-4, 3e-4, 1e-4, 1e-9], strict=True):
            assert_allclose(value, expected, rtol=1e-6, atol=error)
        for name, gradient in gradients.items():
            assert_allclose(gradient, expected_gradients[name], rtol=1e-5, atol=5e-5)


@every_family
def test_long_samples_have_the_marginals_and_the_entropy(family):
    rng, draws = np.random.default_rng(10), 400

    def draw(shape):
        return rng.normal(0, 2, shape).astype(np.float32)

    lengths = [*rng.integers(1, 20, 17), 33]
    decoder = family.build([family.sentence(n, draw) for n in lengths], family.shared(draw))
    samples, marginals = decoder.sample(draws, seed=0), decoder.marginals()
    counts = sum(decoder.counts(sample)[family.main] for sample in samples)
    # By Chernoff's bound, a count is this far off less than once in e^17 times.
    assert kl_div(counts, draws * marginals).max() < 17
    surprises = decoder.log_partition() - np.array([decoder.score(sample) for sample in samples])
    assert (abs(surprises.mean(0) - decoder.entropy()) < 5 * surprises.std(0) / np.sqrt(draws) + 1e-5).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("labels", [1, 3, 8, 16, 17, 37])
def test_the_labels_of_arcs_are_a_softmax(labels, dtype):
    rng, lengths = np.random.default_rng(labels), [7, 1, 4]
    scores, label_scores = rng.normal(size=(3, 8, 8)), rng.normal(100, 3, (3, 8, 8, labels)).astype(dtype)
    exact = label_scores.astype(float)
    totals = np.logaddexp.reduce(exact, -1)
    summed, best = Tree(scores + totals, lengths), Tree(scores + exact.max(-1), lengths)
    log_shares = exact - totals[..., None]
    marginals = summed.marginals()[..., None] * np.exp(log_shares)
    tree, tolerance = Tree(scores, lengths, label_scores=label_scores), 1e-5 if dtype == np.float32 else 1e-11
    for (log_partition, gradients), entropy, argmax in on_each(
        lambda: (tree.gradient(), tree.entropy(), tree.argmax())
    ):
        assert_allclose(log_partition, summed.log_partition(), rtol=0, atol=tolerance)
        assert_allclose(gradients["label_scores"], marginals, rtol=0, atol=tolerance)
        assert_allclose(entropy, summed.entropy() - (marginals * log_shares).sum((1, 2, 3)), rtol=0, atol=tolerance)
        assert_allclose(tree.score(argmax), best.score(best.argmax()), rtol=1e-14)


@pytest.mark.parametrize("labels", [1, 2, 7, 10, 11, 12, 13, 16, 17, 21, 29, 30, 50])
def test_every_blocking_of_the_labels(labels):
    rng = np.random.default_rng(labels)
    assert_matches_reference(*(rng.normal(size=(n, labels)).astype(np.float32) for n in (9, labels)))


def test_ordinary_scores_stay_on_the_fastest_path():
    """Falling back is exact, so no other test would notice if it happened all the time."""
    rng = np.random.default_rng(6)
    lengths = np.arange(80, 0, -2)
    emissions = rng.normal(1e6, 4, (lengths.sum(), 9)).astype(np.float32)
    transitions = np.where(rng.random((9, 9)) < 0.2, -np.inf, rng.normal(size=(9, 9)))
    partial = (rng.random(emissions.shape) < 0.7) | (transitions > -np.inf).all(0)
    arcs = rng.normal(1e6, 2, ((lengths + 1) ** 2).sum()).astype(np.float32)
    tree = Tree(arcs, lengths)
    gold = tree.counts(tree.argmax())["scores"] > 0
    for decoder in [Chain(emissions, transitions, lengths, partial), tree, Tree(arcs, lengths, gold)]:
        batch = decoder._problem, np.arange(len(lengths)), np.empty(len(lengths))
        assert wide32.sums(*batch, None, None, None, None) == 0
        structures = np.empty((2, lengths.sum()), np.int64)
        assert wide32.best(*batch, structures[0]) == 0
        assert wide32.entropy(*batch) == 0
        assert wide32.max_marginals(*batch, np.empty(decoder._problem.scores.shape)) == 0
        assert wide32.sample(*batch, structures, lengths.astype(np.uint64)) == 0
        assert wide64.top_k(*batch, structures, np.empty((2, len(lengths)))) == 0


@every_family
def test_the_best_structure_does_not_depend_on_its_company_or_the_instruction_set(family):
    """Tenths tie often, and are rounded, so any change in the order of sums would show."""
    rng = np.random.default_rng(7)

    def draw(shape):
        return (rng.integers(0, 4, shape) / 10).astype(np.float32)

    lengths = [*rng.integers(0, 40, 60), 120 if family.is_tree else 12_000]
    sentences, shared = [family.sentence(n, draw) for n in lengths], family.shared(draw)
    alone = [family.build([sentence], shared, "single").argmax() for sentence in sentences]
    for layout, picks, n_threads in [
        ("packed", range(61), 2),
        ("padded", range(59, 20, -1), 1),
        ("packed", [60] * 5, 1),
    ]:
        decoder = family.build([sentences[i] for i in picks], shared, layout, n_threads=n_threads)
        for together in on_each(decoder.argmax):
            found = family.split_structures(together, [lengths[i] for i in picks], layout)
            for i, structure in zip(picks, found, strict=True):
                assert_array_equal(structure, alone[i])


@every_family
def test_ties_break_alike_in_every_kernel(family, monkeypatch):
    rng = np.random.default_rng(8)

    def draw(shape):
        return rng.integers(0, 2, shape).astype(np.float32)

    decoder = family.build([family.sentence(n, draw) for n in range(12)], family.shared(draw))
    for best in on_each(decoder.argmax):
        assert_array_equal(best, decoder.top_k(1)[0][0])
    if family.has_forest:
        monkeypatch.setattr(family.kind, "_kernels", lambda self, query: [getattr(forest, query)])
        assert_array_equal(best, decoder.argmax())
    else:
        decoder = family.build([family.sentence(4, np.zeros)], {})
        assert np.atleast_2d(decoder.argmax())[0].tolist() == (
            [2, 0, 1, 1] if family.options["single_root"] else [0] * 4
        )


def test_tied_sequences_break_towards_low_labels_from_the_end():
    assert Chain(np.zeros((4, 2)), 1 - np.eye(2)).argmax().tolist() == [1, 0, 1, 0]


def test_sums_do_not_depend_on_the_number_of_threads():
    rng = np.random.default_rng(9)
    lengths = rng.integers(1, 30, 3000)
    scores = [rng.normal(size=(n, 30)).astype(np.float32) for n in (lengths.sum(), 30)]
    (one, by_one), (three, by_three) = (Chain(*scores, lengths, n_threads=n).gradient() for n in (1, 3))
    assert_array_equal(one, three)
    assert_array_equal(by_one["transitions"], by_three["transitions"])
    assert_allclose(by_one["transitions"].sum(), (lengths - 1).sum(), rtol=1e-5)
