"""CoNLL-U, as specified at universaldependencies.org/format.html."""

import re
from collections.abc import Collection

import numpy as np

from lingstruct._ext.slices import first_on_cycle
from lingstruct.arrays import Bools, Ints, offsets_of, ranges
from lingstruct.corpus import spans
from lingstruct.corpus.column import Column
from lingstruct.corpus.corpus import UNKNOWN_HEAD, Corpus
from lingstruct.corpus.layers import LAYERS, Bundles, Layer, Tags
from lingstruct.corpus.slices import Slices, interleave, splice
from lingstruct.corpus.source import Source
from lingstruct.errors import InputError
from lingstruct.formats.table import Table, parse_labels, writable

FIELDS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)

_NUMBER = re.compile(r"[0-9]{1,9}")
_RANGE_OR_EMPTY_NODE = re.compile(r"[0-9]+[-.][0-9]+")
_NEWDOC = re.compile(rb"# ?newdoc\b")
_MULTIWORD = re.compile(rb"^([0-9]+)-([0-9]+)\t([^\t]*)", re.MULTILINE)
_NOT_A_NUMBER = -2
_SENT_ID = "# sent_id = "
_TEXT = "# text = "
_MARKS = ["", "# newpar\n", "# newdoc\n", "# newdoc\n# newpar\n"]
_SPACING = ["_", "SpaceAfter=No"]


def fits(lines: list[str]) -> bool:
    """Whether a file that begins with these lines is CoNLL-U."""
    fields = next((line for line in lines if line.strip() and line[0] != "#"), "").split("\t")
    return len(fields) == 10 and bool(_NUMBER.match(fields[ID]))


def parse(table: Table) -> Corpus:
    is_comment = table.lines.first_bytes() == ord("#")
    lines = np.flatnonzero(~table.blank & ~is_comment)
    misc = (rows := table.lines.take(lines).cells(10))[MISC]
    for row in np.flatnonzero((misc.starts > misc.ends) | (misc.ends != table.lines.ends[lines]))[:1]:
        width = table.lines[lines[row]].count("\t") + 1
        message = f"CoNLL-U has 10 tab-separated columns, not {width}"
        raise table.error(f"{message}; mend the line, or name another format with --format", lines[row])

    others = np.flatnonzero(rows[ID].numbers() < 0)
    words = np.delete(
        np.arange(len(lines)), others[rows[ID].take(others).column().test(_RANGE_OR_EMPTY_NODE.fullmatch)]
    )
    if len(words) < len(lines):
        lines = lines[words]
        rows = [cells.take(words) for cells in rows]
    offsets, sentences = table.sentences(lines, table.blank)
    numbers, expected = _numbers(rows[ID]), _word_numbers(offsets)
    for word in np.flatnonzero(numbers != expected)[:1]:
        remedy = "put a blank line between sentences" if numbers[word] == 1 else "number the words from 1"
        raise table.error(f"expected word {expected[word]} but found {rows[ID][word]!r}; {remedy}", lines[word])

    forms = rows[FORM].column()
    if not all(map(str.strip, forms.values)):
        raise table.error("the word is missing; fill in the second column", lines[forms.test(str.strip).argmin()])
    heads = _numbers(rows[HEAD])
    if fault := _fault(heads, offsets):
        word, problem = fault
        raise table.error(f"the head {rows[HEAD][word]!r} {problem}; correct it, or write _", lines[word])

    layers = {
        layer.name: layer.syntax.parse(rows[field].column())
        for field, layer in _own_fields(LAYERS).items()
        if field != HEAD
    }
    layers["feats"] = Bundles.with_featureless(layers["feats"], layers["upos"].known(), offsets)
    others_in_misc = rows[MISC].column()
    for layer in _in_misc(LAYERS):
        cells = _misc_values(others_in_misc, layer)
        if layer.name != "entities":
            layers[layer.name] = layer.syntax.parse(cells)
        elif cells.test(bool).any():
            tags = parse_labels(cells.map(lambda cell: cell or "O"))
            layers["entities"] = spans.convert(table.entity_tags(tags, lines), offsets)
    comments = table.lines.take(np.flatnonzero(is_comment))
    maybe = comments.starts[(comments.first_bytes(1) == ord("n")) | (comments.first_bytes(2) == ord("n"))]
    marks = [start for start in maybe.tolist() if _NEWDOC.match(comments.text, start)]
    documents = np.unique(np.searchsorted(sentences.ends, marks, "right"))
    return Corpus(
        forms,
        offsets,
        layers | {"heads": heads},
        document_starts=documents[documents < len(sentences)],
        source=Source.of("conllu", sentences, table.lines.take(lines), offsets, table.first_line + lines[offsets[:-1]]),
    )


def multiword_tokens(corpus: Corpus) -> list[tuple[int, int, str]]:
    """The first word, the end and the form of each token that the file divides into several words."""
    if not corpus.source or corpus.source.format != "conllu":
        return []
    lines = corpus.source.joined(corpus.lengths)
    tokens = []
    for match in _MULTIWORD.finditer(lines.text):
        first = int(lines.starts.searchsorted(match.start()))
        end = min(first + int(match[2]) - int(match[1]) + 1, corpus.n_words)
        tokens.append((first, end, match[3].decode()))
    return [token for token in tokens if token[0] < token[1]]


def _numbers(cells: Slices) -> Ints:
    def number(cell: str) -> int:
        return int(cell) if _NUMBER.fullmatch(cell) else UNKNOWN_HEAD if cell in ("_", "") else _NOT_A_NUMBER

    numbers = cells.numbers()
    others = cells.take(places := np.flatnonzero(numbers < 0)).column()
    numbers[places] = np.array([number(cell.strip()) for cell in others.values], np.int32)[others.ids]
    return numbers


def _word_numbers(offsets: Ints) -> Ints:
    return ranges(np.ones(len(offsets) - 1, np.int64), np.diff(offsets))


def _fault(heads: Ints, offsets: Ints) -> tuple[int, str] | None:
    """The first word whose head no tree could have, and why."""
    lengths = np.diff(offsets)
    for word in np.flatnonzero((heads < UNKNOWN_HEAD) | (heads > np.repeat(lengths, lengths)))[:1]:
        return word, "is neither 0 nor the number of a word in its sentence"
    word = first_on_cycle(np.ascontiguousarray(heads, np.int32), np.ascontiguousarray(offsets, np.int64))
    return None if word < 0 else (word, "is part of a cycle")


def _own_fields(names: Collection[str]) -> dict[int, Layer]:
    """Those of these layers that have a field to themselves, in the order of the fields."""
    layers = {layer.field: layer for layer in LAYERS.values() if layer.name in names}
    return {index: layers[field] for index, field in enumerate(FIELDS[:MISC]) if field in layers}


def _in_misc(names: Collection[str]) -> list[Layer]:
    return [layer for layer in LAYERS.values() if layer.name in names and layer.field == "MISC"]


def _misc_values(misc: Column[str], layer: Layer) -> Column[str]:
    """The layer's cell in each MISC field, or an empty string. As `|` divides the field, tags have commas for it."""
    key = f"{layer.key}="
    cells = misc.map(lambda cell: next((item[len(key) :] for item in cell.split("|") if item.startswith(key)), ""))
    return cells.map(lambda cell: cell.replace(",", "|")) if type(layer.syntax) is Tags else cells


def _with_layers(misc: Column[str], corpus: Corpus, names: Collection[str]) -> Column[str]:
    """MISC with the keys of these layers set. What is left out is unknown, or among entity tags O."""
    for layer in _in_misc(names):
        unsaid = {"O"} if layer.name == "entities" and corpus.has("entities") else {"O", "_"}
        cells = _cells(corpus, layer.name)
        misc = _with_key(misc, f"{layer.key}=", cells, unsaid if layer.name == "entities" else {"_"})
    return misc


def _with_key(misc: Column[str], key: str, values: Column[str], unsaid: Collection[str]) -> Column[str]:
    def cell(old: str, value: str) -> str:
        items = [item for item in old.rstrip().split("|") if item not in ("_", "") and not item.startswith(key)]
        if value not in unsaid:
            before = sum(item.lower() < key.lower() for item in items) if items == sorted(items) else len(items)
            items.insert(before, key + value.replace("|", ","))
        return "|".join(items) or "_"

    pairs, ids = np.unique(misc.ids.astype(np.int64) * len(values.values) + values.ids, return_inverse=True)
    indices = (divmod(pair, len(values.values)) for pair in pairs.tolist())
    return Column.merged(ids, (cell(misc.values[old], values.values[new]) for old, new in indices))


def _cells(corpus: Corpus, name: str) -> Column[str]:
    if name != "heads":
        return writable(LAYERS[name].syntax.cells(corpus.layer(name)), "label")
    if fault := _fault(corpus.heads, corpus.offsets):
        sentence = np.searchsorted(corpus.offsets, fault[0], "right")
        raise InputError(f"cannot write sentence {sentence}: the head {corpus.heads[fault[0]]} {fault[1]}")
    return Column(corpus.heads + 1, ["_", *map(str, range(corpus.heads.max(initial=0) + 1))])


def rewrite(corpus: Corpus, source: Source) -> bytes:
    """The file that the corpus was read from, with the replaced columns filled in."""
    lines = source.joined(corpus.lengths)
    fields, in_misc = _own_fields(source.replaced), _in_misc(source.replaced)
    rows = lines.cells(1 + (MISC if in_misc else max(fields, default=0)))
    edits = [(rows[field], _cells(corpus, layer.name)) for field, layer in fields.items()]
    if in_misc:
        edits.append((rows[MISC], _with_layers(rows[MISC].column(), corpus, source.replaced)))
    return splice(edits) if edits else lines.text


def compose(
    corpus: Corpus, first_id: int, glued: Bools, paragraphs: Bools, tokens: list[tuple[int, int, str]]
) -> bytes:
    """CoNLL-U for a corpus that came from elsewhere. An empty sentence uses up an id but is not written.

    Args:
        glued: (words,) whether no space follows the word.
        paragraphs: (sentences,) whether the sentence opens a paragraph.
        tokens: the multiword tokens, as `multiword_tokens` gives them.
    """
    forms = writable(corpus.forms, "word")
    filled = np.flatnonzero(corpus.lengths)
    firsts, lasts = corpus.offsets[filled], corpus.offsets[filled + 1] - 1
    gaps = glued.astype(np.int32)
    gaps[lasts] = 2
    surface, range_lines, glued, word_numbers = (
        forms,
        np.zeros(corpus.n_words, np.int32),
        glued.copy(),
        _word_numbers(corpus.offsets),
    )
    spelt, ranges_written = corpus.forms.tolist() if tokens else [], [""]
    for first, end, form in tokens:
        fields = [f"{word_numbers[first]}-{word_numbers[end - 1]}", form, *"_" * 7, _SPACING[int(glued[end - 1])]]
        range_lines[first] = len(ranges_written)
        ranges_written.append("\t".join(fields) + "\n")
        spelt[first:end], gaps[first : end - 1], glued[first:end] = [form] + [""] * (end - first - 1), 1, False
    if tokens:
        surface = Column.of(spelt)
    texts = Slices.lines(interleave([surface, Column(gaps, [" ", "", "\n"])]))
    marks = Column(2 * np.isin(filled, corpus.document_starts) + paragraphs[filled], _MARKS)
    comments = interleave([marks, _SENT_ID, _numerals(first_id + filled), "\n" + _TEXT, texts, "\n"])
    comment_sizes = np.zeros(corpus.n_words, np.int64)  # the bytes before each word's line
    comment_sizes[firsts] = np.diff(_comment_values(comments, _TEXT).ends, prepend=-1)
    comment_offsets = offsets_of(comment_sizes)
    numbers = [f"{number}\t" for number in range(corpus.lengths.max(initial=0) + 1)]
    misc = Column(glued.astype(np.int32), _SPACING)
    return interleave(
        [
            Slices(comments, comment_offsets[:-1], comment_offsets[1:]),
            Column(range_lines, ranges_written),
            Column(word_numbers, numbers),
            forms,
            *_annotation(corpus),
            _with_layers(misc, corpus, [name for name in corpus.layers if corpus.has(name)]),
            Column(gaps // 2, ["\n", "\n\n"]),
        ]
    )


def _annotation(corpus: Corpus) -> list[Column[str] | str]:
    """All that stands between FORM and MISC, in as few parts as may be."""
    fields = _own_fields(corpus.layers)
    parts: list[Column[str] | str] = []
    before = "\t"
    for field in range(LEMMA, MISC):
        if field in fields:
            cells = _cells(corpus, fields[field].name)
            parts.append(Column(cells.ids, [before + cell for cell in cells.values]))
            before = "\t"
        else:
            before += "_\t"
    return [*parts, before]


def renumbered(composed: bytes, first_id: int) -> bytes:
    """What `compose` would have given with this first id instead of 1."""
    ids = _comment_values(composed, _SENT_ID)
    return splice([(ids, _numerals(ids.numbers().astype(np.int64) + first_id - 1))])


def _comment_values(composed: bytes, key: str) -> Slices:
    """What follows `_SENT_ID` or `_TEXT`. No other comment that `compose` writes starts with their letters."""
    lines = Slices.lines(composed)
    comments = lines.take(np.flatnonzero(lines.first_bytes() == ord("#")))
    found = comments.take(np.flatnonzero(comments.first_bytes(2) == ord(key[2])))
    return Slices(composed, found.starts + len(key), found.ends)


def _numerals(distinct_numbers: Ints) -> Column[str]:
    return Column(np.arange(len(distinct_numbers)), list(map(str, distinct_numbers.tolist())))
