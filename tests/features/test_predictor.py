"""The compiled predictor against the features that training uses and the general decoder."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import toy

import lingstruct as ls
from lingstruct.features import predictor
from lingstruct.features.inputs import Inputs
from lingstruct.runtime.tables import in_8_bits

TRAIN = toy.treebank(30)
ODD = [["İt’s", "cafe\u0301", "THE", "dog", "3.14", "x-y", "", "Ǆ" * 50], [], ["dog"], ["the", "dog"] * 40]
ODD += [["ab", "\u6261", "\0", "\0\0", "\U00010000", "\0\1"]]  # Python stores some of these as the same bytes
TEXT = ls.Corpus.concatenate([toy.treebank(20, seed=1), ls.Corpus.from_sentences(ODD)])
TEMPLATES = [*ls.Tagger.TEMPLATES, "category capital", "hyphen[1]", "digit[-3]", "size", "size[-1] upos", "upos[2]"]


def random_chain(model, n_labels=None, quantized=False):
    rng = np.random.default_rng(0)
    tags = [[f"T{rng.integers(n_labels)}" for _ in row] for row in TRAIN.sentences()] if n_labels else None
    data = (TRAIN, tags) if isinstance(model, ls.Tagger) else toy.with_names(30)
    chain = model.set_params(epochs=1).fit(*data).chain_
    weights = {name: rng.normal(size=table.shape).astype(np.float32) for name, table in chain.weights.items()}
    return replace(chain, weights=in_8_bits(weights) if quantized else weights)


@pytest.mark.parametrize("quantized", [False, True])
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize(
    ("model", "n_labels"),
    [
        (ls.Tagger(order=0), 3),
        (ls.Tagger(templates=TEMPLATES, lexicons={"size": {"dog": 1, "it's": 2}}), 17),
        (ls.Tagger(templates=["lower[-1] lower"]), 16),
        (ls.Tagger(templates=["bias"], edge_templates=["lower", "shape[-1] upos"]), 35),
        (ls.Tagger(), 80),
        (ls.Tagger(order=2), 5),
        (ls.EntityRecognizer(), None),
    ],
)
def test_scores_and_best_labels_are_those_of_the_general_path(model, n_labels, masked, quantized):
    chain, allowed = random_chain(model, n_labels, quantized), None
    if masked:
        allowed = np.random.default_rng(1).random((TEXT.n_words, len(chain.labels))) < 0.5
        allowed[:, 0] = True
    lattice = chain.scorer(Inputs(TEXT), allowed).lattice(np.arange(len(TEXT)), chain.weights)
    [scores] = chain.map(Inputs(TEXT), allowed, lambda it: it.scores["emissions"], 1)
    np.testing.assert_allclose(scores, lattice.scores["emissions"], atol=1e-4)
    found, structure = chain.best(Inputs(TEXT), allowed, 1), lattice.structure()
    np.testing.assert_allclose(structure.score(found), structure.score(structure.argmax()), atol=1e-3)


def test_ties_go_to_the_lowest_label_and_no_labelling_is_an_error():
    chain = random_chain(ls.Tagger())
    chain = replace(chain, weights={name: 0 * table for name, table in chain.weights.items()})
    allowed = np.ones((TEXT.n_words, len(chain.labels)), bool)
    assert not chain.best(Inputs(TEXT), allowed, 1).any()
    allowed[TEXT.offsets[2] + 1] = False
    with pytest.raises(ls.NoStructureError, match="sentence 2 "):
        chain.best(Inputs(TEXT), allowed, 1)


def test_what_is_kept_is_bounded_changes_no_answer_and_is_safe_under_threads(monkeypatch):
    chain, rng = random_chain(ls.Tagger()), np.random.default_rng(0)
    batches = [[[f"{rng.integers(900)}s" for _ in range(n)] for n in (5, 0, 60, 300 * (i % 2))] for i in range(40)]
    batches.append([["x" * 100_000, "dog"]])
    expected = [replace(chain).best_of_words(batch, 1) for batch in batches]
    monkeypatch.setattr(predictor, "KEPT_BYTES", 1)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda batch: chain.best_of_words(batch, 2), batches)) == expected
    assert 0 < chain._word_predictor.n_types <= 256


def test_lists_of_words_get_the_tags_of_a_corpus_and_are_not_pickled():
    tagger = ls.Tagger(epochs=1).fit(TRAIN)
    assert tagger.predict(TEXT.sentences()) == tagger.predict(TEXT) == tagger.predict(map(tuple, TEXT.sentences()))
    assert b"3.14" not in pickle.dumps(tagger)
    with pytest.raises(TypeError, match="must be a string"):
        tagger.predict([["a", 1]])
