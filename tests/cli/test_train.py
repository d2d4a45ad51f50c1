import csv
import json

import pytest
from commands import file, refusal, run, scores, text_of
from toy import reviews, treebank, with_names

import lingstruct as ls


@pytest.fixture(autouse=True)
def treebanks(in_empty_folder):
    ls.write(treebank(200), "train.conllu")
    ls.write(treebank(50, seed=1), "gold.conllu")


@pytest.mark.parametrize(
    ("command", "metric"),
    [
        ("tagger --dev gold.conllu", "upos"),
        ("tagger --stream", "upos"),
        ("tagger --order 2 --optimizer lbfgs --l1 0.1", "upos"),
        ("parser --non-projective --stream", "las"),
        ("parser --algorithm arc-eager --with-tagger --epochs 3", "las"),
    ],
)
def test_train_annotate_evaluate(command, metric):
    run("train", *command.split(), "train.conllu", "-o", "model")
    gold = ls.read("gold.conllu")
    words = ls.Corpus.from_forms(gold.forms, gold.offsets)
    ls.write(words if "tagger" in command else words.replace(upos=gold.upos), "input.conllu")
    run("annotate", "model", "input.conllu", "-o", "found.conllu")
    assert scores("gold.conllu", "found.conllu")[metric] > 95


def test_entities_from_a_gazetteer():
    sentences, _ = with_names(200)
    places = [" ".join(words[words.index("in") + 1 : -1]) for words in sentences if "in" in words]
    file("names", "".join(f"{name}\tLOC\n" for name in places[::2]))
    file("text", "\n".join(map(" ".join, sentences)))
    run("train", "ner", "text", "--format", "lines", "--gazetteer", "names", "--entity-rate", 0.07, "-o", "model")
    found = run("annotate", "model", file("new.txt", "the _\ndog _\nsees _\nin _\nOslo _\n. _\n")).stdout
    assert found.split()[1::2] == ["O", "O", "O", "O", "B-LOC", "O"]


def test_clusters_as_features_and_for_another_language():
    run("cluster", "train.conllu", "--classes", 8, "-o", "ours")
    run(
        "train", "tagger", "train.conllu", "--clusters", "ours", "--templates", file("list", "cluster\n"), "-o", "model"
    )
    theirs = file("theirs", "".join(f"x{line}\n" for line in text_of("ours").splitlines()))
    run(
        "annotate",
        "model",
        file("a.txt", "xthe xdog xsees x."),
        "--tokenized",
        "--clusters",
        theirs,
        "-o",
        "found.conllu",
    )
    assert ls.read("found.conllu").upos.strings().tolist() == ["DET", "NOUN", "VERB", "PUNCT"]


def test_sentiment_from_an_export():
    texts, ratings, _ = reviews(1000)
    with open("export.csv", "w", newline="") as export:  # noqa: PTH123
        csv.writer(export).writerows(
            [("Rating", "Review"), (5, ""), ("", "Hm."), *zip(ratings, map("\n".join, texts), strict=True)]
        )
    assert (
        "skipped 1 with no text and 1 with no rating" in run("train", "sentiment", "export.csv", "-o", "model").stderr
    )
    new = file("new.jsonl", '{"id": 7, "text": "The dog is great. The boat is superb."}\n{"text": ""}')
    first, empty = map(json.loads, run("annotate", "model", new).stdout.splitlines())
    assert (first["id"], first["labels"], empty["labels"]) == (7, ["POS", "POS"], [])
    ls.write_reviews(ls.Reviews.from_texts(*reviews(50, seed=1)), "gold.jsonl")
    run("annotate", "model", "gold.jsonl", "-o", "found.jsonl")
    assert 60 < scores("gold.jsonl", "found.jsonl")["sentiment"] < 100


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("tagger empty.conllu", "no sentences"),
        ("parser raw.txt", "no heads"),
        ("ner train.conllu", "no entity tags"),
        ("parser train.conllu --beam-size 4", "no setting beam-size"),
        ("tagger train.conllu --loss hinge --optimizer lbfgs", "smooth loss"),
    ],
)
def test_bad_input(command, message):
    file("empty.conllu", "")
    file("raw.txt", "Just words.")
    assert message in refusal("train", *command.split(), "-o", "model")
