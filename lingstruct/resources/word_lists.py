"""The files that tag dictionaries come from: plain lists, UniMorph tables and wiktextract dumps."""

import json
import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice
from typing import Any

import regex

from lingstruct.corpus.tagsets import COARSE, UPOS
from lingstruct.errors import InputError, InputWarning
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import name_of, read_lines

# The forms that are listed with each group of tags. A tag that a reader cannot translate stays as it is.
Listing = dict[tuple[str, ...], list[str]]
Lines = Iterable[tuple[int, str]]

_SAMPLE = 200  # lines that decide the format
_KNOWN = frozenset([*UPOS, *COARSE])
_TAG = re.compile(r"[^\s|,;\"]+")
_HEADER = re.compile(r"(word|form|token)s?\W+(u?pos|tag|part.of.speech)\w*\W*", re.IGNORECASE)
_JSON = re.compile(r'\[?\s*\{ *"|[\[{]$')
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')

# Neither source tells auxiliaries from verbs or the two kinds of conjunction apart reliably.
_UNIMORPH = {
    **{tag: tag for tag in ("ADJ", "ADP", "ADV", "DET", "INTJ", "NUM", "PART", "PROPN")},
    "ART": "DET",
    "AUX": "AUX",
    "CLF": "NOUN",
    "COMP": "SCONJ",
    "CONJ": "CCONJ SCONJ",
    "N": "NOUN",
    "PRO": "PRON",
    "V": "VERB AUX",
    "V.AGT": "VERB AUX NOUN",
    "V.CVB": "VERB AUX",
    "V.MSDR": "VERB AUX NOUN",
    "V.PTCP": "VERB AUX ADJ",
}
_FEATURE = re.compile(r"\w+(?:\.[A-Z]+)?")  # V.CVB.SIM counts as V.CVB
_WIKTEXTRACT = {
    **{pos: pos.upper() for pos in ("adj", "adv", "det", "intj", "noun", "num", "pron", "punct")},
    **dict.fromkeys(("prep", "postp", "ambiposition", "circumpos"), "ADP"),
    **dict.fromkeys(("adj_noun", "adj_verb"), "ADJ"),
    **dict.fromkeys(("classifier", "counter"), "NOUN"),
    **dict.fromkeys(("verb", "converb"), "VERB AUX"),
    "adnominal": "ADJ DET",
    "article": "DET",
    "conj": "CCONJ SCONJ",
    "name": "PROPN",
    "particle": "PART",
    "symbol": "SYM",
    # Entries that are not words, or that say nothing of the part of speech.
    **dict.fromkeys(("affix", "circumfix", "infix", "interfix", "prefix", "suffix", "combining_form"), ""),
    **dict.fromkeys(("root", "stem", "preverb", "character", "syllable", "romanization"), ""),
    **dict.fromkeys(("phrase", "adv_phrase", "prep_phrase", "clause", "proverb"), ""),
    **dict.fromkeys(("abbrev", "contraction", "soft-redirect", "hard-redirect", "unknown"), ""),
}
# Items of `forms` with these tags describe the inflection table, or are other words than the entry's.
_NOT_INFLECTIONS = frozenset(
    ["table-tags", "inflection-template", "class", "romanization", "auxiliary", "classifier", "counter"]
)
_LETTERS = regex.compile(r"\X").findall
_ONE_WORD = regex.compile(r"\S*[\p{L}\p{N}]\S*").fullmatch


def read_listing(path: PathLike, encoding: str | None, language: str | None) -> Listing:
    """Reads any of the three formats. The first lines tell which it is."""
    name = name_of(path)
    lines = (pair for pair in enumerate(map(str.strip, read_lines(path, encoding)), 1) if pair[1])
    sample = list(islice(lines, _SAMPLE))
    if sample and _JSON.match(sample[0][1]):
        return _read_wiktextract(chain(sample, lines), name, language)
    wide = [row for row in (line.split("\t") for _, line in sample) if len(row) > 2 and not _are_tags(row[1])]
    if 2 * len(wide) <= len(sample):
        return _read_list(chain(sample, lines), name)
    if 2 * sum(_is_bundle(row[2]) for row in wide) > len(wide):
        return _read_unimorph(chain(sample, lines), name)
    remedy = "give two columns, word and tag, or UniMorph's three: lemma, form and features"
    raise InputError(f"has three or more columns, with no tags in the second; {remedy}", name)


def _read_list(lines: Lines, name: str) -> Listing:
    fields: defaultdict[str, list[str]] = defaultdict(list)
    for number, line in lines:
        if not fields and _HEADER.fullmatch(line.lstrip('"')):
            continue
        form, tab, tags = line.partition("\t")
        if not tab:
            if line.startswith("# "):
                continue
            form, _, tags = line.rpartition(" ")
            if not form or not _are_tags(tags):
                message = "expected a word, a tab and a tag; save the list as tab-separated text"
                raise InputError(message, name, number)
        if form[0] == '"' and (quoted := _QUOTED.fullmatch(form)):  # as spreadsheets write it
            form = quoted[1].replace('""', '"')
        fields[tags].append(form.strip())
    listing: Listing = defaultdict(list)
    for field, forms in fields.items():
        listing[split_tags(field)] += forms
    return listing


def split_tags(field: str) -> tuple[str, ...]:
    return tuple(_TAG.findall(field.upper()))


def _are_tags(field: str) -> bool:
    return bool(tags := split_tags(field)) and _KNOWN.issuperset(tags)


def _is_bundle(field: str) -> bool:
    return not _UNIMORPH.keys().isdisjoint(_FEATURE.findall(field)) and "=" not in field


def _read_unimorph(lines: Lines, name: str) -> Listing:
    @cache
    def tags_of(bundle: str) -> tuple[str, ...]:
        tags = {tag for feature in _FEATURE.findall(bundle) for tag in _UNIMORPH.get(feature, "").split()}
        return tuple(sorted(tags)) or (bundle,)

    listing: Listing = defaultdict(list)
    for number, line in lines:
        row = line.split("\t")
        if len(row) < 3:
            if line.startswith("#"):
                continue
            message = "expected a lemma, a form and its features with tabs between them; mend the line"
            raise InputError(message, name, number)
        lemma, form, tags = row[0].strip(), row[1].strip(), tags_of(row[2].strip())
        # A participle may be an adjective, but its lemma is only a verb.
        of_lemma = ("AUX", "VERB") if "VERB" in tags else tags
        if _ONE_WORD(form):
            listing[tags].append(form)
        if _ONE_WORD(lemma) and of_lemma[0] in _KNOWN and listing[of_lemma][-1:] != [lemma]:
            listing[of_lemma].append(lemma)
    return listing


def _read_wiktextract(lines: Lines, name: str, language: str | None) -> Listing:
    listings: dict[str, Listing] = {}  # of the wanted language, and of the first in case it is the only one
    codes: dict[str, None] = {}
    plain_letters: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for number, line in lines:
        if len(codes) > 1 and f'"{language}"' not in line:  # spares the parsing of most of a whole dump
            continue
        try:
            entry = json.loads(line)
            if "pos" not in entry or "word" not in entry:  # a redirect
                continue
            codes[code := entry.get("lang_code", "")] = None
            if code == language or len(codes) == 1:
                listing = listings.setdefault(code, defaultdict(list))
                for form, tags in _words(entry):
                    listing[tags].append(form)
                plain_letters[code].update(_reading_aids(entry))
        except (ValueError, TypeError, AttributeError, RecursionError):
            remedy = "give wiktextract's JSON Lines, with a whole entry on each line"
            raise InputError(f"this is not a Wiktionary entry; {remedy}", name, number) from None
        if language is None and len(codes) > 1:
            raise InputError(f"has several languages ({_some(codes)}); choose with --language", name, number)
    if not codes:
        raise InputError('no line has a "word" and a "pos"; give the JSON Lines that wiktextract writes', name)
    code = language if language in listings else next(iter(codes))
    if language not in (None, code):
        message = f"has no entries with the lang_code {language!r}"
        if len(codes) > 1:
            raise InputError(f"{message}; give --language a code of Wiktionary's, as in {_some(codes)}", name)
        warnings.warn(f"{name} {message}; using those of {code!r}", InputWarning, stacklevel=4)
    return _with_plain_spellings(listings[code or ""], plain_letters[code or ""])


def _some(codes: Iterable[str]) -> str:
    return ", ".join(f"{code!r:.20}" for code in islice(codes, 3))


def _words(entry: dict[str, Any]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The headword and its inflected forms, with their tags."""
    tags = tuple(_WIKTEXTRACT.get(entry["pos"], entry["pos"]).split())
    if not tags:
        return
    or_adjective = tags + ("ADJ",) * ("VERB" in tags)
    if len(entry["word"].split()) == 1:
        participle = any("participle" in it.get("tags", ()) for it in [entry, *entry.get("senses", ())])
        yield entry["word"].strip(), or_adjective if participle else tags
    for item in entry.get("forms", ()):
        form, marks = item.get("form", "").rstrip("!"), item.get("tags", ())  # imperatives may come with one
        if _ONE_WORD(form) and _NOT_INFLECTIONS.isdisjoint(marks):
            yield form, or_adjective if "participle" in marks else tags


def _reading_aids(entry: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Letters with marks of stress or length, each with its spelling in running text.

    The headword is spelt as in text, while its `canonical` form and the inflection tables have the marks.
    """
    for item in entry.get("forms", ()):
        if "canonical" in item.get("tags", ()):
            shown, written = (_LETTERS(_decomposed(word)) for word in (item.get("form", ""), entry["word"]))
            if [letter[0] for letter in shown] == [letter[0] for letter in written]:
                yield from (pair for pair in zip(shown, written, strict=True) if len(pair[0]) > len(pair[1]))


def _with_plain_spellings(listing: Listing, plain: dict[str, str]) -> Listing:
    """Adds each form without the marks. The marked one stays, as a letter may have both uses."""
    for forms in listing.values() if plain else ():
        forms += ["".join(plain.get(it, it) for it in _LETTERS(_decomposed(form))) for form in set(forms)]
    return listing


def _decomposed(word: str) -> str:
    return unicodedata.normalize("NFD", word)
