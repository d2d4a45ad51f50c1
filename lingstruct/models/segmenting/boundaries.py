"""Where tokens and sentences begin, as a treebank has them."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lingstruct._ext import scan
from lingstruct.arrays import Ints
from lingstruct.corpus.slices import Slices
from lingstruct.models.segmenting.classifier import Examples, PlaceClassifier
from lingstruct.models.segmenting.gold import Gold
from lingstruct.runtime.storage import Stored
from lingstruct.runtime.threads import map_shards
from lingstruct.text.cuts import Cuts
from lingstruct.text.normalize import normalize

_N_LABELS = 3
_LEAST_ERROR_RATE = 1 / 300  # where the rules err more seldom, no classifier finds the errors
_FEWEST_ERRORS = 3
_LONGEST_SEQUENCE = 64
_PLACES_AT_ONCE = 4096  # their keys fit in the cache


@dataclass(frozen=True, eq=False)
class Boundaries:
    """The kinds of place at which the rules were wrong in training, and a classifier that runs only there."""

    signatures: Ints
    classifier: PlaceClassifier

    @classmethod
    def trained(cls, cuts: Cuts, gold: Gold, seed: int, n_threads: int | None) -> Self | None:
        """From the rules' cuts of the gold text. None if they need no correcting."""
        places = _places(cuts, np.ones(scan.N_SIGNATURES, np.uint8))
        wrong = places["label"] != gold.cuts.labels(places["byte"])
        errors, totals = (np.bincount(places["signature"], it, scan.N_SIGNATURES) for it in (wrong, None))
        doubtful = errors > _LEAST_ERROR_RATE * totals
        if not doubtful.any():
            return None
        places = _places(cuts, doubtful.view(np.uint8))
        keys = scan.place_features(cuts.text, cuts.starts, cuts.ends, places, False)
        # A few errors with nothing to set against them would overturn their whole kind, so they teach only their words.
        anecdotal = ((errors < _FEWEST_ERRORS) & (4 * errors > totals))[places["signature"]]
        keys[anecdotal, : scan.WORD_FEATURE] = 0
        examples, labels = Examples(keys, places["label"], _sequences(places)), gold.cuts.labels(places["byte"])
        classifier = PlaceClassifier.trained("segmenter", examples, labels, _N_LABELS, seed, n_threads)
        return cls(np.flatnonzero(doubtful).astype(np.uint16), classifier)

    def corrected(self, cuts: Cuts, lines: bool, n_threads: int | None) -> Cuts:
        places = _places(cuts, self._doubtful)
        if not len(places):
            return cuts

        def scores(first: int) -> NDArray[np.floating]:
            part = places[first : first + _PLACES_AT_ONCE]
            keys = scan.place_features(cuts.text, cuts.starts, cuts.ends, part, lines)
            return self.classifier.scores(keys, part["label"])

        emissions = np.concatenate(list(map_shards(scores, range(0, len(places), _PLACES_AT_ONCE), n_threads)))
        labels = self.classifier.best(emissions, _sequences(places))
        if lines:
            labels = np.minimum(labels, scan.TOKEN)
        changed = np.flatnonzero(labels != places["label"])
        return cuts.relabelled(places["byte"][changed], labels[changed])

    @cached_property
    def _doubtful(self) -> NDArray[np.uint8]:
        return np.isin(np.arange(scan.N_SIGNATURES), self.signatures).view(np.uint8)

    def stored(self) -> Stored:
        stored = self.classifier.stored()
        stored.arrays["signatures"] = self.signatures
        return stored

    @classmethod
    def restored(cls, stored: Stored) -> Self:
        return cls(stored.arrays["signatures"], PlaceClassifier.restored(stored, _N_LABELS))


def divided_words(cuts: Cuts, gold: Gold) -> list[str]:
    """The plain words that the treebank mostly has as two tokens, as `Rules.divided` lists them."""
    words = Slices(cuts.text, cuts.starts, cuts.ends).column().map(lambda word: normalize.lower(normalize(word)))
    firsts, ends = np.searchsorted(gold.cuts.starts, [cuts.starts, cuts.ends])
    tokens, totals = Slices(cuts.text, gold.cuts.starts, gold.cuts.ends), Counter(words.tolist())
    twofold = np.flatnonzero((ends - firsts == 2) & cuts.has(scan.WORD) & words.test(str.isalpha))
    found = Counter(normalize.lower(normalize(f"{tokens[it]} {tokens[it + 1]}")) for it in firsts[twofold].tolist())
    return [it for it, count in found.items() if 2 * count > totals[it.replace(" ", "")] > 0 and it.count(" ") == 1]


def _places(cuts: Cuts, doubtful: NDArray[np.uint8]) -> NDArray[np.void]:
    return scan.find_places(cuts.text, cuts.starts, cuts.ends, cuts.marks, doubtful)


def _sequences(places: NDArray[np.void]) -> Ints:
    """The offsets of the runs of adjacent places. A long run is several, counted from its own start."""
    numbers = np.arange(len(places))
    since_start = numbers - np.maximum.accumulate(np.where(places["adjacent"], 0, numbers))
    return np.append(np.flatnonzero(since_start % _LONGEST_SEQUENCE == 0), len(places))
