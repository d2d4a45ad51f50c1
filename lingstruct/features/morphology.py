"""What parsers read of a word's morphology, besides the layers themselves.

A whole bundle of features is too rare to be joined with much else. `subtag` is the UPOS tag with the few features
that decide what a word can attach to, and `agreement` has those in which it may match its head.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from lingstruct.corpus import Column, Corpus
from lingstruct.corpus.features import common_features, format_bundle
from lingstruct.features.templates import parse

LAYERS = ("lemmas", "xpos", "feats")

_SUBTAG = ("Case", "Poss", "PronType", "VerbForm")
_AGREEMENT = ("Gender", "NounClass", "Number", "Number[psor]", "Person", "Person[psor]")
_LAYER_OF = {"subtag": "feats", "agreement": "feats"}


def morphology_columns(corpus: Corpus, templates: Sequence[str]) -> dict[str, Column[str]]:
    """The attributes above, if the templates read them."""
    if _attributes(tuple(templates)).isdisjoint(_LAYER_OF):
        return {}
    pairs = Column.paired(corpus.upos, corpus.feats)
    return {
        "subtag": Column(pairs.ids, [_subtag(*pair) for pair in pairs.values]),
        "agreement": Column(pairs.ids, [_part(bundles, _AGREEMENT) for _, bundles in pairs.values]),
    }


def layers_behind(templates: Iterable[str]) -> set[str]:
    """The attributes that the templates read, with `feats` in place of those that follow from it."""
    return {_LAYER_OF.get(name, name) for name in _attributes(tuple(templates))}


def within_layers(templates: Iterable[str], layers: Collection[str]) -> list[str]:
    """The templates that read no morphology but these layers."""
    return [template for template in templates if layers_behind([template]).intersection(LAYERS) <= set(layers)]


@lru_cache
def _attributes(templates: tuple[str, ...]) -> frozenset[str]:
    plain = (template.replace("(", "").replace(")", "") for template in templates)
    return frozenset(atom.attribute for template in plain for atom in parse(template))


@lru_cache(1 << 14)
def _subtag(tags: frozenset[str], bundles: frozenset[str]) -> str:
    return f"{'|'.join(sorted(tags)) or '_'}/{_part(bundles, _SUBTAG)}"


@lru_cache(1 << 14)
def _part(bundles: frozenset[str], names: tuple[str, ...]) -> str:
    return format_bundle({name: value for name, value in common_features(bundles).items() if name in names})
