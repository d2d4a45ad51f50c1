"""From a bitext and a model of its source language to a Projection."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from lingstruct.alignment.aligner import MAX_WORDS, Aligner
from lingstruct.arrays import Ints, shards_of
from lingstruct.corpus import Bitext, Corpus, Links
from lingstruct.errors import InputError
from lingstruct.models.model import Model
from lingstruct.runtime import progress
from lingstruct.transfer.projection import SURE_LINK, Projection
from lingstruct.transfer.reordering import Reordering
from lingstruct.transfer.word_order import with_upos

_LEAST_POSTERIOR = 0.1
_WORDS_AT_ONCE = 100_000
_WORDS_FOR_ORDER = 80_000
_LEAST_MOVED = 0.05  # the share of words with a new neighbour below which aligning again gains nothing


class Aligned(NamedTuple):
    bitext: Bitext
    links: Links

    @classmethod
    def of(cls, bitext: Bitext, n_threads: int | None, earlier: Self | None = None) -> Self:
        """`earlier` spares the work if it has the same words."""
        if earlier is not None and _words_of(earlier.bitext) == _words_of(bitext):
            return cls(bitext, earlier.links)
        return cls(bitext, Aligner(n_threads=n_threads).fit_align(bitext, _LEAST_POSTERIOR))


def _words_of(bitext: Bitext) -> list[list[list[str]]]:
    return [bitext.source.sentences(), bitext.target.sentences()]


def project(
    bitext: Bitext, source: Model | None = None, *, links: Links | None = None, n_threads: int | None = None
) -> Projection:
    """Annotates the source side with the model, and links its words to those of the translations.

    Args:
        source: a tagger or a pipeline; none if the source side is annotated already.
        links: those of another aligner.
    """
    return projection_of([linked(bitext, source, links, n_threads)])


def projection_of(parts: list[tuple[Bitext, Links]]) -> Projection:
    if not any((links.posterior > SURE_LINK).any() for _, links in parts):
        raise InputError("no words could be linked; give more pairs, each sentence on the line of its translation")
    return Projection.of(parts)


def linked(
    bitext: Bitext, source: Model | None, links: Links | None, n_threads: int | None, earlier: Aligned | None = None
) -> tuple[Bitext, Links]:
    """The pairs that can be aligned, with their sources annotated; and their links."""
    usable = np.flatnonzero(Aligner.alignable(bitext))
    if not len(usable):
        raise InputError(f"no sentence pair has from 1 to {MAX_WORDS} words on both sides; give one sentence a line")
    bitext = bitext.select(usable)
    if source is not None:
        with progress.task("Annotating the source text", bitext.source.n_words) as advance:
            bitext = Bitext(_annotated(bitext.source, source, advance), bitext.target)
    return bitext, align_parsed(bitext, n_threads, earlier) if links is None else links.select(usable)


def align_parsed(bitext: Bitext, n_threads: int | None = None, earlier: Aligned | None = None) -> Links:
    """Aligns a sample to learn the target's word order, and then all pairs with their sources in that order."""
    source = bitext.source
    if not source.has("deprels"):
        return Aligned.of(bitext, n_threads, earlier).links
    sample = bitext.select(np.arange(0, len(bitext), source.n_words // _WORDS_FOR_ORDER + 1))
    first = Aligned.of(sample, n_threads, earlier).links
    order: Ints = np.arange(source.n_words)
    if len(first.posterior):
        order = Reordering.learn(Projection.of([(sample, first)])).order(source)
    if np.mean(np.diff(order, prepend=-1) != 1) < _LEAST_MOVED:
        return first if len(sample) == len(bitext) else Aligned.of(bitext, n_threads).links
    reordered = Corpus.from_forms(source.forms.take(order), source.offsets)
    links = Aligned.of(Bitext(reordered, bitext.target), n_threads).links
    starts = source.offsets[links.pair_of_link()]
    return Links(links.offsets, order[starts + links.source] - starts, links.target, links.posterior)


def _annotated(sentences: Corpus, model: Model, advance: Callable[[float], None]) -> Corpus:
    plain, pieces = Corpus.from_forms(sentences.forms, sentences.offsets), []
    for shard in shards_of(plain.lengths, _WORDS_AT_ONCE):
        piece = plain.select(shard)
        pieces.append(model.annotate(piece.replace(forms=piece.forms.compact())).replace(vectors=None))
        advance(pieces[-1].n_words)
    return with_upos(Corpus.concatenate(pieces), "the source model's output")
