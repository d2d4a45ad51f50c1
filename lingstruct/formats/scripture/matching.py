"""Pairs the verses of two translations by book, chapter and verse."""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lingstruct.arrays import Floats
from lingstruct.errors import InputError, InputWarning
from lingstruct.formats.scripture.verses import Verse
from lingstruct.runtime import progress

Chapter = tuple[str, int]

# A pair's misfit is its squared log ratio of lengths, in variances. Translations average 1, and others over 5.
_LEAST_DEVIATION = 0.15
_MOST_MISFIT = 9.0  # so that one free rendering cannot condemn its neighbours
_BORDERLINE_MISFIT = 2.5
_SURE_EXCESS = 8.0
_CHAPTERS_NAMED = 5


class _Match(NamedTuple):
    source: str
    target: str
    n_verses: int


def matched_verses(source: list[Verse], target: list[Verse], name: str) -> list[tuple[str, str]]:
    """The texts of the verses that both have. What either bridges is joined in both.

    Where a chapter ends on different verses, the two may number it differently. Its verses are then left out from
    where their lengths stop agreeing.
    """
    sources, targets = _by_chapter(source), _by_chapter(target)
    matches = {key: list(_matches(verses, targets[key])) for key, verses in sources.items() if key in targets}
    everything = [match for chapter in matches.values() for match in chapter]
    if not everything:
        books = [", ".join(list(dict.fromkeys(verse.book for verse in side))[:3]) for side in (source, target)]
        message = f"no verse is in both: one begins with {books[0]}, and the other with {books[1]}"
        raise InputError(f"{message}; give the same books in both languages", name)
    ratios = _log_ratios(everything)
    usual = float(np.median(ratios))
    deviation = max(1.5 * float(np.median(np.abs(ratios - usual))), _LEAST_DEVIATION)
    drifting = [key for key in matches if _last(sources[key]) != _last(targets[key])]
    for key in drifting:
        matches[key] = matches[key][: _n_in_step((_log_ratios(matches[key]) - usual) / deviation)]
    kept = [match for chapter in matches.values() for match in chapter]
    n_matched = sum(match.n_verses for match in kept)
    if drifting:
        named = ", ".join(
            f"{book} {chapter} ({_last(sources[book, chapter])} and {_last(targets[book, chapter])} verses)"
            for book, chapter in drifting[:_CHAPTERS_NAMED]
        )
        more = f" and {len(drifting) - _CHAPTERS_NAMED:,} more chapters" if len(drifting) > _CHAPTERS_NAMED else ""
        left_out = sum(match.n_verses for match in everything) - n_matched
        message = f"{name}: the versifications drift apart in {named}{more}; left out {left_out:,} verses there"
        warnings.warn(f"{message} whose lengths disagree, but check the others", InputWarning, stacklevel=2)
    totals = [sum(len(_numbers(verses)) for verses in side.values()) for side in (sources, targets)]
    progress.note(f"Verses: {n_matched:,} matched, of {totals[0]:,} and {totals[1]:,}, in {len(kept):,} pairs")
    return [(match.source, match.target) for match in kept]


def _by_chapter(verses: list[Verse]) -> dict[Chapter, list[Verse]]:
    chapters = defaultdict(list)
    for verse in verses:
        chapters[verse.book, verse.chapter].append(verse)
    return dict(chapters)


def _last(verses: list[Verse]) -> int:
    return max(verse.last for verse in verses)


def _numbers(verses: list[Verse]) -> set[int]:
    return {number for verse in verses for number in range(verse.first, verse.last + 1)}


def _matches(source: list[Verse], target: list[Verse]) -> Iterator[_Match]:
    """Within a chapter. A bridge of which the other side has only a part is no match."""
    groups: list[tuple[list[Verse], list[Verse]]] = []
    reach = -1
    both = [(0, verse) for verse in source] + [(1, verse) for verse in target]
    for side, verse in sorted(both, key=lambda it: it[1].first):
        if verse.first > reach:
            groups.append(([], []))
        groups[-1][side].append(verse)
        reach = max(reach, verse.last)
    for first, second in groups:
        if (numbers := _numbers(first)) == _numbers(second):
            yield _Match(" ".join(it.text for it in first), " ".join(it.text for it in second), len(numbers))


def _log_ratios(matches: list[_Match]) -> Floats:
    return np.array([math.log(len(match.target) / len(match.source)) for match in matches], float)


def _n_in_step(deviations: Floats) -> int:
    """How many pairs come before the ending that fits worst, if that surely holds no translations."""
    excess = np.minimum(deviations**2, _MOST_MISFIT) - _BORDERLINE_MISFIT
    endings = np.cumsum(excess[::-1])[::-1]
    return int(endings.argmax()) if endings.max(initial=0) > _SURE_EXCESS else len(deviations)
