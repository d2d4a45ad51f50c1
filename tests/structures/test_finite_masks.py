"""PyTorch's users forbid a choice with a huge negative score, not with -inf."""

import numpy as np
import pytest
from enumeration import FAMILIES, Enumeration
from numpy.testing import assert_allclose

from lingstruct import Tree

every_family = pytest.mark.parametrize("family", FAMILIES, ids=str)
MASKS = [
    *((np.float32, mask) for mask in (-1e4, -1e9, -1e15, -1e30, np.finfo(np.float32).min)),
    *((np.float64, mask) for mask in (-1e12, -1e18, np.finfo(np.float64).min)),
]


def masked_sentences(family, dtype, mask, count):
    """Each as a decoder with the finite mask, the arrays that it reads, and the enumeration with -inf."""
    rng = np.random.default_rng(0)

    def draw(shape):
        return np.where(rng.random(shape) < share, -np.inf, rng.normal(size=shape)).astype(dtype)

    def finite(arrays):
        return {name: it if it is None else np.maximum(it, dtype(mask)) for name, it in arrays.items()}

    for share in np.linspace(0.1, 0.6, count):  # noqa: B007
        sentence, shared = family.sentence(3 if family.extras else 4, draw), family.shared(draw)
        arrays = finite(sentence), finite(shared)
        yield family.build(arrays[:1], arrays[1], "single"), arrays, Enumeration(family, sentence, shared)


def test_a_word_that_must_hang_from_the_root():
    scores = np.zeros((4, 4), np.float32)
    scores[1, 3] = scores[2, 3] = np.finfo(np.float32).min
    tree = Tree(scores, projective=False)
    assert_allclose(tree.log_partition(), np.log(3))
    assert_allclose(tree.marginals().sum(0), [0, 1, 1, 1])


@every_family
@pytest.mark.parametrize(("dtype", "mask"), MASKS)
def test_a_mask_that_can_be_avoided_forbids(family, dtype, mask):
    cases = [case for case in masked_sentences(family, dtype, mask, 12) if case[2].structures]
    assert len(cases) >= 3
    for decoder, _, oracle in cases:
        assert_allclose(decoder.log_partition(), oracle.log_partition, atol=1e-5)
        for name, gradient in decoder.gradient()[1].items():
            assert_allclose(gradient, oracle.expected[name], atol=1e-5)
        assert_allclose(decoder.log_prob(decoder.argmax()), oracle.best - oracle.log_partition, atol=1e-5)
        assert oracle.scores[oracle.index(decoder.min_risk())] > -100
        assert_allclose(decoder.entropy(), -oracle.probabilities @ np.log(oracle.probabilities), atol=1e-5)
        best = np.sort(oracle.scores)[::-1][:4]
        assert_allclose(decoder.top_k(4)[1][: len(best)], best, atol=1e-5)
        assert all(oracle.scores[oracle.index(drawn)] > -100 for drawn in decoder.sample(5, seed=0))
        if family.has_forest:
            found = decoder.max_marginals()
            assert_allclose(np.where(found < -100, -np.inf, found), oracle.max_marginals(), atol=1e-5)


@every_family
@pytest.mark.parametrize(("dtype", "mask"), MASKS[:-1])
def test_a_mask_that_cannot_be_avoided_is_a_score_like_any_other(family, dtype, mask):
    for decoder, arrays, _ in masked_sentences(family, dtype, mask, 8):
        oracle, marginals = Enumeration(family, *arrays), decoder.marginals()
        assert_allclose(decoder.log_partition(), oracle.log_partition, rtol=1e-12, atol=2e-3)
        assert_allclose(marginals.sum(0)[1:] if family.is_tree else marginals.sum(1), 1, atol=1e-5)
        assert_allclose(marginals[oracle.max_marginals() < oracle.best + mask / 2], 0, atol=1e-6)
        if mask >= -1e12:  # beyond that, float64 rounds the other scores away
            assert_allclose(marginals, oracle.expected[family.main], atol=2e-3)


@pytest.mark.parametrize("mask", [-1e15, np.finfo(np.float32).min])
@pytest.mark.parametrize("single_root", [True, False])
def test_partial_trees_of_sixty_words(mask, single_root):
    rng = np.random.default_rng(1)
    scores = rng.normal(0, 3, (8, 61, 61)).astype(np.float32)
    some_tree = Tree(rng.normal(size=scores.shape), projective=False)
    allowed = (some_tree.counts(some_tree.argmax())["scores"] > 0) | (rng.random(scores.shape) < 0.02)
    expected = Tree(scores, None, allowed, False, single_root)
    found = Tree(np.where(allowed, scores, np.float32(mask)), None, None, False, single_root)
    assert_allclose(found.log_partition(), expected.log_partition(), atol=1e-9)
    assert_allclose(found.marginals(), expected.marginals(), atol=1e-6)
