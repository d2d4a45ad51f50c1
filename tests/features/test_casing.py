"""Text in capitals or in title case, against the definitions written out in plain Python."""

from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lingstruct as ls
from lingstruct._ext import cases
from lingstruct.features.casing import Casing

WORDS = st.sampled_from(["A", "AB", "ÉT", "Ab", "aB", "1A", "of", "longer", "ǅe", "Ǆ", "ª", "1", "", "中"])


def case_of(word):
    if word.islower():
        return cases.LOWER
    if word.isupper() and (len(word) > 1 or not word[0].isupper()):
        return cases.UPPER
    return cases.TITLE if word[:1].isupper() else cases.CASELESS


def marked(sentence):
    kinds = list(map(case_of, sentence))
    firsts = [not any(kinds[:place]) for place in range(len(sentence))]
    n_titled, lower = kinds.count(cases.TITLE), [word for word in sentence if word.islower()]
    is_title = n_titled >= max(4, 1.5 * len(lower)) and all(len(word) <= 4 for word in lower)
    in_capitals = []
    for has_small, run in groupby(sentence, lambda it: case_of(it) in (cases.LOWER, cases.TITLE) and not it.isupper()):
        of_run = list(map(case_of, run))
        in_capitals += [bool(kind) and not has_small and of_run.count(cases.UPPER) >= 3 for kind in of_run]
    return [
        (kind, first, is_title and kind == cases.TITLE and not first, capitals)
        for kind, first, capitals in zip(kinds, firsts, in_capitals, strict=True)
    ]


@given(st.lists(st.lists(WORDS, max_size=9), max_size=3))
def test_the_marks_of_words(sentences):
    marks, has_any = cases.marks_of(*ls.Corpus.from_sentences(sentences).packed)
    flags = cases.FIRST, cases.IN_TITLE, cases.IN_CAPITALS
    expected = [word for sentence in sentences for word in marked(sentence)]
    assert [(it & cases.CASE, *(bool(it & flag) for flag in flags)) for it in marks.tolist()] == expected
    assert has_any == any(title or capitals for _, _, title, capitals in expected)


@pytest.mark.parametrize(("copies", "headline"), [(1, "Rain falls today"), (400, "RAIN FALLS TODAY")])
def test_headlines_within_sentences_stay_only_if_training_had_many(copies, headline):
    mixed = ["RAIN", "FALLS", "TODAY", "Oslo", "reports"]
    training = ls.Corpus.from_sentences([mixed] * copies + [["the", "rain", "falls", "today"]] * 2 * copies)
    casing = Casing.restored(Casing.of(training).stored())
    read = casing.applied(ls.Corpus.from_sentences([mixed, mixed[:3]]), training.spelling, {})
    assert list(map(" ".join, read.sentences())) == [f"{headline} Oslo reports", "Rain falls today"]
