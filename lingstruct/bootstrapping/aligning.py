"""Aligns the bitexts of `bootstrap` and annotates their source sides."""

from collections.abc import Callable

import numpy as np

from lingstruct.alignment.aligner import Aligner
from lingstruct.arrays import shards_of
from lingstruct.bootstrapping.inputs import Inputs
from lingstruct.corpus import Bitext, Corpus
from lingstruct.errors import InputError
from lingstruct.models.model import Model
from lingstruct.runtime import progress
from lingstruct.transfer.projection import SURE_LINK, Projection
from lingstruct.transfer.word_order import with_upos

_LEAST_POSTERIOR = 0.1
_WORDS_AT_ONCE = 100_000


def project(given: Inputs) -> Projection:
    """The text to learn from, with the links to its annotated sources if there is a bitext."""
    if not given.parallels:
        return Projection.unlinked(Corpus.concatenate(given.texts))
    parts = []
    for source in dict.fromkeys(parallel.source for parallel in given.parallels):
        # Bitexts with one source model are in one language, so they are aligned together.
        group = [parallel for parallel in given.parallels if parallel.source is source]
        if group[0].links is None:
            whole = Bitext.concatenate([parallel.bitext for parallel in group])
            found = Aligner(n_threads=given.n_threads).fit_align(whole, _LEAST_POSTERIOR)
        first, kept = 0, []
        for parallel in group:
            bitext = parallel.bitext
            links = parallel.links or found.select(first + np.arange(len(bitext)))
            usable = np.flatnonzero(Aligner.alignable(bitext))
            kept.append((bitext.select(usable), links.select(usable)))
            first += len(bitext)
        with progress.task("Annotating the source text", sum(it.source.n_words for it, _ in kept)) as advance:
            parts += [(Bitext(_annotated(it.source, source, advance), it.target), links) for it, links in kept if it]
    if not any((links.posterior > SURE_LINK).any() for _, links in parts):
        raise InputError("no words could be linked; give more pairs, each sentence on the line of its translation")
    return Projection.of(parts)


def _annotated(sentences: Corpus, model: Model, advance: Callable[[float], None]) -> Corpus:
    plain, pieces = Corpus.from_forms(sentences.forms, sentences.offsets), []
    for shard in shards_of(plain.lengths, _WORDS_AT_ONCE):
        piece = plain.select(shard)
        pieces.append(model.annotate(piece.replace(forms=piece.forms.compact())).replace(vectors=None))
        advance(pieces[-1].n_words)
    return with_upos(Corpus.concatenate(pieces), "the source model's output")
