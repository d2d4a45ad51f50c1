"""The sequences of entity tags that a scheme allows."""

from collections.abc import Sequence

import numpy as np

from lingstruct.arrays import Bools
from lingstruct.corpus.spans import check_tags


def legal_transitions(tags: Sequence[str]) -> tuple[Bools, Bools, Bools]:
    """Which tag may follow which, start a sentence and end it. Without E, L, S or U the scheme is IOB2."""
    prefixes = np.array([tag[0] for tag in check_tags(tags)])
    types = np.array([tag[1:] for tag in tags])
    is_open, goes_on = np.isin(prefixes, ["B", "I"]), np.isin(prefixes, ["I", "E", "L"])
    must_go_on = is_open & np.isin(prefixes, ["E", "L", "S", "U"]).any()
    steps = np.where(goes_on, is_open[:, None] & (types[:, None] == types), ~must_go_on[:, None])
    return steps, ~goes_on, ~must_go_on
