"""Random annotations of one text, cut differently, are scored as udtools scores them."""

from pathlib import Path

import numpy as np
import pytest
from commands import scores
from udtools.udeval import evaluate, load_conllu_file

import lingstruct as ls
from lingstruct.evaluate import score

METRICS = (
    "Tokens",
    "Sentences",
    "Words",
    "UPOS",
    "XPOS",
    "UFeats",
    "AllTags",
    "Lemmas",
    "UAS",
    "LAS",
    "CLAS",
    "MLAS",
    "BLEX",
)
CELLS = [
    ["a", "b", "_"],
    ["NOUN", "VERB"],
    ["N|x", "V", "_"],
    ["_", "Case=Nom", "Case=Nom|Typo=Yes", "Case=Acc|Number=Sing"],
    ["obj", "obl", "obl:tmod", "det", "case", "punct"],
]


def annotation(text, seed, noise):
    """Each choice depends on its place in the text, so that two annotations differ only by their noise."""
    rng = np.random.default_rng(seed)

    def choose(options, *place):
        chooser = rng if rng.random() < noise else np.random.default_rng(place)
        return options[chooser.integers(len(options))]

    lines, number, start = [], 0, 0
    for end in range(1, len(text) + 1):
        if end < len(text) and choose([0, 1], end, 0):
            continue
        words = [text[start:end]]
        if not choose([0, 1, 1], start, 1):
            words = [choose(["a", "B", "b", "ab"], start, 2, k) for k in range(choose([2, 3], start, 3))]
            lines.append(f"{number + 1}-{number + len(words)}\t{text[start:end]}" + "\t_" * 8)
        for k, word in enumerate(words):
            lemma, upos, xpos, feats, relation = (choose(it, start, 4, k, i) for i, it in enumerate(CELLS))
            head = number and max(number - choose([0, 1], start, 5, k), 1)
            number += 1
            lines.append(f"{number}\t{word}\t{lemma}\t{upos}\t{xpos}\t{feats}\t{head}\t{relation}\t_\t_")
        if end == len(text) or not choose(range(5), end, 6):
            lines.append("")
            number = 0
        start = end
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("noise", [0, 0.02, 0.1, 0.5])
def test_every_metric_equals_the_official_one(noise):
    text = "".join(np.random.default_rng(0).choice([*"ab"], 600))
    Path("gold.conllu").write_text(annotation(text, 1, 0))
    Path("found.conllu").write_text(annotation(text, 2, noise))
    ours = scores("gold.conllu", "found.conllu")
    theirs = evaluate(load_conllu_file("gold.conllu"), load_conllu_file("found.conllu"))
    assert {name: ours[name.lower()] for name in METRICS} == pytest.approx(
        {name: 100 * theirs[name].f1 for name in METRICS}
    )


def test_feature_values_are_counted_one_by_one_and_a_partial_bundle_fits_a_fuller_one():
    words = [["a", "b", "c"]]
    gold = ls.Corpus.from_sentences(words, feats=[["Case=Nom|Number=Sing", "Case=Acc|*", None]])
    found = ls.Corpus.from_sentences(words, feats=[["Case=Nom", "Case=Acc|Number=Plur", "Case=Gen"]])
    result = score(gold, found)
    assert result["ufeats"].f1 == 50
    assert result["feature_values"].table().tolist() == [[2, 3, 3]]
    assert result.by_label("feature_values")["Case=Nom"].f1 == 100
