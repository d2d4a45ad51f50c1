"""The public targets, through `fit`, against what they should teach."""

from itertools import product

import numpy as np
import pytest
import toy

import lingstruct as ls
from lingstruct.corpus.arcs import arc_offsets, arc_places
from lingstruct.evaluate import score
from lingstruct.learn.entity_states import iob2_groups, legal_chain, markov_potentials, states_for
from lingstruct.learn.targets import logs_of

TRAIN, TEST = toy.treebank(80), toy.treebank(30, seed=1)
TEXT = ls.Corpus.from_sentences(TRAIN.sentences())
TAGGED = TEXT.replace(upos=TRAIN.upos)
TAGS = sorted(toy.WORDS)
EXACT = {"optimizer": "lbfgs", "l2": 1e-3, "epochs": 40}
PARSERS = [ls.GraphParser, ls.ArcEagerParser]


def noisy(gold, n_labels, seed):
    """Log-likelihoods of a label that is right 70% of the time."""
    rng = np.random.default_rng(seed)
    seen = np.where(rng.random(len(gold)) < 0.7, gold, rng.integers(n_labels, size=len(gold)))
    return np.log(0.7 * np.eye(n_labels)[seen] + 0.3 / n_labels)


@pytest.mark.parametrize("order", [0, 1, 2])
@pytest.mark.parametrize("last", ["B", None, {"A", "B"}])
def test_a_tagger_learns_the_probabilities_that_it_is_given(order, last):
    given = [{"A": 0.8, "B": 0.2}, {"A": 0.3, "B": 0.7}, last]
    [found] = ls.Tagger(order=order, **EXACT).fit([list("xyz")] * 20, [given] * 20).predict_marginals([list("xyz")])
    assert found[:2] == [pytest.approx(chances, abs=0.02) for chances in given[:2]]


@pytest.mark.parametrize("last", ["O", None])
def test_an_entity_recognizer_learns_them_too(last):
    given = [{"B-PER": 0.5, "O": 0.5}, {"I-PER": 0.4, "O": 0.6}, last]
    model = ls.EntityRecognizer(**EXACT).fit([list("xyz")] * 20, [given] * 20)
    [[first, second, _]] = model.predict_marginals([list("xyz")])
    assert (first["B-PER"], second["I-PER"]) == pytest.approx((0.5, 0.4), abs=0.03)


@pytest.mark.parametrize("last", [2, None])
def test_a_parser_learns_them_too(last):
    parser = ls.GraphParser(hash_bits=12, projective=False, **EXACT).fit(
        [list("xyz")] * 20, [[{2: 0.75, 3: 0.25}, 0, last]] * 20
    )
    assert parser.predict_marginals([list("xyz")])[0][2:, 1] == pytest.approx([0.75, 0.25], abs=0.03)


def test_sure_probabilities_are_plain_labels():
    sentences, tags = toy.with_names(10)
    sure = [[{"O": 0.0} | {tag: 1.0} for tag in row] for row in tags]
    for model in ls.Tagger, ls.EntityRecognizer:
        np.testing.assert_equal(*(model(epochs=1).fit(sentences, it).weights_ for it in (tags, sure)))


def test_potentials_give_back_the_marginals_of_a_chain():
    states, lengths = states_for(["B-X", "B-Y"]), np.array([4, 1, 3])
    scores = np.random.default_rng(0).normal(size=(8, 9)).astype(np.float32)
    marginals, (groups, _) = legal_chain(scores, lengths, states).marginals(), iob2_groups(states)
    again = legal_chain(logs_of(markov_potentials(marginals, np.array([0, 4, 5, 8]), states)), lengths, states)
    np.testing.assert_allclose(again.marginals() @ groups, marginals @ groups, atol=1e-5)


@pytest.mark.parametrize("order", [0, 1, 2])
def test_a_sum_of_evidence_is_the_evidence_of_the_sum(order):
    first, second = (noisy(TRAIN.upos.indices(TAGS), len(TAGS), seed).astype(np.float32) for seed in (0, 1))
    summed = sum([ls.Evidence(first, labels=TAGS), np.float64(2) * ls.Evidence(second[:, ::-1], labels=TAGS[::-1])])
    one, other = (ls.Tagger(order=order).fit(TEXT, it) for it in (summed, ls.Evidence(first + 2 * second, TAGS)))
    np.testing.assert_equal(one.weights_, other.weights_)
    assert one.score(TEST) > 0.9


def test_a_dictionary_overrules_evidence_and_a_teacher():
    text, dictionary = ls.Corpus.from_sentences([["x", "y"]] * 20), ls.TagDictionary({"x": "VERB"})
    chances = np.tile([0.9, 0.1], (40, 1))
    for target in ls.Evidence(np.log(chances), ["NOUN", "VERB"]), ls.Teacher(chances, ["NOUN", "VERB"]):
        assert ls.Tagger().fit(text, target + dictionary.evidence(text)).predict([["x", "y"]]) == [["VERB", "NOUN"]]


def test_evidence_corrects_a_teacher_by_the_rule_of_bayes():
    target = ls.Teacher([[0.5, 0.5]] * 20, ["A", "B"]) + ls.Evidence(np.log([[0.3, 0.1]] * 20), ["A", "B"])
    assert ls.Tagger(**EXACT).fit([["x"]] * 20, target).predict_marginals([["x"]])[0][0]["A"] == pytest.approx(
        0.75, 0.01
    )


def test_a_contradiction_is_counted_and_learnt_around():
    text = ls.Corpus.from_sentences([["x", "y"]] * 5)
    first, second = (ls.Evidence.of(text.replace(upos=[[tag, "C"]] * 5).upos) for tag in "AB")
    with pytest.warns(ls.InputWarning, match="5 words"):
        assert ls.Tagger().fit(text, first + second).predict([["y"]]) == [["C"]]


def test_taggers_and_entity_recognizers_learn_from_a_model():
    teacher = ls.Tagger().fit(TRAIN)
    student = ls.Tagger(order=2).fit(TEXT, ls.Teacher(ls.Pipeline(tagger=teacher)))
    assert student.score(TEST) > 0.95
    sentences, tags = toy.with_names(100)
    teacher = ls.EntityRecognizer().fit(sentences, tags)
    for target in ls.Teacher(teacher), teacher.predict_marginals(sentences):
        assert ls.EntityRecognizer().fit(sentences, target).score(*toy.with_names(30, seed=1)) > 0.9


@pytest.mark.parametrize(("teacher", "student"), list(product(PARSERS, repeat=2)))
def test_any_parser_learns_heads_and_relations_from_any_other(teacher, student):
    parsed = student(epochs=4).fit(TAGGED, ls.Teacher(teacher(epochs=4).fit(TRAIN))).annotate(TEST)
    assert score(TEST, parsed)["las"].f1 > 93


@pytest.mark.parametrize("student", PARSERS)
@pytest.mark.parametrize("soft", [False, True])
def test_parsers_learn_from_evidence_about_some_arcs(student, soft):
    arcs = np.zeros(arc_offsets(TRAIN)[-1], np.float32)
    arcs[arc_places(TRAIN, np.arange(TRAIN.n_words), TRAIN.heads)] = 1
    target = ls.Evidence(4 * arcs) if soft else ls.Evidence.of_mask(arcs)
    assert student(epochs=4).fit(TAGGED, target).score(TEST) > 0.93


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda: ls.HMMTagger().fit(TEXT, ls.Evidence.of(TRAIN.upos)), "HMMTagger cannot learn from Evidence"),
        (lambda: ls.GraphParser().fit(TEXT, ls.Evidence.of(TRAIN.upos)), "cannot train a parser"),
        (lambda: ls.Tagger().fit(TEXT, ls.Evidence(np.zeros(9))), "only a parser"),
        (lambda: ls.Tagger().fit(TEST, ls.Evidence.of(TRAIN.upos)), "rows in Evidence"),
        (lambda: ls.GraphParser().fit(TEXT, ls.Teacher(ls.Tagger(epochs=1).fit(TEST))), "predicts upos, not heads"),
        (lambda: ls.Tagger().fit([["x"]], [[{"A": 3, "B": 1}]]), "add up to 1"),
        (lambda: ls.Evidence([[np.nan]], ["A"]), "NaN"),
        (lambda: ls.Evidence(np.zeros((3, 2))), "`labels`"),
        (lambda: ls.Teacher([[-1.0]], ["A"]), "probabilities"),
        (lambda: 0 * ls.Evidence.of(TRAIN.upos), "above 0"),
    ],
)
def test_what_cannot_be_learnt_from_is_refused_by_name(fit, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit()
