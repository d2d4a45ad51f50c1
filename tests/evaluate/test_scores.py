import numpy as np
import pytest
from commands import run, scores, text_of
from scipy.stats import norm
from seqeval.metrics import classification_report
from udtools.udeval import evaluate, load_conllu_file

import lingstruct as ls
from lingstruct.evaluate import Counts, compare, score


def test_unknown_gold_is_not_scored_and_any_of_an_ambiguous_one_is_right():
    words = [["a", "b", "c", "."]]
    gold = ls.Corpus.from_sentences(words, upos=[[None, {"X", "Y"}, "NEW", "PUNCT"]], heads=[[0, 1, None, 1]])
    found = ls.Corpus.from_sentences(words, upos=[["X", "Y", "X", "PUNCT"]], heads=[[0, 1, 1, 2]])
    assert score(gold, found)["upos"].f1 == score(gold, found)["uas"].f1 == pytest.approx(200 / 3)
    assert score(gold, found, punctuation=False)["uas"].f1 == 100


def test_words_that_a_segmenter_divided_score_as_they_do_from_a_file():
    found = ls.Segmenter(contractions=ls.Contractions({"du": "de le"})).segment("Il vient du port. Pas du tout.")
    gold = ls.Corpus.from_sentences([["Il", "vient", "du", "port", "."], ["Pas", "du", "tout", "."]])
    ls.write(found, "found.conllu")
    assert score(gold, found).summary() == score(gold, ls.read("found.conllu")).summary()
    assert (score(gold, found)["tokens"].f1, score(gold, found)["words"].f1) == (100, 70)


def test_different_texts_are_refused():
    with pytest.raises(ls.InputError, match="texts differ"):
        score(ls.Corpus.from_text("A cat"), ls.Corpus.from_text("A dog"))


@pytest.mark.parametrize(("language", "source"), [("en", "gold.conllu"), ("en", "raw.txt"), ("fr", "raw.txt")])
def test_trees_are_scored_as_udtools_scores_them(data, language, source):
    ls.write(ls.read(data / "ud" / language / "dev.conllu.gz").select(np.arange(400)), "gold.conllu")
    with open("raw.txt", "w", encoding="utf-8") as raw:  # noqa: PTH123
        raw.writelines(line[9:] + " " for line in text_of("gold.conllu").split("\n") if line.startswith("# text = "))
    run("annotate", "en", source, "-o", "found.conllu")
    ours = scores("gold.conllu", "found.conllu")
    theirs = evaluate(load_conllu_file("gold.conllu"), load_conllu_file("found.conllu"))
    for metric in "Words", "UPOS", "UAS", "LAS":
        assert ours[metric.lower()] == pytest.approx(100 * theirs[metric].f1)


def test_entities_are_scored_as_seqeval_scores_them(data):
    path = data / "ner/wikineural/en/dev.conllu.gz"
    run("annotate", "en", path, "-o", "found.txt")
    ours = scores(path, "found.txt", "--labels")
    tags = (corpus.split(corpus.entities.strings().tolist()) for corpus in map(ls.read, [path, "found.txt"]))
    theirs = classification_report(*tags, output_dict=True)
    assert ours["entities"] == pytest.approx(100 * theirs["micro avg"]["f1-score"])
    assert ours["entities_macro"] == pytest.approx(100 * theirs["macro avg"]["f1-score"])
    assert ours["labels"]["entities"]["PER"]["recall"] == pytest.approx(100 * theirs["PER"]["recall"])


def test_the_paired_bootstrap_agrees_with_the_normal_approximation():
    first, second = np.random.default_rng(0).random((2, 2000)) < [[0.72], [0.7]]
    gaps = 100 * (first.astype(float) - second)
    error = gaps.std() / np.sqrt(len(gaps))
    test = compare(Counts.of(first), Counts.of(second))
    assert [test.low, test.high] == pytest.approx(gaps.mean() + np.array([-1.96, 1.96]) * error, abs=0.3)
    assert test.p_value == pytest.approx(2 * norm.sf(abs(gaps.mean()) / error), abs=0.04)


def test_copies_within_a_group_are_no_more_evidence():
    first, second = np.random.default_rng(0).random((2, 100)) < 0.5
    plain = compare(Counts.of(first), Counts.of(second))
    grouped = compare(Counts.of(first.repeat(9)), Counts.of(second.repeat(9)), groups=np.arange(100).repeat(9))
    assert grouped.high - grouped.low == pytest.approx(plain.high - plain.low, rel=0.1)
