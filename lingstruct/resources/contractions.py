"""Tokens that Universal Dependencies divides into several words, such as Spanish `del`."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import NamedTuple, Self

import numpy as np

from lingstruct._ext import lists
from lingstruct._ext.affixes import Entries
from lingstruct.arrays import Bools, Ints
from lingstruct.corpus import Column, Corpus
from lingstruct.corpus.raw import RAW_FORMATS
from lingstruct.corpus.source import Source
from lingstruct.errors import InputError
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import name_of, writing
from lingstruct.text.normalize import Normalization, normalize

_STEM = "*"
_HEADER = re.compile(r"(token|form|contraction)s?\s+(words|parts|expansion)", re.IGNORECASE)


class Proposals(NamedTuple):
    """The words of a corpus that entries would divide.

    Attributes:
        choices: for each of the `tokens`, its place in the lists.
        forms, lowered, entries: each distinct token as it is written, normalized and in lower case, and its entry.
    """

    tokens: Ints
    choices: Ints
    forms: list[str]
    lowered: list[str]
    entries: list[tuple[str, list[str]]]

    def where(self, kept: Bools) -> "Proposals":
        return Proposals(self.tokens[kept], self.choices[kept], self.forms, self.lowered, self.entries)

    def divided(self, corpus: Corpus) -> Corpus:
        """Raw text with these tokens divided, in their own case and spelling. The words share the token's place."""
        if not len(self.tokens) or corpus.source is None:
            return corpus
        lower = corpus.spelling.lower
        divisions = [
            spelt_as(form, token, words_by(entry, words, token), lower) if entry == lower(entry) else words
            for form, token, (entry, words) in zip(self.forms, self.lowered, self.entries, strict=True)
        ]
        values, ids, offsets = corpus.packed
        known, parts = Column(ids, values).including(list(chain.from_iterable(divisions)))
        ids, offsets, origins = lists.expand(ids, offsets, self.tokens, self.choices, parts, list(map(len, divisions)))
        forms, source = Column(ids, known), corpus.source.with_words(origins)
        return Corpus(forms, offsets, document_starts=corpus.document_starts, origins=corpus.origins, source=source)


_NO_PROPOSALS = Proposals(np.zeros(0, np.int64), np.zeros(0, np.int32), [], [], [])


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
            stems = token.count(_STEM)
            if stems > 1 or stems != "".join(words).count(_STEM) or _STEM in token[1:-1] or token == _STEM:
                raise ValueError(f"a * must be at one end of a token, and once in its words; got {token!r}: {given!r}")
            self.entries[normalize(token)] = words

    @classmethod
    def read(cls, path: PathLike, encoding: str | None = None) -> Self:
        """Reads lines of a token and then its words, with tabs or spaces between them: `del<TAB>de el`."""
        from lingstruct.formats.rows import read_rows, split_header  # a loaded model needs no file formats

        entries: dict[str, list[str]] = {}
        _, rows = split_header(read_rows(path, encoding), lambda cells: _HEADER.match(" ".join(cells)))
        for number, cells in rows:
            if cells[0].startswith("# "):
                continue
            token, *words = _token_and_words(cells)
            whole = [normalize(word) for word in words] == [normalize(token)]
            if " " in token or not (len(words) > 1 or whole) or {"=", "+", "->", "→"}.intersection(words):
                message = "expected a token, a tab, and its words with spaces between them, as in del<TAB>de el"
                raise InputError(f"{message}; correct the line", name_of(path), number)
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
        from lingstruct.formats.conllu import multiword_tokens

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
        if corpus.source is None or corpus.source.format not in RAW_FORMATS:
            return corpus
        found = self.proposals(corpus)
        return found.where(~_is_divided(corpus, corpus.source)[found.tokens]).divided(corpus) if found.forms else corpus

    @cached_property
    def listed(self) -> list[tuple[str, list[str]]]:
        """The entries by their numbers."""
        return list(self.entries.items())

    def covers(self, forms: list[str], spelling: Normalization) -> Bools:
        """Whether each falls under some entry, if only one that keeps it whole."""
        found = self._index.find(*spelling.with_lower_case(forms))
        return np.array([place in found for place in range(len(forms))], bool)

    def proposals(self, corpus: Corpus) -> Proposals:
        forms, ids, _ = corpus.packed
        normalized, lowered = corpus.spelling.with_lower_case(forms)
        found = self._index.find(normalized, lowered)
        if not found or not (values := [value for value, entry in found.items() if len(self.listed[entry][1]) > 1]):
            return _NO_PROPOSALS
        spellings = [forms[value] for value in values], [lowered[value] for value in values]
        entries = [self.listed[found[value]] for value in values]
        return Proposals(*lists.occurrences(ids, values, len(forms)), *spellings, entries)

    def __getstate__(self) -> dict[str, object]:
        return {"entries": self.entries}

    @cached_property
    def _index(self) -> Entries:
        numbered = list(enumerate(self.entries))
        return Entries(
            {token: number for number, token in numbered if _STEM not in token},
            {token[:-1]: number for number, token in numbered if token[-1] == _STEM},
            {token[1:]: number for number, token in numbered if token[0] == _STEM},
        )


def words_by(entry: str, words: Sequence[str], token: str) -> list[str]:
    """The words of an entry, with what its `*` stands for in a token."""
    stem = token[len(entry) - 1 :] if entry[-1] == _STEM else token[: len(token) - len(entry) + 1]
    return [word.replace(_STEM, stem) for word in words]


def spelt_as(form: str, token: str, words: list[str], lower: Callable[[str], str]) -> list[str]:
    """The words of a normalized token in lower case, as the writer of its form would have written them."""
    if form == token:
        return words
    if len(token) == len(form) == sum(map(len, words)) and token == normalize("".join(words)):
        return [form[start:end] for start, end in pairwise(accumulate(map(len, words), initial=0))]
    if len(form) > 1 and form.isupper():
        return [word.upper() for word in words]
    first = words[0]
    if form[:1].isupper():
        first = (form[0] if lower(form[0]) == first[0] else first[0].title()) + first[1:]
    return [first, *words[1:]]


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
