"""A spaCy component: `nlp.add_pipe("lingstruct", config={"model": "sv.lstr"})`. Needs the `spacy` extra.

spaCy imports this module whenever it starts, so the rest of lingstruct is imported only when a model is used.
"""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.util import minibatch

if TYPE_CHECKING:
    from lingstruct.corpus import Corpus
    from lingstruct.models.model import Model

Chunks = Iterator[tuple[int, int, int]]

_FILE = "model.lstr"
_PARSED = "lingstruct.parsed"  # in a Doc's user_data: its relations are those of Universal Dependencies
_BEGINS_ENTITY = 3  # in Token.ent_iob; with no type, it blocks the token from being one
_NO_LANGUAGE = {"xx", "mul"}
_ZERO_WIDTH_SPACE = "\u200b"
_NOMINALS = {"NOUN", "PROPN", "PRON"}
_WITHIN_A_CHUNK = {"amod", "clf", "compound", "det", "fixed", "flat", "goeswith", "nummod", "nmod:poss"}


class Component:
    """Fills in what the model predicts, on spaCy's own tokens. Entities that a Doc has already stay.

    A pipeline that is saved or pickled holds the model's file.

    Args:
        retokenize: make a new Doc of the same text, with the tokens of the model's segmenter and nothing else.
    """

    def __init__(self, model: str, retokenize: bool = False):
        self.path: str | Path | None = model
        self.retokenize = retokenize

    def __getstate__(self) -> dict[str, Any]:
        return {"path": None, "_file": self._file, "retokenize": self.retokenize}

    @cached_property
    def _file(self) -> bytes:
        from lingstruct.pipeline.loading import model_path

        return Path(model_path(self.path or "")).read_bytes()

    @cached_property
    def annotator(self) -> "Model":
        """Not called `model`: spaCy would ask for that before a saved pipeline has given this its file."""
        from lingstruct.pipeline import load

        file = self._file  # read now, so that it can be saved even if the file is gone by then
        if self.path is not None:
            return load(self.path)
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            Path(folder, _FILE).write_bytes(file)
            return load(Path(folder, _FILE))

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for docs in minibatch(map(self._cut_again, stream) if self.retokenize else stream, batch_size):
            self._annotate(docs)
            yield from docs

    def to_bytes(self, *, exclude: Any = ()) -> bytes:
        return self._file

    def from_bytes(self, data: bytes, *, exclude: Any = ()) -> Self:
        vars(self).pop("annotator", None)
        vars(self).update(path=None, _file=data)
        return self

    def to_disk(self, path: Path, *, exclude: Any = ()) -> None:
        from lingstruct.runtime.atomic import replacing

        Path(path).mkdir(exist_ok=True)
        with replacing(Path(path, _FILE)) as draft:
            draft.write_bytes(self._file)

    def from_disk(self, path: Path, *, exclude: Any = ()) -> Self:
        self.from_bytes(Path(path, _FILE).read_bytes())
        return self

    def _cut_again(self, doc: Doc) -> Doc:
        """A Doc must spell its text, so a multiword token is divided only if its words spell it."""
        text, corpus = doc.text, self.annotator.segment(doc.text)
        assert corpus.source
        places, forms = corpus.source.joined(corpus.lengths), corpus.forms.tolist()
        firsts = set(corpus.offsets.tolist())
        words, opens, end = list[str](), list[bool](), 0
        for _, group in groupby(range(corpus.n_words), places.starts.__getitem__):
            numbers = list(group)
            token, parts = places[numbers[0]], [forms[number] for number in numbers]
            start = text.index(token, end)
            for part in [text[end:start], *(parts if "".join(parts) == token else [token])]:
                opens.append(numbers[0] in firsts and end == start and bool(part))
                words.append(part)
                end += len(part)
        return _doc_of(doc, [*words, text[end:]], [*opens, False])

    def _annotate(self, docs: list[Doc]) -> None:
        from lingstruct.corpus import Corpus

        by_doc = [self._sentences(doc) for doc in docs]
        sentences = [sentence for found in by_doc for sentence in found]
        tokens = [token for sentence in sentences for token in sentence]
        corpus = Corpus.from_sentences([token.text for token in sentence] for sentence in sentences)
        given = {layer: list(map(_GIVEN[layer], tokens)) for layer in self.annotator.reads if layer in _GIVEN}
        # New entities are found around those that are there.
        taken = [token.ent_iob == _BEGINS_ENTITY or bool(token.ent_type) for token in tokens]
        if any(taken):
            given["entities"] = ["O" if it else None for it in taken]
        corpus = self.annotator.annotate(corpus.replace(**given), keep=["entities"] if any(taken) else [])

        writes = self.annotator.writes
        _set_labels(tokens, corpus, writes)
        if "heads" in writes:
            arcs = zip(corpus.heads.tolist(), corpus.deprels.strings().tolist(), strict=True)
            for doc, found in zip(docs, by_doc, strict=True):
                _set_trees(doc, found, arcs)
        if "entities" in writes:
            _add_entities(docs, tokens, corpus)

    def _sentences(self, doc: Doc) -> list[list[Token]]:
        """The tokens that are not white space, in spaCy's sentences if it has set any."""
        from lingstruct.text.cuts import sentence_starts

        if doc.has_annotation("SENT_START"):
            starts = [sentence.start_char for sentence in doc.sents]
        else:
            language = None if doc.lang_ in _NO_LANGUAGE else doc.lang_
            starts = sentence_starts(doc.text, language, getattr(self.annotator, "segmenter", None))
        words = (token for token in doc if token.text.replace(_ZERO_WIDTH_SPACE, "").strip())
        return [list(sentence) for _, sentence in groupby(words, lambda token: bisect(starts, token.idx))]


_GIVEN: dict[str, Callable[[Token], str | None]] = {
    "upos": lambda token: token.pos_ or None,
    "xpos": lambda token: token.tag_ or None,
    "feats": lambda token: str(token.morph) or None,
    "lemmas": lambda token: token.lemma_ or None,
}


@Language.factory("lingstruct", default_config={"model": "en", "retokenize": False})  # type: ignore[untyped-decorator]
def make_component(nlp: Language, name: str, model: str, retokenize: bool) -> Component:
    nlp.vocab.get_noun_chunks = _NounChunks(nlp.vocab.get_noun_chunks)
    return Component(model, retokenize)


def _doc_of(old: Doc, pieces: list[str], opens: list[bool]) -> Doc:
    """From pieces that spell the text, and whether each opens a sentence. One space is no token to spaCy."""
    words, spaces, starts = list[str](), list[bool](), list[bool]()
    for piece, is_start in zip(pieces, opens, strict=True):
        if words and piece.startswith(" "):
            spaces[-1], piece = True, piece[1:]
        if piece:
            words.append(piece)
            spaces.append(False)
            starts.append(is_start)
    return Doc(old.vocab, words, spaces, sent_starts=starts)


def _set_labels(tokens: list[Token], corpus: "Corpus", layers: tuple[str, ...]) -> None:
    from lingstruct.corpus.tagsets import UPOS

    def labelled(layer: str) -> Iterable[tuple[Token, str]]:
        labels = corpus.layer(layer).tolist() if layer in layers else []
        return ((token, min(label)) for token, label in zip(tokens, labels, strict=False) if label)

    for token, tag in labelled("upos"):
        token.tag_, token.pos_ = token.tag_ or tag, tag if tag in UPOS else ""
    for token, tag in labelled("xpos"):
        token.tag_ = tag
    for token, lemma in labelled("lemmas"):
        token.lemma_ = lemma
    keys: dict[str, int] = {}
    for token, bundle in labelled("feats"):
        if bundle not in keys:
            keys[bundle] = token.vocab.morphology.add("|".join(it for it in bundle.split("|") if it.count("=") == 1))
        token.set_morph(keys[bundle])


def _set_trees(doc: Doc, sentences: list[list[Token]], arcs: Iterator[tuple[int, str]]) -> None:
    """All at once: spaCy mends its subtrees after each single head. White space hangs from the word before it."""
    if not sentences:
        return
    table = np.zeros((len(doc), 2), np.uint64)
    sentence_of = {token.i: sentence for sentence in sentences for token in sentence}
    last = sentences[0][0].i
    for i in range(len(doc)):
        target, relation = last, "dep"
        if i in sentence_of:
            head, relation = next(arcs)
            target, relation, last = (sentence_of[i][head - 1].i, relation, i) if head else (i, "ROOT", i)
        table[i] = (target - i) % 2**64, doc.vocab.strings.add(relation)
    doc.from_array(["HEAD", "DEP"], table)
    doc.user_data[_PARSED] = True
    if not isinstance(doc.noun_chunks_iterator, _NounChunks):
        doc.noun_chunks_iterator = _NounChunks(doc.noun_chunks_iterator)


def _add_entities(docs: list[Doc], tokens: list[Token], corpus: "Corpus") -> None:
    from lingstruct.corpus.spans import Spans

    spans = Spans.from_tags(corpus.entities, corpus.offsets)
    found: dict[int, list[Span]] = {id(doc): [] for doc in docs}
    for start, end, kind in zip(spans.starts.tolist(), spans.ends.tolist(), spans.types.tolist(), strict=True):
        doc = tokens[start].doc
        found[id(doc)].append(Span(doc, tokens[start].i, tokens[end - 1].i + 1, kind or "MISC"))
    for doc in docs:
        blocked = [doc[it.i : it.i + 1] for it in doc if it.ent_iob == _BEGINS_ENTITY and not it.ent_type]
        doc.set_ents([*doc.ents, *found[id(doc)]], blocked=blocked)


@dataclass(frozen=True)
class _NounChunks:
    """spaCy's own rules expect relations such as dobj and pobj, so on our trees they would find only subjects."""

    otherwise: Callable[[Doc | Span], Chunks] | None

    def __call__(self, words: Doc | Span) -> Chunks:
        if words.doc.user_data.get(_PARSED):
            return _base_noun_phrases(words)
        if self.otherwise is None:
            raise NotImplementedError(f"noun chunks need a parser, and spaCy has no rules for {words.doc.lang_}")
        return self.otherwise(words)


def _base_noun_phrases(words: Doc | Span) -> Chunks:
    """Each noun or pronoun with its determiners, numbers, adjectives and compounds."""

    def is_inner(token: Token) -> bool:
        return token.dep_ in _WITHIN_A_CHUNK or token.dep_.partition(":")[0] in _WITHIN_A_CHUNK

    label, end = words.doc.vocab.strings.add("NP"), 0
    for token in words:
        if token.pos_ not in _NOMINALS or token.i < end:
            continue
        top = token
        while is_inner(top) and top.head.i > top.i:
            top = top.head
        if top != token and top.pos_ in _NOMINALS:  # it is within a later word's chunk
            continue
        start = max(min([token.i, *(it.left_edge.i for it in token.lefts if is_inner(it))]), end)
        end = token.i + 1
        for child in token.rights:
            if not is_inner(child) or child.left_edge.i != end or child.dep_ == "nmod:poss":
                break
            end = child.i + 1
        yield start, end, label
