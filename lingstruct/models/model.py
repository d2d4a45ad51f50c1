"""What every model offers: annotating a corpus, saving, and scikit-learn's protocol for settings."""

from collections.abc import Collection, Iterable, Iterator
from copy import copy
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, ClassVar, Self, overload

from lingstruct.arrays import Floats
from lingstruct.corpus import Corpus
from lingstruct.corpus.layers import LAYERS
from lingstruct.documents import Document
from lingstruct.documents.batch import Batch, joined
from lingstruct.documents.texts import documents
from lingstruct.errors import NotFittedError
from lingstruct.learn.optimizer import Optimizer
from lingstruct.learn.targets import Target
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.storage import Stored, in_key_order, quantized, write_model

_KINDS: "dict[str, type[Model]]" = {}


@dataclass(kw_only=True, eq=False, repr=False)
class Model:
    """Settings are a subclass's fields; what training finds is in attributes that end in an underscore.

    Args:
        n_threads: all cores by default. Results do not depend on it.

    Attributes:
        trained_on_: a record for each file behind the model, also those behind the models that taught it.
    """

    kind: ClassVar[str]  # the class's name in model files
    # As a stage: whether it can be trained only where the data has the layers that it writes, and whether it is to
    # learn from the right labels of what it reads instead of predicted ones.
    needs_labels: ClassVar[bool] = True
    learns_from_gold: ClassVar[bool] = False

    n_threads: int | None = None

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            _KINDS[cls.kind] = cls

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        return twin

    def __repr__(self) -> str:
        changed = [field.name for field in fields(self) if getattr(self, field.name) != field.default]
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r:.60}' for name in changed)})"

    @overload
    def __call__(self, texts: str) -> Document: ...  # type: ignore[overload-overlap]

    @overload
    def __call__(self, texts: Iterable[str]) -> list[Document]: ...

    def __call__(self, texts: str | Iterable[str]) -> Document | list[Document]:
        """A Document for a string; for a list, an iterator or a pandas column, a list with one for each text."""
        if not isinstance(texts, str):
            return list(self.pipe(texts))
        return Document(self.__copy__()._batch([texts]), 0)

    def pipe(self, texts: Iterable[str]) -> Iterator[Document]:
        """A Document for each text, a batch at a time, so that there may be more of them than memory holds."""
        self.check_fitted()
        # Confidences are worked out when they are asked for, and by then this model may have been trained again.
        return documents(texts, copy(self)._batch, self.n_threads)

    @property
    def reads(self) -> tuple[str, ...]:
        """The layers that the model's features use, besides the words."""
        return ()

    @property
    def writes(self) -> tuple[str, ...]:
        """The layers that `annotate` fills in."""
        return ()

    def stage_for(self, layer: str, corpus: Corpus) -> "tuple[Model, Corpus]":
        """The part of this model that predicts `layer`, and the corpus as that part needs it."""
        self.check_fitted()
        if layer not in self.writes:
            raise ValueError(f"this {self.kind} predicts {' and '.join(self.writes) or 'no layer'}, not {layer}")
        return self, corpus

    def annotate(self, corpus: Corpus, *, keep: Collection[str] = ()) -> Corpus:
        """The corpus with the layers that this model predicts filled in.

        In the layers named in `keep`, such as "upos" or "heads", what is given is held fixed.
        """
        self.check_fitted()
        if not isinstance(corpus, Corpus):
            raise TypeError("annotate takes a Corpus: see ls.read, Corpus.from_text and Corpus.from_sentences")
        kept = {keep} if isinstance(keep, str) else {*keep}
        if kept and (unknown := kept.difference(LAYERS, self.writes)):
            raise ValueError(f"cannot keep {', '.join(sorted(unknown))}; the layers are {', '.join(LAYERS)}")
        return self._annotate(corpus, kept)

    def confidence(self, annotated: Corpus, layer: str) -> Floats:
        """For each word of a corpus that the model has annotated, the probability of its label or head, or NaN."""
        from lingstruct.models.confidence import confidence  # it needs the parsers, which need this module

        return confidence(self, annotated, layer)

    def segment(self, text: str) -> Corpus:
        """The sentences and words that the model finds in raw text."""
        return Corpus.from_text(text, language=getattr(self, "language", None))

    def save(self, path: PathLike, *, quantize: bool = False) -> None:
        """Writes the model, atomically. With `quantize`, it writes `quantized()`."""
        write_model(in_key_order(quantized(self.stored()) if quantize else self.stored()), path)

    def quantized(self) -> Self:
        """A copy in which each weight takes one byte instead of four, in memory and in files."""
        model: Self = restore(in_key_order(quantized(self.stored())), self.n_threads)
        return model

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings. With `deep`, also those of the models among them, as in `tagger__order`."""
        settings = {field.name: getattr(self, field.name) for field in fields(self)}
        for name, part in list(settings.items()):
            if deep and isinstance(part, Model):
                settings |= {f"{name}__{inner}": value for inner, value in part.get_params().items()}
        return settings

    def set_params(self, **settings: Any) -> Self:
        """Changes settings, nested ones too. Those that shape the weights take effect at the next `fit`."""
        own = {name: value for name, value in settings.items() if "__" not in name}
        current = self.get_params(deep=False)
        if unknown := {name.partition("__")[0] for name in settings} - current.keys():
            raise ValueError(f"{type(self).__name__} has no setting {', '.join(sorted(unknown))}")
        for name in settings.keys() - own.keys():
            outer, _, inner = name.partition("__")
            if not isinstance(part := own.get(outer, current[outer]), Model):
                raise ValueError(f"cannot set {name}, since {outer} is {part!r:.60}")
            part.set_params(**{inner: settings[name]})
        for name, value in own.items():
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags  # only scikit-learn itself calls this

        return Tags(None, TargetTags(required=False), input_tags=InputTags(two_d_array=False))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "trained_on_")

    def stored(self) -> Stored:
        """The model as plain data, from which `restore` makes it again."""
        self.check_fitted()
        stored = Stored(self.kind, {"trained_on": self.trained_on_})
        self._store(stored)
        return stored

    def record(self, records: Iterable[dict[str, Any]], add: bool = False) -> None:
        """Notes what the model was trained on, which marks it as fitted. With `add`, earlier records stay."""
        earlier: list[dict[str, Any]] = getattr(self, "trained_on_", []) if add else []
        self.trained_on_ = list({repr(record): record for record in [*earlier, *records]}.values())

    def check_fitted(self) -> None:
        """Raises NotFittedError unless the model is trained."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not trained yet; call fit first")

    def take_optimizers(self) -> dict[str, Optimizer]:
        """Those that the last `partial_fit` left. The model forgets them, since a failed pass would spoil them."""
        optimizers: dict[str, Optimizer] = vars(self).pop("optimizers_", {})
        return optimizers

    def _batch(self, texts: list[str]) -> Batch:
        corpus = self.annotate(self.segment(joined(texts)))
        if "vectors" in corpus.layers:  # they would take a thousand times the memory of the text
            corpus = corpus.replace(vectors=None)
        return Batch.of(texts, corpus, partial(self.confidence, corpus))

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        raise NotImplementedError

    def _store(self, stored: Stored) -> None:
        raise NotImplementedError

    def _restore(self, stored: Stored) -> None:
        raise NotImplementedError


def restore(stored: Stored, n_threads: int | None = None) -> Any:
    """The model that `stored` describes. Only classes that have declared their `kind` can be named."""
    if stored.kind not in _KINDS:
        raise ValueError(f"it holds a model of the unknown kind {stored.kind!r}")
    model = _KINDS[stored.kind](n_threads=n_threads)
    model._restore(stored)
    model.record(stored.facts["trained_on"])
    return model


def origins(corpus: Corpus, target: object = None) -> list[dict[str, Any]]:
    """The records of where a corpus came from, and of the data behind the target that it was trained towards."""
    records = [dict(origin) for origin in corpus.origins] or [{"sentences": len(corpus), "words": corpus.n_words}]
    return records + target.origins() if isinstance(target, Target) else records
