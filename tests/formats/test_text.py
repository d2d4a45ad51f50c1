import pytest
from commands import file

import lingstruct as ls
from lingstruct.runtime import files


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
