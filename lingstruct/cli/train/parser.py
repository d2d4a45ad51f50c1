"""lingstruct train parser"""

from typing import TYPE_CHECKING, Any

import click

from lingstruct.cli import encoders
from lingstruct.cli.train import shared

if TYPE_CHECKING:
    from lingstruct.pipeline import Pipeline


@click.command()
@shared.data_options
@click.option(
    "--algorithm",
    type=click.Choice(["graph", "arc-eager", "ensemble"]),
    default="graph",
    help="The graph parser is exact, the arc-eager one more accurate, and their ensemble the most accurate.",
)
@click.option("--beam-size", type=click.IntRange(min=1), help="Of the arc-eager parser.  [default: 8]")
@click.option("--with-tagger", is_flag=True, help="Train a tagger too, so that the model can parse untagged text.")
@click.option("--projective/--non-projective", default=None, help="Whether arcs may not cross.  [default: projective]")
@click.option("--delexicalized", is_flag=True, default=None, help="Read the tags but not the words.")
@click.option(
    "--valid-trees/--any-trees",
    default=None,
    help="Whether to keep to the UD validator's rules, if the labels are UD's.  [default: valid-trees]",
)
@shared.feature_options
@encoders.for_training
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
    from lingstruct import ArcEagerParser, EnsembleParser, GraphParser

    if stream and with_tagger:
        raise click.UsageError("--with-tagger needs the data in memory; leave out --stream")
    classes = {"graph": GraphParser, "arc-eager": ArcEagerParser, "ensemble": EnsembleParser}
    model: Any = shared.configured(classes[algorithm], "parser", settings, encoding)
    reading = {"format": format, "encoding": encoding}
    if not with_tagger:
        shared.fit(model, data, dev, stream, **reading).save(output)
        return
    pipeline = _with_tagger(model, settings["warm_start"])
    held_out = None if dev is None else shared.read_data([dev], **reading)
    others = pipeline.keys() - {"tagger", "parser"}
    pipeline.fit(shared.read_data(data, **reading), dev=held_out, frozen=others).save(output)


def _with_tagger(parser: Any, warm_start: str | None) -> "Pipeline":
    """In a warm start from a pipeline, its tagger goes on learning too, and its other stages stay."""
    from lingstruct import Pipeline, Tagger, load
    from lingstruct.encoder.heads import head

    pipeline = None if warm_start is None else load(warm_start)
    if not isinstance(pipeline, Pipeline):
        pipeline = Pipeline()
    if isinstance(parser, encoders.WithEncoder):
        pipeline.encoder, parser = parser.encoder, parser.model
    if pipeline.tagger is None and pipeline.encoder is not None:
        pipeline.tagger = head(Tagger, seed=parser.seed)
    elif pipeline.tagger is None:
        pipeline.tagger = Tagger(clusters=parser.clusters, seed=parser.seed)
    else:
        pipeline.tagger.set_params(warm_start=True)
    return pipeline.set_params(parser=parser, n_threads=parser.n_threads)
