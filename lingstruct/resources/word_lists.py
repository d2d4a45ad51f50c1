"""The files that tag dictionaries come from: plain lists, UniMorph tables and wiktextract dumps."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice

from lingstruct.corpus.tagsets import COARSE, UPOS
from lingstruct.errors import InputError
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.json_values import JSON_SUFFIXES, is_json
from lingstruct.formats.rows import Row, unquoted
from lingstruct.resources import unimorph, wiktionary
from lingstruct.resources.inflections import Inflection, Mark, reading_aids, without
from lingstruct.resources.tables import WORD_COLUMNS, table_rows
from lingstruct.runtime.atomic import PathLike

# The forms that are listed with each group of tags. A tag that a reader cannot translate stays as it is.
Listing = dict[tuple[str, ...], list[str]]

_SAMPLE = 200  # rows that decide the format
_KNOWN = frozenset([*UPOS, *COARSE])
_TAG = re.compile(r"[^\s|,;\"]+")
_TAG_COLUMNS = ("upos", "upostag", "pos", "postag", "postags", "tag", "tags", "partofspeech", "wordclass", "category")
_LIST_COLUMNS = WORD_COLUMNS, _TAG_COLUMNS
_UNIMORPH_COLUMNS = ("lemma",), (*WORD_COLUMNS, "inflection"), ("features", "feats", "msd")


def read_listing(path: PathLike, encoding: str | None, language: str | None) -> tuple[Listing, list[Inflection]]:
    """Reads any of the three formats; the first lines tell which it is. A word list gives no inflections."""
    file = InputFile.open(path, encoding)
    if not file.binary and (file.suffix in JSON_SUFFIXES or is_json(file)):
        words, shown = wiktionary.read_dump(file, language)
        aids = reading_aids(words) | shown
        return _listing(((it.form, split_tags(it.features.partition(";")[0])) for it in words), aids), _plain(
            words, aids
        )
    layout, rows = table_rows(file, _LIST_COLUMNS, _UNIMORPH_COLUMNS)
    sample = list(islice(rows, _SAMPLE))
    wide = [cells for _, cells in sample if len(cells) > 2 and not _are_tags(cells[1])]
    if layout != 1 and 2 * len(wide) <= len(sample):
        return _listing(_tagged_words(sample, rows, file.name), frozenset()), []
    if 2 * sum(unimorph.is_bundle(cells[2]) for cells in wide) <= len(wide):
        remedy = "give two columns, word and tag, or UniMorph's three: lemma, form and features"
        raise InputError(f"has three or more columns, with no tags in the second; {remedy}", file.name)
    table = unimorph.read_inflections(chain(sample, rows), file.name)
    aids = reading_aids(table)
    return _listing(unimorph.tagged_words(table), aids), _plain(table, aids)


def _plain(table: list[Inflection], aids: frozenset[Mark]) -> list[Inflection]:
    return [Inflection(without(aids, lemma), without(aids, form), features) for lemma, form, features in table]


@lru_cache(maxsize=4096)
def split_tags(field: str) -> tuple[str, ...]:
    return tuple(_TAG.findall(field.upper()))


def _listing(words: Iterable[tuple[str, tuple[str, ...]]], aids: frozenset[Mark]) -> Listing:
    """A form with reading aids is listed with and without them, as a letter may have both uses."""
    listing: Listing = defaultdict(list)
    for form, tags in words:
        listing[tags].append(form)
        if aids and (plain := without(aids, form)) != form:
            listing[tags].append(plain)
    return listing


def _tagged_words(sample: list[Row], rest: Iterator[Row], name: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    # Further columns hold more tags, or else notes, which may well say "noun".
    further = [cell for _, cells in sample for cell in cells[2:] if cell]
    end = None if all(map(_are_tags, further)) else 2
    for line, cells in chain(sample, rest):
        if len(cells) == 1:
            cells = cells[0].rsplit(maxsplit=1)
            if len(cells) == 1 or not _are_tags(cells[1]):
                raise InputError("expected a word and a tag, with a tab between them; mend the line", name, line)
            cells[0] = unquoted(cells[0])
        if not cells[0]:
            raise InputError("has a tag but no word; mend the line", name, line)
        yield cells[0], split_tags(" ".join([cells[1], *filter(_are_tags, cells[2:end])]))


def _are_tags(field: str) -> bool:
    return bool(tags := split_tags(field)) and _KNOWN.issuperset(tags)
