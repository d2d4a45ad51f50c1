"""The metrics of the CoNLL 2018 shared task, and entity F1."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from lingstruct.arrays import Ints
from lingstruct.corpus import Corpus
from lingstruct.evaluate.counts import Counts, macro_f1
from lingstruct.evaluate.matching import match_words
from lingstruct.evaluate.metric import Items, Metric
from lingstruct.evaluate.spans import entity_metrics, segmentation_metrics
from lingstruct.evaluate.words import word_metrics


class Scores(Mapping[str, Counts]):
    """The counts of each metric, by gold sentence. A metric is there if both corpora have its layers.

    `tokens`, `sentences`, `words`, `upos`, `xpos`, `ufeats`, `alltags`, `lemmas`, `uas`, `las`, `clas`, `mlas` and
    `blex` are those of the official scorer of Universal Dependencies. The others are `feature_values`, which
    counts each pair such as Case=Nom, `entities`, `untyped_entities`, and those of registered layers.
    """

    def __init__(self, metrics: dict[str, Metric], n_sentences: int):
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
        """The counts of a metric such as `upos`, `las` or `entities` for each label that is in either corpus."""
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

    def _count(self, metric: Metric, label: str | None) -> Counts:
        def tally(items: Items, among: Any = slice(None)) -> Ints:
            chosen = items.scored if label is None else items.scored & items.labels.test(label.__eq__)
            return np.bincount(items.sentences[among][chosen[among]], minlength=self._n_sentences)

        return Counts(tally(metric.gold, metric.hits), tally(metric.gold), tally(metric.predicted))


def score(gold: Corpus, predicted: Corpus, *, punctuation: bool = True, subtypes: bool = False) -> Scores:
    """Compares two annotations of one text, which may be cut into words and sentences differently.

    A word whose gold label is unknown is not scored; where it is ambiguous, any of its labels is right. As in the
    official scorer, any lemma is right where the gold has none, and a tagged word without features or XPOS has none.
    Entities are read leniently, as by conlleval: an I- tag that continues no entity opens one.

    Args:
        punctuation: whether UAS and LAS count the words whose gold tag is PUNCT.
        subtypes: whether LAS tells `nmod:poss` from `nmod`.
    """
    matching = match_words(gold, predicted)
    metrics = segmentation_metrics(gold, predicted, matching)
    metrics |= word_metrics(gold, predicted, matching, punctuation, subtypes)
    if gold.has("entities") and predicted.has("entities"):
        metrics |= entity_metrics(gold, predicted, matching)
    return Scores(metrics, len(gold))
