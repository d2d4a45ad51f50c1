"""From files or folders of documents and their translations to a bitext."""

import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from lingstruct.corpus import Bitext, Corpus
from lingstruct.corpus.bitext import parse_side
from lingstruct.errors import InputError, InputWarning
from lingstruct.formats import read
from lingstruct.formats.captions import sentence_texts
from lingstruct.runtime import progress
from lingstruct.runtime.atomic import PathLike

Documents: TypeAlias = Corpus | PathLike | Sequence[Corpus | PathLike]

_LEAST_PAIRED = 0.7  # of the shorter side's sentences; translations reach 0.9, and unrelated texts about half
_SHOWN = 5


@dataclass(frozen=True)
class _Document:
    name: str
    corpus: Corpus


def align_sentences(
    source: Documents,
    target: Documents,
    *,
    format: str | None = None,
    encoding: str | None = None,
    tokenized: bool = False,
    source_language: str | None = "en",
    target_language: str | None = None,
    n_threads: int | None = None,
) -> Bitext:
    """The sentences that translate each other, in the source's order. Omitted and doubtful ones are left out.

    A side of a pair may join up to three sentences. Documents are matched by their content.

    Args:
        source, target: a file, a folder of files, a Corpus, or a list of these.
        format, encoding, tokenized: as in `read`.
        source_language, target_language: hints for cutting raw text.
        n_threads: all cores by default. The result is the same for any number.
    """
    from lingstruct.alignment.sentences.pairing import pair_sentences  # it needs SciPy, which is slow to import

    reading: dict[str, Any] = {"format": format, "encoding": encoding, "tokenized": tokenized}
    sides = _read(source, language=source_language, **reading), _read(target, language=target_language, **reading)
    corpora = [[document.corpus for document in side] for side in sides]
    pairing = pair_sentences(corpora[0], corpora[1], n_threads)
    if not len(pairing.starts):
        raise InputError("no sentences could be paired; check that the documents translate each other")

    halves = []
    for number, (side, language) in enumerate(zip(corpora, (source_language, target_language), strict=True)):
        sentences = [text for corpus in side for text in sentence_texts(corpus)]
        runs = zip(pairing.starts[:, number].tolist(), pairing.ends[:, number].tolist(), strict=True)
        lines = "".join(" ".join(sentences[start:end]) + "\n" for start, end in runs)
        half = parse_side(lines, language, tokenized)
        halves.append(half.replace(origins=tuple(it for corpus in side for it in corpus.origins), source=half.source))

    used, totals = (pairing.ends - pairing.starts).sum(axis=0), [sum(map(len, side)) for side in corpora]
    progress.note(
        f"Found {len(pairing.starts):,} pairs, with {used[0]:,} of {totals[0]:,} source sentences and "
        f"{used[1]:,} of {totals[1]:,} target sentences."
    )
    for number, documents in enumerate(sides):
        _warn_of_unmatched(documents, {pair[number] for pair in pairing.documents})
    if (used / totals).max() < _LEAST_PAIRED:
        message = "few sentences could be paired; check that the documents translate each other, in the same order"
        warnings.warn(message, InputWarning, stacklevel=2)
    return Bitext(*halves)


def _read(given: Documents, **reading: Any) -> list[_Document]:
    documents = []
    for number, item in enumerate([given] if isinstance(given, Corpus | str | os.PathLike) else given):
        if isinstance(item, Corpus):
            documents.append(_Document(f"document {number}", item))
        else:
            documents += [_Document(os.fspath(path), read(path, **reading)) for path in _files(item)]
    documents = [_Document(it.name, it.corpus.select(it.corpus.lengths.nonzero()[0])) for it in documents]
    if not any(len(document.corpus) for document in documents):
        name = given if isinstance(given, str | os.PathLike) else None
        raise InputError("there is no text to align; give a file of prose, or a folder of such files", name)
    return [document for document in documents if len(document.corpus)]


def _files(path: PathLike) -> list[PathLike]:
    """All but the hidden files below a folder, with 2 before 10."""
    if not Path(path).is_dir():
        return [path]
    files = (file for file in Path(path).rglob("*") if file.is_file())
    visible = [file for file in files if not any(part.startswith(".") for part in file.relative_to(path).parts)]
    return [*sorted(visible, key=lambda file: re.sub("[0-9]+", lambda digits: digits[0].zfill(12), str(file)))]


def _warn_of_unmatched(documents: list[_Document], matched: set[int]) -> None:
    if names := [document.name for number, document in enumerate(documents) if number not in matched]:
        more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
        warnings.warn(f"found no translation of {', '.join(names[:_SHOWN])}{more}", InputWarning, stacklevel=3)
