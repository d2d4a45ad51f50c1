import pickle
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from inflected import accuracy, only, strings, treebank

import lingstruct as ls
from lingstruct.corpus.features import parse_bundle
from lingstruct.features.gradient import SparseGradient
from lingstruct.features.matrices import Dropout
from lingstruct.models.morphology.inventory import given_of
from lingstruct.models.morphology.omissions import Omissions
from lingstruct.models.morphology.state import State

TRAIN, TEST = treebank(150), treebank(30, seed=1)


@pytest.fixture(scope="module")
def joint():
    return ls.Morphologizer(with_upos=True).fit(TRAIN)


def with_feats(change):
    rng = np.random.default_rng(0)
    return TRAIN.replace(feats=[change(bundle, rng) for bundle in strings(TRAIN, "feats")])


def test_unseen_words_get_all_their_tags(joint):
    joint.save("model.lstr")
    for model in joint, ls.load("model.lstr"), pickle.loads(pickle.dumps(joint)), joint.quantized():
        found = model.annotate(only(TEST))
        assert min(accuracy(TEST, found, layer) for layer in ("upos", "xpos", "feats")) > 0.98
    assert (joint.reads, joint.writes, joint.score(TEST) > 0.98) == ((), ("upos", "xpos", "feats"), True)


def test_only_a_chain_lets_neighbours_agree():
    scores = [ls.Morphologizer(order=order, templates=["suffix2"]).fit(TRAIN).score(TEST) for order in (0, 1)]
    assert scores[0] < 0.85 < 0.98 < scores[1]


def test_given_tags_are_held_to_and_needed():
    model = ls.Morphologizer().fit(only(TRAIN, "upos", "feats"))
    found = model.annotate(ls.Corpus.from_sentences([["balate", "balate", "balate"]], upos=[["VERB", "NOUN", "SYM"]]))
    assert [[*parse_bundle(it)] for it in strings(found, "feats")] == [["Tense"], ["Case", "Number"], []]
    assert (model.reads, model.writes, strings(found, "upos")) == (("upos",), ("feats",), ["VERB", "NOUN", "SYM"])
    with pytest.raises(ls.InputError, match="needs UPOS"):
        model.annotate(only(TEST))


def test_what_is_kept_stands_and_informs_the_rest(joint):
    feats = [[None, "Case=Acc|*", "_", "Case=Dat", "Tense=Past|Voice=Pass|*"]]
    corpus = ls.Corpus.from_sentences([["Zo", "zo", "zo", "balat", "balate"]], feats=feats, xpos=[[None] * 4 + ["NEW"]])
    found = joint.annotate(corpus, keep=["feats", "xpos"])
    assert strings(found, "feats")[1].startswith("Case=Acc|Number=")
    assert strings(found, "feats")[2].startswith("Case=")
    assert strings(found, "feats")[3:] == ["Case=Dat", "Tense=Past|Voice=Pass"]
    assert strings(found, "xpos")[4] == "NEW"
    assert "Dat" not in strings(joint.annotate(corpus), "feats")[3]


def half_of(bundle, rng):
    return "|".join(item for item in bundle.split("|") if rng.random() < 0.5) or "_"


@pytest.mark.parametrize(
    "change",
    [
        lambda bundle, rng: bundle if rng.random() < 0.3 else None,
        lambda bundle, rng: half_of(bundle, rng) + "|*",
        lambda bundle, rng: {bundle, rng.choice(["Case=Nom|Number=Sing", "Case=Acc|Number=Plur", "Tense=Past"])},
        lambda bundle, rng: bundle if rng.random() < 0.4 else "_",
        half_of,
    ],
    ids=["unknown", "marked as partial", "ambiguous", "left blank", "partial without a mark"],
)
def test_whole_bundles_are_learnt_from_partial_ones(change):
    model = ls.Morphologizer(with_upos=True).fit(with_feats(change))
    assert accuracy(TEST, model.annotate(only(TEST)), "feats") > 0.93


@pytest.mark.parametrize("language", ["ta", "tr", "en"])
def test_a_real_treebank_is_taken_at_its_word(data, language):
    assert Omissions.estimate(ls.read(data / "ud" / language / "dev.conllu.gz")) == (0, 0)


def test_a_warm_start_adds_analyses_and_keeps_the_old(joint):
    new = ls.Corpus.from_sentences([["hei"]] * 40, upos=[["INTJ"]] * 40, feats=[["Polite=Infm"]] * 40)
    model = pickle.loads(pickle.dumps(joint)).set_params(warm_start=True).fit(new)
    assert strings(model.annotate(only(new)), "feats")[0] == "Polite=Infm"
    assert model.score(TEST) > 0.9


def test_threads_change_nothing():
    corpus = treebank(200)
    first, second = (ls.Morphologizer(epochs=1, batch_size=200, n_threads=n).fit(corpus).state_.weights for n in (1, 2))
    assert all(np.array_equal(first[name], second[name]) for name in first)


def test_it_teaches_each_of_its_layers(joint):
    for layer in "upos", "xpos":
        student = ls.Tagger(layer=layer).fit(only(TRAIN), ls.Teacher(joint))
        assert accuracy(TEST, student.annotate(only(TEST)), layer) > 0.95


@pytest.fixture
def tiny():
    """Few enough analyses, and small enough weights, that nothing is pruned."""
    feats = [["A=1|B=1", "A=2|*", None, "B=2"], ["A=2|B=1", {"A=2|B=2", "B=2"}]]
    corpus = ls.Corpus.from_sentences([[*"abca"], [*"bc"]], upos=[[*"XXXY"], [*"XX"]], feats=feats)
    given = given_of(corpus.upos, corpus.xpos, corpus.feats)
    state, objective = State(("upos", "feats"), 1, ["form", "form[-1]"], {}).extended(corpus, given, Omissions())
    rng = np.random.default_rng(0)
    weights = {name: rng.normal(0, 0.3, shape).astype(np.float32) for name, shape in state.shapes.items()}
    return replace(state, weights=weights), objective


def test_the_gradient_is_the_numerical_one(tiny):
    state, objective = tiny
    weights, sentences = state.weights, np.arange(2)
    gradients = {name: SparseGradient(*table.shape) for name, table in weights.items()}
    objective.differentiate(sentences, weights, 1.0, Dropout())[1](gradients)
    for name, gradient in gradients.items():
        assert gradient.n_touched
        for slot, column in product(range(min(gradient.n_touched, 25)), range(weights[name].shape[1])):
            losses = []
            for step in 0.02, -0.04, 0.02:
                weights[name][gradient.touched[slot], column] += step
                losses.append(objective.differentiate(sentences, weights, 1.0, Dropout())[0])
            assert (losses[0] - losses[1]) / 0.04 == pytest.approx(gradient.sums[slot, column], abs=2e-3)


def test_a_thousand_bundles_need_weights_only_for_their_values():
    rng = np.random.default_rng(0)
    values = rng.integers(6, size=(3000, 4))
    words = ["".join(chr(97 + 6 * place + value) for place, value in enumerate(row)) for row in values]
    feats = ["|".join(f"F{place}={value}" for place, value in enumerate(row)) for row in values]
    corpus = ls.Corpus.from_sentences(np.reshape(words, (-1, 10)).tolist()).replace(feats=feats)
    model = ls.Morphologizer(templates=["prefix1", "prefix2", "suffix1", "suffix2"], epochs=3).fit(corpus)
    assert len(model.analyses_) > 1000
    assert model.state_.weights["parts"].shape[1] == 1 + 4 * 6
    assert model.score(corpus) > 0.99
