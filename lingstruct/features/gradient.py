"""The gradient of one weight table, kept only for the rows that a minibatch touches."""

from collections.abc import Mapping

import numpy as np

from lingstruct.arrays import Floats, Ints


class SparseGradient:
    """Row `touched[k]` has the gradient `sums[k]` for k < `n_touched`, and `slots[row]` is that k, or -1.

    Items whose score gradient stays within `negligible` add nothing. Once a model has learnt a little, that
    is most of them.
    """

    def __init__(self, n_rows: int, width: int, negligible: float = 0.0):
        self.negligible = negligible
        self.slots = np.full(n_rows, -1, np.int32)
        self.touched = np.zeros(n_rows, np.int32)
        self.sums = np.zeros((n_rows, width), np.float32)
        self.n_touched = 0

    def arguments(self) -> tuple[float, Ints, Ints, Floats, int]:
        """What the kernels that add to a gradient take; they return the new `n_touched`."""
        return self.negligible, self.slots, self.touched, self.sums, self.n_touched

    def add_dense(self, gradient: Floats) -> None:
        """Adds a gradient for every row. A table gets dense gradients or sparse ones, never both."""
        self.touch_all()
        self.sums += gradient.reshape(self.sums.shape)

    def touch_all(self) -> None:
        if not self.n_touched:
            self.n_touched = len(self.slots)
            self.touched[:] = self.slots[:] = np.arange(self.n_touched)

    def hand_over(self) -> tuple[Ints, Ints, Floats]:
        """Slots, touched rows and sums, for a step kernel to apply and clear."""
        touched, self.n_touched = self.touched[: self.n_touched], 0
        return self.slots, touched, self.sums


Gradients = Mapping[str, SparseGradient]
