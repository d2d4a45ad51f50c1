"""`lingstruct bootstrap`, scored on the test treebanks with the real commands.

The universal parser that it is given has never seen the target language. The part `speed` needs eflomal.
"""

import json
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from alignment import eflomal
from common import (
    DEVELOPMENT,
    EIGHT,
    bitext_files,
    data_folder,
    figure_path,
    lingstruct,
    mean_row,
    print_table,
    run_parts,
    treebank,
    whole_bitext,
    words_of,
)
from sources import refuse_seen, universal_without
from udtools.udeval import evaluate, load_conllu_file

import lingstruct as ls
from lingstruct.evaluate import score

METRICS = ["upos", "uas", "las"]
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
MODEL, OUTPUT = FOLDER / "model.lstr", FOLDER / "output.conllu"


def dictionary_of(language):
    return data_folder() / "dict" / f"{language}.tsv.gz"


def build(language, *options, bitexts="*"):
    pairs = [word for pair in bitext_files(language, bitexts) for word in ("--bitext", *pair)]
    sources = "--source", "en", "--source", universal_without(language)
    timing = lingstruct("bootstrap", *pairs, *sources, "--language", language, *options, "-o", MODEL)
    refuse_seen(MODEL, language)
    return timing


def scores_on_words(language):
    ls.write(words_of(treebank(language, "test")), FOLDER / "words.conllu")
    lingstruct("annotate", MODEL, FOLDER / "words.conllu", "-o", OUTPUT)
    report = json.loads(
        lingstruct("evaluate", data_folder() / f"ud/{language}/test.conllu.gz", OUTPUT, "--json").output
    )
    return [report[metric] for metric in METRICS]


def scores_on_raw_text(language):
    """By the official scorer, from the sentences' `# text` lines run together."""
    gold, text = FOLDER / "gold.conllu", FOLDER / "text.txt"
    ls.write(treebank(language, "test"), gold)
    lines = gold.read_text("utf-8").split("\n")
    text.write_text(" ".join(line[9:] for line in lines if line.startswith("# text = ")), "utf-8")
    lingstruct("annotate", MODEL, text, "-o", OUTPUT)
    found = evaluate(load_conllu_file(str(gold)), load_conllu_file(str(OUTPUT)))
    return [100 * found[metric].f1 for metric in ("Sentences", "Words", "UPOS", "UAS", "LAS")]


def entity_f1(path):
    lingstruct("annotate", MODEL, path, "-o", FOLDER / "entities.txt")
    return json.loads(lingstruct("evaluate", path, FOLDER / "entities.txt", "--json").output)["entities"]


def with_dictionary():
    rows, raw = [], []
    for language in [*EIGHT, "cs", "tr", *DEVELOPMENT]:
        timing = build(language, "--dictionary", dictionary_of(language))
        rows.append([language, *scores_on_words(language), timing.seconds, round(timing.peak_megabytes)])
        raw += [[language, *scores_on_raw_text(language)]] if language in EIGHT else []
        print(rows[-1], file=sys.stderr)
    means = mean_row("Mean of 8", rows[:8]), mean_row("Mean of cs, tr", rows[8:10])
    print_table(
        ["Language", "UPOS", "UAS", "LAS", "Seconds", "MB"], [*rows[:8], means[0], *rows[8:10], means[1], *rows[10:]]
    )
    print_table(["Raw text", "Sentences", "Words", "UPOS", "UAS", "LAS"], [*raw, mean_row("Mean of 8", raw)])


def without_dictionary():
    rows = []
    for language in EIGHT:
        build(language)
        whole = scores_on_words(language)
        build(language, bitexts="ntrex")
        rows.append([language, *whole, *scores_on_words(language)])
    names = [f"{text}: {metric.upper()}" for text in ("All bitext", "NTREX only") for metric in METRICS]
    print_table(["Language", *names], [*rows, mean_row("Mean of 8", rows)])


def entities():
    rows = []
    for language in "es", "nl":
        build(language, "--dictionary", dictionary_of(language), "--text", data_folder() / f"mono/{language}.txt.gz")
        rows.append([language, entity_f1(data_folder() / f"ner/conll2002/{language}/test.txt.gz")])
    print_table(["CoNLL-2002", "Entity F1"], [*rows, mean_row("Mean", rows)])


def speed():
    """eflomal gets tokenized text and five-letter stems, and only aligns."""
    rows = []
    for language in "sv", "es":
        bitext = whole_bitext(language)
        for side in "source", "target":
            lines = (" ".join(words) + "\n" for words in getattr(bitext, side).sentences())
            (FOLDER / side).write_text("".join(lines), "utf-8")
        theirs = eflomal(FOLDER / "source", FOLDER / "target", FOLDER).seconds
        ours = build(language, "--dictionary", dictionary_of(language)).seconds
        rows.append([language, f"{bitext.target.n_words:,}", ours, theirs, theirs / ours])
    print_table(["Language", "Target words", "bootstrap, seconds", "eflomal, seconds", "Ratio"], rows)


def curves():
    """On the development languages, with a dictionary. Sentences are annotated on top of 2,000 pairs."""
    sizes = {"Sentence pairs": [250, 500, 1000, 2000, 4000], "Annotated sentences": [0, 10, 30, 100, 300]}

    def measure(language, n_pairs, n_annotated):
        rng, bitext, gold = np.random.default_rng(0), whole_bitext(language), treebank(language, "test")
        pairs = bitext.select(np.sort(rng.permutation(len(bitext))[:n_pairs]))
        known = treebank(language).select(rng.permutation(len(treebank(language)))[:n_annotated])
        sources = ["en", universal_without(language)]
        model = ls.bootstrap(pairs, dictionary=dictionary_of(language), annotated=known or None, source=sources)
        found = score(gold, model.annotate(words_of(gold)))
        return [found[metric].f1 for metric in METRICS]

    figure, panels = plt.subplots(1, 2, figsize=(9, 3.2), sharey=True, layout="constrained")
    for panel, (name, steps) in zip(panels, sizes.items(), strict=True):
        settings = [(step, 0) if name == "Sentence pairs" else (2000, step) for step in steps]
        means = np.mean([[measure(language, *setting) for setting in settings] for language in DEVELOPMENT], axis=0)
        print_table(
            [name, "UPOS", "UAS", "LAS"], [[step, *row] for step, row in zip(steps, means.tolist(), strict=True)]
        )
        panel.plot(list(map(str, steps)), means, "o-", label=[metric.upper() for metric in METRICS])
        panel.set_xlabel(name)
        panel.grid(alpha=0.3)
    panels[0].set_ylabel(f"Mean of {', '.join(DEVELOPMENT)}")
    panels[1].legend()
    figure.savefig(figure_path("bootstrap"), dpi=90)


if __name__ == "__main__":
    run_parts(__doc__, with_dictionary, without_dictionary, entities, speed, curves)
