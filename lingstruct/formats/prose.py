"""The formats `text` and `lines`: what counts as prose, and the marks that published corpora put among it."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise

from lingstruct.corpus import raw
from lingstruct.errors import InputError
from lingstruct.formats.format import Format, Piece, Reading
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.markup import markup_in

RANGE = "<range>"  # eBible's line for a verse that is joined to the one before

_NOT_PROSE_SUFFIXES = (".tsv", ".tab", ".conll")
_NUMBERED = re.compile(r" *(\d{1,12})\t([^\t]*\S)\s*")
_LINE_NUMBER = re.compile(r"^ *\d+\t", re.MULTILINE)
# Lines that are a mark of eBible, WikiExtractor or Europarl.
_MARK = re.compile(r"^(?:<range>|<doc [^\n]*>|</doc>|<P>|<(?:CHAPTER|SPEAKER) ID=[^\n]*>)[ \t]*$", re.MULTILINE)
_MOSES = {"amp": "&", "#124": "|", "lt": "<", "gt": ">", "apos": "'", "quot": '"', "#91": "[", "#93": "]"}
_MOSES_ESCAPE = re.compile(f"&({'|'.join(_MOSES)});")
_SURELY_MOSES = re.compile(r"&apos;|(?<!\S)&quot;(?!\S)")


def unescaped(text: str) -> str:
    """Undoes the escapes of Moses' tokenizer. The words between spaces stay as many."""
    return _MOSES_ESCAPE.sub(lambda escape: _MOSES[escape[1]], text).replace(" @-@ ", " - ")


def has_line_numbers(file: InputFile) -> bool:
    """Whether each line is a number, a tab and a sentence, as in the Leipzig corpora."""
    lines = [_NUMBERED.fullmatch(line) for _, line in file.filled_head()]
    matches = [match for match in lines if match]
    if not matches or len(matches) < 0.95 * len(lines) or any(a[1] == b[1] for a, b in pairwise(matches)):
        return False
    return 2 * sum(bool(re.search(r"\s|\w\w.*[.!?。！？।။។።]$|.{25}", match[2])) for match in matches) > len(matches)


def without_line_numbers(text: str) -> str:
    return _LINE_NUMBER.sub("", text)


def is_mark(line: str) -> bool:
    return line.startswith("<") and bool(_MARK.match(line))


def why_not_prose(file: InputFile, inline_tags: bool = False) -> InputError | None:
    """`inline_tags` lets those pass that web forms leave in a text, such as `<br>`."""
    lines = [(number, line) for number, line in file.filled_head() if not is_mark(line)]
    if markup := markup_in(lines, file.suffix, inline_tags):
        message = f"this is {markup.name}, not plain text; {markup.remedy}"
        return InputError(f'{message}, or give `format="text"` to take the markup for words', file.name, markup.line)
    if not lines or has_line_numbers(file):
        return None
    divided = [(number, line) for number, line in lines if "\t" in line.strip() or " ||| " in line]
    if file.suffix in _NOT_PROSE_SUFFIXES or 2 * len(divided) > len(lines):
        number, line = (divided or lines)[0]
        message = f"{line[:40]!r} is neither plain text nor plainly a word and its tags"
        remedy = "save the text alone, or name the format with `format` and any column of tags with `tag_column`"
        return InputError(f"{message}; {remedy}", file.name, number)
    return None


def _pieces(file: InputFile, reading: Reading, by_line: bool) -> Iterator[Piece]:
    numbered, escaped = has_line_numbers(file), any(map(_SURELY_MOSES.search, file.head))

    def cleaned(block: bytes) -> str:
        prose = without_line_numbers(block.decode()) if numbered else block.decode()
        prose = _MARK.sub("", prose) if b"\n<" in block or block.startswith(b"<") else prose
        return unescaped(prose) if escaped else prose

    blocks = map(cleaned, file.utf8())
    if by_line or numbered:
        for block in chain([next(blocks, "")], blocks):
            yield partial(raw.parse_lines, block, **reading.cutting)
    else:
        for block, opens in raw.whole_sentences(blocks, reading.language, reading.segmenter):
            yield partial(raw.parse_text, block, opens=opens, **reading.cutting)


TEXT = Format("text", partial(_pieces, by_line=False), fits=lambda file, _: why_not_prose(file) is None)
LINES = Format("lines", partial(_pieces, by_line=True))
