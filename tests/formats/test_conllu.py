import gzip
from pathlib import Path

import conllu as peer
import pytest
from commands import conllu, file, text_of
from toy import heads_of, tags_of, treebank

import lingstruct as ls
from lingstruct.corpus import Labels
from lingstruct.runtime import files

ODD = conllu("""
    # newdoc id = a
    # text = del 10 000 # _
    0.1 ghost X _ _
    1-2 del _ _ _ SpaceAfter=No
    1 de ADP 3 case
    2 el DET 3 det Gloss=the
    3 10~000 NUM 0 root
    3.1 ghost X _ _
    4 # SYM _ _
    5 _ NOUN|VERB 3 dep

    #no space
    1 Ja INTJ 0 root
""").replace("ADP\t_\t_", "ADP\tx y\todd=|=feats")


def columns(corpus):
    return corpus.sentences(), tags_of(corpus), heads_of(corpus), corpus.deprels.strings().tolist()


def test_only_words_are_read_and_blanks_are_unknown():
    corpus = ls.read(file("a.conllu", ODD))
    assert corpus.sentences() == [["de", "el", "10 000", "#", "_"], ["Ja"]]
    assert heads_of(corpus) == [[3, 3, 0, -1, 3], [0]]
    assert corpus.upos.tolist()[4] == {"NOUN", "VERB"}


def test_writing_changes_only_the_replaced_column():
    corpus = ls.read(file("a.conllu", ODD))
    ls.write(corpus, "same.conllu")
    assert text_of("same.conllu") == ODD
    ls.write(corpus.replace(upos=Labels.from_labels(["ADP", "PRON", "NUM", "SYM", "NOUN", "INTJ"])), "new.conllu")
    assert text_of("new.conllu") == ODD.replace("DET", "PRON").replace("NOUN|VERB", "NOUN")


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + ODD,
        ODD.replace("\n", "\r\n"),
        ODD.rstrip("\n"),
        "\n" + ODD.replace("\n\n", "\n\n\n\n"),
        ODD.replace("\n\n", "\n" + "\t" * 9 + "\n"),
        gzip.compress(ODD.encode()),
    ],
    ids=["byte-order mark", "CRLF", "no final line", "blank lines", "line of tabs", "gzip"],
)
def test_other_ways_to_save_give_the_same(saved):
    assert columns(ls.read(file("B.CONLLU", saved))) == columns(ls.read(file("a.conllu", ODD)))


@pytest.mark.parametrize(
    ("rows", "line", "cause"),
    [
        ("1 a X 0 root\n1 b X 0 root", 2, "blank line"),
        ("1 a X 0 root\n2 b X 3 dep", 2, "head '3'"),
        ("1 a X 0 root\n2 b X -1 dep", 2, "head '-1'"),
        ("# c\n1 a X 2 dep\n2 b X 1 dep", 2, "cycle"),
        ("1 a X 0 root\n3 b X 1 dep", 2, "expected word 2"),
    ],
)
def test_a_broken_tree_names_its_line(rows, line, cause):
    with pytest.raises(ls.InputError, match=f"a.conllu, line {line}: .*{cause}"):
        ls.read(file("a.conllu", conllu(rows)))


@pytest.mark.parametrize(("encoding", "line"), [("latin-1", 2), ("utf-16", 1)])
def test_another_encoding_names_the_line_and_the_option(encoding, line):
    path = file("a.conllu", conllu("1 en DET 2 det\n2 häst NOUN 0 root"), encoding)
    with pytest.raises(ls.InputError, match=f"line {line}: .*`encoding`"):
        ls.read(path)
    assert ls.read(path, encoding=encoding).sentences() == [["en", "häst"]]


@pytest.mark.parametrize("word", ["a\tb", "a\nb", ""])
@pytest.mark.parametrize("format", ["conllu", "columns"])
def test_a_word_that_no_file_can_hold_is_refused(word, format):
    with pytest.raises(ls.InputError):
        ls.write(ls.Corpus.from_sentences([["fine", word]]), file("out", "old"), format=format)
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("out", "old")]


def test_a_stream_gives_what_the_whole_file_does(monkeypatch):
    ls.write(treebank(100), "a.conllu")
    monkeypatch.setattr(files, "BLOCK_BYTES", 300)
    pieces = list(ls.read_stream("a.conllu"))
    assert len(pieces) > 10
    assert columns(ls.Corpus.concatenate(pieces)) == columns(treebank(100))


def test_an_endless_line_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_LENGTH", 100)
    with pytest.raises(ls.InputError, match=r"line 2: over 100 bytes"):
        ls.read(file("a.conllu", "# a\n" + "x" * 200))


@pytest.mark.parametrize("language", ["en", "cs", "ar", "fr"])
def test_real_treebanks_read_as_the_conllu_library_reads_them(data, language):
    path = data / "ud" / language / "test.conllu.gz"
    original, corpus = gzip.decompress(path.read_bytes()).decode(), ls.read(path)
    words = [word for sentence in peer.parse(original) for word in sentence if isinstance(word["id"], int)]
    assert corpus.forms.tolist() == [word["form"] for word in words]
    assert corpus.heads.tolist() == [word["head"] for word in words]
    ls.write(corpus.replace(upos=corpus.upos, heads=corpus.heads, deprels=corpus.deprels), "again.conllu")
    assert text_of("again.conllu") == original
