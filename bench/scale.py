"""Time and peak memory of the commands as their input grows a hundredfold, and the cost of reading and writing.

The text is generated: English sentences in which a share of the words is replaced by new ones, so that the
vocabulary grows by Heaps' law. It takes about 1 GB of temporary disk.
"""

import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
from common import data_folder, lingstruct, print_table, run_parts, timed, treebank, whole_bitext, words_of

import lingstruct as ls

SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
TAGGER = FOLDER / "tagger.lstr"
LETTERS = str.maketrans("0123456789", "aeinorstul")
NEW_WORDS = 0.06  # of the tokens
ZIPF = 1.25  # of their endings, which makes the vocabulary grow as the 0.6th to 0.8th power of the text
ROUNDS = 3  # of which the quickest counts, since a shared machine's speed drifts


def write_text(corpus, n_words, path):
    """Lines of words between spaces. Corpora of equally many sentences give parallel files. Returns the path."""
    rng, forms = np.random.default_rng(0), np.array(corpus.forms.tolist(), object)
    gaps = np.full(corpus.n_words, " ", object)
    gaps[corpus.offsets[1:] - 1] = "\n"
    rare = np.flatnonzero(corpus.forms.counts()[corpus.forms.ids] < 30)
    with path.open("w", encoding="utf-8") as file:
        for done in range(0, n_words, corpus.n_words):
            words, new = forms.copy(), rng.choice(rare, int(NEW_WORDS * corpus.n_words), replace=False)
            words[new] += np.array([f"{it:x}".translate(LETTERS) for it in rng.zipf(ZIPF, len(new)).tolist()], object)
            end = corpus.offsets[min(np.searchsorted(corpus.offsets, n_words - done), len(corpus))]
            file.write("".join(words[:end] + gaps[:end]))
    return path


def english():
    return ls.read(data_folder() / "mono" / "en.txt.gz", format="lines", language="en")


def cost(*arguments):
    timing = lingstruct(*arguments, "-o", "/dev/null")
    return [timing.seconds, round(timing.peak_megabytes)]


def growth():
    ls.Tagger().fit(treebank("en")).save(TAGGER)
    corpus, rows, reading = english(), [], ("--format", "lines", "--tokenized")
    for millions in 1, 10, 100:
        text = write_text(corpus, millions * 10**6, FOLDER / "text")
        with text.open(encoding="utf-8") as lines:
            types = len({word for line in lines for word in line.split()})
        rows.append(
            [millions, f"{types:,}", *cost("annotate", TAGGER, text, *reading), *cost("cluster", text, *reading)]
        )
    print_table(["Million tokens", "Word types", "annotate, seconds", "MB", "cluster, seconds", "MB"], rows)

    bitext, rows = whole_bitext("es"), []
    bitext = bitext.select(np.flatnonzero(ls.Aligner.alignable(bitext)))
    for hundredths in 20, 200, 2000:
        copies, rest = divmod(hundredths * 10**4 * len(bitext) // bitext.source.n_words, len(bitext))
        sides = [
            write_text(side, copies * side.n_words + side.offsets[rest], FOLDER / name)
            for name, side in [("source", bitext.source), ("target", bitext.target)]
        ]
        train, tagged = treebank("en"), FOLDER / "tagged.conllu"
        ls.write([train] * round(hundredths * 10**4 / train.n_words), tagged)
        streamed = cost("train", "tagger", tagged, "--stream", "--epochs", 1)
        rows.append([hundredths / 100, *cost("align", *sides, "--tokenized"), *streamed])
    print_table(["Million tokens", "align, seconds", "MB", "train tagger --stream, seconds an epoch", "MB"], rows)


def files():
    """The whole command, start-up included, against `Tagger.annotate` on the same text in memory."""
    tagger = ls.Tagger().fit(treebank("en")).set_params(n_threads=1)
    tagger.save(TAGGER)
    text, rows = write_text(english(), 20 * 10**6, FOLDER / "text"), []
    corpus = words_of(ls.read(text, format="lines", tokenized=True))
    ls.write(corpus, FOLDER / "text.conllu")
    inputs = {
        "CoNLL-U": [FOLDER / "text.conllu"],
        "Tokenized lines": [text, "--format", "lines", "--tokenized"],
        "Raw lines": [text, "--format", "lines"],
        "Raw text": [text, "--format", "text"],
    }
    times = defaultdict(list)
    for _ in range(ROUNDS):
        times["memory"].append(timed(lambda: tagger.annotate(words_of(corpus)))[1])
        for name, n in product(inputs, (1, 2)):
            command = "annotate", TAGGER, *inputs[name], "--threads", n, "-o", FOLDER / "out"
            times[name, n].append(lingstruct(*command).seconds)
    in_memory = min(times["memory"])
    for name in inputs:
        one, two = min(times[name, 1]), min(times[name, 2])
        rows.append([name, corpus.n_words / one / 1e6, f"{in_memory / one:.2f}", f"{one / two:.2f}x"])
    print(f"In memory: {corpus.n_words / in_memory / 1e6:.1f} million tokens a second\n")
    print_table(["Input", "Million tokens a second", "Share of the speed in memory", "Two threads"], rows)


if __name__ == "__main__":
    run_parts(__doc__, files, growth)
