"""What the operators compute, on arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lingstruct.arrays import Bools, Floats, Ints
from lingstruct.structures import Chain, Structure, Tree
from lingstruct.torch.batch import Batch

_CHAIN_SCORES = ("emissions", "edge_scores", "transitions", "start", "end")
_TREE_SCORES = ("scores", "label_scores")


def as_array(tensor: Tensor | None) -> Any:
    if tensor is None:
        return None
    # NumPy has no bfloat16, and widens float16 slowly.
    return (tensor.float() if tensor.dtype in (torch.bfloat16, torch.float16) else tensor).numpy(force=True)


class Decoding:
    """A batch as a `Chain` or `Tree`. If a chain's mask has gaps, its words are packed.

    A sentence's value is its log partition function or, given a target, the log probability of that. Scores
    that overflowed give values and gradients that are not finite, which is what mixed precision looks for.
    """

    def __init__(self, batch: Batch):
        self.batch = batch
        self.names = _TREE_SCORES if batch.is_tree else _CHAIN_SCORES
        self.mask = None if batch.mask is None else as_array(batch.mask).astype(bool, copy=False)
        self.lengths = as_array(batch.lengths) if self.mask is None else self.mask.sum(1)
        self.is_packed = self.mask is not None and bool((self.mask[:, 1:] > self.mask[:, :-1]).any())
        if self.is_packed and batch.is_tree:
            raise ValueError("mask must be true for a sentence's words and false after them, with no gaps")
        if self.mask is not None and not batch.is_tree and not self.mask[:, :1].all():
            raise ValueError("mask must be true at the first timestep of every sequence")
        self.scores = self._named(batch.differentiable())
        self.allowed = self._packed(as_array(batch.allowed))
        self.structure = self._build(self.scores, self.allowed)

    def values(self) -> Floats:
        totals: Floats = np.atleast_1d(self.structure.log_partition())
        if self.batch.target is None:
            return totals
        gold = self._gold()
        known = self._agreeing().log_partition() if gold is None else self.structure.score(gold)
        with np.errstate(invalid="ignore"):
            return np.minimum(known - np.where(totals == -np.inf, 0.0, totals), 0.0)  # type: ignore[no-any-return]

    def gradients(self, weights: Floats | None) -> list[Floats | None]:
        """Of the weighted sum of the values. A target that the model forbids has none."""
        if weights is not None and not np.isfinite(weights).all():
            return self._all_nan()
        if self.batch.target is None:
            totals, gradients = self.structure.gradient(weights)
            return self._unpacked(gradients, ~(np.atleast_1d(totals) < np.inf), weights)
        gold = self._gold()
        if gold is None:
            known, gradients = self._agreeing().gradient(weights)
        else:
            known = self.structure.score(gold)
        possible = np.isfinite(known)
        counted = possible * (1.0 if weights is None else weights)
        if gold is not None:
            gradients = self.structure.counts(gold, counted)
        totals, expected = self.structure.gradient(counted)
        for name, gradient in gradients.items():
            gradient -= expected[name]
        overflowed = ~(totals < np.inf)
        if not possible.all():
            overflowed |= ~possible & self._has_infinite_scores()
        return self._unpacked(gradients, overflowed, weights)

    def curvature(self, direction: Sequence[Tensor | None], weights: Floats | None) -> tuple[Floats, list[Any]]:
        """The derivatives of the values and of `gradients` along a direction."""
        moves = self._named(direction)
        values = self.values()
        if not all(np.isfinite(array).all() for array in [*moves.values(), 1.0 if weights is None else weights]):
            return np.full_like(values, np.nan), self._all_nan()
        possible = np.isfinite(values)
        counted = possible * (1.0 if weights is None else weights)
        slopes, products = self.structure.curvature(moves, counted)
        if self.batch.target is not None:
            known_slopes, known = self._agreeing().curvature(moves, counted)
            slopes, products = known_slopes - slopes, {name: known[name] - products[name] for name in known}
        return possible * slopes, self._unpacked(products, np.isnan(values), weights)

    def argmax(self) -> Ints:
        best = self.structure.argmax()
        if not self.is_packed:
            return best
        padded = np.full(self.batch.scores.shape[:2], -1)
        padded[self.mask] = best
        return padded

    def _build(self, scores: dict[str, Floats], allowed: Bools | None) -> Structure:
        b = self.batch
        threads = torch.get_num_threads() if b.n_threads is None else b.n_threads
        options: dict[str, Any] = dict(scores, lengths=self.lengths, allowed=allowed, n_threads=threads)
        options["check_scores"] = False
        if b.is_tree:
            return Tree(projective=b.projective, single_root=b.single_root, **options)
        options.setdefault("transitions", None)
        return Chain(order=b.order, **options)

    def _gold(self) -> Ints | None:
        """The structure that the target gives, unless it leaves something open."""
        gold: Ints = self._packed(as_array(self.batch.target))
        if gold.dtype == bool:
            return None
        if "label_scores" in self.scores:
            if self.batch.labels is None:
                return None
            gold = np.stack([gold, as_array(self.batch.labels)])
        given = gold if self.is_packed or self.mask is None else gold[..., self.mask]
        return gold if given.min(initial=0) >= 0 else None

    def _agreeing(self) -> Structure:
        """The structures that agree with the target."""
        scores, target = self.scores, self._packed(as_array(self.batch.target))
        choices = self.batch.scores.shape[-1]
        if target.dtype == bool:
            allowed = target
        elif self.batch.is_tree:
            allowed = self._choices("head", target, choices).swapaxes(1, 2)
        else:
            allowed = self._choices("tag", target, choices)
        if self.batch.labels is not None:
            labels = self._choices("label", as_array(self.batch.labels), scores["label_scores"].shape[-1])
            bans = np.where(labels, np.float32(0), np.float32(-np.inf))
            with np.errstate(invalid="ignore"):
                scores = scores | {"label_scores": scores["label_scores"] + bans[:, None]}
        return self._build(scores, allowed if self.allowed is None else allowed & self.allowed)

    def _choices(self, name: str, known: Ints, count: int) -> Bools:
        """[..., word, choice]: the known choice, or all. A tree gains a place for its root."""
        known = known.astype(np.int64)
        if self.mask is not None and not self.is_packed:
            known = np.where(self.mask, known, -1)
        if self.batch.is_tree:
            known = np.pad(known, ((0, 0), (1, 0)), constant_values=-1)
        if known.max(initial=0) >= count:
            raise ValueError(f"the {name} {known.max()} is out of range: the last is {count - 1}")
        return (known[..., None] == np.arange(count)) | (known[..., None] < 0)  # type: ignore[no-any-return]

    def _has_infinite_scores(self) -> Bools:
        """For each sentence of a layer's batch. Padding and, in a tree, what is no arc do not count."""
        words = np.ones(self.batch.scores.shape[:2], bool) if self.mask is None else self.mask
        infinite = ~np.isfinite(as_array(self.batch.scores))
        if not self.batch.is_tree:
            return (infinite.any(2) & words).any(1)  # type: ignore[no-any-return]
        if self.batch.details is not None:
            infinite |= ~np.isfinite(self.scores["label_scores"]).all(-1)
        places = words if self.mask is None else np.pad(words, ((0, 0), (1, 0)), constant_values=True)
        arcs = places[:, :, None] & places[:, None, :] & ~np.eye(places.shape[1], dtype=bool)
        return (infinite & arcs)[:, :, 1:].any((1, 2))  # type: ignore[no-any-return]

    def _packed(self, array: Any) -> Any:
        return array[self.mask] if self.is_packed and array is not None else array

    def _named(self, tensors: Sequence[Tensor | None]) -> dict[str, Floats]:
        arrays = {name: as_array(it) for name, it in zip(self.names, tensors, strict=False) if it is not None}
        if self.is_packed and "emissions" in arrays:
            arrays["emissions"] = arrays["emissions"][self.mask]
        return arrays

    def _unpacked(self, gradients: dict[str, Floats], overflowed: Bools, weights: Floats | None) -> list[Floats | None]:
        """In the batch's order and shapes, with NaN for whatever a sentence that overflowed has a part in."""
        if self.is_packed:
            padded = np.zeros(self.batch.scores.shape, gradients["emissions"].dtype)
            padded[self.mask] = gradients["emissions"]
            gradients["emissions"] = padded
        if weights is not None:
            overflowed = overflowed & (weights != 0)
        if overflowed.any():
            for name, gradient in gradients.items():
                by_sentence = self.batch.scores.dim() == 3 and name in self.names[:2]
                gradient[overflowed if by_sentence else ...] = np.nan
        return [gradients.get(name) for name in self.names]

    def _all_nan(self) -> list[Floats | None]:
        return [None if it is None else np.full(it.shape, np.nan) for it in self.batch.differentiable()]
