"""What a lemmatizer has learnt, and how it finds a word's lemma."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lingstruct.corpus import Corpus, Labels
from lingstruct.learn.lattice import Weights
from lingstruct.models.morphology.casing import AS_WRITTEN, Word
from lingstruct.models.morphology.edits import COPY, LONGEST_WORD, Edit
from lingstruct.models.morphology.lemma_table import MISSING, Table
from lingstruct.models.morphology.ranker import (
    ANY_TAG,
    TABLE,
    EditIndex,
    best_candidates,
    feature_rows,
)
from lingstruct.text.normalize import Normalization

READS = ("upos", "xpos", "feats")
HASH_BITS = 18
WORDS_AT_ONCE = 2000  # whose candidates' features are spelt out
_CACHE_SIZE = 100_000

# A word's form, its labels in the layers of READS, and whether it opens a sentence.
Context = tuple[str, frozenset[str], frozenset[str], frozenset[str], bool]


@dataclass(frozen=True, eq=False)
class Lemmas:
    spelling: Normalization
    reads: tuple[str, ...]
    edits: Sequence[Edit] = (COPY,)
    counts: Mapping[str, Mapping[int, int]] = field(default_factory=dict)
    table: Table = field(default_factory=Table)
    weights: Weights = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("index", "cache")}

    @cached_property
    def index(self) -> EditIndex:
        return EditIndex(self.edits, self.counts)

    @cached_property
    def cache(self) -> dict[Context, frozenset[str]]:
        return {}

    def contexts(self, corpus: Corpus) -> list[Context]:
        opens = np.zeros(corpus.n_words + 1, bool)
        opens[corpus.offsets] = True
        unread = [frozenset[str]()] * corpus.n_words
        labels = (corpus.layer(name).tolist() if name in self.reads else unread for name in READS)
        return list(zip(corpus.forms.tolist(), *labels, opens[:-1].tolist(), strict=True))

    def word(self, context: Context) -> Word:
        form, upos, xpos, feats, opens = context
        details = f"{min(xpos, default='')} {min(feats, default='_')}"
        return Word(form, self.lower(form), min(upos) if len(upos) == 1 else ANY_TAG, details, opens)

    def lower(self, word: str) -> str:
        return self.spelling.lower(self.spelling(word))

    def lemmas(self, corpus: Corpus) -> Labels:
        contexts, cache = self.contexts(corpus), self.cache
        lemmas = list(map(cache.get, contexts))
        if None in lemmas:
            new = list(dict.fromkeys(it for it, lemma in zip(contexts, lemmas, strict=True) if lemma is None))
            found = dict(zip(new, self._lemmatized(list(map(self.word, new))), strict=True))
            lemmas = list(map(found.get, contexts, lemmas))
            if len(cache) + len(found) > _CACHE_SIZE:
                cache.clear()
            if len(found) <= _CACHE_SIZE:
                cache.update(found)
        return Labels.of(lemmas)  # type: ignore[arg-type]

    def _lemmatized(self, words: list[Word]) -> list[frozenset[str]]:
        numbers = self.table.first_found([self._known_as(word) for word in words])
        unseen = [i for i, number in enumerate(numbers) if number == MISSING and may_inflect(words[i].lower)]
        for start in range(0, len(unseen), WORDS_AT_ONCE):
            found = {i: self.index.candidates(words[i]) for i in unseen[start : start + WORDS_AT_ONCE]}
            if doubtful := {i: candidates for i, candidates in found.items() if len(candidates) > 1}:
                choices = list(doubtful.values())
                scores = feature_rows([words[i] for i in doubtful], choices, self.table, HASH_BITS).dot(
                    self.weights[TABLE], 1
                )
                for i, best in zip(doubtful, best_candidates(scores, choices), strict=True):
                    numbers[i] = best.edit
        edits = [self.edits[number] if 0 < number < len(self.edits) else COPY for number in numbers]
        pairs = list(zip(words, edits, strict=True))
        cases = self.table.first_found(
            [it.case_names(it.lower if edit is COPY else edit.apply(it.lower) or "") for it, edit in pairs]
        )
        return [
            frozenset([word.lemma(edit, max(case, AS_WRITTEN), self.spelling)])
            for (word, edit), case in zip(pairs, cases, strict=True)
        ]

    def _known_as(self, word: Word) -> tuple[str, str]:
        if word.tag == ANY_TAG or word.tag not in self.counts:
            return (f"word\t{word.lower}",) * 2
        return edit_names(word)


def may_inflect(word: str) -> bool:
    return len(word) <= LONGEST_WORD and any(map(str.isalpha, word))


def edit_names(word: Word) -> tuple[str, str]:
    """What decides the edit of a word that was seen, the more specific first."""
    name = f"word\t{word.lower}\t{word.tag}"
    return f"{name}\t{word.details}", name
