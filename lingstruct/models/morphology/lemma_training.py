"""From a corpus with lemmas to a table of its words, and to a loss for ranking edit scripts."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lingstruct._ext.lemmas import LONGEST_WORD, N_FEATURES, Word, bundle_keys, tag_keys, tags_of
from lingstruct.arrays import Bools, Floats, Ints, offsets_of
from lingstruct.corpus import Corpus
from lingstruct.features.gradient import Gradients
from lingstruct.features.matrices import Dropout, Precomputed, SparseMatrix, items_of
from lingstruct.learn.lattice import Weights
from lingstruct.models.morphology.edits import CASES, Edit, edit_between, spelt_lemma
from lingstruct.models.morphology.lemma_table import MISSING, Vote, back_off
from lingstruct.models.morphology.lemmas import ANY_TAG, WEIGHTS, Lemmas

_MOST_EXAMPLES = 30_000  # distinct words that the ranker learns from
_MANY_WORDS, _MOSTLY = 100, 0.96

# Distinct words, each with the edit that leads to each of its lemmas, which are normalized and in lower case.
Examples = list[tuple[Word, dict[str, int]]]


class _Reading(NamedTuple):
    """One of the lemmas that a word is given."""

    lemma: str
    lower: str
    edit: Edit


def memorized(start: Lemmas, corpus: Corpus, resume: bool) -> tuple[Lemmas, Examples]:
    """The state with the corpus's words and edit scripts."""
    seen = [(word, list(_readings(word, lemmas, start)), count) for word, lemmas, count in _distinct(start, corpus)]
    popularity = Counter(reading.edit for _, readings, _ in seen for reading in readings)
    # Sorted, since their numbers must not tell the order of the text.
    numbers = {edit: number for number, edit in enumerate(dict.fromkeys([*start.edits, *sorted(popularity)]))}

    votes: list[Vote] = []
    capitalized: list[Vote] = []
    examples: dict[tuple[object, ...], tuple[Word, dict[str, int]]] = {}
    for word, readings, count in seen:
        total = sum(popularity[reading.edit] for reading in readings)
        for lemma, lower, edit in readings:
            # Of several possible lemmas, the one that other words make likely gets most of the vote.
            number, weight, keys = numbers[edit], count * popularity[edit] / total, word.edit_keys()
            votes += [(keys[:2], [number], weight), (keys[2:], [number], weight)]
            if cases := [case for case in CASES if spelt_lemma(start.spelling, word, edit, case) == lemma]:
                vote = word.case_keys(lower), cases, weight**0.5
                (votes if word.form == word.form.lower() else capitalized).append(vote)
            examples.setdefault((keys[0], word.form[0].isupper()), (word, {}))[1][lower] = number

    counts, entries = _counted(start, list(examples.values()))
    if not corpus.known("lemmas").all():
        entries |= {word.text_key(): 1 for word, _, _ in seen}
    entries |= _uninflected(list(examples.values()))
    entries |= back_off(votes, keep_all=resume)
    entries |= back_off(capitalized, keep_all=True)  # a name seen within a sentence may open the next
    state = replace(start, edits=list(numbers), counts=counts, table=start.table.updated(entries))
    return state, list(examples.values())


def _distinct(state: Lemmas, corpus: Corpus) -> Iterator[tuple[Word, frozenset[str], int]]:
    """Each word in each of its contexts, its lemmas there, and how often it has them."""
    opens = np.zeros(corpus.n_words + 1, bool)
    opens[corpus.offsets] = True
    upos, xpos, feats = state.labels(corpus)
    tags, xpos_keys, feats_keys = tags_of(upos.values), tag_keys(xpos.values), bundle_keys(feats.values)
    columns = corpus.forms, upos.ids, xpos.ids, feats.ids, corpus.lemmas, opens[:-1]
    for context, count in Counter(zip(*(it.tolist() for it in columns), strict=True)).items():
        form, tag, detail, bundle, lemmas, is_first = context
        yield Word(form, state.lower(form), tags[tag], xpos_keys[detail], feats_keys[bundle], is_first), lemmas, count


def _readings(word: Word, lemmas: frozenset[str], state: Lemmas) -> Iterator[_Reading]:
    for lemma in sorted(lemmas):
        lower, spelt = state.lower(lemma), state.spelling.lower(lemma)
        if 0 < len(lower) <= LONGEST_WORD and 0 < len(word.lower) <= LONGEST_WORD:
            yield _Reading(lemma, lower, edit_between(word.lower, lower, spelt if len(spelt) == len(lower) else lower))


def _counted(start: Lemmas, examples: Examples) -> tuple[dict[str, Counter[int]], dict[int, int]]:
    """How many distinct words of each tag take each edit, and how many have each lemma."""
    counts = {ANY_TAG: Counter[int]()} | {tag: Counter(tally) for tag, tally in start.counts.items()}
    evidence: Counter[int] = Counter()
    distinct = {(word.lower, word.tag, *reading): word for word, found in examples for reading in found.items()}
    for (_, tag, lemma, number), word in distinct.items():
        evidence.update(word.lemma_keys(lemma))
        for key in {tag, ANY_TAG}:
            counts.setdefault(key, Counter())[number] += 1
    earlier = start.table.find(list(evidence)).clip(0).tolist()
    entries = {key: count + before for (key, count), before in zip(evidence.items(), earlier, strict=True)}
    return dict(sorted(counts.items())), entries


def _uninflected(examples: Examples) -> dict[int, int]:
    """The labels, such as those of a singular noun in English, for which ranking would be time lost."""
    totals = Counter(word.labels_key() for word, _ in examples)
    copies = Counter(word.labels_key() for word, lemmas in examples if word.lower in lemmas)
    return {
        key: 0 if copies[key] >= _MOSTLY * total else MISSING for key, total in totals.items() if total >= _MANY_WORDS
    }


@dataclass(frozen=True)
class Ranking:
    """The log loss of choosing a `right` candidate, as in Lemming (Müller et al. 2015). A "sentence" is a word."""

    features: Precomputed
    right: Bools

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.features.offsets)

    def differentiate(
        self, sentences: Ints, weights: Weights, scale: float, dropout: Dropout
    ) -> tuple[float, Callable[[Gradients], None]]:
        matrix, sizes = self.features.select(sentences, dropout), self.sizes[sentences]
        scores, starts = matrix.dot(weights[WEIGHTS], scale).ravel(), offsets_of(sizes)[:-1]
        right = self.right[items_of(self.features.offsets, sentences)]

        def expect(scores: Floats) -> tuple[float, Floats]:
            totals = np.logaddexp.reduceat(scores, starts)
            return float(totals.sum()), np.exp(scores - np.repeat(totals, sizes))

        (searched, expected), (fitting, given) = expect(scores), expect(np.where(right, scores, -np.inf))
        return searched - fitting, lambda gradients: matrix.accumulate((expected - given)[:, None], gradients[WEIGHTS])


def ranking(state: Lemmas, examples: Examples, unseen_lemmas: float, seed: int) -> Ranking:
    """Each word is ranked as if it were unseen: the counts leave it out."""
    rng = np.random.default_rng(seed)
    rows: list[Ints] = []
    marks: list[bool] = []
    for number in rng.permutation(len(examples))[:_MOST_EXAMPLES].tolist():
        word, lemmas = examples[number]
        candidates = state.lexicon.candidates(word, tuple(lemmas.values())) if word.may_inflect() else {}
        right = [state.lower(lemma) in lemmas for lemma in candidates]
        if any(right) and not all(right):
            rows.append(state.lexicon.feature_rows(word, candidates, right, rng.random() < unseen_lemmas))
            marks += right
    matrix = SparseMatrix.of_templates(np.concatenate([np.zeros((0, N_FEATURES), np.int32), *rows]).ravel(), len(marks))
    return Ranking(Precomputed(matrix, offsets_of(np.array(list(map(len, rows)), np.int64))), np.array(marks, bool))
