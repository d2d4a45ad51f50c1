"""Finds names in a translation by their spelling, and tells them from other words by their case."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import regex

from lingstruct.alignment.spelling import romanized
from lingstruct.arrays import Bools, Floats, Ints, ranges
from lingstruct.corpus import Column, Corpus
from lingstruct.transfer.projection import Projection

_LEAST_LIKENESS = 0.7
_AFFIX_COST = 0.03  # for each pair of letters that only the translation has
_TRANSLITERATED = 0.9  # a likeness of consonants alone counts this much
_LEAST_CONSONANTS = 3
# Consonants that one script writes for another's.
_SOUNDS = str.maketrans("bfvgkqxdzj", "pppccccttc", "aeiouywh")
_SELDOM = 0.1

_OTHER_THAN_LETTERS, _REPEATED = re.compile("[^a-z0-9]"), re.compile(r"(.)(?=\1)")
_IS_LATIN = regex.compile(r"\p{Latin}").search
_HAS_CAPITAL = regex.compile(r"[\p{Lu}\p{Lt}]").search
_HAS_INNER_CAPITAL = regex.compile(r".\p{Lu}").search


def spelt_alike(projection: Projection, names: Ints) -> tuple[Ints, Ints]:
    """Those of the source words `names` that their translation spells much alike, and the words that do.

    The translation may add prefixes and endings, and may be in another script.
    """
    source, target = projection.source, projection.target
    sentences = projection.translation[source.sentence_of_word[names]]
    lengths = target.lengths[sentences]
    ours, theirs = np.repeat(names, lengths), ranges(target.offsets[sentences], lengths)
    first, second = source.lowered.take(ours).compact(), target.lowered.take(theirs).compact()
    letters = [Column(side.ids, list(map(_letters, side.values))) for side in (first, second)]
    likeness = _likeness(*letters)
    other_script = np.flatnonzero(first.test(_IS_LATIN) != second.test(_IS_LATIN))
    consonants = [side.take(other_script).compact().map(_consonants) for side in letters]
    long_enough = consonants[0].test(lambda word: len(word) >= _LEAST_CONSONANTS)
    by_sound = np.where(long_enough, _TRANSLITERATED * _likeness(*consonants), -np.inf)
    likeness[other_script] = np.maximum(likeness[other_script], by_sound)
    alike = likeness >= _LEAST_LIKENESS
    ours, theirs, likeness = ours[alike], theirs[alike], likeness[alike]
    # Of equally good words, the one that the aligner links is meant, or else the one at the likeliest place.
    places = [
        (it - side.offsets[side.sentence_of_word[it]]) / side.lengths[side.sentence_of_word[it]]
        for side, it in ((source, ours), (target, theirs))
    ]
    linked = np.isin(ours << 32 | theirs, projection.source_words.astype(np.int64) << 32 | projection.target_words)
    ranked = np.lexsort((abs(places[0] - places[1]) - linked, -likeness, ours))
    best = ranked[np.unique(ours[ranked], return_index=True)[1]]
    return ours[best], theirs[best]


def _letters(word: str) -> str:
    return _OTHER_THAN_LETTERS.sub("", romanized(unicodedata.normalize("NFD", word)))


def _consonants(letters: str) -> str:
    return _REPEATED.sub("", letters.translate(_SOUNDS))


def _likeness(first: Column[str], second: Column[str]) -> Floats:
    """The share of the first word's pairs of letters that the second has, less a little for those that it adds."""
    ours, theirs = (_letter_pairs(side.values).take(side.ids, axis=0) for side in (first, second))
    shared, own, other = (np.bitwise_count(it).sum(axis=1, dtype=np.float32) for it in (ours & theirs, ours, theirs))
    # One or two pairs are found anywhere by chance, so such a word must be all that there is.
    likeness: Floats = shared / own.clip(1) - np.where(own < 3, 1, _AFFIX_COST) * (other - shared)
    return likeness


def _letter_pairs(words: Sequence[str]) -> Ints:
    """(words, 8): a set of 512 bits for each."""
    codes = np.frombuffer(" ".join(words).encode(), np.uint8).astype(np.int64)
    owners, within = np.cumsum(codes == ord(" "))[1:], (codes[1:] != ord(" ")) & (codes[:-1] != ord(" "))
    bits = np.zeros((len(words), 512), bool)
    bits[owners[within], (codes[:-1] * 37 + codes[1:])[within] % 509] = True
    return np.packbits(bits, axis=1).view(np.uint64)


def capitalized(text: Corpus) -> Bools:
    """Whether each word has a capital, which may follow a prefix, as in `eThekwini`."""
    return text.normalized.test(_HAS_CAPITAL)


def capitalized_within(text: Corpus) -> Bools:
    """The same, but for capitals that only open a sentence."""
    within, firsts = capitalized(text), text.offsets[:-1][text.lengths > 0]
    within[firsts] = text.normalized.take(firsts).compact().test(_HAS_INNER_CAPITAL)
    return within


def is_common_word(text: Corpus) -> Bools:
    """Whether each word is also found in lower case."""
    types = text.lowered
    lowered = np.bincount(types.ids, text.normalized.test(str.islower), len(types.values))
    common: Bools = (lowered > 0.02 * types.counts())[types.ids]
    return common


def usual_cases(text: Corpus) -> dict[str, str]:
    """How each lower-cased word is written inside sentences, which tells a name from a sentence's first word."""
    types = text.lowered
    counts = (
        np.bincount(types.ids, flags, len(types.values)).tolist()
        for flags in (text.normalized.test(str.islower), capitalized_within(text))
    )
    return {
        word: "lower" if upper < _SELDOM * lower else "upper" if lower < _SELDOM * upper else "both"
        for word, lower, upper in zip(types.values, *counts, strict=True)
        if lower or upper
    }
