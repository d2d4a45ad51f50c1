import sys
import warnings

import pytest
import regex
from commands import file
from hypothesis import given
from hypothesis import strategies as st

import lingstruct as ls
from lingstruct.runtime import files


def words(text, language=None):
    return ls.Corpus.from_text(text, language=language).forms.tolist()


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "Dr. Lee can't pay $1,200.50 (yet).", "Dr. Lee ca n't pay $ 1,200.50 ( yet ) ."),
        (
            "en",
            "See https://example.org/a?b=1, or a@example.org.",
            "See https://example.org/a?b=1 , or a@example.org .",
        ),
        ("fr", "L’homme qu'il voit", "L’ homme qu' il voit"),
        (None, "मैं हिन्दी बोलता हूँ।", "मैं हिन्दी बोलता हूँ ।"),
        (None, "مَرْحَبًا، بالعالم؟", "مَرْحَبًا ، بالعالم ؟"),
        (None, "ok👩🏽‍💻🇸🇪!", "ok 👩🏽‍💻 🇸🇪 !"),
    ],
)
def test_words(language, text, expected):
    assert words(text, language) == expected.split()


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Cf"]) | st.sampled_from(" \n.'-\u0301")))
def test_no_character_is_lost(text):
    assert "".join(words(text)) == "".join(text.split())


@given(st.text(st.sampled_from("aक्षिेب\u064e\u0301.'-1 ")))
def test_no_word_is_cut_from_its_marks(text):
    text = regex.sub(r"(?<!\S)\p{M}+", "", text)
    assert not any(regex.match(r"\p{M}", word) for word in words(text))


def test_a_blank_line_ends_a_sentence_and_a_line_break_does_not():
    corpus = ls.Corpus.from_text("A title\n\nIt goes\non. It ends.")
    assert corpus.sentences() == [["A", "title"], ["It", "goes", "on", "."], ["It", "ends", "."]]


def test_an_opening_quotation_mark_opens_its_sentence():
    assert ls.Corpus.from_text("Hon ler. ”Vi går”, säger han.").sentences()[0] == ["Hon", "ler", "."]


def test_a_paragraph_of_many_windows_keeps_its_sentences():
    sentences = [f"Dr. Lee saw {'very ' * (number % 7 or 1000)}many of them." for number in range(50)]
    found = ls.Corpus.from_text(" ".join(sentences), language="en")
    assert found.lengths.tolist() == [len(sentence.split()) + 1 for sentence in sentences]


def test_a_stream_never_cuts_a_sentence(monkeypatch):
    whole = ls.read(file("a.txt", "One goes\non here. Two ends\nthere.\n" * 50))
    monkeypatch.setattr(files, "BLOCK_BYTES", 64)
    assert ls.Corpus.concatenate(list(ls.read_stream("a.txt"))).sentences() == whole.sentences()


def test_text_without_spaces_is_cut_by_icu():
    with warnings.catch_warnings(action="error"):
        assert words("ฉันชอบกินข้าว") == ["ฉัน", "ชอบ", "กิน", "ข้าว"]


def test_text_without_spaces_points_to_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "icu4py.breakers", None)
    with pytest.warns(ls.InputWarning, match="icu"):
        words("ฉันชอบกินข้าว")


@pytest.mark.parametrize("separator", [" ||| ", "\t", None])
def test_bitext_lines_stay_paired(separator):
    sides = ["a  b\u2028c", "d\fe", ""], ["A B", "D\x85E", "F"]
    if separator:
        paths = [file("both", "\n".join(map(separator.join, zip(*sides, strict=True))))]
    else:
        paths = [file(str(number), "\n".join(side) + "\n") for number, side in enumerate(sides)]
    bitext = ls.read_bitext(*paths, tokenized=True)
    assert bitext.source.sentences() == [["a", "b", "c"], ["d", "e"], []]
    assert bitext.target.sentences() == [["A", "B"], ["D", "E"], ["F"]]
