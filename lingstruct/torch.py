"""Log partition functions that PyTorch can differentiate. Needs the `torch` extra."""

from inspect import signature
from typing import Any

import numpy as np
import torch

from lingstruct.structures import Chain, Tree

__all__ = ["log_partition"]

_SIGNATURES = {kind: signature(kind) for kind in (Chain, Tree)}


def log_partition(kind: type[Chain] | type[Tree], /, *args: Any, **kwargs: Any) -> torch.Tensor:
    """`kind(*args, **kwargs).log_partition()`, where any array may be a tensor. It is differentiable once.

    The CRF loss for full or partial labels is the difference of two calls, the second with the labels as
    `allowed`. The kernels run on the CPU; tensors on another device are copied there and back.
    """
    if kind not in (Chain, Tree):
        raise TypeError("the first argument must be lingstruct.Chain or lingstruct.Tree, the class itself")
    arguments = _SIGNATURES[kind].bind(*args, **kwargs).arguments
    tensors = {name: value for name, value in arguments.items() if isinstance(value, torch.Tensor)}
    if not any(tensor.is_floating_point() for tensor in tensors.values()):
        raise TypeError("none of the scores is a floating-point tensor, so there is nothing to differentiate")
    structure = kind(**(arguments | {name: _array(tensor) for name, tensor in tensors.items()}))
    return _LogPartition.apply(structure, list(tensors), *tensors.values())


def _array(tensor: torch.Tensor) -> Any:
    """NumPy has no bfloat16."""
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)


class _LogPartition(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, structure: Chain | Tree, names: list[str], *tensors: torch.Tensor) -> torch.Tensor:
        context.structure, context.names = structure, names
        # The structure shares the tensors' memory. Saving them makes PyTorch refuse changes made in place.
        context.save_for_backward(*tensors)
        scores = next(tensor for tensor in tensors if tensor.is_floating_point())
        dtype = torch.promote_types(scores.dtype, torch.float32)
        return torch.tensor(structure.log_partition(), dtype=dtype, device=scores.device)

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
    def backward(context: Any, by_sentence: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        """Sentences share their transitions, so the gradient has to wait for each sentence's weight."""
        tensors, weights = context.saved_tensors, _array(by_sentence)
        if np.isfinite(weights).all():
            gradients = context.structure.gradient(weights)[1]
        else:  # Mixed-precision training overflows on purpose, and looks for NaN in the gradients.
            gradients = {name: np.full(t.shape, np.nan) for name, t in zip(context.names, tensors, strict=True)}
        wanted = zip(context.names, tensors, context.needs_input_grad[2:], strict=True)
        return (
            None,
            None,
            *(torch.from_numpy(gradients[name]).to(t) if on else None for name, t, on in wanted),
        )
