"""Sentences and their translations."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Self

import regex

from lingstruct.arrays import Ints
from lingstruct.atomic import PathLike
from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.files import name_of, read_lines
from lingstruct.corpus.formats import with_origin
from lingstruct.corpus.text import parse_lines
from lingstruct.corpus.tokenizer import APOSTROPHE, ELIDED, VOWEL
from lingstruct.errors import InputError

# Much parallel text has been through a tokenizer that put spaces around apostrophes.
_LOOSE_CLITIC = regex.compile(rf"(?: ({APOSTROPHE}) ?|({APOSTROPHE}) )(?<=\w.{{2,3}})(?=(?:s|t|m|d|ll|re|ve)(?!\S))")
_LOOSE_ELISION = regex.compile(rf" (?={APOSTROPHE} ?{VOWEL})(?<=\b{ELIDED} )")
_PAIRS_AT_ONCE = 40_000


@dataclass(frozen=True, eq=False)
class Bitext:
    """Sentence `i` of `target` translates sentence `i` of `source`. Either may be empty."""

    source: Corpus
    target: Corpus

    def __post_init__(self) -> None:
        if len(self.source) != len(self.target):
            raise ValueError(f"there are {len(self.source):,} sentences but {len(self.target):,} translations")

    @classmethod
    def from_sentences(
        cls,
        source: Iterable[str | Sequence[str]],
        target: Iterable[str | Sequence[str]],
        *,
        source_language: str | None = "en",
        target_language: str | None = None,
    ) -> Self:
        """Each sentence is a raw string or a list of words."""
        return cls(_from_sentences(source, source_language), _from_sentences(target, target_language))

    @classmethod
    def concatenate(cls, bitexts: Sequence[Self]) -> Self:
        sources, targets = [bitext.source for bitext in bitexts], [bitext.target for bitext in bitexts]
        return cls(Corpus.concatenate(sources), Corpus.concatenate(targets))

    def __len__(self) -> int:
        return len(self.source)

    def select(self, pairs: Ints) -> Self:
        return type(self)(self.source.select(pairs), self.target.select(pairs))


def read_bitext(
    source_path: PathLike,
    target_path: PathLike | None = None,
    *,
    encoding: str | None = None,
    tokenized: bool = False,
    source_language: str | None = "en",
    target_language: str | None = None,
) -> Bitext:
    """Reads two files with a sentence on each line, or one file with `|||` or a tab between the sides."""
    if target_path is None:
        target_path = source_path
        source, target = _joined(_split_sides(read_lines(source_path, encoding), name_of(source_path)))
    else:
        source, target = _joined(_paired(source_path, target_path, encoding))
    return Bitext(
        with_origin(_parse(source, source_language, tokenized), source_path, source.encode()),
        with_origin(_parse(target, target_language, tokenized), target_path, target.encode()),
    )


def stream_bitext(
    source_path: PathLike, target_path: PathLike | None = None, *, encoding: str | None = None, tokenized: bool = False
) -> Iterator[Bitext]:
    """Like `read_bitext`, a part at a time."""
    if target_path is None:
        pairs = _split_sides(read_lines(source_path, encoding), name_of(source_path))
    else:
        pairs = _paired(source_path, target_path, encoding)
    while all(texts := _joined(islice(pairs, _PAIRS_AT_ONCE))):
        yield Bitext(_parse(texts[0], "en", tokenized), _parse(texts[1], None, tokenized))


def _joined(pairs: Iterable[Sequence[str]]) -> list[str]:
    pairs = [*pairs, ("", "")]
    return ["\n".join([pair[side] for pair in pairs]) for side in (0, 1)]


def _paired(source: PathLike, target: PathLike, encoding: str | None) -> Iterator[Sequence[str]]:
    """The lines of both files. Blank lines at the end of the longer one are no mismatch."""
    counts, mismatch = [0, 0], False
    for first, second in zip_longest(read_lines(source, encoding), read_lines(target, encoding)):
        counts = [counts[0] + (first is not None), counts[1] + (second is not None)]
        if first is not None and second is not None:
            yield first, second
        else:
            mismatch = mismatch or bool((first or second or "").strip())
    if mismatch:
        message = f"{name_of(source)} has {counts[0]:,} lines but {name_of(target)} has {counts[1]:,}"
        raise InputError(f"{message}; put each translation on the same line as its sentence")


def _split_sides(lines: Iterable[str], name: str) -> Iterator[Sequence[str]]:
    separator = None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            yield "", ""
            continue
        separator = separator or ("|||" if "|||" in line else "\t")
        sides = line.split(separator)
        if len(sides) < 2 or "".join(sides[2:]).strip():
            message = f"expected two sides with ||| or a tab between them, but found {len(sides)}"
            raise InputError(f"{message}; mend the line, or give one file for each language", name, number)
        yield sides


def _parse(text: str, language: str | None, tokenized: bool) -> Corpus:
    if not tokenized:
        text = _LOOSE_CLITIC.sub(r"\1\2", text) if language == "en" else _LOOSE_ELISION.sub("", text)
    return parse_lines(text, language=language, tokenized=tokenized)


def _from_sentences(sentences: Iterable[str | Sequence[str]], language: str | None) -> Corpus:
    if isinstance(sentences, str):
        raise TypeError("each side must be a list of sentences; got a plain string")
    sentences = list(sentences)
    raw = [sentence.replace("\n", " ") + "\n" for sentence in sentences if isinstance(sentence, str)]
    corpus = _parse("".join(raw), language, tokenized=False)
    if len(raw) == len(sentences):
        return corpus
    words = iter(corpus.sentences())
    return Corpus.from_sentences(next(words) if isinstance(given, str) else given for given in sentences)
