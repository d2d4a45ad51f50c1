"""lingstruct annotate"""

from typing import Any

import click

from lingstruct.cli import encoders, jobs, options


@click.command()
@click.argument("model")
@click.argument("path", metavar="INPUT")
@options.output
@click.option(
    "--keep",
    multiple=True,
    type=click.Choice(
        ["lemmas", "upos", "xpos", "feats", "heads", "deprels", "entities", "labels"], case_sensitive=False
    ),
    help="Hold what the input gives in this column fixed, and predict the rest. May be repeated.",
)
@click.option("--clusters", metavar="FILE", help="The input language's word classes, in place of the model's own.")
@options.format
@options.tag_column
@options.tokenized
@options.review_columns
@options.use_ratings
@options.language
@options.encoding
@encoders.for_use
@options.threads
@jobs.scheduler
def annotate(
    model: str,
    path: str,
    output: str,
    keep: tuple[str, ...],
    clusters: str | None,
    n_threads: int | None,
    use_ratings: bool | None,
    **reading: Any,
) -> None:
    """Annotate INPUT with MODEL, a file or a built-in name such as `en`.

    Raw text becomes CoNLL-U. Reviews become JSON Lines. Other formats come back as they were, with the
    predicted columns filled in.
    """
    from lingstruct.pipeline import load
    from lingstruct.pipeline.files import annotate_file
    from lingstruct.resources import Clusters

    loaded = load(model, n_threads=n_threads)
    encoders.Choice.take(reading).apply(loaded)
    options.set_use_ratings(loaded, use_ratings)
    if clusters:
        if not hasattr(loaded, "with_clusters"):
            raise click.UsageError(f"--clusters needs a single model with cluster features, not a {loaded.kind}")
        loaded = loaded.with_clusters(Clusters.read(clusters, encoding=reading["encoding"]))
    annotate_file(loaded, path, output, keep=keep, **reading)
