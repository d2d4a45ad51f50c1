import json
from itertools import product

import numpy as np
import pytest
from commands import EXAMPLES, file, refusal, run
from toy import reviews

import lingstruct as ls
from lingstruct.evaluate.sentiment import sentence_counts
from lingstruct.models.sentiment import chains
from lingstruct.models.sentiment.baselines import vote_flip

TEXTS, RATINGS, LABELS = reviews(1500)
TEST = ls.Reviews.from_texts(*reviews(100, seed=1))


def accuracy(model):
    return sentence_counts(TEST, model.annotate(TEST)).f1


@pytest.mark.parametrize(
    "settings", [{}, {"latent": "hard", "hold_shares": True}, {"hold_shares": True}, {"decode": "map"}]
)
def test_ratings_alone_name_the_sentiments(settings):
    model = ls.SentimentModel(epochs=20, learning_rate=0.2, **settings).fit(TEXTS, RATINGS)
    assert accuracy(model) > 75


@pytest.mark.parametrize("method", ["interpolated", "cascaded", "fine-to-coarse"])
def test_a_few_partly_labelled_reviews_settle_them(method):
    labels = [[None, *row[1:]] for row in LABELS[:60]] + [None] * (len(TEXTS) - 60)
    assert (
        accuracy(ls.SentimentModel(method=method, epochs=30, learning_rate=0.2).fit(TEXTS, RATINGS, labels=labels)) > 95
    )


def test_mostly_five_stars_do_not_hide_the_complaints():
    model = ls.SentimentModel().fit(*reviews(2000, stars=[1, 3] + [5] * 25)[:2])
    assert sentence_counts(TEST, model.annotate(TEST), "NEG").recall > 60


def test_the_chain_is_the_hidden_crf():
    """Sums over every class and labelling, with one emission score for each sentence and sentiment."""
    rng = np.random.default_rng(0)
    scores, shares = rng.standard_normal((3, 3)), rng.dirichlet([1, 1, 1], 3)
    expected = np.zeros((3, 3))
    for row, *labels in product(shares, *[range(3)] * 3):
        steps = [0.75 * row[now] + 0.25 * (now == before) for before, now in zip(labels, labels[1:], strict=False)]  # noqa: RUF007
        expected[range(3), labels] += row[labels[0]] * np.prod(steps) * np.exp(scores[range(3), labels].sum())
    found = ls.Chain(scores @ chains.BY_SENTIMENT, **chains.prior(shares, 0.25)).marginals() @ chains.BY_SENTIMENT.T
    np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), atol=1e-5)


def test_vote_flip():
    given = ls.Reviews.from_texts([["Good, good but bad.", "It isn't good.", "Good and bad.", "Never not bad."]])
    found = vote_flip(given, ls.PolarityLexicon({"good": 1, "bad": -1}))
    assert found.labels.strings().tolist() == ["POS", "NEG", "NEU", "NEG"]


def test_one_kind_of_rating_is_refused():
    with pytest.raises(ls.InputError, match="both high and low"):
        ls.SentimentModel().fit(["Fine.", "Good."], [5, 4])


def test_sentences_are_labelled_from_their_text_unless_ratings_are_asked_for():
    model = ls.SentimentModel().fit(TEXTS, RATINGS)
    model.save("model")
    path = file("a.csv", "rating,review\n5,The dog is awful. The boat is dull.\n")

    def annotated(*options):
        return json.loads(run("annotate", "model", path, *options).stdout)

    assert annotated() == annotated("--ignore-ratings")
    assert (annotated()["rating"], annotated()["labels"]) == ("5", ["NEG", "NEG"])
    assert annotated("--use-ratings")["review_probabilities"]["POS"] == 1
    assert model.predict(ls.read_reviews(path)) == [["NEG", "NEG"]]
    assert model.predict_marginals(["It is."], [5]) != model.predict_marginals(["It is."], [1])
    assert "Clearest praise" not in run("show", path, "--model", "model").stdout
    assert "--use-ratings applies only" in refusal("annotate", "en", EXAMPLES / "story.txt", "--use-ratings")


def test_a_loaded_model_keeps_its_lexicon_when_fitted_again():
    model = ls.SentimentModel(polarity=ls.PolarityLexicon({"great": 1, "awful": -1})).fit(TEXTS[:99], RATINGS[:99])
    model.save("model")
    again = ls.load("model").fit(TEXTS[:99], RATINGS[:99])
    assert (again.templates_, again.lexicons_) == (model.templates_, model.lexicons_)
    assert again.predict_marginals(TEXTS[:5]) == model.predict_marginals(TEXTS[:5])


def test_accuracy_on_real_reviews(data):
    model = ls.SentimentModel().fit(ls.read_reviews(data / "sentiment/reviews.jsonl.gz"))
    gold = ls.read_reviews(data / "sentiment/finegrained.txt")
    assert sentence_counts(gold, model.annotate(gold)).f1 >= 54
    assert sentence_counts(gold, model.set_params(use_ratings=True).annotate(gold)).f1 >= 55
