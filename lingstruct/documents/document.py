"""A text and its parts. Every `start` and `end` counts Python's characters in the document's `text`."""

from bisect import bisect, bisect_left
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from lingstruct.corpus import Corpus
from lingstruct.corpus.features import parse_bundle
from lingstruct.documents.batch import SENTIMENT, WHOLE_ENTITIES, Batch

_WORD_FIELDS = ("id", "text", "start", "end", "lemma", "upos", "xpos", "feats", "head", "deprel")


class Word:
    """A syntactic word. What the model does not predict is None.

    `document.text[start:end]` is its `text`, unless it is part of a token that is spelt otherwise: both words of
    Spanish `del`, `de` and `el`, have the token's place.
    """

    __slots__ = ("_batch", "_number")

    def __init__(self, batch: Batch, number: int):
        self._batch, self._number = batch, number

    def __repr__(self) -> str:
        return f"<Word {self.text!r} {self.start}:{self.end}{f' {self.upos}' if self.upos else ''}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Word) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.text, self.start))

    @property
    def id(self) -> int:
        """Its place in its sentence, counted from 1."""
        offsets = self._batch.offsets
        return self._number - offsets[bisect(offsets, self._number) - 1] + 1

    @property
    def text(self) -> str:
        return self._batch.forms[self._number]

    @property
    def start(self) -> int:
        return self._batch.places[0][self._number]

    @property
    def end(self) -> int:
        return self._batch.places[1][self._number]

    @property
    def lemma(self) -> str | None:
        return self.label("lemmas")

    @property
    def upos(self) -> str | None:
        return self.label("upos")

    @property
    def xpos(self) -> str | None:
        return self.label("xpos")

    @property
    def feats(self) -> str | None:
        """As in CoNLL-U, such as `Case=Nom|Number=Sing`. It is empty if the word has none."""
        return self.label("feats")

    @property
    def features(self) -> dict[str, str]:
        """The same by name."""
        return parse_bundle(self.feats or "")

    @property
    def head(self) -> int | None:
        """The `id` of the word that it depends on, or 0 for the root."""
        head: int | None = self._batch.values("heads")[self._number]
        return head

    @property
    def parent(self) -> "Word | None":
        """The word that it depends on."""
        return Word(self._batch, self._number - self.id + self.head) if self.head else None

    @property
    def deprel(self) -> str | None:
        return self.label("deprels")

    @property
    def confidence(self) -> float | None:
        """The probability of its `upos`."""
        return self.confidence_of("upos")

    def label(self, layer: str) -> str | None:
        """Its label in any layer."""
        label: str | None = self._batch.values(layer)[self._number]
        return label

    def confidence_of(self, layer: str) -> float | None:
        """The probability of its value in a layer, such as "feats" or "heads", if the model has one."""
        return self._batch.confidences(layer)[self._number]

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _WORD_FIELDS}


class _Stretch:
    """Some words in a row."""

    __slots__ = ("_batch", "_end", "_first", "_text")

    def __init__(self, batch: Batch, text: str, first: int, end: int):
        self._batch, self._text, self._first, self._end = batch, text, first, end

    @property
    def text(self) -> str:
        return self._text[self.start : self.end]

    @property
    def start(self) -> int:
        return self._batch.places[0][self._first]

    @property
    def end(self) -> int:
        return self._batch.places[1][self._end - 1]

    @property
    def words(self) -> list[Word]:
        return [Word(self._batch, number) for number in range(self._first, self._end)]


class Entity(_Stretch):
    """A name, with its `text`, `start`, `end` and `words`."""

    __slots__ = ("type",)

    def __init__(self, batch: Batch, text: str, first: int, end: int, type: str):
        super().__init__(batch, text, first, end)
        self.type = type

    def __repr__(self) -> str:
        return f"<Entity {self.text!r} {self.start}:{self.end} {self.type}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entity) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    @property
    def confidence(self) -> float | None:
        """The probability that just these words are an entity of this type."""
        return self._batch.confidences(WHOLE_ENTITIES)[self._first]

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("text", "start", "end", "type", "confidence")}


class Sentence(_Stretch):
    """A sentence, with its `text`, `start`, `end`, `words` and `entities`."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"<Sentence {self.text!r} {self.start}:{self.end}>"

    @property
    def entities(self) -> list[Entity]:
        return _entities(self._batch, self._text, self._first, self._end)

    @property
    def sentiment(self) -> str | None:
        """POS, NEG or NEU, if the model is one of sentiment."""
        return Word(self._batch, self._first).label(SENTIMENT)

    @property
    def confidence(self) -> float | None:
        """The probability of its `sentiment`."""
        return Word(self._batch, self._first).confidence_of(SENTIMENT)

    def to_dict(self) -> dict[str, Any]:
        found = {"text": self.text, "start": self.start, "end": self.end, "words": [it.to_dict() for it in self.words]}
        return found | {"sentiment": self.sentiment, "confidence": self.confidence} if self.sentiment else found


class Document:
    """What a model makes of one text. It draws itself in a notebook.

    Attributes:
        text: as it was given.
    """

    def __init__(self, batch: Batch, number: int):
        self._batch, self._number, self.text = batch, number, batch.texts[number]

    def __repr__(self) -> str:
        return f"<Document {self.text[:60] + '…' if len(self.text) > 61 else self.text!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Document, (self._batch.only(self._number), 0)

    def _repr_html_(self) -> str:
        from lingstruct.display.view import view_of  # it imports libraries that annotating does not need

        words = slice(self._bounds[0], self._bounds[-1])
        return view_of(self.corpus, lambda layer: np.array(self._batch.confidences(layer)[words], float))._repr_html_()

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [Sentence(self._batch, self.text, first, end) for first, end in pairwise(self._bounds)]

    @cached_property
    def words(self) -> list[Word]:
        bounds = self._bounds
        return [Word(self._batch, number) for number in range(bounds[0], bounds[-1])]

    @cached_property
    def entities(self) -> list[Entity]:
        bounds = self._bounds
        return _entities(self._batch, self.text, bounds[0], bounds[-1])

    @property
    def corpus(self) -> Corpus:
        """The same annotation as arrays, for `ls.write` and `ls.show`."""
        return self._batch.corpus.select(np.arange(*self._batch.first_sentences[self._number : self._number + 2]))

    def to_dict(self) -> dict[str, Any]:
        """As values that JSON can hold."""
        sentences, entities = ([it.to_dict() for it in parts] for parts in (self.sentences, self.entities))
        return {"text": self.text, "sentences": sentences, "entities": entities}

    @property
    def _bounds(self) -> list[int]:
        """The first word of each sentence, then the end of the last."""
        first, end = self._batch.first_sentences[self._number : self._number + 2]
        return self._batch.offsets[first : end + 1]


def _entities(batch: Batch, text: str, first: int, end: int) -> list[Entity]:
    firsts, ends, types = batch.entities
    found = range(bisect_left(firsts, first), bisect_left(firsts, end))
    return [Entity(batch, text, firsts[i], ends[i], types[i]) for i in found]
