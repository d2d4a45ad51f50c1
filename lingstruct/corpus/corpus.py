"""Sentences and what is known about their words."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, Generic, Self, TypeVar, cast

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints, offsets_of, ranges
from lingstruct.corpus.column import Column, Labels
from lingstruct.corpus.layers import LAYERS, Vectors, named, syntax_of
from lingstruct.corpus.layers import UNKNOWN_HEAD as UNKNOWN_HEAD
from lingstruct.corpus.source import Origin, Source
from lingstruct.text.normalize import Normalization, may_be_turkic, normalize, without_surrogates

Item = TypeVar("Item")

_OF_THE_WORDS = frozenset(["forms", "offsets", "normalization", "document_starts"])  # all cached properties follow
_ATTRIBUTES = _OF_THE_WORDS | {"layers", "origins", "source"}


class _Shortcut(Generic[Item]):
    """`corpus.upos` for `corpus.layer("upos")`, with a type."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, corpus: "Corpus | None", owner: type) -> Item:
        return self if corpus is None else corpus.layer(self.name)  # type: ignore[return-value]


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Words and named layers of annotation, the sentences end to end. A corpus is never changed in place.

    Attributes:
        forms: the words as the user wrote them.
        offsets: (sentences + 1,) the first word of each sentence, then the number of words.
        layers: the layers that were given, each with an entry for each word. The others are unknown throughout.
        lemmas, upos, xpos, feats, deprels, entities: each word's possible labels. Entities are IOB2 tags.
        heads: as in CoNLL-U, counted from 1 within the sentence with 0 for the root; -1 is unknown.
        vectors: (words, dimensions)
        document_starts: the sentences that the file marks as opening a document.
        origins: the files that the sentences were read from.
        source: the text that was read, for writing it back.
        normalization: that of the model which is reading the corpus; None for the current one.
    """

    forms: Column[str]
    offsets: Ints
    layers: Mapping[str, Any] = field(default_factory=dict)
    document_starts: Ints = field(default_factory=lambda: np.zeros(0, np.int64), kw_only=True)
    origins: tuple[Origin, ...] = field(default=(), kw_only=True)
    source: Source | None = field(default=None, kw_only=True)
    normalization: Normalization | None = field(default=None, kw_only=True)

    lemmas = _Shortcut[Labels]()
    upos = _Shortcut[Labels]()
    xpos = _Shortcut[Labels]()
    feats = _Shortcut[Labels]()
    heads = _Shortcut[Ints]()
    deprels = _Shortcut[Labels]()
    entities = _Shortcut[Labels]()
    vectors = _Shortcut[Floats]()

    @classmethod
    def from_forms(cls, forms: Column[str], offsets: Ints) -> Self:
        """A corpus of which only the words are known."""
        return cls(forms, offsets)

    @classmethod
    def from_sentences(cls, sentences: Iterable[Sequence[str]], **layers: Iterable[Sequence[Any]] | None) -> Self:
        """A corpus from a list of words for each sentence, and lists of the same shape for `upos` or other layers."""
        sentences = list(sentences)
        lengths = sentence_lengths(sentences, "sentences")
        forms = Column.of(chain.from_iterable(sentences))
        for form in forms.values:
            if not isinstance(form, str):
                raise TypeError(f"a word must be a string; got {form!r}")
        columns = {
            name: named(name).syntax.column(list(flatten(nested, lengths, name)))
            for name, nested in layers.items()
            if nested is not None
        }
        return cls(forms, offsets_of(lengths), columns)

    @staticmethod
    def from_text(text: str, *, language: str | None = None) -> "Corpus":
        """Finds the sentences and words of raw text. `language` is a hint such as `en`."""
        from lingstruct.corpus.raw import parse_text

        if not isinstance(text, str):
            raise TypeError(f"from_text takes one string, not {text!r:.60}; for several texts, call a model with them")
        return parse_text(without_surrogates(text), language=language)

    @classmethod
    def concatenate(cls, corpora: Sequence[Self]) -> Self:
        if len(corpora) == 1:
            return corpora[0]
        firsts = np.cumsum([0, *map(len, corpora)])[:-1]
        origins = {tuple(origin.values()): origin for corpus in corpora for origin in corpus.origins}
        syntaxes = {name: syntax_of(name, column) for corpus in corpora for name, column in corpus.layers.items()}
        layers = {
            name: syntax.concatenate([it.layers.get(name, syntax.unknown(it.n_words)) for it in corpora])
            for name, syntax in syntaxes.items()
        }
        return cls(
            Column.concatenate([corpus.forms for corpus in corpora]),
            offsets_of(np.concatenate([corpus.lengths for corpus in corpora])),
            layers,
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
        return len(self.forms.ids)

    @cached_property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def sentence_of_word(self) -> Ints:
        return np.arange(len(self)).repeat(self.lengths)

    @cached_property
    def documents(self) -> Ints:
        """(documents + 1,) the first sentence of each document, then the number of sentences."""
        return np.union1d(self.document_starts, [0, len(self)])

    @cached_property
    def packed(self) -> tuple[list[str], Ints, Ints]:
        """The forms' values and ids, and the offsets, as kernels take them. Unused values are few."""
        forms = self.forms if len(self.forms.values) <= 2 * len(self.forms.ids) else self.forms.compact()
        ids, offsets = np.ascontiguousarray(forms.ids, np.int32), np.ascontiguousarray(self.offsets, np.int64)
        return forms.values if isinstance(forms.values, list) else list(forms.values), ids, offsets

    @cached_property
    def normalized(self) -> Column[str]:
        """The words as models see them."""
        forms = self.forms.compact()
        values = (self.normalization or normalize).of_all(forms.values)
        return forms if values == forms.values else Column.merged(forms.ids, values)

    @cached_property
    def lowered(self) -> Column[str]:
        """The normalized words in lower case."""
        return Column.merged(self.normalized.ids, self.spelling.lower_all(self.normalized.values))

    @cached_property
    def spelling(self) -> Normalization:
        """The normalization in force. Unless a model has set it, the words show whether I is the capital of ı."""
        if self.normalization is None and may_be_turkic("".join(self.packed[0])):
            return normalize.suited_to(normalize.of_all(self.forms.compact().values))
        return self.normalization or normalize

    def lower(self, word: str) -> str:
        """A word in lower case, by the alphabet of this corpus."""
        return self.spelling.lower(word)

    def seen_through(self, normalization: Normalization | None) -> Self:
        """The corpus as a model with this normalization reads it."""
        if normalization == self.normalization:
            return self
        seen = self._with({"normalization": normalization})
        if (normalization or normalize).replacements == (self.normalization or normalize).replacements:
            vars(seen)["normalized"] = self.normalized  # spares computing it again
        return seen

    def layer(self, name: str) -> Any:
        """The layer of this name. One that was not given is unknown throughout."""
        return self.layers[name] if name in self.layers else syntax_of(name, None).unknown(self.n_words)

    def known(self, name: str) -> Bools:
        """Whether the layer says anything of each word."""
        column = self.layer(name)
        return cast(Bools, syntax_of(name, column).known(column))

    def has(self, name: str) -> bool:
        """Whether the layer says anything of any word."""
        column = self.layers.get(name)
        if isinstance(column, Labels) and len(column.ids) and column.values[column.ids[0]]:
            return True
        return column is not None and bool(self.known(name).any())

    def sentences(self) -> list[list[str]]:
        return self.split(self.forms.tolist())

    def split(self, per_word: list[Item]) -> list[list[Item]]:
        """Cuts a list with an item for each word into a list for each sentence."""
        return [per_word[start:end] for start, end in pairwise(self.offsets.tolist())]

    def replace(self, **changes: Any) -> Self:
        """The same text with other annotation, such as `replace(upos=tags)`.

        A layer is a column, a list with an item for each word, a list of such lists for each sentence, or None
        to forget it. `Labels` or an array of vectors may have a name of your own; files do not hold such a layer.
        """
        attributes = {name: changes.pop(name) for name in _ATTRIBUTES.intersection(changes)}
        only_these_differ = "layers" not in attributes and "forms" not in attributes
        layers = dict(attributes.pop("layers", self.layers))
        n_words = len(attributes.get("forms", self.forms))
        for name, values in changes.items():
            if values is None:
                layers[name] = syntax_of(name, layers.get(name)).unknown(n_words)
            else:
                per_word = self._per_word(name, values)
                layers[name] = syntax_of(name, per_word).column(per_word)
        for name in changes if only_these_differ else layers:
            if len(layers[name]) != n_words:
                raise ValueError(f"there are {n_words:,} words but {len(layers[name]):,} {name}")
        source = None
        if self.source and "forms" not in attributes and "offsets" not in attributes:
            source = self.source.replacing(changes.keys() & LAYERS.keys())
        return self._with({"layers": layers, "source": source, **attributes})

    def with_layers(self, **columns: Any) -> Self:
        """`replace` for what a model has predicted: whole columns, which need no checking or converting."""
        twin, own, source = object.__new__(type(self)), self.__dict__.copy(), self.source
        own["layers"] = {**self.layers, **columns}
        if source and not source.replaced.issuperset(columns):
            own["source"] = source.replacing(columns.keys() & LAYERS.keys())
        object.__setattr__(twin, "__dict__", own)
        return twin

    def _with(self, attributes: dict[str, Any]) -> Self:
        """A copy with other attributes. While the words are the same, so is what has been worked out of them."""
        twin, own = object.__new__(type(self)), self.__dict__
        kept = own if _OF_THE_WORDS.isdisjoint(attributes) else {name: own[name] for name in _ATTRIBUTES}
        twin.__dict__.update(kept, **attributes)
        return twin

    def _per_word(self, name: str, values: Any) -> Any:
        if isinstance(values, str):
            raise TypeError(f"{name} must have an item for each word; got a plain string")
        if isinstance(values, (Column, np.ndarray)):
            return values
        values = list(values)
        if isinstance(named(name).syntax, Vectors):
            return np.concatenate(values) if values and np.ndim(values[0]) == 2 else values
        if values and all(isinstance(item, list | tuple | np.ndarray) for item in values):
            return list(flatten(values, self.lengths, name))
        return values

    def select(self, sentences: Ints) -> Self:
        """A corpus of these sentences, in this order."""
        lengths = self.lengths[sentences]
        documents = np.searchsorted(self.document_starts, self._numbers[sentences], "right")
        words = ranges(self.offsets[:-1][sentences], lengths)
        return type(self)(
            self.forms.take(words),
            offsets_of(lengths),
            {name: syntax_of(name, column).take(column, words) for name, column in self.layers.items()},
            document_starts=np.flatnonzero(np.diff(documents, prepend=0)),
            origins=self.origins,
            source=self.source and self.source.select(sentences, words),
            normalization=self.normalization,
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
    if len(wrong := np.flatnonzero(sentence_lengths(nested, name) != lengths)):
        index = wrong[0]
        raise ValueError(f"sentence {index} has {lengths[index]} words but {len(nested[index])} {name}")
    return chain.from_iterable(nested)
