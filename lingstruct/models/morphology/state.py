"""What a morphologizer has learnt, and how training changes it."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from lingstruct._ext.analyses import MAX_PARTS
from lingstruct.arrays import Ints, any_per_piece, shards_of
from lingstruct.corpus import Column, Corpus
from lingstruct.errors import InputError
from lingstruct.features.attributes import Attributes
from lingstruct.features.index import FeatureIndex
from lingstruct.features.matrices import Features, Precomputed, SparseMatrix
from lingstruct.features.predictor import Predictor, Table
from lingstruct.features.templates import checked, layers_read, word_keys
from lingstruct.learn.lattice import Weights
from lingstruct.models import settings
from lingstruct.models.morphology import stems
from lingstruct.models.morphology.inventory import Analysis, Given, Inventory, Sets
from lingstruct.models.morphology.lattice import BIASES, N_PAIR_WEIGHTS, PAIRS, PARTS, CoarseToFine, Lattices
from lingstruct.models.morphology.omissions import Omissions
from lingstruct.models.morphology.stems import Stems
from lingstruct.runtime.storage import Stored, check_strings
from lingstruct.runtime.tables import as_kept
from lingstruct.runtime.threads import map_shards
from lingstruct.text.normalize import Normalization, normalize

Result = TypeVar("Result")

MAX_ANALYSES = 20_000  # the richest treebanks have a fifth of this
_MOST_WEIGHTS = 20_000_000  # 80 MB, and three times that in training; beyond it the rarest features are left out
_SHARD_SIZE = 2**11  # words


@dataclass(frozen=True, eq=False)
class State:
    layers: tuple[str, ...]
    order: int
    templates: Sequence[str]
    lexicons: settings.Lexicons
    normalization: Normalization = normalize
    inventory: Inventory = field(default_factory=Inventory)
    stems: Stems = field(default_factory=dict)
    index: FeatureIndex = field(default_factory=FeatureIndex)
    weights: Weights = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "predictor"}

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        shapes: dict[str, tuple[int, ...]] = {
            PARTS: (len(self.index), len(self.inventory.parts)),
            BIASES: (len(self.inventory.analyses), 1),
        }
        return shapes | {PAIRS: (N_PAIR_WEIGHTS, 1)} if self.order else shapes

    @cached_property
    def attributes_read(self) -> tuple[str, ...]:
        """Layers, and what `stems` works out."""
        return layers_read(self.templates, self.lexicons)

    @cached_property
    def _inner_attributes(self) -> list[str]:
        return list(filter(stems.is_attribute, self.attributes_read))

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(
            Table(self.templates, self.index, as_kept(self.weights, PARTS)), self.lexicons, self.normalization
        )

    def map(
        self, corpus: Corpus, given: Column[Given], query: Callable[[Lattices], Result], n_threads: int | None
    ) -> list[Result]:
        """The query's answers for runs of sentences, where each word is held to what is given."""
        if not corpus.n_words:
            return []
        inner = self._inner_attributes
        columns = stems.columns(corpus.seen_through(self.normalization), inner, self.stems) if inner else None
        attributes = Attributes(corpus, self.lexicons, columns, normalization=self.normalization)
        reading = self.predictor.reading(corpus, attributes)
        sets, spaces = self.inventory.spaces(given)

        if corpus.n_words <= _SHARD_SIZE:
            return [
                query(Lattices(self.inventory.scorer, self.weights, reading.scores(), corpus.lengths, sets, spaces))
            ]

        def answer(sentences: Ints) -> Result:
            words = slice(corpus.offsets[sentences[0]], corpus.offsets[sentences[-1] + 1])
            scores, lengths = reading.scores(sentences), corpus.lengths[sentences]
            return query(Lattices(self.inventory.scorer, self.weights, scores, lengths, sets, spaces[words]))

        return list(map_shards(answer, shards_of(corpus.lengths, _SHARD_SIZE), n_threads))

    def best(self, corpus: Corpus, given: Column[Given], n_threads: int | None) -> Ints:
        """Each word's analysis."""
        shards = self.map(corpus, given, Lattices.best, n_threads)
        return shards[0] if len(shards) == 1 else np.concatenate([np.zeros(0, np.int32), *shards])

    def extended(self, corpus: Corpus, given: Column[Given], omissions: Omissions) -> tuple[Self, CoarseToFine]:
        """The state with the analyses and features of this training data, and the loss on it."""
        inventory = self.inventory.extended(given, "xpos" in self.layers)
        if len(inventory.analyses) > MAX_ANALYSES:
            message = f"there are {len(inventory.analyses):,} combinations of tags and features"
            raise InputError(f"{message}, but the limit is {MAX_ANALYSES:,}; check the columns XPOS and FEATS")
        index, features = self._with_features(corpus, _MOST_WEIGHTS // len(inventory.parts))
        spaces = given.map(lambda it: Given() if "upos" in self.layers else Given(it.upos))
        fits = [
            *map(inventory.closest_fit, spaces.values),
            *(inventory.fit(it, omissions) for it in given.values),
        ]
        sets, observed = Sets.of(fits), given.ids + len(spaces.values)
        telling = np.any([corpus.known(layer) for layer in self.layers], axis=0) & (np.diff(sets.offsets)[observed] > 0)
        objective = CoarseToFine(
            inventory.scorer,
            corpus,
            features,
            sets,
            spaces.ids,
            np.where(telling, observed, -1).astype(np.int32),
            np.flatnonzero(any_per_piece(telling, corpus.offsets)),
        )
        known = self.stems
        if any(name in stems.OF_STEMS for name in self.attributes_read):
            known = stems.stems_of(corpus.seen_through(self.normalization), known)
        return replace(self, inventory=inventory, stems=known, index=index), objective

    def pruned(self, threshold: float) -> Self:
        """Without the weights within `threshold` of zero, nor the features that have no others."""
        table = self.weights[PARTS]
        weighty = np.abs(table) > threshold
        kept = weighty.any(axis=1)
        table = table[kept]
        table *= weighty[kept]  # in place, since this is the peak of training's memory
        return replace(self, index=FeatureIndex(self.index.keys[kept]), weights={**self.weights, PARTS: table})

    def store(self, stored: Stored) -> None:
        stored.weights, stored.arrays = self.weights, {f"{PARTS}.keys": self.index.keys}
        stored.facts |= {
            "layers": self.layers,
            "order": self.order,
            "templates": self.templates,
            "lexicons": self.lexicons,
            "normalization": self.normalization.to_data(),
            "stems": self.stems,
            "analyses": self.inventory.analyses,
            "parts": self.inventory.parts,
        }

    @classmethod
    def restore(cls, stored: Stored) -> Self:
        facts, layers = stored.facts, tuple(stored.facts["layers"])
        check_strings(facts["parts"], facts["stems"].values(), *facts["analyses"])
        inventory = Inventory([Analysis(*labels) for labels in facts["analyses"]], facts["parts"])
        if not (inventory.analyses and layers) or not set(layers) <= set(Analysis._fields):
            raise ValueError("its analyses are missing")
        if not 0 < len(set(inventory.parts)) == len(inventory.parts) <= MAX_PARTS:
            raise ValueError("its analyses do not fit their parts")
        features = (
            checked(facts["templates"]),
            settings.stored_lexicons(stored),
            Normalization.from_data(facts["normalization"]),
        )
        state = cls(
            layers,
            facts["order"],
            *features,
            inventory,
            facts["stems"],
            FeatureIndex(stored.arrays[f"{PARTS}.keys"]),
            stored.weights,
        )
        settings.check_shapes(stored, state.shapes)
        return state

    def _with_features(self, corpus: Corpus, most_rows: int) -> tuple[FeatureIndex, Features]:
        """The index with the corpus's commonest features added, and each word's features."""
        corpus = corpus.seen_through(self.normalization)
        attributes = Attributes(corpus, self.lexicons, stems.training_columns(corpus, self.attributes_read, self.stems))
        maker, found = word_keys(self.templates, attributes), deepcopy(self.index)
        shards = shards_of(corpus.lengths, _SHARD_SIZE)
        rows = np.concatenate([found.add(maker.keys(sentences).ravel()) for sentences in shards])
        if len(found) > most_rows:
            counts = np.bincount(rows + 1, minlength=len(found) + 1)[1:].astype(float)
            # Among equally rare features, those of the earlier templates, which read the word itself, say most.
            counts[rows[rows >= 0]] -= (np.flatnonzero(rows >= 0) % len(self.templates)) / len(self.templates)
            counts[: len(self.index)] = np.inf
            kept = np.sort(np.argsort(-counts, kind="stable")[: max(most_rows, len(self.index))])
            renumbered = np.full(len(found) + 1, -1, np.int32)  # the last is for -1
            renumbered[kept] = np.arange(len(kept))
            found, rows = FeatureIndex(found.keys[kept]), renumbered[rows]
        return found, Precomputed(SparseMatrix.of_templates(rows, corpus.n_words), corpus.offsets)
