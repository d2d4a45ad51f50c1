"""A file is read as what it is or refused, and `annotate` overwrites only tags."""

import json
import os
import threading

import pytest
from commands import conllu, file, refusal, run, text_of

import lingstruct as ls

TREE = conllu("1 Dogs NOUN 2 nsubj\n2 bark VERB 0 root")
REVIEW = json.dumps({"sentences": ["Good.", "Bad."], "labels": ["POS", "NEG"]}) + "\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "id\ttext\na17\tAnna lives in Oslo.\na18\tShe has a dog.\n"),
        ("a.txt", "id\ttext\na17\tAnna lives in Oslo.\na18\tShe has a dog.\n"),
        ("a.tsv", "It is very good.\tPOS\nIt broke at once.\tNEG\n"),
        ("a.tsv", "dogs\tdog\nbarked\tbark\nwent\tgo\n"),
        ("a.tsv", "the\t120\ndog\t7\n"),
        ("a.tsv", "dog\thund\ncat\tkatt\n"),
        ("a.tsv", "Anna lives in Oslo.\nShe has a dog.\n"),
        ("a.conll", "Dogs 2 nsubj\nbark 0 root\n"),
        ("a.csv", "id,words\n1,Anna lives in Oslo.\n"),
        ("a.txt", "The dog. ||| Hunden.\n"),
        ("a.txt", "<html>\n<body><p>Hello.</p></body></html>"),
        ("a.txt", "Some <b>bold</b> words.\nA <a href='x'>link</a>.\n"),
        ("a", '<?xml version="1.0"?>\n<text>Hello.</text>'),
        ("a.txt", "1\n00:00:01,000 --> 00:00:02,000\nHello.\n"),
        ("a.txt", "{\\rtf1\\ansi Hello.}"),
    ],
)
def test_what_fits_no_format_names_the_line_and_the_option(name, content):
    with pytest.raises(ls.InputError, match=r"line \d: .*`format"):
        ls.read(file(name, content))
    assert ls.read(name, format="lines").n_words


@pytest.mark.parametrize(
    "content",
    [
        "\tAn indented line.\n\tAnd another.\n",
        "HELLO WORLD\nGOOD BYE\n",
        "[1] A note.\n",
        "{a} <3 a < b\n",
        "Plan B\n",
        "",
    ],
)
def test_odd_prose_is_prose(content):
    assert ls.read(file("a.txt", content)).source.format == "text"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.conllu", TREE.replace("\t", " "), "spaces"),
        ("a.txt", TREE.replace("\t", "    "), "spaces"),
        ("a.conllu", "Anna\tB-PER\nsings\tO\n", "10 tab-separated"),
        ("a.conllu", "Anna sings.\n", "10 tab-separated"),
        ("a.jsonl", TREE, "not JSON"),
    ],
)
def test_content_never_overrules_a_clear_suffix(name, content, cause):
    with pytest.raises(ls.InputError, match=f"line 1: .*{cause}"):
        ls.read(file(name, content))


@pytest.mark.parametrize(
    "content",
    [
        "Anna\tPER\nlives\tO\nin\tO\nOslo\tLOC\n\n",
        "Anna\tb-per\nlives\to\nin\to\nOslo\tb-loc\n\n",
        "B-PER\tAnna\nO\tlives\nO\tin\nB-LOC\tOslo\n\n",
        "Anna B_PER\nlives O\nin O\nOslo B_LOC\n\n",
        "Anna PER_B\nlives O\nin O\nOslo LOC_B\n\n",
        "ner\tword\tlemma\nB-PER\tAnna\tAnna\nO\tlives\tlive\nO\tin\tin\nB-LOC\tOslo\tOslo\n\n",
    ],
)
@pytest.mark.parametrize("name", ["a.tsv", "a.txt"])
def test_entities_are_found_however_they_are_spelt_and_come_back_alike(name, content):
    corpus = ls.read(file(name, content))
    assert corpus.sentences() == [["Anna", "lives", "in", "Oslo"]]
    assert corpus.entities.strings().tolist() == ["B-PER", "O", "O", "B-LOC"]
    ls.write(corpus.replace(entities=["B-PER", "O", "O", "B-ORG"], upos=["X"] * 4), "b.tsv")
    assert text_of("b.tsv") == content.replace("LOC", "ORG").replace("loc", "org")


@pytest.mark.parametrize("row", ["{}\t{}\tlemma", "{}\t{}\t2\tnsubj", "{} {}", "{}\t{}\tCase=Nom"])
def test_only_the_column_of_tags_is_overwritten(row):
    def rows(*tags):
        return "".join(row.format(*it) + "\n" for it in zip(["Dogs", "bark"], tags, strict=True)) + "\n"

    ls.write(ls.read(file("a.txt", rows("NOUN", "VERB"))).replace(upos=["X", "SYM"]), "b.txt")
    assert text_of("b.txt") == rows("X", "SYM")


def test_a_column_of_other_labels_is_overwritten_only_if_it_is_named():
    file("a.tsv", "hola\tES\nhello\tEN\n")
    assert "--tag-column" in refusal("annotate", "en", "a.tsv", "-o", "b.tsv")
    assert "EN" not in run("annotate", "en", "a.tsv", "--tag-column", 2).stdout
    ls.write(ls.read("a.tsv").replace(upos=["EN", "EN"]), "b.tsv")
    assert text_of("b.tsv") == "hola\tEN\nhello\tEN\n\n"


def test_a_clear_suffix_of_the_output_is_kept_to():
    corpus = ls.read(file("a.iob", "Anna B-PER\nsings O\n"))
    ls.write(corpus, "b.conllu")
    assert "1\tAnna\t_\t_\t_\t_\t_\t_\t_\tNE=B-PER\n" in text_of("b.conllu")


def test_only_a_file_that_comes_back_in_its_format_is_annotated_in_place():
    run("annotate", "en", file("a.conllu", TREE), "-o", "a.conllu")
    assert "another format" in refusal("annotate", "en", file("a.txt", "Dogs bark."), "-o", "a.txt")
    assert text_of("a.txt") == "Dogs bark."


@pytest.mark.parametrize(
    "content",
    [
        "1\tHunden sover.\n2\tVi går hem.\n",
        '<doc id="1" title="x">\nHunden sover.\n</doc>\n<doc id="2">\nVi går hem.\n</doc>\n',
        "Hunden sover.\n<range>\n\nVi går hem.\n",
    ],
    ids=["Leipzig", "WikiExtractor", "eBible"],
)
@pytest.mark.parametrize("format", [None, "lines"])
def test_the_marks_of_published_corpora_are_no_words(content, format):
    assert ls.read(file("a.txt", content), format=format).forms.tolist() == [
        "Hunden",
        "sover",
        ".",
        "Vi",
        "går",
        "hem",
        ".",
    ]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("content", [TREE, REVIEW])
def test_a_pipe_is_opened_once(content):
    os.mkfifo("pipe")
    threading.Thread(target=file, args=("pipe", content), daemon=True).start()
    piped = run("evaluate", "pipe", file("a", content), "--json").stdout
    assert piped == run("evaluate", "a", "a", "--json").stdout


@pytest.mark.parametrize(
    ("name", "header", "record"),
    [
        ("a.conllu", "", TREE),
        ("a.jsonl", "", REVIEW),
        ("a.json", "[", '{"text": "Hi."},\n'),
        ("a.tsv", "text\tstars\n", "Hi.\t4\n"),
    ],
)
def test_show_stops_reading_after_the_first(name, header, record):
    file(name, header + record * 20_000 + 'x\t\t\t"{\n')
    assert "the first 2." in run("show", name, "--first", 2).stdout


def test_all_published_tag_files_are_columns(data):
    paths = list((data / "pos").glob("*/dev.txt.gz"))
    assert len(paths) > 5
    for path in paths:
        assert {"NOUN", "VERB"} <= set(ls.read(path).upos.names()), path
