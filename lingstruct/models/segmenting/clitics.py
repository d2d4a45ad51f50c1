"""Finds clitics in raw text: short parts, set off by an apostrophe or a hyphen, that lean on many ordinary words."""

from collections import Counter, defaultdict
from typing import NamedTuple

import regex

from lingstruct.models.segmenting.sample import LEAST_SENTENCES, Sample, in_how_many

_WORD = regex.compile(r"(?<![\w'])'?\w+(?:['-]\w+)*'?")
_JOINT = regex.compile("['-]")
_LONGEST = 7  # characters, with the joint
_FEWEST_HOSTS = 2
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


def find_clitics(sample: Sample) -> dict[str, list[str]]:
    """The proclitics, the enclitics, and the words that begin or end in an apostrophe."""
    sentences = [_WORD.findall(sentence) for sentence in sample.sentences]
    written = Counter(word for sentence in sentences for word in sentence)
    counts = Counter[str]()
    for word, count in written.items():
        counts[sample.lower(word)] += count
    splits = _best_splits([word for word in written if _JOINT.search(word.strip("'"))], sample)
    spread = in_how_many([splits[word].clitic for word in sentence if word in splits] for sentence in sentences)

    uses = defaultdict[str, list[tuple[_Split, int]]](list)
    for word, split in splits.items():
        uses[split.clitic].append((split, written[word]))
    kinds = defaultdict[tuple[str, str], Counter[str]](Counter)
    for clitic, found in uses.items():
        if spread[clitic] >= LEAST_SENTENCES and _leans_on_words(found, counts):
            kinds[found[0][0].kind][clitic] = sum(count for _, count in found)
    rules: dict[str, list[str]] = {"proclitics": [], "enclitics": []}
    for (name, joint), candidates in kinds.items():
        # One clitic that is as frequent as function words are shows how the language writes, and vouches for the rest.
        if max(candidates.values()) >= _LEAST_SHARE[joint] * counts.total():
            rules[name] += candidates
    rules["words"] = _edge_words([list(map(sample.lower, sentence)) for sentence in sentences], counts)
    return {name: sorted(entries) for name, entries in rules.items() if entries}


def _best_splits(words: list[str], sample: Sample) -> dict[str, _Split]:
    """Of a word's first and last part, the clitic is the one that is found with more different words."""
    choices = {word: _splits(word.strip("'"), sample) for word in words}
    hosts = Counter(clitic for clitic, _ in {split[:2] for splits in choices.values() for split in splits})
    return {word: max(splits, key=lambda split: hosts[split.clitic]) for word, splits in choices.items() if splits}


def _splits(word: str, sample: Sample) -> list[_Split]:
    joints = [match.start() for match in _JOINT.finditer(word)]
    parts = [(word[: joints[0] + 1], word[joints[0] + 1 :]), (word[joints[-1] :], word[: joints[-1]])]
    return [
        _Split(sample.lower(clitic), sample.lower(host), host[0].isalpha() and not host[0].isupper())
        for clitic, host in parts
        if len(clitic) <= _LONGEST and not any(map(str.isdigit, clitic))
    ]


def _leans_on_words(uses: list[tuple[_Split, int]], counts: Counter[str]) -> bool:
    hosts = {split.host for split, _ in uses}
    lower = {split.host for split, _ in uses if split.is_lower}
    free = sum(host in counts or f"{host}'" in counts for host in lower)
    enough = len(hosts) >= _FEWEST_HOSTS and len(lower) >= _LEAST_LOWER_HOSTS * len(hosts)
    return enough and free >= _LEAST_FREE_HOSTS * len(lower)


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
