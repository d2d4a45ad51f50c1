"""Alignment error rate, as Och and Ney defined it."""

from dataclasses import dataclass

from lingstruct.corpus import Links
from lingstruct.errors import InputError


@dataclass(frozen=True)
class AlignmentScores:
    """Percentages. Precision is against all gold links and recall against the sure ones."""

    precision: float
    recall: float
    error_rate: float


def alignment_scores(gold: Links, predicted: Links) -> AlignmentScores:
    """Scores every predicted link, whatever its posterior. A gold link is sure if its posterior is 1."""
    if len(gold) != len(predicted):
        raise InputError(
            f"the gold links cover {len(gold):,} sentence pairs but the predicted ones {len(predicted):,}; "
            "give both for the same pairs"
        )
    possible, sure, found = _triples(gold), _triples(gold.where(gold.posterior == 1)), _triples(predicted)
    if not sure:
        raise InputError("there are no sure gold links to score against; write sure links as i-j")
    allowed, recalled = len(found & possible), len(found & sure)
    return AlignmentScores(
        100 * allowed / max(len(found), 1),
        100 * recalled / len(sure),
        100 - 100 * (allowed + recalled) / (len(found) + len(sure)),
    )


def _triples(links: Links) -> set[tuple[int, int, int]]:
    return {(pair, *link) for pair, sentence in enumerate(links.tolist()) for link in sentence}
