"""The sentences most worth correcting: those whose words and constructions hold the most errors of the whole text.

The sentences that a model is least sure of are odd ones, and alike. So each is valued by what it could teach about
the others, and what has been chosen once counts less from then on.
"""

import heapq

import numpy as np
from scipy.sparse import csr_array

from lingstruct.arrays import Floats, Ints, shards_of
from lingstruct.corpus import Corpus
from lingstruct.errors import InputError
from lingstruct.models.model import Model
from lingstruct.models.parsing.parser import MAX_WORDS
from lingstruct.runtime import progress

# Chosen on open languages.
_HIDDEN_ERRORS = 0.2  # for each word, besides those that the model expects
_LEFT_TO_LEARN = 0.6  # of a pattern's errors, after one more example of it
_SENTENCE_COST = 2  # in words

_SHARD_SIZE = 20_000  # words


def sentences_to_correct(model: Model, text: Corpus, count: int = 100) -> Ints:
    """Their numbers, the most useful first. Repeats, and sentences too long to train a parser on, are left out."""
    firsts: dict[tuple[str, ...], int] = {}
    for number, words in enumerate(text.split(text.normalized.tolist())):
        if 0 < len(words) <= MAX_WORDS:
            firsts.setdefault(tuple(words), number)
    numbers = np.array(list(firsts.values()), np.int64)
    if not len(numbers):
        return numbers
    distinct = text.select(numbers)
    annotated, errors = _expected_errors(model, Corpus.from_forms(distinct.forms, distinct.offsets))
    return numbers[_greedy(_patterns(annotated), errors, annotated.offsets, count)]


def _expected_errors(model: Model, text: Corpus) -> tuple[Corpus, Floats]:
    """The model's annotation, and how many of each word's tag and head it expects to be wrong."""
    if not {"upos", "heads"} & set(model.writes):
        raise InputError("the model predicts neither tags nor heads; use a tagger, a parser or a pipeline")
    shards, errors = [], []
    with progress.task("Measuring uncertainty", len(text)) as advance:
        for sentences in shards_of(text.lengths, _SHARD_SIZE):
            shards.append(model.annotate(text.select(sentences)))
            errors.append(np.nansum([1 - model.confidence(shards[-1], layer) for layer in ("upos", "heads")], axis=0))
            advance(len(sentences))
    return Corpus.concatenate(shards), np.concatenate(errors) + _HIDDEN_ERRORS


def _patterns(annotated: Corpus) -> csr_array:
    """(words, patterns): what correcting each word would be an example of."""
    places = np.arange(annotated.n_words)
    heads = np.where(annotated.heads > 0, annotated.offsets[annotated.sentence_of_word] + annotated.heads - 1, places)
    word, tag, relation = annotated.lowered.ids, annotated.upos.ids, annotated.deprels.ids
    suffix, prefix = annotated.lowered.map(lambda it: it[-2:]).ids, annotated.lowered.map(lambda it: it[:2]).ids
    side, before, after = np.sign(heads - places) + 1, np.roll(tag, 1), np.roll(tag, -1)
    kinds = [
        [word],
        [suffix, tag],
        [prefix, tag],
        [before, tag, after],
        [tag, tag[heads], side, relation],
        [suffix, tag[heads], side],
    ]
    columns, size = [], 0
    for kind in kinds:
        keys = np.ravel_multi_index(kind, [int(part.max()) + 1 for part in kind])
        columns.append(size + np.unique(keys, return_inverse=True)[1])
        size = columns[-1].max() + 1
    found = np.stack(columns, axis=1).ravel()
    return csr_array((np.ones(len(found)), found, np.arange(0, len(found) + 1, len(kinds))))


def _greedy(patterns: csr_array, errors: Floats, offsets: Ints, count: int) -> list[int]:
    """A sentence's worth only falls, so it is worked out again only when the sentence comes to the top."""
    occurrences = patterns.sum(axis=0)
    worth = errors @ patterns * (occurrences - 1) / occurrences  # the errors of a pattern's other occurrences

    def examples(sentence: int) -> tuple[Ints, Floats]:
        start, end = patterns.indptr[offsets[sentence : sentence + 2]]
        found, times = np.unique(patterns.indices[start:end], return_counts=True)
        return found, _LEFT_TO_LEARN**times

    def gain(sentence: int) -> float:
        found, left = examples(sentence)
        return float(worth[found] @ (1 - left) / (offsets[sentence + 1] - offsets[sentence] + _SENTENCE_COST))

    queue, chosen = [(-gain(sentence), sentence) for sentence in range(len(offsets) - 1)], list[int]()
    heapq.heapify(queue)
    while queue and len(chosen) < count:
        _, sentence = heapq.heappop(queue)
        if queue and (now := (-gain(sentence), sentence)) > queue[0]:
            heapq.heappush(queue, now)
        else:
            chosen.append(sentence)
            found, left = examples(sentence)
            worth[found] *= left
    return chosen
