"""Models that run one after the other, each on what the earlier ones predicted."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from typing import Any, Self

from lingstruct.corpus import Corpus
from lingstruct.models.model import Model, restore
from lingstruct.models.segmenting.migration import of_format_1
from lingstruct.models.segmenting.segmenter import Segmenter
from lingstruct.pipeline.training import fit_stages
from lingstruct.runtime.storage import Stored

STANDARD_STAGES = ("segmenter", "encoder", "tagger", "morphology", "lemmatizer", "parser", "entities")
_SETTINGS = ("language", "notes", "n_threads")


class _StandardStage:
    """`pipeline.tagger` for `pipeline["tagger"]`, or None if there is no such stage."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, pipeline: "Pipeline | None", owner: type) -> Any:
        return self if pipeline is None else pipeline.stages.get(self.name)

    def __set__(self, pipeline: "Pipeline", stage: Model | None) -> None:
        pipeline.stages = _with_stage(pipeline.stages, self.name, stage)


class Pipeline(Model, Mapping[str, Model]):
    """An ordered mapping of names to stages. A stage is a model, which declares what it `reads` and `writes`.

    Args:
        stages: stages of any name, in the order in which they run.
        segmenter, encoder, tagger, morphology, lemmatizer, parser, entities: the standard stages, which run in this
            order. Each is an attribute too, and None if it is left out.
        language: a code such as `en`, as a hint for splitting raw text.
        notes: JSON values to keep with the model, such as its licence or how it was built.
        n_threads: for every stage, in place of its own setting.
    """

    kind = "pipeline"

    segmenter = _StandardStage()
    encoder = _StandardStage()
    tagger = _StandardStage()
    morphology = _StandardStage()
    lemmatizer = _StandardStage()
    parser = _StandardStage()
    entities = _StandardStage()

    def __init__(
        self,
        stages: Mapping[str, Model] | None = None,
        *,
        language: str | None = None,
        notes: dict[str, Any] | None = None,
        n_threads: int | None = None,
        **standard: Model | None,
    ):
        if unknown := standard.keys() - set(STANDARD_STAGES):
            raise TypeError(f"{min(unknown)} is no standard stage; give the stages as a dict, in their order")
        self.stages = {name: _checked(name, stage) for name, stage in (stages or {}).items()}
        for name, stage in standard.items():
            self.stages = _with_stage(self.stages, name, stage)
        self.language, self.notes, self.n_threads = language, notes, n_threads
        if self.__sklearn_is_fitted__():
            self._record_stages()

    def __getitem__(self, name: str) -> Model:
        return self.stages[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.stages)

    def __len__(self) -> int:
        return len(self.stages)

    # As other models, a pipeline equals only itself.
    __eq__, __hash__ = Model.__eq__, Model.__hash__

    def __repr__(self) -> str:
        return f"Pipeline({', '.join(f'{name}={type(stage).__name__}' for name, stage in self.items())})"

    def __copy__(self) -> Self:
        """The stages are copied too, so that training one pipeline leaves the other as it is."""
        twin = super().__copy__()
        twin.stages = {name: stage.__copy__() for name, stage in self.stages.items()}
        return twin

    def __sklearn_clone__(self) -> Self:
        from sklearn.base import clone  # only scikit-learn itself calls this

        settings = {name: getattr(self, name) for name in _SETTINGS}
        return type(self)({name: clone(stage) for name, stage in self.items()}, **settings)

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self.stages) and all(stage.__sklearn_is_fitted__() for stage in self.stages.values())

    @property
    def reads(self) -> tuple[str, ...]:
        """The layers that a stage reads and no earlier one writes."""
        needed: list[str] = []
        for stage in reversed(self.stages.values()):
            needed = [*stage.reads, *(layer for layer in needed if layer not in stage.writes)]
        return tuple(dict.fromkeys(needed))

    @property
    def writes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(layer for stage in self.values() for layer in stage.writes))

    def fit(
        self, corpus: Corpus | Sequence[Corpus], *, dev: Corpus | None = None, frozen: Collection[str] = ()
    ) -> Self:
        """Trains each stage for which the corpus has annotation, full or partial. If that fails, none changes.

        A pipeline without stages gets one for each kind of annotation: a segmenter, a tagger that knows XPOS and
        features, a lemmatizer, a parser and an entity recognizer. With only an `Encoder`, it gets those that read its
        vectors. A trained stage whose layers the corpus lacks stays.

        A stage learns from layers as faulty as those that it will meet: what it reads is predicted by
        cross-validation.

        Args:
            corpus: one, or several that may have different layers, such as a treebank and entities.
            dev: held-out data, on which stages stop early and keep their best weights.
            frozen: the names of trained stages that are to stay as they are.
        """
        from lingstruct.pipeline.defaults import with_missing_stages  # it imports every kind of model

        corpora: list[Any] = list(corpus) if isinstance(corpus, list | tuple) else [corpus]
        if not corpora or not all(isinstance(it, Corpus) for it in corpora) or not isinstance(dev, Corpus | None):
            raise TypeError("a pipeline is trained on a Corpus: see ls.read and Corpus.from_sentences")
        frozen = {frozen} if isinstance(frozen, str) else set(frozen)
        if unknown := frozen - self.stages.keys():
            raise ValueError(f"there is no stage {min(unknown)!r} to freeze")
        stages = self.stages
        if stages.keys() <= {"encoder"}:
            stages = with_missing_stages(stages, Corpus.concatenate(corpora), self.language)
        trained = {name: self._threaded(copy(stage)) for name, stage in stages.items()}
        fit_stages(trained, corpora, dev, frozen)
        self.stages = stages
        for name, stage in stages.items():
            state = vars(trained[name]) | {"n_threads": stage.n_threads}
            vars(stage).clear()
            vars(stage).update(state)
        if self.encoder is not None:
            self.encoder.familiarity_ = None  # the stages have now learnt this language, whatever the encoder knows
        self._record_stages()
        return self

    def segment(self, text: str) -> Corpus:
        return self.stages["segmenter"].segment(text) if "segmenter" in self.stages else super().segment(text)

    def stage_for(self, layer: str, corpus: Corpus) -> tuple[Model, Corpus]:
        super().stage_for(layer, corpus)
        *earlier, last = self._stages_behind(layer)
        for stage in earlier:
            corpus = self._threaded(stage).annotate(corpus)
        return self._threaded(last).stage_for(layer, corpus)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        settings = dict.fromkeys(STANDARD_STAGES) | self.stages | {name: getattr(self, name) for name in _SETTINGS}
        for name, stage in self.items() if deep else ():
            settings |= {f"{name}__{inner}": value for inner, value in stage.get_params().items()}
        return settings

    def set_params(self, **settings: Any) -> Self:
        for name in settings.keys() & self.stages.keys() - set(STANDARD_STAGES):
            self.stages = _with_stage(self.stages, name, settings.pop(name))
        return super().set_params(**settings)

    def stored(self) -> Stored:
        self.check_fitted()
        self._record_stages(add=True)  # they may have been trained or replaced on their own
        return super().stored()

    def check_fitted(self) -> None:
        for stage in self.stages.values():
            if not stage.__sklearn_is_fitted__():
                stage.check_fitted()
        if not self.stages:
            super().check_fitted()

    def _stages_behind(self, layer: str) -> list[Model]:
        """The last stage that writes the layer, after those whose predictions it depends on."""
        needed, found = {layer}, []
        for stage in reversed(self.stages.values()):
            if needed.intersection(stage.writes):
                needed = needed.difference(stage.writes).union(stage.reads)
                found.append(stage)
        return found[::-1]

    def _threaded(self, stage: Model) -> Model:
        if self.n_threads is None or self.n_threads == stage.n_threads:
            return stage
        return copy(stage).set_params(n_threads=self.n_threads)

    def _record_stages(self, add: bool = False) -> None:
        self.record([record for stage in self.values() for record in getattr(stage, "trained_on_", [])], add)

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        if "segmenter" not in self.stages and self.language:
            corpus = Segmenter(language=self.language).annotate(corpus)
        for stage in self.stages.values():
            corpus = self._threaded(stage).annotate(corpus, keep=keep)
        return corpus

    def _store(self, stored: Stored) -> None:
        stored.facts |= {"language": self.language, "notes": self.notes}
        stored.parts = {name: stage.stored() for name, stage in self.items()}

    def _restore(self, stored: Stored) -> None:
        self.language, self.notes = stored.facts["language"], stored.facts["notes"]
        self.stages = {name: _checked(name, restore(part, self.n_threads)) for name, part in stored.parts.items()}
        if stored.version == 1:
            self.segmenter = of_format_1(self.language, stored.facts.get("contractions", {}))


def _checked(name: str, stage: Model) -> Model:
    if not isinstance(name, str) or not name.isidentifier() or "__" in name or name in _SETTINGS:
        raise ValueError(f"{name!r} cannot name a stage; use one word, such as chunker")
    if not isinstance(stage, Model):
        raise TypeError(f"the stage {name} must be a model, such as Tagger(); got {stage!r:.60}")
    return stage


def _with_stage(stages: dict[str, Model], name: str, stage: Model | None) -> dict[str, Model]:
    """The stages with one replaced, removed, or added before the first standard stage that should follow it."""
    if stage is None:
        return {other: stages[other] for other in stages if other != name}
    if name in stages:
        return stages | {name: _checked(name, stage)}
    later = STANDARD_STAGES[STANDARD_STAGES.index(name) + 1 :]
    place = 0 if name == "segmenter" else next((i for i, it in enumerate(stages) if it in later), len(stages))
    items = list(stages.items())
    return dict([*items[:place], (name, _checked(name, stage)), *items[place:]])
