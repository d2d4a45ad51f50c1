"""Reads a file as a model needs it, and annotates one of any size a piece at a time."""

from collections.abc import Callable, Collection
from contextlib import nullcontext
from itertools import chain
from typing import Any

from lingstruct.corpus import Corpus
from lingstruct.corpus.raw import RAW_FORMATS
from lingstruct.corpus.reviews import Reviews
from lingstruct.errors import InputError
from lingstruct.formats.corpus_files import read_first, read_whole, render, write_rendered
from lingstruct.formats.format import Format, Reading, Written
from lingstruct.formats.input_file import SMALL_BLOCK, InputFile
from lingstruct.formats.json_values import is_json
from lingstruct.formats.registry import format_of
from lingstruct.models.model import Model
from lingstruct.runtime import progress
from lingstruct.runtime.files import suffix_of
from lingstruct.runtime.paths import PathLike, same_file
from lingstruct.runtime.workers import map_tasks

_REVIEW_OPTIONS = {"text_column", "rating_column", "scale", "ratings"}
_CORPUS_OPTIONS = {"tag_column", "tokenized"}
# A piece of raw text has this many bytes divided by the layers written. Each layer takes several times the text's
# memory, while a larger piece repeats less of the work for each word type.
_BYTES_BY_LAYERS = 7 << 19


def annotate_file(
    model: Model, path: PathLike, output: PathLike, *, keep: Collection[str] = (), **reading: Any
) -> None:
    """Annotates a file in bounded memory. The output keeps the order of the input.

    Args:
        output: may be the input itself, if that is written back in its own format.
        keep: the layers to hold fixed where the input gives them.
        reading: the keywords of `read`, or for a sentiment model those of `read_reviews`. The model's own
            language and segmenter are the defaults.
    """
    if hasattr(model, "use_ratings"):  # ratings that are not used need not fit the scale
        reading = {"ratings": model.use_ratings} | reading
    file, format, options = _opened(path, model, reading)
    suffix = "" if suffix_of(output) == file.suffix and format.rewrite else suffix_of(output)
    if same_file(path, output) and not _comes_back_alike(file, format, suffix):
        message = "would be replaced by its annotation, which is in another format"
        raise InputError(f"{message}; write the result to another file", file.name)
    if "vectors" in model.writes:  # they take hundreds of times the memory of the text, and far longer
        file.in_blocks_of(SMALL_BLOCK)
    elif format.name in RAW_FORMATS:
        file.in_blocks_of(_BYTES_BY_LAYERS // max(len(model.writes), 1))
    pieces = format.pieces(file, options)
    if hasattr(model, "for_text"):  # one word order for the whole file
        first = next(pieces)
        pieces, model = chain([first], pieces), model.for_text(first())
    # On standard output the text is its own sign of progress, and a bar would be drawn over it.
    with nullcontext() if output == "-" else progress.task("Annotating"):
        write_rendered(map_tasks(_annotate_piece, pieces, model, keep, suffix, n_threads=model.n_threads), output)


def _comes_back_alike(file: InputFile, format: Format, suffix: str) -> bool:
    if format.holds is Reviews:
        return not file.binary and is_json(file)
    return format.rewrite is not None and not suffix


def _annotate_piece(piece: Callable[[], Any], model: Model, keep: Collection[str], suffix: str) -> tuple[str, Written]:
    part = piece()
    return render(model.annotate(part, keep=keep) if len(part) else part, suffix=suffix)


def read_any(path: PathLike, model: Model | None = None, **reading: Any) -> Corpus | Reviews:
    """What the model annotates; without one, what the options or the file suggest."""
    found: Corpus | Reviews = read_whole(*_opened(path, model, reading))
    return found


def read_to_show(
    path: PathLike, model: Model | None, first: int, all_reviews: bool, **reading: Any
) -> tuple[Any, bool]:
    """Like `read_any`, but stops soon after the `first` sentences or reviews; and whether it has read all."""
    file, format, options = _opened(path, model, reading)
    if all_reviews and format.holds is Reviews:
        return read_whole(file, format, options), True
    return read_first(file, format, options, first)


def _opened(path: PathLike, model: Model | None, reading: dict[str, Any]) -> tuple[InputFile, Format, Reading]:
    """The options that were set count for more than the model's own."""
    given = {name: value for name, value in reading.items() if value is not None and (value or name == "ratings")}
    holds: type | None = None
    if model is not None:
        holds = Reviews if model.kind == "sentiment model" else Corpus
    elif given.keys() & _REVIEW_OPTIONS and "format" not in given:
        holds = Reviews
    file = InputFile.open(path, given.pop("encoding", None))
    own = {name: getattr(model, name) for name in ("language", "scale", "segmenter") if hasattr(model, name)}
    options = Reading(**own | given)
    format = format_of(file, options, holds)
    is_reviews = format.holds is Reviews
    if misplaced := sorted(given.keys() & (_CORPUS_OPTIONS if is_reviews else _REVIEW_OPTIONS)):
        option = f"ratings={given['ratings']}" if misplaced[0] == "ratings" else misplaced[0]
        raise InputError(f"`{option}` {'does not apply' if is_reviews else 'applies only'} to reviews; leave it out")
    return file, format, options
