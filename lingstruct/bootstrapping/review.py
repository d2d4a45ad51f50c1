"""Where a model's sources of tags disagree, and what a dictionary costs (section 10.3.4)."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lingstruct.arrays import Ints
from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.tagsets import is_coarse, to_coarse
from lingstruct.errors import InputError
from lingstruct.resources import TagDictionary
from lingstruct.resources.dictionary import tag_counts

# For each lower-cased word, how often each tag was projected onto it.
ProjectedTags = Mapping[str, Mapping[str, float]]

DICTIONARY_TAGS = ("0", "1", "2", "3+")
TIMES_PROJECTED = ("0", "1-9", "10-99", "100+")

_LEAST_DISAGREEMENT = 0.2  # the share of a word's tags below which a projected dictionary ignores one, too


class Disagreement(NamedTuple):
    """One lower-cased word. `projected` and `predicted` give each tag's share, the largest first.

    `share` is the part of the word's occurrences on which the two sources that differ most disagree.
    """

    word: str
    frequency: int
    share: float
    dictionary: list[str]
    projected: dict[str, float]
    predicted: dict[str, float]


def disagreements(
    tagged: Corpus, dictionary: TagDictionary | None = None, projected: ProjectedTags | None = None
) -> list[Disagreement]:
    """The words on which dictionary, projection and model disagree, by how many occurrences are at stake.

    Args:
        tagged: text with the model's tags.
    """
    if dictionary is None and not projected:
        raise InputError("the model holds no dictionary or projected tags to compare with; give `dictionary`")
    words = tagged.lowered
    licensed = Labels.unknown(tagged.n_words) if dictionary is None else dictionary.lookup(tagged)
    entries = tag_counts(words, to_coarse(licensed) if is_coarse(tagged.upos.names()) else licensed)
    found = []
    for word, counts in tag_counts(words, tagged.upos).items():
        entry, model = sorted(entries.get(word, ())), _shares(counts)
        projection = _shares((projected or {}).get(word, {}))
        outside = [sum(it[tag] for tag in it if tag not in entry) for it in (model, projection) if entry]
        apart = sum(max(share - model.get(tag, 0), 0) for tag, share in projection.items())
        if (share := max([apart, *outside])) >= _LEAST_DISAGREEMENT:
            found.append(Disagreement(word, round(sum(counts.values())), share, entry, projection, model))
    return sorted(found, key=lambda item: (-item.frequency * item.share, item.word))


@dataclass(frozen=True)
class PruningErrors:
    """The words whose gold tag is missing from their dictionary entry.

    Attributes:
        n_words: how many words have a gold tag.
        by_word: the errors of every lower-cased word, in order of falling frequency (figure 10.5).
        by_tag: the errors of each gold tag, the most first (figure 10.6).
    """

    n_words: int
    by_word: dict[str, int]
    by_tag: dict[str, int]

    def accuracy(self, mended: int = 0) -> float:
        """The share of words that keep their gold tag, once the entries of the most frequent are mended."""
        return 1 - sum(list(self.by_word.values())[mended:]) / self.n_words


def pruning_errors(gold: Corpus, dictionary: TagDictionary, *, coarse: bool = False) -> PruningErrors:
    """With `coarse`, or if the gold tags are coarse, tags are compared in the 12-tag set."""
    tags, licensed = _comparable(coarse, gold.upos, dictionary.lookup(gold))
    names, known = tags.names(), tags.known()
    wrong = known & ~(tags.mask(names) & licensed.mask(names)).any(axis=1)
    words = gold.lowered
    errors = words.take(np.flatnonzero(wrong)).counts()
    order = np.argsort(-words.take(np.flatnonzero(known)).counts(), kind="stable")
    return PruningErrors(
        int(known.sum()),
        {words.values[word]: int(errors[word]) for word in order.tolist()},
        dict(Counter(tags.strings().take(np.flatnonzero(wrong)).tolist()).most_common()),
    )


def accuracy_by_constraints(
    gold: Corpus,
    predicted: Labels,
    dictionary: TagDictionary,
    projected: ProjectedTags,
    *,
    coarse: bool = False,
) -> tuple[Ints, Ints]:
    """Figure 10.4: how many words got their gold tag, and how many there are.

    Both tables have a row for each of `DICTIONARY_TAGS` and a column for each of `TIMES_PROJECTED`.
    """
    tags, licensed, predicted = _comparable(
        coarse or is_coarse(predicted.names()), gold.upos, dictionary.lookup(gold), predicted
    )
    names, words = tags.names(), gold.lowered
    right = tags.known() & (tags.mask(names) & predicted.mask(names)).any(axis=1)
    rows = np.minimum([len(entry) for entry in licensed.values], 3)[licensed.ids]
    times = [sum(projected.get(word, {}).values()) for word in words.values]
    cells = 4 * rows + np.digitize(times, [1, 10, 100])[words.ids]
    correct, total = (np.bincount(cells[it], minlength=16).reshape(4, 4) for it in (right, tags.known()))
    return correct, total


def _comparable(coarse: bool, gold: Labels, *others: Labels) -> list[Labels]:
    if not gold.known().any():
        raise InputError("the text has no gold tags to check against; give CoNLL-U with UPOS filled in")
    return list(map(to_coarse, [gold, *others])) if coarse or is_coarse(gold.names()) else [gold, *others]


def _shares(counts: Mapping[str, float]) -> dict[str, float]:
    total = sum(counts.values())
    return {tag: counts[tag] / total for tag in sorted(counts, key=lambda it: (-counts[it], it)) if counts[tag]}
