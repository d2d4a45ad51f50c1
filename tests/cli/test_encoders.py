"""The commands that take an encoder, with a tiny random one."""

import shutil

import pytest
import tiny_encoder
import toy
from commands import file, refusal, run, scores

import lingstruct as ls
from lingstruct.encoder import encoder

QUICK = "--epochs", 4, "--learning-rate", 0.4, "--threads", 1


@pytest.fixture(autouse=True)
def treebanks(in_empty_folder):
    for name, size, seed in ("train", 80, 0), ("test", 20, 1):
        ls.write(toy.treebank(size, seed), f"{name}.conllu")


def scored(model, *options):
    file("words.txt", "".join(" ".join(words) + "\n" for words in toy.treebank(20, 1).sentences()))
    run("annotate", model, "words.txt", "--format", "lines", "--tokenized", "-o", "found.conllu", *options)
    return scores("test.conllu", "found.conllu")


def test_a_pipeline_learns_every_column_and_goes_on_from_itself(tiny):
    treebank = toy.treebank(80)
    tags, words = treebank.upos.strings().tolist(), treebank.forms.tolist()
    feats = ["Number=Sing" if tag == "NOUN" else "_" for tag in tags]
    ls.write(treebank.replace(feats=feats, xpos=[tag.lower() for tag in tags], lemmas=words), "whole.conllu")
    run("train", "pipeline", "train.conllu", "--encoder", tiny, "-o", "first.lstr")
    assert scored("first.lstr")["las"] > 90
    run("train", "pipeline", "whole.conllu", "--warm-start", "first.lstr", "-o", "second.lstr")
    [word] = [word for word in ls.load("second.lstr")("the old dog sees a boat.").words if word.text == "dog"]
    assert (word.upos, word.xpos, word.lemma, word.deprel) == ("NOUN", "noun", "dog", "nsubj")
    assert "Sing" in str(word.feats)
    run("show", "test.conllu", "--model", "second.lstr", "--precision", "float32")


def test_single_models_keep_their_encoder(tiny):
    run("train", "tagger", "train.conllu", "--encoder", tiny, "--dev", "test.conllu", *QUICK, "-o", "tagger.lstr")
    assert list(ls.load("tagger.lstr")) == ["encoder", "tagger"]
    run("train", "parser", "train.conllu", "--encoder", tiny, "--with-tagger", *QUICK, "-o", "both.lstr")
    run("train", "parser", "train.conllu", "--warm-start", "both.lstr", *QUICK, "-o", "parser.lstr")
    assert scored("tagger.lstr")["upos"] > 90
    assert scored("parser.lstr")["las"] > 90
    words, tags = toy.with_names(80)
    ls.write(ls.Corpus.from_sentences(words, entities=tags), "names.iob")
    run("train", "ner", "names.iob", "--encoder", tiny, *QUICK, "-o", "names.lstr")
    assert [it.text for it in ls.load("names.lstr")("the dog sees a boat with Kamos.").entities] == ["Kamos"]


def test_the_encoder_can_move_but_not_change(tiny):
    run("train", "tagger", "train.conllu", "--encoder", shutil.copytree(tiny, "own"), *QUICK, "-o", "tagger.lstr")
    expected = scored("tagger.lstr")
    shutil.move("own", "moved")
    assert "--encoder" in refusal("annotate", "tagger.lstr", "words.txt")
    assert scored("tagger.lstr", "--encoder", "moved") == expected
    tiny_encoder.make("other", seed=1)
    assert "is not the encoder" in refusal("annotate", "tagger.lstr", "words.txt", "--encoder", "other")
    assert "cannot use the device" in refusal(
        "annotate", "tagger.lstr", "words.txt", "--encoder", "moved", "--device", "x"
    )


def test_workers_give_the_same_annotation(tiny, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(encoder, "_TASK_PIECES", 100)
    run("train", "tagger", "train.conllu", "--encoder", tiny, *QUICK, "-o", "here.lstr")
    loopback = {
        "host": "127.0.0.1",
        "protocol": "tcp",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(n_workers=2, processes=False, **loopback) as cluster:
        spread = "--scheduler", cluster.scheduler_address
        run("train", "tagger", "train.conllu", "--encoder", tiny, *QUICK, *spread, "-o", "there.lstr")
        assert cluster.scheduler.n_tasks > 1
        found = run("annotate", "there.lstr", "test.conllu", *spread).stdout
    assert found == run("annotate", "here.lstr", "test.conllu").stdout


def test_options_that_cannot_apply_are_refused(tiny):
    train = "train", "parser", "train.conllu", "-o", "parser.lstr"
    assert "graph parser can" in refusal(*train, "--encoder", tiny, "--algorithm", "arc-eager")
    assert "--stream" in refusal(*train, "--encoder", tiny, "--stream")
    assert "--device applies only" in refusal(*train, "--device", "cuda")
    assert "--encoder applies only" in refusal("annotate", "en", "train.conllu", "--encoder", tiny)
