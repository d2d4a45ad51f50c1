"""The analyses that a model chooses among, and those of them that fit what is known of a word."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from lingstruct._ext.analyses import MAX_ATTRIBUTES, MAX_PARTS, Scorer
from lingstruct.arrays import Bools, Floats, Ints, offsets_of
from lingstruct.corpus import Column, Labels
from lingstruct.corpus.column import Shared
from lingstruct.corpus.features import NO_FEATURES, format_bundle, is_partial, parse_bundle
from lingstruct.models.morphology.omissions import Omissions

UNKNOWN: frozenset[str] = frozenset()
_LEFT_OUT = 0.7  # the chance of each feature that a partial bundle lacks; below 1, so that rare extras do not spread


class Analysis(NamedTuple):
    """`_` stands for a layer that the model does not have, and for no features."""

    upos: str
    xpos: str
    feats: str

    def parts(self) -> list[str]:
        values = (f"{name}={value}" for name, value in parse_bundle(self.feats).items())
        return [f"upos {self.upos}", *([f"xpos {self.xpos}"] if self.xpos != "_" else []), *values]


class Given(NamedTuple):
    """The labels that a word may have in each layer, or none if it may have any."""

    upos: frozenset[str] = UNKNOWN
    xpos: frozenset[str] = UNKNOWN
    feats: frozenset[str] = UNKNOWN

    def fits(self, analysis: Analysis) -> bool:
        if (self.upos and analysis.upos not in self.upos) or (self.xpos and analysis.xpos not in self.xpos):
            return False
        if not self.feats or analysis.feats in self.feats:
            return True
        features = parse_bundle(analysis.feats).items()
        return any(is_partial(bundle) and parse_bundle(bundle).items() <= features for bundle in self.feats)


def given_of(upos: Labels, xpos: Labels, feats: Labels) -> Column[Given]:
    keys = (upos.ids.astype(np.int64) * len(xpos.values) + xpos.ids) * len(feats.values) + feats.ids
    _, firsts, ids = np.unique(keys, return_index=True, return_inverse=True)
    return Column(ids.astype(np.int32), list(map(Given, *(it.take(firsts).tolist() for it in (upos, xpos, feats)))))


class Fit(NamedTuple):
    """Some analyses, each with the log-likelihood of what was given of a word."""

    members: Ints
    likelihoods: Floats


class Sets(NamedTuple):
    """Several `Fit`s end to end, as the kernel takes them."""

    offsets: Ints
    members: Ints
    likelihoods: Floats

    @classmethod
    def of(cls, fits: Sequence[Fit]) -> Self:
        members, likelihoods = zip(*fits, strict=True)
        return cls(offsets_of(np.array(list(map(len, members)))), np.concatenate(members), np.concatenate(likelihoods))


@dataclass(frozen=True, eq=False)
class Inventory:
    """Weights go by the numbers of analyses and parts, so both lists only ever grow at their ends.

    Attributes:
        parts: those that have weights of their own. A rare one has only the biases of its analyses.
    """

    analyses: Sequence[Analysis] = ()
    parts: Sequence[str] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return Inventory, (self.analyses, self.parts)

    def extended(self, given: Column[Given], has_xpos: bool) -> "Inventory":
        """With the analyses that are given whole, and for any other word at least one that fits it."""
        counts: Counter[Analysis] = Counter()
        vague = []
        for labels, count in zip(given.values, given.counts().tolist(), strict=True):
            whole = len(labels.upos) == 1 and len(labels.xpos) == has_xpos and len(labels.feats) == 1
            if whole and not is_partial(min(labels.feats)):
                counts[_first_analysis(labels)] += count
            else:
                vague += [labels._replace(feats=frozenset([bundle])) for bundle in labels.feats] or [labels]
        known = Inventory(list(dict.fromkeys([*self.analyses, *sorted(counts)])))
        added: list[Analysis] = []
        for labels in sorted(set(vague), key=_most_telling_first):
            if any(labels) and not known.fit(labels).members.size and not any(map(labels.fits, added)):
                added.append(_first_analysis(labels))
        part_counts: Counter[str] = Counter()
        for analysis, count in (counts + Counter(added)).items():
            part_counts.update(dict.fromkeys(analysis.parts(), count))
        common = sorted(part_counts, key=lambda part: (-part_counts[part], part))
        parts = dict.fromkeys([*self.parts, *common])
        return Inventory([*known.analyses, *added], list(parts)[:MAX_PARTS])

    def fit(self, given: Given, omissions: Omissions = Omissions()) -> Fit:  # noqa: B008 - it is immutable
        likelihoods = np.zeros(len(self.analyses), np.float32)
        if given.feats:
            by_bundle = np.max([self._bundle_likelihoods(bundle, omissions) for bundle in given.feats], axis=0)
            likelihoods = by_bundle[self.columns["feats"].ids].astype(np.float32)
        for layer, labels in ("upos", given.upos), ("xpos", given.xpos):
            if labels:
                likelihoods[~self.columns[layer].test(labels.__contains__)] = -np.inf
        members = np.flatnonzero(likelihoods > -np.inf).astype(np.int32)
        return Fit(members, likelihoods[members])

    def closest_fit(self, given: Given) -> Fit:
        """The analyses that fit as much of what is given as any does."""
        if (known := self._by_tag.get(given)) is not None:
            return known
        upos, xpos, feats = given
        choices = given, Given(upos, feats=feats), Given(upos, xpos), Given(upos), Given(feats=feats), Given()
        return next(fit for fit in map(self.fit, choices) if fit.members.size)

    def spaces(self, given: Column[Given]) -> tuple[Sets, Ints]:
        """Sets of analyses, and each word's: its `closest_fit`."""
        if (numbers := self._plain_numbers(given)) is not None:
            return self._plain_sets, numbers.take(given.ids)
        given = given.compact()
        return Sets.of(list(map(self.closest_fit, given.values))), given.ids.astype(np.int32, copy=False)

    def are_plain(self, given: Column[Given]) -> bool:
        """Whether each is nothing, or just a tag that some analysis has."""
        return self._plain_numbers(given) is not None

    def _plain_numbers(self, given: Column[Given]) -> Ints | None:
        return _places_among(self._plain_tags, given.derived(_lone_tags))

    @cached_property
    def has_tags(self) -> bool:
        return list(self.columns["upos"].values) != ["_"]

    @cached_property
    def scorer(self) -> Scorer:
        numbers = {part: number for number, part in enumerate(self.parts)}
        rows = [[numbers[part] for part in analysis.parts() if part in numbers] for analysis in self.analyses]
        parts = np.full((len(rows), max(map(len, rows)) or 1), MAX_PARTS, np.int16)
        for padded, row in zip(parts, rows, strict=True):
            padded[: len(row)] = row
        return Scorer(parts, self._values(), len(numbers))

    @cached_property
    def columns(self) -> dict[str, Column[str]]:
        """Each layer's label in each analysis."""
        return {layer: Column.of(it[place] for it in self.analyses) for place, layer in enumerate(Analysis._fields)}

    @cached_property
    def labels(self) -> dict[str, Labels]:
        """The same as layers, to take each word's analysis from."""
        return {
            layer: Labels(
                it.ids, Shared(UNKNOWN if (layer, name) == ("xpos", "_") else frozenset([name]) for name in it.values)
            )
            for layer, it in self.columns.items()
        }

    @cached_property
    def _by_tag(self) -> dict[Given, Fit]:
        givens = [Given(), *(Given(frozenset([tag])) for tag in self.columns["upos"].values)]
        return {given: self.fit(given) for given in givens}

    @cached_property
    def _plain_tags(self) -> tuple[str | None, ...]:
        return _lone_tags(self._by_tag)

    @cached_property
    def _plain_sets(self) -> Sets:
        return Sets.of(list(self._by_tag.values()))

    @cached_property
    def _bundles_with(self) -> dict[tuple[str, str], Bools]:
        """For each feature's value, which of the distinct bundles have it."""
        found: dict[tuple[str, str], Bools] = {}
        bundles = self.columns["feats"].values
        for number, bundle in enumerate(bundles):
            for value in parse_bundle(bundle).items():
                found.setdefault(value, np.zeros(len(bundles), bool))[number] = True
        return found

    @cached_property
    def _bundle_sizes(self) -> Ints:
        return np.array([len(parse_bundle(bundle)) for bundle in self.columns["feats"].values], np.int64)

    def _bundle_likelihoods(self, given: str, omissions: Omissions) -> Floats:
        features = parse_bundle(given)
        missing, holds = self._bundle_sizes - len(features), np.ones(len(self._bundle_sizes), bool)
        for value in features.items():
            holds &= self._bundles_with.get(value, False)
        chances = (_LEFT_OUT if is_partial(given) else omissions.features) ** missing.clip(0)
        if given == NO_FEATURES:
            chances = omissions.bundles + (1 - omissions.bundles) * chances
        return np.log(chances, out=np.full(len(chances), -np.inf), where=holds & (chances > 0))  # type: ignore[no-any-return]

    def _values(self) -> Ints:
        """(analyses, 1 + attributes): numbers for the tag and for each attribute's value, 0 where there is none."""
        bundles = [parse_bundle(analysis.feats) for analysis in self.analyses]
        attributes = list(dict.fromkeys(name for bundle in bundles for name in bundle))[:MAX_ATTRIBUTES]
        numbers: dict[tuple[str, str], int] = {}
        values = np.zeros((len(bundles), 1 + len(attributes)), np.int32)
        values[:, 0] = self.columns["upos"].ids
        for row, bundle in zip(values, bundles, strict=True):
            for place, name in enumerate(attributes, 1):
                if name in bundle:
                    row[place] = numbers.setdefault((name, bundle[name]), len(numbers) + 1)
        return values


def _lone_tags(givens: Iterable[Given]) -> tuple[str | None, ...]:
    """The tag, or an empty string for nothing; None where there is more."""
    return tuple(None if it.xpos or it.feats or len(it.upos) > 1 else "".join(it.upos) for it in givens)


@lru_cache(16)
def _places_among(known: tuple[str | None, ...], tags: tuple[str | None, ...]) -> Ints | None:
    return np.array(list(map(known.index, tags)), np.int32) if set(known).issuperset(tags) else None


def _first_analysis(given: Given) -> Analysis:
    upos, xpos, feats = (min(labels, default="_") for labels in given)
    return Analysis(upos, xpos, format_bundle(parse_bundle(feats)))


def _most_telling_first(given: Given) -> tuple[object, ...]:
    n_features = sum(len(parse_bundle(bundle)) for bundle in given.feats)
    return len(given.upos) != 1, len(given.xpos) != 1, -n_features, list(map(sorted, given))
