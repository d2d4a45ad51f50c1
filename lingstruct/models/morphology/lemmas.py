"""What a lemmatizer has learnt. ext/lemmas.pyx finds a word's lemma with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from lingstruct._ext.lemmas import N_WEIGHTS, Lexicon, bundle_keys, tag_keys, tags_of
from lingstruct.corpus import Corpus, Labels
from lingstruct.learn.lattice import Weights
from lingstruct.models import settings
from lingstruct.models.morphology.edits import COPY, Edit, checked_edit, spelt_lemma
from lingstruct.models.morphology.lemma_table import Table
from lingstruct.runtime.storage import Stored, check_strings
from lingstruct.text.normalize import Normalization

READS = ("upos", "xpos", "feats")
ANY_TAG = ""
WEIGHTS = "edits"
SHAPES = {WEIGHTS: (N_WEIGHTS, 1)}

_MOST_EDITS = 25  # that are tried for one tag and ending


@dataclass(frozen=True, eq=False)
class Lemmas:
    """
    Attributes:
        reads: those of READS that the training data had.
        counts: for each tag and edit, the number of distinct words that took it.
    """

    spelling: Normalization
    reads: tuple[str, ...]
    edits: Sequence[Edit] = (COPY,)
    counts: Mapping[str, Mapping[int, int]] = field(default_factory=dict)
    table: Table = field(default_factory=Table)
    weights: Weights = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "lexicon"}

    @cached_property
    def lexicon(self) -> Lexicon:
        endings: dict[str, dict[str, list[tuple[int, int]]]] = {tag: {} for tag in self.counts}
        for tag, tally in self.counts.items():
            for number, count in sorted(tally.items(), key=lambda item: (-item[1], item[0])):
                if len(found := endings[tag].setdefault(self.edits[number][0][-1], [])) < _MOST_EDITS:
                    found.append((number, count))
        return Lexicon(self.table.keys, self.table.values, list(self.edits), endings)

    def labels(self, corpus: Corpus) -> list[Labels]:
        """The layers of READS as the model sees them."""
        return [corpus.layer(name) if name in self.reads else Labels.unknown(corpus.n_words) for name in READS]

    def lower(self, word: str) -> str:
        return self.spelling.lower(self.spelling(word))

    def lemmas(self, corpus: Corpus) -> Labels:
        (forms, form_ids, offsets), (upos, xpos, feats) = corpus.packed, self.labels(corpus)
        ids = np.array([form_ids, upos.ids, xpos.ids, feats.ids], np.int32)
        labels = upos.derived(tags_of), xpos.derived(tag_keys), feats.derived(bundle_keys)
        normalized, lowers = self.spelling.with_lower_case(forms)
        weights, spell = self.weights[WEIGHTS].ravel(), partial(spelt_lemma, self.spelling)
        return Labels(*self.lexicon.lemmas(forms, normalized, lowers, *labels, ids, offsets, weights, spell))

    def store(self, stored: Stored) -> None:
        stored.weights, stored.arrays = self.weights, {"keys": self.table.keys, "values": self.table.values}
        stored.facts |= {
            "normalization": self.spelling.to_data(),
            "reads": self.reads,
            "edits": self.edits[1:],
            "counts": {tag: sorted(tally.items()) for tag, tally in self.counts.items()},
        }

    @classmethod
    def restore(cls, stored: Stored) -> Self:
        facts, table = stored.facts, Table(stored.arrays["keys"], stored.arrays["values"])
        check_strings(facts["reads"])
        settings.check_shapes(stored, SHAPES)
        edits = [COPY, *(checked_edit(*edit) for edit in facts["edits"])]
        counts = {tag: {int(number): int(count) for number, count in tally} for tag, tally in facts["counts"].items()}
        if ANY_TAG not in counts or not all(0 <= it < len(edits) for tally in counts.values() for it in tally):
            raise ValueError("its words do not fit its edit scripts")
        spelling = Normalization.from_data(facts["normalization"])
        state = cls(spelling, tuple(facts["reads"]), edits, counts, table, stored.weights)
        _ = state.lexicon  # it checks the table
        return state
