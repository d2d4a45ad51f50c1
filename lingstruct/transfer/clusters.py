"""Word clusters whose classes mean the same in two languages (section 8.3 of the dissertation)."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from lingstruct.clustering.bigrams import Bigrams
from lingstruct.clustering.classes import Objective, cluster
from lingstruct.corpus import Bitext, Corpus, Links
from lingstruct.errors import InputError
from lingstruct.formats import Piece
from lingstruct.resources import Clusters
from lingstruct.transfer.projection import linked_words


def project_clusters(clusters: Clusters, bitext: Bitext, links: Links) -> Clusters:
    """Gives each linked target word the source class that its links' posteriors favour most (eq. 8.3)."""
    source, target = bitext.source, bitext.target
    source_words, target_words = linked_words(bitext, links)
    class_of = np.array([clusters.classes.get(word, -1) for word in source.normalized.values], np.int64)
    classes = class_of[source.normalized.ids[source_words]]
    words = target.normalized.ids[target_words].astype(np.int64)
    known = classes >= 0
    candidates, candidate_of_link = np.unique(words[known] << 32 | classes[known], return_inverse=True)
    votes = np.bincount(candidate_of_link, links.posterior[known])
    words, classes = candidates >> 32, candidates.astype(np.int32)

    # Frequent words come first, and within a word the winning class.
    order = np.lexsort((-votes, words, -target.normalized.counts()[words]))
    winners = order[np.diff(words[order], prepend=-1) != 0]
    spellings = (target.normalized.values[word] for word in words[winners].tolist())
    return Clusters(dict(zip(spellings, classes[winners].tolist(), strict=True)))


def cluster_jointly(
    source_text: Corpus | Iterable[Corpus | Piece] | Clusters,
    target_text: Corpus | Iterable[Corpus | Piece],
    bitext: Bitext,
    links: Links,
    *,
    n_classes: int = 256,
    rounds: int = 1,
    objective: Objective = "two-sided",
    min_count: int = 3,
    max_words: int = 1_000_000,
    n_threads: int | None = None,
) -> tuple[Clusters, Clusters]:
    """The source's and the target's clusters, by algorithm 4.

    The source is clustered and its classes are projected. The projected words stay fixed while the
    target's other words are clustered around them. Each further round does the same back and forth again.

    Args:
        source_text: the source language's text or, for a single round, its finished clusters. These then
            set the number of classes, and can serve many target languages.
        links: links of the bitext. The dissertation keeps those with a posterior above 0.95.
    """
    if rounds < 1 or (rounds > 1 and isinstance(source_text, Clusters)):
        raise ValueError(f"rounds must be 1 with source clusters, and at least 1 with source text; got {rounds!r}")
    exchange = partial(
        cluster,
        n_classes=source_text.n_classes if isinstance(source_text, Clusters) else n_classes,
        objective=objective,
        min_count=min_count,
        max_words=max_words,
        n_threads=n_threads,
    )
    if isinstance(source_text, Clusters):
        source = source_text
    else:
        source_bigrams = Bigrams.of(source_text, n_threads)
        source = exchange(source_bigrams)
    projected = project_clusters(source, bitext, links)
    if not projected:
        raise InputError("no clustered source word is linked to a target word; give the source language first")
    target_bigrams = Bigrams.of(target_text, n_threads)
    target = exchange(target_bigrams, fixed=projected)
    for _ in range(rounds - 1):
        reverse = (
            Bitext(bitext.target, bitext.source),
            Links(links.offsets, links.target, links.source, links.posterior),
        )
        source = exchange(source_bigrams, fixed=project_clusters(target, *reverse))
        target = exchange(target_bigrams, fixed=project_clusters(source, bitext, links))
    return source, target
