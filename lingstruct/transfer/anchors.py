"""The links that the whole bitext bears out, as opposed to those that rest on the words' places."""

import numpy as np

from lingstruct.arrays import Floats, Ints
from lingstruct.corpus import Column, Corpus
from lingstruct.transfer.projection import Projection, heads_of

_STEM = 5  # letters
_LEAST_LINKS, _LEAST_DICE = 2.5, 0.2  # for a pair of stems to count as translations


def confirmation(projection: Projection) -> Floats:
    """From 0 to 1, how far the links of other sentences bear out each link."""
    counts, dice = _associations(projection)
    others = (counts - projection.posteriors).clip(0)
    confirmed: Floats = others / (others + 1) * np.sqrt(dice.clip(max=1))
    return confirmed


def anchors(projection: Projection) -> Ints:
    """For each source word, the one word of its translation that the lexicon pairs it with, or else -1.

    Unlike links, anchors owe nothing to the words' places in the sentence at hand, so they show the word order.
    """
    source, target = projection.source, projection.target
    ours, theirs = _stems(source), _stems(target)
    counts, dice = _associations(projection)
    ranked = np.argsort(dice, kind="stable")
    ranked = ranked[(counts[ranked] > _LEAST_LINKS) & (dice[ranked] > _LEAST_DICE)]
    partner = np.full(len(ours.values), -1)
    partner[ours.ids[projection.source_words[ranked]]] = theirs.ids[projection.target_words[ranked]]

    occurrences, words, repeats = np.unique(
        target.sentence_of_word << 32 | theirs.ids, return_index=True, return_counts=True
    )
    wanted = projection.translation[source.sentence_of_word] << 32 | partner[ours.ids]
    places = np.searchsorted(occurrences, wanted).clip(max=len(occurrences) - 1)
    _, copies, own_repeats = np.unique(
        source.sentence_of_word << 32 | ours.ids, return_inverse=True, return_counts=True
    )
    found = (occurrences[places] == wanted) & (repeats[places] == 1) & (own_repeats[copies] == 1)
    return np.where(found, words[places], -1)


def anchored_arcs(projection: Projection) -> tuple[Ints, Ints]:
    """The source words that are anchored, as their heads are; and how far after its head each one's anchor is."""
    places, heads = np.append(anchors(projection), -1), heads_of(projection.source)
    words = np.flatnonzero((places[:-1] >= 0) & (places[heads] >= 0) & (places[:-1] != places[heads]))
    return words, places[words] - places[heads[words]]


def _stems(corpus: Corpus) -> Column[str]:
    return corpus.lowered.map(lambda word: word[:_STEM])


def _associations(projection: Projection) -> tuple[Floats, Floats]:
    """For each link, how often its two stems are linked in all, and the Dice coefficient of that count."""
    ours, theirs = _stems(projection.source), _stems(projection.target)
    firsts, seconds = ours.ids[projection.source_words], theirs.ids[projection.target_words]
    pairs = np.unique(firsts.astype(np.int64) << 32 | seconds, return_inverse=True)[1]
    counts = np.bincount(pairs, projection.posteriors).astype(float)[pairs]
    return counts, 2 * counts / (ours.counts()[firsts] + theirs.counts()[seconds])
