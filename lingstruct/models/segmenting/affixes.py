"""Tables that propose the words of a token, made from the multiword tokens of a treebank."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Mapping

from lingstruct.resources.contractions import Contractions

Words = tuple[str, ...]  # of a token; none if it is a word itself

_SHORTEST_STEM = 2
_LONGEST_ENDING = 32
_MOST_CONTEXT = 3  # characters of the stem that an ending's rule may spell out
_LEAST_SHARE = 0.03  # of the word types with an ending, those that its rule must fit
_FEWEST_HOSTS = 5


def table_of(seen: Counter[tuple[str, Words]], at_start: bool) -> Contractions:
    """Rules for the ends of tokens, or else for their starts, and an entry for each token that is often divided."""
    totals, usual = Counter[str](), dict[str, Words]()
    for (token, words), count in seen.most_common():
        totals[token] += count
        usual[token] = usual.get(token) or words
    rules = _mirrored(_ending_rules(_mirrored(usual))) if at_start else _ending_rules(usual)
    whole = {token: words for token, words in usual.items() if words and 10 * seen[token, words] > totals[token]}
    return Contractions(dict(sorted((rules | whole).items())))


def prefixes_apart(divided: Collection[tuple[str, Words]]) -> dict[tuple[str, Words], tuple[Words, Words]]:
    """For tokens that begin with words that lean on many others: those and the rest, and the words of that rest.

    So Arabic `wa+kitab+hu` is divided into `wa+kitabhu`, and then `kitabhu` into `kitab+hu`.
    """
    n_tokens = Counter(word for _, words in divided for word in set(words))
    by_prefix = defaultdict[tuple[str, Words], list[tuple[str, Words]]](list)
    for token, words in divided:
        host = min(range(len(words)), key=lambda place: (n_tokens[words[place]], -len(words[place])))
        start = len(token) - len(words[host]) if token.endswith(words[host]) else token.find(words[host][:3], 1)
        if host > 0 and 0 < start <= len(token) - _SHORTEST_STEM:
            by_prefix[token[:start], words[:host]].append((token, words))
    found = {}
    for (prefix, first), tokens in by_prefix.items():
        for token, words in tokens if len(tokens) >= _FEWEST_HOSTS else []:
            rest = words[len(first) :]
            found[token, words] = ((*first, token[len(prefix) :]), rest) if len(rest) > 1 else (words, ())
    return found


def _mirrored(entries: Mapping[str, Words]) -> dict[str, Words]:
    return {token[::-1]: tuple(word[::-1] for word in reversed(words)) for token, words in entries.items()}


def _ending_rules(usual: Mapping[str, Words]) -> dict[str, Words]:
    """Such as `*lo` for `* lo`. A longer ending has a rule only where a shorter one would give other words."""
    votes = defaultdict[str, Counter[Words]](Counter)
    for token, words in usual.items():
        if words:
            stem = max(size for size in range(len(token)) if words[0].startswith(token[:size]))
            for size in range(max(stem - _MOST_CONTEXT, _SHORTEST_STEM), stem + 1):
                votes[token[size:]]["*" + words[0][size:], *words[1:]] += 1
    n_types = _with_each_ending(usual, votes)
    rules: dict[str, Words] = {}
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


def _with_each_ending(tokens: Iterable[str], wanted: Container[str]) -> Counter[str]:
    return Counter(
        token[start:]
        for token in tokens
        for start in range(max(_SHORTEST_STEM, len(token) - _LONGEST_ENDING), len(token))
        if token[start:] in wanted
    )
