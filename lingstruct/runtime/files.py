"""Text in and out of plain or compressed files. `-` is standard input or output."""

import codecs
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, Literal

from lingstruct._ext.slices import count_lines
from lingstruct.errors import InputError, printable
from lingstruct.runtime.atomic import open_stream, replacing
from lingstruct.runtime.paths import PathLike, check_not_output, is_stream
from lingstruct.runtime.paths import same_file as same_file
from lingstruct.runtime.signatures import binary_kind

BLOCK_BYTES = 1 << 21
MAX_LINE_LENGTH = 1 << 27
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")

_MARKS = re.compile(b"\n(?:%s)+" % codecs.BOM_UTF8)  # files joined by `cat` keep theirs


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
    return map(bytes.decode, read_utf8(path, encoding))


def read_utf8(path: PathLike, encoding: str | None = None) -> Iterator[bytes]:
    """The blocks of `read_blocks`, in UTF-8."""
    return as_utf8(read_bytes(path), path, encoding)


def as_utf8(blocks: Iterator[bytes], path: PathLike, encoding: str | None = None) -> Iterator[bytes]:
    """What `read_utf8` makes of the blocks of `read_bytes`."""
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; give `encoding` a name such as cp1252") from None
    decoder = codecs.getincrementaldecoder(encoding or "utf-8")()
    line, rest, marked = 1, b"", False
    first = next(blocks)
    if kind := binary_kind(first):
        raise InputError(f"is {kind.name}, not text; {kind.remedy}", name_of(path))
    for data in chain([first], blocks):
        try:
            text = decoder.decode(data, final=not data)
            block = text.encode() if encoding else data
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].decode(encoding or "utf-8", "replace").count("\n")
            raise _wrong_encoding(encoding, path, line) from None
        if b"\0" in block:  # what UTF-16 without a byte-order mark looks like
            raise _wrong_encoding(encoding, path, line + block.count(b"\n", 0, block.index(b"\0")))
        marked = marked or "\ufeff" in text
        if line == 1 and not data and b"\n" not in block:
            rest = rest.replace(b"\r", b"\n")  # only a file with no LF at all ends its lines in CR
        if end := block.rfind(b"\n") + 1:
            whole, rest = b"".join([rest, memoryview(block)[:end]]), b""
            yield _cleaned(whole, marked)
            line += count_lines(whole)
        rest += block[end:]
        if len(rest) > MAX_LINE_LENGTH:
            raise InputError(f"over {MAX_LINE_LENGTH:,} bytes long; split the line", name_of(path), line)
    if rest.replace(codecs.BOM_UTF8, b""):
        yield _cleaned(rest.removesuffix(b"\n") + b"\n", marked)


def _xopen(file: Any, mode: Literal["rb", "wb"], format: str | None = None) -> BinaryIO:
    from xopen import xopen  # slow to import, and calling a model reads no text file

    return xopen(file, mode, threads=0, format=format)


def read_bytes(path: PathLike) -> Iterator[bytes]:
    """The decompressed bytes in blocks, and then an empty block."""
    check_not_output(path)
    with ExitStack() as stack:
        raw = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
        try:
            file = _xopen(raw, "rb")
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


def _cleaned(block: bytes, marked: bool) -> bytes:
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n")  # twice, as some programs write CR CR LF
    return _MARKS.sub(b"\n", b"\n" + block)[1:] if marked else block


def _wrong_encoding(encoding: str | None, path: PathLike, line: int) -> InputError:
    remedy = "name the file's encoding with `encoding`, such as cp1252 or utf-16"
    return InputError(f"this is not {encoding or 'UTF-8'} text; {remedy}", name_of(path), line)


@contextmanager
def writing(path: PathLike) -> Iterator[Callable[[bytes], object]]:
    """Yields a function that writes bytes. A file is compressed by its suffix and replaced atomically."""
    if path == "-" and not hasattr(sys.stdout, "buffer"):  # a notebook
        yield lambda data: sys.stdout.write(data.decode())
    elif not is_stream(path):
        with replacing(path) as draft, _xopen(draft, "wb") as file:
            yield file.write
    else:
        with open_stream(path) as stream:
            if stream.isatty():
                yield lambda data: stream.write(printable(data.decode(), keep="\t\n").encode())
            elif (suffix := Path(path).suffix.lower()) in COMPRESSION_SUFFIXES:
                with _xopen(stream, "wb", suffix[1:]) as file:
                    yield file.write
            else:
                yield stream.write


def is_rereadable(path: PathLike) -> bool:
    """Whether opening it again starts from its beginning, which for `-` and pipes it does not."""
    return not is_stream(path)
