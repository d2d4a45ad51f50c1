"""The kernels as custom operators, which `torch.compile`, `torch.export` and tracing keep as single calls.

`log_sum` gives a number a sentence, `gradient` is its derivative and `curvature` the derivative of that.
"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from lingstruct.arrays import Floats
from lingstruct.torch.batch import SCHEMA, SCORE_FIELDS, TENSOR_FIELDS, Batch
from lingstruct.torch.decoding import Decoding, as_array

_NO_GRADIENTS = (None,) * (len(Batch._fields) - SCORE_FIELDS)


def log_sum(batch: Batch) -> Tensor:
    """Each sentence's log partition function or, if the batch has a target, the log probability of that."""
    _refuse_forward_mode(batch)
    return torch.ops.lingstruct.log_sum(*batch)


def expected_counts(batch: Batch) -> tuple[Tensor, Tensor]:
    """The marginals of the scores and of the details."""
    _refuse_forward_mode(batch)
    counts = torch.ops.lingstruct.gradient(*batch, None)
    return counts[0], counts[1]


def argmax(batch: Batch) -> Tensor:
    return torch.ops.lingstruct.argmax(*[it.detach() if isinstance(it, Tensor) else it for it in batch])


def _refuse_forward_mode(batch: Batch) -> None:
    """A custom operator would drop the tangents in silence."""
    for scores in batch.differentiable():
        if scores is not None and forward_ad.unpack_dual(scores).tangent is not None:
            raise NotImplementedError("lingstruct.torch has no forward-mode derivatives: use torch.autograd.grad")


def _per_sentence(values: Floats, batch: Batch) -> Tensor:
    return torch.from_numpy(values.reshape(batch.sentence_shape())).to(batch.scores.device, batch.result_type())


def _like_scores(arrays: Sequence[Floats | None], batch: Batch) -> tuple[Tensor, ...]:
    """An operator cannot return None, so scores that were left out get an empty tensor."""
    return tuple(
        batch.scores.new_empty(0) if scores is None else torch.from_numpy(array).to(scores.device, scores.dtype)
        for array, scores in zip_longest(arrays, batch.differentiable())
    )


def _log_sum(*fields: Any) -> Tensor:
    batch = Batch(*fields)
    return _per_sentence(Decoding(batch).values(), batch)


def _gradient(*arguments: Any) -> tuple[Tensor, ...]:
    batch, weights = Batch(*arguments[:-1]), arguments[-1]
    return _like_scores(Decoding(batch).gradients(as_array(weights)), batch)


def _curvature(*arguments: Any) -> tuple[Tensor, ...]:
    batch, (weights, *direction) = Batch(*arguments[: len(Batch._fields)]), arguments[len(Batch._fields) :]
    slopes, products = Decoding(batch).curvature(direction, as_array(weights))
    return *_like_scores(products, batch), _per_sentence(slopes, batch)


def _argmax(*fields: Any) -> Tensor:
    batch = Batch(*fields)
    return torch.from_numpy(Decoding(batch).argmax()).to(batch.scores.device)


# The shapes and types of the results, for compilers.


def _fake_log_sum(*arguments: Any) -> Tensor:
    batch = Batch(*arguments[: len(Batch._fields)])
    return batch.scores.new_empty(batch.sentence_shape(), dtype=batch.result_type())


def _fake_gradient(*arguments: Any) -> tuple[Tensor, ...]:
    return tuple(arguments[0].new_empty(0) if it is None else it.new_empty(it.shape) for it in arguments[:SCORE_FIELDS])


def _fake_curvature(*arguments: Any) -> tuple[Tensor, ...]:
    return *_fake_gradient(*arguments), _fake_log_sum(*arguments)


def _fake_argmax(*fields: Any) -> Tensor:
    """Only the layers call it, with padded batches."""
    batch = Batch(*fields)
    shape = [batch.scores.shape[0], batch.scores.shape[1] - 1 if batch.is_tree else batch.scores.shape[1]]
    return batch.scores.new_empty(shape if batch.details is None else [2, *shape], dtype=torch.int64)


# Derivatives.


def _save(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
    """Sentences share their transitions, so a gradient has to wait for each sentence's weight."""
    ctx.save_for_backward(*inputs[:TENSOR_FIELDS], *inputs[len(Batch._fields) :])
    ctx.options = inputs[TENSOR_FIELDS : len(Batch._fields)]


def _wanted(ctx: Any, gradients: Sequence[Tensor]) -> list[Tensor | None]:
    return [gradients[i] if ctx.needs_input_grad[i] else None for i in range(SCORE_FIELDS)]


def _log_sum_backward(ctx: Any, weights: Tensor) -> tuple[Tensor | None, ...]:
    gradients = torch.ops.lingstruct.gradient(*ctx.saved_tensors, *ctx.options, weights)
    return *_wanted(ctx, gradients), *_NO_GRADIENTS


def _gradient_backward(ctx: Any, *moves: Tensor) -> tuple[Tensor | None, ...]:
    *tensors, weights = ctx.saved_tensors
    direction = [None if scores is None else move for scores, move in zip(tensors, moves, strict=False)]
    *products, slopes = torch.ops.lingstruct.curvature(*tensors, *ctx.options, weights, *direction)
    return *_wanted(ctx, products), *_NO_GRADIENTS, None if weights is None else slopes


def _curvature_backward(ctx: Any, *moves: Tensor) -> None:
    raise NotImplementedError("lingstruct.torch has first and second derivatives, and none beyond those")


def _register(name: str, inputs: str, outputs: int, kernel: Any, fake: Any, backward: Any = None) -> None:
    qualified = f"lingstruct::{name}"
    results = "Tensor" if outputs == 1 else f"({', '.join(['Tensor'] * outputs)})"
    torch.library.define(qualified, f"({SCHEMA}{inputs}) -> {results}", tags=[torch.Tag.cudagraph_unsafe])
    # Where a compiled function falls back on Python, the compiler must not follow it into the kernel.
    torch.library.register_kernel(qualified, None, kernel)
    torch.library.register_fake(qualified, fake)
    if backward is not None:
        torch.library.register_autograd(qualified, backward, setup_context=_save)


_DIRECTION = "".join(f", Tensor? along_{name}" for name in Batch._fields[:SCORE_FIELDS])
_register("log_sum", "", 1, _log_sum, _fake_log_sum, _log_sum_backward)
_register("gradient", ", Tensor? weights", SCORE_FIELDS, _gradient, _fake_gradient, _gradient_backward)
_register(
    "curvature", f", Tensor? weights{_DIRECTION}", SCORE_FIELDS + 1, _curvature, _fake_curvature, _curvature_backward
)
_register("argmax", "", 1, _argmax, _fake_argmax)
