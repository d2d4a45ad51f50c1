"""Where the tokens and sentences of a text lie."""

import warnings
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from lingstruct._ext import scan
from lingstruct.arrays import Bools, Ints, offsets_of
from lingstruct.errors import InputWarning
from lingstruct.text.characters import define_characters
from lingstruct.text.rules import Rules

_LONGEST_UNSPACED_WORD = 18  # bytes


class Cuts(NamedTuple):
    """Token `i` is `text[starts[i]:ends[i]]`. Only space lies between tokens.

    Attributes:
        marks: for each token, flags of `lingstruct._ext.scan`, such as whether it opens a sentence.
    """

    text: bytes
    starts: Ints
    ends: Ints
    marks: NDArray[np.uint16]

    def has(self, mark: int) -> Bools:
        found: Bools = self.marks & mark != 0
        return found

    def relabelled(self, places: Ints | list[int], labels: Ints | list[int]) -> "Cuts":
        """With a sentence, a token or neither (`scan.OPENING`, `TOKEN`, `INSIDE`) beginning at each of these bytes."""
        if not len(places):
            return self
        given = np.ascontiguousarray(places, np.int64), np.asarray(labels, np.uint8)
        return Cuts(self.text, *scan.cut_again(self.text, self.starts, self.ends, self.marks, *given))

    def labels(self, places: Ints) -> Ints:
        """What begins at each of these bytes, as `relabelled` takes it."""
        tokens = np.searchsorted(self.starts, places)
        opening = np.where(np.append(self.has(scan.SENTENCE), False)[tokens], scan.OPENING, scan.TOKEN)
        return np.where(np.append(self.starts, -1)[tokens] == places, opening, scan.INSIDE)

    def sentences(self) -> tuple[Ints, Bools]:
        """The first token of each sentence, then the number of tokens; and whether each sentence opens a paragraph."""
        return scan.sentences(self.marks)


class Segmenting(Protocol):
    """What readers need of a `Segmenter`, which is a model and so lies above them."""

    def for_language(self, language: str | None) -> "Segmenting": ...

    def cut(self, text: bytes, *, lines: bool = False) -> Cuts: ...

    def divide(self, corpus: Any) -> Any: ...


def cut(
    text: bytes,
    language: str | None = None,
    segmenter: Segmenting | None = None,
    *,
    lines: bool = False,
    tokenized: bool = False,
) -> Cuts:
    """By the segmenter, unless there is none or `language` is not its own; then by that language's rules.

    With `lines` each line is a sentence. With `tokenized` the tokens are what stands between spaces.
    """
    if tokenized:
        chunks = scanned(text, Rules(), lines=lines, tokenized=True)
        opens = chunks.has(scan.PARAGRAPH)
        if not lines:
            tokens = segmenter.for_language(language).cut(text) if segmenter else scanned(text, Rules.of(language))
            opens |= np.isin(chunks.starts, tokens.starts[tokens.has(scan.SENTENCE)])
        chunks.marks[opens] |= scan.SENTENCE
        return chunks
    if segmenter is not None:
        return segmenter.for_language(language).cut(text, lines=lines)
    return with_runs_divided(scanned(text, Rules.of(language), lines=lines))


def scanned(text: bytes, rules: Rules, *, lines: bool = False, tokenized: bool = False) -> Cuts:
    """By the rules alone. A run of a script without spaces is one token."""
    define_characters(text)
    switches = rules.split_hyphens, rules.edge_apostrophes, rules.ordinals
    return Cuts(text, *scan.cut(text, rules.lexicon, lines, tokenized, *switches))


def with_runs_divided(cuts: Cuts, warn: bool = True) -> Cuts:
    """With each run of a script without spaces cut into its words, which only ICU's dictionaries can find."""
    if not scan.any_marked(cuts.marks, scan.RUN):
        return cuts
    runs = np.flatnonzero(cuts.has(scan.RUN))
    starts, sizes = cuts.starts[runs], cuts.ends[runs] - cuts.starts[runs]
    try:
        from icu4py.breakers import WordBreaker
    except ImportError:
        if warn and sizes.max() > _LONGEST_UNSPACED_WORD:
            message = "text without spaces needs the icu extra to be cut into words: pip install 'lingstruct[icu]'"
            warnings.warn(message, InputWarning, stacklevel=1)
        return cuts
    joined = b"\n".join(cuts.text[start : start + size] for start, size in np.c_[starts, sizes].tolist())
    pieces = WordBreaker(joined.decode(), "und")
    breaks = offsets_of(np.fromiter(map(len, map(str.encode, pieces)), np.int64))
    bounds = offsets_of(sizes + 1)
    run = np.searchsorted(bounds, breaks, "right") - 1
    within = breaks - bounds[run]
    inner = (within > 0) & (within < sizes[run])
    places, tokens = starts[run[inner]] + within[inner], runs[run[inner]]
    return Cuts(
        cuts.text,
        np.insert(cuts.starts, tokens + 1, places),
        np.insert(cuts.ends, tokens, places),
        np.insert(cuts.marks, tokens + 1, scan.RUN),
    )


def split_sentences(text: str, language: str | None = None, segmenter: Segmenting | None = None) -> list[str]:
    """The sentences of a text as they stand in it, without the space between them."""
    cuts = _sentences_only(text, language, segmenter)
    offsets, _ = cuts.sentences()
    bounds = zip(cuts.starts[offsets[:-1]].tolist(), cuts.ends[offsets[1:] - 1].tolist(), strict=True)
    return [cuts.text[start:end].decode(errors="surrogatepass") for start, end in bounds]


def sentence_starts(text: str, language: str | None = None, segmenter: Segmenting | None = None) -> list[int]:
    """The character at which each sentence of a text begins."""
    cuts = _sentences_only(text, language, segmenter)
    places = pairwise([0, *cuts.starts[cuts.has(scan.SENTENCE)].tolist()])
    sizes = [len(cuts.text[start:end].decode(errors="surrogatepass")) for start, end in places]
    starts: list[int] = np.cumsum(sizes, dtype=np.int64).tolist()
    return starts


def _sentences_only(text: str, language: str | None, segmenter: Segmenting | None) -> Cuts:
    """The rules find sentences without ICU."""
    data = text.encode(errors="surrogatepass")
    return scanned(data, Rules.of(language)) if segmenter is None else cut(data, language, segmenter)
