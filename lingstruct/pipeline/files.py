"""Annotates a file of any size, a piece at a time."""

from collections.abc import Collection
from contextlib import nullcontext
from typing import Any

from lingstruct import progress
from lingstruct.atomic import PathLike
from lingstruct.corpus import read_stream, write
from lingstruct.models.model import Model


def annotate_file(
    model: Model, path: PathLike, output: PathLike, *, keep: Collection[str] = (), **reading: Any
) -> None:
    """`reading` holds the keywords of `read`. A pipeline's own language is the default hint."""
    reading["language"] = reading.get("language") or getattr(model, "language", None)
    # On standard output the text is its own sign of progress, and a bar would be drawn over it.
    with nullcontext() if output == "-" else progress.task("Annotating"):
        write((model.annotate(piece, keep=keep) for piece in read_stream(path, **reading)), output)
