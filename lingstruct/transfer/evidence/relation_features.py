"""What the relation network reads of each arc of a tree."""

import numpy as np

from lingstruct.arrays import Floats, Ints, equal_pairs
from lingstruct.corpus import Corpus
from lingstruct.corpus.tagsets import RELATIONS, UPOS
from lingstruct.transfer.anchors import confirmation
from lingstruct.transfer.evidence.network import Block, means_of_others, one_hot, sums
from lingstruct.transfer.projection import Projection, heads_of, universal_relations
from lingstruct.transfer.universal import UniversalParser

_DISTANCES = [-7, -4, -2, -1, 0, 1, 2, 3, 5, 8]
_MARKERS = ("ADP", "SCONJ", "CCONJ", "PART", "AUX")


def relation_features(projection: Projection, parsed: Corpus, universal: UniversalParser | None) -> list[Block]:
    """
    Args:
        parsed: the projection's target, with tags and heads.
    """
    source, words, heads = projection.source, np.arange(parsed.n_words), heads_of(parsed)
    tags = parsed.upos.indices(UPOS)
    sources, targets, links = projection.source_words, projection.target_words, projection.posteriors
    confirmed = links * confirmation(projection)
    of_sources = one_hot(universal_relations(source), len(RELATIONS))
    shares = 1 / projection.n_sources.clip(1).astype(np.float32)[parsed.sentence_of_word, None]
    projected, sure = (
        (sums(of_sources, targets, len(words), it, sources) * shares).clip(max=1) for it in (links, confirmed)
    )
    is_same = (source.upos.indices(UPOS)[sources] == tags[targets]) & (tags[targets] >= 0)
    same_tag = np.bincount(targets, links * is_same, len(words)) * shares[:, 0]
    linked = projected.sum(axis=1).clip(max=1)
    word = Block.of(one_hot(tags, len(UPOS)), linked, sure.sum(axis=1).clip(max=1), same_tag.clip(max=1))
    paths = (_paths(projection, confirmed, heads) * shares).clip(max=1)

    dependents = np.flatnonzero(heads >= 0)
    children = sums(one_hot(tags[dependents], len(UPOS)), heads[dependents], len(words)).clip(max=1)
    distances = one_hot(np.digitize(np.where(heads < 0, 0, words - heads), _DISTANCES), len(_DISTANCES) + 1)
    pooled = [means_of_others(projected, groups, linked + paths[:, 0]) for groups in _alike(parsed, heads)]
    chances = _chances(parsed, universal)
    logs = np.log1p(1000 * chances) / 4
    own = chances, logs, sure, projected, projected * paths[:, :1], paths, distances, children, *pooled
    return [*map(Block.of, own), word, word.at(heads)]


def _chances(parsed: Corpus, universal: UniversalParser | None) -> Floats:
    """(words, RELATIONS) by the universal parser, or all zero."""
    if universal is None:
        return np.zeros((parsed.n_words, len(RELATIONS)), np.float32)
    marginals, names = universal.relation_marginals(parsed)
    columns = np.array([RELATIONS.index(name) if name in RELATIONS else -1 for name in names], np.int64)
    return marginals @ one_hot(columns, len(RELATIONS))


def _paths(projection: Projection, confirmed: Floats, heads: Ints) -> Floats:
    """How the source words behind each arc's ends are related: as dependent and head, the reverse, and so on."""
    sources, targets, links = projection.source_words, projection.target_words, projection.posteriors
    sentences, above = projection.source.sentence_of_word[sources] << 32, np.append(heads_of(projection.source), -1)
    of_word, of_head = equal_pairs(sentences | heads[targets], sentences | targets)
    word, head = sources[of_word], sources[of_head]
    both = links[of_word] * links[of_head]
    kinds = [
        both * (above[word] == head),
        confirmed[of_word] * confirmed[of_head] * (above[word] == head),
        both * (word == above[head]),
        both * (above[above[word]] == head),
        both * ((above[word] == above[head]) & (above[word] >= 0)),
        both * (word == head),
    ]
    return sums(np.column_stack(kinds), targets[of_word], len(heads))


def _alike(parsed: Corpus, heads: Ints) -> list[Ints]:
    """Three groupings of arcs between the same tags that tend to share a relation: by word, ending and adposition."""
    words, tags = parsed.lowered, parsed.upos.indices(UPOS).astype(np.int64) + 1
    markers = np.flatnonzero((heads >= 0) & (parsed.upos.indices(_MARKERS) >= 0))
    marked, first = np.unique(heads[markers], return_index=True)
    marker = np.full(parsed.n_words, len(words.values))
    marker[marked] = words.ids[markers[first]]
    keys = words.ids, words.map(lambda word: word[-2:]).ids, 2 * marker + (np.arange(parsed.n_words) > heads)
    joined = tags << 8 | np.append(tags, 0)[heads]
    return [np.unique(joined << 32 | key, return_inverse=True)[1] for key in keys]
