"""Reviews with their sentences' sentiments, after the clearest praise and complaints."""

from collections.abc import Iterator
from html import escape
from itertools import islice
from typing import NamedTuple

import numpy as np

from lingstruct.corpus.reviews import SENTIMENTS, Reviews
from lingstruct.display.terminal import printable

_LISTS = {"POS": "Clearest praise", "NEG": "Clearest complaints"}
_LISTED = 10


class _Sentence(NamedTuple):
    text: str
    label: str
    chance: float | None

    def verdict(self) -> str:
        return self.label + ("" if self.chance is None else f" {self.chance:.0%}")


def _sentences(reviews: Reviews) -> list[_Sentence]:
    labels = reviews.labels.indices(SENTIMENTS).tolist()
    rows = [None] * len(labels) if reviews.probabilities is None else reviews.probabilities.tolist()
    return [
        _Sentence(text, SENTIMENTS[label], row and row[label]) if label >= 0 else _Sentence(text, "", None)
        for text, label, row in zip(reviews.sentences, labels, rows, strict=True)
    ]


def _sections(reviews: Reviews, first: int) -> Iterator[tuple[str, list[_Sentence]]]:
    """The two lists, which draw on all reviews, and then each of the first reviews under its heading."""
    sentences = _sentences(reviews)
    for label, title in _LISTS.items():
        ranked = sorted((it for it in sentences if it.label == label and it.chance), key=lambda it: -(it.chance or 0))
        if clearest := list({it.text: it for it in ranked[: 100 * _LISTED]}.values())[:_LISTED]:
            yield title, clearest
    for number, (rating, review) in enumerate(
        islice(zip(reviews.ratings, reviews.split(sentences), strict=True), first)
    ):
        yield f"Review {number + 1:,}" + ("" if np.isnan(rating) else f", rated {rating:g}"), review


def as_text(reviews: Reviews, first: int) -> str:
    return "\n\n".join(
        "\n".join([title, *(f"  {it.verdict():8}  {printable(it.text)}" for it in sentences)])
        for title, sentences in _sections(reviews, first)
    )


def as_html(reviews: Reviews, first: int) -> str:
    parts = ['<p><span class="POS">+ praise</span> <span class="NEG">− complaint</span> neutral</p>']
    for title, sentences in _sections(reviews, first):
        spans = [
            f'<span class="{it.label}" style="--sure:{it.chance or 1:.0%}" title="{it.verdict()}">'
            f"{escape(it.text)}</span>"
            for it in sentences
        ]
        if title in _LISTS.values():
            parts.append(f"<h2>{title}</h2><ol>" + "".join(f'<li dir="auto">{span}</li>' for span in spans) + "</ol>")
        else:
            parts.append(f'<h3>{title}</h3><p dir="auto">{" ".join(spans)}</p>')
    return "\n".join(parts)
