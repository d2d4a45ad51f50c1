"""Reviews with their sentences' sentiments, after totals and the clearest praise and complaints."""

from collections.abc import Iterator
from html import escape
from typing import NamedTuple

import numpy as np

from lingstruct.arrays import Bools, Ints, any_per_piece
from lingstruct.corpus.reviews import NEG, NEU, POS, SENTIMENTS, Reviews
from lingstruct.display.terminal import aligned, printable

_LISTED = 10
_GROUPS = {POS: "Good", NEU: "Middling", NEG: "Bad", -1: "Unrated"}
_TOTALS = ["", "Reviews", "Sentences", "Praise", "Complaints", "Neutral", "Reviews with a complaint"]


class _Sentence(NamedTuple):
    text: str
    label: str
    chance: float | None
    review: int

    def verdict(self) -> str:
        return self.label + ("" if self.chance is None else f" {self.chance:.0%}")


class _Report:
    def __init__(self, reviews: Reviews):
        self.reviews = reviews
        self.labels = reviews.labels.indices(SENTIMENTS)
        self.owners = np.repeat(np.arange(len(reviews)), reviews.lengths)
        self.chances = None
        if reviews.probabilities is not None:
            self.chances = reviews.probabilities[np.arange(len(self.labels)), self.labels]

    def totals(self) -> list[list[str]]:
        """A table over all reviews, and over those of each class of rating. It is empty if nothing is labelled."""
        if not (self.labels >= 0).any():
            return []
        classes = self.reviews.classes
        groups = {name: classes == number for number, name in _GROUPS.items() if (classes == number).any()}
        groups = {"All": np.ones(len(classes), bool)} | (groups if (classes >= 0).any() else {})
        complains = any_per_piece(self.labels == NEG, self.reviews.offsets)
        table = [_TOTALS]
        for name, chosen in groups.items():
            labels = self.labels[chosen[self.owners]]
            shares = [_counted(labels == label) for label in (POS, NEG, NEU)]
            table.append([name, f"{chosen.sum():,}", f"{len(labels):,}", *shares, _counted(complains[chosen])])
        return table

    def lists(self) -> Iterator[tuple[str, list[_Sentence]]]:
        """They draw on all reviews. Without probabilities, only the sentences that go against a rating stand out."""
        classes = self.reviews.classes[self.owners]
        lists = {}
        if self.chances is not None:
            lists = {"Clearest praise": self.labels == POS, "Clearest complaints": self.labels == NEG}
        lists["Complaints in good reviews"] = (self.labels == NEG) & (classes == POS)
        lists["Praise in bad reviews"] = (self.labels == POS) & (classes == NEG)
        for title, chosen in lists.items():
            if chosen.any():
                yield title, self._clearest(np.flatnonzero(chosen))

    def first_reviews(self, first: int) -> Iterator[tuple[str, list[_Sentence]]]:
        for review in range(min(first, len(self.reviews))):
            yield self.heading(review), list(map(self._sentence, range(*self.reviews.offsets[review : review + 2])))

    def heading(self, review: int) -> str:
        rating = self.reviews.ratings[review]
        return f"Review {review + 1:,}" + ("" if np.isnan(rating) else f", rated {rating:g}")

    def _clearest(self, sentences: Ints) -> list[_Sentence]:
        if self.chances is not None:
            sentences = sentences[np.argsort(-self.chances[sentences], kind="stable")]
        distinct: dict[str, _Sentence] = {}
        for sentence in map(self._sentence, sentences):
            distinct.setdefault(sentence.text, sentence)
            if len(distinct) == _LISTED:
                break
        return list(distinct.values())

    def _sentence(self, number: int) -> _Sentence:
        text, label, review = self.reviews.sentences[number], self.labels[number], int(self.owners[number])
        if label < 0:
            return _Sentence(text, "", None, review)
        return _Sentence(text, SENTIMENTS[label], None if self.chances is None else float(self.chances[number]), review)


def _counted(flags: Bools) -> str:
    return f"{flags.sum():,} ({flags.sum() / max(len(flags), 1):.0%})"


def as_text(reviews: Reviews, first: int) -> str:
    report = _Report(reviews)
    blocks = [["Totals", *aligned(totals)]] if (totals := report.totals()) else []
    for title, sentences in report.lists():
        blocks.append([title, *(f"{_line(it)}  ({report.heading(it.review)})" for it in sentences)])
    blocks += [[title, *map(_line, sentences)] for title, sentences in report.first_reviews(first)]
    return "\n\n".join(map("\n".join, blocks))


def _line(sentence: _Sentence) -> str:
    return f"  {sentence.verdict():8}  {printable(sentence.text)}"


def as_html(reviews: Reviews, first: int) -> str:
    report = _Report(reviews)
    parts = ['<p><span class="POS">+ praise</span> <span class="NEG">− complaint</span> neutral</p>']
    if totals := report.totals():
        rows = [_row("th", totals[0]), *(_row("td", row) for row in totals[1:])]
        parts.append(f"<h2>Totals</h2><table>{''.join(rows)}</table>")
    for title, sentences in report.lists():
        items = (f'<li dir="auto">{_span(it)} <small>{report.heading(it.review)}</small></li>' for it in sentences)
        parts.append(f"<h2>{title}</h2><ol>{''.join(items)}</ol>")
    for title, sentences in report.first_reviews(first):
        parts.append(f'<h3>{title}</h3><p dir="auto">{" ".join(map(_span, sentences))}</p>')
    return "\n".join(parts)


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"


def _span(sentence: _Sentence) -> str:
    attributes = f'class="{sentence.label}" style="--sure:{sentence.chance or 1:.0%}" title="{sentence.verdict()}"'
    return f"<span {attributes}>{escape(sentence.text)}</span>"
