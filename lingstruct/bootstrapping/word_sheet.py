"""The words most worth asking a speaker about, as a sheet to fill in."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from lingstruct.arrays import Ints, offsets_of
from lingstruct.corpus import Corpus
from lingstruct.corpus.tagsets import TAG_NAMES
from lingstruct.errors import InputError
from lingstruct.formats.cells import write_table
from lingstruct.pipeline import Pipeline
from lingstruct.resources import TagDictionary
from lingstruct.resources.dictionary import tag_counts
from lingstruct.resources.word_tags import ANSWER, GUESS, WORD
from lingstruct.runtime.atomic import PathLike

_HIDDEN_ERRORS = 0.3  # a model that has learnt from translations is often sure of a wrong tag
_EXAMPLES = 3
_CONTEXT = 8  # words on each side
_HANDY_LENGTH = 10

_ENGLISH = {
    "NOUN": "house, water, idea",
    "PROPN": "Mary, Kenya",
    "VERB": "eat, said, going",
    "AUX": "is, was, will, must, has (done)",
    "ADJ": "big, new, first",
    "ADV": "very, here, quickly",
    "PRON": "I, they, who, something",
    "DET": "the, a, this, every",
    "ADP": "in, of, to, with; also if it follows its noun",
    "CCONJ": "and, or, but",
    "SCONJ": "if, because, (said) that",
    "NUM": "two, hundred",
    "PART": "not, 's, a word that marks a question",
    "INTJ": "oh, hello",
    "PUNCT": ". , ?",
    "SYM": "% $",
    "X": "a foreign word, or a piece of a word",
}
_HELP = (
    f"In the column {ANSWER}, write ok if the guess is right.",
    "If it is wrong, write the kind of word, from the list below.",
    "If the word is often of two kinds, write both: noun, verb",
    "If you are not sure, leave the answer empty.",
    "Save the file as CSV UTF-8, or as a workbook.",
    "",
    *(f"{TAG_NAMES[tag]}: {words}" for tag, words in _ENGLISH.items()),
)


class Question(NamedTuple):
    word: str
    guess: str
    translations: Sequence[str]
    frequency: int
    examples: list[str]


def word_questions(model: Pipeline, text: Corpus, count: int = 250) -> list[Question]:
    """The words on which most errors are expected, the most first. Words whose tags are bound already are left out."""
    if model.tagger is None or "upos" not in model.tagger.writes:
        raise InputError("the model has no tagger; give one that has")
    tagger, text = model.stage_for("upos", text)
    tagged, words = tagger.annotate(text), text.lowered
    errors = 1 - np.nan_to_num(tagger.confidence(tagged, "upos"), nan=1) + _HIDDEN_ERRORS
    askable = words.test(lambda word: any(map(str.isalpha, word)))
    if isinstance(bound := getattr(tagger, "dictionary", None), TagDictionary):
        askable &= ~bound.lookup(text).known()
    worth = np.bincount(words.ids, errors * askable, len(words.values))
    chosen = np.argsort(-worth, kind="stable")[: min(count, np.count_nonzero(worth))]

    tags, counts = tag_counts(words, tagged.upos), words.counts()
    translations: Mapping[str, Sequence[str]] = (model.notes or {}).get("translations", {})
    places, starts = np.argsort(words.ids, kind="stable"), offsets_of(counts)
    return [
        Question(
            word := words.values[number],
            max(tags[word], key=tags[word].__getitem__),
            translations.get(word, ()),
            int(counts[number]),
            _examples(text, places[starts[number] : starts[number + 1]]),
        )
        for number in chosen.tolist()
    ]


def write_sheet(questions: Sequence[Question], path: PathLike) -> None:
    """A row for each question, and the instructions in a column of their own."""
    header = [WORD, GUESS, ANSWER, "English", "count", *(f"example {n + 1}" for n in range(_EXAMPLES))]
    rows: list[list[str | int]] = [
        [it.word, TAG_NAMES.get(it.guess, it.guess), "", ", ".join(it.translations), it.frequency, *it.examples]
        for it in questions
    ]
    padded = [[*row, *[""] * (len(header) - len(row)), line] for row, line in zip_longest(rows, _HELP, fillvalue="")]
    write_table([[*header, "how to answer"], *padded], path)


def _examples(text: Corpus, places: Ints) -> list[str]:
    """From sentences that are quick to read, with the word in brackets."""
    sentences, firsts = np.unique(text.sentence_of_word[places], return_index=True)
    examples: dict[str, None] = {}
    for pick in np.argsort(np.abs(text.lengths[sentences] - _HANDY_LENGTH), kind="stable")[: 4 * _EXAMPLES].tolist():
        place, (start, end) = places[firsts[pick]], text.offsets[sentences[pick] : sentences[pick] + 2]
        first, last = max(start, place - _CONTEXT), min(end, place + _CONTEXT + 1)
        words = [text.forms.values[form] for form in text.forms.ids[first:last].tolist()]
        words[place - first] = f"[{words[place - first]}]"
        examples[("… " if first > start else "") + " ".join(words) + (" …" if last < end else "")] = None
    return list(examples)[:_EXAMPLES]
