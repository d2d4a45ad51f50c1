from dataclasses import dataclass

import numpy as np
import pytest
import toy
from commands import run
from sklearn.base import clone

import lingstruct as ls
from lingstruct.models.model import Model

TRAIN, TEST = toy.treebank(60), toy.treebank(30, seed=1)
SMALL = {"epochs": 3, "hash_bits": 12}


def words_of(corpus):
    return ls.Corpus.from_forms(corpus.forms, corpus.offsets)


def with_entities(corpus):
    return corpus.replace(entities=["B-PET" if form == "dog" else "O" for form in corpus.forms.tolist()])


@dataclass(kw_only=True, eq=False, repr=False)
class Memorizer(Model):
    """Tags a word as KNOWN if it was in the training data."""

    writes = ("upos",)

    def fit(self, corpus, *, dev=None):
        self.words_ = set(corpus.forms.tolist())
        self.record([])
        return self

    def _annotate(self, corpus, keep):
        return corpus.replace(upos=["KNOWN" if form in self.words_ else "NEW" for form in corpus.forms.tolist()])


@dataclass(kw_only=True, eq=False, repr=False)
class Witness(Model):
    reads, writes = ("upos", "lemmas"), ("xpos",)

    def fit(self, corpus, *, dev=None):
        self.met_, self.dev_ = corpus, dev
        self.record([])
        return self


def test_standard_stages_run_in_their_order_and_others_as_given():
    tagger, parser = ls.Tagger(), ls.GraphParser()
    pipeline = ls.Pipeline(parser=parser, tagger=tagger)
    assert list(pipeline.items()) == [("tagger", tagger), ("parser", parser)]
    assert (pipeline.tagger, pipeline["parser"], pipeline.entities) == (tagger, parser, None)
    assert (pipeline.reads, pipeline.writes) == ((), ("upos", "heads", "deprels"))
    custom = ls.Pipeline({"entities": ls.EntityRecognizer(), "mine": tagger})
    assert list(custom) == list(clone(custom)) == ["entities", "mine"]
    with pytest.raises(TypeError, match="tager is no standard stage"):
        ls.Pipeline(tager=tagger)


def test_nested_settings_are_those_of_scikit_learn():
    pipeline = ls.Pipeline({"mine": ls.Tagger()}, parser=ls.GraphParser(), language="en")
    twin = clone(pipeline.set_params(mine__order=2, parser__epochs=4, entities=ls.EntityRecognizer()))
    assert twin["mine"] is not pipeline["mine"]
    assert list(twin) == ["mine", "parser", "entities"]
    assert [twin.get_params()[name] for name in ("mine__order", "parser__epochs", "language")] == [2, 4, "en"]


def test_a_stage_meets_only_what_earlier_ones_predict_of_unseen_sentences():
    words = [["the", f"word{number}"] for number in range(10)]
    labels = [["A", "B"]] * 10
    corpus = ls.Corpus.from_sentences(words, upos=labels, xpos=labels, lemmas=words)
    witness = Witness()
    ls.Pipeline({"first": Memorizer(), "second": witness}).fit(corpus, dev=corpus)
    assert witness.met_.upos.strings().tolist() == ["KNOWN", "NEW"] * 10
    assert witness.dev_.upos.strings().tolist() == ["KNOWN"] * 20
    assert witness.met_.xpos.strings().tolist() == ["A", "B"] * 10
    assert not witness.met_.has("lemmas")


@pytest.mark.parametrize("tagger", [ls.Tagger(), ls.HMMTagger(epochs=8)], ids=repr)
def test_any_tagger_and_an_entity_stage_are_trained(tagger):
    pipeline = ls.Pipeline(tagger=tagger, parser=ls.GraphParser(**SMALL), entities=ls.EntityRecognizer())
    pipeline.fit(with_entities(TRAIN)).save("model.lstr")
    found = ls.load("model.lstr").annotate(words_of(TEST))
    assert np.mean(found.heads == TEST.heads) > 0.85
    assert found.entities.tolist() == with_entities(TEST).entities.tolist()
    assert tagger.score(TEST) > 0.85


def test_a_stage_with_nothing_to_learn_from_is_refused_unless_it_is_trained():
    pipeline = ls.Pipeline(tagger=ls.Tagger(), entities=ls.EntityRecognizer())
    with pytest.raises(ls.InputError, match="no entities for the entities stage"):
        pipeline.fit(TRAIN)
    pipeline.entities.fit(with_entities(TRAIN))
    assert pipeline.fit(TRAIN).annotate(words_of(TEST)).entities.names() == ["B-PET", "O"]


def test_a_failed_fit_changes_no_stage():
    pipeline = ls.Pipeline(tagger=ls.Tagger(), parser=ls.GraphParser(**SMALL)).fit(TRAIN)
    before = pipeline.annotate(words_of(TEST))
    renamed = TRAIN.replace(upos=TRAIN.upos.strings().map(str.lower))
    with pytest.raises(ValueError, match="loss"):
        pipeline.set_params(parser__loss="none").fit(renamed)
    assert pipeline.annotate(words_of(TEST)).upos.tolist() == before.upos.tolist()


@pytest.mark.parametrize("n_sentences", [1, 2, 3])
def test_fewer_sentences_than_folds_are_enough(n_sentences):
    corpus = toy.treebank(n_sentences)
    pipeline = ls.Pipeline(tagger=ls.Tagger(), parser=ls.GraphParser(**SMALL)).fit(corpus)
    assert pipeline.annotate(words_of(corpus)).upos.tolist() == corpus.upos.tolist()


def test_a_warm_start_with_a_tagger_keeps_what_the_pipeline_knew():
    stages = {"tagger": ls.Tagger(), "parser": ls.GraphParser(**SMALL), "entities": ls.EntityRecognizer()}
    ls.Pipeline(**stages, language="en").fit(with_entities(TRAIN)).save("old.lstr")
    little = ls.Corpus.from_sentences([["Go", "!"]] * 2, upos=[["VERB", "PUNCT"]] * 2, heads=[[0, 1]] * 2)
    ls.write(little, "little.conllu")
    run("train", "parser", "little.conllu", "--with-tagger", "--warm-start", "old.lstr", "-o", "new.lstr")
    new = ls.load("new.lstr")
    assert (list(new), new.language) == (list(stages), "en")
    assert new.tagger.score(TEST) > 0.9
    assert new.tagger.predict([["Go", "!"]]) == [["VERB", "PUNCT"]]
