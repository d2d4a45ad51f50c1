from copy import copy
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import WORDS, heads_of, is_tree, treebank

import lingstruct as ls
from lingstruct.evaluate import score
from lingstruct.features.states import StateProgram
from lingstruct.runtime.tables import in_8_bits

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


def test_backward_is_forward_over_mirrored_sentences():
    def mirrored(corpus):
        heads = [[head and len(row) + 1 - head for head in row[::-1]] for row in heads_of(corpus)]
        upos, deprels = (corpus.split(layer.strings().tolist()) for layer in (corpus.upos, corpus.deprels))
        words, upos, deprels = ([row[::-1] for row in rows] for rows in (corpus.sentences(), upos, deprels))
        return ls.Corpus.from_sentences(words, upos=upos, heads=heads, deprels=deprels)

    # Templates without offsets, since the two ends of a sentence have different keys.
    settings = {"templates": [it for it in ls.ArcEagerParser.TEMPLATES if not {"+", "-"} & set(it)], "epochs": 1}
    backward = ls.ArcEagerParser(backward=True, **settings).fit(TRAIN)
    forward = ls.ArcEagerParser(**settings).fit(mirrored(TRAIN))
    np.testing.assert_array_equal(backward.weights_["labels"], forward.weights_["labels"])
    assert heads_of(backward.annotate(TEST)) == heads_of(mirrored(forward.annotate(mirrored(TEST))))


def test_a_backward_parser_names_the_words_that_it_reads():
    parser = ls.ArcEagerParser(backward=True, templates=["lower[n0] lower[n0+1]", "upos[s0] upos[n0]"]).fit(TRAIN)
    reasons = dict(parser.explain([("the", "DET"), ("old", "ADJ"), ("dog", "NOUN"), ("sees", "VERB")], 1))
    assert "lower[n0]=old lower[n0+1]=the -> right-arc" in reasons


@pytest.mark.parametrize("change", ["ungrouped", "8 bits"])
def test_shared_sums_and_8_bit_weights_score_as_plain_sums_do(parser, change):
    rng = np.random.default_rng(0)
    tables = {name: rng.normal(0, 0.1, table.shape).astype(np.float32) for name, table in parser.weights_.items()}
    tables["moves"][0] = 0  # the row of no feature
    weights = in_8_bits(tables)
    plain, other = copy(parser), copy(parser)
    plain.state_ = replace(parser.state_, weights=dict(weights))
    other.state_ = replace(parser.state_, weights=weights if change == "8 bits" else dict(weights))
    if change == "ungrouped":
        bits = parser.state_.bits
        vars(other.state_)["program"] = StateProgram(parser.templates_, bits, bits + 1, grouped=False)
    for ours, theirs in zip(plain.predict_top_k(TEST, 8), other.predict_top_k(TEST, 8), strict=True):
        assert ours[0][0] == theirs[0][0]
        assert [chance for _, chance in ours] == pytest.approx([chance for _, chance in theirs], abs=1e-3)


def test_a_margin_of_nothing_leaves_one_derivation(parser):
    odd = [list(zip(tags, tags, strict=True)) for tags in np.random.default_rng(0).choice([*WORDS], (30, 9)).tolist()]
    greedy = copy(parser).set_params(beam_size=1).predict(odd)
    assert copy(parser).set_params(beam_margin=0).predict(odd) == greedy != parser.predict(odd)
    with pytest.raises(ValueError, match="beam_margin must be"):
        copy(parser).set_params(beam_margin=-1).predict(odd)
