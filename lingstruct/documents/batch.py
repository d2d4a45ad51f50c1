"""The annotation of some texts, of which their documents are views."""

from bisect import bisect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from lingstruct.arrays import Floats, Ints, offsets_of
from lingstruct.corpus import Corpus
from lingstruct.corpus.features import NO_FEATURES
from lingstruct.corpus.source import Source
from lingstruct.corpus.spans import Spans
from lingstruct.text.normalize import without_surrogates

# Between two texts: it ends a sentence whatever they end and begin with.
SEPARATOR = "\n\n"
# Not a layer: the key for the probability of each word's whole entity.
WHOLE_ENTITIES = "entity spans"
SENTIMENT = "sentiment"  # the layer in which each word has its sentence's


@dataclass(eq=False)
class Batch:
    """Places and lists are made when first asked for, and so are confidences, which cost more than annotating.

    Attributes:
        locate: gives each word's start and end in its own text, in characters.
        first_sentences: (texts + 1,) the first sentence of each text, then their number.
        measure: gives the probability of each word's label in a layer, or NaN where there is none.
    """

    texts: list[str]
    corpus: Corpus
    locate: Callable[[], tuple[Ints, Ints]]
    first_sentences: list[int]
    measure: Callable[[str], Floats]
    _lists: dict[tuple[str, bool], list[Any]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, texts: list[str], corpus: Corpus, measure: Callable[[str], Floats]) -> Self:
        """From the corpus of the `joined` texts."""
        if corpus.source is None:
            raise ValueError("a stage has changed the words, so that their places in the text are lost")
        locate = partial(_characters, corpus.source, corpus.offsets)
        if len(texts) == 1:
            return cls(texts, corpus, locate, [0, len(corpus)], measure)
        starts, ends = locate()
        text_starts = offsets_of(np.fromiter(map(len, texts), np.int64, len(texts)) + len(SEPARATOR))
        first_words = starts.searchsorted(text_starts)
        shifts = np.repeat(text_starts[:-1], np.diff(first_words))
        first_sentences = corpus.offsets.searchsorted(first_words).tolist()
        return cls(texts, corpus, partial(_places, starts - shifts, ends - shifts), first_sentences, measure)

    def only(self, text: int) -> Self:
        """The batch of one of the texts, which holds neither the others nor the model."""
        first, end = self.first_sentences[text : text + 2]
        words = slice(self.offsets[first], self.offsets[end])
        selected = self.corpus.select(np.arange(first, end))
        layers = {name: it.compact() if hasattr(it, "compact") else it for name, it in selected.layers.items()}
        corpus = Corpus(selected.forms.compact(), selected.offsets, layers)
        known = {name: np.array(self.confidences(name)[words], float) for name in [*layers, WHOLE_ENTITIES]}
        return type(self)(
            [self.texts[text]],
            corpus,
            partial(_places, *(it[words] for it in self.locate())),
            [0, end - first],
            Confidences(known, corpus.n_words),
        )

    @cached_property
    def offsets(self) -> list[int]:
        return self.corpus.offsets.tolist()  # type: ignore[no-any-return]

    @cached_property
    def forms(self) -> list[str]:
        return self.corpus.forms.tolist()

    @cached_property
    def places(self) -> tuple[list[int], list[int]]:
        """The starts and ends. Words that spell out their multiword token, as `do` and `n't` do, get their parts."""
        token_starts, token_ends = self.locate()
        starts, ends = token_starts.tolist(), token_ends.tolist()
        shared = (token_starts[1:] == token_starts[:-1]) & (np.diff(self.corpus.sentence_of_word) == 0)
        edges = np.flatnonzero(np.diff(shared, prepend=False, append=False)).tolist()
        for first, last in zip(edges[::2], edges[1::2], strict=True):
            forms = self.forms[first : last + 1]
            text = self.texts[bisect(self.first_sentences, self.corpus.sentence_of_word[first]) - 1]
            if "".join(forms) == text[starts[first] : ends[first]]:
                for word, form in enumerate(forms, first):
                    starts[word] = ends[word - 1] if word > first else starts[word]
                    ends[word] = starts[word] + len(form)
        return starts, ends

    @cached_property
    def entities(self) -> tuple[list[int], list[int], list[str]]:
        """The first word, the end and the type of each."""
        spans = Spans.from_tags(self.corpus.entities, self.corpus.offsets)
        return spans.starts.tolist(), spans.ends.tolist(), spans.types.tolist()

    def values(self, layer: str) -> list[Any]:
        """Each word's label or head, or None."""
        if (layer, False) not in self._lists:
            column = self.corpus.layer(layer)
            if layer == "heads":
                self._lists[layer, False] = [head if head >= 0 else None for head in column.tolist()]
            else:
                self._lists[layer, False] = column.map(_feats if layer == "feats" else _label).tolist()
        return self._lists[layer, False]

    def confidences(self, layer: str) -> list[float | None]:
        if (layer, True) not in self._lists:
            self._lists[layer, True] = [None if it != it else it for it in self.measure(layer).tolist()]
        return self._lists[layer, True]


@dataclass(frozen=True)
class Confidences:
    """A `measure` whose answers are known already."""

    confidences: Mapping[str, Floats]
    n_words: int

    def __call__(self, layer: str) -> Floats:
        return self.confidences.get(layer, np.full(self.n_words, np.nan))


def joined(texts: list[str]) -> str:
    return without_surrogates(SEPARATOR.join(texts))


def _label(labels: frozenset[str]) -> str | None:
    return "|".join(sorted(labels)) or None


def _feats(bundles: frozenset[str]) -> str | None:
    return "" if bundles == {NO_FEATURES} else _label(bundles)


def _places(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    return starts, ends


def _characters(source: Source, offsets: Ints) -> tuple[Ints, Ints]:
    """Where each word starts and ends in the text that it was cut from."""
    sentences = source.sentences
    starts, ends = source.words.T + sentences.starts.repeat(offsets[1:] - offsets[:-1])
    if sentences.text.isascii():
        return starts, ends
    continuations = np.flatnonzero(np.frombuffer(sentences.text, np.uint8) & 0xC0 == 0x80)
    return starts - continuations.searchsorted(starts), ends - continuations.searchsorted(ends)
