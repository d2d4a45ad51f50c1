"""Word templates and their trained weights, compiled for prediction. ext/predictor.pyx says why it is quick."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain, filterfalse
from typing import Any, NamedTuple

import numpy as np

from lingstruct._ext import predictor
from lingstruct.arrays import Bools, Floats, Ints, shards_of
from lingstruct.corpus import Corpus
from lingstruct.features.attributes import Attributes, Lexicon, form_reader, is_of_form
from lingstruct.features.index import FeatureIndex
from lingstruct.features.matrices import as_table
from lingstruct.features.templates import parse, word_program
from lingstruct.runtime.tables import Quantized
from lingstruct.runtime.threads import map_shards
from lingstruct.structures import NoStructureError
from lingstruct.text.normalize import Normalization

KEPT_BYTES = 1 << 24  # of scores by word type; some 40,000 types for a tagger

_SHARD_SIZE = 1 << 14  # words
_MOST_PAIRED_LABELS = 64  # for which the slack is worked out exactly, which takes their cube


class Table(NamedTuple):
    templates: Sequence[str]
    index: FeatureIndex  # type: ignore[assignment]
    weights: Floats | Quantized


class Predictor:
    """Scores the labels of words. It keeps what it works out for each word type, and is safe under threads.

    Args:
        columns, anchors: the names of those that each text's `Attributes` will be given.
        edges: features of the transition into a word, which only `best` and `label` read.
        steps: the scores of the transitions, the start and the end, in a chain of order 1.
    """

    def __init__(
        self,
        emissions: Table,
        lexicons: Mapping[str, Lexicon],
        normalization: Normalization,
        columns: Collection[str] = (),
        anchors: Sequence[str] = (),
        edges: Table | None = None,
        steps: Sequence[Floats] | None = None,
    ):
        def of_form(name: str) -> bool:
            return name not in columns and (name in lexicons or is_of_form(name))

        local: dict[int, list[str]] = {}
        rest = []
        for template in emissions.templates:
            atoms = parse(template)
            offsets = {atom.offset for atom in atoms} or {0}
            if len(offsets) == 1 and all(of_form(atom.attribute) and not atom.anchor for atom in atoms):
                local.setdefault(offsets.pop(), []).append(template)
            else:
                rest.append(template)
        by_word = word_program((*rest, *(edges.templates if edges else ())), tuple(anchors)).attributes
        kept, self._columns = list(filter(of_form, by_word)), tuple(filterfalse(of_form, by_word))
        grouped = list(chain.from_iterable(local.values()))
        by_type = list(dict.fromkeys([*kept, *word_program(tuple(grouped), ()).attributes]))
        read = [*kept, *self._columns]
        if edges is not None and isinstance(edges.weights, Quantized):  # few rows, each read many times
            edges = edges._replace(weights=edges.weights.expanded())
        transitions = None
        if steps is not None:
            between, start, end = steps
            compiled_edges = edges and _compiled(edges, read, anchors)
            transitions = predictor.Transitions(between, start, end, _slack(between, edges), compiled_edges)
        self._kernel = predictor.Predictor(
            [form_reader(name, lexicons) for name in by_type],
            len(kept),
            len(self._columns),
            normalization.with_lower_case,
            lexicons,
            _compiled(emissions._replace(templates=grouped), by_type, (), at_the_word=True),
            np.cumsum([len(group) for group in local.values()], dtype=np.int64),
            np.array(list(local), np.int64),
            _compiled(emissions._replace(templates=rest), read, anchors),
            transitions,
            KEPT_BYTES,
        )
        self._shard_size = min(_SHARD_SIZE, self._kernel.capacity)

    @property
    def n_types(self) -> int:
        """How many word types it remembers."""
        return len(self._kernel)

    def reading(self, corpus: Corpus, attributes: Attributes | None = None) -> "Reading":
        """Its `attributes` are needed if the templates read more than the words."""
        columns = anchors = None
        if attributes is not None:
            columns = attributes.hashes(self._columns) if self._columns else None
            anchors = np.array(list(attributes.anchors.values()), np.int32) if attributes.anchors else None
        return Reading(self._kernel, predictor.Text(*corpus.packed, columns, anchors), corpus, self._shard_size)

    def label(self, sentences: Any, labels: list[str], n_threads: int | None) -> list[list[str]] | None:
        """The best labels, if the templates read only the words. None unless those are in lists of strings."""
        if type(sentences) is not list:
            return None
        if (found := self._kernel.label(sentences, labels, self._shard_size)) is not None:
            return found
        if set(map(type, sentences)) != {list}:
            return None
        lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
        runs, most = (sentences[it[0] : it[-1] + 1] for it in shards_of(lengths, self._shard_size)), int(lengths.sum())
        found = []
        for some in map_shards(lambda run: self._kernel.label(run, labels, most), runs, n_threads):
            if some is None:
                return None
            found += some
        return found


class Reading(NamedTuple):
    """A predictor and a corpus, as its kernel takes it."""

    kernel: predictor.Predictor
    text: predictor.Text
    corpus: Corpus
    shard_size: int

    def scores(self, sentences: Ints | None = None) -> Floats:
        """(words, labels) for a run of consecutive sentences, by default all."""
        return self.kernel.scores(self.text, *self._bounds(sentences))

    def best(self, allowed: Bools | None, n_threads: int | None) -> Ints:
        """(words,) the best labels among those allowed."""
        corpus, mask = self.corpus, None if allowed is None else np.ascontiguousarray(allowed).view(np.uint8)
        if corpus.n_words <= self.shard_size:
            best = self.kernel.best(self.text, 0, len(corpus), mask)
        else:
            runs = map(self._bounds, shards_of(corpus.lengths, self.shard_size))
            best = np.concatenate(list(map_shards(lambda it: self.kernel.best(self.text, *it, mask), runs, n_threads)))
        if len(best) and best[best.argmin()] < 0:
            raise NoStructureError(np.unique(corpus.sentence_of_word[best < 0]).tolist())
        return best

    def _bounds(self, sentences: Ints | None) -> tuple[int, int]:
        if sentences is None:
            return 0, len(self.corpus)
        return (sentences[0], sentences[-1] + 1) if len(sentences) else (0, 0)


def _compiled(table: Table, read: list[str], anchors: Sequence[str], at_the_word: bool = False) -> predictor.Templates:
    """Over the attributes in the order of `read`. Word types are hashed `at_the_word`, whatever the offset."""
    names, atoms, atom_numbers, atom_offsets, seeds = word_program(tuple(table.templates), tuple(anchors))
    atoms = atoms.copy()
    atoms[:, 0] = [read.index(names[attribute]) for attribute in atoms[:, 0]]
    if at_the_word:
        atoms[:, 2] = 0
    weights, step = table.weights, None
    values: Any = weights
    if isinstance(weights, Quantized):
        values, step = weights.codes, weights.step
    return predictor.Templates(
        atoms, atom_numbers, atom_offsets, seeds, table.index.table, np.ascontiguousarray(as_table(values)), step
    )


def _slack(transitions: Floats, edges: Table | None) -> Floats:
    """[a, b]: at least the most by which a transition from b can beat the same one from a."""
    with np.errstate(invalid="ignore"):
        if len(transitions) <= _MOST_PAIRED_LABELS:
            slack = np.fmax.reduce(transitions[None] - transitions[:, None], axis=2)
        else:
            slack = transitions.max(axis=1) - transitions.min(axis=1)[:, None]
    if edges is not None:
        slack += len(edges.templates) * np.ptp(np.asarray(edges.weights), axis=1).max(initial=0)
    # A finite bound keeps NaN out of the kernel, and the margin covers its rounding.
    return np.ascontiguousarray(np.nan_to_num(slack + 1e-3, nan=1e30, posinf=1e30), np.float32)
