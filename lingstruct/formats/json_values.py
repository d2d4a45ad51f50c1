"""JSON records, one at a time: from JSON Lines, from one array, or spread over lines in any way."""

import json
import re
from collections.abc import Iterator
from typing import Any

from lingstruct.errors import InputError
from lingstruct.formats.input_file import InputFile
from lingstruct.runtime.files import MAX_LINE_LENGTH

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

_RECORDS = re.compile(r'\s*(?:\[\s*)?(?:\{\s*(?:"(?:[^"\\\n]|\\.)*+"\s*:|\})|\[\s*"(?:[^"\\\n]|\\.)*+"\s*,\s*\{)')
_ARRAY = re.compile(r"\s*\[(?=\s*[\[{\]])")  # not ["a text", {...}], which is a record
_GAP = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(strict=False)


def is_json(file: InputFile) -> bool:
    """Whether the file begins as JSON records do."""
    return bool(_RECORDS.match("\n".join(file.head[:50])))


def is_json_array(file: InputFile) -> bool:
    return bool(_ARRAY.match("\n".join(file.head)))


def json_values(file: InputFile) -> Iterator[tuple[int, Any]]:
    """Each record with the line on which it starts. An array is read as lazily as JSON Lines are."""
    blocks = map(bytes.decode, file.utf8())
    text, start, line, in_array = "", 0, 1, False

    def read_on() -> bool:
        """Drops what was read, and at least doubles the rest, so that a long record is parsed only a few times."""
        nonlocal text, start
        held = [text[start:]]
        size = len(held[0])
        while size <= 2 * len(held[0]) and (block := next(blocks, "")):
            held.append(block)
            size += len(block)
        text, start = "".join(held), 0
        return len(held) > 1

    def advance(end: int) -> None:
        nonlocal start, line
        start, line = end, line + text.count("\n", start, end)

    while True:
        advance(_GAP.match(text, start).end())  # type: ignore[union-attr]
        if start == len(text):
            if read_on():
                continue
            if in_array:
                raise InputError("the JSON array is never closed; get a whole copy", file.name, line - 1)
            return
        if text[start] == "]" if in_array else _ARRAY.match(text, start):
            in_array = not in_array
            advance(start + 1)
            continue
        if text[start] not in "{[":
            raise _not_json("a record begins with {", file.name, line)
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            is_cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
            fault = line + text.count("\n", start, min(error.pos, len(text) - 1))
            if is_cut and len(text) - start <= MAX_LINE_LENGTH and read_on():
                continue
            cause = error.msg.removesuffix(" at") + ("" if fault == line else f" on line {fault}")
            raise _not_json(cause, file.name, line) from None
        except (ValueError, RecursionError):
            raise _not_json("too large a value", file.name, line) from None
        yield line, value
        advance(end)


def json_line(value: Any) -> bytes:
    """Half an emoji cannot be encoded, but its escape is JSON again."""
    return (json.dumps(value, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def _not_json(cause: str, name: str, line: int) -> InputError:
    remedy = "correct the record, or name another format with `format`"
    return InputError(f"this is not JSON ({cause}); {remedy}", name, line)
