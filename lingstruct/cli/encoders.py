"""The options that choose a pretrained transformer, and say where it runs."""

from collections.abc import Callable
from typing import Any, NamedTuple

import click

Command = Callable[..., Any]


def running(command: Command) -> Command:
    precisions = click.Choice(["auto", "float32", "bfloat16", "int8"])
    command = click.option(
        "--precision", type=precisions, help="Of a pretrained encoder.  [default: the quickest that the device has]"
    )(command)
    return click.option("--device", metavar="NAME", help="Where an encoder runs, such as cuda.  [default: cpu]")(
        command
    )


def for_use(command: Command) -> Command:
    help = "A folder or another name for the model's pretrained encoder."
    return click.option("--encoder", metavar="NAME", help=help)(running(command))


def for_training(command: Command) -> Command:
    help = "Learn from this pretrained encoder's vectors: a folder, or a name such as FacebookAI/xlm-roberta-base."
    return click.option("--encoder", metavar="NAME", help=help)(running(command))


class Choice(NamedTuple):
    """What those options say."""

    encoder: str | None
    device: str | None
    precision: str | None

    @classmethod
    def take(cls, options: dict[str, Any]) -> "Choice":
        return cls(*(options.pop(name, None) for name in cls._fields))

    def apply(self, model: Any) -> None:
        """To the transformers within a model."""
        from lingstruct.encoder.placing import place_transformers

        if not place_transformers(model, *self):
            for option, value in self._asdict().items():
                if value is not None and (option, value) not in (("device", "cpu"), ("precision", "auto")):
                    raise click.UsageError(f"--{option} applies only to a model with a pretrained encoder")

    def for_model(self, start: Any, n_threads: int | None) -> Any:
        """The Encoder of the model that training starts from, or else a new one if one is named; or None."""
        from lingstruct.encoder.encoder import Encoder

        if start is not None:
            self.apply(start)
            encoder = getattr(start, "encoder", None)
        else:
            encoder = None if self.encoder is None else Encoder(self.encoder)
            self.apply(encoder)
        return encoder and encoder.set_params(n_threads=n_threads)


class WithEncoder(NamedTuple):
    """A model that reads an encoder's vectors, to be trained as the model alone is."""

    encoder: Any
    stage: str
    model: Any

    @property
    def writes(self) -> Any:
        return self.model.writes

    def fit(self, data: Any, *target: Any, dev: Any = None) -> Any:
        """Returns a pipeline of the two. `data` is a corpus or a list of them."""
        from lingstruct.pipeline import Pipeline

        encode = self.encoder.annotate
        self.model.fit(
            list(map(encode, data)) if isinstance(data, list) else encode(data), *target, dev=dev and encode(dev)
        )
        self.encoder.familiarity_ = None
        return Pipeline({"encoder": self.encoder, self.stage: self.model})
