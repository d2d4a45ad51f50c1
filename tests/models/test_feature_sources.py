"""Templates, feature dicts and vectors, alone and mixed."""

import numpy as np
import pytest
import toy

import lingstruct as ls

TRAIN = toy.treebank(30)
MODELS = [ls.Tagger, ls.EntityRecognizer]


@pytest.mark.parametrize("model", MODELS)
def test_each_part_of_a_mixed_word_counts(model, tmp_path):
    words = [
        ("a", {"f": 0}, np.zeros(2)),
        ("b", {"f": 0}, np.zeros(2)),
        ("a", {"f": 1}, np.zeros(2)),
        ("a", {}, np.ones(2)),
    ]
    sentences, tags = [[word] for word in words], [["O"], ["B-W"], ["B-F"], ["B-V"]]
    model(epochs=30).fit(sentences * 20, tags * 20).save(tmp_path / "model")
    assert ls.load(tmp_path / "model").predict(sentences) == tags
    with pytest.raises(ValueError, match="words and features and vectors of length 2, but was given words"):
        ls.load(tmp_path / "model").predict([["a"]])


def test_an_entity_recognizer_takes_feature_dicts():
    sentences, tags = [[{"w": "anna"}, {"w": "ran"}]] * 5, [["B-PER", "O"]] * 5
    model = ls.EntityRecognizer().fit(sentences, tags, dev=(sentences, tags))
    assert model.predict_spans(sentences[:1])[0][0][:3] == (0, 1, "PER")


def test_layers_are_read_and_written():
    corpus = TRAIN.replace(vectors=np.eye(9, dtype=np.float32)[TRAIN.deprels.ids], xpos=TRAIN.deprels)
    for settings, reads in (
        ({"vectors": ["vectors"], "templates": ["bias"]}, "vectors"),
        ({"templates": ["deprels"]}, "deprels"),
    ):
        tagger = ls.Tagger(layer="xpos", epochs=30, **settings)
        assert (tagger.reads, tagger.fit(corpus).reads, tagger.writes) == ((reads,), (reads,), ("xpos",))
        assert tagger.annotate(corpus.replace(xpos=None)).xpos.tolist() == corpus.xpos.tolist()


@pytest.mark.parametrize("optimizer", ["adagrad", "sgd", "asgd"])
@pytest.mark.parametrize("size", [2020, -1e9])
@pytest.mark.parametrize(
    "word", [lambda w, size: {"w": str(w), "year": size}, lambda w, size: np.array([w, 1 - w, size])]
)
def test_a_large_feature_does_not_drown_the_others(optimizer, size, word, tmp_path):
    large = [[word(0, size), word(1, size)], [word(1, size), word(0, size)]]
    tags = [["A", "B"], ["B", "A"]]
    ls.Tagger(optimizer=optimizer).fit(large * 5, tags * 5).save(tmp_path / "tagger")
    assert ls.load(tmp_path / "tagger").predict(large) == tags


def test_named_weights_add_up_to_the_odds(tmp_path):
    sentences, tags = [[{"w": "a", "n": 300}, {"w": "b"}], [{"w": "b"}, {"w": "a"}]], [["A", "B"], ["B", "A"]]
    ls.Tagger(order=0).fit(sentences, tags).save(tmp_path / "tagger")
    tagger = ls.load(tmp_path / "tagger")
    weights, [[chances]] = tagger.state_features_, tagger.predict_marginals([sentences[0][:1]])
    scores = [weights["w:a", tag] + 300 * weights["n", tag] for tag in "AB"]
    assert scores[0] - scores[1] == pytest.approx(np.log(chances["A"] / chances["B"]), abs=1e-4)


def test_text_names_the_weights_of_templates():
    tagger = ls.Tagger().fit(TRAIN)
    named, explained = tagger.named_weights(TRAIN), dict(tagger.explain(["the", "dog"], 1, "NOUN"))
    assert len(named) == np.count_nonzero(tagger.weights_["emissions"])
    assert named["lower[0]=dog", "NOUN"] == explained["lower[0]=dog"]
    assert tagger.transition_features_["DET", "NOUN"] == explained["DET -> NOUN"]


@pytest.mark.parametrize("change", [{"order": 0}, {"order": 2}, {"templates": ["bias"]}, {"edge_templates": ["lower"]}])
def test_settings_that_change_after_fitting_wait_for_the_next_fit(change, tmp_path):
    tagger = ls.Tagger(epochs=1).fit(TRAIN)
    before = tagger.predict_marginals(TRAIN)
    tagger.set_params(**change).save(tmp_path / "tagger")
    assert tagger.predict_marginals(TRAIN) == ls.load(tmp_path / "tagger").predict_marginals(TRAIN) == before


@pytest.mark.parametrize("model", [*MODELS, ls.HMMTagger, ls.GraphParser, ls.ArcEagerParser, ls.SentimentModel])
def test_a_public_class_is_shallow_and_documents_every_setting(model):
    assert len(model.__mro__) <= 4  # with `object`
    assert [
        name for name in model().get_params() if f" {name}:" not in model.__doc__ and f" {name}," not in model.__doc__
    ] == []
