"""What a corpus remembers of its file, so that writing changes only what was predicted."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, Self, TypedDict

import numpy as np
from numpy.typing import NDArray

from lingstruct.arrays import Ints, offsets_of
from lingstruct.corpus.slices import Slices


class Origin(TypedDict):
    """A file that was read. The digest is of its text, decompressed, in UTF-8 with LF line ends."""

    file: str
    sentences: int
    words: int
    sha256: str


@dataclass(eq=False)
class Source:
    """The text behind each sentence and word.

    Attributes:
        sentences: each sentence's part of the file.
        words: (words, 2) the start and end of each word's part, in bytes from the start of its sentence.
        notes: (sentences,) and `layout`: whatever else the format's writer needs.
        replaced: the columns of the corpus that no longer come from the file.
    """

    format: str
    sentences: Slices
    words: Ints
    notes: NDArray[Any]
    layout: Any = None
    replaced: frozenset[str] = frozenset()

    @classmethod
    def of(
        cls,
        format: str,
        sentences: Slices,
        words: Slices,
        offsets: Ints,
        notes: NDArray[Any],
        layout: Any = None,
        replaced: frozenset[str] = frozenset(),
    ) -> Self:
        """From sentences and words that are slices of one text."""
        places = words.places_in(sentences, offsets)
        return cls(format, sentences, places, notes, layout, replaced)

    @classmethod
    def concatenate(cls, sources: Sequence[Self | None]) -> Self | None:
        """None unless all are laid out alike."""
        known = [source for source in sources if source]
        if len(known) < len(sources) or len({(source.format, source.layout) for source in known}) != 1:
            return None
        bounds = offsets_of(np.concatenate([part.sentences.ends - part.sentences.starts for part in known]))
        return replace(
            known[0],
            sentences=Slices(b"".join(source.sentences.join() for source in known), bounds[:-1], bounds[1:]),
            words=np.concatenate([source.words for source in known]),
            notes=np.concatenate([source.notes for source in known]),
            replaced=frozenset[str]().union(*(source.replaced for source in known)),
        )

    def replacing(self, layers: Set[str]) -> Self:
        """With these among the `replaced`."""
        return type(self)(self.format, self.sentences, self.words, self.notes, self.layout, self.replaced | layers)

    def with_words(self, words: Ints) -> Self:
        """With the parts of these words, which may repeat, in the same sentences."""
        places = self.words.take(words, axis=0)
        return type(self)(self.format, self.sentences, places, self.notes, self.layout, self.replaced)

    def select(self, sentences: Ints, words: Ints) -> Self:
        return replace(
            self,
            sentences=self.sentences.take(sentences),
            words=self.words[words],
            notes=self.notes[sentences],
        )

    def joined(self, lengths: Ints) -> Slices:
        """The words' parts, within a text that is the sentences end to end."""
        return self.sentences.parts_at(self.words, lengths)
