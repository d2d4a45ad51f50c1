import json
import shutil
from collections import Counter

import numpy as np
import pytest
import tiny_encoder
from commands import refusal, run
from toy import OPINIONS, reviews

import lingstruct as ls
from lingstruct.encoder.classifier import SentenceClassifier
from lingstruct.evaluate.sentiment import sentence_counts
from lingstruct.models.sentiment.teacher import choose_sample

TEXTS, RATINGS, _ = reviews(300)
TEST = ls.Reviews.from_texts(*reviews(100, seed=1))


class Knowing(SentenceClassifier):
    """It knows the toy grammar's opinions, and words that no training review has."""

    n_read = 0

    def logits(self, sentences):
        self.n_read += len(sentences)
        words = [sentence.rstrip(".").split()[-1] for sentence in sentences]
        scores = [(it in [*OPINIONS["POS"], "splendid"]) - (it in [*OPINIONS["NEG"], "dire"]) for it in words]
        return np.outer(scores, [-4, 4]).astype(np.float32)


def accuracy(**settings):
    return sentence_counts(TEST, ls.SentimentModel(**settings).fit(TEXTS[:60], RATINGS[:60]).annotate(TEST)).f1


@pytest.mark.parametrize("student", ["linear", "encoder"])
def test_a_teacher_helps_either_student(student):
    assert accuracy(teacher=Knowing(), student=student) > accuracy() + 5


@pytest.mark.parametrize("decode", ["marginal", "map"])
def test_a_kept_teacher_finds_the_complaint_in_a_good_review(decode):
    model = ls.SentimentModel(teacher=Knowing(), student="encoder", decode=decode).fit(TEXTS, RATINGS)
    found = model.predict([["It is great.", "It is dire.", "It is splendid."], []])
    assert found == [["POS", "NEG", "POS"], []]


@pytest.mark.parametrize("rearranged", [lambda it: it[:, ::-1], lambda it: 50 * it + 7, lambda it: it[:, 1:]])
def test_the_ratings_tell_what_the_teachers_scores_mean(rearranged):
    other = Knowing()
    other.logits = lambda sentences: rearranged(Knowing().logits(sentences))
    assert accuracy(teacher=other, student="encoder") > accuracy() + 5


def test_a_teacher_that_knows_nothing_gets_no_weight():
    guessing = Knowing()
    guessing.logits = lambda sentences: 4 * np.random.default_rng(0).standard_normal((len(sentences), 2), np.float32)
    fitted = [ls.SentimentModel(teacher=it, epochs=1).fit(TEXTS, RATINGS) for it in (guessing, Knowing())]
    assert fitted[0].trained_on_[-1]["weight"] < 0.15 * fitted[1].trained_on_[-1]["weight"]


def test_the_teacher_reads_only_a_balanced_sample():
    teacher = Knowing()
    ls.SentimentModel(teacher=teacher, teacher_reviews=30).fit(TEXTS, RATINGS).annotate(TEST)
    assert teacher.n_read == 30 * 5
    skewed = ls.Reviews.from_texts(["A."] * 99 + [""], [1] * 4 + [3] * 15 + [5] * 70 + [None] * 10 + [1])
    assert Counter(skewed.ratings[choose_sample(skewed, 24, seed=0)].tolist()) == {1: 4, 3: 10, 5: 10}


@pytest.fixture
def folder():
    return tiny_encoder.make("teacher", "bert", labels=["bad", "good"])


def test_logits_are_those_of_transformers_and_a_long_sentence_is_read_to_its_end(folder):
    import tokenizers
    import torch
    import transformers

    classifier = SentenceClassifier(folder, precision="float32")
    start = "the dog is here " * 40
    found = classifier.logits(["the dog is great", "", start + "great", start + "awful", "the dog is great"])
    pieces = tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json").encode("the dog is great").ids
    network = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    np.testing.assert_allclose(found[[0, 4]], network(torch.tensor([pieces] * 2)).logits.detach(), atol=1e-5)
    assert not np.array_equal(found[2], found[3])


def test_only_the_student_that_keeps_its_teacher_needs_it_and_takes_no_other(folder):
    ls.write_reviews(ls.Reviews.from_texts(TEXTS[:40], RATINGS[:40]), "a.jsonl")
    for student in "linear", "encoder":
        said = run("train", "sentiment", "a.jsonl", "--teacher", folder, "--student", student, "-o", student).stderr
        assert "give the teacher a weight of" in said
    fitted = ls.SentimentModel(teacher=SentenceClassifier(folder), student="encoder").fit(ls.read_reviews("a.jsonl"))
    few = TEST.select(np.arange(3))
    np.testing.assert_allclose(ls.load("encoder").annotate(few).probabilities, fitted.annotate(few).probabilities, 1e-4)
    expected = run("annotate", "encoder", "a.jsonl").stdout
    shutil.move(folder, "moved")
    assert run("annotate", "encoder", "a.jsonl", "--encoder", "moved").stdout == expected
    assert "cannot use the device" in refusal("annotate", "encoder", "a.jsonl", "--encoder", "moved", "--device", "x")
    tiny_encoder.make(folder, "bert", seed=1, labels=["bad", "good"])
    assert "not the teacher that the model was trained with" in refusal("annotate", "encoder", "a.jsonl")
    assert len(json.loads(run("annotate", "linear", "a.jsonl").stdout.splitlines()[0])["labels"]) == 5
    assert "name one with --teacher" in refusal("train", "sentiment", "a.jsonl", "--student", "encoder", "-o", "m")
