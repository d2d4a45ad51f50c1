"""lingstruct show"""

from typing import Any

import click

from lingstruct.cli import options


@click.command()
@click.argument("path", metavar="FILE")
@click.option("-o", "--output", metavar="PAGE.html", help="Write a self-contained page instead of printing.")
@click.option("--model", metavar="MODEL", help="Annotate FILE with this model first, and show its confidence.")
@click.option("--first", type=click.IntRange(min=1), default=500, metavar="N", help="Sentences or reviews to show.")
@options.format
@options.tag_column
@options.tokenized
@options.review_columns
@options.language
@options.encoding
def show(path: str, output: str | None, model: str | None, first: int, **reading: Any) -> None:
    """Draw the trees, tags and entities of FILE, or its reviews with their sentences coloured."""
    import lingstruct as ls
    from lingstruct.pipeline.files import read_any

    loaded = None if model is None else ls.load(model)
    view = ls.show(read_any(path, loaded, **reading), loaded, first=first)
    if output:
        view.save(output)
    else:
        click.echo(view)
