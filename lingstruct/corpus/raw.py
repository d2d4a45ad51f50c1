"""Raw text: paragraphs in which sentences are found (`text`), or a sentence on each line (`lines`)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from lingstruct.arrays import Bools, Ints, offsets_of
from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.layers import LAYERS
from lingstruct.corpus.slices import Slices, interleave
from lingstruct.corpus.source import Source
from lingstruct.text.cuts import Segmenting, cut

RAW_FORMATS = ("text", "lines")

_LOOK_BACK = 1 << 14  # characters at the end of a block in which its last sentence is sought


@dataclass(frozen=True)
class Cutting:
    """How raw text was cut: the `layout` of its source. Texts can be joined however they were cut.

    Attributes:
        language: the user's hint.
        provisional: whether it was cut before a model was seen, so that a model's segmenter may cut it again.
        tokenized: whether the user has said that spaces alone divide its tokens.
    """

    language: str | None = field(compare=False)
    provisional: bool = field(compare=False)
    tokenized: bool = field(compare=False)


def parse_lines(
    text: str,
    *,
    language: str | None = None,
    tokenized: bool = False,
    segmenter: Segmenting | None = None,
    final: bool = False,
) -> Corpus:
    """Each line, with its newline, is a sentence. With `final`, no model's `annotate` cuts the words again."""
    data = text.encode()
    cuts = cut(data, language, segmenter, lines=True, tokenized=tokenized)
    offsets = np.searchsorted(cuts.starts, np.append(0, Slices.lines(data).ends + 1))
    words = Slices(data, cuts.starts[: offsets[-1]], cuts.ends[: offsets[-1]])
    cutting = Cutting(language, segmenter is None and not final, tokenized)
    corpus = corpus_of("lines", words, offsets, np.zeros(len(offsets) - 1, bool), cutting)
    return _divided(corpus, language, segmenter)


def parse_text(
    text: str,
    *,
    language: str | None = None,
    tokenized: bool = False,
    segmenter: Segmenting | None = None,
    opens: bool = True,
) -> Corpus:
    """`opens` says whether the text begins a paragraph."""
    words, offsets, paragraphs = find_sentences(text + "\n", language, tokenized, segmenter)
    paragraphs[:1] = opens
    corpus = corpus_of("text", words, offsets, paragraphs, Cutting(language, segmenter is None, tokenized))
    return _divided(corpus, language, segmenter)


def _divided(corpus: Corpus, language: str | None, segmenter: Segmenting | None) -> Corpus:
    return corpus if segmenter is None else segmenter.for_language(language).divide(corpus)


def cut_again(corpus: Corpus, segmenter: Segmenting) -> Corpus:
    """Raw text that was cut provisionally and has no annotation, as the segmenter cuts it. Other corpora stay."""
    source = corpus.source
    if source is None or not isinstance(source.layout, Cutting) or not source.layout.provisional:
        return corpus
    if not corpus.n_words or any(map(corpus.has, corpus.layers)):
        return corpus
    segmenter = segmenter.for_language(source.layout.language)
    if source.format != "text" or not _is_whole(source.sentences):
        return words_again(corpus, segmenter)
    text = source.sentences.text.decode().removesuffix("\n")
    again = parse_text(text, tokenized=source.layout.tokenized, segmenter=segmenter, opens=bool(source.notes[0]))
    return again.replace(origins=corpus.origins)


def words_again(corpus: Corpus, segmenter: Segmenting) -> Corpus:
    """The same sentences of raw text in the segmenter's words."""
    source = corpus.source
    if source is None or not isinstance(source.layout, Cutting) or not corpus.n_words:
        return corpus
    source = replace(source, layout=replace(source.layout, provisional=False))
    if source.layout.tokenized:
        return _divided(corpus.replace(source=source), None, segmenter)
    text = interleave([source.sentences, "\n\n"])
    bounds = offsets_of(source.sentences.ends - source.sentences.starts + 2)
    cuts = segmenter.cut(text, lines=source.format == "lines")
    offsets = np.searchsorted(cuts.starts, bounds)
    places = np.stack([cuts.starts, cuts.ends], 1) - np.repeat(bounds[:-1], np.diff(offsets))[:, None]
    tokens = Corpus.from_forms(Slices(text, cuts.starts, cuts.ends).column(), offsets).replace(
        document_starts=corpus.document_starts, origins=corpus.origins, source=replace(source, words=places)
    )
    return _divided(tokens, None, segmenter)


def _is_whole(sentences: Slices) -> bool:
    """Whether these are all the sentences of one text, and no selection."""
    in_order = np.array_equal(sentences.starts[1:], sentences.ends[:-1]) and sentences.ends[-1] == len(sentences.text)
    return bool(in_order) and not sentences.text[: sentences.starts[0]].strip()


def whole_sentences(
    blocks: Iterable[str], language: str | None, segmenter: Segmenting | None = None
) -> Iterator[tuple[str, bool]]:
    """The text in pieces that end with a paragraph, or else a sentence, and whether each opens a paragraph."""
    blocks = iter(blocks)
    held, opens = next(blocks, ""), True
    for block in blocks:
        # The last sentence may go on, so it waits for the next block.
        start = max(len(held) - _LOOK_BACK, 0)
        words, offsets, paragraphs = find_sentences(held[start:], language, True, segmenter)
        end, then_opens = len(held), not len(words)
        if len(offsets) > 2 or (len(words) and not start):
            later = np.flatnonzero(paragraphs[1:]) + 1
            sentence = later[-1] if len(later) else len(paragraphs) - 1
            end = start + len(words.text[: words.starts[offsets[sentence]]].decode())
            then_opens = bool(paragraphs[sentence]) if sentence else opens
        yield held[:end], opens
        held, opens = held[end:] + block, then_opens
    yield held, opens


def find_sentences(
    text: str, language: str | None, tokenized: bool, segmenter: Segmenting | None = None
) -> tuple[Slices, Ints, Bools]:
    """The tokens, the sentences' offsets, and whether each sentence opens a paragraph."""
    cuts = cut(text.encode(), language, segmenter, tokenized=tokenized)
    return Slices(cuts.text, cuts.starts, cuts.ends), *cuts.sentences()


def corpus_of(format: str, words: Slices, offsets: Ints, notes: np.ndarray, layout: Cutting | None = None) -> Corpus:
    """A sentence's text runs up to the next one's first word, so it holds the space after its last."""
    replaced = frozenset(LAYERS if format in RAW_FORMATS else ())  # no annotation comes from raw text
    source = Source.of(format, words.spanning(offsets), words, offsets, notes, layout, replaced)
    return Corpus(words.column(), offsets, source=source)


def glued(corpus: Corpus, source: Source) -> Bools:
    """Whether no space follows each word."""
    words = source.joined(corpus.lengths)
    result: Bools = words.ends == np.append(words.starts[1:], len(words.text))
    return result


def multiword_tokens(corpus: Corpus, source: Source) -> list[tuple[int, int, str]]:
    """The first word, the end and the form of each token whose words share its place in the text."""
    firsts, ends, forms = shared_places(source.joined(corpus.lengths))
    return list(zip(firsts.tolist(), ends.tolist(), forms.column().tolist(), strict=True))


def shared_places(words: Slices) -> tuple[Ints, Ints, Slices]:
    """What `multiword_tokens` lists, as arrays."""
    edges = np.flatnonzero(np.diff(words.starts[1:] == words.starts[:-1], prepend=False, append=False))
    return edges[::2], edges[1::2] + 1, words.take(edges[::2])
