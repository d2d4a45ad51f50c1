"""Sentences and their translations."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from lingstruct.arrays import Ints
from lingstruct.corpus.corpus import Corpus
from lingstruct.text.cuts import Segmenting
from lingstruct.text.loose import with_apostrophes_rejoined
from lingstruct.text.rules import Rules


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


def parse_side(text: str, language: str | None, tokenized: bool, segmenter: Segmenting | None = None) -> Corpus:
    from lingstruct.corpus.raw import parse_lines

    if not tokenized:
        text = with_apostrophes_rejoined(text, Rules.of(language))
    # Links will count these words, so annotating a side must not change them.
    return parse_lines(text, language=language, tokenized=tokenized, segmenter=segmenter, final=True)


def _from_sentences(sentences: Iterable[str | Sequence[str]], language: str | None) -> Corpus:
    if isinstance(sentences, str):
        raise TypeError("each side must be a list of sentences; got a plain string")
    sentences = list(sentences)
    raw = [sentence.replace("\n", " ") + "\n" for sentence in sentences if isinstance(sentence, str)]
    corpus = parse_side("".join(raw), language, tokenized=False)
    if len(raw) == len(sentences):
        return corpus
    words = iter(corpus.sentences())
    return Corpus.from_sentences(next(words) if isinstance(given, str) else given for given in sentences)
