"""Line-parallel text: a file for each language, or one file with both sides on each line."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest

from lingstruct.corpus.bitext import Bitext, parse_side
from lingstruct.errors import InputError
from lingstruct.formats.corpus_files import with_origin
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import name_of, read_lines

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
    """Reads two files with a sentence on each line, or one file with `|||` or a tab between the sides."""
    if target_path is None:
        target_path = source_path
        source, target = _joined(_split_sides(read_lines(source_path, encoding), name_of(source_path)))
    else:
        source, target = _joined(_paired(source_path, target_path, encoding))
    return Bitext(
        with_origin(parse_side(source, source_language, tokenized), source_path, source.encode()),
        with_origin(parse_side(target, target_language, tokenized), target_path, target.encode()),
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
        yield Bitext(parse_side(texts[0], "en", tokenized), parse_side(texts[1], None, tokenized))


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
