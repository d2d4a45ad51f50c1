"""What holds for each of the three parsers."""

from copy import copy

import numpy as np
import pytest
from toy import WORDS, heads_of, is_tree, treebank
from ud_validator import broken_rules

import lingstruct as ls
from lingstruct.errors import InputWarning
from lingstruct.evaluate import score

TRAIN, TEST = treebank(100), treebank(30, seed=1)
TAGS = np.random.default_rng(0).choice([*WORDS, "NOUN", "PUNCT"], (40, 9)).tolist()
JUMBLE = ls.Corpus.from_sentences(TAGS, upos=TAGS)
KINDS = [ls.GraphParser(), ls.GraphParser(projective=False), ls.ArcEagerParser(backward=True), ls.EnsembleParser()]


@pytest.fixture(scope="module", params=KINDS, ids=repr)
def parser(request):
    return copy(request.param).fit(TRAIN)


def test_it_learns_and_is_saved(parser):
    parser.save("parser.lstr", quantize=True)
    assert score(TEST, ls.load("parser.lstr").annotate(TEST))["las"].f1 > 98


def test_trees_are_valid_unless_that_is_turned_off(parser):
    parsed = parser.annotate(JUMBLE)
    assert not any(broken_rules(parsed))
    assert heads_of(parsed) == parser.predict(JUMBLE)
    assert any(broken_rules(copy(parser).set_params(valid_trees=False).annotate(JUMBLE)))


def test_kept_heads_and_relations_stand_against_the_rules(parser):
    tags = [["NOUN", "NOUN", "PUNCT", "VERB", "NOUN"]]
    relations = [["obj", "obj", None, None, "mine"]]
    given = ls.Corpus.from_sentences(tags, upos=tags, heads=[[4, 4, 5, 0, 2]], deprels=relations)
    parsed = parser.annotate(given, keep=["heads", "deprels"])
    assert parsed.heads.tolist() == [4, 4, 5, 0, 2]
    assert parsed.deprels.strings().tolist() == ["obj", "obj", "punct", "root", "mine"]


def test_empty_and_overlong_sentences(parser):
    assert parser.predict([]) == []
    with pytest.warns(InputWarning, match="in pieces"):
        empty, long = parser.predict([[], [("dog", "NOUN"), (".", "PUNCT")] * 160])
    assert empty == []
    assert is_tree(long)


def test_marginals_add_up_and_honour_known_heads(parser):
    sentence = [("the", "DET"), ("dog", "NOUN"), ("sees", "VERB"), ("fish", "NOUN")]
    [arcs] = parser.predict_marginals([sentence], known=[[None, None, None, 2]])
    np.testing.assert_allclose(arcs.sum(axis=0), [0, 1, 1, 1, 1], atol=1e-4)
    assert arcs[2, 4] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("kind", [ls.GraphParser, ls.ArcEagerParser, ls.EnsembleParser])
def test_morphology_tells_a_subject_from_an_object(kind):
    cases = np.random.default_rng(0).permuted(np.tile([0, 1], (80, 1)), axis=1).tolist()
    corpus = ls.Corpus.from_sentences(
        [["n", "n", "v"]] * 80,
        upos=[["NOUN", "NOUN", "VERB"]] * 80,
        feats=[[*(["Case=Nom", "Case=Acc"][case] for case in row), "_"] for row in cases],
        heads=[[3, 3, 0]] * 80,
        deprels=[[*(["nsubj", "obj"][case] for case in row), "root"] for row in cases],
    )
    plain, informed = kind().fit(corpus), kind(morphology=True).fit(corpus)
    assert (plain.reads, informed.reads) == (("upos",), ("upos", "feats"))
    assert score(corpus, plain.annotate(corpus))["las"].f1 < 80
    assert score(corpus, informed.annotate(corpus))["las"].f1 == 100
    with pytest.warns(InputWarning, match="reads feats, which the text lacks"):
        informed.annotate(corpus.replace(feats=None))


@pytest.mark.parametrize("kind", [ls.GraphParser, ls.ArcEagerParser, ls.EnsembleParser])
@pytest.mark.parametrize(("mark", "relation"), [("PUNCT", "Sb"), (".", "conj")])
def test_other_schemes_are_left_alone(kind, mark, relation):
    tags, relations = [["NOUN", mark, "NOUN", "VERB"]] * 30, [[relation, "cc", relation, "root"]] * 30
    corpus = ls.Corpus.from_sentences(tags, upos=tags, heads=[[2, 4, 2, 0]] * 30, deprels=relations)
    assert score(corpus, kind().fit(corpus).annotate(corpus))["las"].f1 == 100


def test_the_ensemble_does_not_depend_on_threads_and_goes_on_learning():
    first, second = (ls.EnsembleParser(epochs=1, n_threads=n).fit(TRAIN) for n in (1, 3))
    assert first.predict(JUMBLE) == second.predict(JUMBLE)
    before = first.members_
    first.set_params(warm_start=True).fit(TRAIN)
    for old, new in zip(before, first.members_, strict=True):
        assert new.history_[0]["loss"] < old.history_[0]["loss"] / 2


def test_each_member_goes_on_with_its_own_optimizer():
    ensemble, alone = ls.EnsembleParser(hash_bits=12), ls.ArcEagerParser(backward=True, seed=1, hash_bits=12)
    for _ in range(2):
        ensemble.partial_fit(TEST)
        alone.partial_fit(TEST)
    np.testing.assert_array_equal(ensemble.members_[1].weights_["moves"], alone.weights_["moves"])
