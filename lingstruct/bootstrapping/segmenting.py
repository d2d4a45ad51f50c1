"""Learns how the new language is cut into words, before anything is aligned."""

from copy import copy
from dataclasses import replace

import numpy as np

from lingstruct.alignment.aligner import Aligner
from lingstruct.arrays import offsets_of, ranges
from lingstruct.bootstrapping.inputs import Inputs, Parallel
from lingstruct.corpus import Bitext, Corpus, Links
from lingstruct.corpus.raw import Cutting
from lingstruct.models.segmenting.segmenter import Segmenter
from lingstruct.runtime import progress
from lingstruct.transfer.aligning import Aligned
from lingstruct.transfer.projection import SURE_LINK, linked_words
from lingstruct.transfer.word_order import with_upos

_MOST_PAIRS = 3000  # function words are frequent, so these are enough to find their contractions


def cut_into_words(given: Inputs) -> Inputs:
    """The inputs with a segmenter that has learnt from them, and with their text as it cuts it."""
    with progress.task("Learning to cut the text"):
        segmenter = copy(given.segmenter).set_params(n_threads=given.n_threads)
        aligned = teach(segmenter, given.parallels, given.texts)
        if treebanks := [it for it in given.treebanks if it.source and it.source.format == "conllu"]:
            segmenter.fit(Corpus.concatenate(treebanks))
        parallels = [_resegmented(parallel, segmenter) for parallel in given.parallels]
        texts = [_words_only(segmenter.annotate(text)) for text in given.texts]
    return replace(given, segmenter=segmenter, parallels=parallels, texts=texts, aligned=aligned)


def teach(segmenter: Segmenter, parallels: list[Parallel], texts: list[Corpus]) -> Aligned | None:
    """What it can learn without annotation: rules from all the text, and contractions from the largest raw bitext.

    Returns the pairs that it aligned for that.
    """
    segmenter.learn([*(it.bitext.target for it in parallels), *texts])
    raw = [it for it in parallels if it.links is None and _is_raw(it.bitext.target)]
    return _learn_contractions(segmenter, max(raw, key=lambda it: len(it.bitext))) if raw else None


def _learn_contractions(segmenter: Segmenter, parallel: Parallel) -> Aligned | None:
    usable = np.flatnonzero(Aligner.alignable(parallel.bitext))
    if "upos" not in parallel.source.writes or not len(usable):
        return None
    sample = parallel.bitext.select(usable[:: -(-len(usable) // _MOST_PAIRS)])
    sample = _resegmented(replace(parallel, bitext=sample), segmenter).bitext
    tagger, words = parallel.source.stage_for("upos", _words_only(sample.source))
    source = with_upos(tagger.annotate(words), "the source model's output")
    aligned = Aligned.of(Bitext(source, sample.target), segmenter.n_threads)
    segmenter.learn_contractions(aligned.bitext, aligned.links.where(aligned.links.posterior > SURE_LINK))
    return aligned


def _resegmented(parallel: Parallel, segmenter: Segmenter) -> Parallel:
    """Links that the user gave fix the tokens. A link to a multiword token goes to each of its words."""
    bitext, links = parallel.bitext, parallel.links
    if links is None:
        own = getattr(parallel.source, "segmenter", None)
        source = bitext.source if own is None else own.resegment(bitext.source)
        return replace(parallel, bitext=Bitext(source, segmenter.resegment(bitext.target)))
    target = segmenter.divide(bitext.target)
    if target.source is None or target.n_words == bitext.target.n_words:
        return parallel
    sizes = np.unique(target.source.joined(target.lengths).starts, return_counts=True)[1]
    tokens = linked_words(bitext, links)[1]
    copies = np.repeat(np.arange(len(tokens)), sizes[tokens])
    words = ranges(offsets_of(sizes)[tokens], sizes[tokens]) - target.offsets[links.pair_of_link()[copies]]
    links = Links(offsets_of(sizes[tokens])[links.offsets], links.source[copies], words, links.posterior[copies])
    return replace(parallel, bitext=Bitext(bitext.source, target), links=links)


def _is_raw(text: Corpus) -> bool:
    return text.source is not None and isinstance(text.source.layout, Cutting) and not text.source.layout.tokenized


def _words_only(text: Corpus) -> Corpus:
    return Corpus.from_forms(text.forms, text.offsets).replace(origins=text.origins)
