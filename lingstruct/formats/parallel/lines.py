"""Line-parallel text: a file for each language, or one file with `|||` between the sides."""

from collections.abc import Iterator
from itertools import chain, zip_longest

from lingstruct.errors import InputError
from lingstruct.formats import prose
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.markup import markup_in
from lingstruct.formats.parallel.sides import Pair, Pairs
from lingstruct.runtime import progress

_EBIBLE_LINES = 41_899  # one for each verse of its list


def line_pairs(source: InputFile, target: InputFile) -> Pairs:
    """Blank lines at the end of the longer file are no mismatch."""
    counts, mismatch = [0, 0], False
    for first, second in zip_longest(_sentences(source), _sentences(target)):
        counts = [counts[0] + (first is not None), counts[1] + (second is not None)]
        if first is not None and second is not None:
            yield first, second
        else:
            mismatch = mismatch or bool((first or second or "").strip())
    if mismatch:
        message = f"{source.name} has {counts[0]:,} lines but {target.name} has {counts[1]:,}"
        raise InputError(f"{message}; put each translation on the same line as its sentence")


def _sentences(file: InputFile) -> Iterator[str]:
    refuse_markup(file)
    return map(prose.without_line_numbers, file.lines()) if prose.has_line_numbers(file) else file.lines()


def refuse_markup(file: InputFile) -> None:
    lines = [(number, line) for number, line in file.filled_head() if not prose.is_mark(line)]
    if markup := markup_in(lines, file.suffix):
        raise InputError(f"this is {markup.name}, not a sentence on each line; {markup.remedy}", file.name, markup.line)


def is_barred(file: InputFile) -> bool:
    return any("|||" in line for _, line in file.filled_head()[:1])


def barred_pairs(file: InputFile) -> Pairs:
    for number, line in enumerate(file.lines(), 1):
        sides = line.split("|||") if line.strip() else ["", ""]
        if len(sides) < 2 or "".join(sides[2:]).strip():
            message = f"expected two sides with ||| between them, but found {len(sides)}"
            raise InputError(f"{message}; correct the line, or give one file for each language", file.name, number)
        yield sides[0], sides[1]


def with_ranges_joined(pairs: Pairs) -> Pairs:
    """eBible writes `<range>` for a verse whose text is on the line before, so the other side's must go there too.

    The line stays, as an empty pair. Other marks become empty sides.
    """
    held: list[Pair] = []  # a pair, and those that are joined to it
    n_lines = n_matched = n_ranges = 0
    for pair in chain(pairs, [None]):
        if pair and held and prose.RANGE in (pair[0].strip(), pair[1].strip()):
            held.append(pair)
            n_ranges += 1
            continue
        if held:
            source, target = map(_joined, zip(*held, strict=True))
            yield source, target
            yield from [("", "")] * (len(held) - 1)
            n_lines += len(held)
            n_matched += len(held) if source.strip() and target.strip() else 0
        held = [pair] if pair else []
    if n_ranges or n_lines == _EBIBLE_LINES:
        progress.note(f"Verses: {n_matched:,} matched, {n_ranges:,} of them joined to the one before")


def _joined(lines: tuple[str, ...]) -> str:
    return " ".join(line for line in lines if not prose.is_mark(line.strip()))
