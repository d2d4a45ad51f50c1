"""Tagging accuracy, attachment scores and entity F1."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lingstruct.arrays import Bools, Ints
from lingstruct.corpus import Column, Corpus, Labels
from lingstruct.corpus.spans import Spans
from lingstruct.evaluate.counts import Counts, macro_f1
from lingstruct.evaluate.matching import match_words

_ROOT, _NOTHING = -2, -3


@dataclass(frozen=True)
class _Items:
    """Words, arcs or entities: each one's gold sentence and label, and whether it is scored."""

    sentences: Ints
    labels: Column[str]
    scored: Bools


@dataclass(frozen=True)
class _Metric:
    """`hits` are the gold items that were predicted."""

    gold: _Items
    predicted: _Items
    hits: Ints


class Scores(Mapping[str, Counts]):
    """The counts of each metric, by gold sentence. A metric is there if both corpora have its column.

    The metrics are `words`, `upos`, `uas`, `las`, `entities` and `untyped_entities`.
    """

    def __init__(self, metrics: dict[str, _Metric], n_sentences: int):
        self._metrics, self._n_sentences = metrics, n_sentences

    def __getitem__(self, metric: str) -> Counts:
        return self._count(self._metrics[metric], None)

    def __iter__(self) -> Iterator[str]:
        return iter(self._metrics)

    def __len__(self) -> int:
        return len(self._metrics)

    def __repr__(self) -> str:
        return f"<Scores: {', '.join(f'{name} {counts.f1:.2f}' for name, counts in self.items())}>"

    def by_label(self, metric: str) -> dict[str, Counts]:
        """The counts of `upos`, `las` or `entities` for each label that is in either corpus."""
        found = self._metrics[metric]
        labels = {
            label
            for items in (found.gold, found.predicted)
            for label in items.labels.take(np.flatnonzero(items.scored)).compact().values
        }
        return {label: self._count(found, label) for label in sorted(labels - {"_"})}

    def summary(self) -> dict[str, float]:
        """Each metric's F1, exact match and, where it has labels, macro average, as percentages."""
        summary: dict[str, float] = {}
        for name, counts in self.items():
            summary |= {name: counts.f1, f"{name}_exact": counts.exact().f1}
            if name.endswith("entities"):
                summary |= {f"{name}_precision": counts.precision, f"{name}_recall": counts.recall}
            if by_label := self.by_label(name):
                summary[f"{name}_macro"] = macro_f1(by_label.values())
        return summary

    def _count(self, metric: _Metric, label: str | None) -> Counts:
        def tally(items: _Items, among: Any = slice(None)) -> Ints:
            chosen = items.scored if label is None else items.scored & items.labels.test(label.__eq__)
            return np.bincount(items.sentences[among][chosen[among]], minlength=self._n_sentences)

        return Counts(tally(metric.gold, metric.hits), tally(metric.gold), tally(metric.predicted))


def score(gold: Corpus, predicted: Corpus, *, punctuation: bool = True, subtypes: bool = False) -> Scores:
    """Compares two annotations of one text, which may be cut into words and sentences differently.

    A word whose gold label is unknown is not scored; where it is ambiguous, any of its labels is right.
    Entities are read leniently, as by conlleval: an I- tag that continues no entity opens one.

    Args:
        punctuation: whether UAS and LAS count the words whose gold tag is PUNCT.
        subtypes: whether LAS tells `nmod:poss` from `nmod`.
    """
    matching = match_words(gold, predicted)
    matched = np.flatnonzero(matching.words >= 0)
    partners = matching.words[matched]
    sentences = np.repeat(np.arange(len(gold)), gold.lengths)
    unlabelled = Labels.unknown(gold.n_words), Labels.unknown(predicted.n_words)

    def per_word(ours: Labels, theirs: Labels, scored: Bools, right: Bools) -> _Metric:
        theirs_scored = np.ones(predicted.n_words, bool)
        theirs_scored[matched] = scored[partners]
        # An ambiguous word counts towards the label that was rightly chosen for it.
        names, their_names = ours.strings(), theirs.strings()
        ids = names.ids.copy()
        ids[partners[right]] = len(names.values) + their_names.ids[matched[right]]
        gold_items = _Items(sentences, Column.merged(ids, [*names.values, *their_names.values]), scored)
        return _Metric(gold_items, _Items(matching.sentences, their_names, theirs_scored), partners[right])

    def agree(ours: Labels, theirs: Labels) -> Bools:
        pairs = Column.of(zip(ours.ids[partners].tolist(), theirs.ids[matched].tolist(), strict=True))
        return pairs.test(lambda ids: len(chosen := theirs.values[ids[1]]) == 1 and chosen <= ours.values[ids[0]])

    metrics = {"words": per_word(*unlabelled, np.ones(gold.n_words, bool), np.ones(len(matched), bool))}
    if gold.upos.known().any() and predicted.upos.known().any():
        metrics["upos"] = per_word(gold.upos, predicted.upos, gold.upos.known(), agree(gold.upos, predicted.upos))
    if (gold.heads >= 0).any() and (predicted.heads >= 0).any():
        scored = gold.heads >= 0
        if not punctuation:
            scored &= ~_is_punctuation(gold)
        attached = _heads(gold, np.arange(gold.n_words))[partners] == _heads(predicted, matching.words)[matched]
        metrics["uas"] = per_word(*unlabelled, scored, attached)
        if gold.deprels.known().any() and predicted.deprels.known().any():
            ours, theirs = (corpus.deprels if subtypes else _universal(corpus.deprels) for corpus in (gold, predicted))
            metrics["las"] = per_word(ours, theirs, scored & ours.known(), attached & agree(ours, theirs))
    if gold.entities.known().any() and predicted.entities.known().any():
        metrics |= _entity_metrics(gold, predicted, matching.words, sentences, matching.sentences)
    return Scores(metrics, len(gold))


def _is_punctuation(corpus: Corpus) -> Bools:
    return corpus.upos.test(lambda tags: tags == {"PUNCT"})


def _universal(relations: Labels) -> Labels:
    return Labels.merged(
        relations.ids, (frozenset(name.partition(":")[0] for name in names) for names in relations.values)
    )


def _heads(corpus: Corpus, gold_words: Ints) -> Ints:
    """Each word's head as a gold word."""
    heads = np.repeat(corpus.offsets[:-1], corpus.lengths) + corpus.heads - 1
    return np.select([corpus.heads > 0, corpus.heads == 0], [gold_words.take(heads, mode="clip"), _ROOT], _NOTHING)


def _entity_metrics(
    gold: Corpus, predicted: Corpus, gold_words: Ints, sentences: Ints, their_sentences: Ints
) -> dict[str, _Metric]:
    ours, theirs = (Spans.from_tags(corpus.entities, corpus.offsets) for corpus in (gold, predicted))
    firsts, lasts = gold_words[theirs.starts], gold_words[theirs.ends - 1]
    known = np.append(gold.entities.known(), True)  # -1, for no gold word, reads the last
    entity_at = np.full(gold.n_words + 1, -1)
    entity_at[ours.starts] = np.arange(len(ours))
    found = np.flatnonzero(entity_at[firsts] >= 0)
    found = found[ours.ends[entity_at[firsts[found]]] - 1 == lasts[found]]
    hits = entity_at[firsts[found]]
    same_type = np.array(ours.types.take(hits).tolist(), object) == np.array(theirs.types.take(found).tolist(), object)

    def metric(our_types: Column[str], their_types: Column[str], hits: Ints) -> _Metric:
        gold_items = _Items(sentences[ours.starts], our_types, np.ones(len(ours), bool))
        return _Metric(
            gold_items,
            _Items(their_sentences[theirs.starts], their_types, known[firsts] | known[lasts]),
            hits,
        )

    return {
        "entities": metric(ours.types, theirs.types, hits[same_type]),
        "untyped_entities": metric(ours.types.map(lambda _: "_"), theirs.types.map(lambda _: "_"), hits),
    }
