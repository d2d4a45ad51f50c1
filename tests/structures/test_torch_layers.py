"""`CRF` against pytorch-crf, both layers against enumeration, and both under PyTorch's compilers."""

import io

import numpy as np
import pytest
from enumeration import FAMILIES, Enumeration, Family
from numpy.testing import assert_allclose

from lingstruct import Chain, Tree

torch = pytest.importorskip("torch", reason="needs PyTorch: `make test-torch` installs it")
layers = pytest.importorskip("lingstruct.torch")
CRF, TreeCRF, assert_close = layers.CRF, layers.TreeCRF, torch.testing.assert_close
TREES = [family for family in FAMILIES if family.is_tree]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def sequences(lengths=(5, 1, 3), n_tags=4):
    """Emissions, tags and a mask, with the batch first."""
    shape = len(lengths), max(lengths)
    mask = torch.arange(shape[1]) < torch.tensor(lengths)[:, None]
    return torch.randn(*shape, n_tags, requires_grad=True), torch.randint(n_tags, shape), mask


def trees(lengths=(4, 1, 3)):
    n = max(lengths)
    heads = torch.from_numpy(Tree(torch.randn(len(lengths), n + 1, n + 1), lengths).argmax())
    return torch.randn(len(lengths), n + 1, n + 1, requires_grad=True), heads, heads >= 0


def with_gradients(layer, scores, *rest, **keywords):
    value = layer(scores, *rest, **keywords)
    weights = torch.linspace(-1, 2, value.numel()).view_as(value)
    return value, torch.autograd.grad(value, [scores, *layer.parameters()], weights)


@pytest.mark.filterwarnings("ignore:where received a uint8")
@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize("mask_type", [None, torch.bool, torch.uint8])
def test_the_crf_is_pytorch_crfs(batch_first, mask_type):
    theirs = pytest.importorskip("torchcrf").CRF(4, batch_first)
    torch.manual_seed(0)
    ours = CRF(4, batch_first)
    assert_close(ours.state_dict(), theirs.state_dict())
    assert repr(ours) == repr(theirs)
    emissions, tags, mask = (it if batch_first else it.transpose(0, 1) for it in sequences())
    mask = None if mask_type is None else mask.to(mask_type)
    for reduction in "none", "sum", "mean", "token_mean":
        assert_close(*(with_gradients(it, emissions, tags, mask, reduction=reduction) for it in (ours, theirs)))
    assert ours.decode(emissions, mask) == theirs.decode(emissions, mask)

    def penalty(layer):
        (gradient,) = torch.autograd.grad(layer(emissions, tags, mask), emissions, create_graph=True)
        return torch.autograd.grad((gradient**2).sum(), [emissions, *layer.parameters()])

    assert_close(penalty(ours), penalty(theirs))


@pytest.mark.parametrize("steps", [[1, 0, 1, 1, 0], [1, 1, 1, 0, 0]])
@pytest.mark.parametrize("first_tag", [0, -1])
def test_masked_steps_are_skipped_wherever_they_are(steps, first_tag):
    crf, (emissions, tags, _) = CRF(4, True), sequences([5])
    mask, tags[0, 0] = torch.tensor([steps]), first_tag
    kept = mask[0].bool()
    spoilt = torch.where(kept[:, None], emissions, torch.nan), torch.where(kept, tags, 99)
    assert_close(crf(*spoilt, mask), crf(emissions[:, kept], tags[:, kept]))
    assert crf.decode(spoilt[0], mask) == crf.decode(emissions[:, kept])
    assert (crf.argmax(spoilt[0], mask)[:, ~kept] == -1).all()
    assert_close(crf.marginals(spoilt[0], mask)[:, kept], crf.marginals(emissions[:, kept]))


@pytest.mark.parametrize(
    ("names", "legal"),
    [
        (["O", "B-A", "I-A", "B-Z", "I-Z"], 41),
        (["O", "B-A", "I-A", "E-A", "S-A"], 13),
        (["U-A", "L-A", "I-A", "B-A", "O"], 13),
    ],
)
def test_constraints_and_partial_tags_against_enumeration(names, legal):
    crf, emissions = CRF.for_entities(names), torch.randn(3, 1, 5, requires_grad=True)
    assert crf.state_dict().keys() == CRF(5).state_dict().keys()
    tables = {
        "transitions": (crf.transitions, crf.allowed_transitions),
        "start": (crf.start_transitions, crf.allowed_start),
        "end": (crf.end_transitions, crf.allowed_end),
    }
    shared = {name: np.where(allowed, scores.detach(), -np.inf) for name, (scores, allowed) in tables.items()}
    family = Family(Chain, {"order": 1}, ("start", "end"), labels=5)
    sentence = {"emissions": emissions.detach().numpy()[:, 0]}
    anything = Enumeration(family, sentence, shared)
    assert len(anything.structures) == legal
    assert crf.decode(emissions) == [anything.structures[anything.scores.argmax()].tolist()]
    assert_allclose(crf.marginals(emissions).detach()[:, 0], anything.expected["emissions"], atol=1e-6)

    sets = torch.ones(3, 1, 5, dtype=bool)
    sets[1, 0] = torch.arange(5) == 2
    agreeing = Enumeration(family, sentence | {"allowed": sets[:, 0].numpy()}, shared)
    for tags in sets, torch.tensor([[-100], [2], [-1]]):
        value, gradients = with_gradients(crf, emissions, tags)
        assert_allclose(value.detach(), agreeing.log_partition - anything.log_partition, atol=1e-5)
        for name, gradient in zip(["emissions", "start", "end", "transitions"], gradients, strict=True):
            assert_allclose(gradient.squeeze(), anything.expected[name] - agreeing.expected[name], atol=1e-5)


@pytest.mark.parametrize("last", [0, -1])
def test_illegal_tags_have_no_likelihood_and_no_gradient(last):
    crf, emissions = CRF.for_entities(["O", "B-A", "I-A"], True), torch.randn(2, 3, 3, requires_grad=True)
    tags = torch.tensor([[0, 2, last], [1, 2, 0]])
    values = crf(emissions, tags, reduction="none")
    assert values[0] == -torch.inf
    inputs = [emissions, *crf.parameters()]
    assert_close(*(torch.autograd.grad(it, inputs) for it in (values.sum(), crf(emissions[1:], tags[1:]))))


@pytest.mark.parametrize("family", TREES, ids=str)
@pytest.mark.parametrize("unknown", [False, True])
def test_the_tree_layer_against_enumeration(family, unknown):
    rng, layer = np.random.default_rng(0), TreeCRF(**family.options)
    sentences = [family.sentence(n, rng.standard_normal) for n in (3, 1, 2)]
    oracles = [Enumeration(family, sentence, {}) for sentence in sentences]
    given = [oracle.structures[-1].copy() for oracle in oracles]
    given[0][..., 1] = -1 if unknown else given[0][..., 1]
    target = torch.from_numpy(family.join_structures(given, "padded"))
    heads, labels = target if family.extras else (target, None)
    mask = torch.arange(4) < torch.tensor([[3], [1], [2]])
    arrays = {name: family.join([it[name] for it in sentences], "padded") for name in sentences[0]}
    tensors = {name: torch.tensor(array, requires_grad=True) for name, array in arrays.items()}

    def likelihood(*scores):
        return layer(heads=heads, mask=mask, reduction="none", labels=labels, **dict(zip(tensors, scores, strict=True)))

    expected = [
        np.log(sum(p for p, it in zip(o.probabilities, o.structures, strict=True) if ((it == g) | (g < 0)).all()))
        for o, g in zip(oracles, given, strict=True)
    ]
    assert_allclose(likelihood(*tensors.values()).detach(), expected, atol=1e-12)
    assert torch.autograd.gradcheck(likelihood, list(tensors.values()), fast_mode=True)
    best = [oracle.structures[oracle.scores.argmax()].tolist() for oracle in oracles]
    expected = tuple(map(list, zip(*best, strict=True))) if family.extras else best
    assert layer.decode(mask=mask, **tensors) == expected
    marginals = family.join([oracle.expected[list(arrays)[-1]] for oracle in oracles], "padded", 0)
    assert_allclose(layer.marginals(mask=mask, **tensors).detach(), marginals, atol=1e-12)


LAYERS = {
    "chain": (lambda: CRF(4, True), sequences),
    "constrained": (lambda: CRF(4, True, allowed_transitions=np.ones((4, 4), bool)), sequences),
    "tree": (TreeCRF, trees),
    "crossing": (lambda: TreeCRF(projective=False), trees),
}
every_layer = pytest.mark.parametrize(("make", "inputs"), LAYERS.values(), ids=LAYERS)


@every_layer
@pytest.mark.parametrize("overflow", [torch.inf, -torch.inf, torch.nan])
def test_an_overflow_makes_the_scaler_skip_the_step(make, inputs, overflow):
    layer, (scores, target, mask) = make(), inputs()
    optimizer, scaler = torch.optim.SGD([scores, *layer.parameters()], lr=1), torch.amp.GradScaler("cpu", 4.0)
    before, spoilt = scores.detach().clone(), torch.zeros_like(scores)
    spoilt[(0, target[0, 0], 1) if inputs is trees else (0, 0, target[0, 0])] = overflow
    with torch.autocast("cpu", torch.float16):
        values = layer((scores + spoilt).half(), target, mask, "none")
        assert len(layer.decode((scores + spoilt).half(), mask)) == 3
    assert values.dtype == torch.float32
    assert values.isfinite().tolist() == [False, True, True]
    scaler.scale(-values.sum()).backward()
    scaler.step(optimizer)
    scaler.update()
    assert scaler.get_scale() == 2
    assert_close(scores, before)


@every_layer
def test_a_layer_compiles_to_one_graph_for_any_shape(make, inputs):
    layer = make()
    compiled = torch.compile(layer, fullgraph=True, dynamic=True, backend="aot_eager")
    for arguments in inputs(), inputs([2, 7]):
        assert_close(*(with_gradients(it, *arguments, "token_mean") for it in (compiled, layer)))


def test_queries_and_functions_compile():
    crf, (emissions, _, mask) = CRF(4, True), sequences()

    def queries(emissions, mask):
        total = layers.log_partition(Chain, emissions, crf.transitions, mask.sum(1), end=crf.end_transitions)
        return crf.argmax(emissions, mask), crf.marginals(emissions, mask), total

    compiled = torch.compile(queries, fullgraph=True, backend="aot_eager")
    assert_close(compiled(emissions, mask), queries(emissions, mask))


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning")
@every_layer
def test_tracing_freezes_no_result(make, inputs):
    layer, file = make(), io.BytesIO()
    torch.jit.save(torch.jit.trace(layer, inputs()), file)
    file.seek(0)
    other = inputs([2, 7])
    assert_close(torch.jit.load(file)(*other), layer(*other))


@every_layer
def test_exporting_freezes_no_result(make, inputs):
    layer, other = make(), inputs()
    assert_close(torch.export.export(layer, inputs()).module()(*other), layer(*other))


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("number of tags", lambda e, t, m: CRF(0)),
        ("booleans of shape", lambda e, t, m: CRF(4, allowed_transitions=[(0, 1)])),
        ("not an entity tag", lambda e, t, m: CRF.for_entities(["NOUN"])),
        (r"\(batch, length, 3\)", lambda e, t, m: CRF(3, True)(e, t)),
        ("tags must have shape", lambda e, t, m: CRF(4)(e, t.T)),
        ("tags must hold integers", lambda e, t, m: CRF(4)(e, t.float())),
        ("mask must have shape", lambda e, t, m: CRF(4).decode(e, m.T)),
        ("first timestep", lambda e, t, m: CRF(4, True)(e, t, m.flip(1))),
        ("reduction", lambda e, t, m: CRF(4)(e, t, reduction="max")),
        ("out of range", lambda e, t, m: CRF(4)(e, t + 4)),
        ("out of range", lambda e, t, m: CRF(4)(e, 9 * t - 1)),
        ("scores must have shape", lambda e, t, m: TreeCRF()(e, t)),
        ("no gaps", lambda e, t, m: TreeCRF().decode(torch.zeros(3, 6, 6), m.flip(1))),
        ("need `label_scores`", lambda e, t, m: TreeCRF()(torch.zeros(3, 6, 6), t, labels=t)),
    ],
)
def test_misuse_is_named(message, call):
    with pytest.raises(ValueError, match=message):
        call(*sequences())
