import pickle
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from inflected import accuracy, only, strings, treebank

import lingstruct as ls
from lingstruct._ext.lemmas import apply
from lingstruct.models.morphology.edits import edit_between

TRAIN, TEST = treebank(100), treebank(30, seed=1)


def corpus_of(rows):
    """A sentence for each line, of words written as form/lemma/tag."""
    sentences = [[word.split("/") for word in line.split()] for line in rows.strip().splitlines()]
    words, lemmas, upos = ([[word[i] for word in sentence] for sentence in sentences] for i in range(3))
    return ls.Corpus.from_sentences(words, lemmas=lemmas, upos=upos)


def check(train, test):
    gold = corpus_of(test)
    assert strings(ls.Lemmatizer().fit(corpus_of(train)).annotate(only(gold, "upos")), "lemmas") == strings(
        gold, "lemmas"
    )


@given(st.text("abc.(", min_size=1, max_size=9), st.text("abc.(", min_size=1, max_size=9))
def test_an_edit_makes_the_lemma_that_it_came_from(word, lemma):
    assert apply(edit_between(word, lemma, lemma), word, word) == lemma


def test_prefixes_endings_and_inner_vowels_of_unseen_words():
    model = ls.Lemmatizer().fit(TRAIN)
    model.save("model.lstr")
    for model in model, ls.load("model.lstr"), pickle.loads(pickle.dumps(model)), model.quantized():  # noqa: B020
        assert accuracy(TEST, model.annotate(only(TEST, "upos", "xpos", "feats")), "lemmas") == 1
    assert accuracy(TEST, model.annotate(only(TEST)), "lemmas") > 0.85
    assert not any(word.encode() in Path("model.lstr").read_bytes() for word in TRAIN.forms.values if len(word) > 5)


def test_case_follows_the_tag_and_the_word():
    check(
        """Dogs/dog/N see/see/V Anna/Anna/P and/and/C NATO/NATO/P cats/cat/N
        Cats/cat/N see/see/V English/English/A McCoy/McCoy/P BIRDS/bird/N
        Old/old/A I/I/X iPhone/iPhone/P""",
        """Boats/boat/N see/see/V Berg/Berg/P and/and/C UNESCO/UNESCO/P SHIPS/ship/N eBay/eBay/P
        English/English/A
        Green/green/A French/French/A I/I/X""",
    )


def test_turkish_capitals_and_the_users_own_letters():
    check(
        "Işıklar/ışık/N İpler/ip/N kızlar/kız/N evler/ev/N atlar/at/N eller/el/N",
        "Irmaklar/ırmak/N İşler/iş/N șoșler/șoș/N d’ler/d’/N",
    )


def test_the_tag_tells_homographs_apart():
    check("saw/see/V saw/saw/N went/go/V", "saw/saw/N saw/see/V Went/go/V 1990/1990/N")


def test_ambiguous_lemmas_are_resolved_by_the_other_words():
    lemmas = [[{"bakes", "bake"}, {"likes", "like"}, "hope", "vote", None]]
    corpus = ls.Corpus.from_sentences([["bakes", "likes", "hopes", "votes", "rides"]], lemmas=lemmas)
    assert strings(ls.Lemmatizer().fit(corpus).annotate(only(corpus)), "lemmas") == [
        "bake",
        "like",
        "hope",
        "vote",
        "ride",
    ]


def test_kept_lemmas_stand_and_a_warm_start_adds_words():
    model = ls.Lemmatizer().fit(TRAIN)
    given = only(TEST, "upos").replace(lemmas=["mine"] + [None] * (TEST.n_words - 1))
    assert strings(model.annotate(given, keep=["lemmas"]), "lemmas")[:3:2] == ["mine", "zo"]
    assert strings(model.annotate(given), "lemmas")[0] == "zo"
    model.set_params(warm_start=True).fit(corpus_of("went/go/VERB"))
    assert model.score(corpus_of("went/go/VERB")) == 1
    assert model.score(TEST) > 0.95


def test_data_without_lemmas_is_refused():
    with pytest.raises(ls.InputError, match="no lemmas"):
        ls.Lemmatizer().fit(only(TRAIN, "upos"))


def test_labels_that_seldom_inflect_are_copied_until_more_data_says_otherwise():
    stems = [f"{a}a{b}o{c}" for a in "bdfgkl" for b in "bdfgkl" for c in "dkt"]
    model = ls.Lemmatizer().fit(corpus_of(" ".join(f"{it}/{it}/N {it}s/{it}/V" for it in stems) + " mice/mouse/N"))
    assert model.score(corpus_of("mice/mouse/N lice/lice/N ramots/ramot/V")) == 1
    model.set_params(warm_start=True).fit(corpus_of(" ".join(f"{it}en/{it}/N" for it in stems)))
    assert model.score(corpus_of("ramoten/ramot/N")) == 1
