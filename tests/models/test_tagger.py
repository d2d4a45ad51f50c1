import tracemalloc
from itertools import product

import numpy as np
import pytest
import toy
from sklearn.model_selection import GridSearchCV

import lingstruct as ls
from lingstruct.errors import InputWarning

TRAIN, TEST = toy.treebank(300), toy.treebank(60, seed=1)
WORDS, TAGS = TRAIN.sentences(), toy.tags_of(TRAIN)


@pytest.fixture(scope="module")
def weak():
    """Trained so little that it is unsure."""
    return ls.Tagger(epochs=1).fit(WORDS[:8], TAGS[:8])


def test_learns_from_a_fifth_of_the_tags():
    rng = np.random.default_rng(0)
    partial = [[tag if rng.random() < 0.2 else None for tag in tags] for tags in TAGS]
    assert ls.Tagger().fit(WORDS, partial).score(TEST) > 0.97


def test_learns_from_sets_that_never_name_one_tag():
    rng = np.random.default_rng(0)
    sets = [[{tag, str(rng.choice([other for other in toy.WORDS if other != tag]))} for tag in tags] for tags in TAGS]
    assert ls.Tagger().fit(WORDS, sets).score(TEST) > 0.97


def test_a_sentence_without_tags_changes_nothing():
    plain = ls.Tagger(loss="hinge", latent="soft", dropout=0).fit(WORDS, TAGS)
    padded = ls.Tagger(loss="hinge", latent="soft", dropout=0).fit([*WORDS, ["zebra"], []], [*TAGS, [None], []])
    assert padded.history_ == plain.history_


def test_labels_are_opaque_and_unseen_ones_are_errors():
    tags = ["_", "A|B", "", "O"]
    tagger = ls.Tagger().fit([list("wxyz")] * 20, [tags] * 20)
    assert tagger.predict([list("wxyz")]) == [tags]
    assert tagger.score([list("wxyz")], [["_", "new", "", "O"]]) == 0.75


def test_second_order_sees_two_tags_back():
    sentences, tags = [["a", "-", "-"], ["b", "-", "-"]] * 30, [["A", "M", "X"], ["B", "M", "Y"]] * 30
    scores = [ls.Tagger(order=n, templates=["form"]).fit(sentences, tags).score(sentences, tags) for n in (1, 2)]
    assert scores == [pytest.approx(5 / 6), 1]


def test_feature_dicts_and_vectors_work_and_survive_saving(tmp_path):
    rng = np.random.default_rng(0)
    vectors = {word: rng.normal(size=24) for words in toy.WORDS.values() for word in words}
    for encode in (
        lambda words: [{"word": word, "short": len(word) < 4, "size": len(word) / 5} for word in words],
        lambda words: [{"vector": vectors[word]} for word in words],
        lambda words: [[f"word={word}"] for word in words],
        lambda words: np.array([vectors[word] for word in words]),
    ):
        ls.Tagger().fit(map(encode, WORDS), TAGS).save(tmp_path / "tagger.lstr")
        tagger = ls.load(tmp_path / "tagger.lstr")
        assert tagger.score(map(encode, TEST.sentences()), toy.tags_of(TEST)) > 0.97
        assert tagger.explain(encode(WORDS[0]), 1)
        with pytest.raises(ValueError, match="was given words"):
            tagger.predict(WORDS)


def test_a_lexicon_carries_over_to_unseen_words():
    lexicon = {word: tag for tag, words in toy.WORDS.items() for word in words} | {
        "zebra": "NOUN",
        "tall": "ADJ",
    }
    tagger = ls.Tagger(templates=["kind"], lexicons={"kind": lexicon}, order=0).fit(TRAIN)
    assert tagger.predict([["Zebra", "tall"]]) == [["NOUN", "ADJ"]]


def test_a_dictionary_limits_the_tags(tmp_path):
    ls.Tagger(dictionary=ls.TagDictionary({"zebra": ["ADP"]})).fit(TRAIN).save(tmp_path / "tagger.lstr")
    assert ls.load(tmp_path / "tagger.lstr").predict([["the", "zebra", "sees"]])[0][1] == "ADP"


def test_accents_and_apostrophes_are_normalized(weak):
    tagger = ls.Tagger().fit([["café", "l'"], ["x", "y"]] * 5, [["A", "B"], ["C", "C"]] * 5)
    assert tagger.predict_marginals([["cafe\u0301", "l’"]]) == tagger.predict_marginals([["café", "l'"]])


def test_marginals_and_known_tags_agree_with_the_ranking_of_all_taggings(weak):
    sentence = ["a", "light", "watch"]
    ranked = weak.predict_top_k([sentence], 1000)[0]
    assert sorted(tuple(tags) for tags, _ in ranked) == list(product(weak.labels_, repeat=3))
    assert weak.predict([sentence]) == [ranked[0][0]]
    for position, marginals in enumerate(weak.predict_marginals([sentence])[0]):
        for tag, chance in marginals.items():
            assert chance == pytest.approx(sum(p for tags, p in ranked if tags[position] == tag), abs=1e-5)
    fitting = next(tags for tags, _ in ranked if tags[1] == "VERB" and tags[2] in ("DET", "ADP"))
    assert weak.predict([sentence], known=[[None, "VERB", {"DET", "ADP"}]]) == [fitting]
    assert weak.predict([sentence], known=[[None, "NEW", None]])[0][1] == "NEW"


@pytest.mark.parametrize("settings", [{}, {"order": 2}, {"edge_templates": ["lower"]}])
@pytest.mark.parametrize("position", [0, 1, 2])
def test_explanations_add_up_to_the_odds(settings, position):
    tagger, sentence = ls.Tagger(epochs=1, **settings).fit(WORDS[:8], TAGS[:8]), ["a", "light", "watch"]
    chances = {tuple(tags): chance for tags, chance in tagger.predict_top_k([sentence], 1000)[0]}
    best = tagger.predict([sentence])[0]
    other = (*best[:position], "ADP", *best[position + 1 :])
    totals = [sum(weight for _, weight in tagger.explain(sentence, position, tag)) for tag in (None, "ADP")]
    assert totals[0] - totals[1] == pytest.approx(np.log(chances[tuple(best)] / chances[other]), abs=1e-4)
    assert f"lower[0]={sentence[position]}" in dict(tagger.explain(sentence, position))


def test_partial_fit_takes_new_words_and_tags():
    tagger = ls.Tagger().partial_fit(WORDS, TAGS)
    for _ in range(10):
        tagger.partial_fit([["oh", "."]] * 10, [["INTJ", "PUNCT"]] * 10)
    assert tagger.predict([["oh", "."]]) == [["INTJ", "PUNCT"]]
    assert tagger.score(TEST) > 0.9


def test_grid_search():
    search = GridSearchCV(ls.Tagger(order=0), {"templates": [["bias"], ["lower"]]}, cv=2).fit(WORDS, TAGS)
    assert search.best_params_ == {"templates": ["lower"]}


def test_the_wrong_column_is_noticed():
    words = [[f"w{i}"] for i in range(20_000)]
    tracemalloc.start()
    with (
        pytest.warns(InputWarning, match="20,000 different labels"),
        pytest.raises(ValueError, match="limit"),
    ):
        ls.Tagger().fit(words, words)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20_000**2 / 4  # no table of words by labels was made
