"""Sentences as a chain model is given them: words, feature dicts and vectors, in any mix."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Self, TypeAlias

import numpy as np

from lingstruct.arrays import Floats, Ints, offsets_of
from lingstruct.corpus import Column, Corpus
from lingstruct.corpus.corpus import sentence_lengths

# A Corpus, or for each sentence a list with an item for each word: a string, a feature dict or list of feature
# names, a vector, or a tuple of several of those.
Sentences: TypeAlias = Corpus | Iterable[Any]


@dataclass(frozen=True, eq=False)
class Inputs:
    """
    Attributes:
        corpus: the words and their layers. If no words were given, each is an empty string.
        has_words: whether they were.
        dicts: each word's features, as python-crfsuite takes them.
        vectors: (words, dimensions)
        columns, anchors: what else templates can read, as `Attributes` takes it.
    """

    corpus: Corpus
    has_words: bool = True
    dicts: list[Any] | None = None
    vectors: Floats | None = None
    columns: Mapping[str, Column[Any]] = field(default_factory=dict)
    anchors: Mapping[str, Ints] = field(default_factory=dict)

    @classmethod
    def of(cls, sentences: Sentences) -> Self:
        if isinstance(sentences, Corpus):
            return cls(sentences)
        sentences = list(sentences)
        first = next((sentence for sentence in sentences if len(sentence)), None)
        if first is None or isinstance(first[0], str):
            return cls(Corpus.from_sentences(sentences))
        offsets = offsets_of(sentence_lengths(sentences, "sentences"))
        kinds = _by_kind(list(chain.from_iterable(sentences)))
        forms = Column.of(kinds["words"]) if "words" in kinds else Column(np.zeros(offsets[-1], np.int32), [""])
        if not all(isinstance(form, str) for form in forms.values):
            raise TypeError("each word's tuple must have its string, features and vector in the same places")
        vectors = _stacked(kinds["vectors"]) if "vectors" in kinds else None
        return cls(Corpus.from_forms(forms, offsets), "words" in kinds, kinds.get("features"), vectors)

    def kinds(self) -> list[str]:
        """What was given, in words for a message."""
        kinds = ["words"] if self.has_words else []
        if self.dicts is not None:
            kinds.append("features")
        if self.vectors is not None:
            kinds.append(f"vectors of length {self.vectors.shape[1]}")
        return kinds


def _by_kind(items: list[Any]) -> dict[str, list[Any]]:
    first = items[0]
    # A tuple of strings alone is a list of feature names.
    if not (isinstance(first, tuple) and any(isinstance(part, Mapping | list | np.ndarray) for part in first)):
        return {_kind(first): items}
    kinds = list(map(_kind, first))
    if len(set(kinds)) < len(kinds) or not all(isinstance(it, tuple) and len(it) == len(first) for it in items):
        raise TypeError("each word must be a tuple of the same parts: at most a string, a feature dict and a vector")
    return {kind: [item[place] for item in items] for place, kind in enumerate(kinds)}


def _kind(part: object) -> str:
    if isinstance(part, str):
        return "words"
    return "vectors" if isinstance(part, np.ndarray) else "features"


def _stacked(rows: list[Any]) -> Floats:
    message = "vectors must be finite, in an array of shape (words, dimensions) for each sentence"
    try:
        vectors = np.array(rows, np.float32)
    except (ValueError, TypeError):
        raise ValueError(message) from None
    if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
        raise ValueError(message)
    return vectors
