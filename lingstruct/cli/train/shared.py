"""The options that the train commands share, and the models and corpora that they stand for."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from lingstruct.cli import encoders, jobs, options

if TYPE_CHECKING:
    from lingstruct.corpus import Corpus
    from lingstruct.models.model import Model

Command = TypeVar("Command", bound=Callable[..., Any])
AnyModel = TypeVar("AnyModel", bound="Model")

_AT_LEAST_ZERO = click.FloatRange(min=0)


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


data_options = stacked(
    click.argument("data", nargs=-1, required=True),
    options.model_output,
    click.option("--dev", metavar="FILE", help="Held-out data: stop early, and keep the weights that do best on it."),
    options.format,
    options.encoding,
)
# Each of these is a setting of the model, by the same name. One that is not given keeps the model's default.
learning_options = stacked(
    click.option("--loss", type=click.Choice(["log", "cost-log", "perceptron", "hinge"])),
    click.option("--latent", type=click.Choice(["soft", "hard"]), help="Sum or maximize over unknown labels."),
    click.option("--optimizer", type=click.Choice(["adagrad", "sgd", "asgd", "lbfgs"])),
    click.option("--epochs", type=click.IntRange(min=1), help="Passes over the data, or L-BFGS iterations."),
    click.option("--learning-rate", type=click.FloatRange(min=0, min_open=True)),
    click.option("--l1", type=_AT_LEAST_ZERO, help="Weight of the L1 penalty, which makes the model sparse."),
    click.option("--l2", type=_AT_LEAST_ZERO, help="Weight of the L2 penalty."),
    click.option("--dropout", type=click.FloatRange(0, 1, max_open=True), help="Share of features left out of a step."),
    click.option("--batch-size", type=click.IntRange(min=1), help="Sentences per step."),
    click.option("--seed", type=click.IntRange(min=0)),
    click.option("--warm-start", metavar="MODEL", help="Go on from this model's weights and settings."),
    options.threads,
)
feature_options = stacked(
    click.option("--templates", metavar="FILE", help="Feature templates to use instead of the default, one a line."),
    click.option("--clusters", metavar="FILE", help="Word classes to use as features."),
)
votes = click.option(
    "--votes", is_flag=True, help="The files label the same text. Learn how reliable each is, and report it."
)
job_options = stacked(
    click.option("--stream", is_flag=True, help="Read DATA anew for each epoch instead of holding it in memory."),
    jobs.scheduler,
    jobs.resumable,
)


def fit(model: Any, data: Sequence[str], dev: str | None, stream: bool, **reading: Any) -> Any:
    from lingstruct.models.streaming import fit_stream

    if not stream:
        return model.fit(read_data(data, **reading), dev=None if dev is None else read_data([dev], **reading))
    if isinstance(model, encoders.WithEncoder):
        raise click.UsageError("--stream would encode the data anew for each epoch; leave it out")
    if dev is not None:
        raise click.UsageError("--stream cannot stop early; leave out --dev")
    return fit_stream(model, data, **reading)


def fit_votes(model: Any, data: Sequence[str], dev: str | None, stream: bool, others: Any = (), **reading: Any) -> Any:
    """Trains on the votes of the files, and of the `others` by name."""
    from lingstruct import InputError, Votes, read

    if stream:
        raise click.UsageError("--votes needs the data in memory; leave out --stream")
    if len(set(data)) < len(data) or len(data) + len(others) < 2:
        raise click.UsageError("--votes needs two or more different files that label the same text")
    corpora, [layer] = {path: read(path, **reading) for path in data}, model.writes
    voters = {path: corpus for path, corpus in corpora.items() if corpus.has(layer)}
    # Beside other voters, one file may be just the text.
    if (silent := [path for path in data if path not in voters]) and not (others and len(data) == 1):
        raise InputError(f"has no {layer} to vote with; check --format", silent[0])
    held_out = None if dev is None else read(dev, **reading)
    return model.fit(corpora[data[0]], Votes(voters | dict(others)), dev=held_out)


def read_data(paths: Sequence[str], **reading: Any) -> "Corpus":
    from lingstruct.corpus import Corpus
    from lingstruct.formats import read

    return Corpus.concatenate([read(path, **reading) for path in paths])


def configured(model_class: type[AnyModel], stage: str, settings: dict[str, Any], encoding: str | None) -> Any:
    """A model with the settings that were given, as `WithEncoder` if it has one.

    A warm start from a pipeline takes its `stage`.
    """
    from lingstruct.encoder.heads import head
    from lingstruct.errors import InputError
    from lingstruct.pipeline import load
    from lingstruct.resources.clusters import Clusters
    from lingstruct.runtime.files import read_lines
    from lingstruct.runtime.workers import worker_threads

    choice = encoders.Choice.take(settings)
    loaded = None if settings.get("warm_start") is None else load(settings["warm_start"])
    encoder = choice.for_model(loaded, settings.get("n_threads"))
    if worker_threads() and settings.get("optimizer") != "lbfgs" and not encoder:
        raise click.UsageError("only batch gradients gain from a scheduler; add --optimizer lbfgs")
    given = {name: value for name, value in settings.items() if value is not None}
    if "templates" in given:
        lines = (line.partition("#")[0].strip() for line in read_lines(given["templates"], encoding))
        given["templates"] = list(filter(None, lines))
    if "clusters" in given:
        given["clusters"] = Clusters.read(given["clusters"], encoding=encoding)
    if unknown := sorted(given.keys() - model_class().get_params().keys()):
        raise click.UsageError(f"the {model_class.kind} has no setting {unknown[0].replace('_', '-')}")
    if (path := given.pop("warm_start", None)) is None:
        return encoders.WithEncoder(encoder, stage, head(model_class, **given)) if encoder else model_class(**given)
    if fixed := sorted(given.keys() & {"templates", "clusters", "order", "delexicalized", "polarity", "method"}):
        raise click.UsageError(f"--{fixed[0]} cannot change in a warm start")
    model = getattr(loaded, stage, loaded)
    if not isinstance(model, model_class):
        raise InputError(f"holds no {model_class.kind} to start from", path)
    model.set_params(warm_start=True, **given)
    return encoders.WithEncoder(encoder, stage, model) if encoder and "vectors" in model.reads else model
