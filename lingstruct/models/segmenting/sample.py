"""Raw text as the unsupervised learners read it."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from lingstruct.corpus import Corpus
from lingstruct.corpus.raw import RAW_FORMATS
from lingstruct.text.normalize import normalize

Item = TypeVar("Item", bound=Hashable)

LEAST_SENTENCES = 5  # a model lists no word of raw text that is in fewer
_MOST_WORDS = 300_000


@dataclass(frozen=True)
class Sample:
    """Distinct sentences, normalized.

    Attributes:
        ends: whether each sentence is known to end where it does, since its line or paragraph ends there.
        lower: the lower case of a word.
    """

    sentences: list[str]
    ends: list[bool]
    lower: Callable[[str], str]

    @classmethod
    def of(cls, texts: Sequence[Corpus]) -> Self:
        """Of a long text, stretches from all over it. Corpora whose words were given say nothing of raw text."""
        share = min(_MOST_WORDS / max(sum(text.n_words for text in texts), 1), 1)
        found: dict[str, bool] = {}
        for text in texts:
            if text.source is None or text.source.format not in RAW_FORMATS:
                continue
            ends = np.append(text.source.notes[1:], True) | (text.source.format == "lines")
            for number in np.flatnonzero(np.arange(len(text)) % 200 < 200 * share).tolist():
                found.setdefault(normalize(text.source.sentences[number].strip()), bool(ends[number]))
        found.pop("", None)
        spelling = normalize.suited_to({word for sentence in found for word in sentence.split()})
        return cls(list(found), list(found.values()), spelling.lower)

    def in_any_case(self, written: Mapping[str, int]) -> Counter[str]:
        """The counts of words in lower case, from those of words as they are written."""
        counts = Counter[str]()
        for word, count in written.items():
            counts[self.lower(word)] += count
        return counts


def in_how_many(sentences: Iterable[Iterable[Item]]) -> Counter[Item]:
    """The number of sentences that each item is in."""
    return Counter(item for sentence in sentences for item in set(sentence))
