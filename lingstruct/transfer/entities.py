"""Carries entities over to the translations of their sentences."""

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints, ranges
from lingstruct.corpus import Corpus
from lingstruct.corpus.spans import Spans
from lingstruct.learn.targets import Evidence
from lingstruct.transfer.evidence.network import one_hot, sums
from lingstruct.transfer.names import capitalized, capitalized_within, is_common_word, spelt_alike
from lingstruct.transfer.projection import SURE_LINK, Projection

_LINK = 0.3
_LONGEST_GAP = 2  # words within an entity that no word of its source is linked to
_CASED = 0.01  # a script has case if this share of its words have a capital

# Likelihoods, against 1 for what the projection says.
_OTHER_TYPE, _OTHER_EDGE, _NO_ENTITY, _UNSEEN_ENTITY = 0.005, 0.1, 0.003, 0.005
_SMOOTHING = 1.5  # imagined occurrences of a word in entities of each type, against one outside them
_UNMARKED = 0.3  # what an occurrence outside entities counts for, since the source model misses many


def project_entities(projection: Projection) -> Evidence:
    """The likelihood of each IOB2 tag at each word of `projection.target`. The first label is O.

    Entities follow the links, and the likeness of names' spellings. Where one seems to have been lost on the way, or
    missed by the source model, the words that might be it are left open.
    """
    text, sources = projection.target, Spans.from_tags(projection.source.entities, projection.source.offsets)
    spans, lost = carried_over(projection, sources)
    types = sources.types.compact().values
    inside = ranges(spans.starts, spans.ends - spans.starts)
    of_span = np.array([types.index(name) if name in types else -1 for name in spans.types.values], int)
    projected = np.zeros((text.n_words, len(types)), np.float32)
    projected[inside] = one_hot(np.repeat(of_span[spans.types.ids], spans.ends - spans.starts), len(types))
    marked = projected.any(axis=1)

    # A word's other occurrences say what it is too.
    words, has_capital = text.lowered, capitalized(text)
    alike, n_groups = 2 * words.ids + has_capital, 2 * len(words.values)
    votes = sums(projected, alike, n_groups)[alike]
    unmarked = np.bincount(alike, ~marked, n_groups)[alike]
    of_types = (votes + _SMOOTHING) / (_UNMARKED * unmarked + 1)[:, None]
    of_types *= np.where(_might_be_names(projection, lost), 1, _UNSEEN_ENTITY)[:, None]
    shares = votes[inside] / votes[inside].sum(axis=1, keepdims=True)
    of_types[inside] = (projected[inside] + 2 * shares) / 3 + _OTHER_TYPE

    begins, goes_on = of_types.copy(), of_types.copy()
    begins[np.setdiff1d(inside, spans.starts)] *= _OTHER_EDGE
    goes_on[spans.starts] *= _OTHER_EDGE
    likelihoods: Floats = np.column_stack([np.where(marked, _NO_ENTITY, 1), begins, goes_on])
    labels = ["O", *(f"{prefix}-{name}" if name else prefix for prefix in "BI" for name in types)]
    return Evidence(np.log(likelihoods / likelihoods.max(axis=1, keepdims=True)), labels)


def carried_over(projection: Projection, sources: Spans) -> tuple[Spans, Ints]:
    """The target's entities, and the target sentences to which one did not carry over."""
    text, sizes = projection.target, sources.ends - sources.starts
    names = ranges(sources.starts, sizes)
    span_of = np.full(projection.source.n_words, -1)
    span_of[names] = np.repeat(np.arange(len(sources)), sizes)
    # Spelling overrules the aligner, which has seen most names too seldom to know them.
    spelt, copies = spelt_alike(projection, names[~projection.source.normalized.test(str.islower)[names]])
    links = projection.posteriors > _LINK
    links &= ~np.isin(projection.source_words, spelt) & ~np.isin(projection.target_words, copies)
    spans = span_of[np.append(spelt, projection.source_words[links])]
    words = np.append(copies, projection.target_words[links])
    weights = np.append(np.full(len(spelt), 2.0), projection.posteriors[links])
    unlinked = np.setdiff1d(np.arange(len(sources)), spans)

    # Where a script has case, names begin and end in a capital: "French" is a name, but "francés" is not.
    fits = text.normalized.test(lambda form: any(map(str.isalnum, form)))
    if _has_case(text):
        fits &= ~text.normalized.test(str.islower)
    kept = np.flatnonzero((spans >= 0) & fits[words])
    kept = kept[np.lexsort((words[kept], spans[kept]))]
    spans, words, weights = spans[kept], words[kept], weights[kept]
    # Of each entity's runs of linked words, the best linked one stands for it.
    firsts = np.flatnonzero((np.diff(spans, prepend=-1) > 0) | (np.diff(words, prepend=0) > _LONGEST_GAP + 1))
    starts, ends = words[firsts], words[np.append(firsts, len(words))[1:] - 1] + 1
    ranked = np.argsort(-np.add.reduceat(weights, firsts), kind="stable")
    runs = ranked[np.unique(spans[firsts][ranked], return_index=True)[1]]
    runs = runs[np.lexsort((-ends[runs], starts[runs]))]
    runs = runs[starts[runs] >= np.append(0, np.maximum.accumulate(ends[runs]))[:-1]]
    lost = projection.translation[projection.source.sentence_of_word[sources.starts[unlinked]]]
    return Spans(starts[runs], ends[runs], sources.types.take(spans[firsts][runs])), lost


def _has_case(text: Corpus) -> bool:
    return bool(capitalized_within(text).mean() > _CASED)


def _might_be_names(projection: Projection, lost: Ints) -> Bools:
    text, sure = projection.target, projection.posteriors > SURE_LINK
    plain = ~capitalized_within(projection.source) & is_common_word(projection.source)
    explained = np.zeros(text.n_words, bool)
    explained[projection.target_words[sure & plain[projection.source_words]]] = True
    if _has_case(text):
        return (capitalized_within(text) | (capitalized(text) & ~is_common_word(text))) & ~explained
    in_names = np.zeros(text.n_words, bool)
    in_names[projection.target_words[sure & ~plain[projection.source_words]]] = True
    return (np.isin(text.sentence_of_word, lost) | in_names) & ~explained
