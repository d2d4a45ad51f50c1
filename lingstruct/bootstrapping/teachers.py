"""Weighs models that read the new language themselves against what was learnt from its translations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lingstruct.arrays import Floats
from lingstruct.corpus import Corpus
from lingstruct.corpus.tagsets import UPOS
from lingstruct.evaluate import score
from lingstruct.learn.targets import Teacher, logs_of
from lingstruct.models.model import Model
from lingstruct.resources import TagDictionary
from lingstruct.structures import Tree

# The layers that a teacher can teach, and what the report calls them.
TASKS = {"upos": "tags", "heads": "trees", "entities": "entities"}

# Two models that know a language agree; one that does not agrees with nothing. So a teacher's weight rises with its
# agreement, along these lines. The tags tell the cases apart best, and set a limit for the trees.
_WEIGHT_BY_AGREEMENT = {
    "upos": ([0.42, 0.52, 0.7], [0, 0.3, 0.7]),
    "heads": ([0.25, 0.35, 0.5], [0, 0.4, 0.8]),
    "entities": ([0.2, 0.45, 0.7], [0, 0.5, 0.65]),
}
_TREES_BY_TAGS = [0.45, 0.62], [0, 1]

_LEAST_PROBABILITY = 1e-3  # no one model can forbid a label
_LEAST_ARC_PROBABILITY = 1e-5


@dataclass(frozen=True)
class Opinions:
    """A model, and the text as it has annotated it."""

    model: Model
    text: Corpus

    def stage(self, layer: str) -> Any:
        return self.model.stage_for(layer, self.text.select(np.zeros(0, np.int64)))[0]


Weighted = list[tuple[float, Opinions]]


def agreements(teacher: Corpus, projected: Corpus) -> dict[str, float]:
    """For each layer that both have: the share of words with the same tag or head, or entity F1."""
    words, found = teacher.forms.test(lambda form: any(map(str.isalpha, form))), {}
    if teacher.has("upos") and projected.has("upos") and words.any():
        names = projected.upos.names()
        found["upos"] = float(np.mean((teacher.upos.indices(names) == projected.upos.indices(names))[words]))
    if teacher.has("heads") and projected.has("heads") and words.any():
        found["heads"] = float(np.mean((teacher.heads == projected.heads)[words]))
    if teacher.has("entities") and projected.has("entities"):
        plain = Corpus.from_forms(teacher.forms, teacher.offsets)
        scores = score(plain.replace(entities=projected.entities), plain.replace(entities=teacher.entities))
        found["entities"] = scores["entities"].f1 / 100 if "entities" in scores else 0.0
    return found


def agreement_with_dictionary(teacher: Corpus, dictionary: TagDictionary) -> dict[str, float]:
    """The share of the listed words that got a listed tag. Models from a dictionary alone are too weak to judge by."""
    listed = dictionary.lookup(teacher).known()
    if not (teacher.has("upos") and listed.any()):
        return {}
    fits = teacher.upos.mask(UPOS) & dictionary.allowed(teacher, UPOS)
    return {"upos": float(fits[listed].any(axis=1).mean())}


def weights_for(layer: str, teachers: Sequence[Opinions], agreed: Sequence[dict[str, float]]) -> list[float]:
    """Each teacher's weight. What they leave of 1 is the weight of the projection."""
    merits = [
        _merit(layer, found) if layer in it.model.writes else 0.0 for it, found in zip(teachers, agreed, strict=True)
    ]
    return [merit * max(merits) / sum(merits) if merit else 0.0 for merit in merits]


def _merit(layer: str, agreed: dict[str, float]) -> float:
    merit = np.interp(agreed[layer], *_WEIGHT_BY_AGREEMENT[layer]) if layer in agreed else 1.0
    if layer == "heads" and "upos" in agreed:
        merit *= np.interp(agreed["upos"], *_TREES_BY_TAGS)
    return float(merit)


def label_target(layer: str, weighted: Weighted) -> Teacher:
    """Models miss entities more often than they invent them, so there no one's doubt outweighs another's find."""
    opinions: list[Any] = [(weight, *it.stage(layer).label_marginals(it.text)) for weight, it in weighted]
    return _pooled(opinions, geometric=layer != "entities")


def tree_targets(weighted: Weighted, projective: bool, n_threads: int | None) -> tuple[Teacher, Teacher | None]:
    """For the arcs, and for the relations of the best tree if any model names them."""
    lengths = weighted[0][1].text.lengths
    scores = sum(np.float32(weight) * _arc_scores(it) for weight, it in weighted)
    marginals = Tree(scores, lengths, projective=projective, n_threads=n_threads).marginals()
    heads = Tree(marginals, lengths, projective=projective, n_threads=n_threads).argmax().astype(np.int32)
    named = ((weight, *_relations(it.stage("deprels"), it.text.replace(heads=heads))) for weight, it in weighted)
    relations = [(weight, chances, names) for weight, chances, names in named if names]
    if len(relations) > 1:
        relations = [(weight, *_without_subtypes(chances, names)) for weight, chances, names in relations]
    return Teacher(marginals), _pooled(relations) if relations else None


def _relations(parser: Any, parsed: Corpus) -> tuple[Floats, list[str]]:
    """Their marginals in these trees. Only a graph parser has more to give than its best."""
    if not hasattr(parser, "labeller_"):
        best = parser.annotate(parsed, keep={"heads"}).deprels
        return best.mask(best.names()).astype(np.float32), best.names()
    return parser.labeller_.label_marginals(parsed) if parser.labeller_ else (np.zeros(0, np.float32), [])


def _arc_scores(opinions: Opinions) -> Floats:
    parser = opinions.stage("heads")
    if hasattr(parser, "arc_scores"):
        scores: Floats = parser.arc_scores(opinions.text)
        return scores
    return logs_of(parser.arc_marginals(opinions.text) + np.float32(_LEAST_ARC_PROBABILITY))


def _pooled(opinions: Sequence[tuple[float, Floats, list[str]]], geometric: bool = True) -> Teacher:
    """The weighted geometric or arithmetic mean of several (weight, marginals, labels)."""
    if len(opinions) == 1:
        return Teacher(*opinions[0][1:])
    labels = sorted({label for _, _, names in opinions for label in names})
    mean, total = np.zeros((len(opinions[0][1]), len(labels)), np.float32), sum(it[0] for it in opinions)
    for weight, marginals, names in opinions:
        chances = np.zeros_like(mean)
        chances[:, list(map(labels.index, names))] = marginals
        mean += np.float32(weight / total) * (np.log(chances + _LEAST_PROBABILITY) if geometric else chances)
    chances = np.exp(mean) if geometric else mean
    return Teacher(chances / chances.sum(axis=1, keepdims=True), labels)


def _without_subtypes(chances: Floats, names: list[str]) -> tuple[Floats, list[str]]:
    plain, columns = np.unique([name.partition(":")[0] for name in names], return_inverse=True)
    return chances @ np.eye(len(plain), dtype=np.float32)[columns], plain.tolist()
