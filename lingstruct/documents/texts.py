"""Takes texts as applications hold them, and annotates them in batches."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, cast

from lingstruct.corpus import Corpus
from lingstruct.documents.batch import SEPARATOR, Batch
from lingstruct.documents.document import Document
from lingstruct.errors import InputError
from lingstruct.runtime.threads import map_shards

_BATCH_SIZE = 1 << 18  # characters


def documents(
    texts: Iterable[str], annotate: Callable[[list[str]], Batch], n_threads: int | None
) -> Iterator[Document]:
    for batch in map_shards(annotate, _batches(_checked(texts)), n_threads):
        yield from (Document(batch, number) for number in range(len(batch.texts)))


def _checked(texts: Any) -> Iterator[str]:
    is_table = isinstance(texts, Mapping) or hasattr(texts, "columns")
    if is_table or isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        remedy = "call annotate with it" if isinstance(texts, Corpus) else "give a string, or a list or column of them"
        raise TypeError(
            f"cannot take {'one string' if isinstance(texts, str) else f'a {type(texts).__name__}'} for texts; {remedy}"
        )
    has_labels = hasattr(texts, "iloc")  # a column of pandas
    for row, text in cast(Any, texts).items() if has_labels else enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"row {row!r} holds {text!r:.40}, not a string; drop it, or fill it with an empty string")
        yield text


def _batches(texts: Iterator[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text) + len(SEPARATOR)
        if size >= _BATCH_SIZE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
