"""A spaCy component: `nlp.add_pipe("lingstruct", config={"model": "sv.lstr"})`. Needs the `spacy` extra."""

from bisect import bisect
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, Token

from lingstruct.text.cuts import sentence_starts

_FILE = "model.lstr"


class Component:
    """Fills in the tags, heads, relations and entities that the model predicts, on spaCy's own tokens."""

    def __init__(self, model: str):
        self.path: str | Path = model

    @cached_property
    def model(self) -> Any:
        from lingstruct.pipeline import load

        return load(self.path)

    def __call__(self, doc: Doc) -> Doc:
        from lingstruct.corpus import Corpus
        from lingstruct.corpus.spans import Spans
        from lingstruct.corpus.tagsets import UPOS

        sentences = _sentences(doc)
        words, tags = [[it.text for it in s] for s in sentences], [[it.pos_ or None for it in s] for s in sentences]
        corpus = self.model.annotate(Corpus.from_sentences(words, upos=tags))
        tokens = [token for sentence in sentences for token in sentence]
        for token, tag in zip(tokens, corpus.upos.strings().tolist(), strict=True):
            if tag != "_":
                token.tag_, token.pos_ = token.tag_ or tag, tag if tag in UPOS else ""
        if (corpus.heads >= 0).any():
            _set_trees(doc, sentences, corpus.heads.tolist(), corpus.deprels.strings().tolist())
        if corpus.entities.known().any():
            spans = Spans.from_tags(corpus.entities, corpus.offsets)
            found = zip(spans.starts, spans.ends, spans.types.tolist(), strict=True)
            doc.set_ents(
                [Span(doc, tokens[start].i, tokens[end - 1].i + 1, kind or "MISC") for start, end, kind in found]
            )
        return doc

    def to_disk(self, path: Path, *, exclude: Any = ()) -> None:
        Path(path).mkdir(exist_ok=True)
        self.model.save(Path(path, _FILE))

    def from_disk(self, path: Path, *, exclude: Any = ()) -> Self:
        self.path = Path(path, _FILE)
        vars(self).pop("model", None)
        return self


@Language.factory("lingstruct", default_config={"model": "en"})  # type: ignore[untyped-decorator]
def make_component(nlp: Language, name: str, model: str) -> Component:
    return Component(model)


def _sentences(doc: Doc) -> list[list[Token]]:
    """The tokens that are not white space, in spaCy's sentences if it has set any."""
    if doc.has_annotation("SENT_START"):
        starts = [sentence.start_char for sentence in doc.sents]
    else:
        starts = sentence_starts(doc.text, doc.lang_)[1:]
    words = (token for token in doc if not token.is_space)
    return [list(sentence) for _, sentence in groupby(words, lambda token: bisect(starts, token.idx))]


def _set_trees(doc: Doc, sentences: list[list[Token]], heads: list[int], relations: list[str]) -> None:
    """All at once: spaCy mends its subtrees after each single head. White space hangs from the word before it."""
    table = np.zeros((len(doc), 2), np.uint64)
    arcs = {it.i: sentence for sentence in sentences for it in sentence}
    last, predicted = sentences[0][0].i, zip(heads, relations, strict=True)
    for i in range(len(doc)):
        target, relation = last, "dep"
        if i in arcs:
            head, relation = next(predicted)
            target, relation, last = (arcs[i][head - 1].i, relation, i) if head else (i, "ROOT", i)
        table[i] = (target - i) % 2**64, doc.vocab.strings.add(relation)
    doc.from_array(["HEAD", "DEP"], table)
