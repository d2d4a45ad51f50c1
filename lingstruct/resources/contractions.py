"""Tokens that Universal Dependencies divides into several words, such as Spanish `del`."""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from lingstruct.arrays import Ints, offsets_of, ranges
from lingstruct.corpus import Column, Corpus
from lingstruct.errors import InputError
from lingstruct.formats.conllu import multiword_tokens
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.files import name_of, read_lines, writing
from lingstruct.text.normalize import normalize

_RAW_FORMATS = ("text", "lines")
_HEADER = re.compile(r"(token|form|contraction)s?\s+(words|parts|expansion)", re.IGNORECASE)


class Contractions:
    """The words that each token stands for. In `first | second`, the second's entries win.

    A token is looked up as written and then in lower case, and its words take its case. An entry with one
    word keeps a token whole: `Al` can stay a name while `al` is split.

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
            self.entries[normalize(token)] = words

    @classmethod
    def read(cls, path: PathLike, encoding: str | None = None) -> Self:
        """Reads lines of a token and then its words, with tabs or spaces between them: `del<TAB>de el`."""
        entries: dict[str, list[str]] = {}
        for number, line in enumerate(map(str.strip, read_lines(path, encoding)), 1):
            if not line or line.startswith("# ") or (not entries and _HEADER.fullmatch(line)):
                continue
            token, *words = (cell.strip('"') or cell for cell in line.split())
            spaced = "\t" in line and len(line.partition("\t")[0].split()) > 1
            whole = [normalize(word) for word in words] == [normalize(token)]
            if spaced or not (len(words) > 1 or whole) or {"=", "+", "->", "→"}.intersection(words):
                message = "expected a token, a tab, and its words with spaces between them, as in del<TAB>de el"
                raise InputError(f"{message}; mend the line", name_of(path), number)
            if entries.setdefault(normalize(token), words) != words:
                raise InputError(f"{token!r} is split in a second way; keep one line", name_of(path), number)
        if not entries:
            raise InputError("lists no tokens; write a line such as del<TAB>de el for each", name_of(path))
        return cls(entries)

    @classmethod
    def learn(cls, corpus: Corpus) -> Self:
        """From the multiword tokens of CoNLL-U. Each token gets its most frequent division, if any."""
        forms, alone = corpus.normalized.tolist(), np.ones(corpus.n_words, bool)
        divisions: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        for first, end, token in multiword_tokens(corpus):
            alone[first:end] = False
            if all(len(it.split()) == 1 and it != "_" for it in [token, *forms[first:end]]):
                divisions[normalize(token)][tuple(word.lower() for word in forms[first:end])] += 1
        split = {token.lower() for token in divisions}
        unsplit = corpus.normalized.take(np.flatnonzero(alone))
        for token, count in zip(unsplit.values, unsplit.counts().tolist(), strict=True):
            if count and token.lower() in split:
                divisions[token][()] = count

        in_any_case: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        for token, counts in divisions.items():
            in_any_case[token.lower()].update(counts)
        entries = {token: words for token, counts in in_any_case.items() if (words := _most_frequent(counts))}
        for token, counts in divisions.items():
            if token != token.lower() and token.lower() in entries and not _most_frequent(counts):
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
        sizes = self.sizes(corpus)
        if corpus.source is None or (sizes == 1).all():
            return corpus
        # The vocabulary is the tokens themselves, then the words of each.
        divided = corpus.forms.map(self._words)
        starts = len(corpus.forms.values) + offsets_of(np.array([len(words) for words in divided.values]))
        ids = ranges(np.where(sizes > 1, starts[divided.ids], corpus.forms.ids), sizes)
        vocabulary = [*corpus.forms.values, *(word for words in divided.values for word in words)]
        result = Corpus.from_forms(Column.merged(ids, vocabulary).compact(), offsets_of(sizes)[corpus.offsets])
        # The words of one token share its place in the text.
        source = dataclasses.replace(corpus.source, words=np.repeat(corpus.source.words, sizes, axis=0))
        return result.replace(document_starts=corpus.document_starts, origins=corpus.origins, source=source)

    def sizes(self, corpus: Corpus) -> Ints:
        """(words,) how many words `split` makes of each."""
        if corpus.source is None or corpus.source.format not in _RAW_FORMATS:
            return np.ones(corpus.n_words, np.int64)
        forms = corpus.forms
        sizes = np.array([len(self._words(form)) for form in forms.values], np.int64)[forms.ids]
        shared = np.flatnonzero(np.diff(corpus.source.joined(corpus.lengths).starts) == 0)
        sizes[shared] = sizes[shared + 1] = 1  # split before
        return sizes

    def _words(self, form: str) -> tuple[str, ...]:
        token = normalize(form)
        if token in self.entries:
            return tuple(self.entries[token])
        words = self.entries.get(token.lower(), [form])
        if len(token) > 1 and token.isupper():
            return tuple(word.upper() for word in words)
        first = words[0][0].title() + words[0][1:] if token[:1].isupper() else words[0]
        return (first, *words[1:])


def _most_frequent(counts: Counter[tuple[str, ...]]) -> tuple[str, ...]:
    """A tie goes to the fewest words."""
    return min(counts, key=lambda words: (-counts[words], len(words), words))
