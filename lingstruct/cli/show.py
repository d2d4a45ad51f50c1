"""lingstruct show"""

from typing import Any

import click

from lingstruct.cli import encoders, options

_FIRST = 500


@click.command()
@click.argument("path", metavar="FILE")
@click.option("-o", "--output", metavar="PAGE.html", help="Write a self-contained page instead of printing.")
@click.option("--model", metavar="MODEL", help="Annotate FILE with this model first, and show its confidence.")
@click.option(
    "--first",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Read and show only N sentences or reviews.  [default: {_FIRST}, under a summary of all reviews]",
)
@options.format
@options.tag_column
@options.tokenized
@options.review_columns
@options.use_ratings
@options.language
@options.encoding
@encoders.for_use
def show(
    path: str, output: str | None, model: str | None, first: int | None, use_ratings: bool | None, **reading: Any
) -> None:
    """Draw the trees, tags and entities of FILE, or its reviews with their sentences coloured."""
    import lingstruct as ls
    from lingstruct.pipeline.files import read_to_show

    loaded = None if model is None else ls.load(model)
    encoders.Choice.take(reading).apply(loaded)
    options.set_use_ratings(loaded, use_ratings)
    text, is_all = read_to_show(path, loaded, first or _FIRST, all_reviews=first is None, **reading)
    view = ls.show(text, loaded, first=first or _FIRST, is_all=is_all)
    if output:
        view.save(output)
    else:
        click.echo(view)
