"""Each model, trained on real data. A floor is about a point under what the model scores on the dev file."""

import gzip

import numpy as np
import pytest

import lingstruct as ls
from lingstruct.evaluate import score


@pytest.fixture(scope="module")
def english(data):
    train, dev = (ls.read(data / f"ud/en/{split}.conllu.gz") for split in ("train", "dev"))
    return train.select(np.arange(0, len(train), 6)), dev


@pytest.mark.parametrize(
    ("model", "floors"),
    [
        (ls.Tagger(), {"upos": 92.2}),
        (ls.Tagger(order=0), {"upos": 92}),
        (ls.Tagger(loss="perceptron", optimizer="asgd"), {"upos": 90.1}),
        (ls.HMMTagger(emissions="categorical", optimizer="em"), {"upos": 85.2}),
        (ls.GraphParser(), {"uas": 80.9, "las": 78.5}),
        (ls.GraphParser(projective=False, epochs=2), {"uas": 80, "las": 77.5}),
        (ls.ArcEagerParser(epochs=5), {"uas": 82.7, "las": 79.2}),
    ],
    ids=["crf", "order 0", "perceptron", "hmm", "eisner", "non-projective", "arc-eager"],
)
def test_english(english, model, floors):
    train, dev = english
    scores = score(dev, model.fit(train).annotate(dev))
    for name, floor in floors.items():
        assert scores[name].f1 > floor


def test_portuguese_entities(data):
    train, dev = (ls.read(data / f"ner/uner/pt_bosque/{split}.iob2.gz") for split in ("train", "dev"))
    model = ls.EntityRecognizer().fit(train.select(np.arange(0, len(train), 2)))
    assert score(dev, model.annotate(dev))["entities"].f1 > 69.8


def test_a_hungarian_pipeline_from_raw_text(data):
    train, dev = (ls.read(data / f"ud/hu/{split}.conllu.gz") for split in ("train", "dev"))
    model = ls.Pipeline().fit(train.select(np.arange(200)))
    lines = gzip.decompress((data / "ud/hu/dev.conllu.gz").read_bytes()).decode().splitlines()
    text = " ".join(line.removeprefix("# text = ") for line in lines if line.startswith("# text = "))
    scores = score(dev, model.annotate(model.segment(text)))
    for name, floor in {"words": 99, "upos": 85.9, "ufeats": 78.2, "lemmas": 83.5, "las": 55}.items():
        assert scores[name].f1 > floor
