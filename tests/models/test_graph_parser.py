from dataclasses import replace

import numpy as np
import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st

import lingstruct as ls
from lingstruct.errors import InputWarning
from lingstruct.models.parsing.parser import MAX_WORDS
from lingstruct.models.parsing.treebank import as_corpus
from lingstruct.runtime.tables import in_8_bits

TRAIN, TEST = toy.treebank(200), toy.treebank(60, seed=1)
TAGGED = [(word, tag) for tag, words in toy.WORDS.items() for word in words]
CROSSING = [[("a", "X"), ("b", "Y"), ("c", "Z"), ("d", "W")]], [[3, 4, 0, 3]]


@pytest.fixture(scope="module", params=[True, False], ids=["projective", "non-projective"])
def parser(request):
    return ls.GraphParser(projective=request.param).fit(TRAIN)


def test_finds_heads_and_relations(parser):
    parsed = parser.annotate(ls.Corpus.from_sentences(TEST.sentences(), upos=toy.tags_of(TEST)))
    assert parsed.heads.tolist() == TEST.heads.tolist()
    assert parsed.deprels.tolist() == TEST.deprels.tolist()


@given(st.lists(st.lists(st.sampled_from(TAGGED), max_size=12), max_size=4))
def test_any_words_give_one_tree_with_one_root(parser, sentences):
    parsed = parser.annotate(as_corpus(sentences))
    assert all(map(toy.is_tree, toy.heads_of(parsed)))
    assert [name == "root" for name in parsed.deprels.strings().tolist()] == (parsed.heads == 0).tolist()


@pytest.mark.parametrize("ambiguous", [False, True])
def test_learns_from_partial_and_ambiguous_heads(ambiguous):
    rng = np.random.default_rng(0)

    def blur(word, head, length):
        if ambiguous:
            return {head, int(rng.choice([h for h in range(length + 1) if h not in (word, head)]))}
        return head if rng.random() < 0.3 else None

    heads = [[blur(i + 1, head, len(row)) for i, head in enumerate(row)] for row in toy.heads_of(TRAIN)]
    assert ls.GraphParser().fit(TRAIN, heads).score(TEST) > 0.97


def test_trains_on_crossing_arcs():
    sentences, heads = CROSSING[0] * 20, CROSSING[1] * 20
    assert ls.GraphParser(projective=False).fit(sentences, heads).score(*CROSSING) == 1
    assert ls.GraphParser().fit(sentences, heads).score(*CROSSING) == 0.75


def test_kept_heads_stand_even_if_they_cross(parser):
    heads = parser.predict(CROSSING[0], known=[[3, 4, None, None]])[0]
    assert heads[:2] == [3, 4]
    assert toy.is_tree(heads)
    with pytest.raises(ValueError, match="cycle"):
        parser.predict(CROSSING[0], known=[[2, 1, None, None]])


def test_marginals_and_explanations_agree_with_the_ranking_of_all_trees():
    parser = ls.GraphParser(epochs=1, learning_rate=0.01).fit(TRAIN.select(np.arange(3)))
    sentence = [("the", "DET"), ("dog", "NOUN"), ("sees", "VERB")]
    chances = {tuple(heads): chance for heads, chance in parser.predict_top_k([sentence], 100)[0]}
    assert len(chances) == 7
    expected = np.zeros((4, 4))
    for heads, chance in chances.items():
        expected[heads, [1, 2, 3]] += chance
    np.testing.assert_allclose(parser.predict_marginals([sentence])[0], expected, atol=1e-5)
    totals = [sum(weight for _, weight in parser.explain(sentence, 0, head)) for head in (2, 3)]
    assert totals[0] - totals[1] == pytest.approx(np.log(chances[2, 3, 0] / chances[3, 3, 0]), abs=1e-4)
    assert "upos[h]=NOUN upos[d]=DET direction=left distance=1" in dict(parser.explain(sentence, 0, 2))


def test_a_delexicalized_parser_ignores_the_words():
    parser = ls.GraphParser(delexicalized=True, epochs=1).fit(TRAIN)
    masked = ls.Corpus.from_sentences([["x"] * n for n in TEST.lengths], upos=toy.tags_of(TEST))
    assert np.array_equal(parser.arc_scores(masked), parser.arc_scores(TEST))
    assert parser.annotate(masked).deprels.tolist() == parser.annotate(TEST).deprels.tolist()


def test_an_overlong_sentence_is_parsed_in_pieces(parser):
    with pytest.warns(InputWarning, match="in pieces"):
        short, long = parser.predict([TAGGED[:3], (TAGGED * 40)[: 2 * MAX_WORDS + 1]])
    assert toy.is_tree(long)
    assert len(long) == 2 * MAX_WORDS + 1
    assert short == parser.predict([TAGGED[:3]])[0]


def test_bad_input_is_named(parser):
    with pytest.raises(ValueError, match="needs UPOS"):
        parser.predict([["the", "dog"]])
    with pytest.raises(ValueError, match="word 2 of sentence 0 cannot have the head 3"):
        ls.GraphParser().fit([["a", "b"]], [[0, 3]])


@pytest.mark.parametrize("n_tags", [3, 17, 40])
def test_tables_of_8_bit_weights_score_as_their_floats_do(n_tags):
    rng = np.random.default_rng(n_tags)
    words = [rng.choice(list("abcdefg"), length).tolist() for length in (1, 0, 2, 9, 31, 60)]
    corpus = ls.Corpus.from_sentences(words, upos=[[f"T{rng.integers(n_tags)}" for _ in row] for row in words])
    others = ["upos[h] upos[b] upos[d] (direction)", "lower[b] upos[d] length", "upos[d] distance", "upos[b]"]
    parser = ls.GraphParser(templates=[*ls.GraphParser.TEMPLATES, *others], hash_bits=10, epochs=1).fit(TRAIN)
    table = rng.normal(size=parser.weights_["arcs"].shape).astype(np.float32)
    table[0] = 0  # the weight of no feature
    weights = in_8_bits({"arcs": table})
    scores = []
    for tables in weights, dict(weights):
        parser.state_ = replace(parser.state_, weights=tables)
        scores.append(parser.arc_scores(corpus))
    np.testing.assert_allclose(*scores, atol=1e-4)
