"""Online training on files that do not fit in memory."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from lingstruct.corpus import Corpus
from lingstruct.errors import InputError
from lingstruct.formats import read_stream
from lingstruct.learn.training import restored_optimizer, stored_optimizer
from lingstruct.models.model import Model, restore
from lingstruct.runtime import progress
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.checkpoints import Checkpoint
from lingstruct.runtime.digests import file_digest
from lingstruct.runtime.files import is_rereadable
from lingstruct.runtime.storage import Stored

AnyModel = TypeVar("AnyModel", bound=Model)

WORDS_AT_ONCE = 400_000


def fit_stream(model: AnyModel, paths: Sequence[PathLike], **reading: Any) -> AnyModel:
    """Trains a tagger, parser or entity recognizer by `partial_fit`, reading the files anew for each epoch.

    Sentences are shuffled only among their neighbours, so mix the domains in the files.
    `reading` holds the keywords of `read`.
    """
    learner: Any = model
    if not hasattr(model, "partial_fit") or learner.optimizer in ("lbfgs", "em"):
        raise InputError("streaming needs an online optimizer; use adagrad, sgd or asgd")
    for path in paths:
        if not is_rereadable(path):
            raise InputError("streaming reads the data once for each epoch; give a file, not a pipe", path)
    epochs, earlier = learner.trainer().epochs, list(getattr(model, "trained_on_", []))
    checkpoint, done, step = Checkpoint("stream", vars(model), reading, list(map(file_digest, paths))), 0, 0
    if saved := checkpoint.load():
        done = saved.facts["steps"]
        vars(model).update(vars(restore(saved.parts.pop("model"), model.n_threads)))
        learner.optimizers_ = {name: restored_optimizer(state) for name, state in saved.parts.items()}
    with progress.task(f"Training the {model.kind}", epochs) as advance:
        for _ in range(epochs):
            records = []
            for path in paths:
                records.append(record := dict[str, Any](file=Path(path).name, sentences=0, words=0))
                for corpus in _batches(read_stream(path, **reading)):
                    record["sentences"] += len(corpus)
                    record["words"] += corpus.n_words
                    if (step := step + 1) > done:
                        learner.partial_fit(corpus)
                        checkpoint.save(partial(_state, model, step))
            advance(1)
    if not step:
        raise InputError("the training data has no sentences to learn from")
    model.take_optimizers()
    model.record(earlier + records)
    return model


def _batches(stream: Iterator[Corpus]) -> Iterator[Corpus]:
    """Each call of `partial_fit` copies the model, so it should get many words."""
    held: list[Corpus] = []
    for corpus in stream:
        held.append(corpus.replace(source=None))
        if sum(part.n_words for part in held) >= WORDS_AT_ONCE:
            yield Corpus.concatenate(held)
            held = []
    if held:
        yield Corpus.concatenate(held)


def _state(model: Any, steps: int) -> Stored:
    parts = {name: stored_optimizer(optimizer) for name, optimizer in model.optimizers_.items()}
    return Stored("stream", {"steps": steps}, parts={"model": model.stored(), **parts})
