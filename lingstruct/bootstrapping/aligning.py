"""Aligns the bitexts of `bootstrap` and annotates their source sides."""

from lingstruct.bootstrapping.inputs import Inputs, Parallel
from lingstruct.corpus import Bitext, Corpus, Links
from lingstruct.transfer.aligning import linked, projection_of
from lingstruct.transfer.projection import Projection


def project_all(given: Inputs) -> Projection:
    """The text to learn from, with the links to its annotated sources if there is a bitext."""
    if not given.parallels:
        return Projection.unlinked(Corpus.concatenate(given.texts))
    # Bitexts with one source model are in one language, so they are aligned together.
    groups = {(it.source, it.links is None): list[Parallel]() for it in given.parallels}
    for parallel in given.parallels:
        groups[parallel.source, parallel.links is None].append(parallel)
    parts = []
    for (source, unaligned), group in groups.items():
        links = None if unaligned else Links.concatenate([it.links for it in group if it.links is not None])
        bitext = Bitext.concatenate([it.bitext for it in group])
        parts.append(linked(bitext, source, links, given.n_threads, given.aligned))
    return projection_of(parts)
