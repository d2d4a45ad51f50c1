"""lingstruct train parser"""

from typing import Any

import click

from lingstruct.cli.train import shared


@click.command()
@shared.data_options
@click.option("--with-tagger", is_flag=True, help="Train a tagger too, so that the model can parse untagged text.")
@click.option("--projective/--non-projective", default=None, help="Whether arcs may not cross.  [default: projective]")
@click.option("--delexicalized", is_flag=True, default=None, help="Read the tags but not the words.")
@shared.feature_options
@shared.learning_options
def parser(
    data: tuple[str, ...],
    output: str,
    dev: str | None,
    format: str | None,
    encoding: str | None,
    with_tagger: bool,
    **settings: Any,
) -> None:
    """Train a dependency parser on the HEAD and DEPREL columns of DATA, where _ is unknown."""
    from lingstruct import GraphParser, Pipeline, Tagger

    parser = shared.configured(GraphParser, "parser", settings, encoding)
    corpus = shared.read_data(data, format=format, encoding=encoding)
    held_out = None if dev is None else shared.read_data([dev], format=format, encoding=encoding)
    if with_tagger:
        tagger = Tagger(clusters=parser.clusters, seed=parser.seed, n_threads=parser.n_threads)
        Pipeline(tagger=tagger, parser=parser).fit(corpus, dev=held_out).save(output)
    else:
        parser.fit(corpus, dev=held_out).save(output)
