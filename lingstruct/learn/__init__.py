"""Losses, training targets and optimizers.

Every loss has one gradient: what the model expects over its search space, minus what it expects given what
was observed. A `Scorer` turns weights into a `Lattice` of scored structures, a `Target` says what was
observed, a `Loss` compares the two, and an optimizer follows the gradient of their `Objective`.
"""
