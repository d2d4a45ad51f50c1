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


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("a.conll", "", "{id}\t{form}\t_\t{upos}\tN\t_\t{head}\t{deprel}"),
        (
            "a.conllup",
            "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC PARSEME:MWE\n",
            "{id}\t{form}\t_\t{upos}\t_\t_\t{head}\t{deprel}\t_\t_\t*",
        ),
        ("a.txt", "# global.columns = FORM X:Y DEPREL HEAD UPOS\n", "{form}\t*\t{deprel}\t{head}\t{upos}"),
    ],
)
def test_conll_x_and_conllu_plus_keep_their_columns(name, header, row):
    def sentence(upos):
        dogs = row.format(id=1, form="Dogs", upos=upos, head=2, deprel="nsubj")
        return f"{dogs}\n{row.format(id=2, form='bark', upos='VERB', head=0, deprel='root')}\n\n"

    corpus = ls.read(file(name, header + sentence("NOUN") * 2)).select([1])
    assert columns(corpus) == ([["Dogs", "bark"]], [["NOUN", "VERB"]], [[2, 0]], ["nsubj", "root"])
    ls.write(corpus.replace(upos=["X", "VERB"]), "out")
    assert text_of("out") == header + sentence("X")


@pytest.mark.parametrize("change", [{"heads": [2, 0, 0, 1]}, {"deprels": ["nsubj", "root", "obj", "root"]}])
def test_enhanced_arcs_go_where_the_tree_changed(change):
    sentence = "1\ta\t_\tX\t_\t_\t2\tnsubj\t2:nsubj\t_\n2\tb\t_\tX\t_\t_\t0\troot\t0:root\t_\n"
    sentence += "2.1\tb\t_\tX\t_\t_\t_\t_\t2:conj\t_\n\n"
    ls.write(ls.read(file("a.conllu", sentence * 2)).replace(**change), "b.conllu")
    same, changed = peer.parse(text_of("b.conllu"))
    assert same.serialize() == sentence
    assert [word["deps"] for word in changed] == [None] * 3


@pytest.mark.parametrize(
    "misc",
    [
        "name=B-PER name=I-PER name=O",
        "ner=B-PER ner=E-PER start_char=9|ner=O",
        "NER=PER NER=PER NER=O",
        "NE=B_PER NE=I_PER name=Bob",
    ],
)
def test_entities_under_other_keys_are_read_and_written_there(misc):
    content = conllu("1 Anna X 0 root {}\n2 Berg X 1 flat {}\n3 left X 1 dep {}".format(*misc.split()))
    corpus = ls.read(file("a.conllu", content))
    assert corpus.entities.strings().tolist() == ["B-PER", "I-PER", "O"]
    ls.write(corpus.replace(entities=["B-ORG", "I-ORG", "O"]), "b.conllu")
    assert text_of("b.conllu") == content.replace("PER", "ORG")


def test_a_multiword_token_gives_its_entity_tag_to_its_words():
    rows = "1 Banco X 0 root ner=B-ORG\n2-3 del _ _ _ ner=I-ORG\n2 de X 1 dep\n3 el X 1 dep\n4 Sur X 1 dep ner=E-ORG"
    corpus = ls.read(file("a.conllu", conllu(rows)))
    assert corpus.entities.strings().tolist() == ["B-ORG", "I-ORG", "I-ORG", "I-ORG"]
    ls.write(corpus.replace(entities=["O", "O", "O", "B-LOC"]), "b.conllu")
    assert ls.read("b.conllu").entities.strings().tolist() == ["O", "O", "O", "B-LOC"]
