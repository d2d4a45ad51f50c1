"""What every operator takes."""

from typing import NamedTuple

import torch
from torch import Tensor


class Batch(NamedTuple):
    """The arguments of a `Chain` or `Tree`, and what is known of the answer. Operators take the fields in turn."""

    scores: Tensor
    details: Tensor | None = None  # edge scores or label scores
    transitions: Tensor | None = None
    start: Tensor | None = None
    end: Tensor | None = None
    lengths: Tensor | None = None
    allowed: Tensor | None = None
    mask: Tensor | None = None  # (batch, n): the words that are there, in place of lengths
    target: Tensor | None = None  # a label or head a word, negative if unknown; or booleans shaped like the scores
    labels: Tensor | None = None  # a label for each word's arc, negative if unknown
    is_tree: bool = False
    order: int = 1
    projective: bool = True
    single_root: bool = True
    n_threads: int | None = None

    def differentiable(self) -> tuple[Tensor | None, ...]:
        return self[:SCORE_FIELDS]

    def sentence_shape(self) -> tuple[int, ...]:
        """Of a number for each sentence."""
        if self.scores.dim() == 3:
            return (self.scores.shape[0],)
        if self.lengths is None or (self.is_tree and self.scores.dim() == 2):
            return ()
        return (self.lengths.shape[0],)

    def result_type(self) -> torch.dtype:
        """Never narrower than float32, in which a sentence's sum would overflow."""
        doubles = [scores is not None and scores.dtype == torch.float64 for scores in self.differentiable()]
        return torch.float64 if any(doubles) else torch.float32


SCORE_FIELDS = 5
TENSOR_FIELDS = 10
SCHEMA = (
    "Tensor scores, Tensor? details, Tensor? transitions, Tensor? start, Tensor? end, Tensor? lengths, "
    "Tensor? allowed, Tensor? mask, Tensor? target, Tensor? labels, "
    "bool is_tree, int order, bool projective, bool single_root, int? n_threads"
)
