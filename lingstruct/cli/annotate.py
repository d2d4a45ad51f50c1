"""lingstruct annotate"""

from typing import Any

import click

from lingstruct.cli import jobs, options


@click.command()
@click.argument("model")
@click.argument("path", metavar="INPUT")
@options.output
@click.option(
    "--keep",
    multiple=True,
    type=click.Choice(["upos", "heads", "deprels", "entities", "labels"], case_sensitive=False),
    help="Hold what the input gives in this column fixed, and predict the rest. May be repeated.",
)
@options.format
@options.tag_column
@options.tokenized
@options.review_columns
@click.option("--ignore-ratings", is_flag=True, help="Label the sentences of reviews from their text alone.")
@options.language
@options.encoding
@options.threads
@jobs.scheduler
def annotate(model: str, path: str, output: str, keep: tuple[str, ...], n_threads: int | None, **reading: Any) -> None:
    """Annotate INPUT with MODEL, a file or a built-in name such as `en`.

    Raw text becomes CoNLL-U. Reviews become JSON Lines. Other formats come back as they were, with the
    predicted columns filled in.
    """
    from lingstruct.pipeline import load
    from lingstruct.pipeline.files import annotate_file

    reading["ratings"] = False if reading.pop("ignore_ratings") else None
    annotate_file(load(model, n_threads=n_threads), path, output, keep=keep, **reading)
