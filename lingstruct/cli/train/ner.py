"""lingstruct train ner"""

from typing import Any

import click

from lingstruct.cli import encoders, options
from lingstruct.cli.train import shared


@click.command()
@shared.data_options
@options.tag_column
@options.tokenized
@options.language
@click.option(
    "--unmarked",
    type=click.Choice(["outside", "unknown", "other-types"]),
    help="What the words outside the marked entities are. With other-types, they may be entities of a type "
    "that only the other files mark.  [default: outside; unknown with --gazetteer, or in a file with no O]",
)
@click.option(
    "--entity-rate",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="With unknown words, the share of all words expected to be in entities.  [default: 0.12]",
)
@click.option(
    "--gazetteer",
    multiple=True,
    metavar="FILE",
    help="Mark these names in DATA: a name, a tab and a type a line. With --votes, each list is a voter.",
)
@shared.votes
@shared.feature_options
@encoders.for_training
@shared.learning_options
@shared.job_options
def ner(
    data: tuple[str, ...],
    output: str,
    dev: str | None,
    gazetteer: tuple[str, ...],
    stream: bool,
    votes: bool,
    **settings: Any,
) -> None:
    """Train an entity recognizer on DATA: entity columns, JSON records with spans, or CoNLL-U with NE=."""
    from lingstruct import EntityRecognizer, InputError, read
    from lingstruct.resources.gazetteer import Gazetteer
    from lingstruct.resources.tables import read_joined

    reading = {name: settings.pop(name) for name in ("format", "encoding", "tag_column", "tokenized", "language")}
    if votes:
        if settings["unmarked"] or settings["entity_rate"]:
            raise click.UsageError("--votes learns what each file misses; leave out --unmarked and --entity-rate")
        model = shared.configured(EntityRecognizer, "entities", settings, reading["encoding"])
        lists = {path: Gazetteer.read(path, reading["encoding"]) for path in gazetteer}
        shared.fit_votes(model, data, dev, stream, lists, **reading).save(output)
        return
    names = read_joined(Gazetteer.read, gazetteer, encoding=reading["encoding"])
    if names or settings["entity_rate"]:
        settings["unmarked"] = settings["unmarked"] or "unknown"
    model = shared.configured(EntityRecognizer, "entities", settings, reading["encoding"])
    if stream:
        if names or settings["unmarked"] == "other-types":
            raise click.UsageError("--gazetteer and other-types need the data in memory; leave out --stream")
        shared.fit(model, data, dev, stream, **reading).save(output)
        return
    corpora = [names.annotate(read(path, **reading)) if names else read(path, **reading) for path in data]
    held_out = None if dev is None else read(dev, **reading)
    for path, corpus in zip([*data, dev], [*corpora, held_out], strict=True):
        if corpus is not None and not corpus.entities.known().any():
            raise InputError("has no entity tags such as B-PER; check --format and --tag-column", path)
    model.fit(corpora, dev=held_out).save(output)
