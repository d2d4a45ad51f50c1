"""What models see of a word."""

import unicodedata
from enum import Enum

import numpy as np
import pytest
from commands import file
from hypothesis import given
from hypothesis import strategies as st
from samples import FOLDER

import lingstruct as ls
from lingstruct.runtime.storage import read_model, write_model
from lingstruct.text.normalize import VERSION_1, normalize

ALIKE = [
    ("Krankenkasse", "Kran\xadken\xadkas\xadse"),
    ("was", "\u202bwas\u200e"),
    ("goʻzal", "go'zal"),
    ("go‘zal", "go´zal"),
    ("și", "şi"),
    ("کتابی", "كتابي"),
    ("كتاب", "كتـــاب"),
    ("office", "oﬃce"),
    ("é", "e\xad\u0301"),
]


@given(st.lists(st.text("aIİé’\xad\u0301ﬁ \n", max_size=3), max_size=6))
def test_many_words_at_once_are_normalized_as_each_is_alone(words):
    for spelling in normalize, normalize.suited_to(["ı"]):
        forms = list(map(spelling, words))
        assert spelling.with_lower_case(words) == (forms, list(map(spelling.lower, forms)))


def test_no_character_that_composes_or_has_a_lower_case_is_passed_over():
    characters = [chr(code) for code in range(0x20000) if not 0xD800 <= code < 0xE000]
    words = characters + [unicodedata.normalize("NFD", character) for character in characters]
    forms = list(map(normalize, words))
    assert normalize.with_lower_case(words) == (forms, list(map(normalize.lower, forms)))


def tagger_of(words):
    tags = [[f"T{number}"] for number in range(len(words))]
    return ls.Tagger(templates=["lower"], order=0, dropout=0).fit([[word] for word in words], tags), tags


def test_a_model_takes_look_alikes_for_one_word():
    trained, typed = zip(*(pair for pair in ALIKE if pair[0] != "go‘zal"), strict=True)
    tagger, tags = tagger_of(trained)
    tagger.save("a.lstr")
    assert ls.load("a.lstr").predict([[word] for word in typed]) == tags


@pytest.mark.parametrize("pair", ALIKE)
def test_a_dictionary_and_a_text_find_each_other(pair):
    for listed, typed in (pair, pair[::-1]):
        assert ls.TagDictionary({listed: "NOUN"}).coverage(ls.Corpus.from_text(typed)) == 1


def test_what_distinguishes_words_stays():
    words = ["على", "علي", "می\u200cرود", "میرود", "ılık", "ilik", "\u200e"]
    assert len(set(map(normalize, words)) - {""}) == len(words)


def test_turkish_capitals():
    tagger, tags = tagger_of(["ılık", "ilik", "iyi", "ışık"])
    tagger.save("a.lstr")
    assert ls.load("a.lstr").predict([["ILIK"], ["İLİK"], ["İyi"], ["Işık"]]) == tags
    text = ls.Corpus.from_text("İyi ışık Işık ILIK")
    dictionary = ls.TagDictionary({"iyi": "ADJ", "ışık": "NOUN", "ılık": "ADJ", "ilik": "NOUN"})
    assert dictionary.lookup(text).strings().tolist() == ["ADJ", "NOUN", "NOUN", "ADJ"]


def test_a_turkish_name_leaves_other_languages_their_i():
    assert ls.TagDictionary({"it": "PRON"}).lookup(ls.Corpus.from_text("It is Işık")).known()[0]
    assert tagger_of(["it", "is"])[0].predict([["It"], ["IS"]]) == [["T0"], ["T1"]]


def test_the_output_keeps_the_users_characters():
    text = "She\u200e was\u200e in Lon\xaddon şi ﬁne."
    ls.annotate_file(ls.load("en"), file("a.txt", text), "a.conllu")
    assert ls.read("a.conllu").sentences() == [text.replace(".", " .").split()]


def test_subclasses_of_str_are_read_as_their_text():
    words, english = ["The", "dog", "barks"], ls.load("en")
    members = list(Enum("Words", {word: word for word in words}, type=str))
    found = [english.annotate(ls.Corpus.from_sentences([it])) for it in (words, np.array(words), members)]
    assert [it.xpos.tolist() + it.lemmas.tolist() for it in found[1:]] == [
        found[0].xpos.tolist() + found[0].lemmas.tolist()
    ] * 2


def test_a_model_reads_words_as_its_file_says():
    tagger, _ = tagger_of(["other", "și"])
    tagger.save("a.lstr")
    stored = read_model("a.lstr")
    stored.facts["normalization"]["replacements"] = {"ž": "ş"}
    write_model(stored, "b.lstr")
    assert ls.load("b.lstr").predict([["ži"]]) == [["T1"]] != tagger.predict([["ži"]])


@pytest.mark.parametrize("kind", ["tagger", "hmm-tagger", "entity-recognizer"])
def test_format_1_keeps_its_normalization(kind):
    """There a soft hyphen made another word."""
    ls.load(FOLDER / "1" / f"{kind}.lstr").save("again.lstr")
    model = ls.load("again.lstr")
    assert model.chain_.normalization == VERSION_1
    assert model.predict_marginals([["the", "dog"]]) != model.predict_marginals([["th\xade", "do\xadg"]])


@pytest.mark.parametrize("change", [str.upper, str.title])
def test_capitals_are_not_one_entity(change):
    people, places = ["Maria Lopez", "Tom Berg", "Ana Ruiz", "Li Wei"], ["London", "Paris", "Oslo", "NYC"]
    sentences, tags = [], []
    for person in people:
        for place in places:
            for verb in ("flew", "drove", "walked"):
                sentences.append(f"Then {person} {verb} home to {place} with friends .".split())
                tags.append(["O", "B-PER", "I-PER", "O", "O", "O", "B-LOC", "O", "O", "O"])
    ls.EntityRecognizer().fit(sentences, tags).save("a.lstr")
    changed = [list(map(change, sentence)) for sentence in sentences[:9]]
    assert ls.load("a.lstr").predict(changed) == tags[:9]
    assert ls.load("a.lstr").annotate(ls.Corpus.from_sentences(changed)).sentences() == changed
