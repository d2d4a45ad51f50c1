"""`lingstruct bootstrap` on one thread, scored on test files of languages that none of its models has seen.

MODELS names a folder in which to keep the models, and BASELINE the folder of an earlier version to compare with.
"""

import os
import sys

from common import EIGHT, bitext_files, data_folder, lingstruct, mean_row, print_table, run_parts, treebank, words_of
from segmenting_data import conllu, raw_text
from sources import built_in_without, models_folder, refuse_seen
from udtools.udeval import evaluate, load_conllu_file

import lingstruct as ls
from lingstruct.corpus.spans import Spans
from lingstruct.evaluate import score

TEN = ["ar", "bg", "ca", "el", "eu", "hu", "it", "sv", "ta", "tr"]
AFRICAN = ["ha", "rw", "sw", "tw", "zu"]
TYPES = ["PER", "ORG", "LOC"]
OPEN_OF_THE_EIGHT = ["da", "de", "es", "nl", "pt"]


def build(name, language, bitexts, *options):
    path = models_folder() / f"{name}.lstr"
    if not path.exists():
        pairs = [word for pair in bitext_files(language, bitexts) for word in ("--bitext", *pair)]
        lingstruct("bootstrap", *pairs, "--language", language, "--threads", 1, *options, "-o", path)
    model = ls.load(path, n_threads=1)
    refuse_seen(model, language)
    return model


def on_gold_words(model, language):
    gold = treebank(language, "test")
    found = score(gold, model.annotate(words_of(gold)))
    return [found[metric].f1 for metric in ("upos", "uas", "las")]


def on_raw_text(model, language):
    """By the official scorer."""
    gold, found = (models_folder() / f"{language}-{name}.conllu" for name in ("gold", "found"))
    gold.write_text(conllu(language, "test"), "utf-8")
    ls.write(model.annotate(model.segmenter.segment(raw_text(language, "test"))), found)
    scores = evaluate(load_conllu_file(str(gold)), load_conllu_file(str(found)))
    return [100 * scores[metric].f1 for metric in ("Sentences", "Words", "UPOS", "UAS", "LAS")]


def entity_f1(model, path):
    def entities(corpus):
        spans = Spans.from_tags(corpus.entities, corpus.offsets)
        return {it for it in zip(spans.starts, spans.ends, spans.types.tolist(), strict=True) if it[2] in TYPES}

    gold = ls.read(data_folder() / "ner" / path)
    right, found = entities(gold), entities(model.entities.annotate(words_of(gold)))
    return 200 * len(right & found) / (len(right) + len(found))


def table(header, languages, measure):
    rows = []
    for language in languages:
        rows.append([language, *measure(language)])
        print(*rows[-1], file=sys.stderr, flush=True)
    print_table(["Language", *header], [*rows, mean_row("Mean", rows)])


def ten():
    """From NTREX alone."""

    def measure(language):
        model = build(language, language, "ntrex")
        return [*on_gold_words(model, language), *on_raw_text(model, language)]

    table(["UPOS", "UAS", "LAS", "Raw: sentences", "Words", "UPOS", "UAS", "LAS"], TEN, measure)


def african():
    """From all their bitext."""

    def measure(language):
        model = build(language, language, "*")
        gold = ls.read(data_folder() / f"pos/{language}/test.txt.gz", format="columns")
        return [100 * model.tagger.score(gold), entity_f1(model, f"masakhaner/{language}/test.txt.gz")]

    table(["UPOS", "Entity F1"], AFRICAN, measure)


def european():
    """From all their bitext and a dictionary."""
    sources = [word for it in ("en", *built_in_without(OPEN_OF_THE_EIGHT)) for word in ("--source", it)]

    def model_of(language):
        dictionary = "--dictionary", data_folder() / "dict" / f"{language}.tsv.gz"
        return build(f"{language}-all", language, "*", *dictionary, *(sources if language in OPEN_OF_THE_EIGHT else []))

    table(["UPOS", "UAS", "LAS"], EIGHT, lambda language: on_gold_words(model_of(language), language))
    table(["CoNLL-2002 F1"], ["es", "nl"], lambda it: [entity_f1(model_of(it), f"conll2002/{it}/test.txt.gz")])


def more_text():
    """From NTREX, and with all other bitext of the language too."""

    def measure(language):
        models = build(language, language, "ntrex"), build(f"{language}-more", language, "*")
        return [figure for model in models for figure in on_gold_words(model, language)]

    table(["NTREX: UPOS", "UAS", "LAS", "All bitext: UPOS", "UAS", "LAS"], ["bg", "tr"], measure)


def universal():
    """The built-in parser, on gold tags. With BASELINE, that version's too."""
    files = ["universal"]
    if "BASELINE" in os.environ:
        files.append(f"{os.environ['BASELINE']}/lingstruct/pipeline/pretrained/universal.lstr")
    parsers = [ls.load(file, n_threads=1) for file in files]

    def measure(language):
        gold, row = treebank(language, "test"), []
        for parser in parsers:
            refuse_seen(parser, language)
            found = score(gold, parser.annotate(words_of(gold).replace(upos=gold.upos)))
            row += [found["uas"].f1, found["las"].f1]
        return row

    table(["UAS", "LAS", "Baseline: UAS", "LAS"][: 2 * len(parsers)], TEN, measure)


if __name__ == "__main__":
    run_parts(__doc__, ten, african, european, more_text, universal)
