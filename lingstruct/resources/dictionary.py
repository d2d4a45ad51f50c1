"""Word lists that give each form's possible parts of speech."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Self

import numpy as np

from lingstruct.arrays import Bools
from lingstruct.corpus import Column, Corpus, Labels
from lingstruct.corpus.tagsets import COARSE, COARSE_TO_UPOS, UPOS, is_coarse, to_coarse
from lingstruct.errors import InputError, InputWarning
from lingstruct.learn.targets import Evidence
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import name_of, writing
from lingstruct.text.normalize import Normalization, normalize

if TYPE_CHECKING:  # every tagger imports this module, so what reads files is imported only when it is used
    from lingstruct.resources.inflections import Inflection
    from lingstruct.resources.word_lists import Listing

_NO_TAGS = frozenset[str]()
_SYMBOLS = {"PUNCT": r"[\p{P}--[%‰#&@§*/]]+", "NUM": r"\d+(?:[.,:]\d+)*"}
_UNWRITABLE = re.compile(r"^\s|\s$|[\t\r\n]|^$").search


class TagDictionary:
    """The UPOS tags that each form may have. `first | second` allows what either allows.

    The tags given are UPOS or the 12 coarse tags, which are widened: NOUN also allows PROPN, and so on.
    They count as coarse if more of them are `.`, CONJ or PRT than are tags that only UPOS has.

    Attributes:
        entries: the tags of each normalized form.
        inflections: the rows of any UniMorph table or Wiktionary dump that it was read from. They are not saved.
        normalization: that of the entries, if they come from a model that has an earlier one.
    """

    entries: dict[str, frozenset[str]]
    inflections: "Sequence[Inflection]" = ()
    normalization: Normalization | None = None

    def __init__(self, entries: Mapping[str, str | Collection[str]], normalization: Normalization | None = None):
        from lingstruct.resources.word_lists import split_tags

        listing: Listing = defaultdict(list)
        for form, tags in entries.items():
            listing[split_tags(tags if isinstance(tags, str) else "|".join(tags))].append(form)
        self.normalization = normalization
        self.entries = _entries(listing, "the dictionary", normalization or normalize)

    @classmethod
    def read(cls, path: PathLike, encoding: str | None = None, *, language: str | None = None) -> Self:
        """Reads a table of forms and tags, a UniMorph table or wiktextract's JSON Lines.

        Args:
            language: the language to take from a Wiktionary dump that has several.
        """
        from lingstruct.resources.word_lists import read_listing

        dictionary = cls({})
        listing, dictionary.inflections = read_listing(path, encoding, language)
        dictionary.entries = _entries(listing, name_of(path))
        if not dictionary.entries:
            raise InputError("lists no words; write a line word<TAB>TAG for each", name_of(path))
        return dictionary

    @classmethod
    def projected(cls, corpus: Corpus, threshold: float = 0.2) -> Self:
        """For each form, the tags that make up at least `threshold` of those that it has in the corpus."""
        if not 0 <= threshold <= 1:
            raise ValueError(f"threshold must be from 0 to 1; got {threshold!r}")
        return cls(
            {
                form: [tag for tag, count in counts.items() if count / sum(counts.values()) >= threshold]
                for form, counts in tag_counts(corpus.normalized, corpus.upos).items()
            }
        )

    @classmethod
    def symbols(cls, corpus: Corpus) -> Self:
        """The punctuation and the numbers in digits of a corpus, which most dictionaries leave out."""
        import regex

        tests = {tag: regex.compile(pattern, regex.V1).fullmatch for tag, pattern in _SYMBOLS.items()}
        return cls({form: [tag] for form in corpus.normalized.values for tag, fits in tests.items() if fits(form)})

    def save(self, path: PathLike) -> None:
        """Writes a line `form<TAB>TAG|TAG` for each form, in sorted order."""
        for form in filter(_UNWRITABLE, self.entries):
            raise InputError(f"the file cannot hold the white space of the word {form!r}; remove the entry")
        lines = (f"{_quoted(form)}\t{'|'.join(sorted(tags))}\n" for form, tags in sorted(self.entries.items()))
        with writing(path) as write:
            write("".join(lines).encode())

    def __len__(self) -> int:
        return len(self.entries)

    def __repr__(self) -> str:
        return f"<TagDictionary of {len(self):,} forms>"

    def __or__(self, other: "TagDictionary") -> Self:
        if not isinstance(other, TagDictionary):
            return NotImplemented
        union = type(self)({})
        union.entries = self.entries | other.entries
        union.inflections = [*self.inflections, *other.inflections]
        for form in self.entries.keys() & other.entries.keys():
            union.entries[form] |= self.entries[form]
        return union

    def lookup(self, corpus: Corpus) -> Labels:
        """The tags of each word as written and in lower case, together; unknown if neither is listed."""
        corpus, get = corpus.seen_through(self.normalization), self.entries.get
        forms = corpus.normalized
        spellings = zip(forms.values, corpus.spelling.lower_all(forms.values), strict=True)
        # A few Turkish names in another language's text must not hide its own words with I.
        tags = (get(form, _NO_TAGS) | (get(lower) or get(form.lower(), _NO_TAGS)) for form, lower in spellings)
        return Labels.merged(forms.ids, tags)

    def allowed(self, corpus: Corpus, tags: Sequence[str]) -> Bools:
        """(words, tags): which of these tags, UPOS or coarse, each word may have; all if it has none."""
        licensed = self.lookup(corpus)
        allowed = (to_coarse(licensed) if is_coarse(tags) else licensed).mask(tags)
        allowed[~allowed.any(axis=1)] = True
        return allowed

    def evidence(self, corpus: Corpus) -> Evidence:
        """A training target by which each listed word has one of its tags."""
        return Evidence.of(self.lookup(corpus))

    def coverage(self, corpus: Corpus) -> float:
        """The share of the words that are listed, from 0 to 1."""
        return int(self.lookup(corpus).known().sum()) / max(corpus.n_words, 1)


def tag_counts(words: Column[str], tags: Labels) -> dict[str, dict[str, float]]:
    """How often each word has each tag. The tags of a word that may have several share its count."""
    pairs, counts = np.unique(words.ids.astype(np.int64) * len(tags.values) + tags.ids, return_counts=True)
    table: dict[str, dict[str, float]] = {}
    for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
        word, choice = divmod(pair, len(tags.values))
        for tag in tags.values[choice]:
            row = table.setdefault(words.values[word], {})
            row[tag] = row.get(tag, 0) + count / len(tags.values[choice])
    return table


def _quoted(form: str) -> str:
    """As a spreadsheet would write it."""
    return '"' + form.replace('"', '""') + '"' if '"' in form else form


def _entries(listing: "Listing", name: str, normalization: Normalization = normalize) -> dict[str, frozenset[str]]:
    """The UPOS tags of each form."""
    counts = Counter[str]()
    for tags, forms in listing.items():
        counts.update(dict.fromkeys(tags, len(forms)))
    coarse = sum(counts[tag] for tag in COARSE) > sum(counts[tag] for tag in UPOS)
    meanings = {tag: frozenset([tag]) for tag in UPOS}
    meanings = meanings | COARSE_TO_UPOS if coarse else COARSE_TO_UPOS | meanings

    if unknown := Counter({tag: count for tag, count in counts.items() if tag not in meanings}):
        named = ", ".join(f"{tag[:30]} ({count:,})" for tag, count in unknown.most_common(8))
        if len(unknown) > 8:
            named += f" and {len(unknown) - 8:,} more"
        # With swapped columns a few words, such as `x` or `det`, pass for tags.
        firsts = (form for forms in listing.values() for form in forms)
        if 2 * sum(form.upper() in meanings for form in firsts) > sum(map(len, listing.values())):
            raise InputError("has the tags in its first column; put the word first, and then the tag", name)
        remedy = "use UPOS tags such as NOUN"
        if len(unknown) == len(counts):
            raise InputError(f"has no known tag, only {named}; {remedy}", name)
        warnings.warn(f"{name}: skipped the unknown tags {named}; {remedy}", InputWarning, stacklevel=3)

    union = cache(frozenset[str].union)  # so that forms with the same tags share one set
    entries: dict[str, frozenset[str]] = {}
    for tags, forms in listing.items():
        if allowed := _NO_TAGS.union(*(meanings.get(tag, _NO_TAGS) for tag in tags)):
            for form in map(normalization, forms):
                entries[form] = union(entries.get(form, _NO_TAGS), allowed)
    return entries
