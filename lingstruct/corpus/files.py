"""Text in and out of plain or compressed files. `-` is standard input or output."""

import codecs
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from xopen import xopen

from lingstruct.atomic import PathLike, replacing
from lingstruct.errors import InputError

BLOCK_BYTES = 1 << 21
MAX_LINE_LENGTH = 1 << 27
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


def name_of(path: PathLike) -> str:
    """What messages call the file."""
    return "standard input" if path == "-" else os.fspath(path)


def suffix_of(path: PathLike) -> str:
    """The suffix that tells the format, in lower case."""
    name = Path(os.fspath(path).lower())
    return (name.with_suffix("") if name.suffix in COMPRESSION_SUFFIXES else name).suffix


def read_lines(path: PathLike, encoding: str | None = None) -> Iterator[str]:
    """The lines of a file without their ends. U+2028, form feeds and the like do not end a line."""
    for block in read_blocks(path, encoding):
        yield from block[:-1].split("\n")


def read_blocks(path: PathLike, encoding: str | None = None) -> Iterator[str]:
    """The text in blocks of whole lines, each line ending in LF, without byte-order marks."""
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; give --encoding a name such as cp1252") from None
    decoder = codecs.getincrementaldecoder(encoding or "utf-8")()
    line, rest = 1, ""
    for data in _read_bytes(path):
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].decode(encoding or "utf-8", "replace").count("\n")
            raise _wrong_encoding(encoding, path, line) from None
        if "\0" in text:  # what UTF-16 without a byte-order mark looks like
            raise _wrong_encoding(encoding, path, line + text.count("\n", 0, text.index("\0")))
        if line == 1 and not data and "\n" not in text:
            rest = rest.replace("\r", "\n")  # only a file with no LF at all ends its lines in CR
        block, newline, tail = text.rpartition("\n")
        if newline:
            block, rest = f"{rest}{block}\n", ""
            yield _cleaned(block)
            line += block.count("\n")
        rest += tail
        if len(rest) > MAX_LINE_LENGTH:
            raise InputError(f"over {MAX_LINE_LENGTH:,} characters long; split the line", name_of(path), line)
    if rest.lstrip("\ufeff"):
        yield _cleaned(rest.removesuffix("\n") + "\n")


def _read_bytes(path: PathLike) -> Iterator[bytes]:
    """The decompressed bytes in blocks, and then an empty block."""
    with ExitStack() as stack:
        raw = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
        try:
            file = xopen(raw, "rb", threads=0)
            while data := file.read(BLOCK_BYTES):
                yield data
        except MemoryError:
            raise
        except Exception as error:  # each decompressor has exception classes of its own
            if isinstance(error, OSError) and error.errno:
                raise
            message = f"cannot be decompressed ({error}); get a whole copy, or correct its suffix"
            raise InputError(message, name_of(path)) from error
    yield b""


def _cleaned(block: str) -> str:
    if "\r" in block:
        block = block.replace("\r\n", "\n").replace("\r\n", "\n")  # twice, as some programs write CR CR LF
    # Files joined by `cat` keep their marks.
    return block.lstrip("\ufeff").replace("\n\ufeff", "\n") if "\ufeff" in block else block


def _wrong_encoding(encoding: str | None, path: PathLike, line: int) -> InputError:
    remedy = "name the file's encoding with --encoding, such as cp1252 or utf-16"
    return InputError(f"this is not {encoding or 'UTF-8'} text; {remedy}", name_of(path), line)


@contextmanager
def writing(path: PathLike) -> Iterator[Callable[[bytes], object]]:
    """Yields a function that writes bytes. A file is compressed by its suffix and replaced atomically."""
    if path == "-":
        sys.stdout.flush()
        if hasattr(sys.stdout, "buffer"):
            yield sys.stdout.buffer.write
        else:  # a notebook
            yield lambda data: sys.stdout.write(data.decode())
        sys.stdout.flush()
    else:
        with replacing(path) as draft, xopen(draft, "wb", threads=0) as file:
            yield file.write
