"""The notes that a bootstrapped model keeps: how it was made, and what `lingstruct review` shows of its words."""

from typing import Any

import numpy as np

from lingstruct.alignment.aligner import MAX_WORDS
from lingstruct.bootstrapping.inputs import Inputs
from lingstruct.bootstrapping.vocabulary import common_words
from lingstruct.corpus import Column, Labels
from lingstruct.resources.dictionary import tag_counts
from lingstruct.resources.typology import Typology
from lingstruct.transfer.projection import SURE_LINK, Projection

_REVIEWED_WORDS = 5000
_TRANSLATIONS = 3


def notes_on(given: Inputs, projection: Projection, order: Typology) -> dict[str, Any]:
    """The "report"; and for each common lower-cased word, its "projected_tags" and its commonest "translations"."""
    report: dict[str, Any] = {"words": projection.target.n_words, "segmenter": given.segmenter.describe()}
    if order:
        report["word_order"] = str(order)
    if given.dictionary:
        report["dictionary_coverage"] = round(given.dictionary.coverage(projection.target), 4)
    if not given.parallels:
        return {"report": report}
    lengths = np.hstack([[it.bitext.source.lengths, it.bitext.target.lengths] for it in given.parallels])
    empty = ~lengths.all(axis=0)
    tags = projection.tags(SURE_LINK)
    report |= {
        "pairs": lengths.shape[1],
        "pairs_used": len(projection.source),
        "pairs_empty": int(empty.sum()),
        "pairs_too_long": int(((lengths > MAX_WORDS).any(axis=0) & ~empty).sum()),
        "projected": round(float(tags.known().mean()), 4),
    }
    words, common = projection.target.lowered, common_words(projection.target)
    counts = {word: dict(sorted(row.items())) for word, row in tag_counts(words, tags).items() if word in common}
    reviewed = sorted(sorted(counts, key=lambda word: (-sum(counts[word].values()), word))[:_REVIEWED_WORDS])
    translations = _translations(projection, words)
    return {
        "report": report,
        "projected_tags": {word: counts[word] for word in reviewed},
        "translations": {word: translations[word] for word in reviewed if word in translations},
    }


def _translations(projection: Projection, words: Column[str]) -> dict[str, list[str]]:
    """The common source words that each word is most often linked to."""
    sources, common = projection.source.lowered, common_words(projection.source)
    usable = (projection.posteriors > SURE_LINK) & sources.test(common.__contains__)[projection.source_words]
    linked = Labels.from_indices(sources.ids[projection.source_words[usable]], sources.values)
    counts = tag_counts(words.take(projection.target_words[usable]), linked)
    return {
        word: [source for _, source in sorted((-count, source) for source, count in row.items())[:_TRANSLATIONS]]
        for word, row in counts.items()
    }
