import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import WORDS, heads_of, is_tree, treebank

import lingstruct as ls
from lingstruct.evaluate import score

TRAIN, TEST = treebank(200), treebank(60, seed=1)


@pytest.fixture(scope="module")
def parser():
    return ls.ArcEagerParser(epochs=4).fit(TRAIN)


@pytest.mark.parametrize(
    "settings",
    [{}, {"loss": "perceptron", "optimizer": "asgd"}, {"loss": "hinge"}, {"beam_size": 1}, {"delexicalized": True}],
)
def test_it_learns_heads_and_relations(settings):
    parser = ls.ArcEagerParser(epochs=4, **settings).fit(TRAIN)
    assert score(TEST, parser.annotate(TEST))["las"].f1 > 98


def test_it_learns_from_some_of_the_heads():
    some = np.where(np.random.default_rng(0).random(TRAIN.n_words) < 0.4, TRAIN.heads, -1)
    assert ls.ArcEagerParser().fit(TRAIN.replace(heads=some)).score(TEST) > 0.95


@given(st.lists(st.sampled_from([*WORDS, "NEW"]), max_size=30))
def test_any_sentence_gets_one_tree_with_one_root(parser, tags):
    parsed = parser.annotate(ls.Corpus.from_sentences([tags], upos=[tags]))
    assert is_tree(parsed.heads.tolist())
    assert parsed.deprels.strings().test("root".__eq__).tolist() == (parsed.heads == 0).tolist()


def test_known_heads_stand_even_if_they_cross(parser):
    sentence = [(tag, tag) for tag in ["DET", "ADJ", "NOUN", "VERB", "PUNCT"]]
    [heads] = parser.predict([sentence], known=[[3, 4, None, None, None]])
    assert heads[:2] == [3, 4]
    assert is_tree(heads)


def test_it_trains_on_crossing_arcs():
    crossing = ls.Corpus.from_sentences([list("abcd")] * 20, heads=[[3, 4, 0, 3]] * 20)
    [heads] = ls.ArcEagerParser().fit(crossing).predict([list("abcd")])
    assert np.sum(np.array(heads) == [3, 4, 0, 3]) == 3


def test_the_best_of_the_beam_is_the_prediction(parser):
    ranked = parser.predict_top_k(TEST, 4)
    assert [trees[0][0] for trees in ranked] == parser.predict(TEST) == heads_of(parser.annotate(TEST))
    assert all(sum(chance for _, chance in trees) <= 1.0001 for trees in ranked)


def test_threads_do_not_change_the_model(parser):
    for n_threads in 1, 3:
        other = ls.ArcEagerParser(epochs=4, n_threads=n_threads).fit(TRAIN)
        np.testing.assert_array_equal(other.weights_["moves"], parser.weights_["moves"])


def test_the_built_in_model_on_english(data):
    gold = ls.read(data / "ud/en/dev.conllu.gz")
    found = score(gold, ls.load("en").annotate(gold))
    assert (np.array([found[metric].f1 for metric in ("upos", "uas", "las")]) > [95, 84, 80]).all()
