"""Raw text: paragraphs in which sentences are found (`text`), or a sentence on each line (`lines`)."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import sentencex

from lingstruct.arrays import Bools, Ints, offsets_of
from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.slices import Slices
from lingstruct.corpus.source import Source
from lingstruct.languages import language_code
from lingstruct.text.tokenizer import tokenize

_PARAGRAPH_END = re.compile(r"(\n\s*\n|\u2029)")
_OPENING_MARKS = re.compile(r"(?<=\s)[\"'“”„‘’«»(\[]+\S\Z")
_WINDOW = 1 << 12  # characters
_LOOK_BACK = 1 << 14  # characters at the end of a block in which its last sentence is sought


def parse_lines(text: str, *, language: str | None = None, tokenized: bool = False) -> Corpus:
    """Each line, with its newline, is a sentence."""
    data = text.encode()
    breaks = np.append(0, Slices.lines(data).ends + 1)
    words, offsets = tokenize(data, breaks, _primary(language), tokenized)
    return corpus_of("lines", words, offsets, np.zeros(len(offsets) - 1, bool))


def parse_text(text: str, *, language: str | None = None, tokenized: bool = False, opens: bool = True) -> Corpus:
    """`opens` says whether the text begins a paragraph."""
    words, offsets, paragraphs = find_sentences(text + "\n", language, tokenized)
    paragraphs[:1] = opens
    return corpus_of("text", words, offsets, paragraphs)


def whole_sentences(blocks: Iterable[str], language: str | None) -> Iterator[tuple[str, bool]]:
    """The text in pieces that end with a sentence, and whether each opens a paragraph."""
    blocks = iter(blocks)
    held, opens = next(blocks, ""), True
    for block in blocks:
        # The last sentence may go on, so it waits for the next block.
        start = max(len(held) - _LOOK_BACK, 0)
        words, offsets, paragraphs = find_sentences(held[start:], language, tokenized=True)
        cut, then_opens = len(held), not len(words)
        if len(offsets) > 2 or (len(words) and not start):
            cut = start + len(words.text[: words.starts[offsets[-2]]].decode())
            then_opens = bool(paragraphs[-1]) if len(offsets) > 2 else opens
        yield held[:cut], opens
        held, opens = held[cut:] + block, then_opens
    yield held, opens


def find_sentences(text: str, language: str | None, tokenized: bool) -> tuple[Slices, Ints, Bools]:
    """The words, the sentences' offsets, and whether each sentence opens a paragraph."""
    language = _primary(language)
    sizes: list[int] = []
    firsts = []
    parts = _PARAGRAPH_END.split(text)
    for paragraph, gap in zip(parts[::2], [*parts[1::2], ""], strict=True):
        firsts.append(len(sizes))
        paragraph = paragraph.replace("\n", " ")
        cuts = [0, *_sentence_starts(paragraph, language or "en"), len(paragraph)]
        sizes += [len(paragraph[start:end].encode()) for start, end in pairwise(cuts)]
        sizes[-1] += len(gap.encode())
    words, cuts_at = tokenize(text.encode(), offsets_of(np.array(sizes)), language, tokenized)
    offsets = np.unique(cuts_at)
    return words, offsets, np.isin(offsets[:-1], cuts_at[firsts])


def _sentence_starts(paragraph: str, language: str) -> list[int]:
    """Of all but the first. The splitter's time grows with the square of its input, so it sees a window at a time."""
    starts: list[int] = []
    first = 0
    while True:
        window = paragraph[first : first + _WINDOW]
        found = [first + it["start_index"] for it in sentencex.get_sentence_boundaries(language, window)[1:]]
        if first + _WINDOW >= len(paragraph):
            return sorted(_with_opening_marks(paragraph, start) for start in starts + found)
        # Near the window's end, what follows might have changed the splitter's mind.
        sure = first + _WINDOW - _WINDOW // 8
        found = [start for start in found if first < start < sure]
        starts += found
        first = found[-1] if found else sure - _WINDOW // 8


def _with_opening_marks(paragraph: str, start: int) -> int:
    """The splitter gives any quotation mark after a period to the sentence before, even across a space."""
    if paragraph[start - 1] == " ":
        return start
    marks = _OPENING_MARKS.search(paragraph, max(start - 5, 0), start + 1)
    return marks.start() if marks else start


def corpus_of(format: str, words: Slices, offsets: Ints, notes: np.ndarray) -> Corpus:
    """A sentence's text runs up to the next one's first word, so it holds the space after its last."""
    bounds = np.append(words.starts, len(words.text))[offsets]
    source = Source.of(format, Slices(words.text, bounds[:-1], bounds[1:]), words, offsets, notes)
    return Corpus.from_forms(words.column(), offsets).replace(source=source)


def glued(corpus: Corpus, source: Source) -> Bools:
    """Whether no space follows each word."""
    words = source.joined(corpus.lengths)
    result: Bools = words.ends == np.append(words.starts[1:], len(words.text))
    return result


def multiword_tokens(corpus: Corpus, source: Source) -> list[tuple[int, int, str]]:
    """The first word, the end and the form of each token whose words share its place in the text."""
    words = source.joined(corpus.lengths)
    edges = np.flatnonzero(np.diff(words.starts[1:] == words.starts[:-1], prepend=False, append=False)).tolist()
    return [(first, last + 1, words[first]) for first, last in zip(edges[::2], edges[1::2], strict=True)]


def _primary(language: str | None) -> str | None:
    """`en` for `en-GB` or `EN_us`."""
    return language_code(language)
