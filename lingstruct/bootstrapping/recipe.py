"""From translations, a word list or both to a pipeline for a new language."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from lingstruct.alignment.aligner import MAX_WORDS, Aligner
from lingstruct.arrays import shards_of
from lingstruct.bootstrapping import inputs
from lingstruct.bootstrapping.inputs import GivenBitext, Parallel, is_path, listed, opened
from lingstruct.bootstrapping.students import train_entities, train_parser, train_tagger
from lingstruct.bootstrapping.tag_evidence import SURE_LINK
from lingstruct.clustering.bigrams import Bigrams
from lingstruct.clustering.classes import cluster
from lingstruct.corpus import Bitext, Corpus, Links
from lingstruct.errors import InputError
from lingstruct.formats import read
from lingstruct.models.model import Model, origins
from lingstruct.pipeline.pipeline import Pipeline
from lingstruct.resources import Clusters, Contractions, TagDictionary
from lingstruct.resources.dictionary import tag_counts
from lingstruct.runtime import progress
from lingstruct.runtime.atomic import PathLike
from lingstruct.transfer.projection import Projection
from lingstruct.transfer.word_order import with_upos

Texts: TypeAlias = Corpus | PathLike | Sequence[Corpus | PathLike] | None

_LEAST_POSTERIOR = 0.1
_WORDS_AT_ONCE = 100_000
_WORDS_PER_CLASS, _CLASSES = 16, (16, 256)
_REVIEWED_WORDS = 5000


def bootstrap(
    bitext: GivenBitext | Sequence[GivenBitext] | None = None,
    *,
    dictionary: TagDictionary | PathLike | None = None,
    text: Texts = None,
    annotated: Texts = None,
    links: Links | PathLike | Sequence[Links | PathLike] | None = None,
    source: Model | PathLike | Sequence[Model | PathLike] | None = None,
    contractions: Contractions | PathLike | None = None,
    language: str | None = None,
    tokenized: bool = False,
    encoding: str | None = None,
    n_threads: int | None = None,
) -> Pipeline:
    """A tagger, a parser and an entity recognizer for a new language. Its `notes["report"]` says what was used.

    Each input is an object or a path, and all but `dictionary` and `contractions` may be lists.

    Args:
        bitext: source sentences and their translations: a Bitext, or a pair of paths. Without one, a dictionary
            and `text` are needed, and no entities are learnt.
        text: more text in the new language. Only its words are read.
        annotated: sentences with some or all of their tags, heads and relations.
        links: for each bitext, the links of another aligner.
        source: a model for the source side of all bitexts or one for each, by default `en`; and a universal
            parser. Naming any source leaves the built-in `universal` out, unless it is named too.
        contractions: tokens to divide into words. Those of `annotated` are added.
        language: the new language's code, as a hint for cutting raw text.
        tokenized: split raw text at whitespace only.
    """
    bitexts = listed(bitext)
    if len(bitexts) == 2 and all(map(is_path, bitexts)):
        bitexts = [tuple(bitexts)]
    if not bitexts and not (listed(text) and (dictionary is not None or listed(annotated))):
        raise InputError("give --bitext, or else --text with --dictionary or --annotated")
    if len(listed(links)) not in (0, len(bitexts)):
        raise InputError("give --links once for each --bitext, or not at all")
    reading: dict[str, Any] = {"encoding": encoding, "tokenized": tokenized}
    with progress.task("Reading"):
        sources, universal = inputs.source_models(source, len(bitexts), n_threads)
        parallels = [
            inputs.read_parallel(*given, target_language=language, **reading)
            for given in zip(bitexts, listed(links) or [None] * len(bitexts), sources, strict=True)
        ]
        texts = [opened(item, read, language=language, **reading) for item in listed(text)]
        corrected = inputs.read_annotated(annotated, encoding)
        entries = (
            None if dictionary is None else opened(dictionary, TagDictionary.read, encoding=encoding, language=language)
        )
        table = Contractions({})
        for corpus in corrected:
            table |= Contractions.learn(corpus)
        if contractions is not None:
            table |= opened(contractions, Contractions.read, encoding=encoding)
    for parallel in parallels:
        inputs.check_alignment(parallel.name, parallel.bitext)
    if table:
        parallels = [inputs.with_contractions(parallel, table) for parallel in parallels]
        texts = list(map(table.split, texts))
    texts = [Corpus.from_forms(corpus.forms, corpus.offsets).replace(origins=corpus.origins) for corpus in texts]
    known = Corpus.concatenate([corpus.replace(source=None) for corpus in corrected]) if corrected else None

    projection = _project(parallels, n_threads) if parallels else None
    evidence = projection or Corpus.concatenate(texts)
    words = evidence.target if isinstance(evidence, Projection) else evidence
    if entries:
        inputs.check_coverage(entries, words)
    clusters = _clusters([words, *texts] if projection else texts, n_threads)
    tagger = train_tagger(evidence, entries, known, clusters, n_threads)
    parser = train_parser(evidence, tagger, universal, known, n_threads)
    entities = None
    if projection and projection.source.entities.known().any():
        entities = train_entities(projection, texts, clusters, n_threads)

    notes = _notes(parallels, projection, words, entries)
    pipeline = Pipeline(
        tagger=tagger, parser=parser, entities=entities, contractions=table or None, language=language, notes=notes
    )
    teachers = [*sources, *([universal] if universal else [])]
    read_texts = [*(parallel.bitext.source for parallel in parallels), *texts]
    records = [record for corpus in read_texts for record in origins(corpus)]
    pipeline.record([*records, *(record for teacher in teachers for record in teacher.trained_on_)], add=True)
    return pipeline


def _project(parallels: list[Parallel], n_threads: int | None) -> Projection:
    """Bitexts with one source model are in one language, so they are aligned together."""
    parts = []
    for source in dict.fromkeys(parallel.source for parallel in parallels):
        group = [parallel for parallel in parallels if parallel.source is source]
        if group[0].links is None:
            whole = Bitext.concatenate([parallel.bitext for parallel in group])
            found = Aligner(n_threads=n_threads).fit_align(whole, _LEAST_POSTERIOR)
        first, kept = 0, []
        for parallel in group:
            bitext = parallel.bitext
            links = parallel.links or found.select(first + np.arange(len(bitext)))
            usable = np.flatnonzero(Aligner.alignable(bitext))
            kept.append((bitext.select(usable), links.select(usable)))
            first += len(bitext)
        with progress.task("Annotating the source text", sum(it.source.n_words for it, _ in kept)) as advance:
            parts += [(Bitext(_annotated(it.source, source, advance), it.target), links) for it, links in kept if it]
    if not any((links.posterior > SURE_LINK).any() for _, links in parts):
        raise InputError("no words could be linked; give more pairs, each sentence on the line of its translation")
    return Projection.of(parts)


def _annotated(sentences: Corpus, model: Model, advance: Callable[[float], None]) -> Corpus:
    plain, pieces = Corpus.from_forms(sentences.forms, sentences.offsets), []
    for shard in shards_of(plain.lengths, _WORDS_AT_ONCE):
        piece = plain.select(shard)
        pieces.append(model.annotate(piece.replace(forms=piece.forms.compact())))
        advance(pieces[-1].n_words)
    return with_upos(Corpus.concatenate(pieces), "the source model's output")


def _clusters(texts: list[Corpus], n_threads: int | None) -> Clusters | None:
    bigrams = Bigrams.of(texts, n_threads)
    n_classes = min(int(np.count_nonzero(bigrams.frequencies >= 2)) // _WORDS_PER_CLASS, _CLASSES[1])
    return cluster(bigrams, n_classes=n_classes, min_count=2, n_threads=n_threads) if n_classes >= _CLASSES[0] else None


def _notes(
    parallels: list[Parallel], projection: Projection | None, words: Corpus, dictionary: TagDictionary | None
) -> dict[str, Any]:
    """The report, and the tags projected onto the frequent words, which `lingstruct review` reads."""
    report: dict[str, float] = {"words": words.n_words}
    if dictionary:
        report["dictionary_coverage"] = round(dictionary.coverage(words), 4)
    if projection is None:
        return {"report": report}
    lengths = np.hstack([[parallel.bitext.source.lengths, parallel.bitext.target.lengths] for parallel in parallels])
    empty = ~lengths.all(axis=0)
    tags = projection.tags(SURE_LINK)
    report |= {
        "pairs": lengths.shape[1],
        "pairs_used": len(projection.source),
        "pairs_empty": int(empty.sum()),
        "pairs_too_long": int(((lengths > MAX_WORDS).any(axis=0) & ~empty).sum()),
        "projected": round(float(tags.known().mean()), 4),
    }
    counts = tag_counts(words.normalized.map(str.lower), tags)
    frequent = sorted(counts, key=lambda word: -sum(counts[word].values()))[:_REVIEWED_WORDS]
    return {"report": report, "projected_tags": {word: counts[word] for word in frequent}}
