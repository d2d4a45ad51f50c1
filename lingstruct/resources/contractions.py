"""Tokens that Universal Dependencies divides into several words, such as Spanish `del`."""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, count, pairwise
from typing import Self

import numpy as np

from lingstruct.arrays import Bools, Ints, offsets_of, ranges
from lingstruct.corpus import Column, Corpus
from lingstruct.corpus.raw import RAW_FORMATS
from lingstruct.corpus.source import Source
from lingstruct.errors import InputError
from lingstruct.formats.conllu import multiword_tokens
from lingstruct.formats.rows import read_rows
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import name_of, writing
from lingstruct.text.normalize import normalize

_STEM = "*"
_SHORTEST_STEM = 2
_HEADER = re.compile(r"(token|form|contraction)s?\s+(words|parts|expansion)", re.IGNORECASE)


class Contractions:
    """The words that each token stands for. In `first | second`, the second's entries win.

    A token is looked up as written and then in lower case, and its words take its case. An entry with one
    word keeps a token whole: `Al` can stay a name while `al` is split. A `*` at one end of a token stands for two
    or more characters, as in `*que` for `* que`; the entry that spells out most of a token wins.

    Attributes:
        entries: the words of each normalized token, as JSON data from which the table can be made again.
    """

    entries: dict[str, list[str]]

    def __init__(self, entries: Mapping[str, str | Sequence[str]]):
        self.entries = {}
        for token, given in entries.items():
            words = given.split() if isinstance(given, str) else list(given)
            if not words or not all(isinstance(it, str) and it.split() == [it] for it in [token, *words]):
                raise ValueError(f"a token and its words must be strings without spaces; got {token!r}: {given!r}")
            if (
                _STEM in token.strip(_STEM)
                or token.count(_STEM) != "".join(words).count(_STEM)
                or token.count(_STEM) > 1
            ):
                raise ValueError(f"a * must be at one end of a token, and once in its words; got {token!r}: {given!r}")
            self.entries[normalize(token)] = words

    @classmethod
    def read(cls, path: PathLike, encoding: str | None = None) -> Self:
        """Reads lines of a token and then its words, with tabs or spaces between them: `del<TAB>de el`."""
        entries: dict[str, list[str]] = {}
        for number, cells in read_rows(path, encoding):
            if cells[0].startswith("# ") or (not entries and _HEADER.match(" ".join(cells))):
                continue
            token, *words = _token_and_words(cells)
            whole = [normalize(word) for word in words] == [normalize(token)]
            if " " in token or not (len(words) > 1 or whole) or {"=", "+", "->", "→"}.intersection(words):
                message = "expected a token, a tab, and its words with spaces between them, as in del<TAB>de el"
                raise InputError(f"{message}; mend the line", name_of(path), number)
            if entries.setdefault(normalize(token), words) != words:
                raise InputError(f"{token!r} is split in a second way; keep one line", name_of(path), number)
        if not entries:
            raise InputError("lists no tokens; write a line such as del<TAB>de el for each", name_of(path))
        try:
            return cls(entries)
        except ValueError as error:
            raise InputError(str(error), name_of(path)) from None

    @classmethod
    def learn(cls, corpus: Corpus) -> Self:
        """From the multiword tokens of CoNLL-U. Each token gets its most frequent division, if any."""
        forms, alone = corpus.forms.tolist(), np.ones(corpus.n_words, bool)
        divisions: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        for first, end, token in multiword_tokens(corpus):
            alone[first:end] = False
            if all(len(it.split()) == 1 and it != "_" and _STEM not in it for it in [token, *forms[first:end]]):
                divisions[normalize(token)][tuple(map(corpus.lower, forms[first:end]))] += 1
        split = {corpus.lower(token) for token in divisions}
        unsplit = corpus.normalized.take(np.flatnonzero(alone))
        for token, seen in zip(unsplit.values, unsplit.counts().tolist(), strict=True):
            if seen and corpus.lower(token) in split:
                divisions[token][()] = seen

        in_any_case: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        for token, counts in divisions.items():
            in_any_case[corpus.lower(token)].update(counts)
        entries = {token: words for token, counts in in_any_case.items() if (words := _most_frequent(counts))}
        for token, counts in divisions.items():
            if token != corpus.lower(token) and corpus.lower(token) in entries and not _most_frequent(counts):
                entries[token] = (token,)
        return cls(dict(sorted(entries.items())))

    def save(self, path: PathLike) -> None:
        with writing(path) as write:
            write("".join(f"{token}\t{' '.join(words)}\n" for token, words in self.entries.items()).encode())

    def __len__(self) -> int:
        return len(self.entries)

    def __repr__(self) -> str:
        return f"<Contractions of {len(self):,} tokens>"

    def __or__(self, other: "Contractions") -> Self:
        if not isinstance(other, Contractions):
            return NotImplemented
        return type(self)(self.entries | other.entries)

    def split(self, corpus: Corpus) -> Corpus:
        """Raw text with its contractions divided, and no annotation. `write` makes them multiword tokens.

        A corpus whose words were given, as in CoNLL-U or lists of words, is returned as it is.
        """
        return divided(corpus, *self.divisions(corpus))

    def divisions(self, corpus: Corpus) -> tuple[Ints, Column[tuple[str, ...]]]:
        """The tokens of raw text that stand for several words, and the words of each."""
        if corpus.source is None or corpus.source.format not in RAW_FORMATS:
            return np.zeros(0, np.int64), Column.of([])
        tokens, words = self.proposals(corpus)
        whole = np.flatnonzero(~_is_divided(corpus, corpus.source)[tokens])
        return tokens[whole], words.take(whole)

    def proposals(self, corpus: Corpus) -> tuple[Ints, Column[tuple[str, ...]]]:
        """`divisions` for any corpus, with each of its words taken for a token."""
        forms = corpus.normalized
        listed = np.fromiter(map(self._may_divide, corpus.spelling.lower_all(forms.values)), bool, len(forms.values))
        tokens = np.flatnonzero(listed[forms.ids])
        words = corpus.forms.take(tokens).compact().map(lambda form: self.words_of(form, corpus.lower))
        several = np.flatnonzero(words.test(lambda it: len(it) > 1))
        return tokens[several], words.take(several)

    def words_of(self, form: str, lower: Callable[[str], str] = normalize.lower) -> tuple[str, ...]:
        """The words of a token, in its own case and spelling."""
        token = normalize(form)
        if token in self.entries and token != lower(token):
            return tuple(self.entries[token])
        entry = self.entry_for(lower(token))
        if entry is None:
            return (form,)
        stem = lower(token).removeprefix(entry[:-1]) if entry[-1] == _STEM else lower(token).removesuffix(entry[1:])
        words = [word.replace(_STEM, stem) for word in self.entries[entry]]
        return spelt_as(form, words, lower) if len(words) > 1 else (form,)

    def entry_for(self, token: str) -> str | None:
        """The key of the entry that a normalized token in lower case falls under."""
        if token in self.entries:
            return token
        for size in range(min(self._longest_affix, len(token) - _SHORTEST_STEM), 0, -1):
            for key in (_STEM + token[-size:], token[:size] + _STEM):
                if key in self.entries and token[0].isalpha():
                    return key
        return None

    @cached_property
    def _longest_affix(self) -> int:
        return max((len(token) - 1 for token in self.entries if _STEM in token), default=0)

    @cached_property
    def _may_divide(self) -> Callable[[str], bool]:
        """A quick test that every token which is divided passes."""
        keys = [normalize.lower(token) for token, words in self.entries.items() if len(words) > 1]
        whole = {*keys, *(token.replace("I", "ı").lower() for token in self.entries)}
        starts = tuple(token[:-1] for token in keys if token[-1] == _STEM)
        endings = {token[1:][-2:] for token in keys if token[0] == _STEM}
        if not starts and not endings:
            return whole.__contains__
        return lambda token: (
            token in whole or token[-2:] in endings or token[-1:] in endings or token.startswith(starts)
        )

    def __getstate__(self) -> dict[str, object]:
        return {"entries": self.entries}


def spelt_as(form: str, words: Sequence[str], lower: Callable[[str], str]) -> tuple[str, ...]:
    """Words in lower case as the writer of their token would have written them."""
    token = lower(normalize(form))
    if len(token) == len(form) == sum(map(len, words)) and token == normalize("".join(words)):
        return tuple(form[start:end] for start, end in pairwise(accumulate(map(len, words), initial=0)))
    if len(form) > 1 and form.isupper():
        return tuple(word.upper() for word in words)
    first = words[0]
    if form[:1].isupper():
        first = (form[0] if lower(form[0]) == first[0] else first[0].title()) + first[1:]
    return (first, *words[1:])


def divided(corpus: Corpus, tokens: Ints, words: Column[tuple[str, ...]]) -> Corpus:
    """Raw text with each of these tokens replaced by its words, which share its place in the text."""
    if corpus.source is None or not len(tokens):
        return corpus
    counts = np.fromiter(map(len, words.values), np.int64)
    parts = Column.of(word for division in words.values for word in division)
    known = dict(zip(corpus.forms.values, count()))
    part_ids = np.array([known.setdefault(part, len(known)) for part in parts.values], np.int32)[parts.ids]
    sizes = np.ones(corpus.n_words, np.int64)
    sizes[tokens] = counts[words.ids]
    firsts, ids = offsets_of(sizes), np.repeat(corpus.forms.ids, sizes)
    ids[ranges(firsts[tokens], sizes[tokens])] = part_ids[ranges(offsets_of(counts)[words.ids], sizes[tokens])]
    source = dataclasses.replace(corpus.source, words=np.repeat(corpus.source.words, sizes, axis=0))
    result = Corpus.from_forms(Column(ids, list(known)).compact(), firsts[corpus.offsets])
    return result.replace(document_starts=corpus.document_starts, origins=corpus.origins, source=source)


def _is_divided(corpus: Corpus, source: Source) -> Bools:
    """Whether each word shares its token with another."""
    continues = np.append(False, np.diff(source.words[:, 0]) == 0)
    continues[corpus.offsets[:-1][corpus.lengths > 0]] = False
    shares: Bools = (continues | np.append(continues[1:], False))[: corpus.n_words]
    return shares


def _token_and_words(cells: list[str]) -> list[str]:
    """The words stand in the second cell, with any notes after it, or else each in a cell of its own."""
    if len(cells) == 1:
        return cells[0].split()
    if len(cells[1].split()) > 1 or normalize(cells[1]) == normalize(cells[0]):
        return [cells[0], *cells[1].split()]
    return [cells[0], *" ".join(cells[1:]).split()]


def _most_frequent(counts: Counter[tuple[str, ...]]) -> tuple[str, ...]:
    """A tie goes to the fewest words."""
    return min(counts, key=lambda words: (-counts[words], len(words), words))
