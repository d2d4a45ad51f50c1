import dataclasses
import subprocess
import sys

import numpy as np
import pytest
from commands import EXAMPLES
from scipy.sparse import csr_array

import lingstruct as ls
from lingstruct.corpus.arcs import arc_places
from lingstruct.transfer.evidence.network import Block, Network, means_of_others
from lingstruct.transfer.evidence.relation_features import _paths
from lingstruct.transfer.projection import Projection, heads_of


@pytest.fixture(scope="module")
def projection():
    return ls.project(ls.read_bitext(EXAMPLES / "en.txt", EXAMPLES / "sv.txt"), ls.load("en"))


def likeliest(evidence, text, word):
    return evidence.labels[evidence.log_likelihoods[text.lowered.test(word.__eq__)].sum(axis=0).argmax()]


def test_a_network_reads_shared_rows_as_it_would_read_them_spelt_out():
    rng = np.random.default_rng(0)
    own, shared, rows = rng.normal(size=(9000, 2)), rng.normal(size=(5, 3)), rng.integers(-1, 5, 9000)
    first, second = rng.normal(size=(6, 4)), rng.normal(size=(5, 2))
    features = np.hstack([own, np.where(rows[:, None] < 0, 0, shared[rows])])
    expected = np.maximum(features @ first[:-1] + first[-1], 0) @ second[:-1] + second[-1]
    found = Network([first, second]).scores([Block.of(own), Block.of(shared).at(rows)])
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_paths_and_mirrored_arcs_are_products_of_sparse_matrices(projection):
    source, shape = projection.source, (projection.target.n_words, projection.source.n_words)
    links = csr_array((projection.posteriors, (projection.target_words, projection.source_words)), shape)
    below = np.flatnonzero(source.heads > 0)
    up = csr_array((np.ones(len(below)), (below, heads_of(source)[below])), (source.n_words,) * 2)
    target, words = projection.target, np.arange(projection.target.n_words)
    positions = words - target.offsets[target.sentence_of_word]  # each word hangs from the one before it
    heads, parents = np.where(positions, words - 1, -1), links @ up
    ends = [(parents, links)] * 2 + [(links, parents), (parents @ up, links), (parents, parents), (links, links)]
    expected = np.column_stack([ours.multiply(theirs[heads]).sum(axis=1) * (heads >= 0) for ours, theirs in ends])
    assert expected.any(axis=0).all()
    np.testing.assert_allclose(_paths(projection, projection.posteriors, heads), expected, atol=1e-5)
    mirrored = np.where(positions, expected[:, 0], links @ (source.heads == 0))
    found = projection.arcs()[arc_places(target, words, positions)] * projection.n_sources[target.sentence_of_word]
    np.testing.assert_allclose(found, mirrored, atol=1e-5)


def test_a_word_is_no_evidence_for_itself_among_its_relatives():
    found = means_of_others(np.array([[1.0], [3.0], [7.0]]), np.array([0, 0, 1]), np.array([1.0, 3.0, 1.0]))
    np.testing.assert_allclose(found[:, 0], [9 / 4, 1 / 2, 0])


def test_links_give_tags(projection):
    evidence = ls.load("evidence").tags(projection)
    found = [likeliest(evidence, projection.target, word) for word in ("och", "jag", "hund", "på", ".")]
    assert found == ["CCONJ", "PRON", "NOUN", "ADP", "PUNCT"]


def test_a_dictionary_gives_tags_without_links(projection):
    alone = Projection.unlinked(projection.target)
    evidence = ls.load("evidence").tags(alone, ls.TagDictionary.read(EXAMPLES / "sv.tsv"))
    assert [likeliest(evidence, alone.target, word) for word in ("och", "jag", "hund")] == ["CCONJ", "PRON", "NOUN"]


def test_the_target_s_own_annotation_is_not_read(projection):
    model, text = ls.load("evidence"), projection.target
    marked = dataclasses.replace(projection, target=text.replace(upos=["X"] * text.n_words))
    np.testing.assert_array_equal(model.tags(marked).log_likelihoods, model.tags(projection).log_likelihoods)


@pytest.mark.parametrize("with_universal", [True, False])
def test_links_give_relations(projection, with_universal):
    model, text = ls.load("evidence"), projection.target
    tagged, universal = ls.Tagger().fit(text, model.tags(projection)).annotate(text), None
    if with_universal:
        universal = ls.load("universal")
    parsed = ls.project_trees(projection, tagged, universal).parsed
    teacher = model.relations(projection, parsed, universal)
    found = np.array(teacher.labels)[teacher.marginals.argmax(axis=1)]
    assert np.mean(found[text.lowered.test("jag".__eq__)] == "nsubj") > 0.9
    assert ((found == "root") == (parsed.heads == 0)).all()


def test_it_needs_no_torch():
    script = "import sys, lingstruct; lingstruct.load('evidence'); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
