"""Users' text in a terminal."""

import json
import re
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from lingstruct.errors import printable as printable


def json_text(value: object) -> str:
    """Indented JSON in which letters stay readable and control characters are escaped."""
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return re.sub(r"[^\n -~]", lambda match: match[0] if printable(match[0]) == match[0] else _escaped(match[0]), text)


def _escaped(character: str) -> str:
    return f"\\u{ord(character):04x}"


def aligned(rows: Sequence[Sequence[object]], widest: int = 40) -> Iterator[str]:
    """The lines of a table. A cell of more than `widest` does not widen its column."""
    lines = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [min(max(map(cell_len, column)), widest) for column in zip(*lines, strict=True)]
    for line in lines:
        yield "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)
        ).rstrip()
