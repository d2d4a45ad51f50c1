"""Annotated sentences, their translations, and the links along which annotation is carried over."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from lingstruct.arrays import Floats, Ints, equal_pairs, ranges
from lingstruct.corpus import Bitext, Column, Corpus, Labels, Links
from lingstruct.corpus.arcs import arc_offsets, arc_places
from lingstruct.corpus.tagsets import RELATIONS
from lingstruct.errors import InputError

SURE_LINK = 0.5  # a link with a higher posterior is likelier right than wrong

_SHORTNESS = 3  # imagined unlinked words a side: a short pair aligns well by chance, and teaches little


@dataclass(frozen=True, eq=False)
class Projection:
    """A target sentence may have several sources, which then vote.

    Attributes:
        source: annotated sentences.
        target: distinct sentences, none of them empty.
        translation: (source sentences,) the target sentence of each.
        source_words, target_words, posteriors: (links,) with words counted through the whole corpus.
    """

    source: Corpus
    target: Corpus
    translation: Ints
    source_words: Ints
    target_words: Ints
    posteriors: Floats

    @classmethod
    def of(cls, parts: Sequence[tuple[Bitext, Links]]) -> Self:
        """From bitexts whose source sides are annotated. Pairs without links are left out."""
        ends = [linked_words(bitext, links) for bitext, links in parts]
        whole = Bitext.concatenate(
            [Bitext(*(side.replace(source=None) for side in (b.source, b.target))) for b, _ in parts]
        )
        firsts = np.cumsum([(0, 0), *((b.source.n_words, b.target.n_words) for b, _ in parts)], axis=0)
        sources, targets = np.hstack([np.stack(end) + first[:, None] for end, first in zip(ends, firsts, strict=False)])
        first_copy, starts = first_copies(whole.target), whole.target.offsets
        targets += (starts[first_copy] - starts[:-1])[whole.target.sentence_of_word[targets]]
        posteriors = np.concatenate([links.posterior for _, links in parts])
        merged = cls(whole.source, whole.target, first_copy, sources, targets, posteriors)
        return merged.select(np.unique(whole.target.sentence_of_word[targets]))

    @classmethod
    def unlinked(cls, text: Corpus) -> Self:
        """Text that has no translation."""
        distinct = np.unique(first_copies(text))
        target, nothing = text.select(distinct[text.lengths[distinct] > 0]), np.zeros(0, np.int64)
        return cls(Corpus.from_sentences([]), target, nothing, nothing, nothing, np.zeros(0, np.float32))

    def select(self, sentences: Ints) -> Self:
        """Only these target sentences, which must be distinct, and their sources."""
        numbers = _renumbering(sentences, len(self.target))[self.translation]
        pairs = np.flatnonzero(numbers >= 0)
        sources, targets = (
            _renumbering(ranges(corpus.offsets[kept], corpus.lengths[kept]), corpus.n_words)[words]
            for corpus, kept, words in [
                (self.source, pairs, self.source_words),
                (self.target, sentences, self.target_words),
            ]
        )
        links = targets >= 0
        corpora = self.source.select(pairs), self.target.select(sentences)
        return type(self)(*corpora, numbers[pairs], sources[links], targets[links], self.posteriors[links])

    @cached_property
    def n_sources(self) -> Ints:
        """(target sentences,)"""
        return np.bincount(self.translation, minlength=len(self.target))

    @cached_property
    def quality(self) -> Floats:
        """(target sentences,) the share of the words of both sides that are linked, in the best of its pairs."""
        linked = np.bincount(self.source.sentence_of_word[self.source_words], self.posteriors, len(self.source))
        shares = 2 * linked / (self.source.lengths + self.target.lengths[self.translation] + 2 * _SHORTNESS)
        best = np.zeros(len(self.target))
        np.maximum.at(best, self.translation, shares)
        return best

    def best(self, n_words: int, longest: int) -> Ints:
        """The best aligned target sentences that fit in `n_words`, in the order of the text."""
        order = np.lexsort((np.random.default_rng(0).random(len(self.target)), -self.quality))
        order = order[self.target.lengths[order] <= longest]
        if not len(order):
            raise InputError(f"the text has no sentence of 1 to {longest} words to learn from")
        return np.sort(order[np.cumsum(self.target.lengths[order]) <= n_words])

    def tags(self, threshold: float) -> Labels:
        """The source tag of each target word that has a link above `threshold`; of several, the likeliest's."""
        names, tags = self.source.upos.names(), np.full(self.target.n_words, -1)
        links = np.argsort(self.posteriors, kind="stable")
        links = links[self.posteriors[links] > threshold]
        tags[self.target_words[links]] = self.source.upos.indices(names)[self.source_words[links]]
        return Labels.from_indices(tags, names)

    def arcs(self) -> Floats:
        """For each possible target arc, packed as `Tree` takes them, the chance that it mirrors a source arc."""
        target, targets, heads = self.target, self.target_words, heads_of(self.source)[self.source_words]
        below, above = equal_pairs(heads, self.source_words)
        [roots] = (self.source.heads[self.source_words] == 0).nonzero()
        words = targets[np.append(below, roots)]
        positions = targets[above] - target.offsets[target.sentence_of_word[targets[above]]] + 1
        shares = np.append(self.posteriors[below] * self.posteriors[above], self.posteriors[roots])
        shares /= self.n_sources[target.sentence_of_word[words]]
        chances = np.zeros(arc_offsets(target)[-1], np.float32)
        np.add.at(chances, arc_places(target, words, np.append(positions, np.zeros_like(roots))), shares)
        return chances

    def relations(self, parsed: Corpus, threshold: float) -> Labels:
        """The source relation, without its subtype, of each arc of the parsed target that mirrors a source arc."""
        sure = self.posteriors > threshold
        sources, targets = self.source_words[sure], self.target_words[sure]
        source_heads, target_heads = heads_of(self.source)[sources], heads_of(parsed)[targets]
        width = parsed.n_words + 1
        mirrored = (target_heads >= 0) & np.isin(source_heads * width + target_heads, sources * width + targets)
        relations = self.source.deprels.strings().map(lambda name: name.partition(":")[0])
        chosen = np.full(parsed.n_words, -1)
        chosen[targets[mirrored]] = relations.ids[sources[mirrored]]
        chosen[targets[~self.source.deprels.known()[sources]]] = -1
        return Labels.from_indices(chosen, relations.values)


def linked_words(bitext: Bitext, links: Links) -> tuple[Ints, Ints]:
    """The source and the target word of each link, counted through the whole corpus."""
    source, target = bitext.source, bitext.target
    if len(links) != len(source):
        raise InputError(f"there are {len(source):,} sentence pairs but links for {len(links):,}; align this text")
    pair = links.pair_of_link()
    for link in np.flatnonzero((links.source >= source.lengths[pair]) | (links.target >= target.lengths[pair]))[:1]:
        raise InputError(f"a link of pair {pair[link] + 1} points past its sentence; align the text as it is tokenized")
    return source.offsets[pair] + links.source, target.offsets[pair] + links.target


def heads_of(corpus: Corpus) -> Ints:
    """Each word's head, counted through the whole corpus; -1 for the root or an unknown head."""
    return np.where(corpus.heads > 0, np.repeat(corpus.offsets[:-1], corpus.lengths) + corpus.heads - 1, -1)


def universal_relations(corpus: Corpus) -> Ints:
    """Each word's relation without its subtype, as an index into RELATIONS; -1 for any other."""
    relations = corpus.deprels.strings().map(lambda name: name.partition(":")[0])
    return np.array([RELATIONS.index(name) if name in RELATIONS else -1 for name in relations.values], int)[
        relations.ids
    ]


def first_copies(corpus: Corpus) -> Ints:
    """For each sentence, the first one with the same words."""
    words, bounds = corpus.normalized.ids.astype(np.int32).tobytes(), (4 * corpus.offsets).tolist()
    sentences = Column.of(words[start:end] for start, end in pairwise(bounds)).ids
    return np.unique(sentences, return_index=True)[1][sentences]


def _renumbering(kept: Ints, size: int) -> Ints:
    numbers = np.full(size, -1)
    numbers[kept] = np.arange(len(kept))
    return numbers
