"""Reads and checks what a user brings to `bootstrap`."""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np

from lingstruct.arrays import offsets_of, ranges
from lingstruct.corpus import Bitext, Corpus, Links
from lingstruct.corpus.tagsets import UPOS
from lingstruct.errors import InputError, InputWarning
from lingstruct.formats import read
from lingstruct.formats.bitext import read_bitext
from lingstruct.models.model import Model
from lingstruct.pipeline.loading import load
from lingstruct.resources import Contractions, TagDictionary
from lingstruct.runtime.atomic import PathLike
from lingstruct.transfer.projection import linked_words
from lingstruct.transfer.universal import UniversalParser

Item = TypeVar("Item")

# A Bitext, the paths of its two sides, or the path of one file that holds both.
GivenBitext: TypeAlias = Bitext | tuple[PathLike, PathLike] | PathLike

_LEAST_COVERAGE = 0.2  # of the words with letters; an unrelated language's dictionary reaches about half of that
_STRETCH = 100  # pairs
_LEAST_CORRELATION = 0.4  # of log lengths; translations have 0.7 or more, and shifted lines up to about 0.3
_LEAST_SPREAD = 0.15  # in text that is sorted by length, no correlation can show


@dataclass(frozen=True)
class Parallel:
    """A bitext, its name in messages, the model that annotates its source side, and any links that came with it."""

    bitext: Bitext
    name: str
    source: Model
    links: Links | None


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def listed(value: Any) -> list[Any]:
    """One thing, several or None, as a list."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def opened(value: Item | PathLike, reader: Callable[..., Item], **options: Any) -> Item:
    return reader(value, **options) if isinstance(value, str | os.PathLike) else value


def source_models(given: Any, n_bitexts: int, n_threads: int | None) -> tuple[list[Model], UniversalParser | None]:
    """The model for each bitext's source side, and the universal parser."""
    models = [opened(model, load, n_threads=n_threads) for model in listed(given) or ["universal"]]
    universal = [model for model in models if isinstance(model, UniversalParser)]
    others = [model for model in models if not isinstance(model, UniversalParser)]
    if len(universal) > 1 or len(others) not in (0, 1, n_bitexts):
        raise InputError("give --source one model for all bitexts or one for each, and at most one universal parser")
    if n_bitexts and not others:
        others = [load("en", n_threads=n_threads)]
    return others * n_bitexts if len(others) == 1 else others, next(iter(universal), None)


def read_parallel(given: GivenBitext, links: Links | PathLike | None, source: Model, **reading: Any) -> Parallel:
    """Links count the words between spaces, as other aligners do, unless only our own tokens leave room for them."""
    found = None if links is None else opened(links, Links.read, encoding=reading["encoding"])
    if isinstance(given, Bitext):
        return Parallel(given, "the bitext", source, found)
    paths = listed(given)
    reading["source_language"] = getattr(source, "language", None)
    spaced: dict[str, Any] = reading | {"tokenized": reading["tokenized"] or found is not None}
    bitext = read_bitext(*paths, **spaced)
    if found is not None:
        try:
            try:
                linked_words(bitext, found)
            except InputError:
                linked_words(bitext := read_bitext(*paths, **reading), found)
        except InputError as error:
            raise InputError(str(error), links if isinstance(links, str | os.PathLike) else None) from None
    return Parallel(bitext, " and ".join(map(os.fspath, paths)), source, found)


def read_annotated(given: Any, encoding: str | None) -> list[Corpus]:
    corpora = [opened(item, read, encoding=encoding) for item in listed(given)]
    for item, corpus in zip(listed(given), corpora, strict=True):
        name = item if is_path(item) else None
        if not corpus.upos.known().any() and not (corpus.heads >= 0).any():
            raise InputError("the annotated text has no tags and no heads; give CoNLL-U, or pass it as --text", name)
        for tag in sorted(set(corpus.upos.names()) - set(UPOS))[:1]:
            raise InputError(f"the tag {tag!r} is not UPOS; use {', '.join(UPOS)}", name)
    return corpora


def with_contractions(parallel: Parallel, contractions: Contractions) -> Parallel:
    """The target's contractions divided. A link to one goes to each of its words."""
    bitext, links = parallel.bitext, parallel.links
    target = contractions.split(bitext.target)
    if links is not None:
        sizes, tokens = contractions.sizes(bitext.target), linked_words(bitext, links)[1]
        copies = np.repeat(np.arange(len(tokens)), sizes[tokens])
        words = ranges(offsets_of(sizes)[tokens], sizes[tokens]) - target.offsets[links.pair_of_link()[copies]]
        links = Links(offsets_of(sizes[tokens])[links.offsets], links.source[copies], words, links.posterior[copies])
    return Parallel(Bitext(bitext.source, target), parallel.name, parallel.source, links)


def check_coverage(dictionary: TagDictionary, text: Corpus) -> None:
    words = text.normalized.test(str.isalpha)
    if words.any() and (share := dictionary.lookup(text).known()[words].mean()) < _LEAST_COVERAGE:
        message = f"the dictionary lists only {share:.0%} of the text's words"
        remedy = "is it of another language, or are its columns or the bitext's sides swapped?"
        warnings.warn(f"{message}; {remedy}", InputWarning, stacklevel=3)


def check_alignment(name: str, bitext: Bitext) -> None:
    """Warns of the first stretch in which the sentences' lengths vary, but not together.

    Links would not show it, since an aligner finds many even between unrelated sentences.
    """
    lengths = np.stack([bitext.source.lengths, bitext.target.lengths])
    pairs = np.flatnonzero(lengths.all(axis=0))
    for stretch in np.array_split(pairs, max(len(pairs) // _STRETCH, 1)) if 2 * len(pairs) >= _STRETCH else []:
        logs = np.log(lengths[:, stretch])
        if logs.std(axis=1).min() > _LEAST_SPREAD and np.corrcoef(logs)[0, 1] < _LEAST_CORRELATION:
            message = f"{name}: the sides look misaligned around lines {stretch[0] + 1:,} to {stretch[-1] + 1:,}"
            warnings.warn(f"{message}; check that each line translates its partner", InputWarning, stacklevel=3)
            return
