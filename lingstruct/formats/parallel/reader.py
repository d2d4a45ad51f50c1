"""Tells which form a parallel text has, and reads it."""

from collections import defaultdict
from pathlib import PurePosixPath

from lingstruct.errors import InputError
from lingstruct.formats.archives import member_names, open_member, opened_archive
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.json_values import JSON_SUFFIXES, is_json
from lingstruct.formats.parallel import lines
from lingstruct.formats.parallel.memories import tmx_pairs, xliff_pairs
from lingstruct.formats.parallel.sides import Pairs, Sides
from lingstruct.formats.parallel.tables import json_pairs, table_pairs
from lingstruct.formats.prose import unescaped
from lingstruct.formats.scripture import is_scripture, matched_verses, read_verses
from lingstruct.formats.workbooks import is_workbook
from lingstruct.formats.xml_events import root_of
from lingstruct.languages import find_language
from lingstruct.runtime.paths import PathLike
from lingstruct.runtime.signatures import ZIP

_TMX, _XLIFF = (".tmx",), (".xlf", ".xliff", ".sdlxliff", ".mqxliff")
_WITH_BOTH_SIDES = (*_TMX, *_XLIFF, ".tsv", ".csv", ".jsonl")
_NO_LANGUAGES = {"ids", "xml", "txt", "tsv", "csv", "tmx", "xlf", "src", "trg", "tgt", "log", "doc", "pdf", "md", "gz"}


def read_pairs(source: PathLike, target: PathLike | None, encoding: str | None, sides: Sides) -> Pairs:
    """Each side is plain text without line breaks."""
    first = InputFile.open(source, encoding)
    pairs = _in_one_file(first, sides) if target is None else _in_two_files(first, InputFile.open(target, encoding))
    for pair in lines.with_ranges_joined(pairs):
        yield _plain(pair[0]), _plain(pair[1])


def _plain(side: str) -> str:
    """JSON can hold half an emoji, which no text can."""
    return unescaped(side).replace("\n", " ").encode(errors="replace").decode()


def _in_two_files(source: InputFile, target: InputFile) -> Pairs:
    if is_scripture(source) and is_scripture(target):
        return iter(matched_verses(read_verses(source), read_verses(target), f"{source.name} and {target.name}"))
    for one, other in (source, target), (target, source):
        if is_scripture(one) and read_verses(one):
            message = f"has no verse numbers to match with those of {one.name}"
            raise InputError(f"{message}; give both as USFM or XML, or both with a verse on each line", other.name)
    return lines.line_pairs(source, target)


def _in_one_file(file: InputFile, sides: Sides) -> Pairs:
    root = root_of(file)
    if root == "tmx" or file.suffix in _TMX:
        return tmx_pairs(file, sides)
    if root == "xliff" or file.suffix in _XLIFF:
        return xliff_pairs(file, sides)
    if is_workbook(file):
        return table_pairs(file, sides)
    if is_scripture(file) and read_verses(file):
        raise InputError("is Scripture in one language; give it with another, as the two sides of a bitext", file.name)
    if file.binary == ZIP:
        return _in_archive(file, sides)
    if file.suffix in JSON_SUFFIXES or is_json(file):
        return json_pairs(file, sides)
    if lines.is_barred(file):
        return lines.barred_pairs(file)
    lines.refuse_markup(file)
    return table_pairs(file, sides)


def _in_archive(file: InputFile, sides: Sides) -> Pairs:
    """Files that differ only in a language's code, as in OPUS's Moses downloads; or else those with both sides."""
    with file.seekable() as stream, opened_archive(stream, file.name) as archive:
        names = member_names(archive)

        def member(name: str) -> InputFile:
            return open_member(archive, name, file.name, file.encoding)

        corpora = [corpus for corpus in _by_language(names) if len(corpus) > 1]
        chosen = [(list(it.values()), places) for it in corpora if (places := sides.among(list(it)))]
        tags = list(dict.fromkeys(tag for corpus in corpora for tag in corpus))
        if corpora and (not chosen or sides.among(tags) is None):
            raise sides.refusal(tags, file.name)
        for members, (source, target) in chosen:
            yield from lines.line_pairs(member(members[source]), member(members[target]))
        if chosen:
            return
        whole = [name for name in names if name.lower().endswith(_WITH_BOTH_SIDES)]
        # ManyThings packs one tab-separated text file with an _about.txt.
        texts = [name for name in names if name.endswith(".txt") and not _is_about(name)]
        if not whole and len(texts) != 1:
            message = "is a zip archive with no two files like corpus.en and corpus.sv, and no table or TMX"
            raise InputError(f"{message}; from OPUS, take the Moses or the TMX download", file.name)
        for name in whole or texts:
            yield from _in_one_file(member(name), sides)


def _by_language(names: list[str]) -> list[dict[str, str]]:
    corpora: defaultdict[tuple[PurePosixPath, str], dict[str, str]] = defaultdict(dict)
    for name in names:
        path = PurePosixPath(name)
        stem, _, tag = path.name.removesuffix(".txt").rpartition(".")
        if tag not in _NO_LANGUAGES and len(tag.replace("-", "_").partition("_")[0]) <= 3 and find_language(tag):
            corpora[path.parent, stem][tag] = name
    return list(corpora.values())


def _is_about(name: str) -> bool:
    return PurePosixPath(name).stem.lower().lstrip("_") in ("about", "readme", "license", "licence")
