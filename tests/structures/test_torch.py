import numpy as np
import pytest
from enumeration import FAMILIES
from numpy.testing import assert_allclose

from lingstruct import Chain, Tree

torch = pytest.importorskip("torch", reason="needs PyTorch: `make test-torch` installs it")
functions = pytest.importorskip("lingstruct.torch")
log_partition = functions.log_partition


@pytest.mark.parametrize("layout", ["single", "padded", "packed"])
@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_gradcheck(family, layout):
    rng = np.random.default_rng(0)
    lengths = [3] if layout == "single" else [3, 0, 1]
    sentences = [family.sentence(n, rng.standard_normal) for n in lengths]
    arrays = {name: family.join([s[name] for s in sentences], layout, 0) for name in sentences[0]}
    allowed = torch.ones(arrays[family.main].shape, dtype=bool)
    allowed.view(-1)[2] = False
    options = {**family.options, "allowed": allowed, "lengths": None if layout == "single" else lengths}
    options |= family.shared(rng.standard_normal) | arrays
    names = [name for name, value in options.items() if isinstance(value, np.ndarray)]

    def function(*tensors):
        return log_partition(family.kind, **(options | dict(zip(names, tensors, strict=True))))

    tensors = [torch.tensor(options[name], requires_grad=True) for name in names]
    assert_allclose(function(*tensors).detach(), family.kind(**options).log_partition())
    assert torch.autograd.gradcheck(function, tensors, fast_mode=True)
    if family.has_forest:
        assert torch.autograd.gradgradcheck(function, tensors, fast_mode=True)


def test_second_derivatives_are_those_of_logsumexp():
    def penalized(function):
        scores = torch.tensor([[1.0, 0.0], [0.5, 2.0]], requires_grad=True)
        total = function(scores)
        (marginals,) = torch.autograd.grad(total, scores, create_graph=True)
        (total + 10 * (marginals**2).sum()).backward()
        return scores.grad, torch.autograd.functional.hessian(function, scores)

    ours, theirs = penalized(lambda it: log_partition(Chain, it, None)), penalized(lambda it: it.logsumexp(1).sum())
    torch.testing.assert_close(ours, theirs)


def test_a_loss_on_tiny_marginals_leaves_the_other_gradients_exact():
    scores = torch.tensor([[0.0, 60.0], [1.0, 0.0]], dtype=torch.float64, requires_grad=True)
    ours, theirs = functions.marginals(Chain, scores, None), scores.softmax(1)
    torch.testing.assert_close(*(torch.autograd.grad(it[:, 0].log().sum(), scores) for it in (ours, theirs)))


def test_derivatives_that_are_not_built_raise():
    scores = torch.zeros(3, 3, requires_grad=True)
    with pytest.raises(NotImplementedError, match="second derivative"):
        torch.autograd.functional.hessian(lambda it: log_partition(Tree, it, projective=False), scores)
    (second,) = torch.autograd.grad(functions.marginals(Tree, scores)[0, 1], scores, create_graph=True)
    with pytest.raises(NotImplementedError, match="none beyond"):
        (scores.sum() + second.sum()).backward()
    with pytest.raises(NotImplementedError, match="forward-mode"), torch.autograd.forward_ad.dual_level():
        log_partition(Tree, torch.autograd.forward_ad.make_dual(scores.detach(), torch.ones(3, 3)))


def test_a_network_learns_from_partial_labels():
    """Each token is labelled with its tag and a wrong one."""
    torch.manual_seed(0)
    tags = torch.randint(3, (40, 6))
    gold = torch.nn.functional.one_hot(tags).bool()
    allowed = gold | torch.nn.functional.one_hot((tags + torch.randint(1, 3, tags.shape)) % 3).bool()
    network, transitions = torch.nn.Embedding(3, 3), torch.zeros(3, 3, requires_grad=True)
    optimizer = torch.optim.Adam([*network.parameters(), transitions], lr=0.3)
    for _ in range(60):
        scores = Chain, network(tags), transitions
        optimizer.zero_grad()
        (log_partition(*scores) - log_partition(*scores, allowed=allowed)).mean().backward()
        optimizer.step()
    assert Chain(network(tags).detach(), transitions.detach()).argmax().tolist() == tags.tolist()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_narrow_and_transposed_scores(dtype):
    scores = torch.arange(32.0).cos().reshape(2, 4, 4).to(dtype).requires_grad_()
    values = log_partition(Tree, scores.transpose(1, 2), torch.tensor([3, 2]))
    values.sum().backward()
    assert (values.dtype, scores.grad.dtype) == (torch.float32, dtype)
    expected = Tree(scores.detach().double().transpose(1, 2), [3, 2]).marginals()
    assert_allclose(scores.grad.double().transpose(1, 2), expected, atol=1e-2)


def test_a_sentence_with_nothing_allowed_has_no_gradient():
    emissions = torch.zeros(2, 2, 2)
    emissions[1, 0] = -torch.inf
    values = log_partition(Chain, emissions.requires_grad_(), None)
    values.sum().backward()
    assert values[1] == -torch.inf
    assert emissions.grad.tolist() == [[[0.5] * 2] * 2, [[0] * 2] * 2]


def test_an_overflow_upstream_reaches_the_gradient():
    emissions = torch.zeros(2, 2, requires_grad=True)
    (log_partition(Chain, emissions, None) * torch.inf).backward()
    assert emissions.grad.isnan().all()


def test_scores_changed_before_the_backward_pass_are_refused():
    emissions = torch.zeros(2, 2, requires_grad=True) * 1
    value = log_partition(Chain, emissions, None)
    emissions += 1
    with pytest.raises(RuntimeError, match="inplace"):
        value.backward()


def test_misuse_is_named():
    with pytest.raises(TypeError, match="the class itself"):
        log_partition(Chain(np.zeros((2, 2)), None))
    with pytest.raises(TypeError, match="nothing to differentiate"):
        log_partition(Chain, np.zeros((2, 2)), None)
