"""Conditional random fields over tag sequences and dependency trees, as modules."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from lingstruct.torch import operators
from lingstruct.torch.batch import Batch
from lingstruct.torch.legal import legal_transitions

_REDUCTIONS = ("none", "sum", "mean", "token_mean")


class CRF(nn.Module):  # type: ignore[misc]
    """A linear-chain CRF with the constructor, parameters, `forward` and `decode` of pytorch-crf's.

    Emissions are (length, batch, num_tags), and tags and masks (length, batch); with `batch_first`, the first
    two axes change places. A mask must be true at the first step. Steps where it is false are skipped.

    Args:
        num_tags: how many tags there are.
        batch_first: whether the batch is the first axis.
        allowed_transitions: booleans, [previous, next]. By default any tag may follow any other.
        allowed_start, allowed_end: booleans: the tags that may come first, and last.

    Attributes:
        start_transitions, end_transitions: the scores of the first and of the last tag.
        transitions: [previous, next].
    """

    def __init__(
        self,
        num_tags: int,
        batch_first: bool = False,
        *,
        allowed_transitions: Any = None,
        allowed_start: Any = None,
        allowed_end: Any = None,
    ):
        if num_tags < 1:
            raise ValueError(f"invalid number of tags: {num_tags}; there must be at least one")
        super().__init__()
        self.num_tags, self.batch_first = num_tags, batch_first
        self.start_transitions = nn.Parameter(torch.empty(num_tags))
        self.end_transitions = nn.Parameter(torch.empty(num_tags))
        self.transitions = nn.Parameter(torch.empty(num_tags, num_tags))
        # Settings, and not buffers: a state dict is the same with or without them.
        self.allowed_transitions = _constraint("allowed_transitions", allowed_transitions, (num_tags, num_tags))
        self.allowed_start = _constraint("allowed_start", allowed_start, (num_tags,))
        self.allowed_end = _constraint("allowed_end", allowed_end, (num_tags,))
        self.reset_parameters()

    @classmethod
    def for_entities(cls, tags: Sequence[str], batch_first: bool = False) -> Self:
        """A CRF with only the legal sequences of these tags, which are IOB2, BIOES or BILOU: O, B-PER and so on."""
        steps, start, end = legal_transitions(tags)
        return cls(len(tags), batch_first, allowed_transitions=steps, allowed_start=start, allowed_end=end)

    def reset_parameters(self) -> None:
        """Draws every parameter uniformly from -0.1 to 0.1."""
        for parameter in self.start_transitions, self.end_transitions, self.transitions:
            nn.init.uniform_(parameter, -0.1, 0.1)

    def extra_repr(self) -> str:
        return f"num_tags={self.num_tags}"

    def forward(self, emissions: Tensor, tags: Tensor, mask: Tensor | None = None, reduction: str = "sum") -> Tensor:
        """The log likelihood of the tags. Its negative is the loss.

        Args:
            emissions: the score of each tag at each step.
            tags: a tag a step, or any negative number where it is unknown. Or booleans shaped like `emissions`:
                the tags that each step may have. A sequence that the constraints forbid gets -inf, and no gradient.
            mask: true for the steps that are there.
            reduction: "none" for a number a sequence, their "sum" or "mean", or "token_mean": the sum over the
                number of steps.
        """
        batch = self._batch(emissions, mask, tags)
        return _reduced(operators.log_sum(batch), reduction, mask, emissions.shape[0] * emissions.shape[1])

    def decode(self, emissions: Tensor, mask: Tensor | None = None) -> list[list[int]]:
        """The best tags of each sequence; all -1 if its emissions hold NaN or +inf."""
        batch = self._batch(emissions, mask)
        return _lists(operators.argmax(batch), batch.mask)

    def argmax(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """`decode` as a tensor shaped like the mask, with -1 where that is false. This one can be compiled."""
        return self._swapped(operators.argmax(self._batch(emissions, mask)))

    def marginals(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """The probability of each tag at each step, shaped like `emissions`. It is differentiable."""
        return self._swapped(operators.expected_counts(self._batch(emissions, mask))[0])

    def _swapped(self, tensor: Tensor | None) -> Any:
        """Between the caller's order of axes and the operators', in which the batch is first."""
        return tensor if self.batch_first or tensor is None else tensor.transpose(0, 1)

    def _batch(self, emissions: Tensor, mask: Tensor | None, tags: Tensor | None = None) -> Batch:
        if emissions.dim() != 3 or emissions.shape[2] != self.num_tags:
            axes = "batch, length" if self.batch_first else "length, batch"
            raise ValueError(f"emissions must have shape ({axes}, {self.num_tags}), not {tuple(emissions.shape)}")
        _check_shape("mask", mask, emissions.shape[:2])
        _check_target("tags", tags, emissions.shape[:2], emissions.shape)
        return Batch(
            self._swapped(emissions),
            transitions=_constrained(self.transitions, self.allowed_transitions),
            start=_constrained(self.start_transitions, self.allowed_start),
            end=_constrained(self.end_transitions, self.allowed_end),
            mask=self._swapped(mask),
            target=self._swapped(tags),
        )


class TreeCRF(nn.Module):  # type: ignore[misc]
    """A CRF over dependency trees, used as `CRF` is. It has no parameters.

    Scores are (batch, n + 1, n + 1), as [head, dependent] with the root at 0; `label_scores` have one more axis.
    Heads, labels and masks are (batch, n), for the words alone, and heads are numbered as in CoNLL-U. A mask is
    true for a sentence's words and false after them.

    Args:
        projective: whether arcs may not cross.
        single_root: whether exactly one word depends on the root.
    """

    def __init__(self, projective: bool = True, single_root: bool = True):
        super().__init__()
        self.projective, self.single_root = bool(projective), bool(single_root)

    def extra_repr(self) -> str:
        return f"projective={self.projective}, single_root={self.single_root}"

    def forward(
        self,
        scores: Tensor,
        heads: Tensor,
        mask: Tensor | None = None,
        reduction: str = "sum",
        *,
        label_scores: Tensor | None = None,
        labels: Tensor | None = None,
    ) -> Tensor:
        """The log likelihood of the heads and labels. Its negative is the loss.

        Args:
            scores: the score of each arc.
            heads: a head a word, or any negative number where it is unknown. Or booleans shaped like `scores`: the
                arcs that the tree may have. Heads that form no tree of this kind get -inf, and no gradient.
            mask: true for the words that are there.
            reduction: as for `CRF`.
            label_scores: the score of each label on each arc.
            labels: a label a word, or any negative number where it is unknown.
        """
        batch = self._batch(scores, mask, label_scores, heads, labels)
        return _reduced(operators.log_sum(batch), reduction, mask, scores.shape[0] * (scores.shape[1] - 1))

    def decode(self, scores: Tensor, mask: Tensor | None = None, *, label_scores: Tensor | None = None) -> Any:
        """The best heads of each sentence, as lists. With `label_scores`, a pair: those, and the labels."""
        best = self.argmax(scores, mask, label_scores=label_scores)
        return _lists(best, mask) if label_scores is None else (_lists(best[0], mask), _lists(best[1], mask))

    def argmax(self, scores: Tensor, mask: Tensor | None = None, *, label_scores: Tensor | None = None) -> Tensor:
        """`decode` as a tensor, (batch, n) or (2, batch, n), padded with -1. This one can be compiled."""
        return operators.argmax(self._batch(scores, mask, label_scores))

    def marginals(self, scores: Tensor, mask: Tensor | None = None, *, label_scores: Tensor | None = None) -> Tensor:
        """The probability of each arc or, with `label_scores`, of each labelled arc. Differentiable if projective."""
        arcs, labelled = operators.expected_counts(self._batch(scores, mask, label_scores))
        return arcs if label_scores is None else labelled

    def _batch(
        self,
        scores: Tensor,
        mask: Tensor | None,
        label_scores: Tensor | None,
        heads: Tensor | None = None,
        labels: Tensor | None = None,
    ) -> Batch:
        if scores.dim() != 3 or scores.shape[1] != scores.shape[2]:
            raise ValueError(f"scores must have shape (batch, n + 1, n + 1), not {tuple(scores.shape)}")
        if labels is not None and label_scores is None:
            raise ValueError("labels need `label_scores`")
        words = (scores.shape[0], scores.shape[1] - 1)
        _check_shape("mask", mask, words)
        _check_target("heads", heads, words, scores.shape)
        _check_target("labels", labels, words)
        return Batch(
            scores,
            label_scores,
            mask=mask,
            target=heads,
            labels=labels,
            is_tree=True,
            projective=self.projective,
            single_root=self.single_root,
        )


def _check_shape(name: str, tensor: Tensor | None, shape: Sequence[int]) -> None:
    if tensor is not None and tensor.shape != shape:
        raise ValueError(f"{name} must have shape {tuple(shape)} to match the scores, not {tuple(tensor.shape)}")


def _check_target(name: str, target: Tensor | None, words: Sequence[int], sets: Sequence[int] | None = None) -> None:
    if target is None:
        return
    _check_shape(name, target, sets if sets is not None and target.dtype == torch.bool else words)
    if target.is_floating_point() or (sets is None and target.dtype == torch.bool):
        raise ValueError(f"{name} must hold integers, not {target.dtype}")


def _constraint(name: str, allowed: Any, shape: tuple[int, ...]) -> Tensor | None:
    if allowed is None:
        return None
    mask = torch.as_tensor(allowed, device="cpu")
    if mask.shape != shape or mask.dtype != torch.bool:
        raise ValueError(f"{name} must be booleans of shape {shape}, not {mask.dtype} of shape {tuple(mask.shape)}")
    return mask.clone()


def _constrained(scores: Tensor, allowed: Tensor | None) -> Tensor:
    return scores if allowed is None else torch.where(allowed.to(scores.device), scores, -torch.inf)


def _reduced(values: Tensor, reduction: str, mask: Tensor | None, places: int) -> Tensor:
    if reduction not in _REDUCTIONS:
        raise ValueError(f"invalid reduction: {reduction}; choose one of {', '.join(_REDUCTIONS)}")
    if reduction == "none":
        return values
    if reduction == "token_mean":
        return values.sum() / (places if mask is None else mask.count_nonzero())
    return values.sum() if reduction == "sum" else values.mean()


def _lists(padded: Tensor, mask: Tensor | None) -> list[list[int]]:
    if mask is None:
        return padded.tolist()  # type: ignore[no-any-return]
    rows = zip(padded.numpy(force=True), mask.bool().numpy(force=True), strict=True)
    return [row[present].tolist() for row, present in rows]
