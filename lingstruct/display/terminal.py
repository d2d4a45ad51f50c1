"""Users' text in a terminal."""

from collections.abc import Iterator, Sequence

import regex
from rich.cells import cell_len

# Joiners are needed by many scripts; these others could move the cursor or reorder the line.
_CONTROL = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def aligned(rows: Sequence[Sequence[object]], widest: int = 40) -> Iterator[str]:
    """The lines of a table. A cell of more than `widest` does not widen its column."""
    lines = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [min(max(map(cell_len, column)), widest) for column in zip(*lines, strict=True)]
    for line in lines:
        yield "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)
        ).rstrip()
