"""Writes column files."""

import warnings

import numpy as np

from lingstruct.corpus.column import Column
from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.slices import interleave, splice
from lingstruct.errors import InputError, InputWarning
from lingstruct.formats.columns.layout import Layout
from lingstruct.formats.entity_tags import Spelling
from lingstruct.formats.format import Written
from lingstruct.formats.table import parse_labels, writable


def rewrite(corpus: Corpus) -> Written:
    """The file that the corpus was read from, with its tag column filled in, or added."""
    source = corpus.source
    assert source
    layout: Layout = source.layout
    cells = source.joined(corpus.lengths)
    layers = [name for name in ("entities", "upos") if name in source.replaced and layout.holds in (name, None)]
    if not layers or not corpus.n_words:
        if source.replaced and corpus.n_words:
            message = "the column file has no place for what was predicted; write it to a .conllu file instead"
            warnings.warn(message, InputWarning, stacklevel=2)
        return Written(cells.text)
    if layers[0] == "entities":
        tags = (layout.spelling or Spelling()).written(corpus.entities, corpus.offsets)
    else:
        tags = corpus.upos
    if not layout.surely_tags and set(tags.names()).isdisjoint(parse_labels(cells.column()).names()):
        message = f"line {source.notes[0]}: {cells[0]!r:.40} and the rest of its column are no tags like the new ones"
        remedy = "write to a .conllu file, or to overwrite the column name it with `tag_column`; see also `format`"
        raise InputError(f"{message}; {remedy}")
    strings = writable(tags.strings(), "tag")
    if not layout.tabbed:
        strings = strings.map(lambda tag: tag.replace(" ", "_"))
    if layout.tag is None:
        strings = strings.map(lambda tag: ("\t" if layout.tabbed else " ") + tag)
    return Written(splice([(cells, strings)]))


def compose(corpus: Corpus) -> Written:
    """Two columns: the words, and their entity tags or, if none is known, their parts of speech."""
    tags = corpus.entities if corpus.has("entities") else corpus.upos
    last = np.isin(np.arange(1, corpus.n_words + 1), corpus.offsets).astype(np.int32)
    ends = Column(last, ["\n", "\n\n"])
    return Written(interleave([writable(corpus.forms, "word"), "\t", writable(tags.strings(), "tag"), ends]))
