"""Attributes that look inside a word: the longest stem that is known of it, and the letters before its ending."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from os.path import commonprefix

import numpy as np

from lingstruct.corpus import Column, Corpus

# For each stem in lower case, the tags of the words that have it, as in `ADJ|NOUN`.
Stems = Mapping[str, str]

OF_STEMS = ("stem_tags", "stem_size", "ending")
_INNER = re.compile("inner([1-9])_([1-9])")  # inner5_2 is lower[-5:-2]
_SHORTEST, _LONGEST = 2, 24
_FOLDS = 10


def is_attribute(name: str) -> bool:
    return name in OF_STEMS or _INNER.fullmatch(name) is not None


def stems_of(corpus: Corpus, earlier: Stems) -> dict[str, str]:
    """A word's stem is the beginning that it shares with its lemma, or without one the word itself."""
    return _merged(earlier, _tagged_stems(corpus).compact().values)


def columns(corpus: Corpus, names: Collection[str], stems: Stems) -> dict[str, Column[str]]:
    """Those of these attributes that are defined here."""
    words, found = corpus.lowered, {}
    for name in names:
        if match := _INNER.fullmatch(name):
            start, end = -int(match[1]), -int(match[2])
            found[name] = Column(words.ids, [word[start:end] for word in words.values])
    return found | _stem_columns(words, stems) if any(name in OF_STEMS for name in names) else found


def training_columns(corpus: Corpus, names: Collection[str], earlier: Stems) -> dict[str, Column[str]]:
    """Each tenth of the corpus knows only the stems of the rest, as new text will know only some."""
    found = columns(corpus, [name for name in names if name not in OF_STEMS], {})
    if not any(name in OF_STEMS for name in names):
        return found
    tagged, folds = _tagged_stems(corpus), []
    for words in np.array_split(np.arange(corpus.n_words), _FOLDS):
        others = Column(np.delete(tagged.ids, words), tagged.values).compact().values
        folds.append(_stem_columns(corpus.lowered.take(words).compact(), _merged(earlier, others)))
    return found | {name: Column.concatenate([fold[name] for fold in folds]) for name in OF_STEMS}


def _tagged_stems(corpus: Corpus) -> Column[tuple[str, str]]:
    def stem_and_tag(word: tuple[str, frozenset[str], frozenset[str]]) -> tuple[str, str]:
        lower, lemmas, tags = word
        stem = commonprefix([lower, *(corpus.lower(corpus.spelling(lemma)) for lemma in lemmas)])  # noqa: RUF071
        return stem, min(tags) if len(tags) == 1 else ""

    words = Column.of(zip(corpus.lowered.tolist(), corpus.lemmas.tolist(), corpus.upos.tolist(), strict=True))
    return words.map(stem_and_tag)


def _merged(earlier: Stems, tagged: Collection[tuple[str, str]]) -> dict[str, str]:
    tags = defaultdict(set, {stem: set(known.split("|")) for stem, known in earlier.items()})
    for stem, tag in tagged:
        if tag and _SHORTEST <= len(stem) <= _LONGEST:
            tags[stem].add(tag)
    return {stem: "|".join(sorted(tags[stem])) for stem in sorted(tags)}


def _stem_columns(words: Column[str], stems: Stems) -> dict[str, Column[str]]:
    rows = []
    for word in words.values:
        size = min(len(word), _LONGEST)
        while size and word[:size] not in stems:
            size -= 1
        sizes = f"{min(size, 6)} {min(len(word) - size, 4)}"
        rows.append((stems[word[:size]], sizes, f"-{word[size:]}") if size else ("", sizes, ""))
    return {name: Column(words.ids, [row[place] for row in rows]) for place, name in enumerate(OF_STEMS)}
