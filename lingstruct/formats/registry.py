"""Reads and writes corpora, choosing the format."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.source import Origin
from lingstruct.errors import InputError
from lingstruct.formats import columns, conllu, records, text
from lingstruct.formats.table import tables
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import name_of, read_utf8, suffix_of, writing

Piece = Callable[[], Corpus]

FORMATS = ("text", "lines", "conllu", "columns", "spans")
_REWRITERS = {"conllu": conllu.rewrite, "columns": columns.rewrite, "spans": records.rewrite}


def read(
    path: PathLike,
    *,
    format: str | None = None,
    encoding: str | None = None,
    tag_column: int | None = None,
    tokenized: bool = False,
    language: str | None = None,
) -> Corpus:
    """Reads a plain or compressed file, or standard input for `-`.

    Args:
        format: `text`, `lines`, `conllu`, `columns` or `spans`. By default the suffix tells; where it is one
            that several formats use, such as `.txt`, the first lines do.
        encoding: UTF-8 by default.
        tag_column: which column of a column file holds the tags, counted from 1.
        tokenized: split raw text at whitespace only.
        language: a code such as `en`, as a hint for cutting raw text into sentences and words.
    """
    content = b"".join(read_utf8(path, encoding))
    (piece,) = _pieces(iter([content]), path, format, tag_column, tokenized, language)
    return with_origin(piece(), path, content)


def read_stream(
    path: PathLike,
    *,
    format: str | None = None,
    encoding: str | None = None,
    tag_column: int | None = None,
    tokenized: bool = False,
    language: str | None = None,
) -> Iterator[Corpus]:
    """Like `read`, but yields one small corpus after another, in bounded memory. They have no `origins`."""
    pieces = _pieces(read_utf8(path, encoding), path, format, tag_column, tokenized, language)
    return filter(len, (piece() for piece in pieces))


def read_pieces(path: PathLike, *, encoding: str | None = None, **options: Any) -> Iterator[Piece]:
    """Like `read_stream`, but each corpus is parsed when it is called for, on any thread or machine."""
    return _pieces(read_utf8(path, encoding), path, **options)


def with_origin(corpus: Corpus, path: PathLike, content: bytes) -> Corpus:
    digest = hashlib.sha256(content).hexdigest()
    origin = Origin(file=Path(name_of(path)).name, sentences=len(corpus), words=corpus.n_words, sha256=digest)
    return corpus.replace(origins=(origin,), source=corpus.source)


def _pieces(
    blocks: Iterator[bytes],
    path: PathLike,
    format: str | None = None,
    tag_column: int | None = None,
    tokenized: bool = False,
    language: str | None = None,
) -> Iterator[Piece]:
    if format not in (None, *FORMATS):
        raise InputError(f"cannot read {format!r} here; give --format one of {', '.join(FORMATS)}")
    first = next(blocks, b"")
    blocks, head = chain([first], blocks), first[: 1 << 15].decode(errors="ignore").split("\n")[:200]
    texts, name = map(bytes.decode, blocks), name_of(path)
    options: dict[str, Any] = {"language": language, "tokenized": tokenized}
    match format or _format_of(suffix_of(path), head, tag_column):
        case "conllu":
            yield from (partial(conllu.parse, table) for table in tables(blocks, name))
        case "columns":
            yield from (partial(copy, corpus) for corpus in columns.read(blocks, name, tag_column))
        case "spans":
            yield from (partial(copy, corpus) for corpus in records.read(texts, name, language, tokenized))
        case "lines":
            yield from (partial(text.parse_lines, block, **options) for block in texts)
        case _:
            for block, opens in text.whole_sentences(texts, language):
                yield partial(text.parse_text, block, opens=opens, **options)


def _format_of(suffix: str, head: list[str], tag_column: int | None) -> str:
    if suffix in (".jsonl", ".json", ".ndjson"):
        return "spans"
    if conllu.fits(head) and tag_column is None:
        return "conllu"
    if suffix in (".conll", ".tsv", ".iob", ".iob2", ".bio") or tag_column or columns.fits(head):
        return "columns"
    if suffix == ".conllu":
        return "conllu"
    return "spans" if records.fits(head) else "text"


def write(corpus: Corpus | Iterable[Corpus], path: PathLike, *, format: str | None = None) -> None:
    """Writes a corpus, or a stream of them, in UTF-8 to a file, or to standard output for `-`.

    A corpus is written in the format it was read in, changed only in the columns that were replaced. Raw
    text, and a corpus made in Python, become CoNLL-U. A failure leaves an earlier file of that name whole.
    """
    if format not in (None, *_REWRITERS):
        raise InputError(f"cannot write {format!r}; choose from {', '.join(_REWRITERS)}")
    with writing(path) as emit:
        written = 0
        for part in [corpus] if isinstance(corpus, Corpus) else corpus:
            emit(render(part, format, written))
            written += len(part)


def is_rewritten(corpus: Corpus, format: str | None = None) -> bool:
    """Whether writing gives back the file that was read, rather than a new one."""
    return bool(corpus.source and corpus.source.format in _REWRITERS and format in (None, corpus.source.format))


def render(corpus: Corpus, format: str | None = None, written: int = 0) -> bytes:
    """What `write` writes for a corpus that follows so many sentences."""
    source = corpus.source
    if source and is_rewritten(corpus, format):
        return _REWRITERS[source.format](corpus, source)
    if format == "columns":
        return columns.compose(corpus)
    if format == "spans":
        raise InputError("only a corpus that was read as spans can be written as spans; choose conllu or columns")
    glued, paragraphs = np.zeros(corpus.n_words, bool), np.zeros(len(corpus), bool)
    tokens = []
    if source and source.format in ("text", "lines", "spans"):
        glued, tokens = text.glued(corpus, source), text.multiword_tokens(corpus, source)
        paragraphs = source.notes if source.format == "text" else paragraphs
    return conllu.compose(corpus, written + 1, glued, paragraphs, tokens)
