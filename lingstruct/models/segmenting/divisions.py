"""Multiword tokens as a treebank has them. A table proposes a token's words, and a classifier decides in context."""

from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from lingstruct._ext import hashing, scan
from lingstruct.arrays import Ints
from lingstruct.corpus import Corpus
from lingstruct.corpus.slices import Slices
from lingstruct.features.index import FeatureIndex
from lingstruct.models.segmenting.classifier import Examples, PlaceClassifier, as_keys
from lingstruct.models.segmenting.gold import Gold
from lingstruct.resources.contractions import Contractions, words_by
from lingstruct.runtime.storage import Stored
from lingstruct.text.normalize import normalize

WHOLE, DIVIDED = 0, 1

_SHORTEST_STEM = 2
_MOST_CONTEXT = 3  # characters of the stem that an ending's rule may spell out
_LEAST_SHARE = 0.03  # of the word types with an ending, those that its rule must fit
# Of a place's features, those that show the words and shapes on either side of the token that ends there.
_CONTEXT = [1, 2, 8, 9, 11, 12, 13, 14, 22, 26, 27]
_Words = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Divisions:
    """`stems` has the hashes of the words that were seen on their own, which makes them likely first words."""

    table: Contractions
    stems: FeatureIndex
    classifier: PlaceClassifier | None = None

    @classmethod
    def trained(cls, gold: Gold, seed: int, n_threads: int | None) -> Self | None:
        """None if the treebank has no multiword tokens."""
        tokens = Slices(gold.cuts.text, gold.cuts.starts, gold.cuts.ends)
        corpus = Corpus.from_forms(tokens.column(), np.array([0, len(tokens)]))
        seen = defaultdict[str, Counter[_Words]](Counter)
        for (token, words), count in Counter(zip(corpus.lowered.tolist(), gold.words, strict=True)).items():
            if all(it.split() == [it] and it != "_" and "*" not in it for it in (token, *words)) and len(words) != 1:
                seen[token][tuple(corpus.lower(normalize(word)) for word in words)] += count
        if not (table := _table(seen)):
            return None
        has_endings = any("*" in token for token in table.entries)
        stems = [token for token, counts in seen.items() if counts[()] and has_endings]
        untrained = cls(table, FeatureIndex(np.unique(hashing.hash_strings(stems))))
        chosen, entries = table.proposals(corpus)
        labels = np.array([DIVIDED if gold.words[token] else WHOLE for token in chosen.tolist()])
        examples = untrained._examples(corpus, tokens, chosen, entries, lines=False)
        if (labels == examples.defaults).all():
            return untrained
        return cls(
            table, untrained.stems, PlaceClassifier.trained("multiword tokens", examples, labels, 2, seed, n_threads)
        )

    def split(self, corpus: Corpus, overruled: Contractions | None) -> Corpus:
        """Raw text with its multiword tokens divided, but for those that the table `overruled` has an entry for."""
        if corpus.source is None:
            return corpus
        chosen, entries = self.table.proposals(corpus)
        if overruled:
            kept = overruled.matches(corpus)[corpus.normalized.ids[chosen]] < 0
            chosen, entries = chosen[kept], entries[kept]
        if not len(chosen):
            return corpus
        tokens, lines = corpus.source.joined(corpus.lengths), corpus.source.format == "lines"
        keys, labels, _ = self._examples(corpus, tokens, chosen, entries, lines)
        if self.classifier is not None:
            labels = self.classifier.scores(keys, labels).argmax(axis=1)
        return self.table.divided(corpus, chosen[labels == DIVIDED], entries[labels == DIVIDED])

    def _examples(self, corpus: Corpus, tokens: Slices, chosen: Ints, entries: Ints, lines: bool) -> Examples:
        """The features of the place where each chosen token ends, and those of its spelling."""
        places = np.zeros(len(chosen), scan.PLACE)
        places["byte"], places["token"] = tokens.ends[chosen], chosen
        context = scan.place_features(tokens.text, tokens.starts, tokens.ends, places, lines)[:, _CONTEXT]
        types, listed = corpus.normalized.take(chosen).compact(), list(self.table.entries.items())
        numbers = np.zeros(len(types.values), np.int64)
        numbers[types.ids] = entries
        words, rules = corpus.spelling.lower_all(types.values), [listed[number] for number in numbers.tolist()]
        firsts = [
            word[: len(word) + 1 - len(entry)] + parts[0][1:] if entry[0] == "*" else parts[0]
            for word, (entry, parts) in zip(words, rules, strict=True)
        ]
        by_ending = np.array([entry[0] == "*" for entry, _ in listed])[numbers]
        evidence = (1 + by_ending + 2 * (self.stems.find_names(firsts) >= 0)).astype(np.uint64)
        sizes = np.minimum(np.fromiter(map(len, firsts), np.uint64, len(firsts)), 10)
        entry, endings = (
            hashing.hash_strings([it for it, _ in listed])[numbers],
            partial(hashing.hash_strings, words, 0),
        )
        own = [entry, endings(0), evidence, entry + evidence, endings(2) + evidence, sizes << 3 | evidence]
        own += [endings(size) for size in (2, 3, 4, 5, 6, 8)]
        defaults = np.where(by_ending, WHOLE, DIVIDED)[types.ids]
        return Examples(np.hstack([context, as_keys(own)[types.ids]]), defaults, np.arange(len(chosen) + 1))

    def stored(self) -> Stored:
        stored = self.classifier.stored() if self.classifier else Stored("classifier", {})
        stored.facts["table"], stored.arrays["stems"] = self.table.entries, self.stems.keys
        return stored

    @classmethod
    def restored(cls, stored: Stored) -> Self:
        classifier = PlaceClassifier.restored(stored, 2) if stored.weights else None
        return cls(Contractions(stored.facts["table"]), FeatureIndex(stored.arrays["stems"]), classifier)


def _table(seen: dict[str, Counter[_Words]]) -> Contractions:
    """Rules for endings, and entries for the tokens that are frequent or that no rule explains."""
    usual = {token: max(filter(None, counts), key=counts.__getitem__, default=()) for token, counts in seen.items()}
    rules = Contractions(_ending_rules(usual))
    matches = rules.matches(Corpus.from_sentences([list(usual)])).tolist()
    keys = list(rules.entries)
    by_rule = {
        it: tuple(words_by(keys[rule], rules.entries[keys[rule]], it)) if rule >= 0 else ()
        for it, rule in zip(usual, matches, strict=True)
    }
    whole = {
        token: words
        for token, words in usual.items()
        if words
        and 10 * seen[token][words] > seen[token].total()
        and (seen[token][words] > 2 or by_rule[token] != words)
    }
    return Contractions(dict(sorted((rules.entries | whole).items())))


def _ending_rules(usual: dict[str, _Words]) -> dict[str, _Words]:
    """Such as `*lo` for `* lo`. A longer ending has a rule only where a shorter one would give other words."""
    votes = defaultdict[str, Counter[_Words]](Counter)
    for token, words in usual.items():
        if words and token[0].isalpha():
            stem = max(size for size in range(len(token)) if words[0].startswith(token[:size]))
            for size in range(max(stem - _MOST_CONTEXT, _SHORTEST_STEM), stem + 1):
                votes[token[size:]]["*" + words[0][size:], *words[1:]] += 1
    n_types = Counter(ending for token in usual for ending in _endings(token, votes))
    rules: dict[str, _Words] = {}
    for ending in sorted(votes, key=lambda ending: (len(ending), ending)):
        [(words, count)] = votes[ending].most_common(1)
        if count < _LEAST_SHARE * n_types[ending] or (count < 2 and len(ending) < 4):
            continue
        shorter = next((size for size in range(1, len(ending)) if f"*{ending[size:]}" in rules), None)
        if shorter is not None:
            first, *rest = rules[f"*{ending[shorter:]}"]
            if (f"*{ending[:shorter]}{first[1:]}", *rest) == words or count < 2:
                continue
        rules[f"*{ending}"] = words
    return rules


def _endings(token: str, wanted: Container[str]) -> list[str]:
    return [token[size:] for size in range(max(_SHORTEST_STEM, len(token) - 32), len(token)) if token[size:] in wanted]
