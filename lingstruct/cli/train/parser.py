"""lingstruct train parser"""

from typing import Any

import click

from lingstruct.cli.train import shared


@click.command()
@shared.data_options
@click.option(
    "--algorithm",
    type=click.Choice(["graph", "arc-eager"]),
    default="graph",
    help="The graph parser is quicker and exact; the arc-eager one is more accurate.",
)
@click.option("--beam-size", type=click.IntRange(min=1), help="Of the arc-eager parser.  [default: 8]")
@click.option("--with-tagger", is_flag=True, help="Train a tagger too, so that the model can parse untagged text.")
@click.option("--projective/--non-projective", default=None, help="Whether arcs may not cross.  [default: projective]")
@click.option("--delexicalized", is_flag=True, default=None, help="Read the tags but not the words.")
@shared.feature_options
@shared.learning_options
@shared.job_options
def parser(
    data: tuple[str, ...],
    output: str,
    dev: str | None,
    format: str | None,
    encoding: str | None,
    with_tagger: bool,
    algorithm: str,
    stream: bool,
    **settings: Any,
) -> None:
    """Train a dependency parser on the HEAD and DEPREL columns of DATA, where _ is unknown."""
    from lingstruct import ArcEagerParser, GraphParser, Pipeline, Tagger

    if stream and with_tagger:
        raise click.UsageError("--with-tagger needs the data in memory; leave out --stream")
    model: Any = shared.configured(
        GraphParser if algorithm == "graph" else ArcEagerParser, "parser", settings, encoding
    )
    if with_tagger:
        tagger = Tagger(clusters=model.clusters, seed=model.seed, n_threads=model.n_threads)
        model = Pipeline(tagger=tagger, parser=model)
    shared.fit(model, data, dev, stream, format=format, encoding=encoding).save(output)
