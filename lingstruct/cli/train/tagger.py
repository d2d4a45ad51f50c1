"""lingstruct train tagger"""

from typing import Any

import click

from lingstruct.cli import encoders, options
from lingstruct.cli.train import shared


@click.command()
@shared.data_options
@click.option("--order", type=click.IntRange(0, 2), help="How many earlier tags a tag depends on.  [default: 1]")
@click.option("--dictionary", multiple=True, metavar="FILE", help="Limit the words that it lists to their tags there.")
@options.language
@shared.votes
@shared.feature_options
@encoders.for_training
@shared.learning_options
@shared.job_options
def tagger(
    data: tuple[str, ...],
    output: str,
    dev: str | None,
    format: str | None,
    encoding: str | None,
    language: str | None,
    stream: bool,
    votes: bool,
    **settings: Any,
) -> None:
    """Train a tagger on the UPOS column of DATA, where _ is unknown and NOUN|VERB is one of the two."""
    from lingstruct import TagDictionary, Tagger
    from lingstruct.resources.tables import read_joined

    settings["dictionary"] = read_joined(
        TagDictionary.read, settings["dictionary"], encoding=encoding, language=language
    )
    model = shared.configured(Tagger, "tagger", settings, encoding)
    fit = shared.fit_votes if votes else shared.fit
    fit(model, data, dev, stream, format=format, encoding=encoding).save(output)
