"""Arrays as users pass them: odd layouts give the same answers, and bad ones a clear error."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from operator import methodcaller

import numpy as np
import pytest
from enumeration import FAMILIES
from instruction_sets import INSTRUCTION_SETS, decoding_with
from numpy.testing import assert_allclose, assert_array_equal

from lingstruct import Chain, NoStructureError, Tree

every_family = pytest.mark.parametrize("family", FAMILIES, ids=str)
EMISSIONS, TRANSITIONS, ARCS = np.zeros((4, 3)), np.zeros((3, 3)), np.zeros((4, 4))


def arguments(family, layout, dtype=np.float32, lengths=(5, 0, 19, 1, 2)):
    rng = np.random.default_rng(0)

    def draw(shape):
        return (rng.integers(-64, 64, shape) / 16).astype(dtype)

    sentences = [family.sentence(n, draw) for n in lengths]
    arrays = {name: family.join([s[name] for s in sentences], layout) for name in sentences[0]}
    shared = {name: table for name, table in family.shared(draw).items() if table is not None}
    return arrays | shared | {"lengths": np.array(lengths)}


def build(family, arrays):
    return family.kind(**({} if family.is_tree else {"transitions": None}) | arrays, **family.options)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


FORMS = {
    "read-only": read_only,
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "reversed": lambda array: array[::-1].copy()[::-1],
    "fortran": np.asfortranarray,
    "unaligned": unaligned,
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "narrow": lambda array: array.astype({"f": np.float16, "i": np.uint8, "b": np.int8}[array.dtype.kind]),
    "lists": np.ndarray.tolist,
}


@every_family
@pytest.mark.parametrize("layout", ["padded", "packed"])
def test_any_form_of_array_gives_the_same_answers_and_is_left_alone(family, layout):
    arrays = arguments(family, layout)
    arrays["allowed"] = ~(arrays[family.main] < -3.8)
    plain = build(family, arrays)
    best, marginals = plain.argmax(), plain.marginals()
    for name, form in FORMS.items():
        given = {key: form(array) for key, array in arrays.items()}
        decoder = build(family, given)
        assert_array_equal(decoder.argmax(), best, name)
        assert_allclose(decoder.marginals(), marginals, atol=1e-5, err_msg=name)
        assert_array_equal(decoder.score(np.asfortranarray(best, np.int16)), plain.score(best), name)
        for key, array in arrays.items():
            assert_array_equal(given[key], array, name)


@every_family
def test_float32_and_float64_mix(family):
    arrays = arguments(family, "packed")
    expected = build(family, arrays).gradient()[1]
    for name in expected:
        gradients = build(family, arrays | {name: arrays[name].astype(float)}).gradient()[1]
        for key, gradient in gradients.items():
            assert gradient.dtype == (np.float64 if key == name else np.float32)
            assert_allclose(gradient, expected[key], atol=1e-5)


@every_family
@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_nan_and_infinity_are_refused_by_every_query(family, bad, instruction_set):
    names = ["argmax", "log_partition", "marginals", "gradient", "min_risk", "entropy", "sample"]
    queries = [*map(methodcaller, names), methodcaller("top_k", 2)]
    if family.has_forest:
        queries.append(methodcaller("max_marginals"))
    for dtype in (np.float32, np.float64):
        arrays = arguments(family, "padded", dtype, lengths=(3, 2, 3))
        for name in arrays.keys() - {"lengths"}:
            spoilt = arrays[name].copy()
            shared = name in ("transitions", "start", "end")
            spoilt[0 if shared else (1, 1, 2)] = bad
            for query in queries:
                message = name if shared else "sentence 1 hold NaN"
                with decoding_with(instruction_set), pytest.raises(ValueError, match=message):
                    query(build(family, arrays | {name: spoilt}))


@every_family
def test_scores_at_the_edge_of_their_range_give_an_answer_or_an_error(family):
    """Libraries often mask with the most negative float."""
    for dtype in (np.float32, np.float64):
        arrays = arguments(family, "packed", dtype)
        scores, limit = arrays[family.main], np.finfo(dtype).max
        masked = build(family, arrays | {"allowed": scores > -3.5})
        sunk = build(family, arrays | {family.main: np.where(scores > -3.5, scores, -limit)})
        assert_allclose(sunk.score(sunk.argmax()), masked.score(masked.argmax()))
        assert_allclose(sunk.marginals(), masked.marginals(), atol=1e-5)
    with pytest.raises(ValueError, match="overflow"):
        build(family, arrays | {family.main: np.full_like(scores, limit)}).log_partition()


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("emissions must be", lambda: Chain(np.zeros(4), TRANSITIONS)),
        ("emissions must be", lambda: Chain(np.zeros((4, 0)), None)),
        ("real numbers", lambda: Chain(EMISSIONS * 1j, TRANSITIONS)),
        ("real numbers", lambda: Chain([["a"]], None)),
        (r"shape \(3, 3\)", lambda: Chain(EMISSIONS, ARCS)),
        (r"shape \(3, 3, 3\)", lambda: Chain(EMISSIONS, TRANSITIONS, order=2)),
        ("order must be", lambda: Chain(EMISSIONS, TRANSITIONS, order=3)),
        ("order must be", lambda: Chain(EMISSIONS, TRANSITIONS, order=1.0)),
        ("order 0 has no", lambda: Chain(EMISSIONS, TRANSITIONS, order=0)),
        ("start must have", lambda: Chain(EMISSIONS, None, start=[0, 0])),
        ("edge_scores must have", lambda: Chain(EMISSIONS, None, edge_scores=np.zeros((3, 3, 3)))),
        ("add up to 3", lambda: Chain(EMISSIONS, None, [1, 2])),
        ("sentence 1 has length -1", lambda: Chain(EMISSIONS, None, [4, -1, 1])),
        ("sentence 0 has length", lambda: Chain(EMISSIONS, None, [2**62] * 4 + [4])),
        ("sentence 0 has length 5", lambda: Chain(EMISSIONS[None], None, [5])),
        ("one entry a sentence", lambda: Chain(EMISSIONS[None], None, [2, 2])),
        ("must hold integers", lambda: Chain(EMISSIONS, None, [1.5, 2.5])),
        ("shaped like the scores", lambda: Chain(EMISSIONS, None, allowed=[True] * 4)),
        ("must be boolean", lambda: Chain(EMISSIONS, None, allowed=EMISSIONS - np.inf)),
        ("n_threads", lambda: Chain(EMISSIONS, None, n_threads=0)),
        ("limit", lambda: Chain(np.zeros((14_000, 100), "f"), np.zeros((100,) * 3, "f"), order=2)),
        ("label 3", lambda: Chain(EMISSIONS, None).score([0, 0, 3, 0])),
        ("label -1", lambda: Chain(EMISSIONS, None).counts([0, 0, -1, 0])),
        (r"shape \(4,\)", lambda: Chain(EMISSIONS, None).log_prob([0, 0])),
        ("weights must be finite", lambda: Chain(EMISSIONS, None).gradient([np.nan])),
        ("weights must have", lambda: Chain(EMISSIONS, None).gradient([1, 1])),
        ("at least 1", lambda: Chain(EMISSIONS, None).top_k(0)),
        ("limit", lambda: Chain(EMISSIONS, None).top_k(10**12)),
        ("at least 1", lambda: Chain(EMISSIONS, None).sample(1.5)),
        ("scores must be", lambda: Tree(EMISSIONS)),
        ("scores must be", lambda: Tree(np.zeros(16))),
        ("need 13 packed", lambda: Tree(np.zeros(16), [1, 2])),
        ("leave lengths out", lambda: Tree(ARCS, [4])),
        ("sentence 0 has length 4", lambda: Tree(ARCS[None], [4])),
        ("label_scores must have", lambda: Tree(ARCS, label_scores=ARCS)),
        ("limit is 1,000", lambda: Tree(np.zeros((1002, 1002), "f"))),
        ("head 4", lambda: Tree(ARCS).score([0, 4, 1])),
        ("the pair", lambda: Tree(ARCS, label_scores=ARCS[..., None]).score([0, 1, 1])),
        ("label 1", lambda: Tree(ARCS, label_scores=ARCS[..., None]).score([[0, 1, 1], [0, 1, 0]])),
    ],
)
def test_bad_arguments_are_named(message, call):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("heads", "options"),
    [
        ([0, 3, 2], {}),
        ([0, 2, 1], {}),
        ([0, 0, 1], {"projective": False}),
        ([2, 0, 1], {"single_root": False}),
    ],
    ids=["cycle", "loop", "two roots", "crossing"],
)
def test_heads_that_are_no_tree_have_no_probability(heads, options):
    assert Tree(ARCS, **options).log_prob(heads) == -np.inf


@pytest.mark.parametrize("family", [family for family in FAMILIES if family.is_tree], ids=str)
def test_the_diagonal_and_the_arcs_into_the_root_are_never_read(family):
    clean = family.sentence(3, np.random.default_rng(0).standard_normal)
    spoilt = {name: array.copy() for name, array in clean.items()}
    for array in spoilt.values():
        array[np.eye(4, dtype=bool) | (np.arange(4) == 0)] = np.nan

    def answers(sentence):
        tree = family.build([sentence], {}, "single")
        return tree.gradient(), tree.entropy(), tree.min_risk(), tree.top_k(3), tree.sample(3, seed=0)

    np.testing.assert_equal(answers(spoilt), answers(clean))


def test_a_batch_may_be_empty():
    labelled = Tree(np.zeros((0, 4, 4)), label_scores=np.zeros((0, 4, 4, 2)))
    for decoder in (Chain(np.zeros((0, 3)), TRANSITIONS, []), Tree(np.zeros((0, 4, 4))), labelled):
        assert decoder.argmax().size == decoder.log_partition().size == decoder.marginals().size == 0
        assert decoder.score(decoder.argmax()).size == decoder.top_k(2)[1].size == 0
        assert decoder.entropy().size == decoder.sample(2).size == decoder.max_marginals().size == 0


@every_family
def test_unchecked_nan_spoils_only_its_own_sentence(family):
    arrays = arguments(family, "padded", lengths=(3, 2, 3))
    clean = build(family, arrays)
    arrays = arrays | {family.main: arrays[family.main].copy(), "check_scores": False}
    arrays[family.main][1, 1, 2] = np.nan
    decoder = build(family, arrays)
    assert_allclose(decoder.entropy(), clean.entropy() * [1, np.nan, 1], rtol=1e-5)
    for query in methodcaller("argmax"), methodcaller("sample", 2, seed=0), lambda it: it.top_k(3)[0]:
        expected = query(clean)
        expected[..., 1, :] = -1
        assert_array_equal(query(decoder), expected)


def test_the_error_for_no_structure_crosses_processes():
    assert "sentence 3 (and 1 more)" in str(pickle.loads(pickle.dumps(NoStructureError([3, 5]))))


def test_threads_may_share_a_decoder():
    decoders = [build(family, arguments(family, "packed", lengths=range(30))) for family in FAMILIES]
    expected = [decoder.marginals() for decoder in decoders]
    with ThreadPoolExecutor(4) as pool:
        for found, marginals in zip(pool.map(lambda d: d.marginals(), decoders * 4), expected * 4, strict=True):
            assert_array_equal(found, marginals)


def test_denormals_are_back_after_a_call():
    Chain(EMISSIONS, TRANSITIONS).marginals()
    assert np.float32(2e-38) / np.float32(4) > 0
