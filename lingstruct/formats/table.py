"""What CoNLL-U and column files share: a word on each line, and a blank line after each sentence."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lingstruct._ext.slices import count_lines
from lingstruct.arrays import Bools, Ints
from lingstruct.corpus.column import Column, Labels
from lingstruct.corpus.slices import Slices
from lingstruct.errors import InputError

_BLANK_LINE = re.compile(r"\n[^\S\n]+(?=\n)")
_SENTENCE_END = re.compile(rb"\n[ \t]*\n")
_BLOCKS_IN_A_TABLE = 4  # a word takes a line, so one block has too few to be worth a look-up table


@dataclass(frozen=True)
class Table:
    """Whole sentences of a file. Blank lines are empty, and the last line is blank."""

    text: bytes
    name: str
    first_line: int

    @cached_property
    def lines(self) -> Slices:
        lines = Slices.lines(self.text)
        first = lines.first_bytes()
        if ((first <= ord(" ")) & (first != ord("\n")) | (first > 127)).any():
            return Slices.lines(_BLANK_LINE.sub("\n", "\n" + self.text.decode())[1:].encode())
        return lines

    @cached_property
    def blank(self) -> Bools:
        blank: Bools = self.lines.starts == self.lines.ends
        return blank

    def error(self, message: str, line: int | np.integer) -> InputError:
        return InputError(message, self.name, self.first_line + int(line))

    def sentences(self, words: Ints, breaks: Bools) -> tuple[Ints, Slices]:
        """The sentences' offsets and text, given the lines that are words and those that end a sentence.

        Comments go with the sentence that follows them, and so does any other line without a word.
        """
        offsets = np.append(np.flatnonzero(np.diff(np.cumsum(breaks)[words], prepend=-1)), len(words))
        break_lines, filled = np.flatnonzero(breaks), np.flatnonzero(~self.blank)
        after = break_lines[np.searchsorted(break_lines, words[offsets[1:] - 1])]
        after[-1:] = filled[-1:] + 1 if len(after) else 0
        first = filled[np.searchsorted(filled, np.append(0, after)[:-1])]
        starts = self.lines.starts
        return offsets, Slices(self.lines.text, starts[first], starts[after] + self.blank[after])


def tables(blocks: Iterable[bytes], name: str) -> Iterator[Table]:
    """Regroups blocks of lines so that no sentence is divided. There is always at least one table."""
    line, held = 1, list[bytes]()
    for block in blocks:
        if len(held) >= _BLOCKS_IN_A_TABLE and (gap := _SENTENCE_END.search(block)):
            table = Table(b"".join([*held, block[: gap.end()]]), name, line)
            yield table
            line, held, block = line + count_lines(table.text), [], block[gap.end() :]
        held.append(block)
    yield Table(b"".join([*held, b"\n"]), name, line)


def parse_labels(cells: Column[str]) -> Labels:
    """`_` or nothing is unknown, and `NOUN|VERB` is either."""
    sets = (frozenset(map(str.strip, cell.split("|"))) - {"_", ""} for cell in cells.values)
    return Labels.merged(cells.ids, sets)


def writable(cells: Column[str], what: str) -> Column[str]:
    """The cells, after checking that none would break the lines and columns of a file."""
    cells = cells.compact()
    if _breaks_a_line("".join(cells.values)) or not all(map(str.strip, cells.values)):
        cell = next(cell for cell in cells.values if not cell.strip() or _breaks_a_line(cell))
        raise InputError(f"cannot write the {what} {cell!r}: it is blank or holds a tab or line break")
    return cells


def _breaks_a_line(text: str) -> bool:
    return any(map(text.__contains__, "\t\n\r\0"))
