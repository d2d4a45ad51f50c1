"""The states of the entity model, which are BIOES tags, and the states that a given tag leaves open."""

from collections.abc import Iterable, Sequence

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints
from lingstruct.corpus import Labels
from lingstruct.corpus.spans import check_tags
from lingstruct.errors import InputError
from lingstruct.structures import Chain

# What each prefix may be in BIOES. In IOB2, nothing but the next word tells whether an entity ends here.
_READINGS = {"O": "O", "B": "BS", "I": "IE", "E": "E", "L": "E", "S": "S", "U": "S"}


def states_for(tags: Iterable[str]) -> list[str]:
    """O, and four states for each type in these tags."""
    types = sorted({tag[1:] for tag in check_tags(tags) if tag != "O"})
    return ["O", *(prefix + kind for kind in types for prefix in "BIES")]


def having(states: Sequence[str], prefixes: str) -> Bools:
    return np.array([state[0] in prefixes for state in states])


def legal_steps(states: Sequence[str]) -> Bools:
    """[previous, next]: an open entity goes on with its own type, and nothing else goes on."""
    types = np.array([state[1:] for state in states])
    is_open, goes_on = having(states, "BI")[:, None], having(states, "IE")
    legal: Bools = np.where(is_open, goes_on & (types[:, None] == types), ~goes_on)
    return legal


def bans(states: Sequence[str]) -> dict[str, Floats]:
    """The scores of a Chain that has only the legal sequences."""
    legal = {"transitions": legal_steps(states), "start": having(states, "OBS"), "end": having(states, "OES")}
    return {name: np.where(mask, 0, -np.inf).astype(np.float32) for name, mask in legal.items()}


def allowed_states(tags: Labels, offsets: Ints, states: Sequence[str]) -> Bools:
    """(words, states): those on a legal sequence that fits the tags. A type without states counts as O."""

    def readings(tag: str, table: dict[str, str]) -> list[str]:
        return [prefix + tag[1:] for prefix in table[tag[0]]] if "B" + tag[1:] in states else ["O"]

    def mask(table: dict[str, str]) -> Bools:
        sets = (frozenset(s for tag in given for s in readings(tag, table)) for given in tags.values)
        return Labels.merged(tags.ids, sets).mask(states)

    tags = tags.compact()
    allowed = mask(_READINGS)
    # As in a tag sequence that is fully known, an I that can continue nothing opens an entity.
    reachable = np.roll(allowed, 1, axis=0).astype(np.float32) @ legal_steps(states).astype(np.float32) > 0
    reachable[offsets[offsets < len(allowed)]] = having(states, "OBS")
    stuck = ~(allowed & reachable).any(axis=1)
    allowed[stuck] = mask(_READINGS | {"I": "BS", "E": "S", "L": "S"})[stuck]

    flat = np.zeros(allowed.shape, np.float32)
    chain = Chain(flat, lengths=np.diff(offsets), allowed=allowed, n_threads=1, **bans(states))  # type: ignore[arg-type]
    for sentence in np.flatnonzero(chain.log_partition() == -np.inf)[:1]:
        raise InputError(f"no sequence of entities fits the tags of sentence {sentence + 1}; correct them")
    possible: Bools = chain.marginals() > 0
    return possible
