"""Online training on files that do not fit in memory."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from lingstruct.corpus import Corpus
from lingstruct.errors import InputError
from lingstruct.formats import read_stream
from lingstruct.models.learner import Learner
from lingstruct.models.model import restore
from lingstruct.runtime import progress
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.checkpoints import Stage
from lingstruct.runtime.storage import Stored

AnyLearner = TypeVar("AnyLearner", bound=Learner)

WORDS_AT_ONCE = 400_000


def fit_stream(model: AnyLearner, paths: Sequence[PathLike], **reading: Any) -> AnyLearner:
    """Trains a tagger, parser or entity recognizer by `partial_fit`, reading the files anew for each epoch.

    Sentences are shuffled only among their neighbours, so mix the domains in the files.
    `reading` holds the keywords of `read`.
    """
    if model.optimizer == "lbfgs" or not hasattr(model, "partial_fit"):
        raise InputError("streaming needs an online optimizer; use adagrad, sgd or asgd")
    if "-" in paths:
        raise InputError("streaming reads the data once for each epoch; give a file, not standard input")
    epochs, earlier = model.epochs or model._default_epochs, list(getattr(model, "trained_on_", []))
    stage, done, step = Stage("stream", model.kind, model._settings()._replace(n_threads=None)), 0, 0
    if saved := stage.load():
        done = saved.facts["steps"]
        vars(model).update(vars(restore(saved.parts["model"], model.n_threads)))
        for name, learner in _learners(model).items():
            learner._optimizer = learner._restored_optimizer(saved.parts[name])
    with progress.task(f"Training the {model.kind}", epochs) as advance:
        for _ in range(epochs):
            records = []
            for path in paths:
                records.append(record := dict[str, Any](file=Path(path).name, sentences=0, words=0))
                for corpus in _batches(read_stream(path, **reading)):
                    record["sentences"] += len(corpus)
                    record["words"] += corpus.n_words
                    if (step := step + 1) > done:
                        model.partial_fit(corpus)
                        stage.save(partial(_state, model, step))
            advance(1)
    if not step:
        raise InputError("the training data has no sentences to learn from")
    for learner in _learners(model).values():
        del learner._optimizer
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


def _learners(model: Learner) -> dict[str, Learner]:
    labeller = getattr(model, "labeller_", None)
    return {"optimizer": model} | ({"labeller's optimizer": labeller} if labeller else {})


def _state(model: Learner, steps: int) -> Stored:
    parts = {name: Stored("optimizer", *learner._optimizer.state()) for name, learner in _learners(model).items()}
    return Stored("stream", {"steps": steps}, parts={"model": model.stored(), **parts})
