"""Accuracy and speed of the supervised models, beside python-crfsuite and UDPipe 1.

One thread each where time is measured, feature extraction included.
"""

import tempfile
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from time import process_time

import crfsuite
import numpy as np
import udpipe1
from common import data_folder, print_table, run_parts, sample, timed, treebank, words_of
from ufal import udpipe

import lingstruct as ls
from lingstruct.corpus.spans import Spans
from lingstruct.evaluate import score

SECONDS = 2.0


def labels_of(corpus, column):
    return corpus.split(getattr(corpus, column).strings().tolist())


def cpu_timed(function):
    """The function's result, and its least CPU time in as many calls as fit in `SECONDS`."""
    times = []
    while sum(times) < SECONDS:
        start = process_time()
        result = function()
        times.append(process_time() - start)
    return result, min(times)


def accuracy(predict):
    test = treebank("en", "test")
    return float(100 * np.mean(np.array([*chain(*predict(test.sentences()))]) == test.upos.strings().tolist()))


def compare_taggers(trainers):
    """Each trainer takes sentences and tags, and returns a function that tags sentences."""
    train, test = treebank("en"), treebank("en", "test")
    sentences, tags, unseen, rows = train.sentences(), labels_of(train, "upos"), test.sentences(), []
    for name, trainer in trainers.items():
        predict, seconds = cpu_timed(partial(trainer, sentences, tags))
        rate = test.n_words / cpu_timed(partial(predict, unseen))[1]
        rows.append([name, f"{accuracy(predict):.2f}", f"{seconds:.2f}", f"{rate / 1e3:,.0f}"])
    print_table(["Tagger", "UPOS", "Training, seconds", "Thousand words a second"], rows)


def ours(sentences, tags):
    return ls.Tagger(n_threads=1).fit(sentences, tags).predict


def ours_on_their_features(sentences, tags):
    tagger = ls.Tagger(n_threads=1).fit([as_dicts(words) for words in sentences], tags)
    return lambda text: tagger.predict([as_dicts(words) for words in text])


def as_dicts(words):
    return [dict.fromkeys(names, True) for names in crfsuite.features(words)]


def tagging():
    """Beside CRFsuite's quickest trainer."""
    compare_taggers(
        {
            "lingstruct": ours,
            "lingstruct, CRFsuite's features": ours_on_their_features,
            "CRFsuite, perceptron": partial(crfsuite.fit, method=crfsuite.PERCEPTRON),
        }
    )


def lbfgs():
    """Beside its most accurate one."""
    compare_taggers({"lingstruct": ours, "CRFsuite, L-BFGS": partial(crfsuite.fit, method=crfsuite.LBFGS)})


def partial_tags():
    sentences, tags = treebank("en").sentences(), labels_of(treebank("en"), "upos")
    rng = np.random.default_rng(0)
    some = [[tag if rng.random() < 0.3 else None for tag in row] for row in tags]
    runs = [
        tuple(zip(*run, strict=True))
        for words, row in zip(sentences, some, strict=True)
        for labelled, run in groupby(zip(crfsuite.features(words), row, strict=True), lambda it: bool(it[1]))
        if labelled
    ]
    predictors = ls.Tagger().fit(sentences, some).predict, crfsuite.train(runs, *crfsuite.LBFGS)
    print_table(["30% of the tags: lingstruct", "CRFsuite, on the labelled runs"], [[*map(accuracy, predictors)]])


def entities():
    def f1(gold, predict):
        found = ls.Corpus.from_sentences(gold.sentences(), entities=predict(gold.sentences()))
        return score(gold, found)["entities"].f1

    def both(train, gold, **settings):
        theirs = crfsuite.fit(train.sentences(), labels_of(train, "entities"), crfsuite.LBFGS)
        return f1(gold, ls.EntityRecognizer(**settings).fit(train).predict), f1(gold, theirs)

    rows = []
    for language in "nl", "es":
        train, gold = (ls.read(data_folder() / f"ner/conll2002/{language}/{it}.txt.gz") for it in ("train", "test"))
        rows.append([language, *both(train, gold)])
    spans = Spans.from_tags(train.entities, train.offsets)
    half = spans.take(np.flatnonzero(np.random.default_rng(0).random(len(spans)) < 0.5)).tags(train.offsets)
    rows.append(["es, half the entities unmarked", *both(train.replace(entities=half), gold, unmarked="unknown")])
    print_table(["CoNLL-2002, F1", "lingstruct", "CRFsuite"], rows)


def udpipe_sentences(corpus):
    with tempfile.TemporaryDirectory() as folder:
        ls.write(corpus, path := Path(folder, "text.conllu"))
        return udpipe1.sentences(path.read_text("utf-8"))


def udpipe_rate(test):
    """Of its default parser, trained briefly: the size of its network does not depend on the data."""
    brief, none = udpipe_sentences(sample(treebank("en"), 15_000)), udpipe.Sentences()
    trained = udpipe.Trainer.train(
        "morphodita_parsito", brief, none, "none", "none", "iterations=1;structured_interval=0"
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model").write_bytes(trained)
        model = udpipe.Model.load(str(Path(folder, "model")))
    sentences = udpipe_sentences(test)
    return test.n_words / timed(lambda: [model.parse(sentence, model.DEFAULT) for sentence in sentences], SECONDS)[1]


def parsing():
    train, gold = treebank("en"), treebank("en", "test")
    tagged, rows = words_of(gold).replace(upos=gold.upos), []
    theirs = udpipe_rate(gold)
    parsers = {
        "GraphParser": ls.GraphParser(),
        "GraphParser, non-projective": ls.GraphParser(projective=False),
        "ArcEagerParser, beam 8": ls.ArcEagerParser(),
    }
    for name, parser in parsers.items():
        seconds = timed(lambda: parser.fit(train))[1]  # noqa: B023
        parsed, parsing = timed(lambda: parser.set_params(n_threads=1).annotate(tagged), SECONDS)  # noqa: B023
        found, rate = score(gold, parsed), gold.n_words / parsing
        rows.append([name, found["uas"].f1, found["las"].f1, seconds, f"{rate / 1e3:.0f} ({rate / theirs:.1f}x)"])
    print_table(
        [
            "Gold UPOS",
            "UAS",
            "LAS",
            "Training on all cores, seconds",
            f"Thousand tokens a second (UDPipe: {theirs / 1e3:.1f})",
        ],
        rows,
    )


def built_in():
    """`en` on gold words. Universal NER marks no MISC, so those entities are left out."""
    english, gold = ls.load("en"), treebank("en", "test")
    found = score(gold, english.annotate(words_of(gold)))
    metrics = {"UPOS": "upos", "XPOS": "xpos", "Features": "ufeats", "Lemmas": "lemmas", "UAS": "uas", "LAS": "las"}
    named = ls.read(data_folder() / "ner/uner/en_pud/test.iob2.gz")
    spans = Spans.from_tags(english.entities.annotate(words_of(named)).entities, named.offsets)
    tags = spans.take(np.flatnonzero(spans.types.test("MISC".__ne__))).tags(named.offsets)
    f1 = score(named, named.replace(entities=tags))["entities"].f1
    print_table([*metrics, "Entities"], [[f"{it:.2f}" for it in [*(found[it].f1 for it in metrics.values()), f1]]])


if __name__ == "__main__":
    run_parts(__doc__, tagging, lbfgs, partial_tags, entities, parsing, built_in)
