"""Reads a file as a model needs it, and annotates one of any size a piece at a time."""

from collections.abc import Collection, Iterator
from contextlib import nullcontext
from itertools import chain
from typing import Any

from lingstruct.corpus import Corpus
from lingstruct.corpus.reviews import Reviews
from lingstruct.errors import InputError
from lingstruct.formats import read
from lingstruct.formats.conllu import renumbered
from lingstruct.formats.registry import Piece, is_rewritten, read_pieces, render
from lingstruct.formats.review_reader import holds_reviews, read_reviews, stream_reviews
from lingstruct.formats.review_writer import render_reviews
from lingstruct.models.model import Model
from lingstruct.runtime import progress
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import writing
from lingstruct.runtime.workers import map_tasks

_REVIEW_OPTIONS = {"text_column", "rating_column", "scale", "ratings"}


def annotate_file(
    model: Model, path: PathLike, output: PathLike, *, keep: Collection[str] = (), **reading: Any
) -> None:
    """`reading` holds the keywords of `read`, or for a sentiment model those of `read_reviews`.

    A model's own language is the default hint. The output keeps the order of the input.
    """
    is_sentiment = model.kind == "sentiment model"
    reading, annotated = _given(reading, model, is_sentiment), _reviews if is_sentiment else _corpora
    # On standard output the text is its own sign of progress, and a bar would be drawn over it.
    with writing(output) as write:
        blocks = annotated(model, path, keep, reading)
        with nullcontext() if output == "-" else progress.task("Annotating"):
            for block in blocks:
                write(block)


def read_any(path: PathLike, model: Model | None = None, **reading: Any) -> Corpus | Reviews:
    """What the model annotates; without one, what the options or the file's first line suggest."""
    if model is not None:
        reviews = model.kind == "sentiment model"
    elif reading.get("format") or any(map(reading.get, _REVIEW_OPTIONS)):
        reviews = reading.get("format") in (None, "reviews")
    else:
        reviews = path != "-" and holds_reviews(path, reading.get("encoding"))
    return (read_reviews if reviews else read)(path, **_given(reading, model, reviews))


def _given(reading: dict[str, Any], model: Model | None, reviews: bool) -> dict[str, Any]:
    """The options that were set, over the model's own."""
    given = {name: value for name, value in reading.items() if value is not None and (value or name == "ratings")}
    for name in sorted(given.keys() & ({"tag_column", "tokenized"} if reviews else _REVIEW_OPTIONS)):
        option = "--" + name.replace("_", "-").replace("ratings", "ignore-ratings")
        raise InputError(f"{option} {'does not apply' if reviews else 'applies only'} to reviews; leave it out")
    return {name: getattr(model, name) for name in ("language", "scale") if hasattr(model, name)} | given


def _corpora(model: Model, path: PathLike, keep: Collection[str], reading: dict[str, Any]) -> Iterator[bytes]:
    pieces = read_pieces(path, **reading)
    if hasattr(model, "for_text"):  # one word order for the whole file
        first = next(pieces)
        pieces, model = chain([first], pieces), model.for_text(first())
    return _numbered(map_tasks(_annotate_piece, pieces, model, keep, n_threads=model.n_threads))


def _annotate_piece(piece: Piece, model: Model, keep: Collection[str]) -> tuple[bytes, int]:
    """The output, and how many sentence ids it has used up."""
    corpus = piece()
    return render(model.annotate(corpus, keep=keep)) if len(corpus) else b"", len(corpus) * (not is_rewritten(corpus))


def _numbered(blocks: Iterator[tuple[bytes, int]]) -> Iterator[bytes]:
    written = 0
    for block, n_sentences in blocks:
        yield renumbered(block, written + 1) if written else block
        written += n_sentences


def _reviews(model: Any, path: PathLike, keep: Collection[str], reading: dict[str, Any]) -> Iterator[bytes]:
    pieces = stream_reviews(path, **reading)
    return map_tasks(_annotate_reviews, pieces, model, keep, n_threads=model.n_threads)


def _annotate_reviews(reviews: Reviews, model: Any, keep: Collection[str]) -> bytes:
    return render_reviews(model.annotate(reviews, keep=keep))
