"""Hashed features against the same features built as Python tuples."""

from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st
from instruction_sets import INSTRUCTION_SETS, kernels

import lingstruct as ls
from lingstruct._ext import hashing
from lingstruct.corpus import Column
from lingstruct.features.arcs import ArcFeatures, arc_program, table_size
from lingstruct.features.attributes import Attributes
from lingstruct.features.dicts import named_features
from lingstruct.features.gradient import SparseGradient
from lingstruct.features.index import FeatureIndex
from lingstruct.features.matrices import Dropout
from lingstruct.features.templates import word_keys
from lingstruct.runtime.tables import Quantized

SENTENCES = st.lists(st.lists(st.text("abAé1", min_size=1, max_size=4), max_size=5), max_size=5)


@given(SENTENCES)
def test_keys_are_equal_exactly_where_features_are(sentences):
    corpus = ls.Corpus.from_sentences(sentences)
    keys = word_keys(["suffix2[-1] prefix1", "lower[2]", "form"], Attributes(corpus)).keys(np.arange(len(corpus)))
    features = [
        feature
        for words in sentences
        for i, word in enumerate(words)
        for feature in [
            (0, words[i - 1].lower()[-2:] if i else None, word.lower()[:1]),
            (1, words[i + 2].lower() if i + 2 < len(words) else None),
            (2, word),
        ]
    ]
    assert Column.of(keys.ravel().tolist()).ids.tolist() == Column.of(features).ids.tolist()


def test_the_hash_function_is_the_documented_one():
    def mix(state, value):
        state = (state ^ value) * 0x9E3779B97F4A7C15 % 2**64
        return state ^ state >> 32

    state = 0x243F6A8885A308D3
    for character in "Ångström😀":
        state = mix(state, ord(character))
    assert hashing.hash_strings(["Ångström😀", None]).tolist() == [mix(state, 0), 0]


def test_shapes():
    assert hashing.shapes(["McDonald's", "1999.50", "Ωμέγα", ""], 1) == ["XxXx'x", "d.d", "Xx", ""]
    assert hashing.shapes(["Internationally"], 4) == ["Xxxxx"]


@given(st.lists(st.lists(st.text(max_size=2), max_size=40), max_size=6))
def test_index_numbers_keys_like_a_dict(batches):
    index, numbers = FeatureIndex(), {}
    for names in batches:
        assert index.find_names(names).tolist() == [numbers.get(name, -1) for name in names]
        rows = index.add(hashing.hash_strings(names))
        assert rows.tolist() == [numbers.setdefault(name, len(numbers)) for name in names]
    assert FeatureIndex(index.keys).find_names(list(numbers)).tolist() == list(numbers.values())


def test_arc_features_count_what_tuples_count():
    """With each feature's weight set to its frequency, an arc scores the sum of those frequencies."""
    corpus = toy.treebank(6)
    nouns = corpus.upos.strings().map(lambda tag: "yes" if tag == "NOUN" else None)
    templates = [
        "upos[h] lower[d-1] (direction length)",
        "upos[h] upos[b] upos[d] direction",
        "noun[h] upos[d]",
    ]
    features = ArcFeatures(arc_program(tuple(templates)), Attributes(corpus, columns={"noun": nouns}), 24)
    matrix = features.select(np.arange(len(corpus)), Dropout())
    gradient = SparseGradient(table_size(24), 1)
    matrix.accumulate(np.ones(np.sum((corpus.lengths + 1) ** 2), np.float32), gradient)
    frequencies = np.zeros(table_size(24), np.float32)
    frequencies[gradient.touched[: gradient.n_touched]] = gradient.sums[: gradient.n_touched, 0]

    arcs = []
    for words, tags in zip(corpus.sentences(), toy.tags_of(corpus), strict=True):
        words, tags = ["<start>", *words], ["<root>", *tags]
        for h, d in np.ndindex(len(tags), len(tags)):
            arcs.append([])
            if d not in (0, h):
                arcs[-1] += [
                    (0, tags[h], words[d - 1]),
                    (1, tags[h], words[d - 1], d > h, min(abs(d - h), 5)),
                ]
                arcs[-1] += [(2, tags[h], b, tags[d], d > h) for b in set(tags[min(h, d) + 1 : max(h, d)])]
                arcs[-1] += [(3, tags[h], tags[d])] * (tags[h] in ("NOUN", "<root>"))
    counts = Counter(feature for arc in arcs for feature in arc)
    assert matrix.dot(frequencies, 1.0).tolist() == [sum(counts[feature] for feature in arc) for arc in arcs]


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
def test_arcs_score_in_8_bits_what_their_gradient_counts(instruction_set):
    """The table is so small that its last weights are read, and the sentences span several vectors."""
    rng, tags = np.random.default_rng(0), ["NOUN", "VERB", "ADP"]
    lengths = [0, 1, 7, 16, 17, 40]
    words = [[f"w{it}" for it in rng.integers(30, size=n)] for n in lengths]
    corpus = ls.Corpus.from_sentences(words, upos=[rng.choice(tags, n).tolist() for n in lengths])
    nouns = corpus.upos.strings().map(lambda tag: "yes" if tag == "NOUN" else None)
    templates = (*ls.GraphParser.TEMPLATES, "noun[h] upos[d] direction distance", "lower[h] lower[d] distance")
    weights = Quantized(rng.integers(-127, 128, table_size(8), np.int8), 1.0)
    weights.codes[0] = 0
    gradient, direction = SparseGradient(table_size(8), 1), np.zeros(np.sum((corpus.lengths + 1) ** 2), np.float32)
    with patch("lingstruct.features.arcs.arcs", kernels("arcs", instruction_set)):
        features = ArcFeatures(arc_program(templates), Attributes(corpus, columns={"noun": nouns}), 8)
        matrix = features.select(np.arange(len(corpus)), Dropout())
    scores = matrix.dot(weights, 1.0)
    assert scores.tolist() == matrix.dot(weights.expanded(), 1.0).tolist()
    direction += rng.integers(1, 4, len(direction))
    matrix.accumulate(direction, gradient)
    rows, counts = gradient.touched[: gradient.n_touched], gradient.sums[: gradient.n_touched, 0]
    assert rows.max() > table_size(8) - 4
    assert scores @ direction.astype(float) == weights.expanded()[rows] @ counts.astype(float)


def test_feature_dicts_are_read_as_python_crfsuite_documents():
    word = {
        "w": "dog",
        "title": True,
        "upper": False,
        "size": 0.5,
        "in": {"a": 2, "b": "c"},
        "tags": ["x", "y"],
    }
    expected = {"w:dog": 1, "title": 1, "size": 0.5, "in:a": 2, "in:b:c": 1, "tags:x": 1, "tags:y": 1}
    assert dict(named_features(word)) == expected


@pytest.mark.parametrize(
    ("templates", "message"),
    [
        (["colour"], "colour"),
        (["lower[-]"], "cannot read"),
        (["lower[h]"], "no anchors"),
        ([], "at least one"),
    ],
)
def test_a_bad_template_is_named(templates, message):
    with pytest.raises(ValueError, match=message):
        ls.Tagger(templates=templates).fit(toy.treebank(2))


@pytest.mark.parametrize("name", ["lower", "form", "shape", "suffix2", "prefix3_1", "suffix3_2", "letters", "kind"])
def test_an_attribute_is_hashed_as_its_readable_value_is(name):
    words = ["", "a", "Ab", "ÅNGSTRÖM", "Straße", "ΟΔΟΣΑΣ", "xİzmir", "Dog", "dog", "10 000", "e\u0301tage"]
    attributes = Attributes(ls.Corpus.from_sentences([words]), {"kind": {"dog": "animal", "Ab": 0}})
    values = [attributes.value(name, word) for word in range(len(words))]
    np.testing.assert_array_equal(attributes.hashes((name,))[0], hashing.hash_strings(values))
