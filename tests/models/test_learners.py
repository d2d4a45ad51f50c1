"""What every trained model promises, whatever it predicts."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import toy
from sklearn.base import clone

import lingstruct as ls
from lingstruct.errors import NotFittedError
from lingstruct.learn.losses import LOSSES
from lingstruct.learn.online import OnlineOptimizer

TRAIN, TEST = toy.treebank(200), toy.treebank(60, seed=1)


@pytest.fixture(params=["Tagger", "GraphParser"])
def model_class(request):
    return getattr(ls, request.param)


def same_weights(a, b):
    return all(np.array_equal(table, b.weights_[name]) for name, table in a.weights_.items())


@pytest.mark.parametrize("optimizer", ["adagrad", "sgd", "asgd", "lbfgs"])
@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss_and_optimizer_learns_with_default_settings(model_class, loss, optimizer):
    model = model_class(loss=loss, optimizer=optimizer)
    if optimizer == "lbfgs" and "log" not in loss:
        with pytest.raises(ValueError, match="smooth loss"):
            model.fit(TRAIN)
    else:
        assert model.fit(TRAIN).score(TEST) > 0.97


@pytest.mark.parametrize("optimizer", ["adagrad", "lbfgs"])
def test_one_seed_gives_one_model_on_any_number_of_threads(model_class, optimizer):
    corpus = toy.treebank(1200)
    settings = {"optimizer": optimizer, "epochs": 2, "batch_size": 128}
    one, three = (model_class(n_threads=n, **settings).fit(corpus) for n in (1, 3))
    assert same_weights(one, three)
    if optimizer == "adagrad":
        assert not same_weights(one, model_class(seed=1, **settings).fit(corpus))


def test_partial_fit_goes_on_where_it_stopped(model_class):
    settings = {"hash_bits": 16} if model_class is ls.GraphParser else {}
    stepwise = model_class(optimizer="asgd", **settings).partial_fit(TRAIN).partial_fit(TRAIN)
    assert same_weights(stepwise, model_class(optimizer="asgd", epochs=2, **settings).fit(TRAIN))


def test_warm_start_begins_at_the_last_weights(model_class):
    model = model_class(epochs=2).fit(TRAIN)
    cold = model.history_[0]["loss"]
    assert model.set_params(warm_start=True).fit(TRAIN).history_[0]["loss"] < cold / 3


def test_a_weight_of_two_counts_a_sentence_twice(model_class):
    settings = {"optimizer": "lbfgs", "epochs": 3} | ({"hash_bits": 16} if model_class is ls.GraphParser else {})
    weighted = model_class(**settings).fit(TRAIN.select(np.arange(4)), sample_weight=[2, 1, 1, 0])
    repeated = model_class(**settings).fit(TRAIN.select(np.array([0, 0, 1, 2])))
    assert weighted.history_[-1]["loss"] == pytest.approx(repeated.history_[-1]["loss"], rel=1e-3)


def test_early_stopping_keeps_the_best_weights(model_class):
    model = model_class(epochs=50, patience=2).fit(TRAIN, dev=TEST)
    scores = [entry["dev"] for entry in model.history_]
    assert len(scores) == np.argmax(scores) + 3
    assert same_weights(model, model_class(epochs=int(np.argmax(scores)) + 1).fit(TRAIN))


@pytest.mark.parametrize("optimizer", ["adagrad", "sgd", "asgd", "lbfgs"])
def test_l1_leaves_few_weights(model_class, optimizer):
    dense, sparse = (model_class(optimizer=optimizer, l1=l1).fit(TRAIN) for l1 in (0, 1))
    sizes = [sum(map(np.count_nonzero, model.weights_.values())) for model in (dense, sparse)]
    assert sizes[1] < sizes[0] / 2
    assert sparse.score(TEST) > 0.95


def test_copies_predict_alike(model_class, tmp_path):
    model = model_class(epochs=2, lexicons={"size": {"dog": 1}}).fit(TRAIN.select(np.arange(5)))
    model.save(tmp_path / "model.lstr")
    loaded = ls.load(tmp_path / "model.lstr")
    for copy in loaded, pickle.loads(pickle.dumps(model)), clone(model).fit(TRAIN.select(np.arange(5))):
        assert copy.predict_top_k(TEST, 2) == model.predict_top_k(TEST, 2)
    assert (loaded.epochs, loaded.trained_on_) == (2, model.trained_on_)
    assert loaded.partial_fit(TRAIN).score(TEST) >= model.score(TEST)


def test_one_model_serves_many_threads(model_class):
    model = model_class(epochs=1).fit(TRAIN.select(np.arange(5)))
    corpora = [toy.treebank(80, seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.predict, corpora)) == list(map(model.predict, corpora))


def test_empty_input_gives_empty_output(model_class):
    model = model_class(epochs=1).fit(TRAIN)
    assert model.predict([]) == []
    assert model.predict([[], []]) == [[], []]


def test_an_interrupted_fit_leaves_the_model_as_it_was(model_class, monkeypatch):
    model = model_class(epochs=1, warm_start=True).fit(TRAIN.select(np.arange(2)))
    before = model.predict_top_k(TEST, 2)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(OnlineOptimizer, "_settle", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(TRAIN)
    assert model.predict_top_k(TEST, 2) == before


def test_misuse_is_named(model_class):
    with pytest.raises(NotFittedError):
        model_class().predict([["a"]])
    with pytest.raises(ValueError, match="no sentences"):
        model_class().fit([], [])
    with pytest.raises(ValueError, match="to learn from"):
        model_class().fit([["a"]], [[None]])
    with pytest.raises(ValueError, match="sentence 1 has 2 words but 1"):
        model_class().fit([["a"], ["b", "c"]], [[None], [None]])
    with pytest.raises(ValueError, match="sample_weight"):
        model_class().fit(TRAIN, sample_weight=[1])
    for name, value in {
        "loss": "x",
        "optimizer": "x",
        "epochs": 0,
        "l1": -1,
        "dropout": 1,
        "latent": "x",
    }.items():
        with pytest.raises(ValueError, match=name):
            model_class(**{name: value}).fit(TRAIN)
