"""Learns how far each of several voters can be trusted, from their agreement alone, by expectation maximization.

For labels this is the model of Dawid and Skene (1979), with a Markov chain over the true labels. A voter's entity
tag also depends on its own last tag, since who misses a name misses all its words (Simpson and Gurevych 2019).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lingstruct.arrays import Floats, Ints
from lingstruct.corpus import Column, Corpus, Labels
from lingstruct.corpus.arcs import arc_offsets, arc_places
from lingstruct.learn.entity_states import bans, having, states_for
from lingstruct.runtime import progress
from lingstruct.structures import Chain, Tree

_ITERATIONS = 8
_PRIOR_WORTH = 4  # the votes that the guess below counts for, in each row of a confusion matrix
_USUALLY_RIGHT = 0.8
_MISSED_BY_ALL = 0.1  # of the entities, until the voters' overlap tells better


@dataclass(frozen=True)
class Ballot:
    """One voter's labels, as outcomes that are drawn given the true label and a context.

    Attributes:
        cells: (words,) context * outcomes + outcome. The last outcome is no vote.
        prior: (contexts, outcomes, labels), a guess at the probabilities of the outcomes.
    """

    cells: Ints
    prior: Floats

    @classmethod
    def of_labels(cls, votes: Labels, labels: Sequence[str]) -> Self:
        ids, outcomes = _outcomes(votes)
        named = np.array([[label in vote for label in labels] for vote in outcomes]).reshape(-1, len(labels))
        right = _USUALLY_RIGHT * named + (1 - _USUALLY_RIGHT) * named.mean(axis=1, keepdims=True)
        return cls(ids, _with_abstention(right[None], votes))

    @classmethod
    def of_entities(cls, votes: Labels, offsets: Ints, states: Sequence[str], missed: float) -> Self:
        ids, outcomes = _outcomes(votes)
        opened = Column(ids, [*outcomes, frozenset()]).map(
            lambda vote: frozenset(tag[1:] for tag in vote if tag != "O")
        )
        contexts = Column.merged(np.append(opened.ids, len(opened.values)), [*opened.values, frozenset[str]()])
        before = np.roll(contexts.ids[:-1], 1)
        before[offsets[offsets < len(before)]] = contexts.ids[-1]
        n_types = len(states) // 4
        prior = [
            [[sum(_guess(tag, state, kinds, n_types, missed) for tag in vote) for state in states] for vote in outcomes]
            for kinds in contexts.values
        ]
        table = np.array(prior).reshape(len(contexts.values), len(outcomes), len(states))
        return cls(before * (len(outcomes) + 1) + ids, _with_abstention(table, votes))

    def log_likelihoods(self, posterior: Floats | None) -> Floats:
        """(words, labels), under the confusion matrix that fits this belief about the true labels."""
        table = _PRIOR_WORTH * self.prior
        if posterior is not None:
            size = table.shape[0] * table.shape[1]
            counts = [np.bincount(self.cells, column, size) for column in posterior.T]
            table = table + np.stack(counts, axis=1).reshape(table.shape)
            table /= table.sum(axis=1, keepdims=True)
        logs = np.log(table, dtype=np.float32)
        logs[:, -1] = 0  # silence may mean that the voter never saw the word
        return logs.reshape(-1, logs.shape[2]).take(self.cells, axis=0)


def weigh_labels(votes: Sequence[Labels], corpus: Corpus) -> tuple[Floats, list[str], Floats]:
    """The log-likelihoods of all votes, (words, labels); the labels; and each word's posterior."""
    labels = sorted({label for voter in votes for label in voter.names()})
    logs, posterior = _estimate([Ballot.of_labels(voter, labels) for voter in votes], corpus, np.zeros(len(labels)), {})
    return logs, labels, posterior


def weigh_entities(votes: Sequence[Labels], corpus: Corpus) -> tuple[Floats, list[str], Floats]:
    """The same for IOB2 tags, over BIOES states."""
    states = states_for(tag for voter in votes for tag in voter.names())
    n_voters = np.sum([voter.known() for voter in votes]) / np.any([voter.known() for voter in votes], axis=0).sum()
    missed = _MISSED_BY_ALL ** (1 / n_voters)
    ballots = [Ballot.of_entities(voter, corpus.offsets, states, missed) for voter in votes]
    # If entities were as likely as O at the start, many that no voter has marked would be imagined.
    marked = np.mean(np.any([voter.test(lambda tags: tags - {"O"}) for voter in votes], axis=0))
    rarity = np.log((marked + 1e-6) / len(states)) * having(states, "BS") + np.log(0.5) * having(states, "IE")
    logs, posterior = _estimate(ballots, corpus, rarity, bans(states))
    return logs, states, posterior


def weigh_heads(votes: Sequence[Ints], corpus: Corpus) -> tuple[Floats, list[float]]:
    """The log-likelihoods of all votes given each arc, and the share of each voter's heads that are right."""
    voted = [np.flatnonzero(heads >= 0) for heads in votes]
    places = [arc_places(corpus, words, heads[words]) for words, heads in zip(voted, votes, strict=True)]
    wrong_heads = np.maximum(corpus.lengths - 1, 1)[corpus.sentence_of_word]
    accuracies = [_USUALLY_RIGHT] * len(votes)
    for _ in range(_ITERATIONS // 2):  # one number a voter is soon found
        logs = np.zeros(arc_offsets(corpus)[-1], np.float32)
        for words, arcs, accuracy in zip(voted, places, accuracies, strict=True):
            logs[arcs] += np.log(accuracy / (1 - accuracy) * wrong_heads[words])
        posterior = Tree(logs, corpus.lengths, projective=False).marginals()
        right = [float(posterior[arcs].sum(dtype=float)) + _PRIOR_WORTH * _USUALLY_RIGHT for arcs in places]
        accuracies = [count / (len(arcs) + _PRIOR_WORTH) for count, arcs in zip(right, places, strict=True)]
    return logs, accuracies


def _estimate(
    ballots: Sequence[Ballot], corpus: Corpus, first_prior: Floats, illegal: Mapping[str, Floats]
) -> tuple[Floats, Floats]:
    """The log-likelihoods and the posterior. `first_prior` scores each label until transitions have been counted."""
    n = len(first_prior)
    scores = {"transitions": np.tile(first_prior, (n, 1)), "start": first_prior}
    posterior = None
    with progress.task("Weighing the votes", _ITERATIONS) as advance:
        for _ in range(_ITERATIONS):
            logs = np.zeros((corpus.n_words, n), np.float32)
            for ballot in ballots:
                logs += ballot.log_likelihoods(posterior)
            logs -= logs.max(axis=1, keepdims=True)
            transitions, start = ((scores[it] + illegal.get(it, 0)).astype(np.float32) for it in scores)
            _, counts = Chain(logs, transitions, corpus.lengths, start=start, end=illegal.get("end")).gradient()
            posterior, scores = counts["emissions"], {name: _log_shares(counts[name]) for name in scores}
            advance(1)
    return logs, counts["emissions"]


def _log_shares(counts: Floats) -> Floats:
    smoothed = counts + 0.1
    logs: Floats = np.log(smoothed / smoothed.sum(axis=-1, keepdims=True))
    return logs


def _outcomes(votes: Labels) -> tuple[Ints, list[frozenset[str]]]:
    """Each word's outcome, and the votes that occur. No vote is the outcome after them."""
    votes = votes.compact()
    outcomes = list(filter(None, votes.values))
    numbers = {vote: number for number, vote in enumerate(outcomes)}
    return np.array([numbers.get(vote, len(outcomes)) for vote in votes.values], np.int64)[votes.ids], outcomes


def _with_abstention(chances: Floats, votes: Labels) -> Floats:
    """No vote takes the share that it has of the words, and what a voter never says."""
    chances = chances / np.maximum(chances.sum(axis=1, keepdims=True), 1) * max(votes.known().mean(), 0.01)
    return np.concatenate([chances, np.maximum(1 - chances.sum(axis=1, keepdims=True), 1e-6)], axis=1)


def _guess(tag: str, state: str, open_types: frozenset[str], n_types: int, missed: float) -> float:
    """Roughly how often a voter gives this IOB2 tag in this state, if its last tag was of one of these types."""
    continues = tag[0] == "I" and tag[1:] in open_types
    if state == "O":
        return 0.1 if continues else 0.9 if tag == "O" else 0.002 / n_types
    if state[0] in "IE":
        if open_types:
            return 0.85 if continues else 0.1 if tag == "O" else 0.02 / n_types
        return 0.9 if tag == "O" else 0.05 / n_types
    if tag == "O":
        return missed
    if tag[0] == "I":
        return 0.05 if continues else 0.002 / n_types
    return (1 - missed) * (_USUALLY_RIGHT if tag[1:] == state[1:] else (1 - _USUALLY_RIGHT) / n_types)
