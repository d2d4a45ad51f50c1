"""What the students may remember of single words of raw text.

A model gets shared, and its text may be private. So its tables list only words that are common, and list them
in alphabetical order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lingstruct.clustering.bigrams import Bigrams
from lingstruct.clustering.classes import cluster
from lingstruct.corpus import Corpus
from lingstruct.resources import Clusters
from lingstruct.transfer.names import usual_cases
from lingstruct.transfer.projection import first_copies

LEAST_SENTENCES = 5  # a word in fewer different sentences is rare

_WORDS_PER_CLASS, _FEWEST_CLASSES, _MOST_CLASSES = 16, 16, 256


@dataclass(frozen=True)
class Vocabulary:
    """
    Attributes:
        clusters: word classes, if there is enough text for them.
        cases: whether each lower-cased word is usually written in "lower" or "upper" case, or "both".
    """

    clusters: Clusters | None
    cases: dict[str, str]

    @classmethod
    def of(cls, texts: Sequence[Corpus], n_threads: int | None = None) -> Self:
        text = Corpus.concatenate([Corpus.from_forms(it.forms, it.offsets) for it in texts])
        common, cases, clusters = common_words(text), usual_cases(text), None
        bigrams = Bigrams.of(texts, n_threads)
        n_classes = min(int(np.count_nonzero(bigrams.frequencies >= 2)) // _WORDS_PER_CLASS, _MOST_CLASSES)
        if n_classes >= _FEWEST_CLASSES:
            classes = cluster(bigrams, n_classes=n_classes, min_count=2, n_threads=n_threads).classes
            clusters = Clusters({word: classes[word] for word in sorted(classes) if text.lower(word) in common})
        return cls(clusters or None, {word: cases[word] for word in sorted(cases) if word in common})


def common_words(text: Corpus) -> set[str]:
    """The lower-cased words that are not rare."""
    distinct = text.select(np.unique(first_copies(text)))
    words = distinct.lowered
    occurrences = np.unique(distinct.sentence_of_word * len(words.values) + words.ids)
    counts = np.bincount(occurrences % max(len(words.values), 1), minlength=len(words.values))
    return {words.values[word] for word in np.flatnonzero(counts >= LEAST_SENTENCES).tolist()}
