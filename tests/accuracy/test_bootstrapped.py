"""`bootstrap` from 2,000 translated sentences. A floor is about a point under what it scores on the dev file."""

import lingstruct as ls
from lingstruct.evaluate import score


def news(data, language):
    return data / f"bitext/en-{language}/ntrex/en.txt.gz", data / f"bitext/en-{language}/ntrex/{language}.txt.gz"


def scores(model, path):
    gold = ls.read(path)
    bare = ls.Corpus.from_sentences(gold.sentences())
    return {name: counts.f1 for name, counts in score(gold, model.annotate(bare)).items()}


def test_french_tags_and_trees(data):
    found = scores(ls.bootstrap(news(data, "fr"), language="fr"), data / "ud/fr/dev.conllu.gz")
    assert found["upos"] > 88.3
    assert found["uas"] > 72.7
    assert found["las"] > 64.3


def test_portuguese_trees_and_entities_from_projection_alone(data):
    model = ls.bootstrap(news(data, "pt"), source="en", language="pt")
    assert scores(model, data / "ud/pt/dev.conllu.gz")["las"] > 56.2
    assert scores(model, data / "ner/uner/pt_bosque/dev.iob2.gz")["entities"] > 48.5
