"""Carries entities over to the translations of their sentences."""

import numpy as np

from lingstruct.arrays import any_per_piece, ranges
from lingstruct.corpus import Corpus
from lingstruct.corpus.spans import Spans
from lingstruct.transfer.projection import Projection

_LINK = 0.3


def project_entities(projection: Projection) -> Corpus:
    """The target sentences to which all source entities carry over, with unknown tags where a name may hide."""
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
    tags = Spans(starts[found], ends[found], spans.types.take(found)).tags(target.offsets)

    doubtful = ~lowered & tags.test({"O"}.__eq__) & target.normalized.test(lambda form: form[:1].isupper())
    doubtful[words] = False
    doubtful[target.offsets[:-1]] = False
    usable = ~any_per_piece(doubtful, target.offsets)
    usable[projection.translation[np.searchsorted(source.offsets, spans.starts[lost], "right") - 1]] = False
    return target.replace(entities=tags).select(np.flatnonzero(usable))
