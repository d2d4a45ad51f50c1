"""`show`, and the page around what it draws."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from typing import Any

import numpy as np

from lingstruct.arrays import Floats
from lingstruct.corpus import Corpus
from lingstruct.corpus.reviews import Reviews
from lingstruct.display import reviews, trees
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import writing

_HEAD = """<!DOCTYPE html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>lingstruct</title>
"""


@dataclass(frozen=True, repr=False)
class View:
    """Prints as text, and draws itself in a notebook."""

    _text: Callable[[], str]
    _html: Callable[[], str]
    _remark: str

    def __repr__(self) -> str:
        return f"{self._text()}\n\n{self._remark}".strip("\n")

    def _repr_html_(self) -> str:
        style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
        return f'<style>{style}</style>\n<div class="lingstruct">\n{self._html()}\n<p>{self._remark}</p></div>\n'

    def save(self, path: PathLike) -> None:
        """Writes a page that needs no other file and runs no script."""
        with writing(path) as write:
            write((_HEAD + self._repr_html_()).encode(errors="replace"))


def show(text: Corpus | Reviews | str, model: Any = None, *, first: int = 500, is_all: bool = True) -> View:
    """Draws the `first` sentences or reviews. A model annotates them beforehand, and gives its confidence.

    `is_all` is false for a text that is only the start of a file.
    """
    if isinstance(text, str):
        language, is_review = getattr(model, "language", None), getattr(model, "kind", "") == "sentiment model"
        text = Reviews.from_texts([text], language=language) if is_review else Corpus.from_text(text, language=language)
    remark = f"These are the first {first:,} of {len(text):,}." if len(text) > first else ""
    if not is_all:
        text, remark = text.select(np.arange(min(first, len(text)))), f"These are the first {first:,}."
    if isinstance(text, Reviews):
        rated = text if model is None else model.annotate(text)
        return View(lambda: reviews.as_text(rated, first), lambda: reviews.as_html(rated, first), remark)
    corpus = text.select(np.arange(min(first, len(text))))
    corpus = corpus if model is None else model.annotate(corpus)
    return view_of(corpus, None if model is None else partial(model.confidence, corpus), remark)


def view_of(corpus: Corpus, confidence: Callable[[str], Floats] | None, remark: str = "") -> View:
    """`confidence` gives the probability of each word's value in a layer."""
    sentences = trees.sentences_of(
        corpus, {layer: confidence(layer) for layer in trees.CONFIDENCES} if confidence else {}
    )
    return View(lambda: trees.as_text(sentences), lambda: trees.as_html(sentences), remark)
