"""The formats that there are, and which one a file is read or written in."""

from lingstruct.corpus.corpus import Corpus
from lingstruct.corpus.reviews import Reviews
from lingstruct.errors import InputError
from lingstruct.formats import columns, conllu, prose, reviews, scripture, spans
from lingstruct.formats.format import Format, Reading
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.xml_events import root_of

# A file's head is tried against them in this order.
FORMATS = {
    format.name: format
    for format in (
        scripture.FORMAT,
        spans.FORMAT,
        conllu.FORMAT,
        columns.FORMAT,
        reviews.FORMAT,
        prose.TEXT,
        prose.LINES,
    )
}


def format_of(file: InputFile, reading: Reading, holds: type | None = None) -> Format:
    """The format that is named, or else the one that the suffix means, or else the one that the head plainly fits.

    `holds` is `Corpus` or `Reviews` if only that will do.
    """
    if holds is Reviews:
        return reviews.FORMAT
    if reading.format is not None:
        usable = [name for name, format in FORMATS.items() if holds in (None, format.holds)]
        if reading.format not in usable:
            raise InputError(f"cannot read {reading.format!r} here; give `format` one of {', '.join(usable)}")
        return FORMATS[reading.format]
    if reading.tag_column is not None and file.suffix not in spans.FORMAT.suffixes:
        return columns.FORMAT
    if holds is None and not root_of(file) and reviews.is_labelled(file):
        return reviews.FORMAT
    format = _by_suffix(file.suffix) or _by_content(file, reading)
    if format is conllu.FORMAT and columns.is_numbered_entities(file):  # as WikiNEuRal names its column files
        return columns.FORMAT
    if holds not in (None, format.holds):
        kind = "a workbook" if file.binary else "CSV or another table of records"
        remedy = "save its text as a plain text file, or its words and tags with tabs between them; or see `format`"
        raise InputError(f"is {kind}, which only a sentiment model reads; {remedy}", file.name, 1)
    return format


def _by_suffix(suffix: str) -> Format | None:
    return next((format for format in FORMATS.values() if suffix in format.suffixes), None)


def _by_content(file: InputFile, reading: Reading) -> Format:
    for format in FORMATS.values():
        if format.fits and format.fits(file, reading):
            return format
    raise prose.why_not_prose(file) or InputError("cannot tell its format; name it with `format`", file.name, 1)


def output_format(part: Corpus | Reviews, name: str | None = None, suffix: str = "") -> Format:
    """The format that is named, or else the one that the suffix means, or else the part's own, or else CoNLL-U."""
    if isinstance(part, Reviews):
        return reviews.FORMAT
    own = FORMATS.get(part.source.format) if part.source else None
    if name is not None:
        writable = [name for name, it in FORMATS.items() if it.holds is Corpus and (it.rewrite or it.compose)]
        if name not in writable:
            raise InputError(f"cannot write {name!r}; choose from {', '.join(writable)}")
        if not FORMATS[name].compose and FORMATS[name] is not own:
            raise InputError(f"only a corpus that was read as {name} can be written as {name}; choose conllu")
        return FORMATS[name]
    meant = _by_suffix(suffix)
    if meant and meant.holds is Corpus and meant.compose:
        return meant
    return own if own and own.rewrite else conllu.FORMAT
