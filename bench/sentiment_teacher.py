"""Sentence sentiment with a pretrained teacher, beside the model of ratings alone.

The models train on sentiment/reviews.jsonl.gz, and label the sentences of finegrained.txt from their text.
"""

import time

import numpy as np
from common import print_table, run_parts
from sentiment import GOLD, RATED, against_review, interval, label_scores

import lingstruct as ls
from lingstruct.evaluate.sentiment import sentence_counts


class Remembering(ls.SentenceClassifier):
    """Both students have the same sample, which need be read only once."""

    known: dict = {}  # noqa: RUF012

    def logits(self, sentences):
        if new := sorted(set(sentences) - self.known.keys()):
            self.known.update(zip(new, super().logits(new), strict=True))
        return np.array([self.known[sentence] for sentence in sentences])


def students():
    teacher, rows = Remembering(n_threads=1), []
    systems = {
        "Ratings alone": {},
        "`--student linear`": {"teacher": teacher},
        "`--student encoder`": {"teacher": teacher, "student": "encoder"},
    }
    for name, settings in systems.items():
        model = ls.SentimentModel(n_threads=1, **settings).fit(RATED)
        model.annotate(ls.Reviews.from_texts(["This loads the teacher before the clock starts."]))
        started = time.process_time()
        found = model.annotate(GOLD)
        speed = f"{len(GOLD.sentences) / (time.process_time() - started):,.0f}"
        scores = sentence_counts(GOLD, found).f1, interval(GOLD, found), label_scores(GOLD, found)
        rows.append([name, *scores, against_review(GOLD, found), speed])
    header = ["Sentence accuracy", "Interval", "F1 of POS / NEG / NEU", "Recall against the review"]
    print_table(["", *header, "Sentences a CPU second"], rows)
    print(model.trained_on_[-1])


if __name__ == "__main__":
    run_parts(__doc__, students)
