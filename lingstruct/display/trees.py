"""Sentences with their tags, trees and entities, as text and as HTML."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from html import escape
from typing import NamedTuple

import numpy as np

from lingstruct.arrays import Floats
from lingstruct.corpus import Corpus
from lingstruct.display.legend import legend
from lingstruct.display.terminal import aligned
from lingstruct.errors import printable
from lingstruct.formats.captions import sentence_ids, sentence_texts

_UNSURE = 0.8
CONFIDENCES = {"upos": "tag", "feats": "features", "heads": "head", "entities": "entity"}
_DEEPEST = 60  # levels of arcs; higher ones share the last
# By the lines that leave a cell: 1 up, 2 down, 4 left, 8 right.
_BOX = " │││─╯╮┤─╰╭├─┴┬┼"


class Word(NamedTuple):
    form: str
    upos: str
    head: int
    relation: str
    entity: str
    lemma: str
    xpos: str
    feats: str
    confidence: dict[str, float]

    def doubt(self, column: str) -> str:
        """The confidence as a percentage, where it is low."""
        return f" {self.confidence[column]:.0%}" if self.confidence.get(column, 1) < _UNSURE else ""


class Sentence(NamedTuple):
    id: str
    text: str
    words: list[Word]


def sentences_of(corpus: Corpus, confidences: Mapping[str, Floats]) -> list[Sentence]:
    upos, relations, entities, *morphology = (
        column.strings().map(lambda name: "" if name == "_" else name).tolist()
        for column in (corpus.upos, corpus.deprels, corpus.entities, corpus.lemmas, corpus.xpos, corpus.feats)
    )
    chances = [
        {name: float(column[word]) for name, column in confidences.items() if not np.isnan(column[word])}
        for word in range(corpus.n_words)
    ]
    entities = ["" if tag == "O" else tag for tag in entities]
    words = list(
        map(Word, corpus.forms.tolist(), upos, corpus.heads.tolist(), relations, entities, *morphology, chances)
    )
    sentences = map(Sentence, sentence_ids(corpus), sentence_texts(corpus), corpus.split(words))
    return [sentence for sentence in sentences if sentence.words]


def _levels(sentence: list[Word]) -> dict[int, tuple[int, int, int]]:
    """For each word with another as its head: the arc's two ends, and a level above all that it spans."""
    ends = {i: sorted([i, word.head - 1]) for i, word in enumerate(sentence) if word.head > 0}
    heights, arcs = np.zeros(len(sentence), int), {}
    for i, (first, last) in sorted(ends.items(), key=lambda arc: arc[1][1] - arc[1][0]):
        heights[first:last] = level = min(int(heights[first:last].max(initial=0)) + 1, _DEEPEST)
        arcs[i] = first, last, level
    return arcs


def as_text(sentences: list[Sentence]) -> str:
    return "\n\n".join(f"{printable(f'# {it.id}: {it.text}')}\n{_sentence_as_text(it.words)}" for it in sentences)


def _sentence_as_text(sentence: list[Word]) -> str:
    arcs = _levels(sentence)
    depth = max((level for _, _, level in arcs.values()), default=0)
    cells = np.zeros((len(sentence), depth + 1), int)
    for first, last, level in arcs.values():
        column = depth - level
        cells[first:last, column] |= 2
        cells[first + 1 : last + 1, column] |= 1
        cells[[first, last], column:] |= 8
        cells[[first, last], column + 1 :] |= 4
    rows = [
        [
            "".join(_BOX[cell] for cell in lines[:-1]) + (">" if i in arcs else _BOX[lines[-1]]),
            word.form,
            word.upos + word.doubt("upos"),
            word.relation + word.doubt("heads"),
            (word.entity or "O" * bool(word.doubt("entities"))) + word.doubt("entities"),
            word.lemma,
            word.xpos,
            word.feats + word.doubt("feats"),
        ]
        for i, (word, lines) in enumerate(zip(sentence, cells.tolist(), strict=True))
    ]
    used = [column for column, cells in enumerate(zip(*rows, strict=True)) if column < 4 or any(cells)]
    return "\n".join(aligned([[row[column] for column in used] for row in rows], widest=_DEEPEST + 1))


def as_html(sentences: list[Sentence]) -> str:
    figures = (
        f'<p class="caption"><small><bdi>{escape(it.id)}</bdi></small> <bdi>{escape(it.text)}</bdi></p>'
        + _sentence_as_html(it.words)
        for it in sentences
    )
    words = [word for sentence in sentences for word in sentence.words]
    labels = {label for word in words for label in (word.upos, word.relation.partition(":")[0], word.entity[2:])}
    has_trees, has_entities = any(word.head >= 0 for word in words), any(word.entity for word in words)
    has_doubts = any(word.doubt(column) for word in words for column in word.confidence)
    return "\n".join([legend(labels, has_trees, has_entities, _UNSURE if has_doubts else None), *figures])


def _sentence_as_html(sentence: list[Word]) -> str:
    """A grid with two columns for each word, so that the browser's own layout puts the arcs on their middles."""
    arcs = _levels(sentence)
    top = max((level for _, _, level in arcs.values()), default=0) + 2
    parts = []
    for i, word in enumerate(sentence):
        label = f"<bdi>{escape(word.relation)}{word.doubt('heads')}</bdi>"
        unsure = " unsure" * bool(word.doubt("heads"))
        if i in arcs:
            first, last, level = arcs[i]
            area = f"{top - level}/{2 * first + 2}/{top}/{2 * last + 2}"
            side = "start" if i == first else "end"
            parts.append(f'<div class="arc to-{side}{unsure}" style="grid-area:{area}">{label}</div>')
        elif word.head == 0:
            parts.append(f'<div class="arc root{unsure}" style="grid-area:1/{2 * i + 1}/{top}/span 2">{label}</div>')
        title = ", ".join(f"{CONFIDENCES[name]} {chance:.0%}" for name, chance in word.confidence.items())
        entity = f"<mark>{escape(word.entity)}{word.doubt('entities')}</mark>" if word.entity else ""
        details = [f"<i>{escape(word.lemma)}</i>" if word.lemma else "", escape(word.xpos)]
        details += map(escape, (word.feats + word.doubt("feats")).split("|"))
        parts.append(
            f'<div class="word" style="grid-area:{top}/{2 * i + 1}/auto/span 2" title="{title}">'
            f"<bdi>{escape(word.form)}</bdi>"
            f'<small class="{"unsure" * bool(word.doubt("upos"))}" dir="ltr">{escape(word.upos)}{word.doubt("upos")}'
            f"</small>{entity}{''.join(f'<small><bdi>{it}</bdi></small>' for it in details if it)}</div>"
        )
    directions = Counter(unicodedata.bidirectional(letter) for word in sentence for letter in word.form)
    direction = "rtl" if directions["R"] + directions["AL"] > directions["L"] else "ltr"
    rows = f"grid-template-rows:repeat({top - 1},{1.35 * any(word.head >= 0 for word in sentence)}em)"
    return f'<figure dir="{direction}" tabindex="0"><div style="{rows}">{"".join(parts)}</div></figure>'
