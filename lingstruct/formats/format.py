"""What a file format must provide. The registry lists those that there are."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from lingstruct.corpus.corpus import Corpus
from lingstruct.formats.input_file import InputFile
from lingstruct.text.cuts import Segmenting

# A part of a file, which is parsed when it is called for, on any thread or machine.
Piece = Callable[[], Corpus]


@dataclass(frozen=True)
class Reading:
    """The options of `read` and `read_reviews`. A format takes those that apply to it."""

    format: str | None = None
    language: str | None = None
    tokenized: bool = False
    segmenter: Segmenting | None = None
    tag_column: int | None = None
    text_column: str | None = None
    rating_column: str | None = None
    scale: tuple[float, float] | None = None
    ratings: bool = True

    @property
    def cutting(self) -> dict[str, Any]:
        """The keywords that say how raw text is cut."""
        return {"language": self.language, "tokenized": self.tokenized, "segmenter": self.segmenter}


class Written(NamedTuple):
    """A part of an output file, written without regard to the others.

    Attributes:
        new_ids: how many sentence ids it has used up, counting from 1.
        layout: whatever else the format's `join` needs.
    """

    text: bytes
    new_ids: int = 0
    layout: Any = None


def _end_to_end(parts: Iterator[Written], suffix: str) -> Iterator[bytes]:
    return (part.text for part in parts)


@dataclass(frozen=True)
class Format:
    """A way to read and write files.

    Attributes:
        name: as in `format=`, and in the `source.format` of what it reads.
        pieces: the file in parts of bounded size, of which there is at least one.
        holds: what a piece gives, `Corpus` or `Reviews`.
        suffixes: those that mean this format whatever the content.
        fits: whether the head of a file with another suffix is plainly in this format.
        rewrite: writes a part that this format read, changed only in the layers that were replaced.
        compose: writes a part that came from elsewhere.
        join: makes one file, with the given suffix, of written parts.
    """

    name: str
    pieces: Callable[[InputFile, Reading], Iterator[Callable[[], Any]]]
    holds: type = Corpus
    suffixes: tuple[str, ...] = ()
    fits: Callable[[InputFile, Reading], bool] | None = None
    rewrite: Callable[[Any], Written] | None = None
    compose: Callable[[Any], Written] | None = None
    join: Callable[[Iterator[Written], str], Iterator[bytes]] = _end_to_end
