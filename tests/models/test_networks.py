"""Models with `hidden`, on vectors that need no encoder."""

import numpy as np
import pytest
import toy

import lingstruct as ls
from lingstruct.features.gradient import SparseGradient
from lingstruct.features.matrices import Dropout
from lingstruct.features.network import ARC_OUTPUTS, Network

SMALL = {"hidden": 24, "templates": ["bias"], "epochs": 12, "batch_size": 8, "learning_rate": 0.6, "dropout": 0.0}


def with_vectors(corpus):
    """A random vector for each word of the toy grammar; all names share one."""
    rng, words = np.random.default_rng(0), sorted({"with", "in"}.union(*toy.WORDS.values()))
    table = dict(zip([*words, None], rng.normal(3, 10, (len(words) + 1, 24)).astype(np.float16), strict=True))
    return corpus.replace(vectors=np.array([table.get(form, table[None]) for form in corpus.forms.tolist()]))


def bare(corpus):
    return corpus.replace(**dict.fromkeys(corpus.layers.keys() - {"vectors"}))


TRAIN, TEST = with_vectors(toy.treebank(120)), with_vectors(toy.treebank(30, seed=1))


@pytest.mark.parametrize("kind", ["words", "tree", "arcs"])
def test_gradient_matches_central_differences(kind):
    rng, corpus = np.random.default_rng(0), TRAIN.select(np.arange(4))
    network = Network.blank(corpus, ["vectors"], 6, ["h", "next"] if kind == "tree" else ["previous", "next"])
    term = network.arc_term(corpus) if kind == "arcs" else network.word_term(corpus, {"h": corpus.heads})
    weights = network.first_weights(ARC_OUTPUTS if kind == "arcs" else 3, seed=0)
    weights = {name: 2 * table for name, table in weights.items()}
    sentences, scale, dropout = np.array([3, 0, 2]), 0.8, Dropout(0.25, seed=1)
    scores, backward = term.score(sentences, weights, scale, dropout)
    direction = rng.normal(size=scores.shape).astype(np.float32)
    gradients = {name: SparseGradient(*table.shape) for name, table in weights.items()}
    backward(direction, gradients)
    for name, table in weights.items():
        step = rng.normal(0, 0.003, table.shape).astype(np.float32)
        low, high = (term.score(sentences, weights | {name: table + it}, scale, dropout)[0] for it in (-step, step))
        expected = np.sum((high - low) * direction) / 2
        assert scale * np.sum(gradients[name].sums * step) == pytest.approx(expected, rel=0.03)


def test_a_tagger_learns_from_the_context_and_holds_to_what_is_known():
    tagger = ls.Tagger(order=0, **SMALL).fit(TRAIN)
    assert tagger.reads == ("vectors",)
    assert tagger.score(TEST) > 0.98  # a word's own vector leaves one word in ten ambiguous
    known = [[None] * (n - 1) + ["VERB"] for n in TEST.lengths]
    assert {tags[-1] for tags in tagger.predict(TEST, known=known)} == {"VERB"}
    with pytest.raises(ls.InputError, match="in a Pipeline with an Encoder"):
        tagger.predict(TEST.sentences())


def test_a_student_network_learns_from_a_teacher_and_is_saved():
    teacher = ls.Tagger().fit(TRAIN)
    student = ls.Tagger(**SMALL).fit(bare(TRAIN), ls.Teacher(teacher))
    student.save("student.lstr", quantize=True)
    assert ls.load("student.lstr").predict(TEST) == student.predict(TEST)
    assert student.score(TEST) > 0.98
    alone = np.concatenate([student.label_marginals(TEST.select(np.array([it])))[0] for it in range(len(TEST))])
    np.testing.assert_allclose(student.label_marginals(TEST)[0], alone, atol=1e-4)


def test_entities_are_found_with_confidence():
    named = (toy.with_names(size, seed) for size, seed in [(120, 0), (20, 1)])
    train, test = (with_vectors(ls.Corpus.from_sentences(words, entities=tags)) for words, tags in named)
    recognizer = ls.EntityRecognizer(edge_templates=[], **SMALL).fit(train)
    assert recognizer.score(test) == 1
    assert all(0.5 < entity.confidence <= 1 for [entity] in recognizer.predict_spans(test))


def test_features_are_put_together_anew_and_partial_bundles_teach():
    words = [[stem + ending] for stem in ("cat", "dog", "cow") for ending in ("", "s", "o", "so")] * 20
    bundles = {"t": "_", "g": "_", "w": "_", "s": "Number=Plur", "o": "Case=Gen|*"}
    feats = [[bundles[word[-1]]] for [word] in words]
    marks = np.array([[word[3:4] == "s", word.endswith("o")] for [word] in words], np.float32)
    corpus = ls.Corpus.from_sentences(words, feats=feats).replace(vectors=marks)
    ls.FeatureClassifier(templates=["bias"], vectors=["vectors"]).fit(corpus).save("features.lstr")
    classifier, first = ls.load("features.lstr"), corpus.select(np.arange(4))
    expected = ["_", "Number=Plur", "Case=Gen", "Case=Gen|Number=Plur"]
    assert classifier.annotate(first).feats.strings().tolist() == expected
    given = first.replace(feats=["Mood=Ind", "Foreign=Yes|*", "_", "Case=Nom|*"])
    expected = ["Mood=Ind", "Foreign=Yes|Number=Plur", "Case=Gen", "Case=Nom|Number=Plur"]
    assert classifier.annotate(given, keep={"feats"}).feats.strings().tolist() == expected


def test_a_parser_learns_trees_and_relations_and_keeps_what_is_given():
    settings = SMALL | {"templates": ["direction"], "hash_bits": 8}
    ls.GraphParser(**settings).fit(TRAIN.replace(upos=None)).save("parser.lstr", quantize=True)
    parser = ls.load("parser.lstr")
    parsed = parser.annotate(bare(TEST))
    assert np.mean(parsed.heads == TEST.heads) > 0.97
    assert np.mean(np.equal(parsed.deprels.strings().tolist(), TEST.deprels.strings().tolist())) > 0.97
    rooted = bare(TEST).replace(heads=[[0] + [None] * (n - 1) for n in TEST.lengths])
    kept = toy.heads_of(parser.annotate(rooted, keep={"heads"}))
    assert all(heads[0] == 0 and toy.is_tree(heads) for heads in kept)
