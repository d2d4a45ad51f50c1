"""Sentences and what is known about their words."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, Self, TypeVar

import numpy as np

from lingstruct.arrays import Ints, offsets_of, ranges
from lingstruct.corpus.column import Column, Label, Labels
from lingstruct.corpus.source import Origin, Source
from lingstruct.text.normalize import normalize

Item = TypeVar("Item")

UNKNOWN_HEAD = -1


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Columns with one entry per word, the sentences end to end. A corpus is never changed in place.

    Attributes:
        forms: the words as the user wrote them.
        offsets: (sentences + 1,) the first word of each sentence, then the number of words.
        upos, deprels, entities: each word's possible tags, relations and IOB2 entity tags.
        heads: as in CoNLL-U, counted from 1 within the sentence with 0 for the root; -1 is unknown.
        document_starts: the sentences that the file marks as opening a document.
        origins: the files that the sentences were read from.
        source: the text that was read, for writing it back.
    """

    forms: Column[str]
    offsets: Ints
    upos: Labels
    heads: Ints
    deprels: Labels
    entities: Labels
    document_starts: Ints = field(default_factory=lambda: np.zeros(0, np.int64), kw_only=True)
    origins: tuple[Origin, ...] = field(default=(), kw_only=True)
    source: Source | None = field(default=None, kw_only=True)

    @classmethod
    def from_forms(cls, forms: Column[str], offsets: Ints) -> Self:
        """A corpus of which only the words are known."""
        unknown = Labels.unknown(len(forms))
        return cls(forms, offsets, unknown, np.full(len(forms), UNKNOWN_HEAD, np.int32), unknown, unknown)

    @classmethod
    def from_sentences(
        cls,
        sentences: Iterable[Sequence[str]],
        *,
        upos: Iterable[Sequence[Label]] | None = None,
        heads: Iterable[Sequence[int | None]] | None = None,
        deprels: Iterable[Sequence[Label]] | None = None,
        entities: Iterable[Sequence[Label]] | None = None,
    ) -> Self:
        """A corpus from a list of words for each sentence, and lists of the same shape for the columns."""
        sentences = list(sentences)
        lengths = sentence_lengths(sentences, "sentences")
        forms = Column.of(chain.from_iterable(sentences))
        for form in forms.values:
            if not isinstance(form, str):
                raise TypeError(f"a word must be a string; got {form!r}")
        columns: dict[str, Any] = {
            name: Labels.from_labels(flatten(column, lengths, name))
            for name, column in [("upos", upos), ("deprels", deprels), ("entities", entities)]
            if column is not None
        }
        if heads is not None:
            given = (UNKNOWN_HEAD if head is None else head for head in flatten(heads, lengths, "heads"))
            columns["heads"] = np.fromiter(given, np.int32)
        return cls.from_forms(forms, offsets_of(lengths)).replace(**columns)

    @staticmethod
    def from_text(text: str, *, language: str | None = None) -> "Corpus":
        """Finds the sentences and words of raw text. `language` is a hint such as `en`."""
        from lingstruct.formats.text import parse_text

        return parse_text(text, language=language)

    @classmethod
    def concatenate(cls, corpora: Sequence[Self]) -> Self:
        if len(corpora) == 1:
            return corpora[0]
        firsts = np.cumsum([0, *map(len, corpora)])[:-1]
        origins = {tuple(origin.values()): origin for corpus in corpora for origin in corpus.origins}
        return cls(
            Column.concatenate([corpus.forms for corpus in corpora]),
            offsets_of(np.concatenate([corpus.lengths for corpus in corpora])),
            Labels.concatenate([corpus.upos for corpus in corpora]),
            np.concatenate([corpus.heads for corpus in corpora]),
            Labels.concatenate([corpus.deprels for corpus in corpora]),
            Labels.concatenate([corpus.entities for corpus in corpora]),
            document_starts=np.concatenate(
                [first + corpus.document_starts for first, corpus in zip(firsts, corpora, strict=True)]
            ),
            origins=tuple(origins.values()),
            source=Source.concatenate([corpus.source for corpus in corpora]),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} sentences and {self.n_words:,} words>"

    @property
    def n_words(self) -> int:
        return len(self.forms)

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def documents(self) -> Ints:
        """(documents + 1,) the first sentence of each document, then the number of sentences."""
        return np.union1d(self.document_starts, [0, len(self)])

    @cached_property
    def normalized(self) -> Column[str]:
        """The words as models see them."""
        forms = self.forms.compact()
        values = list(map(normalize, forms.values))
        return forms if values == forms.values else Column.merged(forms.ids, values)

    def sentences(self) -> list[list[str]]:
        return self.split(self.forms.tolist())

    def split(self, per_word: list[Item]) -> list[list[Item]]:
        """Cuts a list with an item for each word into a list for each sentence."""
        return [per_word[start:end] for start, end in pairwise(self.offsets.tolist())]

    def replace(self, **columns: Any) -> Self:
        """The same text with other annotation, such as `replace(upos=labels)`."""
        source = None
        if self.source and columns.keys().isdisjoint(["forms", "offsets"]):
            source = dataclasses.replace(self.source, replaced=self.source.replaced.union(columns))
        return dataclasses.replace(self, **{"source": source, **columns})

    def select(self, sentences: Ints) -> Self:
        """A corpus of these sentences, in this order."""
        lengths = self.lengths[sentences]
        documents = np.searchsorted(self.document_starts, self._numbers[sentences], "right")
        words = ranges(self.offsets[:-1][sentences], lengths)
        return type(self)(
            self.forms.take(words),
            offsets_of(lengths),
            self.upos.take(words),
            self.heads[words],
            self.deprels.take(words),
            self.entities.take(words),
            document_starts=np.flatnonzero(np.diff(documents, prepend=0)),
            origins=self.origins,
            source=self.source and self.source.select(sentences, words),
        )

    @cached_property
    def _numbers(self) -> Ints:
        return np.arange(len(self))


def sentence_lengths(sentences: Sequence[Sequence[object]], name: str) -> Ints:
    if any(issubclass(kind, str) for kind in set(map(type, sentences))):
        raise TypeError(f"{name} must be a list of lists, with one item for each word; got a plain string")
    return np.fromiter(map(len, sentences), np.int64, len(sentences))


def flatten(nested: Iterable[Sequence[Item]], lengths: Ints, name: str) -> Iterable[Item]:
    """The items of a list per sentence, end to end, after checking that there is one for each word."""
    nested = list(nested)
    if len(nested) != len(lengths):
        raise ValueError(f"there are {len(lengths)} sentences but {len(nested)} lists of {name}")
    for index in np.flatnonzero(sentence_lengths(nested, name) != lengths)[:1]:
        raise ValueError(f"sentence {index} has {lengths[index]} words but {len(nested[index])} {name}")
    return chain.from_iterable(nested)
