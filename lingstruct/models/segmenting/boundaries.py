"""Where tokens and sentences begin, as a treebank has them."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from lingstruct._ext import scan
from lingstruct.arrays import Ints
from lingstruct.corpus.slices import Slices
from lingstruct.models.segmenting.classifier import Examples, PlaceClassifier
from lingstruct.runtime.storage import Stored, check_strings
from lingstruct.text.characters import define_characters, is_unspaced
from lingstruct.text.cuts import Cuts
from lingstruct.text.normalize import normalize

if TYPE_CHECKING:
    from lingstruct.models.segmenting.gold import Gold

_N_LABELS = 3
_LEAST_ERROR_RATE = 1 / 150  # where the rules err more seldom, no classifier finds the errors
_FEWEST_ERRORS = 3
_L1 = 0.1  # keeps a quarter of the features, as accurately, so that their table fits in the cache


@dataclass(frozen=True, eq=False)
class Boundaries:
    """The kinds of place at which the rules were wrong in training, and a classifier that runs only there.

    Attributes:
        words: the treebank's recurring tokens in scripts without spaces, where a known word best shows its edges.
    """

    signatures: Ints
    words: list[str]
    classifier: PlaceClassifier

    @classmethod
    def trained(cls, cuts: Cuts, gold: "Gold", seed: int, n_threads: int | None) -> Self | None:
        """From the rules' cuts of the gold text. None if they need no correcting."""
        places = _places(cuts, np.ones(scan.N_SIGNATURES, np.uint8))
        wrong = places["label"] != gold.cuts.labels(places["byte"])
        errors, totals = (np.bincount(places["signature"], it, scan.N_SIGNATURES) for it in (wrong, None))
        doubtful = errors > _LEAST_ERROR_RATE * totals
        if not doubtful.any():
            return None
        places = _places(cuts, doubtful.view(np.uint8))
        tokens = Slices(cuts.text, gold.cuts.starts, gold.cuts.ends).column()
        unspaced = tokens.take(np.flatnonzero(tokens.test(is_unspaced)))
        # A word that occurs once would be unknown but for that occurrence, as some will be in new text.
        words = [it for it, count in zip(unspaced.values, unspaced.counts().tolist(), strict=True) if count > 1]
        words = words if len(unspaced) > _LEAST_ERROR_RATE * len(tokens) else []
        keys = scan.place_features(cuts.text, cuts.starts, cuts.ends, places, _known_words(cuts, _lexicon(words)))
        # A few errors with nothing to set against them would overturn their whole kind, so they teach only their words.
        anecdotal = ((errors < _FEWEST_ERRORS) & (4 * errors > totals))[places["signature"]]
        keys[np.ix_(anecdotal, np.arange(keys.shape[1]) != scan.WORD_FEATURE)] = 0
        places["adjacent"][anecdotal | np.roll(anecdotal, 1)] = 0
        examples, labels = Examples(keys, places["label"], _sequences(places)), gold.cuts.labels(places["byte"])
        classifier = PlaceClassifier.trained("segmenter", examples, labels, _N_LABELS, seed, n_threads, _L1)
        return cls(np.flatnonzero(doubtful).astype(np.uint16), sorted(words), classifier)

    def corrected(self, cuts: Cuts, lines: bool) -> Cuts:
        known = _known_words(cuts, self._lexicon)
        tokens = cuts.text, cuts.starts, cuts.ends, cuts.marks
        return cuts.relabelled(*self.classifier.kernel.corrections(*tokens, self._doubtful, known, lines))

    @cached_property
    def _doubtful(self) -> NDArray[np.uint8]:
        doubtful = np.zeros(scan.N_SIGNATURES, np.uint8)
        doubtful[self.signatures.astype(np.uint16)] = 1
        return doubtful

    @cached_property
    def _lexicon(self) -> scan.Lexicon | None:
        return _lexicon(self.words)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Boundaries, (self.signatures, self.words, self.classifier)

    def stored(self) -> Stored:
        stored = self.classifier.stored()
        stored.arrays["signatures"], stored.facts["words"] = self.signatures, self.words
        return stored

    @classmethod
    def restored(cls, stored: Stored) -> Self:
        check_strings(stored.facts["words"])
        return cls(stored.arrays["signatures"], stored.facts["words"], PlaceClassifier.restored(stored, _N_LABELS))


def divided_words(cuts: Cuts, gold: "Gold") -> list[str]:
    """The plain words that the treebank mostly has as two tokens, as `Rules.divided` lists them."""
    words = Slices(cuts.text, cuts.starts, cuts.ends).column().map(lambda word: normalize.lower(normalize(word)))
    firsts, ends = np.searchsorted(gold.cuts.starts, [cuts.starts, cuts.ends])
    tokens, totals = Slices(cuts.text, gold.cuts.starts, gold.cuts.ends), Counter(words.tolist())
    twofold = np.flatnonzero((ends - firsts == 2) & cuts.has(scan.WORD) & words.test(str.isalpha))
    found = Counter(normalize.lower(normalize(f"{tokens[it]} {tokens[it + 1]}")) for it in firsts[twofold].tolist())
    return [
        it
        for it, count in found.items()
        if count >= _FEWEST_ERRORS and 2 * count > totals[it.replace(" ", "")] > 0 and it.count(" ") == 1
    ]


def _lexicon(words: list[str]) -> scan.Lexicon | None:
    if not words:
        return None
    define_characters("".join(words).encode())
    beginnings = {word[:size] for word in words for size in range(1, min(len(word), 32))}
    return scan.Lexicon([(it.encode(), scan.WHOLE) for it in words] + [(it.encode(), scan.BOUND) for it in beginnings])


def _known_words(cuts: Cuts, lexicon: scan.Lexicon | None) -> Ints | None:
    return None if lexicon is None else scan.known_words(cuts.text, lexicon)


def _places(cuts: Cuts, doubtful: NDArray[np.uint8]) -> NDArray[np.void]:
    return scan.find_places(cuts.text, cuts.starts, cuts.ends, cuts.marks, doubtful)


def _sequences(places: NDArray[np.void]) -> Ints:
    """The offsets of the runs of adjacent places. A long run is several, counted from its own start."""
    numbers = np.arange(len(places))
    since_start = numbers - np.maximum.accumulate(np.where(places["adjacent"], 0, numbers))
    return np.append(np.flatnonzero(since_start % scan.LONGEST_SEQUENCE == 0), len(places))
