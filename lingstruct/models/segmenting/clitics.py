"""Finds clitics in raw text: short parts, set off by an apostrophe or a hyphen, that lean on many ordinary words."""

from collections import Counter, defaultdict
from typing import NamedTuple

import regex

from lingstruct.models.segmenting.sample import LEAST_SENTENCES, Sample, in_how_many

_WORD = regex.compile(r"(?<![\w'])'?\w+(?:['-]\w+)*'?")
_JOINT = regex.compile("['-]")
_LONGEST = 7  # characters, with the joint
_FEWEST_HOSTS = 2
_FUNCTION_WORD = 1e-3  # the least share of all words
_LEAST_FREE_HOSTS = 0.25  # the share of its hosts that are also found without it
_LEAST_LOWER_HOSTS = 0.4  # what leans mostly on names and numbers is an ending, as in Ankara'da
# The shares of all words above which a clitic cannot be an affix such as anti-, by its joint.
_LEAST_SHARE = {"'": 2.5e-3, "-": 5e-3}


class _Split(NamedTuple):
    clitic: str
    host: str
    is_lower: bool

    @property
    def kind(self) -> tuple[str, str]:
        """The name of its rules, and its joint."""
        return ("proclitics", self.clitic[-1]) if self.clitic[-1] in "'-" else ("enclitics", self.clitic[0])


_Uses = list[tuple[_Split, int]]  # of one clitic, each with how often it is written


def find_clitics(sample: Sample) -> dict[str, list[str]]:
    """The proclitics, the enclitics, and the words that begin or end in an apostrophe."""
    sentences = [_WORD.findall(sentence) for sentence in sample.sentences]
    written = Counter(word for sentence in sentences for word in sentence)
    counts = sample.in_any_case(written)
    splits = _best_splits(written, counts, sample)
    spread = in_how_many([splits[word].clitic for word in sentence if word in splits] for sentence in sentences)

    uses = defaultdict[str, _Uses](list)
    for word, split in splits.items():
        uses[split.clitic].append((split, written[word]))
    candidates = {
        clitic: found
        for clitic, found in uses.items()
        if spread[clitic] >= LEAST_SENTENCES and _leans_on_words(found, counts)
    }
    rules: dict[str, list[str]] = {"proclitics": [], "enclitics": []}
    for clitic in _vouched_for(candidates, counts) | _on_function_words(candidates, counts):
        rules[candidates[clitic][0][0].kind[0]].append(clitic)
    rules["words"] = _edge_words([[sample.lower(word) for word in it if "'" in word] for it in sentences], counts)
    return {name: sorted(entries) for name, entries in rules.items() if entries}


def _vouched_for(candidates: dict[str, _Uses], counts: Counter[str]) -> set[str]:
    """One clitic that is as frequent as function words are shows how the language writes, and vouches for its kind."""
    kinds = {clitic: uses[0][0].kind for clitic, uses in candidates.items()}
    plain = {clitic for clitic, uses in candidates.items() if len(_hosts(uses)) >= _FEWEST_HOSTS}
    total = counts.total()
    shown = {kinds[it] for it in plain if _count(candidates[it]) >= _LEAST_SHARE[kinds[it][1]] * total}
    elided = {clitic for clitic in candidates if len(clitic) == 2 and "'" in clitic}  # one host will do, as in c'è
    return {clitic for clitic in plain | elided if kinds[clitic] in shown}


def _on_function_words(candidates: dict[str, _Uses], counts: Counter[str]) -> set[str]:
    """An affix such as anti- leans on rare words. What leans on the commonest is none, if the language has enough."""
    total, found = counts.total(), Counter[str]()
    for clitic, uses in candidates.items():
        common = [(split, count) for split, count in uses if counts[split.host] >= _FUNCTION_WORD * total]
        if "-" in clitic and len(_hosts(common)) >= _FEWEST_HOSTS and 2 * _count(common) > _count(uses):
            found[clitic] = _count(common)
    return set(found) if found.total() >= _LEAST_SHARE["-"] * total else set()


def _hosts(uses: _Uses) -> set[str]:
    return {split.host for split, _ in uses}


def _count(uses: _Uses) -> int:
    return sum(count for _, count in uses)


def _best_splits(written: Counter[str], counts: Counter[str], sample: Sample) -> dict[str, _Split]:
    """Of a word's first and last part, the clitic is the one that is no word, or else the one with more hosts."""
    choices = {word: _splits(word.strip("'"), sample) for word in written if _JOINT.search(word.strip("'"))}
    hosts = Counter(clitic for clitic, _ in {split[:2] for splits in choices.values() for split in splits})

    def best(word: str) -> _Split:
        lowered = sample.lower(word)
        bound = [it for it in choices[word] if _is_bound(it, lowered, counts)] if lowered in written else []
        return max(bound or choices[word], key=lambda split: hosts[split.clitic])

    return {word: best(word) for word, splits in choices.items() if splits}


def _is_bound(split: _Split, word: str, counts: Counter[str]) -> bool:
    """Whether the host is a common word, and the clitic is none."""
    alone = counts[split.clitic.strip("'-")]
    return counts[word] >= max(alone, _FEWEST_HOSTS) and counts[split.host] > 10 * (alone + 1)


def _splits(word: str, sample: Sample) -> list[_Split]:
    joints = [match.start() for match in _JOINT.finditer(word)]
    parts = [(word[: joints[0] + 1], word[joints[0] + 1 :]), (word[joints[-1] :], word[: joints[-1]])]
    return [
        _Split(sample.lower(clitic), sample.lower(host), host[0].isalpha() and not host[0].isupper())
        for clitic, host in parts
        if len(clitic) <= _LONGEST and not any(map(str.isdigit, clitic))
    ]


def _leans_on_words(uses: _Uses, counts: Counter[str]) -> bool:
    lower = {split.host for split, _ in uses if split.is_lower}
    free = sum(host in counts or f"{host}'" in counts for host in lower)
    return len(lower) >= _LEAST_LOWER_HOSTS * len(_hosts(uses)) and free >= _LEAST_FREE_HOSTS * len(lower)


def _edge_words(sentences: list[list[str]], counts: Counter[str]) -> list[str]:
    """A quotation mark is beside a word only now and then."""
    spread = in_how_many(
        [word for word in sentence if word[-1] == "'" or (word[0] == "'" and word.islower())] for sentence in sentences
    )
    return [
        word
        for word, count in spread.items()
        if count >= LEAST_SENTENCES and word[0] != word[-1] and 4 * counts[word] > counts[word.strip("'")]
    ]
