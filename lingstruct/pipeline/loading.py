"""Opens model files and the built-in models."""

import errno
from importlib import import_module
from pathlib import Path
from typing import Literal, cast, overload

from lingstruct.errors import InputError
from lingstruct.models.model import Model, restore
from lingstruct.pipeline.pipeline import Pipeline
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.storage import Stored, read_model

_BUILT_IN = Path(__file__).parent / "pretrained"

# Importing a model's class lets files name it. A module declares the classes of its model's parts too.
_MODULES = {
    "aligner": "alignment.aligner",
    "arc-eager parser": "models.parsing.arc_eager",
    "encoder": "encoder.encoder",
    "ensemble parser": "models.parsing.ensemble",
    "entity recognizer": "models.tagging.entities",
    "evidence model": "transfer.evidence.model",
    "feature classifier": "models.tagging.features",
    "generative parser": "transfer.generative",
    "graph parser": "models.parsing.graph_parser",
    "hmm tagger": "models.tagging.hmm_tagger",
    "lemmatizer": "models.morphology.lemmatizer",
    "morphologizer": "models.morphology.morphologizer",
    "segmenter": "models.segmenting.segmenter",
    "sentence classifier": "encoder.classifier",
    "sentiment model": "models.sentiment",
    "tagger": "models.tagging.tagger",
    "universal parser": "transfer.universal",
}


def model_path(model: PathLike) -> PathLike:
    """The file of a model. The bare name of a built-in model means that one; `./en` is a file."""
    built_in = {path.stem: path for path in sorted(_BUILT_IN.glob("*.lstr"))}
    if model in built_in:
        return built_in[str(model)]
    if not Path(model).exists():
        raise FileNotFoundError(errno.ENOENT, f"No such file, nor a built-in model ({', '.join(built_in)})", str(model))
    return model


@overload
def load(model: Literal["en", "multilingual"], *, n_threads: int | None = None) -> Pipeline: ...


@overload
def load(model: PathLike, *, n_threads: int | None = None) -> Model: ...


def load(model: PathLike, *, n_threads: int | None = None) -> Model:
    """The model saved at this path, or the built-in one of this name. No code from the file is run."""
    path = model_path(model)
    # Any other file might be overwritten in place while its model is in use.
    stored = read_model(path, installed=Path(path).parent == _BUILT_IN)
    try:
        _import_classes(stored)
        return cast(Model, restore(stored, n_threads))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"cannot be used: {error}; upgrade lingstruct, or train the model again", model) from error


def _import_classes(stored: Stored) -> None:
    if stored.kind in _MODULES:
        import_module(f"lingstruct.{_MODULES[stored.kind]}")
    for part in stored.parts.values():
        _import_classes(part)
