"""The losses of the dissertation's sections 4.1.3 and 5.2.1, as one function with three switches."""

from dataclasses import dataclass
from typing import Self

from lingstruct.arrays import Floats
from lingstruct.learn.lattice import Lattice, Side
from lingstruct.learn.observations import Observation

# name: (maximize over the search space instead of summing, add the Hamming cost)
LOSSES = {
    "log": (False, False),
    "cost-log": (False, True),
    "perceptron": (True, False),
    "hinge": (True, True),
}


@dataclass(frozen=True)
class Loss:
    hard_search: bool
    cost_augmented: bool
    hard_latent: bool

    @classmethod
    def named(cls, name: str, latent: str | None = None) -> Self:
        """`latent` is "soft" to sum over what the labels leave open, or "hard" to take the best of it.

        By default it is treated as the loss treats the search space.
        """
        if name not in LOSSES:
            raise ValueError(f"loss must be one of {', '.join(LOSSES)}; got {name!r}")
        if latent not in (None, "soft", "hard"):
            raise ValueError(f"latent must be 'soft', 'hard' or None; got {latent!r}")
        hard, cost_augmented = LOSSES[name]
        return cls(hard, cost_augmented, hard if latent is None else latent == "hard")

    def __call__(self, lattice: Lattice, observation: Observation) -> Side:
        searched = lattice.expect(self.hard_search, bonus=observation.cost(lattice) if self.cost_augmented else None)
        observed = observation.side(lattice, self.hard_latent)
        gradients: dict[str, Floats] = {
            name: searched.gradients[name] - observed.gradients[name] for name in lattice.scores
        }
        return Side(searched.values - observed.values, gradients)
