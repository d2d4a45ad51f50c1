"""Morphological features. A label of the `feats` layer is a whole bundle, such as `Case=Nom|Number=Sing`."""

from collections.abc import Mapping

from lingstruct.corpus.column import Column, Labels

NO_FEATURES = "_"
# The last item of a bundle that is only partly given, as in `Case=Nom|*`: the word may have other features too.
OTHERS = "*"
# As the CoNLL 2018 shared task defines them.
UNIVERSAL_FEATURES = {
    *("Abbr", "Animacy", "Aspect", "Case", "Definite", "Degree", "Evident", "Foreign", "Gender", "Mood", "Number"),
    *("NumType", "Person", "Polarity", "Polite", "Poss", "PronType", "Reflex", "Tense", "VerbForm", "Voice"),
}


def parse_bundle(bundle: str) -> dict[str, str]:
    """Each feature's value. An item with no `=`, as older treebanks have, is a feature whose value is empty."""
    items = (item.partition("=") for item in bundle.split("|"))
    return {name.strip(): value.strip() for name, _, value in items if name.strip() not in ("", NO_FEATURES, OTHERS)}


def format_bundle(features: Mapping[str, str], partial: bool = False) -> str:
    """Features, and the values of each, in alphabetical order regardless of case, as CoNLL-U demands."""
    items = [
        f"{name}={','.join(sorted(value.split(','), key=str.lower))}" if value else name
        for name, value in features.items()
    ]
    items.sort(key=str.lower)
    if partial:
        items.append(OTHERS)
    return "|".join(items) or NO_FEATURES


def is_partial(bundle: str) -> bool:
    return OTHERS in map(str.strip, bundle.split("|"))


def sorted_bundle(bundle: str) -> str:
    return format_bundle(parse_bundle(bundle), is_partial(bundle))


def common_features(bundles: frozenset[str]) -> dict[str, str]:
    """The features that a word has whichever of these bundles is right."""
    first, *others = map(parse_bundle, bundles or [NO_FEATURES])
    return {name: value for name, value in first.items() if all(other.get(name) == value for other in others)}


def feature_column(feats: Labels, name: str) -> Column[str]:
    """Each word's value of one feature, or an empty string."""
    return feats.map(lambda bundles: common_features(bundles).get(name, ""))
