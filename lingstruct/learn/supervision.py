"""From labels or a target to an observation of one model's own parts: its labels, entity states or arcs."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints, any_per_piece, offsets_of
from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.arcs import arc_offsets, arc_places, arcs_into, candidate_arcs
from lingstruct.errors import InputError, InputWarning
from lingstruct.learn.entity_states import iob2_groups, legal_chain, markov_potentials, states_for, tags_of_states
from lingstruct.learn.observations import Constraints, Distribution, Known, Likelihoods, Marginals, Matched, Observation
from lingstruct.learn.targets import Opinion, Target, logs_of
from lingstruct.structures import Chain, Tree

_NEARLY_FORBIDDEN = np.float32(-20)


class Supervision(NamedTuple):
    """What a chain learns from.

    Attributes:
        labels: the model's labels, with those that it had already first.
        observed: whether anything is known of each sentence.
    """

    labels: list[str]
    observation: Observation
    observed: Bools


class ArcSupervision(NamedTuple):
    """What a parser learns from. `heads` has the likeliest tree, with -1 for a word of which nothing is known."""

    observation: Observation
    observed: Bools
    heads: Ints


def observe_labels(target: Labels | Target, corpus: Corpus, layer: str, earlier: Sequence[str] = ()) -> Supervision:
    """For a model of this layer, which may have some `earlier` labels."""
    if isinstance(target, Labels):
        labels = list(dict.fromkeys([*earlier, *target.names()]))
        allowed, chosen = target.mask(labels), target.indices(labels)
        observed = any_per_piece(target.known(), corpus.offsets)
        # A sentence without labels is no example, so it need not be known.
        if (any_per_piece(chosen < 0, corpus.offsets) & observed).any():
            return Supervision(labels, Constraints(allowed), observed)
        return Supervision(labels, Known(allowed, chosen, corpus.offsets), observed)
    opinions = target.label_opinions(corpus, layer)
    labels = list(dict.fromkeys([*earlier, *sorted({label for it in opinions for label in it.labels})]))
    if not labels:
        raise InputError("the training data has no labels to learn from")
    logs = reduce(np.add, (opinion.over(labels) for opinion in opinions))
    if (contradicted := logs.max(axis=1) == -np.inf).any():
        _warn(f"the target forbids every label of {contradicted.sum():,} words, which count as unknown")
        logs[contradicted] = 0
    imitated = _imitated(opinions, corpus.n_words) & ~contradicted
    return _on_chain(labels, logs, imitated, corpus, lambda: logs, None)


def observe_entities(target: Target, corpus: Corpus, earlier: Sequence[str] = ()) -> Supervision:
    """For a chain over the BIOES states of the target's entity types."""
    opinions = target.label_opinions(corpus, "entities")
    states = list(dict.fromkeys([*earlier, *states_for(label for it in opinions for label in it.labels)]))
    if len(states) == 1:
        raise InputError("the training data marks no entities to learn from")
    logs = reduce(np.add, (_over_states(opinion, states, corpus.offsets) for opinion in opinions))
    logs = _loosened(logs, corpus.offsets, partial(legal_chain, lengths=corpus.lengths, states=states), "entities")
    imitated = _imitated(opinions, corpus.n_words)

    if not any(np.all(opinion.imitated) for opinion in opinions):

        def potentials() -> Floats:
            return _completed(logs_of(markov_potentials(_normalized(logs), corpus.offsets, states)))

        return _on_chain(states, logs, imitated, corpus, potentials, iob2_groups(states)[0])
    return Supervision(states, Distribution(logs), corpus.lengths > 0)


def observe_heads(
    target: Target,
    corpus: Corpus,
    sentences: Ints | None = None,
    *,
    projective: bool = True,
    n_threads: int | None = None,
) -> ArcSupervision:
    """For a model of the arcs of these sentences; by default, of all."""
    sentences = np.arange(len(corpus)) if sentences is None else sentences
    opinions, corpus = target.arc_opinions(corpus, sentences), corpus.select(sentences)
    trees = partial(Tree, lengths=corpus.lengths, projective=projective, n_threads=n_threads)
    logs = reduce(np.add, (opinion.logs for opinion in opinions))
    marginals = opinions[0].marginals if len(opinions) == 1 else None
    imitated = _imitated(opinions, len(logs))
    if imitated[arcs_into(corpus, np.ones(corpus.n_words, bool))].all():
        if marginals is None:
            marginals = trees(_loosened(logs, arc_offsets(corpus), trees, "tree")).marginals()
        return ArcSupervision(Marginals(marginals), corpus.lengths > 0, trees(marginals).argmax())

    words, heads = candidate_arcs(corpus)
    places, firsts = arc_places(corpus, words, heads), offsets_of(corpus.lengths[corpus.sentence_of_word])[:-1]
    informed = np.maximum.reduceat(logs[places], firsts) > np.minimum.reduceat(logs[places], firsts)
    informed |= corpus.lengths[corpus.sentence_of_word] == 1
    logs = _loosened(logs, arc_offsets(corpus), trees, "tree")
    observation = _unimitated(logs)
    if imitated.any():
        chances = np.exp(logs[places] - np.maximum.reduceat(logs[places], firsts)[words])
        wanted = np.zeros_like(logs)
        wanted[places] = chances / np.add.reduceat(chances, firsts)[words]
        observation = Matched(logs, wanted * imitated)
    observed = any_per_piece(informed, corpus.offsets)
    return ArcSupervision(observation, observed, np.where(informed, trees(logs).argmax(), -1))


def _on_chain(
    labels: list[str],
    logs: Floats,
    imitated: Bools,
    corpus: Corpus,
    potentials: Callable[[], Floats],
    groups: Floats | None,
) -> Supervision:
    observed = any_per_piece(imitated | (logs.max(axis=1) > logs.min(axis=1)), corpus.offsets)
    if not imitated.any():
        return Supervision(labels, _unimitated(logs), observed)
    if imitated[observed[corpus.sentence_of_word]].all():
        return Supervision(labels, Distribution(potentials()), observed)
    wanted = _normalized(logs) * imitated[:, None]
    return Supervision(labels, Matched(logs, wanted if groups is None else wanted @ groups, groups), observed)


def _over_states(opinion: Opinion, states: Sequence[str], offsets: Ints) -> Floats:
    tags = tags_of_states(states, opinion.labels)
    logs = opinion.over(tags)
    # The probability of a tag is shared among its states, whereas each of them has its whole likelihood.
    shares = np.log([tags.count(tag) for tag in tags], dtype=np.float32)
    logs -= _imitated([opinion], len(logs))[:, None] * shares
    if np.all(opinion.imitated):
        return _completed(logs_of(markov_potentials(_normalized(logs), offsets, states)))
    return logs


def _completed(log_potentials: Floats) -> Floats:
    """Marginals that no sequence has, such as an I without a B, get the nearest sequences."""
    return np.maximum(log_potentials, _NEARLY_FORBIDDEN)


def _unimitated(logs: Floats) -> Observation:
    allowed = logs == 0
    return Constraints(allowed) if (allowed | (logs == -np.inf)).all() else Likelihoods(logs)


def _imitated(opinions: Sequence[Opinion], size: int) -> Bools:
    return reduce(np.logical_or, (opinion.imitated for opinion in opinions), np.zeros(size, bool))


def _normalized(logs: Floats) -> Floats:
    chances: Floats = np.exp(logs - logs.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    return chances


def _loosened(logs: Floats, offsets: Ints, structure: Callable[[Floats], Chain | Tree], name: str) -> Floats:
    """In a sentence that the logs leave no structure, what is forbidden is made very unlikely instead."""
    if logs.min(initial=0) > -np.inf or not (impossible := structure(logs).log_partition() == -np.inf).any():
        return logs
    _warn(f"in {impossible.sum():,} sentences the target allows no {name}; the nearest are learnt instead")
    parts, logs = np.repeat(impossible, np.diff(offsets)), logs.copy()
    logs[parts] = np.where(logs[parts] == -np.inf, _NEARLY_FORBIDDEN, logs[parts])
    return logs


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=3)
