"""Reads and writes corpora, choosing the format."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from lingstruct.atomic import PathLike
from lingstruct.corpus import columns, conllu, records, text
from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.files import name_of, read_blocks, suffix_of, writing
from lingstruct.corpus.source import Origin
from lingstruct.errors import InputError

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
    content = "".join(read_blocks(path, encoding))
    (corpus,) = _parse(iter([content]), path, format, tag_column, tokenized, language)
    return with_origin(corpus, path, content)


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
    return filter(len, _parse(read_blocks(path, encoding), path, format, tag_column, tokenized, language))


def with_origin(corpus: Corpus, path: PathLike, content: str) -> Corpus:
    digest = hashlib.sha256(content.encode()).hexdigest()
    origin = Origin(file=Path(name_of(path)).name, sentences=len(corpus), words=corpus.n_words, sha256=digest)
    return corpus.replace(origins=(origin,), source=corpus.source)


def _parse(
    blocks: Iterator[str],
    path: PathLike,
    format: str | None,
    tag_column: int | None,
    tokenized: bool,
    language: str | None,
) -> Iterator[Corpus]:
    if format not in (None, *FORMATS):
        raise InputError(f"cannot read {format!r} here; give --format one of {', '.join(FORMATS)}")
    first = next(blocks, "")
    blocks = chain([first], blocks)
    match format or _format_of(suffix_of(path), first[: 1 << 14].split("\n")[:200], tag_column):
        case "conllu":
            yield from conllu.read(blocks, name_of(path))
        case "columns":
            yield from columns.read(blocks, name_of(path), tag_column)
        case "spans":
            yield from records.read(blocks, name_of(path), language, tokenized)
        case "lines":
            yield from (text.parse_lines(block, language=language, tokenized=tokenized) for block in blocks)
        case _:
            yield from text.read_text(blocks, language=language, tokenized=tokenized)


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
            emit(_render(part, format, written))
            written += len(part)


def _render(corpus: Corpus, format: str | None, written: int) -> bytes:
    source = corpus.source
    if source and source.format in _REWRITERS and format in (None, source.format):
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
