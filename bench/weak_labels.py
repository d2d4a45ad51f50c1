"""Entities from annotators who disagree and from a gazetteer, on CoNLL-2002. Settings were chosen on the dev files."""

import os
from collections import Counter, defaultdict
from functools import cache

import numpy as np
from common import data_folder, print_table, run_parts, words_of

import lingstruct as ls
from lingstruct.corpus import Column, Labels
from lingstruct.corpus.spans import Spans
from lingstruct.evaluate import score

SPLIT = os.environ.get("SPLIT", "test")
MISSED, MISTYPED, MOVED = (0.2, 0.3, 0.4, 0.6, 0.7), (0.1, 0.15, 0.2, 0.3, 0.5), 0.1


@cache
def conll(language, split):
    return ls.read(data_folder() / f"ner/conll2002/{language}/{split}.txt.gz")


def f1(gold, predicted):
    return score(gold, predicted)["entities"].f1


def tested(model, language="es"):
    gold = conll(language, SPLIT)
    return f1(gold, model.annotate(words_of(gold)))


def annotator(gold, missed, mistyped, rng):
    """Misses and mistypes these shares of the entities, and moves a tenth of their ends by a word."""
    spans = Spans.from_tags(gold.entities, gold.offsets)
    types = sorted(set(spans.types.tolist()))
    limits = np.minimum(
        gold.offsets[gold.sentence_of_word[spans.starts] + 1], np.append(spans.starts[1:], gold.n_words)
    )
    moves = rng.choice([-1, 0, 1], len(spans), p=[MOVED / 2, 1 - MOVED, MOVED / 2])
    ends = np.clip(spans.ends + moves, spans.starts + 1, limits)
    shifts = rng.integers(1, len(types), len(spans)) * (rng.random(len(spans)) < mistyped)
    kinds = Column((np.array([types.index(it) for it in spans.types.tolist()]) + shifts) % len(types), types)
    marked = Spans(spans.starts, ends, kinds).take(np.flatnonzero(rng.random(len(spans)) >= missed))
    return words_of(gold).replace(entities=marked.tags(gold.offsets))


def vote_ignoring_outside(annotators):
    columns = zip(*(it.entities.strings().tolist() for it in annotators), strict=True)
    tags = [max(marks, key=marks.count) if (marks := [it for it in votes if it != "O"]) else "O" for votes in columns]
    text = annotators[0]
    return text.replace(entities=Spans.from_tags(Labels.from_labels(tags), text.offsets).tags(text.offsets))


def votes():
    """Five simulated annotators of the first 3,000 Spanish sentences, in three draws."""
    gold, rows = conll("es", "train").select(np.arange(3000)), []
    ceiling = tested(ls.EntityRecognizer().fit(gold))
    for seed in range(3):
        rng = np.random.default_rng(seed)
        annotators = [annotator(gold, *rates, rng) for rates in zip(MISSED, MISTYPED, strict=True)]
        target = ls.Votes(annotators)
        models = [ls.EntityRecognizer().fit(it) for it in (annotators[0], vote_ignoring_outside(annotators))]
        models.append(ls.EntityRecognizer().fit(words_of(gold), target))
        rows.append([f"Draw {seed + 1}", ceiling, *map(tested, models)])
    print_table(["F1", "Gold labels", "Best annotator", "A vote that ignores O", "Votes"], rows)
    estimates = zip(annotators, target.reliabilities_, strict=True)
    print_table(["Annotator's F1", "Its estimate"], [[f1(gold, it), 100 * estimate] for it, estimate in estimates])


def names_of(corpus):
    """Each name with how often it has each type."""
    spans, words, names = Spans.from_tags(corpus.entities, corpus.offsets), corpus.forms.tolist(), defaultdict(Counter)
    for start, end, kind in zip(spans.starts, spans.ends, spans.types.tolist(), strict=True):
        names[" ".join(words[start:end])][kind] += 1
    return names


def gazetteers(language):
    own = names_of(conll(language, "train"))
    by_count = sorted(own, key=lambda name: -own[name].total())
    drawn = np.random.default_rng(0).permutation(by_count).tolist()
    lists = {"The 300 commonest names": by_count[:300], "A third of the names": drawn[: len(drawn) // 3]}
    lists["All names"] = by_count
    return {title: ls.Gazetteer({it: own[it].most_common(1)[0][0] for it in names}) for title, names in lists.items()}


def gazetteer():
    """Names from the training file, each with its commonest type, are marked in that file's text."""
    rows = []
    for language in "es", "nl":
        text = words_of(conll(language, "train"))
        for title, names in gazetteers(language).items():
            model = ls.EntityRecognizer(unmarked="unknown").fit(names.annotate(text))
            rows.append([f"{title}, {language}", tested(names, language), tested(model, language)])
    print_table(["F1", "The gazetteer alone", "Trained on its matches"], rows)


if __name__ == "__main__":
    run_parts(__doc__, votes, gazetteer)
