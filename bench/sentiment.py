"""Tables 6.5 to 6.10 of the dissertation, and its precision-recall curves. Its figures are in brackets.

The models train on sentiment/reviews.jsonl.gz and are tested on finegrained.txt. Intervals are the 95% ones of a
hierarchical bootstrap over reviews and their sentences.
"""

import tempfile
from functools import cache
from pathlib import Path
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np
from common import beside, data_folder, figure_path, lingstruct, print_table, run_parts, timed
from scipy.sparse import csr_array
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import precision_recall_curve

import lingstruct as ls
from lingstruct.corpus.reviews import NEG, NEU, POS, SENTIMENTS
from lingstruct.evaluate import Counts, compare
from lingstruct.evaluate.sentiment import class_counts, sentence_counts
from lingstruct.features.matrices import Dropout
from lingstruct.learn.training import Trainer
from lingstruct.models.sentiment.baselines import document_oracle, vote_flip

FOLDER = data_folder() / "sentiment"
RATED, GOLD = ls.read_reviews(FOLDER / "reviews.jsonl.gz"), ls.read_reviews(FOLDER / "finegrained.txt")
LEXICON = ls.PolarityLexicon.read(FOLDER / "mpqa.tff")
MODELS = {
    "Sentence as document": {"method": "sentence-as-document"},
    "Document as sentence": {"method": "document-as-sentence"},
    "Hidden CRF": {},
    "Hidden CRF, hard": {"latent": "hard"},
    "Hidden CRF, held shares": {"hold_shares": True, "learning_rate": 0.1, "dropout": 0.5},
}
# VoteFlip, the two baselines, soft, hard; and given the rating, the oracle, soft and hard.
TABLE_5 = [41.5, 47.6, 47.5, 53.9, 54.4, None, 54.8, 57.7, 58.4, None]
TABLE_8 = [41.5, 49.0, 48.3, 57.6, 53.7, None, 57.3, 60.6, 57.6, None]
TABLE_9 = {"fine-to-coarse": [49.3, 53.4, 54.6], "cascaded": [55.6, 55.0, 56.8], "interpolated": [56.0, 54.5, 59.1]}
FOLDS = 5


def polar(reviews):
    return reviews.select(np.flatnonzero(reviews.classes != NEU))


@cache
def outputs(size=None, with_neutral=True):
    """The test reviews, and each system's annotation of them."""
    rated, gold = (RATED, GOLD) if with_neutral else (polar(RATED), polar(GOLD))
    rated = rated.select(np.random.default_rng(0).permutation(len(rated))[:size]) if size else rated
    models = {name: ls.SentimentModel(**settings).fit(rated) for name, settings in MODELS.items()}
    return gold, {
        "VoteFlip": vote_flip(gold, LEXICON),
        **{name: model.annotate(gold) for name, model in models.items()},
        "Rating as label": document_oracle(gold),
        **{
            f"{name}, given the rating": model.set_params(use_ratings=True).annotate(gold)
            for name, model in models.items()
            if "CRF" in name
        },
    }


def interval(gold, predicted):
    counts, groups = sentence_counts(gold, predicted), np.repeat(np.arange(len(gold)), gold.lengths)
    test = compare(counts, Counts.of(np.zeros(len(counts))), groups=groups)
    return f"{test.low:.1f} to {test.high:.1f}"


def label_scores(gold, predicted):
    return " / ".join(f"{sentence_counts(gold, predicted, label).f1:.0f}" for label in SENTIMENTS)


def against_review(gold, predicted):
    """The recall of the sentences that have the rarer of the two polarities in their review."""
    labels, reviews = gold.labels.indices(SENTIMENTS), np.repeat(np.arange(len(gold)), gold.lengths)
    polarity = (labels == POS).astype(int) - (labels == NEG)
    against = polarity * np.bincount(reviews, polarity)[reviews] < 0
    return 100 * np.mean(predicted.labels.indices(SENTIMENTS)[against] == labels[against])


def by_class(gold, predicted):
    groups = (np.flatnonzero(gold.classes == number) for number in range(3))
    return [label_scores(gold.select(chosen), predicted.select(chosen)) for chosen in groups]


def print_accuracies(title, gold, systems, published):
    rows = [
        [
            name,
            beside(sentence_counts(gold, it).f1, figure),
            interval(gold, it),
            label_scores(gold, it),
            class_counts(gold, it).f1 if name in MODELS else "-",
        ]
        for (name, it), figure in zip(systems.items(), published, strict=True)
    ]
    print_table([title, "Sentence accuracy", "Interval", "F1 of POS / NEG / NEU", "Review accuracy"], rows)


def ratings_only():
    gold, systems = outputs()
    print_accuracies("Table 6.5", gold, systems, TABLE_5)
    header = [f"{label} reviews" for label in SENTIMENTS]
    print_table(
        ["Table 6.6, F1 of POS / NEG / NEU", *header], [[name, *by_class(gold, it)] for name, it in systems.items()]
    )
    sizes = [1500, 15_000]
    rows = [[name, *(sentence_counts(gold, outputs(size)[1][name]).f1 for size in sizes)] for name in systems]
    print_table(["Table 6.7", *(f"{size:,} reviews" for size in sizes)], rows)
    print_accuracies("Table 6.8, no neutral reviews", *outputs(with_neutral=False), TABLE_8)


def priors():
    """How the prior's share of a review's own sentiment tells on held-out ratings, and on the test sentences."""
    held_out, rest = RATED.select(np.arange(6000)), RATED.select(np.arange(6000, len(RATED)))
    rows = []
    for own in 0.5, 0.6, 0.7:
        with patch("lingstruct.models.sentiment.model._SHARES", np.where(np.eye(3), own, (1 - own) / 2)):
            model = ls.SentimentModel().fit(rest)
        found = model.annotate(GOLD)
        rows.append([own, 100 * model.score(held_out), sentence_counts(GOLD, found).f1, against_review(GOLD, found)])
    print_table(["Own share", "F1 of held-out ratings", "Sentence accuracy", "Recall against the review"], rows)


def curves():
    figure, panels = plt.subplots(1, 4, figsize=(12, 3.2), sharey=True, layout="constrained")
    for panel, (with_neutral, label) in zip(panels, [(True, 0), (True, 1), (False, 0), (False, 1)], strict=True):
        gold, systems = outputs() if with_neutral else outputs(with_neutral=False)
        for name in MODELS:
            precision, recall, _ = precision_recall_curve(
                gold.labels.indices(SENTIMENTS) == label, systems[name].probabilities[:, label]
            )
            panel.plot(recall[:-1], np.maximum.accumulate(precision[:-1]), label=name)
        for name, marker in ("VoteFlip", "x"), ("Rating as label", "o"):
            counts = sentence_counts(gold, systems[name], SENTIMENTS[label])
            panel.plot(counts.recall / 100, counts.precision / 100, marker, color="black", label=name)
        panel.set(title=SENTIMENTS[label] + ", no neutral reviews" * (not with_neutral), xlabel="Recall")
    panels[0].set_ylabel("Precision")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(figure_path("sentiment"), dpi=80)


def cross_validated(method, n_labelled, rated):
    """The test reviews, shuffled, and their labels from models that saw `n_labelled` reviews of the other folds."""
    order, parts = np.random.default_rng(0).permutation(len(GOLD)), []
    for fold in np.array_split(order, FOLDS):
        labelled = GOLD.select(order[~np.isin(order, fold)][:n_labelled])
        model = ls.SentimentModel(method=method).fit(ls.Reviews.concatenate([rated, labelled]))
        parts.append(model.annotate(GOLD.select(fold)))
    return GOLD.select(order), ls.Reviews.concatenate(parts)


def with_labels():
    """Four folds hold 235 reviews, where the dissertation has 240."""
    fewer = RATED.select(np.random.default_rng(0).permutation(len(RATED))[:15_000])
    rows, details = [], []
    for method, published in TABLE_9.items():
        results = [cross_validated(method, size, RATED) for size in (60, 120, 240)]
        accuracies = [sentence_counts(*result).f1 for result in results]
        smaller = sentence_counts(*cross_validated(method, 240, fewer)).f1
        rows.append([method, *map(beside, accuracies, published), interval(*results[-1]), smaller])
        details.append([method, *by_class(*results[-1])])
    print_table(["Table 6.9", "60 labelled", "120", "240", "Interval at 240", "240, with 15,000 rated"], rows)
    print_table(["Table 6.10, F1 of POS / NEG / NEU", *(f"{label} reviews" for label in SENTIMENTS)], details)


def speed():
    """scikit-learn gets the same features, and each sentence its review's class."""
    model = ls.SentimentModel(epochs=1, n_threads=1)
    with patch.object(Trainer, "train", autospec=True, side_effect=Trainer.train) as train:
        model.fit(RATED)
    trainer, objective, shapes = train.call_args.args[:3]
    ours = timed(lambda: trainer.train(objective, shapes), 3)[1]
    matrix = objective.scorer.factors[0].features.inner.matrix.take_all(Dropout())
    rows = csr_array((np.ones(len(matrix.rows), np.float32), matrix.rows, matrix.offsets.astype(np.int32)))
    classes = np.repeat(RATED.classes, RATED.lengths)
    theirs = timed(lambda: SGDClassifier("log_loss", max_iter=1, tol=None).fit(rows, classes), 3)[1]
    with tempfile.TemporaryDirectory() as folder:
        whole = lingstruct("train", "sentiment", FOLDER / "reviews.jsonl.gz", "-o", Path(folder, "model.lstr"))
    header = ["One pass, seconds", "scikit-learn's", "Whole command, seconds", "MB"]
    print_table(header, [[f"{ours:.2f}", f"{theirs:.2f}", whole.seconds, round(whole.peak_megabytes)]])


if __name__ == "__main__":
    run_parts(__doc__, ratings_only, priors, curves, with_labels, speed)
