"""Training targets, losses, optimizers and the training loop.

Every loss has one gradient: what the model expects over its search space, minus what it expects given what
was observed. A `Target` says in labels what is known, and `supervision` turns it into an `Observation` of a model's
own parts. A `Scorer` turns weights into a `Lattice` of scored structures, a `Loss` compares the two, and a
`Trainer` follows the gradient of their `Objective`.
"""
