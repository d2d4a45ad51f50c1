"""The features that templates find at the words of a corpus."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from lingstruct._ext import hashing, sparse
from lingstruct.arrays import Floats, Ints, offsets_of, shards_of
from lingstruct.features.attributes import Attributes
from lingstruct.features.index import FeatureIndex
from lingstruct.features.matrices import Dropout, Features, Matrix, Precomputed, SparseMatrix, as_table
from lingstruct.features.templates import KeyMaker, parse, word_keys, word_program

_WORDS_AT_ONCE = 2048  # their keys fit in the cache
_TYPES_AT_ONCE = 1 << 14  # few calls, since each must take the GIL back
_WORDS_PER_TYPE = 2  # with fewer, scoring by type saves nothing
_MAX_TYPE_SCORES = 1 << 25


def training_features(templates: Sequence[str], attributes: Attributes, index: FeatureIndex) -> Features:
    """The templates' features at each word, computed once. New features join the index."""
    maker, corpus = word_keys(templates, attributes), attributes.corpus
    rows = np.empty((corpus.n_words, len(templates)), np.int32)
    for sentences in shards_of(corpus.lengths, _WORDS_AT_ONCE):
        keys = maker.keys(sentences)
        start = corpus.offsets[sentences[0]]
        rows[start : start + len(keys)] = index.add(keys.ravel()).reshape(keys.shape)
    return Precomputed(SparseMatrix.of_templates(rows.ravel(), corpus.n_words), corpus.offsets)


@dataclass(frozen=True)
class TemplateFeatures:
    """Features computed when asked for, so that prediction never holds those of a whole corpus."""

    templates: Sequence[str]
    attributes: Attributes
    index: FeatureIndex

    @cached_property
    def _maker(self) -> KeyMaker:
        return word_keys(self.templates, self.attributes)

    def select(self, sentences: Ints, dropout: Dropout) -> Matrix:
        keys = self._maker.keys(sentences)
        return SparseMatrix.of_templates(self.index.find(keys.ravel()), len(keys)).take_all(dropout)

    def scores(self, weights: Floats) -> Callable[[Ints], Floats]:
        """A function from sentences to their scores under weights that will not change.

        Most templates read the form of just one word, so their weights are summed once for each word type
        and offset.
        """
        corpus = self.attributes.corpus
        forms = corpus.normalized
        local = self._by_offset() if corpus.n_words >= _WORDS_PER_TYPE * len(forms.values) else {}
        if not 0 < len(forms.values) * len(local) * as_table(weights).shape[1] <= _MAX_TYPE_SCORES:
            return lambda sentences: self.select(sentences, Dropout()).dot(weights, 1.0)
        folded = {template for templates in local.values() for template in templates}
        rest = replace(self, templates=[template for template in self.templates if template not in folded])
        type_scores, window = self._type_scores(list(local.values()), weights), np.array([*local], np.int64)
        types = forms.ids.astype(np.int32, copy=False)

        def score(sentences: Ints) -> Floats:
            scores = rest.select(sentences, Dropout()).dot(weights, 1.0)
            sparse.add_window(as_table(scores), type_scores, window, types, corpus.offsets, sentences)
            return scores

        return score

    def _by_offset(self) -> dict[int, list[str]]:
        """The templates that read only what follows from the form at one offset."""
        local: dict[int, list[str]] = {}
        for template in self.templates:
            atoms = parse(template)
            offsets = {atom.offset for atom in atoms} or {0}
            of_form = (self.attributes.follows_from_form(a.attribute) and not a.anchor for a in atoms)
            if len(offsets) == 1 and all(of_form):
                local.setdefault(offsets.pop(), []).append(template)
        return local

    def _type_scores(self, groups: list[list[str]], weights: Floats) -> Floats:
        """(types + 2, groups, width), for `sparse.add_window`."""
        names, atoms, atom_offsets, seeds = word_program(tuple(chain.from_iterable(groups)), ())
        n_types = len(self.attributes.corpus.normalized.values) + 2
        values = np.empty((len(names), n_types), np.uint64)
        values[:, -2:] = hashing.OUTSIDE
        for row, name in enumerate(names):
            values[row, :-2] = self.attributes.type_hashes(name)
        # The types are hashed as the words of sentences, with each atom reading the word itself.
        atoms, no_anchors = atoms * np.array([1, 1, 0], np.int32), np.zeros((0, n_types), np.int32)
        scores = np.empty((n_types, len(groups), as_table(weights).shape[1]), np.float32)
        for start in range(0, n_types, _TYPES_AT_ONCE):
            count = min(_TYPES_AT_ONCE, n_types - start)
            starts = np.arange(start, start + count, 32)
            lengths = np.diff(starts, append=start + count)
            keys = hashing.template_keys(values, no_anchors, starts, lengths, atoms, atom_offsets, seeds, False)
            offsets = offsets_of(np.tile(list(map(len, groups)), count))
            matrix = SparseMatrix(offsets, self.index.find(keys.ravel())).take_all(Dropout())
            scores[start : start + count] = matrix.dot(weights, 1.0).reshape(count, len(groups), -1)
        return scores
