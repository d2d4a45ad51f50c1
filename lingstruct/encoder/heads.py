"""The models that read an encoder's vectors, with the settings that suit them."""

from copy import copy
from dataclasses import replace
from typing import Any, TypeVar, cast

from lingstruct.errors import InputError
from lingstruct.features.sources import TemplateSource
from lingstruct.learn.optimizer import grown
from lingstruct.models.model import Model
from lingstruct.models.parsing.graph_parser import GraphParser
from lingstruct.models.tagging.entities import EntityRecognizer
from lingstruct.models.tagging.features import FeatureClassifier
from lingstruct.models.tagging.tagger import Tagger

Head = TypeVar("Head", bound=Model)
Labeller = TypeVar("Labeller", Tagger, EntityRecognizer)

_SHARED: dict[str, Any] = {"hidden": 256, "epochs": 10, "batch_size": 16, "dropout": 0.3}

# Their templates read no words, so that they carry over to other languages.
_SETTINGS: dict[type, dict[str, Any]] = {
    Tagger: {"templates": ["bias", "category"], "order": 0},
    FeatureClassifier: {"templates": ["bias", "upos"]},
    GraphParser: {"templates": ["direction distance"], "hash_bits": 8, "projective": False, "min_risk": True},
    EntityRecognizer: {"templates": ["bias"], "edge_templates": []},
}


def head(kind: type[Head], **settings: Any) -> Head:
    """An untrained `Tagger`, `FeatureClassifier`, `GraphParser` or `EntityRecognizer` that reads the vectors."""
    if kind not in _SETTINGS:
        raise InputError(f"the {kind.kind} cannot read an encoder's vectors; the graph parser can")
    return kind(**_SHARED | _SETTINGS[kind] | settings)


def with_features_of(trained: Labeller, linear: Labeller) -> Labeller:
    """A copy of a head that keeps its network, and has the linear model's templates, untrained, in place of its own."""
    weights = {table: it for table, it in trained.chain_.weights.items() if table != "emissions"}
    sources = {**trained.chain_.sources, "emissions": TemplateSource(linear.templates_)}
    both = copy(trained).set_params(templates=linear.templates_, lexicons=linear.lexicons, clusters=linear.clusters)
    both.chain_ = replace(trained.chain_, sources=sources, lexicons=linear.chain_.lexicons, weights=weights)
    return both


def halfway(start: Head, trained: Head) -> Head:
    """The trained head with its weights moved halfway back to those from which it went on.

    It then keeps what it knew of words and constructions that its new text lacks (Wortsman et al. 2022).
    """
    mixed: Any = copy(trained)
    for name in vars(trained).keys() & {"chain_", "state_"}:
        before, after = getattr(start, name).weights, getattr(trained, name).weights
        before = grown(dict(before), {table: it.shape for table, it in after.items()})
        weights = {table: (before[table] + it) / 2 for table, it in after.items()}
        setattr(mixed, name, replace(getattr(trained, name), weights=weights))
    if isinstance(start, GraphParser) and start.labeller_ is not None:
        mixed.labeller_ = halfway(start.labeller_, mixed.labeller_)
    return cast(Head, mixed)
