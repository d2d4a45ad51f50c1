"""Where a person's corrections would help most, and what a dictionary costs (section 10.3.4)."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lingstruct.arrays import Floats, Ints, shards_of
from lingstruct.corpus import Column, Corpus, Labels
from lingstruct.corpus.tagsets import is_coarse, to_coarse
from lingstruct.errors import InputError
from lingstruct.models.model import Model
from lingstruct.models.parsing.parser import MAX_WORDS
from lingstruct.resources import TagDictionary
from lingstruct.resources.dictionary import tag_counts
from lingstruct.runtime import progress

# For each lower-cased word, how often each tag was projected onto it.
ProjectedTags = Mapping[str, Mapping[str, float]]

DICTIONARY_TAGS = ("0", "1", "2", "3+")
TIMES_PROJECTED = ("0", "1-9", "10-99", "100+")

_LEAST_DISAGREEMENT = 0.2  # the share of a word's tags below which a projected dictionary ignores one, too
_SENTENCE_COST = 5  # reading a sentence takes about as long as checking this many words
_SHARD_SIZE = 20_000  # words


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
    words = _lower_cased(tagged)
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


def expected_errors(corpus: Corpus, tagger: Model | None, parser: Model | None = None) -> Floats:
    """(sentences,) how many tags and heads the models expect to get wrong, by their own marginals.

    A model that gives no marginals, as the arc-eager parser does not, adds nothing.
    """
    tag_marginals, arc_marginals = (getattr(model, "predict_marginals", None) for model in (tagger, parser))
    if not (tag_marginals or arc_marginals):
        raise InputError("the model gives no probabilities of tags or heads; use a tagger or a graph parser")
    errors = np.zeros(len(corpus))
    with progress.task("Measuring uncertainty", len(corpus)) as advance:
        for sentences in shards_of(corpus.lengths, _SHARD_SIZE):
            shard = corpus.select(sentences)
            if tag_marginals:
                errors[sentences] += [sum(1 - max(word.values()) for word in it) for it in tag_marginals(shard)]
            if arc_marginals:
                matrices = arc_marginals(shard if tagger is None else tagger.annotate(shard))
                errors[sentences] += [(1 - arcs[:, 1:].max(axis=0)).sum() for arcs in matrices]
            advance(len(sentences))
    return errors


def most_uncertain(corpus: Corpus, tagger: Model | None, parser: Model | None = None) -> Ints:
    """The numbers of the sentences, by the errors expected for the effort of checking them, the most first.

    Repeats, empty sentences and those that are too long to train a parser on are left out.
    """
    firsts: dict[tuple[str, ...], int] = {}
    for number, words in enumerate(corpus.split(corpus.normalized.tolist())):
        if 0 < len(words) <= MAX_WORDS:
            firsts.setdefault(tuple(words), number)
    numbers = np.array(list(firsts.values()), np.int64)
    errors = expected_errors(corpus.select(numbers), tagger, parser)
    return numbers[np.argsort(-errors / (corpus.lengths[numbers] + _SENTENCE_COST), kind="stable")]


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
    words = _lower_cased(gold)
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
    names, words = tags.names(), _lower_cased(gold)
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


def _lower_cased(corpus: Corpus) -> Column[str]:
    return corpus.lowered


def _shares(counts: Mapping[str, float]) -> dict[str, float]:
    total = sum(counts.values())
    return {tag: counts[tag] / total for tag in sorted(counts, key=lambda it: (-counts[it], it)) if counts[tag]}
