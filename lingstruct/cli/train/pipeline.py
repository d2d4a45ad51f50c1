"""lingstruct train pipeline"""

from typing import TYPE_CHECKING, Any

import click

from lingstruct.cli import encoders, jobs, options
from lingstruct.cli.train import shared

if TYPE_CHECKING:
    from lingstruct.corpus import Corpus
    from lingstruct.pipeline import Pipeline


@click.command()
@shared.data_options
@click.option("--warm-start", metavar="MODEL", help="Go on from this pipeline, and add the stages that it lacks.")
@encoders.for_training
@options.language
@options.threads
@jobs.scheduler
@jobs.resumable
def pipeline(
    data: tuple[str, ...],
    output: str,
    dev: str | None,
    warm_start: str | None,
    language: str | None,
    n_threads: int | None,
    **reading: Any,
) -> None:
    """Train a model that fills in, from raw text, every column that the treebanks DATA have.

    It learns sentences and words, tags, features, lemmas, trees and entities. In any column, _ is unknown.
    """
    from lingstruct.corpus import Corpus
    from lingstruct.languages import language_code
    from lingstruct.pipeline import Pipeline

    choice = encoders.Choice.take(reading)
    corpora = [shared.read_data([path], **reading) for path in data]
    held_out = None if dev is None else shared.read_data([dev], **reading)
    start = None if warm_start is None else _warm(warm_start, Corpus.concatenate(corpora))
    encoder = choice.for_model(start, n_threads)
    model = Pipeline(encoder=encoder) if start is None else start
    model.set_params(language=language_code(language) or model.language, n_threads=n_threads)
    if language and model.segmenter is not None:
        model.segmenter.set_params(language=model.language)
    # A segmenter is trained anew, so it stays unless there is more to learn from than it has seen.
    seen = sum(record.get("words", 0) for record in getattr(model.segmenter, "trained_on_", []))
    is_better = getattr(model.segmenter, "boundaries_", None) and seen > sum(it.n_words for it in corpora)
    model.fit(corpora, dev=held_out, frozen=["segmenter"] if is_better else []).save(output, quantize=True)
    click.echo(f"Saved {output}, which predicts {', '.join(model.writes) or 'sentences and words'}", err=True)


def _warm(path: str, corpus: "Corpus") -> "Pipeline":
    from lingstruct.errors import InputError
    from lingstruct.pipeline import Pipeline, load
    from lingstruct.pipeline.defaults import with_missing_stages
    from lingstruct.pipeline.pipeline import STANDARD_STAGES

    loaded = load(path)
    if not isinstance(loaded, Pipeline):
        raise InputError(f"holds a single {loaded.kind}, not a pipeline to start from", path)
    loaded.set_params(**{name: True for name in loaded.get_params() if name.endswith("__warm_start")})
    stages = with_missing_stages(loaded.stages, corpus, loaded.language)
    loaded.set_params(**{name: stages[name] for name in STANDARD_STAGES if name in stages})  # each in its place
    loaded.stages |= stages
    return loaded
