"""What the tag network reads of each word. No feature names a word or a language, so that it serves any."""

from functools import cached_property

import numpy as np
import regex

from lingstruct.arrays import Floats, Ints
from lingstruct.corpus import Column, Corpus, Labels
from lingstruct.corpus.tagsets import RELATIONS, UPOS
from lingstruct.transfer.anchors import confirmation
from lingstruct.transfer.evidence.network import Block, means, means_of_others, one_hot, sums
from lingstruct.transfer.names import is_common_word
from lingstruct.transfer.projection import Projection, heads_of, universal_relations

_SPELLINGS = {
    "capital": r"^\p{Lu}",
    "lower case": r"^\p{Ll}",
    "punctuation": r"^\p{P}+$",
    "inner capital": r"\p{Ll}.*\p{Lu}",
    "acronym": r"^\p{Lu}{2,}$",
    "letter": r"\p{L}",
    "digit": r"\d",
    "number": r"^\d+(?:[.,:]\d+)*$",
    "symbol": r"^[\p{S}%‰#&@§]+$",
    "clitic": r"\p{L}\p{P}",
}
_IS_PLAIN = regex.compile(r"\p{Ll}+").fullmatch
_IS_LATIN = regex.compile(r"\p{Latin}").search
_AFFIXES = (slice(-1, None), slice(-2, None), slice(-3, None), slice(-5, None), slice(2), slice(3), slice(5))
_ARGUMENTS = [RELATIONS.index(name) for name in ("nsubj", "obj", "expl", "xcomp", "cop", "mark", "case", "det")]
_MOST_COUNT = 50  # beyond this, a word's frequency counts only relative to the text's size
_LEAST_SHARE = 1e-4


class TagFeatures:
    """
    Args:
        listed: the tags that a dictionary gives each target word.
    """

    def __init__(self, projection: Projection, listed: Labels):
        self._projection, self._text, self._listed = projection, projection.target, listed
        self._types = self._text.lowered
        self._counts = self._types.counts()
        self._previous, self._next = (_neighbours(self._text, offset) for offset in (-1, 1))

    @property
    def linked_tags(self) -> Floats:
        """(words, UPOS): the chance that each word is linked to a source word with each tag."""
        return self._links[:, : len(UPOS)]

    def blocks(self) -> list[Block]:
        """Links, spelling and the dictionary, for the word itself and pooled over the words that are like it."""
        beliefs = self.linked_tags + self._entries / self._entries.sum(axis=1, keepdims=True).clip(1)
        beside = Block.of(self._spelling[:, :3])
        return [
            Block.of(self._links),
            Block.of(self._entries, self._spelling, self._previous < 0, self._next < 0),
            beside.at(self._previous),
            beside.at(self._next),
            self._by_type(self._links),
            self._of_types(self._statistics()),
            *self._pooled(beliefs),
            *self._in_like_places(beliefs),
        ]

    def _pooled(self, tags: Floats) -> list[Block]:
        """Beliefs about the word's type, its neighbours, its type's neighbours, and other types with its affixes."""
        types, n_types = self._types, len(self._types.values)
        of_type = means(tags, types.ids, n_types)
        padded = np.vstack([tags, np.zeros((1, len(UPOS)), np.float32)])
        around = np.hstack([padded[self._previous], padded[self._next]])
        weights = np.sqrt(np.minimum(self._counts, 4))
        relatives = [
            means_of_others(of_type, Column.of(word[affix] for word in types.values).ids, weights) for affix in _AFFIXES
        ]
        beside = [self._of_types(of_type).at(side) for side in (self._previous, self._next)]
        return [Block.of(around), self._by_type(around), self._of_types(np.hstack([of_type, *relatives])), *beside]

    def _in_like_places(self, tags: Floats) -> list[Block]:
        """Beliefs about the other words that follow the same word, and about those that precede the same word."""
        weights, types = tags.sum(axis=1), np.append(self._types.ids, len(self._types.values))
        shares = tags / weights.clip(1e-3)[:, None]
        expected = np.hstack([means_of_others(shares, types[side], weights) for side in (self._previous, self._next)])
        return [Block.of(expected), self._by_type(expected)]

    def _by_type(self, rows: Floats) -> Block:
        return self._of_types(means(rows, self._types.ids, len(self._types.values)))

    def _of_types(self, rows: Floats) -> Block:
        return Block(rows.astype(np.float32), self._types.ids)

    @cached_property
    def _entries(self) -> Floats:
        return (self._listed.mask(UPOS) & self._listed.known()[:, None]).astype(np.float32)

    @cached_property
    def _spelling(self) -> Floats:
        forms = self._text.normalized
        kinds = forms.map(lambda form: "a" if _IS_PLAIN(form) else form)  # most words are alike to all the patterns
        spelt = [kinds.test(regex.compile(pattern).search) for pattern in _SPELLINGS.values()]
        latin = forms.test(_IS_LATIN)
        return np.column_stack([*spelt, latin & (latin.mean() < 0.5)]).astype(np.float32)

    @cached_property
    def _links(self) -> Floats:
        """What the words that each word is linked to are like, their tags first."""
        projection, source, n_words = self._projection, self._projection.source, self._text.n_words
        sources, targets = projection.source_words, projection.target_words
        weights = projection.posteriors / projection.n_sources[self._text.sentence_of_word[targets]]
        tags, heads = one_hot(source.upos.indices(UPOS), len(UPOS)), heads_of(source)
        fertility = np.bincount(sources, projection.posteriors, source.n_words)
        # A source word without a link has often become an affix of its head's translation.
        dependents = np.flatnonzero(heads >= 0)
        lost = sums(tags, heads[dependents], source.n_words, (1 - fertility[dependents]).clip(0), dependents)
        relations = one_hot(universal_relations(source), len(RELATIONS))
        traits = [
            tags,
            relations,
            sums(relations[:, _ARGUMENTS], heads[dependents], source.n_words, items=dependents).clip(max=1),
            lost.clip(max=1),
            source.normalized.test(lambda form: form[:1].isupper()),
            is_common_word(source),
            (fertility - 1).clip(0, 1).astype(np.float32),
        ]
        linked = sums(np.column_stack(traits), targets, n_words, weights, sources)
        total = np.bincount(targets, weights, n_words)
        both = Column.concatenate([source.lowered, self._types])
        copied = np.bincount(targets, weights * (both.ids[sources] == both.ids[source.n_words + targets]), n_words)
        sure = np.bincount(targets, weights * projection.posteriors**2, n_words)
        counts = np.column_stack([total.clip(max=2), sure.clip(max=1), copied.clip(max=1)])
        confirmed = sums(tags, targets, n_words, weights * confirmation(projection), sources)
        linked /= total.clip(1).astype(np.float32)[:, None]
        return np.hstack([linked, confirmed.clip(max=1), counts], dtype=np.float32)

    def _statistics(self) -> Floats:
        """(types, features): frequency, length, usual case, and how varied the neighbours are."""
        types, counts, n_types = self._types, self._counts, len(self._types.values)
        lengths = np.log([max(len(word), 1) for word in types.values])
        within = self._previous >= 0
        places = np.column_stack([~within, self._spelling[:, 0] * within, self._spelling[:, 1]]).astype(np.float32)
        columns = [
            np.log(np.minimum(counts, _MOST_COUNT) + 0.5) / 4,
            np.log(counts / (_LEAST_SHARE * len(types)) + 1) / 6,
            lengths - lengths[types.ids].mean(),
            means(places, types.ids, n_types),
            np.full(n_types, self.linked_tags.sum() / len(types)),
            np.full(n_types, self._listed.known().mean()),
        ]
        for side in self._previous, self._next:
            pairs = np.unique(types.ids.astype(np.int64) << 32 | np.append(types.ids, n_types)[side])
            columns.append(np.log(np.bincount(pairs >> 32, minlength=n_types) + 1) / np.log(counts + 2))
        return np.column_stack(columns)


def _neighbours(text: Corpus, offset: int) -> Ints:
    """The word at this offset from each word, or -1 outside the sentence."""
    words, sentences = np.arange(text.n_words) + offset, text.sentence_of_word
    return np.where((words >= text.offsets[sentences]) & (words < text.offsets[sentences + 1]), words, -1)
