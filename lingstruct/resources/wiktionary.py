"""Wiktionary as wiktextract dumps it: a JSON record for each word and part of speech."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from lingstruct.errors import InputError, InputWarning
from lingstruct.formats.input_file import InputFile
from lingstruct.formats.json_values import json_values
from lingstruct.languages import language_code
from lingstruct.resources.inflections import Inflection, Mark, added_marks, as_single_words

# Wiktionary does not tell auxiliaries from verbs or the two kinds of conjunction apart reliably.
_TAGS = {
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
# Items of `forms` with these tags are derived words, of another part of speech than the entry.
_DERIVED = {
    **dict.fromkeys(("noun-from-verb", "noun-from-adj", "noun", "abstract-noun", "agent", "demonym"), "NOUN"),
    **dict.fromkeys(("adjective", "relational"), "ADJ"),
    "adverb": "ADV",
    "verb": "VERB",
}
_OTHER_WORDS = frozenset([*_DERIVED, "alternative", "augmentative", "diminutive", "obsolete"])  # each its own lemma


def read_dump(file: InputFile, language: str | None) -> tuple[list[Inflection], set[Mark]]:
    """One language's words, and the marks that its headwords are shown with.

    A word's features are its UPOS tags and then wiktextract's own, as in `VERB AUX;past;plural`.
    """
    wanted = [code for code in (language, language_code(language)) if code]
    codes: dict[str, None] = {}
    # Of the wanted language, and of the first in case it is the only one.
    words: defaultdict[str, list[Inflection]] = defaultdict(list)
    aids: defaultdict[str, set[Mark]] = defaultdict(set)
    for line, entry in json_values(_thinned(file, wanted, lambda: len(codes) > 1)):
        try:
            if "pos" not in entry or "word" not in entry:  # a redirect
                continue
            codes[code := entry.get("lang_code", "")] = None
            if code in wanted or len(codes) == 1:
                words[code] += _words(entry)
                shown = (it.get("form", "") for it in entry.get("forms", ()) if "canonical" in it.get("tags", ()))
                aids[code].update(*(added_marks(form, entry["word"]) for form in shown))
        except (ValueError, TypeError, AttributeError):
            raise InputError("this is not a Wiktionary entry; give wiktextract's JSON Lines", file.name, line) from None
        if not wanted and len(codes) > 1:
            raise InputError(f"has several languages ({_some(codes)}); choose with `language`", file.name, line)
    if not codes:
        raise InputError('no line has a "word" and a "pos"; give the JSON Lines that wiktextract writes', file.name)
    code = next(it for it in [*wanted, *codes] if it in words)
    if wanted and code not in wanted:
        message = f"has no entries with the lang_code {wanted[-1]!r}"
        if len(codes) > 1:
            raise InputError(f"{message}; give `language` a code of Wiktionary's, as in {_some(codes)}", file.name)
        warnings.warn(f"{file.name} {message}; using those of {code!r}", InputWarning, stacklevel=4)
    return as_single_words(dict.fromkeys(words[code]), file.name), aids[code]


def _thinned(file: InputFile, wanted: list[str], is_mixed: Callable[[], bool]) -> InputFile:
    """Blanks the lines that cannot be of the wanted language, which spares parsing most of a whole dump."""
    names = [f'"{code}"'.encode() for code in wanted]

    def is_other(line: bytes) -> bool:
        return line.startswith(b"{") and line.endswith(b"}") and not any(name in line for name in names)

    def blocks() -> Iterator[bytes]:
        for block in file.utf8():
            yield b"\n".join(b"" if is_other(it) else it for it in block.split(b"\n")) if is_mixed() else block
        yield b""

    return InputFile(file.name, blocks())


def _some(codes: Iterable[str]) -> str:
    return ", ".join(f"{code!r:.20}" for code in islice(codes, 3))


def _words(entry: dict[str, Any]) -> Iterator[Inflection]:
    """The headword and its inflected and derived forms."""
    headword, tags = entry["word"].strip(), _TAGS.get(entry["pos"], entry["pos"])
    if not tags.split():
        return
    is_participle = any("participle" in it.get("tags", ()) for it in [entry, *entry.get("senses", ())])
    own_tags = _tags_of(tags, ["participle"] if is_participle else [])
    for sense in entry.get("senses") or [{}]:  # an inflected form may have an entry, which names its lemma
        marks, lemmas = sense.get("tags", ()), [it.get("word", "").strip() for it in sense.get("form_of", ())]
        if lemmas and lemmas[0] and len(lemmas[0].split()) == 1 and _OTHER_WORDS.isdisjoint(marks):
            yield Inflection(lemmas[0], headword, ";".join([own_tags, *marks]))
        else:
            yield Inflection(headword, headword, own_tags)
    for item in entry.get("forms", ()):
        form, marks = item.get("form", "").rstrip("!"), item.get("tags", ())  # imperatives may come with one
        if not _NOT_INFLECTIONS.isdisjoint(marks):
            continue
        if _OTHER_WORDS.isdisjoint(marks):
            yield Inflection(headword, form.strip(), ";".join([_tags_of(tags, marks), *marks]))
        else:
            yield Inflection(form.strip() if len(form.split()) == 1 else headword, form.strip(), _tags_of(tags, marks))


def _tags_of(of_headword: str, marks: list[str]) -> str:
    if "participle" in marks and "VERB" in of_headword:
        return f"{of_headword} ADJ"
    derived = " ".join(sorted({_DERIVED[mark] for mark in marks if mark in _DERIVED}))
    if derived and derived not in of_headword:
        return derived
    return "ADJ ADV" if of_headword == "ADJ" and "adverbial" in marks else of_headword
