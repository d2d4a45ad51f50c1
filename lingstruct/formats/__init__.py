"""The file formats, one module each."""

from lingstruct.formats.registry import read, read_stream, write

__all__ = ["read", "read_stream", "write"]
