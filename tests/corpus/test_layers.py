import numpy as np
import pytest

import lingstruct as ls
from lingstruct.corpus import Labels, layers
from lingstruct.corpus.features import feature_column

WORDS = [["Dogs", "bark", "."], ["Yes"]]
ROWS = """\
1\tDogs\tdog\tNOUN\tNN|UTR\tNumType=Card|Number=Plur\t2\tnsubj\t_\tGloss=hounds
2\t|\t|\tVERB\tVB\t_\t0\troot\t_\t_
3\t.\t_\t_\t_\t_\t2\tpunct\t_\t_

1\tYes\tyes\tINTJ\t_\t_\t0\troot\t_\t_

"""


@pytest.fixture
def treebank(tmp_path):
    (tmp_path / "in.conllu").write_text(ROWS)
    return tmp_path / "in.conllu"


def test_cells_are_read_by_their_own_syntax(treebank):
    corpus = ls.read(treebank)
    assert corpus.lemmas.tolist() == [{"dog"}, {"|"}, set(), {"yes"}]
    assert corpus.xpos.tolist() == [{"NN|UTR"}, {"VB"}, set(), set()]
    assert corpus.feats.tolist() == [{"Number=Plur|NumType=Card"}, {"_"}, set(), set()]
    assert feature_column(corpus.feats, "Number").tolist() == ["Plur", "", "", ""]


def test_every_layer_survives_concatenation_with_other_text(treebank, tmp_path):
    corpus = ls.Corpus.concatenate([ls.Corpus.from_sentences([["Hi"]]), ls.read(treebank)])
    ls.write(corpus.select(np.array([1, 0])), tmp_path / "out.conllu")
    rows = [line.split("\t") for line in (tmp_path / "out.conllu").read_text().splitlines() if "\t" in line]
    assert rows[0][:9] == ["1", "Dogs", "dog", "NOUN", "NN|UTR", "Number=Plur|NumType=Card", "2", "nsubj", "_"]
    assert rows[3] == ["1", "Hi", *"_" * 8]


def test_replace_takes_flat_and_nested_lists():
    corpus = ls.Corpus.from_sentences(WORDS)
    flat = corpus.replace(upos=["N", {"V", "N"}, None, "I"], heads=[2, 0, None, 0], vectors=np.eye(4))
    nested = corpus.replace(
        upos=[["N", {"V", "N"}, None], ["I"]], heads=[[2, 0, None], [0]], vectors=[np.eye(4)[:3], np.eye(4)[3:]]
    )
    for result in flat, nested:
        assert result.upos.tolist() == [{"N"}, {"N", "V"}, set(), {"I"}]
        assert result.heads.tolist() == [2, 0, -1, 0]
        assert result.select(np.array([1])).vectors.tolist() == [[0, 0, 0, 1]]
    assert flat.has("upos")
    assert not flat.replace(upos=None).has("upos")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"upos": ["N"]}, "4 words but 1 upos"),
        ({"heads": np.zeros(5, int)}, "4 words but 5 heads"),
        ({"lemmas": [["a", "b"], ["c", "d"]]}, "sentence 0 has 3 words but 2 lemmas"),
        ({"heads": [0.5, 1, 1, 0]}, "whole number"),
        ({"upos": "NOUN"}, "plain string"),
        ({"pos": ["N"] * 4}, "no layer 'pos'"),
    ],
)
def test_replace_refuses_what_does_not_fit(changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ls.Corpus.from_sentences(WORDS).replace(**changes)


def test_a_new_layer_is_one_registration(treebank, tmp_path):
    layers.register(layers.Layer("gloss", layers.Strings(), "MISC", key="Gloss"))
    try:
        corpus = ls.read(treebank)
        assert corpus.layer("gloss").tolist() == [{"hounds"}, set(), set(), set()]
        ls.write(corpus.replace(gloss=["hounds", "a,b", None, None]), tmp_path / "out.conllu")
        assert (tmp_path / "out.conllu").read_text() == ROWS.replace("root\t_\t_", "root\t_\tGloss=a,b", 1)
    finally:
        del layers.LAYERS["gloss"]


def test_a_layer_of_ones_own_is_carried_along_but_not_written(tmp_path):
    corpus = ls.Corpus.from_sentences(WORDS).replace(mine=Labels.from_labels("abcd"), embedded=np.eye(4))
    joined = ls.Corpus.concatenate([corpus.select(np.array([1])), corpus.replace(mine=None)])
    assert joined.layer("mine").strings().tolist() == ["d", *"____"]
    assert joined.layer("embedded").argmax(axis=1).tolist() == [3, 0, 1, 2, 3]
    ls.write(joined, tmp_path / "out.conllu")
    assert "1\tYes" + "\t_" * 8 in (tmp_path / "out.conllu").read_text()


def test_probabilities_are_not_read_as_a_set():
    assert Labels.from_labels([{"A": 1.0, "B": 0.0}]).tolist() == [{"A"}]
    with pytest.raises(TypeError, match="not probabilities"):
        Labels.from_labels([{"A": 0.8, "B": 0.2}])
