"""Reads a bitext from parallel text in any of its published forms."""

from collections.abc import Iterable, Iterator
from itertools import islice

from lingstruct.corpus.bitext import Bitext, parse_side
from lingstruct.formats.corpus_files import with_origin
from lingstruct.formats.parallel.reader import read_pairs
from lingstruct.formats.parallel.sides import Pair, Sides
from lingstruct.runtime.paths import PathLike

_PAIRS_AT_ONCE = 40_000


def read_bitext(
    source_path: PathLike,
    target_path: PathLike | None = None,
    *,
    encoding: str | None = None,
    tokenized: bool = False,
    source_language: str | None = "en",
    target_language: str | None = None,
) -> Bitext:
    """Reads sentences and their translations.

    Args:
        source_path: with `target_path`, a file with a sentence on each line, or Scripture: USFM or XML in a file, a
            folder or a zip archive. Alone, a file with both sides: lines with `|||`, TSV, CSV, a workbook, JSON
            records, TMX, XLIFF or a zip archive from OPUS.
        target_path: the translations, in the same form.
        encoding: UTF-8 by default.
        tokenized: split at whitespace only.
        source_language: a hint for cutting words, and the side to take from a file that names its languages.
            None is English if the file has that, and else its first language.
        target_language: likewise; needed only where the file has more than two. It may be the name of a column.
    """
    source, target = _joined(read_pairs(source_path, target_path, encoding, Sides(source_language, target_language)))
    return Bitext(
        with_origin(parse_side(source, source_language, tokenized), source_path, source.encode()),
        with_origin(parse_side(target, target_language, tokenized), target_path or source_path, target.encode()),
    )


def stream_bitext(
    source_path: PathLike,
    target_path: PathLike | None = None,
    *,
    encoding: str | None = None,
    tokenized: bool = False,
    source_language: str | None = None,
    target_language: str | None = None,
) -> Iterator[Bitext]:
    """Like `read_bitext`, a part at a time. Scripture is held whole, since its books may come in any order."""
    pairs = read_pairs(source_path, target_path, encoding, Sides(source_language, target_language))
    while all(texts := _joined(islice(pairs, _PAIRS_AT_ONCE))):
        source = parse_side(texts[0], source_language or "en", tokenized)
        yield Bitext(source, parse_side(texts[1], target_language, tokenized))


def _joined(pairs: Iterable[Pair]) -> list[str]:
    pairs = [*pairs, ("", "")]
    return ["\n".join([pair[side] for pair in pairs]) for side in (0, 1)]
