"""`Chain` and `Tree` with any of their arguments, as functions that PyTorch can differentiate."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from lingstruct.structures import Chain, Tree
from lingstruct.torch import operators
from lingstruct.torch.batch import Batch


def log_partition(kind: type[Chain] | type[Tree], /, *args: Any, **kwargs: Any) -> Tensor:
    """`kind(*args, **kwargs).log_partition()`, where any array may be a tensor.

    The CRF loss for full or partial labels is the difference of two calls, the second with the labels as
    `allowed`. A sentence whose scores hold NaN or +inf gets NaN. There are exact second derivatives, except for
    non-projective trees, where asking for them raises NotImplementedError.
    """
    return operators.log_sum(_batch(kind, args, kwargs))


def marginals(kind: type[Chain] | type[Tree], /, *args: Any, **kwargs: Any) -> Tensor:
    """`kind(*args, **kwargs).marginals()`: the first derivative of `log_partition`."""
    return operators.expected_counts(_batch(kind, args, kwargs))[0]


def _batch(kind: type[Chain] | type[Tree], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Batch:
    if kind is not Chain and kind is not Tree:
        raise TypeError("the first argument must be lingstruct.Chain or lingstruct.Tree, the class itself")
    tensors = [value for value in (*args, *kwargs.values()) if isinstance(value, Tensor) and value.is_floating_point()]
    if not tensors:
        raise TypeError("none of the scores is a floating-point tensor, so there is nothing to differentiate")
    batch = _chain(*args, **kwargs) if kind is Chain else _tree(*args, **kwargs)
    scores = batch.scores if batch.scores.is_floating_point() else batch.scores.double()
    return Batch(scores.to(tensors[0].device), *batch[1:])


def _chain(
    emissions: Any,
    transitions: Any,
    lengths: Any = None,
    allowed: Any = None,
    *,
    start: Any = None,
    end: Any = None,
    edge_scores: Any = None,
    order: int = 1,
    n_threads: int | None = None,
) -> Batch:
    return Batch(
        _tensor(emissions),
        _tensor(edge_scores),
        _tensor(transitions),
        _tensor(start),
        _tensor(end),
        _tensor(lengths),
        _tensor(allowed),
        order=order,
        n_threads=n_threads,
    )


def _tree(
    scores: Any,
    lengths: Any = None,
    allowed: Any = None,
    projective: bool = True,
    single_root: bool = True,
    *,
    label_scores: Any = None,
    n_threads: int | None = None,
) -> Batch:
    return Batch(
        _tensor(scores),
        _tensor(label_scores),
        lengths=_tensor(lengths),
        allowed=_tensor(allowed),
        is_tree=True,
        projective=bool(projective),
        single_root=bool(single_root),
        n_threads=n_threads,
    )


def _tensor(value: Any) -> Any:
    """By way of a copy in NumPy, which keeps a list's float64 and takes any strides."""
    return value if value is None or isinstance(value, Tensor) else torch.from_numpy(np.array(value))
