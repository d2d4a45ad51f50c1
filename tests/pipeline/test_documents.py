import json
import pickle
from itertools import count, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st

import lingstruct as ls


@pytest.fixture(scope="module")
def english():
    return ls.load("en", n_threads=1)


def test_a_document_has_sentences_words_and_entities_at_their_characters(english):
    text = "😀 Zoë met John Smith in Paris.\r\n\r\n  He didn't stay."
    document = english(text)
    assert [(it.text, it.start) for it in document.sentences] == [(text[:30], 0), ("He didn't stay.", 36)]
    assert [(it.text, it.type) for it in document.entities][-2:] == [("John Smith", "PER"), ("Paris", "LOC")]
    for part in [*document.sentences, *document.words, *document.entities]:
        assert text[part.start : part.end] == part.text
    he, _, _, stay, _ = document.sentences[1].words
    assert (he.id, he.upos, he.head, he.deprel, he.parent, stay.parent) == (1, "PRON", 4, "nsubj", stay, None)
    assert json.loads(json.dumps(document.to_dict()))["entities"][-1]["start"] == text.index("Paris")


def test_confidences_are_the_stages_own(english):
    document = english(["Other words.", "Anna Berg likes green Volvo boats."])[1]
    words = [[word.text for word in document.words]]
    marginals = english.tagger.predict_marginals(words)[0]
    assert [it.confidence for it in document.words] == pytest.approx(
        [row[it.upos] for row, it in zip(marginals, document.words, strict=True)], abs=1e-4
    )
    spans = english.entities.predict_spans(document.corpus)[0]
    assert spans
    assert [it.confidence for it in document.entities] == pytest.approx([it.confidence for it in spans], abs=1e-4)
    assert all(0 < word.confidence_of("heads") <= 1 for word in document.words)


@given(st.lists(st.text(st.sampled_from("aB .!'\"(\n\r\t\0é😀\u2029\ufeff\u200b\u0301中。"), max_size=12), max_size=4))
def test_each_text_is_annotated_as_if_it_stood_alone(english, texts):
    documents = english(texts)
    assert [it.to_dict()["sentences"] for it in documents] == [english(it).to_dict()["sentences"] for it in texts]
    for text, document in zip(texts, documents, strict=True):
        assert all(text[word.start : word.end] == word.text for word in document.words)


def test_any_collection_of_texts_gives_a_list(english):
    texts = ["I sleep.", "", " \n", "Half \ud83d here"]
    for collection in texts, iter(texts), tuple(texts), np.array(texts), pd.Series(texts, list("abcd"), object):
        documents = english(collection)
        assert [(it.text, len(it.words)) for it in documents] == list(zip(texts, [3, 0, 0, 3], strict=True))
    assert english([]) == english("").sentences == english("").entities == []


def test_pipe_reads_only_as_far_as_needed():
    tagger = ls.Tagger(n_threads=1).fit(toy.treebank(20))
    endless = (f"the dog sees {number}" for number in count())
    assert [it.words[1].upos for it in islice(tagger.pipe(endless), 2)] == ["NOUN"] * 2


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["a", None], "row 1 holds None"),
        (iter(["a", "b", float("nan")]), "row 2 holds nan"),
        (pd.Series(["a", None], ["first", "second"], "string"), "row 'second' holds <NA>"),
        ([["a", "b"]], r"row 0 holds \['a', 'b'\]"),
        (pd.DataFrame({"text": ["a"]}), "cannot take a DataFrame"),
        (b"a", "cannot take a bytes"),
        (None, "cannot take a NoneType"),
    ],
)
def test_what_is_no_text_is_named(english, texts, message):
    with pytest.raises((ls.InputError, TypeError), match=message):
        english(texts)


def test_the_words_of_a_contraction_have_its_place_unless_they_spell_it():
    segmenter = ls.Segmenter(contractions=ls.Contractions({"del": "de el", "dímelo": "dí me lo"}))
    words = ls.Pipeline(segmenter=segmenter)(["Sí.", "Ñu del dímelo"])[1].words
    places = [("Ñu", 0, 2), ("de", 3, 6), ("el", 3, 6), ("dí", 7, 9), ("me", 9, 11), ("lo", 11, 13)]
    assert [(it.text, it.start, it.end) for it in words] == places
    assert (words[0].upos, words[0].head, words[0].confidence) == (None, None, None)


def test_a_pickled_document_holds_neither_the_model_nor_the_other_texts(english):
    document = english(["A secret.", "I love London."])[1]
    pickled = pickle.dumps(document)
    assert len(pickled) < 10_000
    assert b"secret" not in pickled
    assert pickle.loads(pickled).to_dict() == document.to_dict()


def test_a_document_is_drawn_and_written(english):
    document = english(["First.", "I love London and <b> tags."])[1]
    assert "London" in document._repr_html_()
    assert "<b>" not in document._repr_html_()
    ls.write(document.corpus, "out.conllu")
    assert "# text = I love London and <b> tags.\n" in Path("out.conllu").read_text()


def test_confidences_are_of_the_model_as_it_was():
    tagger = ls.Tagger().fit(toy.treebank(20))
    document, expected = tagger("the dog"), tagger.predict_marginals([["the", "dog"]])[0][1]["NOUN"]
    tagger.fit([["dog"], ["the"]], [["A"], ["B"]])
    assert document.words[1].confidence == pytest.approx(expected)


def test_a_sentiment_model_labels_the_sentences_that_predict_finds():
    model = ls.SentimentModel().fit(*toy.reviews(40)[:2])
    texts = ["The dog is great.  The boat is awful<br>The book is lovely\nThe fish is dull", "", "It is superb."]
    documents = model(texts)
    assert [[it.sentiment for it in document.sentences] for document in documents] == model.predict(texts)
    sentence = documents[0].sentences[2]
    assert (sentence.text, sentence.start) == ("The book is lovely", texts[0].index("The book"))
    assert sentence.confidence == pytest.approx(model.predict_marginals(texts)[0][2][sentence.sentiment])
