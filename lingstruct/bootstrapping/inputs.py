"""Reads what a user brings to `bootstrap`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar, cast

from lingstruct.alignment.sentences.documents import align_sentences
from lingstruct.bootstrapping import checks
from lingstruct.bootstrapping.teacher_inputs import read_teachers, with_encoders
from lingstruct.corpus import Bitext, Corpus, Links
from lingstruct.encoder.encoder import Encoder
from lingstruct.errors import InputError
from lingstruct.formats import read
from lingstruct.formats.bitext import read_bitext
from lingstruct.models.model import Model, origins
from lingstruct.models.segmenting.segmenter import Segmenter
from lingstruct.pipeline.loading import load
from lingstruct.resources import Contractions, TagDictionary
from lingstruct.resources.segmenting_rules import read_rules
from lingstruct.resources.tables import read_joined
from lingstruct.resources.typology import Typology
from lingstruct.resources.word_tags import read_word_tags
from lingstruct.runtime.atomic import PathLike
from lingstruct.transfer.aligning import Aligned
from lingstruct.transfer.evidence.model import EvidenceModel
from lingstruct.transfer.projection import linked_words
from lingstruct.transfer.universal import UniversalParser

Item = TypeVar("Item")

# A Bitext, the paths of its two sides, or the path of one file that holds both.
GivenBitext: TypeAlias = Bitext | tuple[PathLike, PathLike] | PathLike
Texts: TypeAlias = Corpus | PathLike | Sequence[Corpus | PathLike] | None


@dataclass(frozen=True)
class Parallel:
    """A bitext, its name in messages, the model that annotates its source side, and any links that came with it."""

    bitext: Bitext
    name: str
    source: Model
    links: Links | None


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """The arguments of `bootstrap`, read and checked.

    Attributes:
        texts: raw text in the new language, besides that of the bitexts.
        annotated: all the corrected sentences. It is empty if there are none.
        treebanks: the same, file by file, with the text that they were cut from.
        word_tags: a speaker's answers, which bind.
        segmenter: cuts the new language. It holds the user's rules, and `cut_into_words` teaches it more.
        teachers: by their names in the report.
        encoder: that of the students, if they are to have one.
        aligned: the pairs that `cut_into_words` aligned, which need no aligning again if their words stay.
    """

    parallels: list[Parallel]
    texts: list[Corpus]
    annotated: Corpus
    dictionary: TagDictionary | None
    word_tags: TagDictionary | None
    universal: UniversalParser | None
    evidence: EvidenceModel
    typology: Typology
    teachers: dict[str, Model]
    encoder: Encoder | None
    segmenter: Segmenter
    treebanks: list[Corpus]
    language: str | None
    n_threads: int | None
    aligned: Aligned | None = None

    def records(self) -> list[dict[str, Any]]:
        """The files and the models that the new one will rest on."""
        corpora = [*(parallel.bitext.source for parallel in self.parallels), *self.texts]
        models = [*(parallel.source for parallel in self.parallels), *self.teachers.values(), self.evidence]
        if self.universal:
            models.append(self.universal)
        return [
            *(record for corpus in corpora for record in origins(corpus)),
            *(record for model in models for record in model.trained_on_),
        ]


def read_inputs(
    bitext: Any,
    *,
    documents: Any,
    dictionary: TagDictionary | PathLike | Sequence[TagDictionary | PathLike] | None,
    word_tags: Any,
    text: Texts,
    annotated: Texts,
    links: Any,
    source: Any,
    typology: Typology | str | None,
    teacher: Any,
    student: str,
    placing: tuple[Any, str | None, str | None],
    contractions: Contractions | PathLike | None,
    rules: Mapping[str, Any] | PathLike | None,
    language: str | None,
    tokenized: bool,
    encoding: str | None,
    n_threads: int | None,
) -> Inputs:
    bitexts, translated = _pairs(bitext), _pairs(documents)
    teachers = read_teachers(listed(teacher), student, n_threads)
    has_labels = any(map(listed, [dictionary, word_tags, annotated]))
    if not bitexts and not translated and not (listed(text) and (teachers or has_labels)):
        raise InputError("give `bitext`, or else `text` with `teacher`, `dictionary`, `word_tags` or `annotated`")
    if len(listed(links)) not in (0, len(bitexts)):
        raise InputError("give `links` once for each `bitext`, or not at all")
    reading: dict[str, Any] = {"encoding": encoding, "tokenized": tokenized}
    stated = Typology.parse(typology) if isinstance(typology, str) else typology or Typology()
    sources, universal, evidence = _source_models(source, len(bitexts) + len(translated), n_threads)
    if stated and universal is None:
        raise InputError("`typology` guides the universal parser, which was left out; give `source` universal too")
    teachers, sources, encoder = with_encoders(teachers, sources, student, *placing, n_threads)
    parallels = [
        _read_parallel(*given, target_language=language, **reading)
        for given in zip(bitexts, listed(links) or [None] * len(bitexts), sources, strict=False)
    ]
    parallels += [
        _align_documents(*given, target_language=language, n_threads=n_threads, **reading)
        for given in zip(translated, sources[len(bitexts) :], strict=True)
    ]
    texts = [opened(item, read, language=language, **reading) for item in listed(text)]
    corrected = [opened(item, read, encoding=encoding) for item in listed(annotated)]
    segmenter = Segmenter(
        language=language,
        rules=None if rules is None else opened(rules, read_rules, encoding=encoding),
        contractions=read_joined(Contractions.read, contractions, encoding=encoding),
    )

    own_relations = set[str]()
    for parallel in parallels:
        checks.check_alignment(parallel.name, parallel.bitext)
        checks.check_sides(parallel.name, parallel.bitext, parallel.source)
        if corrected:
            own_relations |= checks.relations_given_by(parallel.source, parallel.bitext.source)
    for item, corpus in zip(listed(annotated), corrected, strict=True):
        checks.check_annotated(item if is_path(item) else None, corpus, own_relations)
    known = [corpus.replace(source=None) for corpus in corrected]
    return Inputs(
        parallels=parallels,
        texts=texts,
        annotated=Corpus.concatenate(known) if known else Corpus.from_sentences([]),
        dictionary=read_joined(TagDictionary.read, dictionary, encoding=encoding, language=language),
        word_tags=read_joined(read_word_tags, word_tags, encoding=encoding),
        universal=universal,
        evidence=evidence,
        typology=stated,
        teachers=teachers,
        encoder=encoder,
        segmenter=segmenter,
        treebanks=corrected,
        language=language,
        n_threads=n_threads,
    )


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def listed(value: Any) -> list[Any]:
    """One thing, several or None, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def opened(value: Item | PathLike, reader: Callable[..., Item], **options: Any) -> Item:
    return reader(value, **options) if isinstance(value, str | os.PathLike) else value


def _pairs(given: Any) -> list[Any]:
    """Two paths or corpora are the sides of one pair."""
    items = listed(given)
    if len(items) == 2 and all(is_path(item) or isinstance(item, Corpus) for item in items):
        return [tuple(items)]
    return items


def _align_documents(sides: Any, source: Model, **reading: Any) -> Parallel:
    if not isinstance(sides, list | tuple) or len(sides) != 2:
        raise InputError("give `documents` as a pair: the source's files, and their translations")
    bitext = align_sentences(*sides, source_language=getattr(source, "language", None), **reading)
    name = " and ".join(map(os.fspath, sides)) if all(map(is_path, sides)) else "the documents"
    return Parallel(bitext, name, source, None)


def _source_models(
    given: Any, n_bitexts: int, n_threads: int | None
) -> tuple[list[Model], UniversalParser | None, EvidenceModel]:
    """The model for each bitext's source side, the universal parser, and the evidence model."""
    names = listed(given)
    if all(name == "multilingual" for name in names):
        names.append("universal")
    models = [opened(model, load, n_threads=n_threads) for model in names]
    universal = [model for model in models if isinstance(model, UniversalParser)]
    evidence = [model for model in models if isinstance(model, EvidenceModel)]
    others = [model for model in models if not isinstance(model, UniversalParser | EvidenceModel)]
    if len(universal) > 1 or len(evidence) > 1 or len(others) not in (0, 1, n_bitexts):
        raise InputError("give `source` one model for all bitexts or one for each, and at most one of each other kind")
    if n_bitexts and not others:
        others = [load("en", n_threads=n_threads)]
    return (
        others * n_bitexts if len(others) == 1 else others,
        next(iter(universal), None),
        evidence[0] if evidence else cast(EvidenceModel, load("evidence")),
    )


def _read_parallel(given: GivenBitext, links: Links | PathLike | None, source: Model, **reading: Any) -> Parallel:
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
