"""A sentence's features: the set of those that the templates find at its words (section 6.3.2)."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from lingstruct.arrays import Bools, Ints, offsets_of, shards_of
from lingstruct.corpus import Column, Corpus
from lingstruct.corpus.reviews import NEG, NEU, POS, SENTIMENTS, Reviews
from lingstruct.features.attributes import Attributes, Lexicon
from lingstruct.features.index import FeatureIndex
from lingstruct.features.matrices import SparseMatrix
from lingstruct.features.templates import word_keys
from lingstruct.text.normalize import Normalization

ENGLISH_NEGATIONS = (
    *("not", "n't", "no", "never", "nothing", "none", "nobody", "nowhere", "neither", "nor", "without"),
    *("hardly", "barely", "scarcely", "cannot", "cant", "dont", "doesnt", "didnt", "isnt", "wasnt"),
    *("arent", "werent", "wont", "wouldnt", "couldnt", "shouldnt", "hasnt", "havent", "aint"),
)

NEGATION_REACH = 6  # words; a punctuation mark ends the scope sooner
MAX_FEATURES = 1 << 19

_CLAUSE_ENDS = frozenset(".,;:!?()…—–。，、；：！？،؛؟।")
_WORDS_IN_A_PIECE = 1 << 19  # look-ups run once for each word type of a piece
_WORDS_AT_ONCE = 4096


def pieces(reviews: Reviews) -> Iterator[tuple[Corpus, Ints]]:
    """The words of a few reviews at a time, and each of these reviews' number of sentences."""
    for run in shards_of(np.diff(reviews.word_offsets[reviews.offsets]), _WORDS_IN_A_PIECE):
        offsets = reviews.word_offsets[reviews.offsets[run[0]] : reviews.offsets[run[-1] + 1] + 1]
        words = reviews.words.take(slice(offsets[0], offsets[-1]))
        yield Corpus.from_forms(words, offsets - offsets[0]), reviews.lengths[run]


class Cues:
    """The negation words and the polar words of some sentences. `polarities` maps a word to POS or NEG."""

    def __init__(self, corpus: Corpus, negations: Collection[str], polarities: Lexicon):
        self.corpus = corpus
        self.lower = corpus.lowered
        self.negations = self.lower.test(frozenset(negations).__contains__)
        polarity = self.lower.map(polarities.get)
        self.positive, self.negative = (self._count(polarity.test({name}.__contains__)) for name in ("POS", "NEG"))

    def _count(self, flags: Bools) -> Ints:
        return np.diff(np.searchsorted(np.flatnonzero(flags), self.corpus.offsets))

    def negated(self) -> Bools:
        """Whether each word is in the scope of a negation word."""
        ends = np.append(self.lower.test(lambda word: word[0] in _CLAUSE_ENDS), True)
        ends[self.corpus.offsets] = True
        scope = np.zeros(self.corpus.n_words, bool)
        reached = np.flatnonzero(self.negations)
        for _ in range(NEGATION_REACH):
            reached = reached[~ends[reached + 1]] + 1
            scope[reached] = True
        return scope

    def vote_flip(self) -> Ints:
        """Algorithm 3: each sentence's majority of polar words, reversed by an odd number of negations."""
        votes = (self.positive - self.negative) * (1 - 2 * (self._count(self.negations) % 2))
        return np.select([votes > 0, votes < 0], [POS, NEG], NEU)

    def columns(self, review_lengths: Ints) -> dict[str, Column[Any]]:
        """The attributes that only this model's templates can read."""
        positive, negative = self.positive, self.negative
        votes = np.select(
            [positive > 2 * negative, positive > negative, negative > 2 * positive, negative > positive],
            [0, 1, 2, 3],
            4 + (positive == 0),
        )
        places = np.zeros(len(self.corpus), np.int32)
        bounds = offsets_of(review_lengths[review_lengths > 0])
        places[bounds[:-1]] += 1
        places[bounds[1:] - 1] += 2
        sizes = np.log2(np.clip(self.corpus.lengths, 1, 64)).astype(np.int32)
        return {
            "negated": Column(self.negated().astype(np.int8), [None, "yes"]),
            "votes": self._at_first_word(votes, ["++", "+", "--", "-", "tie", "none"]),
            "vote_flip": self._at_first_word(self.vote_flip(), SENTIMENTS),
            "place": self._at_first_word(places, ["inner", "first", "last", "only"]),
            "length": self._at_first_word(sizes, [str(1 << bits) for bits in range(7)]),
        }

    def _at_first_word(self, per_sentence: Ints, values: Sequence[str]) -> Column[Any]:
        ids = np.full(self.corpus.n_words, len(values), np.int32)
        worded = self.corpus.lengths > 0
        ids[self.corpus.offsets[:-1][worded]] = per_sentence[worded]
        return Column(ids, [*values, None])


def sentence_features(
    reviews: Reviews,
    templates: Sequence[str],
    lexicons: Mapping[str, Lexicon],
    negations: Collection[str],
    normalization: Normalization,
    index: FeatureIndex,
    training: bool,
) -> SparseMatrix:
    """A row of features for each sentence. In training, new features join the index."""
    rows, counts = [np.zeros(0, np.int32)], [np.zeros(0, np.int64)]
    for piece, review_lengths in pieces(reviews):
        corpus = piece.seen_through(normalization)
        columns = Cues(corpus, negations, lexicons.get("polarity", {})).columns(review_lengths)
        maker = word_keys(templates, Attributes(corpus, lexicons, columns))
        for sentences in shards_of(corpus.lengths, _WORDS_AT_ONCE):
            keys = maker.keys(sentences).ravel()
            fired = np.flatnonzero(keys)
            found = index.add(keys[fired]) if training else index.find(keys[fired])
            owners = np.repeat(np.arange(len(sentences)), corpus.lengths[sentences])[fired // len(templates)]
            pairs = np.sort((owners << 32 | found)[found >= 0])
            pairs = pairs[np.diff(pairs, prepend=-1) > 0]
            rows.append(pairs.astype(np.int32))
            counts.append(np.bincount(pairs >> 32, minlength=len(sentences)))
    return SparseMatrix(offsets_of(np.concatenate(counts)), np.concatenate(rows))


def without_rare(matrix: SparseMatrix, index: FeatureIndex, n_old: int) -> tuple[SparseMatrix, FeatureIndex]:
    """Keeps the first `n_old` features, and at most MAX_FEATURES of the rest: the most frequent."""
    if len(index) - n_old <= MAX_FEATURES:
        return matrix, index
    counts = np.bincount(matrix.rows, minlength=len(index))
    kept = counts > np.sort(counts[n_old:])[-MAX_FEATURES - 1]
    kept[:n_old] = True
    rows = np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, -1).astype(np.int32)[matrix.rows]
    return SparseMatrix(matrix.offsets, rows), FeatureIndex(index.keys[kept])
