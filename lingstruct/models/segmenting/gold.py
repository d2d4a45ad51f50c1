"""The raw text that a treebank was cut from, and where its tokens lie in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import regex

from lingstruct._ext import scan
from lingstruct.corpus import Corpus
from lingstruct.formats.conllu.reader import multiword_tokens
from lingstruct.text.cuts import Cuts

_TEXT = re.compile(r"^#\s*text\s*=(.*)", re.MULTILINE)
_NEW_PARAGRAPH = re.compile(r"^#\s*new(?:par|doc)\b", re.MULTILINE)
_GLUED = re.compile(r"^(?:\d+-)?(\d+)\t.*\bSpaceAfter=No\b", re.MULTILINE)
_ENDS_IN_PUNCTUATION = regex.compile(r"\p{P}$").search
_PADDING = "".join(map(chr, range(33))) + "\xa0\u200b\ufeff"

NO_SPACING = 'a segmenter is trained on CoNLL-U with "# text" lines or SpaceAfter=No, and this has neither'


def shows_spacing(treebank: Corpus) -> bool:
    """Whether it is CoNLL-U that says where its text had spaces."""
    return any(_TEXT.search(block) or "SpaceAfter=No" in block for block in _blocks(treebank))


def _blocks(treebank: Corpus) -> Iterator[str]:
    if treebank.source is not None and treebank.source.format == "conllu":
        yield from map(treebank.source.sentences.__getitem__, range(len(treebank)))


@dataclass(frozen=True)
class Gold:
    """A treebank's tokens.

    Attributes:
        words: of each token of `cuts`, or none for one that is a word itself.
        tags: the UPOS of each token's words.
    """

    cuts: Cuts
    words: list[tuple[str, ...]]
    tags: list[tuple[str, ...]]

    @classmethod
    def of(cls, treebank: Corpus) -> Self:
        """Of CoNLL-U. Where it does not show the spacing, a space follows each token."""
        blocks = _blocks(treebank)
        forms, offsets = treebank.forms.tolist(), treebank.offsets.tolist()
        multiword = {first: (end, form) for first, end, form in multiword_tokens(treebank)}
        upos = treebank.upos.strings().tolist() if treebank.has("upos") else ["_"] * len(forms)
        text, spans, marks, words, tags = bytearray(), [], [], [], []
        for block, first, last in zip(blocks, offsets, offsets[1:], strict=False):
            tokens, word, glued = [], first, {first + int(number) for number in _GLUED.findall(block)}
            while word < last:
                end, form = multiword.get(word, (word + 1, forms[word]))
                if form := form.strip(_PADDING):
                    tokens.append((form, "" if end in glued else " "))
                    words.append(tuple(forms[word:end]) if word in multiword else ())
                    tags.append(tuple(upos[word:end]))
                word = end
            if tokens and not _ENDS_IN_PUNCTUATION(tokens[-1][0]):  # then nothing but a space could end the sentence
                tokens[-1] = tokens[-1][0], " "
            if _NEW_PARAGRAPH.search(block):
                text += b"\n\n"
            for place, (form, gap) in enumerate(_as_in_text(tokens, _TEXT.search(block))):
                marks.append(0 if place else scan.SENTENCE)
                spans.append((len(text), len(text) + len(form.encode())))
                text += (form + gap).encode()
        starts, ends = np.array(spans, np.int64).reshape(-1, 2).T.copy()
        return cls(Cuts(bytes(text), starts, ends, np.array(marks, np.uint16)), words, tags)


def _as_in_text(tokens: list[tuple[str, str]], comment: re.Match[str] | None) -> list[tuple[str, str]]:
    """Each token with the space after it. Whoever corrects tokens may forget `SpaceAfter`, so the text has the say."""
    text, place, found = comment[1] if comment else "", 0, []
    for form, _ in tokens:
        start = text.find(form, place, place + len(form) + 8)
        if start < 0 or text[place:start].strip(_PADDING):
            return tokens
        place = start + len(form)
        gap = text[place : place + 1]
        found.append((form, gap if gap in _PADDING else ""))
    return [*found[:-1], *tokens[-1:]]
