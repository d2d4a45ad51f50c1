"""How much a corpus leaves out of its features.

A file cannot say whether `_` means no features or unknown ones, nor whether a bundle is whole. But a word that
recurs with the same tag has much the same features each time, unless some were left out.
"""

from collections import Counter, defaultdict
from itertools import permutations
from typing import NamedTuple, Self

import numpy as np

from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.features import NO_FEATURES, is_partial, parse_bundle

# Of 38 treebanks of Universal Dependencies, only one has a rate above 0.03, and it does leave features out.
_LEAST_RATE = 0.08
_PRIOR_WORDS = 50  # that left nothing out, so that a few sentences are taken at their word
_MOST_BUNDLES = 30  # of one word; the rarer ones are not compared


class Omissions(NamedTuple):
    """The chance that a word's whole bundle is left out, and otherwise that each feature is."""

    bundles: float = 0.0
    features: float = 0.0

    @classmethod
    def estimate(cls, corpus: Corpus) -> Self:
        """From each pair of occurrences of a word: how often one lacks what the other has."""
        blanked = dropped = 0.0
        n_bundles = n_features = float(_PRIOR_WORDS)
        for counts in _bundles_by_word(corpus):
            others = counts.total() - 1
            bundles = [(parse_bundle(bundle), count) for bundle, count in counts.most_common(_MOST_BUNDLES)]
            for features, count in bundles:
                n_bundles += count * bool(features)
                n_features += len(features) * count * (count - 1) / others
            for (features, count), (other, other_count) in permutations(bundles, 2):
                weight = count * other_count / others
                if not other:
                    blanked += weight
                elif all(other.get(name, value) == value for name, value in features.items()):
                    n_features += weight * len(features)
                    dropped += weight * len(features.keys() - other.keys())
        return cls(*(rate if rate >= _LEAST_RATE else 0.0 for rate in (blanked / n_bundles, dropped / n_features)))

    def generous(self) -> Self:
        """Halfway to 1. A model then takes a feature for real if it is given half as often as these rates allow."""
        return type(self)(*((1 + rate) / 2 if rate else 0.0 for rate in self))

    def without_blanks(self, corpus: Corpus) -> Corpus:
        """For the tags that lack features no more often than bundles are left out, `_` becomes unknown."""
        if not self.bundles:
            return corpus
        blank, tags = corpus.feats.test(frozenset([NO_FEATURES]).__eq__), corpus.upos.ids
        shares = np.bincount(tags, blank) / np.bincount(tags, corpus.feats.known()).clip(1)
        ids = np.where(blank & (shares[tags] <= self.bundles), len(corpus.feats.values), corpus.feats.ids)
        return corpus.replace(feats=Labels.merged(ids, [*corpus.feats.values, frozenset()]))


def _bundles_by_word(corpus: Corpus) -> list[Counter[str]]:
    """For each word and tag that recur, the bundles that they are given."""
    whole = [min(it) if len(it) == 1 and not is_partial(min(it)) else None for it in corpus.feats.values]
    words: defaultdict[tuple[int, int], Counter[str]] = defaultdict(Counter)
    columns = corpus.normalized.ids.tolist(), corpus.upos.ids.tolist(), corpus.feats.ids.tolist()
    for (form, tag, feats), count in Counter(zip(*columns, strict=True)).items():
        if (bundle := whole[feats]) is not None:
            words[form, tag][bundle] += count
    return [counts for counts in words.values() if counts.total() > 1]
