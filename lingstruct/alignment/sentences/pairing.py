"""Aligns by length and spelling, learns a lexicon from the sure pairs, and aligns again (Moore 2002)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lingstruct.alignment.aligner import Aligner
from lingstruct.alignment.sentences.lengths import LengthModel
from lingstruct.alignment.sentences.lexicon import Lexicon
from lingstruct.alignment.sentences.matching import matched, shortlist
from lingstruct.alignment.sentences.paths import Path, by_length, by_words
from lingstruct.arrays import Floats, Ints, offsets_of
from lingstruct.corpus import Bitext, Corpus
from lingstruct.runtime.progress import task
from lingstruct.runtime.threads import map_shards

# Chosen on the open languages' NTREX.
_CANDIDATES = (4, 2, 1)  # for each document, in each round
_SURE, _LIKELY = 0.8, 0.5
_FEWEST_TO_LEARN_FROM, _MOST_TO_LEARN_FROM = 20, 8000


@dataclass(frozen=True, eq=False)
class Pairing:
    """Runs of sentences that translate each other. Sentences are counted through all documents of their side.

    Attributes:
        starts, ends: (pairs, 2) in the source and in the target.
        documents: the pairs of documents that they come from.
    """

    starts: Ints
    ends: Ints
    documents: list[tuple[int, int]]


def pair_sentences(source: Sequence[Corpus], target: Sequence[Corpus], n_threads: int | None = None) -> Pairing:
    """Each corpus is a document with at least one sentence."""
    sides = [
        Corpus.concatenate([Corpus.from_forms(document.forms, document.offsets) for document in side])
        for side in (source, target)
    ]
    search = _Search(sides, [offsets_of(np.array(list(map(len, side)))) for side in (source, target)], n_threads)
    lexicon = Lexicon.of_spellings(*sides)
    in_order = {(number, number) for number in range(min(len(source), len(target)))}
    with task("Aligning sentences", len(_CANDIDATES)) as advance:
        candidates = in_order | shortlist(lexicon.forward, search.bounds, _CANDIDATES[0])
        lengths, paths = max(
            ((model, search.paths(candidates, model, lexicon, {})) for model in LengthModel.guesses(*sides)),
            key=lambda found: sum(path.score for path in found[1].values()),
        )
        for count in _CANDIDATES[1:]:
            advance(1)
            sure = search.sure_pairs(paths)
            if len(sure) < _FEWEST_TO_LEARN_FROM:
                break
            lengths = lengths.refitted(Bitext(sides[0].select(sure[:, 0]), sides[1].select(sure[:, 1])))
            lexicon = Lexicon.learnt(sides[0], sides[1], sure, n_threads)
            paths = search.paths(
                paths.keys() | shortlist(lexicon.forward, search.bounds, count), lengths, lexicon, paths
            )
    return search.pairing(paths, _LIKELY)


Paths = dict[tuple[int, int], Path]


@dataclass(frozen=True)
class _Search:
    """All documents of both sides, and the first sentence of each."""

    sides: list[Corpus]
    bounds: list[Ints]
    n_threads: int | None

    def paths(self, candidates: set[tuple[int, int]], lengths: LengthModel, lexicon: Lexicon, earlier: Paths) -> Paths:
        """For those of the candidate pairs of documents that match."""
        runs: list[Floats] = [lengths.runs(side, number) for number, side in enumerate(self.sides)]
        places = [[slice(start, end + 1) for start, end in pairwise(side.tolist())] for side in self.bounds]

        def best(pair: tuple[int, int]) -> Path:
            source, target = places[0][pair[0]], places[1][pair[1]]
            guide = earlier[pair].cells if pair in earlier else by_length(runs[0][source], runs[1][target])
            return by_words(guide, runs, lexicon, source, target)

        pairs = sorted(candidates)
        found = dict(zip(pairs, map_shards(best, pairs, self.n_threads), strict=True))
        if len(places[0]) == len(places[1]) == 1:  # the user says that they match
            return found
        return {pair: found[pair] for pair in matched({pair: path.score for pair, path in found.items()})}

    def pairing(self, paths: Paths, least_confidence: float) -> Pairing:
        starts, ends = [np.zeros((0, 2), np.int64)], [np.zeros((0, 2), np.int64)]
        for (source, target), path in paths.items():
            cells = path.cells + np.array([self.bounds[0][source], self.bounds[1][target]])
            kept = path.confidences > least_confidence
            starts.append(cells[:-1][kept])
            ends.append(cells[1:][kept])
        return Pairing(np.concatenate(starts), np.concatenate(ends), list(paths))

    def sure_pairs(self, paths: Paths) -> Ints:
        """(pairs, 2) single sentences, from all over the text."""
        found = self.pairing(paths, _SURE)
        pairs: Ints = found.starts[(found.ends - found.starts == 1).all(axis=1)]
        pairs = pairs[:: len(pairs) // _MOST_TO_LEARN_FROM + 1]
        return pairs[Aligner.alignable(Bitext(self.sides[0].select(pairs[:, 0]), self.sides[1].select(pairs[:, 1])))]
