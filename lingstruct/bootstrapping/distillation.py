"""Trains the students of `bootstrap` anew, towards its teachers and the projection together."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from lingstruct.arrays import any_per_piece
from lingstruct.bootstrapping.inputs import Inputs
from lingstruct.bootstrapping.students import ANNOTATED_WEIGHT, epochs_for
from lingstruct.bootstrapping.teachers import (
    TASKS,
    Opinions,
    Weighted,
    agreement_with_dictionary,
    agreements,
    label_target,
    tree_targets,
    weights_for,
)
from lingstruct.bootstrapping.vocabulary import Vocabulary, common_words
from lingstruct.corpus import Corpus
from lingstruct.encoder.encoder import Encoder
from lingstruct.encoder.heads import Labeller, halfway, head, with_features_of
from lingstruct.errors import InputError
from lingstruct.learn.targets import Target
from lingstruct.models.model import Model
from lingstruct.models.morphology.lemmatizer import Lemmatizer
from lingstruct.models.morphology.morphologizer import Morphologizer
from lingstruct.models.parsing.graph_parser import GraphParser
from lingstruct.models.parsing.parser import MAX_WORDS
from lingstruct.models.tagging.entities import EntityRecognizer
from lingstruct.models.tagging.tagger import Tagger
from lingstruct.pipeline.pipeline import Pipeline
from lingstruct.runtime import progress
from lingstruct.transfer.adaptation import sample

_MOST_WORDS = 300_000  # an encoder takes minutes for these, and a student gains little from more
# Names look alike in all languages, so an encoder agrees on them even in one that it does not know. There, this much
# of its weight is left for a student that keeps it. A linear student would only learn to miss names.
_FOREIGN_ENTITIES = 0.5
_AFFIX_TEMPLATES = (
    *("category", "prefix5", "shape suffix2", "prefix2 suffix1"),
    *("suffix1[-1] suffix1", "suffix1 suffix1[1]", "suffix2[-1] suffix2", "suffix2 suffix2[1]"),
)
_CASE_TEMPLATES = ("case capital", "case[1] capital[1] capital", "case[-1] capital[-1] capital")


def distil(pipeline: Pipeline, given: Inputs, text: Corpus, vocabulary: Vocabulary) -> None:
    """Replaces each stage of the pipeline by a student, unless no teacher has any weight in its task.

    Args:
        pipeline: what was learnt without the teachers, if anything was. Its report gains their weights.
    """
    text = Corpus.from_forms(text.forms, text.offsets).replace(origins=text.origins)
    text = text.select(sample(text, _MOST_WORDS))
    is_checked = bool(pipeline.writes)
    teachers = [Opinions(it, (_quiet(it) if is_checked else it).annotate(text)) for it in given.teachers.values()]
    with progress.task("Weighing the teachers"):
        projected = Opinions(copy(pipeline), pipeline.annotate(text) if is_checked else text)
        if given.dictionary and not given.parallels:
            agreed = [agreement_with_dictionary(it.text, given.dictionary) for it in teachers]
        else:
            agreed = [agreements(it.text, projected.text) for it in teachers]
        weights = {layer: weights_for(layer, teachers, agreed) for layer in TASKS}
    is_foreign = [_is_foreign(*pair) for pair in zip(given.teachers.values(), teachers, strict=True)]
    if "entities" in pipeline.writes:
        kept = _FOREIGN_ENTITIES if given.encoder is not None else 0
        weights["entities"] = np.where(is_foreign, kept * np.array(weights["entities"]), weights["entities"]).tolist()
    weighted: dict[str, Weighted] = {}
    for layer, shares in weights.items():
        if any(shares):
            weighted[layer] = [(share, it) for share, it in zip(shares, teachers, strict=True) if share]
            if layer in pipeline.writes and sum(shares) < 1:
                weighted[layer].append((1 - sum(shares), projected))
    if weighted:
        _Students(pipeline, given, vocabulary, weighted, any(is_foreign)).train(text)
    if not pipeline.writes:
        raise InputError("the teacher found nothing to teach in this text")
    (pipeline.notes or {})["report"]["teachers"] = {
        name: {
            task: {"weight": round(weights[layer][number], 2), "agreement": _rounded(agreed[number].get(layer))}
            for layer, task in TASKS.items()
            if layer in teacher.writes
        }
        for number, (name, teacher) in enumerate(given.teachers.items())
    }


@dataclass
class _Students:
    """`is_foreign` says that the encoder does not know the language, so that its vectors alone will not do."""

    pipeline: Pipeline
    given: Inputs
    vocabulary: Vocabulary
    weighted: dict[str, Weighted]
    is_foreign: bool

    def train(self, text: Corpus) -> None:
        annotated = self.given.annotated
        if self.given.encoder is not None:
            self.pipeline.encoder = encoder = _quiet(self.given.encoder)
            text, annotated = encoder.annotate(text), encoder.annotate(annotated)
        if "upos" in self.weighted:
            tagger = self._taught(self._tagger(text), text, label_target("upos", self.weighted["upos"]))
            self.pipeline.tagger = _corrected(tagger, annotated, "upos").set_params(dictionary=self.given.word_tags)
        if (tagger := self.pipeline.tagger) is not None:
            text, annotated = tagger.annotate(text), tagger.annotate(annotated, keep={"upos"})
        # Features and lemmas come from the teacher of tags, if it outweighs the projection.
        _, best = max(self.weighted.get("upos", []), key=lambda it: it[0], default=(0, None))
        if best is not None and best.model in self.given.teachers.values():
            if "feats" in best.model.writes:
                self.pipeline.morphology = _corrected(self._morphology(best), annotated, "feats")
            if "lemmas" in best.model.writes:
                self.pipeline.lemmatizer = _lemmatizer(best.text, annotated)
        if "heads" in self.weighted:
            self.pipeline.parser = self._trained_parser(text, annotated)
        if any(it.text.entities.names() != ["O"] for _, it in self.weighted.get("entities", [])):
            recognizer = self._taught(self._recognizer(text), text, label_target("entities", self.weighted["entities"]))
            self.pipeline.entities = _corrected(recognizer, annotated, "entities")

    def _taught(self, student: Any, text: Corpus, target: Target, **more: Any) -> Any:
        trained = copy(student).fit(text, target, **more)
        return halfway(student, trained) if student.warm_start and not self.is_foreign else trained

    def _tagger(self, text: Corpus) -> Tagger:
        if self.given.encoder is not None:
            return self._labelling_head(Tagger, "upos", text, self.pipeline.tagger)
        features = self._features(Tagger, _AFFIX_TEMPLATES, {}, self.pipeline.tagger)
        return Tagger(**features, **self._linear(text, 4, 0.1, 0.3))

    def _trained_parser(self, text: Corpus, annotated: Corpus) -> GraphParser:
        if self.given.encoder is not None and not self.is_foreign:
            parser = self._head(GraphParser, "heads", text)
        else:
            morphology = self.pipeline.morphology
            parser = GraphParser(min_risk=True, morphology=morphology is not None, **self._linear(text, 3, 0.06, 0.1))
            if morphology is not None:
                text, annotated = morphology.annotate(text), morphology.annotate(annotated)
        arcs, relations = tree_targets(self.weighted["heads"], parser.projective, self.given.n_threads)
        corrected: GraphParser = _corrected(self._taught(parser, text, arcs, deprels=relations), annotated, "heads")
        return corrected

    def _recognizer(self, text: Corpus) -> EntityRecognizer:
        if self.given.encoder is not None:
            return self._labelling_head(EntityRecognizer, "entities", text, self.pipeline.entities)
        cases = {"case": self.vocabulary.cases}
        features = self._features(EntityRecognizer, _CASE_TEMPLATES, cases, self.pipeline.entities)
        return EntityRecognizer(**features, **self._linear(text, 4, 0.1, 0.4))

    def _features(self, kind: Any, more: Sequence[str], lexicons: dict[str, Any], earlier: Any) -> dict[str, Any]:
        """The settings of a linear student that also reads whatever the model that it replaces did."""
        templates = [*kind.TEMPLATES, *more, *(kind.CLUSTER_TEMPLATES if self.vocabulary.clusters else ())]
        if isinstance(earlier, kind):
            templates, lexicons = templates + list(earlier.templates_), lexicons | dict(earlier.lexicons or {})
        return {"templates": list(dict.fromkeys(templates)), "lexicons": lexicons or None}

    def _morphology(self, best: Opinions) -> Model:
        if (shared := self._shared_stage(best, "feats")) is not None and set(shared.writes) == {"feats"}:
            return shared
        examples = best.text.replace(xpos=None, vectors=None)
        return Morphologizer(epochs=epochs_for(examples, 2), n_threads=self.given.n_threads).fit(examples)

    def _linear(self, text: Corpus, epochs: int, learning_rate: float, dropout: float) -> dict[str, Any]:
        return {
            "epochs": epochs_for(text, epochs),
            "learning_rate": learning_rate,
            "dropout": dropout,
            "clusters": self.vocabulary.clusters,
            "n_threads": self.given.n_threads,
        }

    def _head(self, kind: Any, layer: str, text: Corpus) -> Any:
        """It goes on from a teacher's own, if one reads the same vectors."""
        for _, opinions in sorted(self.weighted[layer], key=lambda it: -it[0]):
            if isinstance(stage := self._shared_stage(opinions, layer), kind):
                return stage.set_params(warm_start=True, epochs=2, learning_rate=0.05)
        return head(kind, epochs=epochs_for(text, 4), n_threads=self.given.n_threads)

    def _labelling_head(self, kind: type[Labeller], layer: str, text: Corpus, earlier: Any) -> Labeller:
        made: Labeller = self._head(kind, layer, text)
        if self.is_foreign and made.warm_start and isinstance(earlier, kind):
            return with_features_of(made, earlier)
        return made

    def _shared_stage(self, opinions: Opinions, layer: str) -> Model | None:
        theirs, ours = getattr(opinions.model, "encoder", None), self.pipeline.encoder
        if theirs is None or ours is None or (theirs.fingerprint_, theirs.layers) != (ours.fingerprint_, ours.layers):
            return None
        stage: Model = copy(opinions.stage(layer)).set_params(n_threads=self.given.n_threads)
        return stage if "vectors" in stage.reads and set(stage.reads) <= {"vectors", "upos"} else None


def _lemmatizer(taught: Corpus, annotated: Corpus) -> Lemmatizer:
    """It keeps a list of the words that it was shown, so it is shown only common ones."""
    is_common = taught.lowered.test(common_words(taught).__contains__)
    lemmas = [lemma if common else None for lemma, common in zip(taught.lemmas.tolist(), is_common, strict=True)]
    parts = [taught.replace(lemmas=lemmas), *[annotated] * int(ANNOTATED_WEIGHT)]
    plain = [Corpus(it.forms, it.offsets, {"upos": it.upos, "lemmas": it.lemmas}) for it in parts]
    return Lemmatizer().fit(Corpus.concatenate(plain))


def _corrected(student: Any, annotated: Corpus, layer: str) -> Any:
    """The student, trained further on the sentences in which anything of its layer was annotated."""
    usable = any_per_piece(annotated.known(layer), annotated.offsets) & (annotated.lengths <= MAX_WORDS)
    if usable.any():
        epochs = 4 if layer == "heads" else 10
        student.set_params(warm_start=True, epochs=epochs, learning_rate=0.05)
        student.fit(annotated.select(np.flatnonzero(usable)))
    return student.set_params(warm_start=False)


def _is_foreign(teacher: Model, taught: Opinions) -> bool:
    familiarity = getattr(getattr(teacher, "encoder", None), "familiarity_", None)
    return familiarity is not None and familiarity.is_foreign(taught.text, taught.text.layer("vectors"))


def _quiet(model: Any) -> Any:
    """A copy that does not warn of a language unknown to its encoder: here the weights see to that."""
    model = copy(model)
    if isinstance(encoder := getattr(model, "encoder", model), Encoder):
        encoder.familiarity_ = None
    return model


def _rounded(share: float | None) -> float | None:
    return None if share is None else round(share, 2)
