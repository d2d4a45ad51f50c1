"""CoNLL-U, as specified at universaldependencies.org/format.html, with CoNLL-U Plus and CoNLL-X."""

from lingstruct.formats.conllu.fields import fits
from lingstruct.formats.conllu.reader import multiword_tokens, pieces
from lingstruct.formats.conllu.writer import compose, join, rewrite
from lingstruct.formats.format import Format

FORMAT = Format(
    "conllu",
    pieces,
    suffixes=(".conllu", ".conllup", ".cupt", ".conllx"),
    fits=fits,
    rewrite=rewrite,
    compose=compose,
    join=join,
)

__all__ = ["FORMAT", "multiword_tokens"]
