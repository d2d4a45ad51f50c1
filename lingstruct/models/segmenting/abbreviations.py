"""Finds in raw text which periods end no sentence, after Kiss and Strunk (2006).

An abbreviation is a short word that hardly occurs without its period. So is the last verb of a language that ends
its sentences with one, but the ends of lines and paragraphs, and the words that follow, tell the two apart.
"""

from collections import Counter, defaultdict
from collections.abc import Container
from functools import cache, partial
from itertools import chain, pairwise
from typing import Any

import regex

from lingstruct.models.segmenting.sample import LEAST_SENTENCES, Sample, in_how_many

_CHUNK = regex.compile(r"[^\w\s]*+(\w*)(\S*)")
_PERIODS = {".", ".,", ".;", ".:"}
_LONGEST = 8  # characters
_LEAST_WITH_PERIOD = 0.6
_MOST_ENDINGS = 0.3  # of an abbreviation's periods, those that plainly end a sentence
_MOST_STARTERS = 200
_NUMBER = "0"  # stands for those of one or two digits


def find_abbreviations(sample: Sample, proclitics: Container[str]) -> dict[str, Any]:
    """The abbreviations, the words that open sentences, and whether ordinals are written with a period."""
    chunks = cache(partial(_chunks, proclitics=proclitics, sample=sample))
    sentences = [list(chain.from_iterable(map(chunks, sentence.split()))) for sentence in sample.sentences]
    written = Counter(word for sentence in sentences for word, _ in sentence)
    starters, counts = _starters(sentences, written, sample), sample.in_any_case(written)
    periods = defaultdict[str, Counter[str]](Counter)
    dotted: list[list[str]] = []
    for number, sentence in enumerate(sentences):
        dotted.append([])
        following = [] if sample.ends[number] or number + 1 == len(sentences) else sentences[number + 1][:1]
        context = [*sentence, *following, ("", "")]
        for place in [place for place, (word, rest) in enumerate(sentence) if word and rest[:2] in _PERIODS]:
            (word, rest), (after, _) = context[place : place + 2]
            if word.isdigit() and not place:
                continue
            key = _NUMBER if word.isdigit() and len(word) <= 2 else sample.lower(word)
            dotted[-1].append(key)
            is_last = place + 1 == len(sentence)
            if rest != "." or after[:1].islower():
                periods[key]["goes on"] += 1
            elif (is_last and sample.ends[number]) or (after[:1].isupper() and sample.lower(after) in starters):
                periods[key]["ends"] += 1
            else:
                periods[key]["inside a line" if sample.ends[number] else "unknown"] += 1

    common = [word for word, count in in_how_many(dotted).items() if count >= LEAST_SENTENCES]
    rules = {
        "abbreviations": sorted(f"{word}." for word in common if _is_abbreviation(word, counts[word], periods[word])),
        "starters": sorted(starters),
        "ordinals": _NUMBER in common
        and periods[_NUMBER].total() > 4 * periods[_NUMBER]["ends"]
        and _is_sure(periods[_NUMBER]),
    }
    return {name: value for name, value in rules.items() if value}


def _is_abbreviation(word: str, count: int, periods: Counter[str]) -> bool:
    total = periods.total()
    if len(word) > _LONGEST or word[0].isdigit() or total < _LEAST_WITH_PERIOD * count:
        return False
    if periods["ends"] > _MOST_ENDINGS * total and periods["ends"] > periods["goes on"]:
        return False
    # Without lines and without capitals to go by, only a very short word is likely to be one.
    return _is_sure(periods) or (len(word) <= 4 and total >= 0.9 * count and periods["ends"] <= 0.05 * total)


def _is_sure(periods: Counter[str]) -> bool:
    return 3 * (periods["goes on"] + periods["inside a line"]) >= periods.total()


def _chunks(spaced: str, proclitics: Container[str], sample: Sample) -> list[tuple[str, str]]:
    """Of what stands between two spaces: any proclitic, and the first word with all that follows it."""
    [(word, rest)] = _CHUNK.findall(spaced)[:1]
    if len(rest) > 1 and sample.lower(word + rest[0]) in proclitics:
        return [(word + rest[0], ""), *_chunks(rest[1:], (), sample)]
    return [(word, rest)]


def _starters(sentences: list[list[tuple[str, str]]], written: Counter[str], sample: Sample) -> set[str]:
    """Words that often open a sentence, and within one are written in lower case."""
    first = sample.in_any_case(Counter(word for it in sentences for word, _ in it[:1] if word[:1].isupper()))
    within = Counter(word for it in sentences for (_, rest), (word, _) in pairwise(it) if not rest)
    capitalized = sample.in_any_case({word: count for word, count in within.items() if word and not word[0].islower()})
    found = [word for word, count in first.most_common() if count >= LEAST_SENTENCES]
    return set([word for word in found if written[word] > 5 * capitalized[word]][:_MOST_STARTERS])
