"""`bootstrap` from 2,000 translated sentences, for languages that no built-in model has seen.

A floor is about a point under what it scores on the dev file.
"""

import numpy as np
import pytest

import lingstruct as ls
from lingstruct.evaluate import score


def bootstrapped(data, language, **inputs):
    folder = data / f"bitext/en-{language}/ntrex"
    model = ls.bootstrap((folder / "en.txt.gz", folder / f"{language}.txt.gz"), language=language, **inputs)
    assert language not in {record.get("language") for record in model.trained_on_}
    return model


def scores(model, path):
    gold = ls.read(path)
    bare = ls.Corpus.from_sentences(gold.sentences())
    return {name: counts.f1 for name, counts in score(gold, model.annotate(bare)).items()}


def test_turkish_tags_and_trees(data, tmp_path):
    model = bootstrapped(data, "tr")
    found = scores(model, data / "ud/tr/dev.conllu.gz")
    assert found["upos"] > 69.7
    assert found["uas"] > 47.4
    assert found["las"] > 32.1
    assert model.notes["report"]["word_order"] == "SOV, Postpositions, Genitive-Noun, Adjective-Noun"
    model.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 25e6


def test_swedish_trees_and_entities_from_projection_alone(data):
    model = bootstrapped(data, "sv", source="en")
    assert scores(model, data / "ud/sv/dev.conllu.gz")["las"] > 54.6
    assert scores(model, data / "ner/uner/sv_talbanken/dev.iob2.gz")["entities"] > 35  # it has few entities


@pytest.mark.filterwarnings("ignore:.* heads are left out of training")
def test_fifty_annotated_sentences_help(data):
    annotated = ls.read(data / "ud/tr/train.conllu.gz").select(np.arange(50))
    found = scores(bootstrapped(data, "tr", annotated=annotated), data / "ud/tr/dev.conllu.gz")
    assert found["upos"] > 75.3
    assert found["las"] > 35.5
