import numpy as np
import pytest
import toy
from commands import refusal, run

import lingstruct as ls

TRAIN, TEST = toy.treebank(150), toy.treebank(30, seed=1)
TEXT = ls.Corpus.from_sentences(TRAIN.sentences())
NAMES, NAME_TAGS = toy.with_names(200)


def tagger(accuracy, seed, coverage=1.0):
    rng = np.random.default_rng(seed)

    def vote(tag):
        return tag if rng.random() < accuracy else str(rng.choice([it for it in toy.WORDS if it != tag]))

    return [[vote(tag) if rng.random() < coverage else None for tag in row] for row in toy.tags_of(TRAIN)]


def annotator(recall, seed):
    rng = np.random.default_rng(seed)
    return [row if rng.random() < recall else ["O"] * len(row) for row in NAME_TAGS]


def test_the_reliabilities_of_partial_taggers_are_found():
    votes = ls.Votes([tagger(0.9, 0, coverage=0.5), tagger(0.6, 1), tagger(0.4, 2), tagger(1 / 6, 3)])
    assert ls.Tagger().fit(TEXT, votes).score(TEST) > 0.95
    assert votes.reliabilities_ == pytest.approx([0.9, 0.6, 0.4, 1 / 6], abs=0.07)
    assert votes.report_["voter 1"]["coverage"] == pytest.approx(0.5, abs=0.05)


def test_entities_that_most_annotators_miss_are_learnt():
    recalls = [0.5, 0.3, 0.3, 0.2]
    votes = ls.Votes([annotator(recall, seed) for seed, recall in enumerate(recalls)])
    assert ls.EntityRecognizer().fit(NAMES, votes).score(*toy.with_names(50, seed=1)) > 0.9
    assert [it["recall"] for it in votes.report_.values()] == pytest.approx(recalls, abs=0.15)


def test_rules_dictionaries_and_models_vote():
    def rule(tag):
        return lambda words: [tag if word in toy.WORDS[tag] else None for word in words]

    assert ls.Tagger().fit(TEXT, ls.Votes(map(rule, toy.WORDS))).score(TEST) > 0.85  # four words have two tags
    voters = [rule("DET"), ls.TagDictionary({"dog": "NOUN"}), ls.Tagger().fit(TEST), TRAIN]
    assert ls.Tagger().fit(TEXT, ls.Votes(voters)).score(TEST) > 0.95


def test_gazetteers_of_one_type_each_add_up():
    def listed(opener, kind):
        return ls.Gazetteer({" ".join(it[it.index(opener) + 1 : -1]): kind for it in NAMES if opener in it})

    votes = ls.Votes([listed("in", "LOC"), listed("with", "PER")])
    assert ls.EntityRecognizer().fit(NAMES, votes).score(*toy.with_names(50, seed=1)) > 0.9


@pytest.mark.parametrize("parser", [ls.GraphParser, ls.ArcEagerParser])
def test_parses_vote(parser):
    def parse(accuracy, seed):
        right = np.random.default_rng(seed).random(TRAIN.n_words) < accuracy
        return TRAIN.replace(
            heads=np.where(right, TRAIN.heads, np.arange(TRAIN.n_words) - TRAIN.offsets[TRAIN.sentence_of_word])
        )

    votes = ls.Votes([parse(0.95, 0), parse(0.8, 1), parse(0.7, 2)])
    parsed = parser(epochs=3).fit(TEXT.replace(upos=TRAIN.upos), votes).annotate(TEST)
    assert np.mean(parsed.heads == TEST.heads) > 0.93
    assert np.mean(np.array(parsed.deprels.strings().tolist()) == TEST.deprels.strings().tolist()) > 0.93
    assert votes.reliabilities_ == sorted(votes.reliabilities_, reverse=True)


def test_the_command_line_reports_each_file(in_empty_folder):
    for name, accuracy in ("a", 0.9), ("b", 0.7), ("c", 0.5):
        ls.write(TEXT.replace(upos=tagger(accuracy, ord(name))), f"{name}.conllu")
        ls.write(ls.Corpus.from_sentences(NAMES, entities=annotator(accuracy, ord(name))), f"{name}.iob")
    assert (
        "c.conllu: reliability 5"
        in run("train", "tagger", "a.conllu", "b.conllu", "c.conllu", "--votes", "-o", "t").stderr
    )
    assert "recall" in run("train", "ner", "a.iob", "b.iob", "c.iob", "--votes", "-o", "n").stderr
    assert ls.load("n").score(NAMES, NAME_TAGS) > 0.95
    ls.write(TEST, "other.conllu")
    assert "other.conllu does not label the same text: its sentence 1" in refusal(
        "train", "tagger", "a.conllu", "other.conllu", "--votes", "-o", "x"
    )
    assert "two or more" in refusal("train", "tagger", "a.conllu", "--votes", "-o", "x")
