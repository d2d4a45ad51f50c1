"""Word lists that give each form's possible parts of speech."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import Self

from lingstruct.atomic import PathLike
from lingstruct.corpus import Corpus, Labels, normalize
from lingstruct.corpus.files import name_of, read_lines
from lingstruct.corpus.tagsets import COARSE, COARSE_TO_UPOS, UPOS
from lingstruct.errors import InputError, InputWarning

_NO_TAGS = frozenset[str]()
_TAG = re.compile(r"[^\s|,;\"]+")


class TagDictionary:
    """The UPOS tags that each form may have.

    The tags given are UPOS or the 12 coarse tags, which are widened: NOUN also allows PROPN, and so on.
    They count as coarse if more of them are `.`, CONJ or PRT than are tags that only UPOS has.

    Attributes:
        entries: the tags of each normalized form.
    """

    entries: dict[str, frozenset[str]]

    def __init__(self, entries: Mapping[str, str | Collection[str]]):
        forms: defaultdict[str, list[str]] = defaultdict(list)
        for form, tags in entries.items():
            for tag in [tags] if isinstance(tags, str) else tags:
                forms[tag].append(form)
        self.entries = _entries(forms, "the dictionary")

    @classmethod
    def read(cls, path: PathLike, encoding: str | None = None) -> Self:
        """Reads lines of `form<TAB>TAG`. A form may have several lines, or several tags as in `NOUN|VERB`."""
        forms: defaultdict[str, list[str]] = defaultdict(list)
        for number, line in enumerate(read_lines(path, encoding), 1):
            form, tab, tags = line.strip().partition("\t")
            if not tab:
                if not form or form.startswith("# "):
                    continue
                form, _, tags = form.rpartition(" ")
                if not form or not _are_tags(_TAG.findall(tags.upper())):
                    message = "expected a word, a tab and a tag; save the list as tab-separated text"
                    raise InputError(message, name_of(path), number)
            forms[tags].append(form.strip())
        dictionary = cls({})
        dictionary.entries = _entries(forms, name_of(path))
        return dictionary

    def __len__(self) -> int:
        return len(self.entries)

    def __repr__(self) -> str:
        return f"<TagDictionary of {len(self):,} forms>"

    def lookup(self, corpus: Corpus) -> Labels:
        """The tags of each word as written and in lower case, together; unknown if neither is listed."""
        forms, get = corpus.normalized, self.entries.get
        return Labels.merged(
            forms.ids, (get(form, _NO_TAGS) | get(form.lower(), _NO_TAGS) for form in forms.values)
        )

    def coverage(self, corpus: Corpus) -> float:
        """The share of the words that are listed, from 0 to 1."""
        return int(self.lookup(corpus).known().sum()) / max(corpus.n_words, 1)


def _are_tags(tags: Iterable[str]) -> bool:
    return bool(tags) and {*UPOS, *COARSE}.issuperset(tags)


def _entries(forms: Mapping[str, list[str]], name: str) -> dict[str, frozenset[str]]:
    """The UPOS tags of each form, from the forms listed with each field of tags."""
    fields = {field: _TAG.findall(field.upper()) for field in forms}
    counts = Counter[str]()
    for field, tags in fields.items():
        counts.update(dict.fromkeys(tags, len(forms[field])))
    coarse = sum(counts[tag] for tag in COARSE) > sum(counts[tag] for tag in UPOS)
    meanings = {tag: frozenset([tag]) for tag in UPOS}
    meanings = meanings | COARSE_TO_UPOS if coarse else COARSE_TO_UPOS | meanings

    if unknown := Counter({tag: count for tag, count in counts.items() if tag not in meanings}):
        named = ", ".join(f"{tag[:30]} ({count:,})" for tag, count in unknown.most_common(8))
        named += f" and {len(unknown) - 8:,} more" * (len(unknown) > 8)
        remedy = "put the word first, and then a UPOS tag such as NOUN"
        if len(unknown) == len(counts):
            raise InputError(f"has no known tag, only {named}; {remedy}", name)
        warnings.warn(f"{name}: skipped the unknown tags {named}; {remedy}", InputWarning, stacklevel=3)

    union = cache(frozenset[str].union)  # so that forms with the same tags share one set
    entries: dict[str, frozenset[str]] = {}
    for field, tags in fields.items():
        if allowed := _NO_TAGS.union(*(meanings.get(tag, _NO_TAGS) for tag in tags)):
            for form in map(normalize, forms[field]):
                entries[form] = union(entries.get(form, _NO_TAGS), allowed)
    return entries
