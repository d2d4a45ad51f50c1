"""Carries entities over to the translations of their sentences."""

import numpy as np

from lingstruct.arrays import Bools, any_per_piece, ranges
from lingstruct.corpus import Column, Corpus
from lingstruct.corpus.spans import Spans
from lingstruct.transfer.projection import Projection

_LINK = 0.3
_SELDOM = 0.1


def project_entities(projection: Projection) -> Corpus:
    """The target sentences to which all source entities carry over, and in which no other name seems to hide."""
    source, target = projection.source, projection.target
    spans, sure = Spans.from_tags(source.entities, source.offsets), projection.posteriors > _LINK
    span_of = np.full(source.n_words, -1)
    span_of[ranges(spans.starts, spans.ends - spans.starts)] = np.repeat(
        np.arange(len(spans)), spans.ends - spans.starts
    )
    linked_spans, words = span_of[projection.source_words[sure]], projection.target_words[sure]
    # Where a script has case, names begin and end in a capital: "French" is a name, but "francés" is not.
    lowered = target.normalized.test(lambda form: form.islower() or not any(map(str.isalnum, form)))
    within = (linked_spans >= 0) & ~lowered[words]
    starts, ends = np.full(len(spans), target.n_words), np.zeros(len(spans), np.int64)
    np.minimum.at(starts, linked_spans[within], words[within])
    np.maximum.at(ends, linked_spans[within], words[within] + 1)
    lost = ends - starts > 2 * (spans.ends - spans.starts) + 1
    lost |= np.bincount(linked_spans[linked_spans >= 0], minlength=len(spans)) == 0

    found = np.flatnonzero((ends > 0) & ~lost)
    found = found[np.lexsort((-ends[found], starts[found]))]
    found = found[starts[found] >= np.append(0, np.maximum.accumulate(ends[found])[:-1])]
    tags = _with_usual_types(Spans(starts[found], ends[found], spans.types.take(found)), target).tags(target.offsets)

    capitalized, outside = _capitalized_within(target), tags.test({"O"}.__eq__)
    doubtful = capitalized & outside
    doubtful[words] = False
    # Where capitals mark names, and not every noun, an untagged one was probably missed by the source model.
    names = capitalized & ~is_common_word(target)
    if 2 * np.sum(names & outside) < np.sum(names):
        doubtful |= names & outside
    usable = ~any_per_piece(doubtful, target.offsets)
    usable[projection.translation[np.searchsorted(source.offsets, spans.starts[lost], "right") - 1]] = False
    return target.replace(entities=tags).select(np.flatnonzero(usable))


def usual_cases(text: Corpus) -> dict[str, str]:
    """How each lower-cased word is written inside sentences, which tells a name from a sentence's first word."""
    types = text.lowered
    counts = (
        np.bincount(types.ids, flags, len(types.values)).tolist()
        for flags in (text.normalized.test(str.islower), _capitalized_within(text))
    )
    return {
        word: "lower" if upper < _SELDOM * lower else "upper" if lower < _SELDOM * upper else "both"
        for word, lower, upper in zip(types.values, *counts, strict=True)
        if lower or upper
    }


def is_common_word(corpus: Corpus) -> Bools:
    """Whether each word is also found in lower case."""
    types = corpus.lowered
    lowered = np.bincount(types.ids, corpus.normalized.test(str.islower), len(types.values))
    common: Bools = (lowered > 0.02 * types.counts())[types.ids]
    return common


def _capitalized_within(text: Corpus) -> Bools:
    capitalized = text.normalized.test(lambda form: form[:1].isupper())
    capitalized[text.offsets[:-1][text.lengths > 0]] = False
    return capitalized


def _with_usual_types(spans: Spans, text: Corpus) -> Spans:
    """Each name gets the type that most of its occurrences have."""
    bounds = zip(spans.starts.tolist(), spans.ends.tolist(), strict=True)
    names = Column.of(text.normalized.ids[start:end].tobytes() for start, end in bounds)
    votes = np.zeros((len(names.values), len(spans.types.values) + 1))
    np.add.at(votes, (names.ids, spans.types.ids), 1)
    return Spans(spans.starts, spans.ends, Column(votes.argmax(axis=1)[names.ids], spans.types.values))
