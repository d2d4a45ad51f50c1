"""Metrics over stretches of text: tokens, sentences and entities."""

import numpy as np

from lingstruct.arrays import Ints
from lingstruct.corpus import Column, Corpus
from lingstruct.corpus.spans import Spans
from lingstruct.evaluate.matching import Extents, Matching
from lingstruct.evaluate.metric import Items, Metric


def segmentation_metrics(gold: Corpus, predicted: Corpus, matching: Matching) -> dict[str, Metric]:
    def metric(ours: tuple[Ints, Ints], theirs: tuple[Ints, Ints]) -> Metric:
        """From the first and the last word of each stretch."""
        _, hits, _ = np.intersect1d(_keys(matching.gold, *ours), _keys(matching.predicted, *theirs), False, True)
        return Metric(Items.plain(gold.sentence_of_word[ours[0]]), Items.plain(matching.sentences[theirs[0]]), hits)

    return {
        "tokens": metric(_tokens(matching.gold), _tokens(matching.predicted)),
        "sentences": metric(_sentences(gold), _sentences(predicted)),
    }


def _tokens(extents: Extents) -> tuple[Ints, Ints]:
    firsts = np.flatnonzero(np.diff(extents.ends, prepend=0))
    return firsts, firsts


def _sentences(corpus: Corpus) -> tuple[Ints, Ints]:
    filled = np.flatnonzero(corpus.lengths)
    return corpus.offsets[filled], corpus.offsets[filled + 1] - 1


def _keys(extents: Extents, firsts: Ints, lasts: Ints) -> Ints:
    return extents.starts[firsts].astype(np.int64) << 32 | extents.ends[lasts]


def entity_metrics(gold: Corpus, predicted: Corpus, matching: Matching) -> dict[str, Metric]:
    gold_words, sentences, their_sentences = matching.words, gold.sentence_of_word, matching.sentences
    ours, theirs = (Spans.from_tags(corpus.entities, corpus.offsets) for corpus in (gold, predicted))
    firsts, lasts = gold_words[theirs.starts], gold_words[theirs.ends - 1]
    known = np.append(gold.entities.known(), True)  # -1, for no gold word, reads the last
    entity_at = np.full(gold.n_words + 1, -1)
    entity_at[ours.starts] = np.arange(len(ours))
    found = np.flatnonzero(entity_at[firsts] >= 0)
    found = found[ours.ends[entity_at[firsts[found]]] - 1 == lasts[found]]
    hits = entity_at[firsts[found]]
    same_type = np.array(ours.types.take(hits).tolist(), object) == np.array(theirs.types.take(found).tolist(), object)

    def metric(our_types: Column[str], their_types: Column[str], hits: Ints) -> Metric:
        gold_items = Items(sentences[ours.starts], our_types, np.ones(len(ours), bool))
        return Metric(
            gold_items,
            Items(their_sentences[theirs.starts], their_types, known[firsts] | known[lasts]),
            hits,
        )

    return {
        "entities": metric(ours.types, theirs.types, hits[same_type]),
        "untyped_entities": metric(ours.types.map(lambda _: "_"), theirs.types.map(lambda _: "_"), hits),
    }
