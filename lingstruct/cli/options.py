"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click


class _Output(click.types.StringParamType):
    """The type of an option that names a file to write, unless it is called `output` or `..._output`."""


OUTPUT = _Output()


class _FormatName(click.Choice[str]):
    """The registry is loaded only when the choices are needed, so that other commands start quickly."""

    def __init__(self) -> None:
        self.case_sensitive = False

    @property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        from lingstruct.formats.registry import FORMATS

        return tuple(sorted(FORMATS))


def _announce_language(ctx: click.Context, param: click.Parameter, tag: str | None) -> str | None:
    from lingstruct.errors import printable
    from lingstruct.languages import find_language

    if tag:
        unknown = f"Warning: --language {printable(tag)} is no ISO 639 code or name, so no language's rules apply."
        click.echo(f"Language: {found}" if (found := find_language(tag)) else unknown, err=True)
    return tag


threads = click.option(
    "--threads", "n_threads", type=click.IntRange(min=1), help="Threads to use.  [default: all cores]"
)
encoding = click.option("--encoding", metavar="NAME", help="Encoding of the input files.  [default: UTF-8]")
output = click.option("-o", "--output", metavar="FILE", default="-", help="Where to write; - is standard output.")
model_output = click.option("-o", "--output", metavar="MODEL", required=True, help="Where to save the model.")

# These become the keywords of the same names in `read`, `read_stream` and `read_bitext`.
format = click.option(
    "--format",
    type=_FormatName(),
    help="Format of the input.  [default: by its suffix]",
)
tag_column = click.option(
    "--tag-column",
    type=click.IntRange(min=1),
    metavar="N",
    help="The column that holds the tags, counted from 1.",
)
tokenized = click.option("--tokenized", is_flag=True, help="Split raw text at whitespace only.")
segmenter = click.option("--segmenter", metavar="MODEL", help="Cut the text into words as this model does.")
language = click.option(
    "--language",
    metavar="CODE",
    callback=_announce_language,
    help="A hint for cutting raw text into words, such as sv, swe, sv-FI or Swedish.",
)


use_ratings = click.option(
    "--use-ratings/--ignore-ratings",
    default=None,
    help="Take each review's rating as given, or label its sentences from the text alone.  [default: ignore]",
)


def set_use_ratings(model: Any, use_ratings: bool | None) -> None:
    if use_ratings is not None:
        if getattr(model, "kind", None) != "sentiment model":
            raise click.UsageError(f"`use_ratings={use_ratings}` applies only to a sentiment model; leave it out")
        model.set_params(use_ratings=use_ratings)


def review_columns(command: Callable[..., None]) -> Callable[..., None]:
    """Keywords of `read_reviews`."""
    for option in (
        click.option("--scale", nargs=2, type=float, metavar="LOW HIGH", help="The ratings' range.  [default: 1 5]"),
        click.option("--rating-column", metavar="NAME", help="The reviews' ratings.  [default: stars, rating, ...]"),
        click.option("--text-column", metavar="NAME", help="The reviews' text.  [default: text, review, ...]"),
    ):
        command = option(command)
    return command


def load_segmenter(path: str | None) -> Any:
    if path is None:
        return None
    from lingstruct.pipeline.loading import load

    model = load(path)
    if (found := model if model.kind == "segmenter" else getattr(model, "segmenter", None)) is None:
        raise click.UsageError(f"{path} has no segmenter; give a model from bootstrap or train segmenter")
    return found
