"""Sentences and their translations."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import regex

from lingstruct.arrays import Ints
from lingstruct.atomic import PathLike
from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.files import name_of, read_blocks, read_lines
from lingstruct.corpus.formats import with_origin
from lingstruct.corpus.text import parse_lines
from lingstruct.corpus.tokenizer import APOSTROPHE, ELIDED, VOWEL
from lingstruct.errors import InputError

# Much parallel text has been through a tokenizer that put spaces around apostrophes.
_LOOSE_CLITIC = regex.compile(rf"(?: ({APOSTROPHE}) ?|({APOSTROPHE}) )(?<=\w.{{2,3}})(?=(?:s|t|m|d|ll|re|ve)(?!\S))")
_LOOSE_ELISION = regex.compile(rf" (?={APOSTROPHE} ?{VOWEL})(?<=\b{ELIDED} )")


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
        source, target = _split_sides(list(read_lines(source_path, encoding)), name_of(source_path))
    else:
        source, target = ("".join(read_blocks(path, encoding)) for path in (source_path, target_path))
        source, target = _paired(source, target, name_of(source_path), name_of(target_path))
    return Bitext(
        with_origin(_parse(source, source_language, tokenized), source_path, source),
        with_origin(_parse(target, target_language, tokenized), target_path, target),
    )


def _paired(source: str, target: str, source_name: str, target_name: str) -> tuple[str, str]:
    """Both texts with equally many lines. Blank lines at the end of the longer one are no mismatch."""
    counts = source.count("\n"), target.count("\n")
    if counts[0] == counts[1]:
        return source, target
    *_, source_rest = source.split("\n", min(counts))
    *_, target_rest = target.split("\n", min(counts))
    if (source_rest + target_rest).strip():
        message = f"{source_name} has {counts[0]:,} lines but {target_name} has {counts[1]:,}"
        raise InputError(f"{message}; put each translation on the same line as its sentence")
    return source[: len(source) - len(source_rest)], target[: len(target) - len(target_rest)]


def _split_sides(lines: list[str], name: str) -> tuple[str, str]:
    separator = "|||" if "|||" in next(filter(str.strip, lines), "") else "\t"
    sources, targets = [], []
    for number, line in enumerate(lines, 1):
        sides = line.split(separator) if line.strip() else ["", ""]
        if len(sides) < 2 or "".join(sides[2:]).strip():
            message = f"expected two sides with ||| or a tab between them, but found {len(sides)}"
            raise InputError(f"{message}; mend the line, or give one file for each language", name, number)
        sources.append(sides[0] + "\n")
        targets.append(sides[1] + "\n")
    return "".join(sources), "".join(targets)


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
