"""What `keep` names comes out of a parser as it went in."""

import numpy as np
import pytest
import toy

import lingstruct as ls


@pytest.fixture(scope="module", params=[ls.GraphParser, ls.ArcEagerParser])
def parser(request):
    return request.param(epochs=2).fit(toy.treebank(40))


@pytest.mark.parametrize("relations", [["vocative", "root"], ["root", "amod"], [None, "obj"], ["root", None]])
def test_relations(parser, relations):
    given = ls.Corpus.from_sentences([["dog", "sees"]], upos=[["NOUN", "VERB"]], deprels=[relations])
    parsed = parser.annotate(given, keep="deprels")
    assert all(kept in (None, found) for kept, found in zip(relations, parsed.deprels.strings().tolist(), strict=True))
    assert toy.is_tree(parsed.heads.tolist())


@pytest.mark.filterwarnings("ignore:a sentence has")
@pytest.mark.parametrize("share", [0.05, 0.5, 1])
def test_heads_in_a_sentence_that_is_parsed_in_pieces(parser, share):
    rng = np.random.default_rng(0)
    order, heads = rng.permutation(320), np.zeros(320, int)
    heads[order[1:]] = order[rng.integers(np.arange(1, 320))] + 1
    heads[rng.random(320) > share] = -1
    given = ls.Corpus.from_sentences([["dog"] * 320], upos=[["NOUN"] * 320], heads=[heads])
    parsed = parser.annotate(given, keep="heads").heads
    assert toy.is_tree(parsed.tolist())
    assert (parsed == heads)[heads >= 0].all()


def test_crossing_arcs_are_counted(parser):
    with pytest.warns(ls.InputWarning, match="2 of 8 heads are left out"):
        type(parser)(epochs=1).fit([list("abcd")] * 2, [[3, 4, 0, 3]] * 2)
