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
_TINY = 1e-12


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


def legal_chain(scores: Floats, lengths: Ints, states: Sequence[str]) -> Chain:
    """The legal sequences of states, scored word by word."""
    illegal = bans(states)
    return Chain(scores, illegal["transitions"], lengths, start=illegal["start"], end=illegal["end"], n_threads=1)


def iob2_groups(states: Sequence[str]) -> tuple[Floats, list[str]]:
    """(states, tags), which sums the states that IOB2 does not tell apart; and those tags."""
    as_iob2 = [{"S": "B", "E": "I"}.get(state[0], state[0]) + state[1:] for state in states]
    names = list(dict.fromkeys(as_iob2))
    return (np.array(as_iob2)[:, None] == names).astype(np.float32), names


def tags_of_states(states: Sequence[str], tags: Sequence[str]) -> list[str]:
    """What each state is called in the scheme of these tags: IOB2, BIOES or BILOU."""
    prefixes = {tag[0] for tag in tags}
    if prefixes & {"E", "S"}:
        return list(states)
    renamed = {"E": "L", "S": "U"} if prefixes & {"L", "U"} else {"E": "I", "S": "B"}
    return [renamed.get(state[0], state[0]) + state[1:] for state in states]


def markov_potentials(chances: Floats, offsets: Ints, states: Sequence[str]) -> Floats:
    """(words, states): potentials under which the legal sequences have these marginals.

    Only their sums by IOB2 tag are read. An entity goes on as often as the next word is inside one of its type.
    """
    by_type = chances[:, 1:].reshape(len(chances), len(states) // 4, 4)
    begins, inside = by_type[..., 0] + by_type[..., 3], by_type[..., 1] + by_type[..., 2]
    following = np.roll(inside, -1, axis=0)
    following[offsets[offsets > 0] - 1] = 0
    goes_on = np.clip(following / (begins + inside + _TINY), 0, 1)
    # Each word is drawn either after a finished entity or within an open one, so each case is normalized alone.
    outside = chances[:, :1] + _TINY
    total = outside + begins.sum(axis=1, keepdims=True)
    begins = begins / total
    typed = np.stack([begins * goes_on, goes_on, 1 - goes_on, begins * (1 - goes_on)], axis=2)
    return np.hstack([outside / total, typed.reshape(len(chances), len(states) - 1)]).astype(np.float32)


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

    chain = legal_chain(np.where(allowed, np.float32(0), -np.inf), np.diff(offsets), states)
    if len(impossible := np.flatnonzero(chain.log_partition() == -np.inf)):
        raise InputError(f"no sequence of entities fits the tags of sentence {impossible[0] + 1}; correct them")
    possible: Bools = chain.marginals() > 0
    return possible
