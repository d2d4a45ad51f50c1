"""Finds in a word-aligned bitext the tokens that stand for two function words, as `del` does for `of the`."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from lingstruct.arrays import Bools, Ints
from lingstruct.corpus import Bitext, Corpus, Links
from lingstruct.models.segmenting.sample import LEAST_SENTENCES, in_how_many

_LEAST_COUNT = 10
_LEAST_ARTICLES = 0.3  # the share of the source's commonest determiner that has a word of its own
# The shares of a token's links that leave the source's article without one: enough on its own, and with the spelling.
_PLAINLY_FUSED, _PERHAPS_FUSED = 0.2, 0.08
_MOST_BEFORE_ARTICLE = 0.02  # a contraction has its article already


@dataclass(frozen=True)
class _Aligned:
    """Words are ids of lower-cased types. `sources` and `targets` are the positions of each link's words."""

    source: Ints
    target: Ints
    spellings: list[str]
    counts: Ints
    sources: Ints
    targets: Ints

    @classmethod
    def of(cls, bitext: Bitext, links: Links) -> Self:
        pairs, target = links.pair_of_link(), bitext.target.lowered
        sources, targets = bitext.source.offsets[pairs] + links.source, bitext.target.offsets[pairs] + links.target
        return cls(bitext.source.lowered.ids, target.ids, list(target.values), target.counts(), sources, targets)

    def linked_to(self, chosen: Bools) -> Ints:
        """(target types,) their links to the chosen source words."""
        return np.bincount(self.target[self.targets[chosen[self.sources]]], minlength=len(self.counts))

    def before(self, types: list[int]) -> Ints:
        """(target types,) how often each stands before one of these."""
        return np.bincount(self.target[:-1][np.isin(self.target[1:], types)], minlength=len(self.counts))


def find_contractions(bitext: Bitext, links: Links) -> dict[str, list[str]]:
    """Tokens that fuse a preposition and an article, each with those two words of the target language.

    The source side must have UPOS tags.
    """
    aligned, tags = _Aligned.of(bitext, links), bitext.source.upos
    is_determiner, is_adposition = tags.test({"DET"}.__eq__), tags.test({"ADP"}.__eq__)
    if not is_determiner.any():
        return {}
    is_article = aligned.source == np.bincount(aligned.source[is_determiner]).argmax()
    counts, n_links = aligned.counts, np.maximum(aligned.linked_to(np.ones(len(is_article), bool)), 1)
    to_article, to_adposition = aligned.linked_to(is_article), aligned.linked_to(is_adposition)
    is_common = counts >= max(counts.sum() / 1000, _LEAST_COUNT)
    articles = np.flatnonzero(is_common & (to_article > 0.5 * n_links) & (to_adposition < 0.2 * n_links)).tolist()
    if to_article[articles].sum() < _LEAST_ARTICLES * is_article.sum():
        return {}

    fused = _fused(aligned, np.flatnonzero(is_adposition[:-1] & is_article[1:]))
    is_possible = (to_adposition + to_article > 0.3 * n_links) & (_spread(bitext.target) >= LEAST_SENTENCES)
    is_possible &= aligned.before(articles) < _MOST_BEFORE_ARTICLE * counts
    is_possible[articles] = False
    is_candidate = is_possible & (to_adposition + to_article > 0.5 * n_links) & (counts >= _LEAST_COUNT)
    is_candidate &= (fused >= _PERHAPS_FUSED * n_links) & (fused >= LEAST_SENTENCES)
    is_preposition = (to_adposition >= np.maximum(0.1 * n_links, _LEAST_COUNT)) & (fused < 0.1 * n_links)
    grammar = _Grammar(aligned, np.flatnonzero(is_preposition).tolist(), articles, _meanings(aligned, is_adposition))

    tokens = [token for token in np.flatnonzero(is_candidate).tolist() if not aligned.spellings[token].endswith("-")]
    found: dict[int, tuple[int, int]] = {}
    # Those whose spelling shows their article choose first, and then the more frequent.
    for token in sorted(tokens, key=lambda token: (grammar.article_in(token) is None, -counts[token], token)):
        if words := grammar.words_of(token, fused[token] >= _PLAINLY_FUSED * n_links[token], found.values()):
            found[token] = words
    found |= grammar.by_analogy(np.flatnonzero(is_possible).tolist(), found)
    return {aligned.spellings[token]: [aligned.spellings[word] for word in words] for token, words in found.items()}


def _spread(text: Corpus) -> Ints:
    """(types,) the number of different sentences that each is in."""
    spread = in_how_many(set(map(tuple, text.split(text.lowered.ids.tolist()))))
    return np.array([spread[word] for word in range(len(text.lowered.values))], np.int64)


def _fused(aligned: _Aligned, pairs: Ints) -> Ints:
    """(target types,) how often each is all that two neighbours in the source are linked to.

    An aligner may link such a token to both, but mostly it leaves one of them without a link.
    """
    partner = np.full(len(aligned.source), -1)
    partner[aligned.sources] = aligned.targets
    lower, higher = np.sort([partner[pairs], partner[pairs + 1]], axis=0)
    alone = (higher >= 0) & ((lower < 0) | (lower == higher))
    return np.bincount(aligned.target[higher[alone]], minlength=len(aligned.counts))


def _meanings(aligned: _Aligned, is_adposition: Bools) -> dict[int, Counter[int]]:
    """The source's adpositions that each target type is linked to."""
    meanings = defaultdict[int, Counter[int]](Counter)
    linked = is_adposition[aligned.sources]
    words, sources = aligned.target[aligned.targets[linked]], aligned.source[aligned.sources[linked]]
    for word, source in zip(words.tolist(), sources.tolist(), strict=True):
        meanings[word][source] += 1
    return meanings


@dataclass(frozen=True)
class _Grammar:
    """The target language's prepositions and articles."""

    aligned: _Aligned
    prepositions: list[int]
    articles: list[int]
    meanings: dict[int, Counter[int]]

    def spelling(self, word: int) -> str:
        """Without accents."""
        letters = unicodedata.normalize("NFD", self.aligned.spellings[word])
        return "".join(letter for letter in letters if not unicodedata.combining(letter))

    def article_in(self, token: int) -> int | None:
        """The article that shares the longest ending with a token; of several, one that it holds whole."""
        backwards = self.spelling(token)[::-1]
        shared = {it: _shared_start(backwards, self.spelling(it)[::-1]) for it in self.articles}
        best = max(shared, key=lambda it: (shared[it], shared[it] == len(self.spelling(it)), self.aligned.counts[it]))
        return best if shared[best] > backwards.startswith("'") else None

    def words_of(self, token: int, is_plain: bool, taken: Collection[tuple[int, int]]) -> tuple[int, int] | None:
        """The preposition and the article that a token replaces, so that they are seldom found side by side."""
        spelling, counts, article = self.spelling(token), self.aligned.counts, self.article_in(token)
        prepositions = [it for it in self.prepositions if it != token and 3 * counts[it] > counts[token]]
        prepositions = [it for it in prepositions if len(self.spelling(it)) <= len(spelling)]
        starts = {it: _shared_start(spelling, self.spelling(it)) for it in prepositions}
        fits = {it: _cosine(self.meanings[token], self.meanings[it]) + 0.3 * min(starts[it], 2) for it in starts}
        if not fits or max(fits.values()) < 0.7:
            return None
        preposition = max(fits, key=lambda it: (fits[it] + 0.1 * np.log(counts[it]), it))
        shows_article = article is not None and spelling.endswith(self.spelling(article))
        shows_preposition = spelling[0] in self.spelling(preposition)
        if is_plain and article is not None:
            if not shows_article and not shows_preposition:
                return None
        elif not starts[preposition] or (not is_plain and article is None):
            return None
        for second in [article] if article is not None else sorted(self.articles, key=lambda it: -counts[it]):
            side_by_side = self.aligned.before([second])[preposition]
            if len(spelling) > len(self.spelling(preposition)) + len(self.spelling(second)) + 2:
                continue
            if article is not None and side_by_side < counts[token]:
                return preposition, second
            is_free = self.spelling(second).isalpha() and (preposition, second) not in taken
            if article is None and is_free and spelling.isalpha() and 10 * side_by_side < counts[token]:
                return preposition, second
        return None

    def by_analogy(self, tokens: list[int], found: dict[int, tuple[int, int]]) -> dict[int, tuple[int, int]]:
        """The tokens that begin as one contraction does and end as another: `zur` and `vom` vouch for `zum`.

        Of contractions that begin or end alike, the first says what that part stands for.
        """
        starts, endings = dict[str, int](), dict[str, int]()
        for token, (preposition, article) in found.items():
            spelling = self.spelling(token)
            if size := _shared_start(spelling[::-1], self.spelling(article)[::-1]):
                starts.setdefault(spelling[:-size], preposition)
                endings.setdefault(spelling[-size:], article)
        like = {
            start + ending: (starts[start], endings[ending]) for ending in sorted(endings, key=len) for start in starts
        }
        fitting = {token: like[self.spelling(token)] for token in tokens if self.spelling(token) in like}
        return {
            token: (preposition, article)
            for token, (preposition, article) in fitting.items()
            if token != preposition and self.aligned.before([article])[preposition] < self.aligned.counts[token]
        }


def _shared_start(first: str, second: str) -> int:
    return max(size for size in range(len(first) + 1) if second.startswith(first[:size]))


def _cosine(first: Counter[int], second: Counter[int]) -> float:
    norms = np.linalg.norm(list(first.values())) * np.linalg.norm(list(second.values()))
    return float(sum(count * second[key] for key, count in first.items()) / norms) if norms else 0.0
