"""What entity tags say, when not every entity need be marked."""

from collections.abc import Sequence

import numpy as np

from lingstruct.arrays import Bools, any_per_piece
from lingstruct.corpus import Corpus, Labels
from lingstruct.errors import InputError
from lingstruct.learn.entity_states import allowed_states, having, states_for
from lingstruct.learn.observations import Constraints, Known, Likelihoods, Observation
from lingstruct.learn.supervision import Supervision
from lingstruct.learn.targets import logs_of_mask
from lingstruct.models.tagging.matches import match_likelihoods
from lingstruct.resources import BY_GAZETTEER

UNMARKED = ("outside", "unknown", "other-types")


def observe_tags(
    parts: Sequence[Labels], corpus: Corpus, earlier: Sequence[str], unmarked: str | None, entity_rate: float
) -> Supervision:
    """From the tags of the corpora that make up `corpus`. `EntityRecognizer` documents the settings."""
    names = sorted({name for part in parts for name in part.names()})
    if names == ["O"] and not earlier:
        raise InputError("the training data marks no entities to learn from")
    filled, open_words = zip(*(_read_unmarked(part, names, unmarked) for part in parts), strict=True)
    tags, states = Labels.concatenate(filled), list(dict.fromkeys([*earlier, *states_for(names)]))
    observation = _observed(tags, np.concatenate(open_words), corpus, states, entity_rate)
    return Supervision(states, observation, any_per_piece(tags.known(), corpus.offsets))


def _read_unmarked(tags: Labels, all_names: list[str], unmarked: str | None) -> tuple[Labels, Bools]:
    """The tags with the unmarked words tagged, and which of those may be in any entity."""
    names = tags.names()
    if not all_names:
        return tags, np.zeros(len(tags), bool)
    blank = frozenset(["O"] if "O" in names or not names else [])
    meaning = unmarked or ("outside" if blank else "unknown")
    others = {*states_for(all_names)} - {*states_for(names)} if meaning == "other-types" else []
    filled = (frozenset(["O", *others]) if given == blank else given for given in tags.values)
    return Labels.merged(tags.ids, filled), tags.test(blank.__eq__) & (meaning == "unknown")


def _observed(tags: Labels, open_words: Bools, corpus: Corpus, states: list[str], entity_rate: float) -> Observation:
    allowed = allowed_states(tags, corpus.offsets, states)
    if not open_words.any():
        single = np.count_nonzero(allowed) == len(allowed)
        return Known(allowed, allowed.argmax(axis=1), corpus.offsets) if single else Constraints(allowed)
    matched = corpus.known(BY_GAZETTEER)
    if matched.any() and (spelt := match_likelihoods(corpus, tags, allowed, states, entity_rate)) is not None:
        return Likelihoods(np.where(matched[:, None], spelt, logs_of_mask(allowed)))
    # If each entity is marked with the same chance, an unmarked one costs the log of its being missed.
    marked = np.count_nonzero(~allowed[:, 0]) / np.count_nonzero(tags.known())
    missed = 1 - marked / entity_rate
    if missed <= 0:
        raise InputError(
            f"{marked:.1%} of the words are in marked entities already, so none can be missing; "
            'raise `entity_rate`, or use `unmarked="outside"`'
        )
    likelihoods = logs_of_mask(allowed)
    likelihoods[open_words] = np.log(missed) * having(states, "BS")
    return Likelihoods(likelihoods)
