"""Reads and writes corpora and reviews, in any format of the registry."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.reviews import STARS, Reviews, Scale
from lingstruct.corpus.source import Origin
from lingstruct.formats import reviews
from lingstruct.formats.format import Format, Piece, Reading, Written
from lingstruct.formats.input_file import SMALL_BLOCK, InputFile
from lingstruct.formats.registry import FORMATS, format_of, output_format
from lingstruct.runtime import progress
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import name_of, suffix_of, writing
from lingstruct.text.cuts import Segmenting


def read(
    path: PathLike,
    *,
    format: str | None = None,
    encoding: str | None = None,
    tag_column: int | None = None,
    tokenized: bool = False,
    language: str | None = None,
    segmenter: Segmenting | None = None,
) -> Corpus:
    """Reads a plain or compressed file, or standard input for `-`.

    Args:
        format: `text`, `lines`, `conllu`, `columns`, `spans` or `scripture`. By default the suffix tells; where it
            is one that several formats use, such as `.txt`, the first lines must plainly fit one.
        encoding: UTF-8 by default.
        tag_column: which column of a column file holds the tags, counted from 1.
        tokenized: split raw text at whitespace only.
        language: a code such as `en`, as a hint for cutting raw text into sentences and words.
        segmenter: a `Segmenter` that cuts raw text, in place of the language's default.
    """
    reading = Reading(format, language, tokenized, segmenter, tag_column)
    corpus: Corpus = read_whole(*_opened(path, encoding, reading, Corpus))
    return corpus


def read_stream(
    path: PathLike,
    *,
    format: str | None = None,
    encoding: str | None = None,
    tag_column: int | None = None,
    tokenized: bool = False,
    language: str | None = None,
    segmenter: Segmenting | None = None,
) -> Iterator[Corpus]:
    """Like `read`, but yields one small corpus after another, in bounded memory. They have no `origins`."""
    reading = Reading(format, language, tokenized, segmenter, tag_column)
    return filter(len, (piece() for piece in _pieces(path, encoding, reading)))


def read_pieces(path: PathLike, *, encoding: str | None = None, **options: Any) -> Iterator[Piece]:
    """Like `read_stream`, but each corpus is parsed when it is called for, on any thread or machine."""
    return _pieces(path, encoding, Reading(**options))


def read_reviews(
    path: PathLike,
    *,
    text_column: str | None = None,
    rating_column: str | None = None,
    scale: Scale = STARS,
    format: str | None = None,
    encoding: str | None = None,
    language: str | None = None,
    segmenter: Segmenting | None = None,
) -> Reviews:
    """Reads CSV, TSV, a workbook, JSON Lines, a JSON array or sentence-labelled text, plain or compressed.

    Args:
        text_column: the name of a column or JSON key. The usual names are found without.
        rating_column: likewise.
        scale: the lowest and the highest rating.
        format: `reviews` for the layouts above whatever the suffix, `lines` for an unrated review on each
            line, or `text` for one in each paragraph.
        encoding: UTF-8 by default.
        language: a code such as `en`, as a hint for cutting the text into sentences and words.
        segmenter: cuts the text in place of the default, unless `language` names another language than its own.
    """
    columns: dict[str, Any] = {"text_column": text_column, "rating_column": rating_column}
    reading = Reading(format, language, segmenter=segmenter, scale=scale, **columns)
    found: Reviews = read_whole(*_opened(path, encoding, reading, Reviews))
    return found


def _opened(path: PathLike, encoding: str | None, reading: Reading, holds: type) -> tuple[InputFile, Format, Reading]:
    file = InputFile.open(path, encoding)
    return file, format_of(file, reading, holds), reading


def _pieces(path: PathLike, encoding: str | None, reading: Reading) -> Iterator[Piece]:
    file, format, _ = _opened(path, encoding, reading, Corpus)
    yield from format.pieces(file, reading)


def read_whole(file: InputFile, format: Format, reading: Reading) -> Any:
    """A `Corpus` or `Reviews` that knows its origin."""
    digest = file.digesting()
    if format.holds is Reviews:
        with progress.task(f"Reading {file.name}"):
            found = reviews.joined([piece() for piece in format.pieces(file, reading)])
        origin = {"file": Path(file.name).name, "reviews": len(found), "sha256": digest.hexdigest()}
        return found.replace(origins=(origin,))
    file.in_one_block()
    corpus = Corpus.concatenate([piece() for piece in format.pieces(file, reading)])
    return _with_origin(corpus, file.name, digest.hexdigest())


def read_first(file: InputFile, format: Format, reading: Reading, first: int) -> tuple[Any, bool]:
    """At least so many sentences or reviews but not many more, and whether they are all that the file has."""
    file.in_blocks_of(SMALL_BLOCK)
    pieces, parts, size = format.pieces(file, reading), [], 0
    for piece in pieces:
        parts.append(piece())
        size += len(parts[-1])
        if size > first:
            break
    is_all = size <= first or next(pieces, None) is None
    return reviews.joined(parts) if format.holds is Reviews else Corpus.concatenate(parts), is_all


def with_origin(corpus: Corpus, path: PathLike, content: bytes) -> Corpus:
    return _with_origin(corpus, path, hashlib.sha256(content).hexdigest())


def _with_origin(corpus: Corpus, path: PathLike, digest: str) -> Corpus:
    origin = Origin(file=Path(name_of(path)).name, sentences=len(corpus), words=corpus.n_words, sha256=digest)
    return corpus.replace(origins=(origin,), source=corpus.source)


def write(corpus: Corpus | Iterable[Corpus], path: PathLike, *, format: str | None = None) -> None:
    """Writes a corpus, or a stream of them, in UTF-8 to a file, or to standard output for `-`.

    A corpus is written in the format it was read in, changed only in the layers that were replaced, unless `format`
    or a suffix such as `.conllu` or `.iob` asks for another. Raw text, and a corpus made in Python, become CoNLL-U.
    A failure leaves an earlier file of that name whole.
    """
    parts = [corpus] if isinstance(corpus, Corpus) else corpus
    write_rendered((render(part, format, suffix_of(path)) for part in parts), path)


def write_reviews(reviews: Reviews, path: PathLike) -> None:
    """Writes JSON Lines: each review's own fields, its sentences and their labels."""
    write_rendered([render(reviews)], path)


def render(part: Corpus | Reviews, format: str | None = None, suffix: str = "") -> tuple[str, Written]:
    """The name of the format that the part is written in, for a file with this suffix, and what is written."""
    chosen = output_format(part, format, suffix)
    writer = chosen.rewrite if _is_own_format(part, chosen) else chosen.compose
    assert writer
    return chosen.name, writer(part)


def _is_own_format(part: Corpus | Reviews, format: Format) -> bool:
    return isinstance(part, Corpus) and part.source is not None and part.source.format == format.name


def write_rendered(rendered: Iterable[tuple[str, Written]], path: PathLike) -> None:
    """Makes a file of what `render` gave for each part."""
    with writing(path) as emit:
        for name, parts in groupby(rendered, itemgetter(0)):
            for block in FORMATS[name].join(map(itemgetter(1), parts), suffix_of(path)):
                emit(block)
