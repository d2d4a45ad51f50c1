from itertools import product

import numpy as np
import pytest
from toy import heads_of, is_tree
from ud_validator import broken_rules

import lingstruct as ls
from lingstruct.corpus import Labels
from lingstruct.corpus.tagsets import RELATIONS, UPOS
from lingstruct.models.parsing.guidelines import Guidelines, are_universal

NAMES = [*RELATIONS, "nsubj:pass", "nsubj:outer", "obl:agent", "nmod:poss"]
FEATS = ["_", "_", "Polarity=Neg", "Poss=Yes", "ExtPos=ADV", "ExtPos=PROPN"]


def random_trees(rng, lengths, tags=(*UPOS, "PUNCT", "PUNCT", "NOUN")):
    heads = []
    for length in lengths:
        order, tree = rng.permutation(length), np.zeros(length, int)
        for place in range(1, length):
            tree[order[place]] = order[rng.integers(place)] + 1
        heads.append(tree.tolist())
    upos = [rng.choice(tags, length).tolist() for length in lengths]
    feats = [["_" if tag == "PUNCT" else str(rng.choice(FEATS)) for tag in row] for row in upos]
    return ls.Corpus.from_sentences(upos, upos=upos, feats=feats, heads=heads)


def decoded(corpus, scores, names, known=None):
    guidelines = Guidelines(corpus, names, known)
    heads = guidelines.heads(corpus.heads)
    return corpus.replace(
        heads=heads, deprels=Labels.from_indices(guidelines.relations(heads, scores), guidelines.names)
    )


@pytest.mark.parametrize("names", [NAMES, ["nsubj", "obj", "obl", "det", "fixed"]])
def test_any_tree_with_any_scores_becomes_valid(names):
    rng = np.random.default_rng(0)
    corpus = random_trees(rng, rng.integers(1, 14, 120))
    scores = rng.normal(size=(corpus.n_words, len(names)))
    unruly = corpus.replace(deprels=Labels.from_indices(scores.argmax(axis=1), names))
    assert all(broken_rules(unruly.select(np.flatnonzero(corpus.lengths > 11))))
    parsed = decoded(corpus, scores, names)
    assert all(map(is_tree, heads_of(parsed)))
    assert not any(broken_rules(parsed))


@pytest.mark.parametrize("seed", range(16))
def test_the_relations_are_the_best_that_the_validator_accepts(seed):
    rng = np.random.default_rng(seed)
    often = rng.choice(["nsubj", "obj", "obl", "cop", "det", "case", "advmod", "fixed"], 2, replace=False).tolist()
    names = [*often, str(rng.choice(sorted(set(NAMES) - {*often, "dep", "root", "goeswith"}))), "dep"]
    corpus = random_trees(rng, [4], ["NOUN", "PRON", "PROPN", "AUX", "ADV", "ADP"])
    scores = rng.normal(size=(4, 4)) - [0, 0, 0, 2]
    words = np.flatnonzero(corpus.heads)
    choices = np.full((4**3, 4), 4)
    choices[:, words] = list(product(range(4), repeat=3))
    candidates = corpus.select(np.zeros(len(choices), int))
    candidates = candidates.replace(deprels=Labels.from_indices(choices.ravel(), [*names, "root"]))
    totals = np.where(list(map(bool, broken_rules(candidates))), -np.inf, scores[words, choices[:, words]].sum(axis=1))
    assert (
        decoded(corpus, scores, names).deprels.indices([*names, "root"]).tolist() == choices[totals.argmax()].tolist()
    )


def test_known_relations_stand_and_the_others_give_way():
    tags = [["NOUN", "NOUN", "NOUN", "VERB", "ADJ"]]
    corpus = ls.Corpus.from_sentences(tags, upos=tags, heads=[[4, 4, 4, 0, 3]])
    known = Labels.from_labels([None, "nsubj", {"nsubj", "vocative"}, None, "det"])
    parsed = decoded(corpus, np.tile([2.0, 1.0], (5, 1)), ["nsubj", "obj"], known)
    assert parsed.deprels.strings().tolist() == ["obj", "nsubj", "vocative", "root", "det"]


def test_only_punctuation_that_breaks_a_rule_is_moved_and_fixed_heads_stay():
    tags = [["NOUN", "PUNCT", "VERB", "PUNCT", "NOUN", "PUNCT"]] * 2
    corpus = ls.Corpus.from_sentences(tags, upos=tags, heads=[[3, 1, 0, 5, 3, 3], [3, 5, 0, 3, 4, 3]])
    guidelines = Guidelines(corpus, NAMES)
    assert guidelines.heads(corpus.heads).tolist() == [3, 1, 0, 5, 3, 3, 3, 3, 0, 3, 3, 3]
    assert guidelines.heads(corpus.heads, np.ones(12, bool)).tolist() == corpus.heads.tolist()


def test_other_relations_are_not_taken_for_universal_ones():
    assert are_universal(["nsubj:pass", "obj"])
    assert not are_universal(["nsubj", "dobj"])
    assert not are_universal([])
