from collections import Counter
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
import toy
from scipy.special import logsumexp
from sklearn.base import clone

import lingstruct as ls
from lingstruct.features.inputs import Inputs
from lingstruct.features.matrices import Dropout
from lingstruct.learn.generative import _zeros
from lingstruct.models.chain_training import within
from lingstruct.models.tagging.hmm_tagger import likelihood_of

DICTIONARY = ls.TagDictionary(
    {word: [tag for tag in toy.WORDS if word in toy.WORDS[tag]] for words in toy.WORDS.values() for word in words}
)
VARIANTS = [
    {"order": order, "optimizer": optimizer, "emissions": emissions}
    for order, optimizer, emissions in product((1, 2), ("lbfgs", "em"), ("log-linear", "categorical"))
]
SENTENCES = [["a", "Bb", "ab"], ["ab"], [], ["Bb", "a", "a", "c-1"], ["c-1", "ab"]]
TAGS = [["A", None, {"A", "B"}], [None], [], [None, "C", None, {"B", "C"}], ["B", None]]


def joint(tagger, words, tags):
    """log p(words, tags), as the trained model scores it."""
    corpus = ls.Corpus.from_sentences([words])
    (score,) = tagger.chain_.query(
        Inputs(corpus), None, lambda chain: chain.score(list(map(tagger.labels_.index, tags))), 1
    )
    return score[0]


def random_likelihood(order, sample_weight=None):
    tagger = ls.HMMTagger(order=order, epochs=1).fit(SENTENCES, TAGS)
    corpus = ls.Corpus.from_sentences(SENTENCES, upos=TAGS)
    _, likelihood = likelihood_of(tagger.chain_, corpus, corpus.upos.mask(tagger.labels_), sample_weight, 1)
    rng = np.random.default_rng(0)
    weights = {name: rng.normal(0, 0.5, it.shape).astype(np.float32) for name, it in tagger.weights_.items()}
    weights["end"][:] = 0
    return tagger, likelihood, weights


@pytest.mark.parametrize("order", [1, 2])
def test_the_objective_sums_the_joint_probability_over_the_allowed_taggings(order):
    tagger, likelihood, weights = random_likelihood(order, [1, 2, 1, 0.5, 0])
    tagger.chain_ = replace(tagger.chain_, weights=likelihood.normalized(weights))
    expected = sum(
        weight * logsumexp([joint(tagger, words, it) for it in product(*(tag or "ABC" for tag in tags))])
        for words, tags, weight in zip(SENTENCES, TAGS, [1, 2, 1, 0.5, 0], strict=True)
        if words
    )
    assert likelihood.differentiate(None, weights, 1, Dropout())[0] == pytest.approx(-expected, rel=1e-5)


@pytest.mark.parametrize("order", [1, 2])
def test_the_gradient_is_the_numerical_one(order):
    _, likelihood, weights = random_likelihood(order, [1, 2, 1, 0.5, 3])
    gradients = {name: _zeros(table) for name, table in weights.items()}
    likelihood.differentiate(None, weights, 1, Dropout())[1](gradients)
    rng = np.random.default_rng(1)
    for name, table in [*weights.items()] * 3:
        step = rng.normal(0, 0.01, table.shape).astype(np.float32)
        up, down = (
            likelihood.differentiate(None, {**weights, name: table + it}, 1, Dropout())[0] for it in (step, -step)
        )
        assert gradients[name].sums.ravel() @ step.ravel() == pytest.approx((up - down) / 2, abs=2e-4)


@pytest.mark.parametrize("settings", VARIANTS)
def test_the_probabilities_of_all_sentences_of_one_length_sum_to_one(settings):
    tagger = ls.HMMTagger(epochs=3, **settings).fit(SENTENCES, TAGS)
    everything = ls.Corpus.from_sentences(product(["a", "Bb", "ab", "c-1"], repeat=4))
    assert np.exp(
        np.concatenate(tagger.chain_.query(Inputs(everything), None, ls.Chain.log_partition, 1))
    ).sum() == pytest.approx(1, abs=1e-4)


def test_with_full_tags_the_categorical_model_is_smoothed_counting():
    corpus = toy.treebank(30)
    sentences, tags = corpus.sentences(), toy.tags_of(corpus)
    tagger = ls.HMMTagger(emissions="categorical", optimizer="em", smoothing=0.5).fit(corpus)

    def events(words, tags):
        return [
            *((("emit", tag), word) for tag, word in zip(tags, words, strict=True)),
            *pairwise(["^", *tags]),
        ]

    counts = Counter(event for pair in zip(sentences, tags, strict=True) for event in events(*pair))
    totals = Counter(given for given, _ in counts.elements())
    expected = 0
    for given, outcome in events(sentences[0], tags[0]):
        n_outcomes = len(corpus.forms.values) if isinstance(given, tuple) else len(toy.WORDS)
        expected += np.log((counts[given, outcome] + 0.5) / (totals[given] + 0.5 * n_outcomes))
    assert joint(tagger, sentences[0], tags[0]) == pytest.approx(expected, abs=1e-4)


def test_a_new_word_gets_the_tag_of_rare_words_rather_than_a_rare_tag():
    sentences = [[f"noun{i}"] for i in range(20)] + [["the"]] * 30 + [["oh"]] * 2
    tags = [["NOUN"]] * 20 + [["DET"]] * 30 + [["INTJ"]] * 2
    tagger = ls.HMMTagger(emissions="categorical", optimizer="em").fit(sentences, tags)
    assert tagger.predict_marginals([["new"]])[0][0]["NOUN"] > 0.9


@pytest.mark.parametrize("settings", VARIANTS)
def test_a_dictionary_and_raw_text_resolve_ambiguous_words(settings, tmp_path):
    tagger = ls.HMMTagger(dictionary=DICTIONARY, **settings).fit(toy.treebank(150).sentences())
    test = toy.treebank(40, seed=1)
    assert tagger.score(test) > 0.99
    tagger.save(tmp_path / "hmm.lstr")
    loaded = ls.load(tmp_path / "hmm.lstr")
    new = [["the", "unheard", "fish", "watch", "a", "thing", "."]]
    assert type(loaded) is ls.HMMTagger
    assert loaded.predict_marginals(new) == tagger.predict_marginals(new)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("settings", [{"l2": 0}, {"emissions": "categorical", "smoothing": 1e-6}])
def test_em_never_lowers_the_likelihood(order, settings):
    tagger = ls.HMMTagger(optimizer="em", n_states=4, epochs=12, order=order, **settings)
    losses = [step["loss"] for step in tagger.fit(toy.treebank(40).sentences()).history_]
    assert (np.diff(losses) < 1e-2).all()
    assert losses[-1] < 0.9 * losses[0]


def test_with_no_constraints_the_states_come_to_follow_the_tags():
    corpus = toy.treebank(300)
    tagger = ls.HMMTagger(n_states=8).fit(corpus.sentences())
    pairs = Counter(zip(tagger.annotate(corpus).upos.tolist(), corpus.upos.tolist(), strict=True))
    best = {state: count for (state, _), count in reversed(pairs.most_common())}
    assert tagger.labels_ == [f"S{i}" for i in range(8)]
    assert sum(best.values()) / corpus.n_words > 0.8


def test_a_given_tag_stands_against_the_dictionary_and_a_set_is_narrowed():
    tagger = ls.HMMTagger(dictionary=ls.TagDictionary({"a": "DET", "b": "NOUN|VERB"}), epochs=1)
    tags = [["PRON", {"NOUN", "PRON"}, None, None]]
    corpus = ls.Corpus.from_sentences([["a", "b", "b", "c"]], upos=tags)
    tagger.fit(corpus)
    assert tagger.labels_ == ["NOUN", "PRON", "VERB"]
    assert within(tagger.dictionary.allowed(corpus, tagger.labels_), corpus.upos.mask(tagger.labels_)).tolist() == [
        [0, 1, 0],
        [1, 0, 0],
        [1, 0, 1],
        [1, 1, 1],
    ]


def test_threads_do_not_change_the_model():
    text = toy.treebank(300).sentences() * 8
    one, two = (ls.HMMTagger(dictionary=DICTIONARY, epochs=3, n_threads=n).fit(text) for n in (1, 2))
    assert all(np.array_equal(one.weights_[name], two.weights_[name]) for name in one.weights_)


@pytest.mark.parametrize("optimizer", ["lbfgs", "em"])
def test_dev_data_and_warm_starts(optimizer):
    text, dev = toy.treebank(60).sentences(), toy.treebank(20, seed=2)
    tagger = clone(ls.HMMTagger(dictionary=DICTIONARY, optimizer=optimizer, order=2)).fit(text, dev=dev)
    assert tagger.score(dev) == max(step["dev"] for step in tagger.history_)
    cold = tagger.set_params(epochs=1).fit(text).history_[-1]["loss"]
    assert tagger.set_params(warm_start=True).fit(text).history_[-1]["loss"] < cold


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "no tags; give tags"),
        ({"dictionary": ls.TagDictionary({"hund": "NOUN"})}, "lists none of its words"),
        ({"dictionary": DICTIONARY, "n_states": 3}, "n_states is for"),
        ({"n_states": 0}, "n_states must"),
        ({"order": 0}, "order must be 1 or 2"),
        ({"optimizer": "adagrad"}, "'lbfgs' or 'em'"),
        ({"loss": "hinge"}, "loss is a setting of Tagger"),
        ({"templates": ["lower[-1]"]}, "one word at a time"),
        ({"emissions": "categorical", "templates": ["lower"]}, "no features"),
        ({"smoothing": 0}, "smoothing"),
        ({"epochs": 0}, "epochs"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        ls.HMMTagger(**settings).fit([["the", "dog"]])


def test_empty_text_and_partial_fit_are_refused():
    with pytest.raises(ls.InputError, match="no sentences"):
        ls.HMMTagger(n_states=2).fit([])
    with pytest.raises(TypeError, match="warm_start"):
        ls.HMMTagger().partial_fit(SENTENCES, TAGS)
