"""Makes one set of links from those of an aligner's two directions."""

from dataclasses import replace

import numpy as np

from lingstruct._ext import growing
from lingstruct.arrays import Floats
from lingstruct.corpus import Links

# Whether links grow across corners, and how many words of a link that is added last may have one already.
_GROWING = {
    "grow": (False, -1),
    "grow-diag": (True, -1),
    "grow-diag-final": (True, 1),
    "grow-diag-final-and": (True, 0),
}
SYMMETRIZATIONS = ("intersect", "forward", "reverse", "union", *_GROWING)


def symmetrized(candidates: Links, forward: Floats, reverse: Floats, threshold: float, method: str) -> Links:
    """The links that `method` keeps. A direction has those whose posterior in it exceeds the threshold.

    Forward, each target word comes from a source word. A link's posterior becomes that of the direction asked
    for; in an intersection the lower of the two; and otherwise their mean.
    """
    if method in ("intersect", "forward", "reverse"):
        posterior = {"intersect": np.minimum(forward, reverse), "forward": forward, "reverse": reverse}[method]
        return replace(candidates, posterior=posterior).where(posterior > threshold)
    found = np.stack([forward > threshold, reverse > threshold], axis=1)
    either = found[:, 0] | found[:, 1]
    links = replace(candidates, posterior=(forward + reverse) / 2).where(either)
    if method == "union":
        return links
    kept = growing.grow(links.offsets, links.source, links.target, found[either].view(np.uint8), *_GROWING[method])
    return links.where(kept)
