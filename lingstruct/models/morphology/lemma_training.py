"""From a corpus with lemmas to a table of its words, and to examples for ranking edit scripts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lingstruct.arrays import Ints, offsets_of
from lingstruct.corpus import Corpus
from lingstruct.features.matrices import Precomputed, SparseMatrix
from lingstruct.models.morphology.casing import CASES, Word
from lingstruct.models.morphology.edits import LONGEST_WORD, Edit, edit_between
from lingstruct.models.morphology.lemma_table import Vote, back_off
from lingstruct.models.morphology.lemmas import HASH_BITS, WORDS_AT_ONCE, Context, Lemmas, edit_names, may_inflect
from lingstruct.models.morphology.ranker import (
    ANY_TAG,
    Ranking,
    evidence_names,
    feature_rows,
)

_MOST_EXAMPLES = 30_000  # distinct words that the ranker learns from

# For each distinct word, the edit that leads to each of its lemmas, which are normalized and in lower case.
Examples = dict[Word, dict[str, int]]


class _Reading(NamedTuple):
    """One of the lemmas that a word is given."""

    lemma: str
    lower: str
    edit: Edit


def memorized(start: Lemmas, corpus: Corpus, resume: bool) -> tuple[Lemmas, Examples]:
    """The state with the corpus's words and edit scripts."""
    seen = sorted(Counter(zip(start.contexts(corpus), corpus.lemmas.tolist(), strict=True)).items(), key=_alphabetical)
    words = [start.word(context) for (context, _), _ in seen]
    readings = [list(_readings(word, lemmas, start)) for word, ((_, lemmas), _) in zip(words, seen, strict=True)]
    popularity = Counter(reading.edit for found in readings for reading in found)
    numbers = {edit: number for number, edit in enumerate(dict.fromkeys([*start.edits, *popularity]))}

    votes: list[Vote] = []
    capitalized: list[Vote] = []
    examples: Examples = {}
    for word, found, (_, count) in zip(words, readings, seen, strict=True):
        total = sum(popularity[reading.edit] for reading in found)
        for lemma, lower, edit in found:
            # Of several possible lemmas, the one that other words make likely gets most of the vote.
            number, weight = numbers[edit], count * popularity[edit] / total
            votes += [(edit_names(word), [number], weight), ([f"word\t{word.lower}"], [number], weight)]
            if cases := [case for case in CASES if word.lemma(edit, case, start.spelling) == lemma]:
                vote = word.case_names(edit.apply(word.lower) or ""), cases, weight**0.5
                (votes if word.form == word.form.lower() else capitalized).append(vote)
            examples.setdefault(word._replace(form=word.form[:1], opens_sentence=False), {})[lower] = number

    counts, entries = _counted(start, examples)
    entries |= {f"text\t{word.lower}": 1 for word in words} if not corpus.known("lemmas").all() else {}
    entries |= back_off(votes, keep_all=resume)
    entries |= back_off(capitalized, keep_all=True)  # a name seen within a sentence may open the next
    return replace(start, edits=list(numbers), counts=counts, table=start.table.updated(entries)), examples


def _readings(word: Word, lemmas: frozenset[str], state: Lemmas) -> Iterator[_Reading]:
    for lemma in sorted(lemmas):
        lower, spelt = state.lower(lemma), state.spelling.lower(lemma)
        if 0 < len(lower) <= LONGEST_WORD and 0 < len(word.lower) <= LONGEST_WORD:
            yield _Reading(lemma, lower, edit_between(word.lower, lower, spelt if len(spelt) == len(lower) else lower))


def _counted(start: Lemmas, examples: Examples) -> tuple[dict[str, Counter[int]], dict[str, int]]:
    """How many distinct words of each tag take each edit, and how many have each lemma."""
    counts = {ANY_TAG: Counter[int]()} | {tag: Counter(tally) for tag, tally in start.counts.items()}
    evidence: Counter[str] = Counter()
    distinct = {(word.lower, word.tag, *reading) for word, found in examples.items() for reading in found.items()}
    for lower, tag, lemma, number in sorted(distinct):
        evidence.update(evidence_names(lower, tag, lemma))
        for key in {tag, ANY_TAG}:
            counts.setdefault(key, Counter())[number] += 1
    earlier = start.table.find(list(evidence)).clip(0).tolist()
    return counts, {name: count + before for (name, count), before in zip(evidence.items(), earlier, strict=True)}


def _alphabetical(item: tuple[tuple[Context, frozenset[str]], int]) -> tuple[object, ...]:
    """Edits are numbered as they come, which must not tell the order of the text."""
    (form, *labels, opens), lemmas = item[0]
    return form, list(map(sorted, labels)), opens, sorted(lemmas)


def ranking(fitted: Lemmas, examples: Examples, unseen_lemmas: float, seed: int) -> Ranking:
    """Each word is ranked as if it were unseen: the counts leave it out."""
    rng = np.random.default_rng(seed)
    words = [word for word in examples if may_inflect(word.lower)]
    if len(words) > _MOST_EXAMPLES:
        words = [words[i] for i in np.sort(rng.permutation(len(words))[:_MOST_EXAMPLES])]
    found = {word: fitted.index.candidates(word, list(examples[word].values())) for word in words}
    right = {word: [fitted.lower(it.lemma) in examples[word] for it in found[word]] for word in words}
    words = [word for word in words if any(right[word]) and not all(right[word])]
    rows: list[Ints] = [np.zeros(0, np.int32)]
    marks = [np.zeros(0, bool)]
    for first in range(0, len(words), WORDS_AT_ONCE):
        some = words[first : first + WORDS_AT_ONCE]
        marks.append(np.array([mark for word in some for mark in right[word]]))
        candidates = [found[word] for word in some]
        hidden = marks[-1] & np.repeat(rng.random(len(some)) < unseen_lemmas, list(map(len, candidates)))
        rows.append(feature_rows(some, candidates, fitted.table, HASH_BITS, marks[-1], hidden).rows)
    offsets = offsets_of(np.array([len(found[word]) for word in words], np.int64))
    return Ranking(
        Precomputed(SparseMatrix.of_templates(np.concatenate(rows), int(offsets[-1])), offsets), np.concatenate(marks)
    )
