"""Pairs in two columns of a table, or under two keys of JSON records."""

import re
from itertools import chain, zip_longest

from lingstruct.errors import InputError
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.json_values import json_values
from lingstruct.formats.parallel.sides import Pairs, Sides
from lingstruct.formats.rows import Row, column_key, split_header, split_rows
from lingstruct.languages import find_language, language_code

_SAMPLE = 200  # rows
_SOURCE_NAMES = {"source", "src", "sourcetext", "sourcesentence", "srctext", "original", "originaltext"}
_TARGET_NAMES = {"target", "tgt", "trg", "targettext", "targetsentence", "tgttext", "translation", "translatedtext"}
_OTHER_NAMES = re.compile(
    r"(?:.*[\W_])?(?:id|no|nr|num|number|row|key|ref|url|tag|by|notes?|comments?|domain|status|date|score|split|#)\W*",
    re.IGNORECASE,
)
_FILLERS = re.compile(r"(?i)(?<![a-z])(?:text|sentences?|segment|translation|source|target|original|src|tgt)(?![a-z])")
_NO_TEXT = re.compile(
    r"[\d.,:/ %-]*|(?:\w{3} )?[\w.:/#@-]*\d[\w.:/#-]*|https?://\S+|CC-BY.*|[a-z]{3}(?:_\w{4})?", re.ASCII
)


def table_pairs(file: InputFile, sides: Sides) -> Pairs:
    """Without a header, the only two columns of text, in their order."""
    rows = split_rows(file)
    sample, n_filled = list[Row](), 0
    while n_filled < _SAMPLE and (next_row := next(rows, None)):
        sample.append(next_row)
        n_filled += _is_filled(next_row)
    header, below = split_header((row for row in sample if _is_filled(row)), lambda it: _is_header(it, sides))
    cells = [row.cells for row in below]
    if header and cells and any(name and name == cell for name, cell in zip(header.cells, cells[0], strict=False)):
        cells, header = [header.cells, *cells], None  # the codes of the languages stand in every row
    if header:
        columns = _named_columns(header.cells, cells, sides, file.name)
        width = len(header.cells)
        body = (row for row in chain(sample, rows) if row.line > header.line and _is_filled(row))
    elif cells:
        width = sorted(max(_width(row), min(len(row), 2)) for row in cells)[(len(cells) - 1) // 2]
        columns = _text_columns([row[:width] for row in cells], file.name, next(filter(_is_filled, sample)).line)
        body = (row for row in chain(sample, rows))  # a blank line keeps its place, as in two files
    else:
        yield from (("", "") for _ in sample)
        return
    for line, row in body:
        if _width(row) > width or (len(row) == 1 and row[0].strip()):
            remedy = "correct the line, or put double quotes around a cell that holds the delimiter"
            raise InputError(f"expected {width} cells but found {_width(row)}; {remedy}", file.name, line)
        source, target = (row[column] if column < len(row) else "" for column in columns)
        yield source, target


def json_pairs(file: InputFile, sides: Sides) -> Pairs:
    """Records such as `{"en": ..., "sv": ...}`, which Hugging Face's data sets put under `translation`."""
    keys: list[str] = []
    for line, record in json_values(file):
        if isinstance(record, dict) and isinstance(record.get("translation"), dict):
            record = record["translation"]
        if not isinstance(record, dict):
            raise InputError('a pair must be an object, such as {"en": "...", "sv": "..."}', file.name, line)
        if not keys:
            names = list(record)
            keys = [names[it] for it in _named_columns(names, [list(map(str, record.values()))], sides, file.name)]
        source, target = (record.get(key) or "" for key in keys)
        if not isinstance(source, str) or not isinstance(target, str):
            raise InputError(f"{keys[0]!r} and {keys[1]!r} must be strings; correct the record", file.name, line)
        yield source, target


def _is_filled(row: Row) -> bool:
    return any(map(str.strip, row.cells))


def _width(cells: list[str]) -> int:
    """Without the empty cells on the right."""
    return max((place for place, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _tag_in(name: str) -> str | None:
    """The language that a column's name gives, as do `English`, `text_en`, `Swedish (FI)` and `sentence_swe_Latn`."""
    tag = _FILLERS.sub("", name).strip(" _-:()")
    tag = tag.partition("(")[0].strip()
    is_tag = re.fullmatch(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,4}){0,2}|[^\W\d_]{4,}(?: [^\W\d_]+){0,2}", tag)
    language = find_language(tag) if is_tag and not (" " in tag and len(tag.split()[0]) < 4) else None
    if language is None or (_is_short_word(tag) and tag != language.name):
        return None
    return tag if len(re.split("[-_]", tag)[0]) <= 3 else language.code


def _is_short_word(cell: str) -> bool:
    """Such as `No` or `Ja`, which are sentences sooner than codes."""
    return len(cell) <= 3 and cell.istitle()


def _is_header(cells: list[str], sides: Sides) -> bool:
    """Many short words are the code of some language, so it takes a wanted one, or two that are plainly meant."""
    names = [cell.strip() for cell in cells if 0 < len(cell.strip()) < 40]
    if any(cell.strip().endswith((".", "!", "?")) and len(cell) > 4 for cell in cells) or any(map(str.isdigit, names)):
        return False
    keys = {column_key(name) for name in names if not _is_short_word(name)}
    if (keys & _SOURCE_NAMES and keys & _TARGET_NAMES) or (sides.target and column_key(sides.target) in keys):
        return True
    if len(cells) > 2 and len(names) < 2:
        return False
    tags = {name: tag for name in names if (tag := _tag_in(name))}
    if {language_code(tag) for tag in tags.values()} & {
        language_code(sides.source or "en"),
        language_code(sides.target),
    }:
        return True
    return sum(len(name) > 4 or (len(name) == 2 and name.islower()) for name in tags) > 1


def _named_columns(header: list[str], rows: list[list[str]], sides: Sides, name: str) -> tuple[int, int]:
    names = {place: cell.strip() for place, cell in enumerate(header) if cell.strip()}
    # A column of translations may well be empty at first.
    ids = {place for place, it in enumerate(zip_longest(*rows, fillvalue="")) if any(it) and _holds_no_text(it)}
    texts = {place: it for place, it in names.items() if place not in ids}
    texts = texts if len(texts) > 1 else names
    wanted = {column_key(tag): tag for tag in (sides.source, sides.target) if tag}
    likely = {place: it for place, it in texts.items() if column_key(it) in wanted or not _OTHER_NAMES.fullmatch(it)}
    if len(likely) < 2:  # `id` and `no` are languages too
        likely = {place: it for place, it in texts.items() if place in likely or it in ("id", "no")}
    tags = {place: tag for place, it in likely.items() if (tag := wanted.get(column_key(it)) or _tag_in(it))}
    if found := sides.among(list(tags.values())):
        return list(tags)[found[0]], list(tags)[found[1]]
    # A side that no column is named after has the column that is named for its role, or the only one that is left.
    unnamed = [place for place in likely if place not in tags]
    chosen = []
    for tag, roles in (sides.source or "en", _SOURCE_NAMES), (sides.target, _TARGET_NAMES):
        by_tag = [place for place in tags if tag is None or language_code(tags[place]) == language_code(tag)]
        by_role = [place for place in unnamed if column_key(likely[place]) in roles]
        chosen.append([place for place in by_tag if [place] not in chosen] or by_role)
    left = [place for place in unnamed if [place] not in chosen]
    if len(left) == chosen.count([]):
        chosen = [places or [left.pop(0)] for places in chosen]
    if len(chosen[0]) == len(chosen[1]) == 1:
        return chosen[0][0], chosen[1][0]
    raise (Sides(None, sides.target) if chosen[0] else sides).refusal(list(names.values()), name, "columns")


def _holds_no_text(column: tuple[str, ...]) -> bool:
    """Whether it has ids, scores, addresses, credits or the code of a language."""
    cells = [cell.strip()[:100] for cell in column if cell.strip()]
    is_code = len(set(cells)) <= 2
    return 5 * sum(bool(_NO_TEXT.fullmatch(it)) and (is_code or not it.isalpha()) for it in cells) >= 3 * len(cells)


def _text_columns(rows: list[list[str]], name: str, line: int) -> tuple[int, int]:
    columns = list(zip_longest(*rows, fillvalue=""))
    if len(columns) == 1 and all(len(row) == 1 for row in rows):
        message = "expected two sides with ||| or a tab between them, but found 1"
        raise InputError(f"{message}; give one file for each language, or a table with a header", name, line)
    texts = [place for place, column in enumerate(columns) if not _holds_no_text(column)]
    if len(texts) == 2:
        return texts[0], texts[1]
    if len(columns) == 2 and not (texts == [1] and all(cell.strip().isdigit() for cell in columns[0])):
        return 0, 1
    if len(texts) < 2:
        message = "has numbered sentences but no translations, like Leipzig's corpora and Tatoeba's sentences.csv"
        raise InputError(f"{message}; give it as `text`, or download sentence pairs", name, line)
    remedy = "add a header that names each one's language, such as English"
    raise InputError(f"has {len(texts)} columns of text; {remedy}", name, line)
