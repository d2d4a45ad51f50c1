from pathlib import Path

import pytest
from commands import file, refusal, run, scores, text_of
from inflected import only, treebank

import lingstruct as ls

TRAIN, TEST = treebank(40), treebank(10, seed=1)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipeline")
    ls.write(TRAIN, folder / "train.conllu")
    ls.write(treebank(5, seed=2), folder / "dev.conllu")
    run("train", "pipeline", folder / "train.conllu", "--dev", folder / "dev.conllu", "-o", folder / "xx.lstr")
    return folder / "xx.lstr"


def test_every_column_is_filled_from_raw_text(model):
    ls.write(TEST, "gold.conllu")
    run("annotate", model, file("story.txt", " ".join(TEST.forms.tolist())), "-o", "found.conllu")
    found = scores("gold.conllu", "found.conllu")
    assert min(found[name] for name in ("sentences", "alltags", "lemmas", "mlas", "blex")) > 85
    word = ls.load(model)("Zo balätuk zo sodan gefadalt .").words[1]
    assert (word.lemma, word.xpos, word.features) == ("balat", "N", {"Case": "Acc", "Number": "Plur"})
    assert 0.5 < word.confidence_of("feats") <= 1
    shown = run("show", "found.conllu").stdout
    assert "Case=Acc|Number=" in shown
    assert "V|past" in shown


def test_kept_columns_come_back_as_they_were(model):
    odd = only(TEST).replace(**{name: ["Odd=Yes"] * TEST.n_words for name in ("lemmas", "xpos", "feats")})
    ls.write(odd, "odd.conllu")
    assert run("annotate", model, "odd.conllu").stdout.count("Odd") == 0
    kept = run("annotate", model, "odd.conllu", "--keep", "lemmas", "--keep", "xpos", "--keep", "feats").stdout
    assert kept.count("Odd") == text_of("odd.conllu").count("Odd")


@pytest.mark.parametrize(
    ("layers", "stages"),
    [
        (["upos"], {"tagger": ls.Tagger}),
        (["feats"], {"morphology": ls.Morphologizer}),
        (["lemmas"], {"lemmatizer": ls.Lemmatizer}),
        (["upos", "xpos", "entities"], {"tagger": ls.Morphologizer, "entities": ls.EntityRecognizer}),
    ],
)
def test_the_stages_are_those_that_the_data_can_teach(layers, stages):
    named = TRAIN.replace(entities=["B-PER" if it == "Zo" else "O" for it in TRAIN.forms.tolist()])
    pipeline = ls.Pipeline().fit(only(named, *layers))
    assert {name: type(stage) for name, stage in pipeline.items()} == {"segmenter": ls.Segmenter, **stages}
    assert list(pipeline.writes) == layers
    assert all(map(pipeline.annotate(only(TEST)).has, layers))


def test_a_warm_start_adds_the_stages_that_are_missing():
    ls.Pipeline().fit(only(TRAIN, "upos")).save("tags.lstr")
    ls.write(only(TRAIN, "upos", "feats", "lemmas"), "more.conllu")
    run("train", "pipeline", "more.conllu", "--warm-start", "tags.lstr", "-o", "more.lstr")
    assert list(ls.load("more.lstr")) == ["segmenter", "tagger", "morphology", "lemmatizer"]


def test_raw_text_is_no_treebank():
    assert "annotation" in refusal("train", "pipeline", file("story.txt", "Just words."), "-o", "xx.lstr")
    assert not Path("xx.lstr").exists()


def test_a_file_of_entities_may_stand_beside_the_treebank():
    ls.write(only(TRAIN, "upos"), "tags.conllu")
    names = file("names.iob", "Anna\tB-PER\nzo\tO\n.\tO\n\n" * 20)
    run("train", "pipeline", "tags.conllu", names, "-o", "both.lstr")
    model = ls.load("both.lstr")
    assert [(it.text, it.type) for it in model("Anna zo .").entities] == [("Anna", "PER")]
    assert [record["file"] for record in model.segmenter.trained_on_] == ["tags.conllu"]
    assert model.tagger.score(TEST) > 0.9
