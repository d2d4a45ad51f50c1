"""Writes CoNLL-U: the file that was read with its changes, or a new one."""

import re
import warnings
from collections.abc import Iterator

import numpy as np

from lingstruct.arrays import Bools, Ints, any_per_piece, offsets_of, ranges
from lingstruct.corpus import raw
from lingstruct.corpus.column import Column
from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.layers import LAYERS
from lingstruct.corpus.slices import Slices, interleave, splice
from lingstruct.errors import InputError, InputWarning
from lingstruct.formats.conllu.fields import (
    CONLL_U,
    CONLL_X,
    PLUS_HEADER,
    Fields,
    edit_lines,
    head_fault,
    own_fields,
    parse_numbers,
    word_numbers,
)
from lingstruct.formats.conllu.misc import with_layers, without_token_entities
from lingstruct.formats.format import Written
from lingstruct.formats.table import writable

_SENT_ID = "# sent_id = "
_TEXT = "# text = "
_MARKS = ["", "# newpar\n", "# newdoc\n", "# newdoc\n# newpar\n"]
_SPACING = ["_", "SpaceAfter=No"]
_FROM_THE_TREE = ("DEPS", "PHEAD", "PDEPREL")
_EMPTY_NODE = rb"[0-9]+\.[0-9]+"


def rewrite(corpus: Corpus) -> Written:
    """The file that the corpus was read from, with the replaced layers filled in."""
    source = corpus.source
    assert source
    lines, fields = source.joined(corpus.lengths), source.layout
    if not source.replaced or not corpus.n_words:
        return Written(lines.text, layout=fields)
    homeless = sorted(
        name for name in source.replaced if LAYERS[name].field not in (None, *fields) and corpus.has(name)
    )
    if homeless:
        message = f"the file has no column for the predicted {' and '.join(homeless)}, so they are not written"
        warnings.warn(f"{message}; give it CoNLL-U's ten columns", InputWarning, stacklevel=2)
    old = dict(zip(fields, lines.cells(len(fields)), strict=True))
    new = {field: _cells(corpus, layer.name) for field, layer in own_fields(source.replaced, fields).items()}
    changed = _changed_trees(corpus, old, new)
    outdated = {field: old[field].column() for field in _FROM_THE_TREE if field in old and changed.any()}
    for field, cells in outdated.items():
        ids = np.where(np.repeat(changed, corpus.lengths), len(cells.values), cells.ids)
        new[field] = Column.merged(ids, [*cells.values, "_"])
    if "MISC" in old and any(LAYERS[name].field == "MISC" for name in source.replaced):
        new["MISC"] = with_layers(old["MISC"].column(), corpus, source.replaced)
    written = splice([(old[field], new[field]) for field in fields if field in new]) if new else lines.text
    if "MISC" in new and "entities" in source.replaced:
        written = without_token_entities(written, fields, new["MISC"])
    if "DEPS" in outdated and outdated["DEPS"].test(lambda cell: cell != "_").any():
        written = _without_empty_nodes_arcs(written, fields, changed)
    return Written(written, layout=fields)


def _changed_trees(corpus: Corpus, old: dict[str, Slices], new: dict[str, Column[str]]) -> Bools:
    """Whether each sentence's heads or relations differ from the file's."""
    changed = np.zeros(corpus.n_words, bool)
    if "HEAD" in new:
        changed |= parse_numbers(old["HEAD"]) != corpus.heads
    if "DEPREL" in new:
        both = Column.concatenate([old["DEPREL"].column(), new["DEPREL"]])
        changed |= both.ids[: corpus.n_words] != both.ids[corpus.n_words :]
    return any_per_piece(changed, corpus.offsets)


def _without_empty_nodes_arcs(written: bytes, fields: Fields, changed: Bools) -> bytes:
    """Empty nodes are part of the enhanced graph, so their DEPS goes with the words'."""
    is_changed, blocks = iter(changed.tolist()), written.split(b"\n\n")
    for place, block in enumerate(blocks):
        if re.search(rb"^[^#\n]", block, re.MULTILINE) and next(is_changed, False):
            blocks[place] = edit_lines(block, fields, _EMPTY_NODE, "DEPS", lambda _: "_")
    return b"\n\n".join(blocks)


def _cells(corpus: Corpus, name: str) -> Column[str]:
    if name != "heads":
        return writable(LAYERS[name].syntax.cells(corpus.layer(name)), "label")
    if fault := head_fault(corpus.heads, corpus.offsets):
        sentence = np.searchsorted(corpus.offsets, fault[0], "right")
        raise InputError(f"cannot write sentence {sentence}: the head {corpus.heads[fault[0]]} {fault[1]}")
    return Column(corpus.heads + 1, ["_", *map(str, range(corpus.heads.max(initial=0) + 1))])


def compose(corpus: Corpus) -> Written:
    """CoNLL-U for a corpus that came from elsewhere. An empty sentence uses up an id but is not written."""
    source = corpus.source
    glued, paragraphs = np.zeros(corpus.n_words, bool), np.zeros(len(corpus), bool)
    places = Slices.of([])
    if source and source.format in ("text", "lines", "spans"):
        glued, places = raw.glued(corpus, source), source.joined(corpus.lengths)
        paragraphs = source.notes if source.format == "text" else paragraphs
    return Written(_composed(corpus, glued, paragraphs, places) if corpus.n_words else b"", new_ids=len(corpus))


def _composed(corpus: Corpus, glued: Bools, paragraphs: Bools, places: Slices) -> bytes:
    """The lines of all the sentences.

    Args:
        glued: whether no space follows each word.
        paragraphs: whether each sentence opens one.
        places: of the words in their raw text, if they have one. Those of a multiword token share theirs.
    """
    forms = writable(corpus.forms, "word")
    filled = np.flatnonzero(corpus.lengths)
    firsts, lasts = corpus.offsets[filled], corpus.offsets[filled + 1] - 1
    gaps = glued.astype(np.int32)
    gaps[lasts] = 2
    ids, numbers = word_numbers(corpus.offsets), list(map(str, range(corpus.lengths.max(initial=0) + 1)))
    spelt = Slices.of(forms.values).take(forms.ids)
    opening, ends, tokens = raw.shared_places(places)
    spacing = Column(glued[ends - 1].astype(np.int32), _SPACING)
    first, last = Column(ids[opening], numbers), Column(ids[ends - 1], numbers)
    range_lines = Slices.lines(interleave([first, "-", last, "\t", tokens, "\t_" * 7 + "\t", spacing, "\n"]))
    shared, glued = ranges(opening, ends - opening), glued.copy()
    glued[shared], gaps[ranges(opening, ends - opening - 1)] = False, 1
    surface = _with_tokens(spelt, shared, opening, tokens)
    texts = Slices.lines(interleave([surface, Column(gaps, [" ", "", "\n"])]))
    marks = Column(2 * np.isin(filled, corpus.document_starts) + paragraphs[filled], _MARKS)
    comments = interleave([marks, _SENT_ID, _numerals(filled + 1), "\n" + _TEXT, texts, "\n"])
    misc = Column(glued.astype(np.int32), _SPACING)
    return interleave(
        [
            _before(firsts, _comment_values(comments, _TEXT), corpus.n_words),
            _before(opening, range_lines, corpus.n_words),
            Column(ids, [f"{number}\t" for number in numbers]),
            spelt,
            *_annotation(corpus),
            with_layers(misc, corpus, [name for name in corpus.layers if corpus.has(name)]),
            Column(gaps // 2, ["\n", "\n\n"]),
        ]
    )


def _with_tokens(words: Slices, shared: Ints, opening: Ints, tokens: Slices) -> Slices:
    """The words as the text has them: a multiword token in place of its first word, and nothing for its others."""
    bounds = len(words.text) + offsets_of(tokens.ends - tokens.starts)
    starts, ends = words.starts.copy(), words.ends.copy()
    ends[shared] = starts[shared]
    starts[opening], ends[opening] = bounds[:-1], bounds[1:]
    return Slices(words.text + tokens.join(), starts, ends)


def _before(words: Ints, last_lines: Slices, n_words: int) -> Slices:
    """The lines that stand before each word's: for each of `words`, the next of a text up to one of `last_lines`."""
    sizes = np.zeros(n_words, np.int64)
    sizes[words] = np.diff(last_lines.ends, prepend=-1)
    offsets = offsets_of(sizes)
    return Slices(last_lines.text, offsets[:-1], offsets[1:])


def _annotation(corpus: Corpus) -> list[Column[str] | str]:
    """All that stands between FORM and MISC, in as few parts as may be."""
    fields = own_fields(corpus.layers, CONLL_U)
    parts: list[Column[str] | str] = []
    before = "\t"
    for field in CONLL_U[2:-1]:
        if field in fields:
            cells = _cells(corpus, fields[field].name)
            parts.append(Column(cells.ids, [before + cell for cell in cells.values]))
            before = "\t"
        else:
            before += "_\t"
    return [*parts, before]


def join(parts: Iterator[Written], suffix: str) -> Iterator[bytes]:
    """Sentence ids run on from part to part. CoNLL-U Plus keeps its header, also without its first sentence."""
    used_ids, started = 0, False
    for written, new_ids, fields in parts:
        is_plus = fields not in (None, CONLL_U, CONLL_X, CONLL_X[:8])
        if is_plus and written and not started and not PLUS_HEADER.match(written[:100].decode(errors="ignore")):
            yield f"# global.columns = {' '.join(fields)}\n".encode()
        yield _renumbered(written, used_ids + 1) if used_ids and new_ids and written else written
        used_ids, started = used_ids + new_ids, started or bool(written)


def _renumbered(composed: bytes, first_id: int) -> bytes:
    """What `compose` would have given with this first id instead of 1."""
    ids = _comment_values(composed, _SENT_ID)
    return splice([(ids, _numerals(ids.numbers().astype(np.int64) + first_id - 1))])


def _comment_values(composed: bytes, key: str) -> Slices:
    """What follows `_SENT_ID` or `_TEXT`. No other comment that `compose` writes starts with their letters."""
    lines = Slices.lines(composed)
    comments = lines.take(np.flatnonzero(lines.first_bytes() == ord("#")))
    found = comments.take(np.flatnonzero(comments.first_bytes(2) == ord(key[2])))
    return Slices(composed, found.starts + len(key), found.ends)


def _numerals(numbers: Ints) -> Slices:
    """Of numbers that are not negative."""
    width = len(str(numbers.max(initial=0)))
    leading = numbers[:, None] // 10 ** np.arange(width - 1, -1, -1)
    ends = width * np.arange(1, len(numbers) + 1)
    digits = (leading % 10 + ord("0")).astype(np.uint8)
    return Slices(digits.tobytes(), ends - np.count_nonzero(leading, axis=1).clip(1), ends)
