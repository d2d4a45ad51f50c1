"""Sentences, tokens and words from raw text, by the official scorer; and the segmenter's speed.

`speed` compares with the lingstruct in the folder that LINGSTRUCT_BASELINE names, if it names one.
"""

import gzip
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import bitext_files, data_folder, lingstruct, mean_row, print_table, run_parts, timed, treebank
from segmenting_data import official, raw_text

import lingstruct as ls
from lingstruct.bootstrapping.inputs import Inputs, Parallel
from lingstruct.bootstrapping.segmenting import cut_into_words

TEN = ["ar", "bg", "ca", "el", "eu", "hu", "it", "sv", "ta", "tr"]
EIGHT = ["el", "en", "fr", "hu", "it", "mt", "ta", "tr"]
SCORES = ["Sentences", "Tokens", "Words"]

_BASELINE = """
import sys, time, lingstruct as ls
text = open(sys.argv[1], encoding="utf-8").read()
def seconds():
    start = time.perf_counter()
    ls.Corpus.from_text(text, language=sys.argv[2])
    return time.perf_counter() - start
print(min(seconds() for _ in range(3)))
"""


def scores(segmenter: ls.Segmenter, language: str) -> list[float]:
    return official(language, "test", segmenter.segment(raw_text(language, "test")))


def from_ntrex(language: str, hint: str | None) -> ls.Segmenter:
    """The segmenter that `bootstrap` makes, without the stages that follow it."""
    bitext = ls.read_bitext(*bitext_files(language, "ntrex")[0], target_language=hint)
    given = Inputs(
        parallels=[Parallel(bitext, "NTREX", ls.load("en"), None)],
        texts=[],
        annotated=ls.Corpus.from_sentences([]),
        treebanks=[],
        dictionary=None,
        universal=None,
        segmenter=ls.Segmenter(language=hint),
        language=hint,
        n_threads=None,
    )
    return cut_into_words(given).segmenter


def learnt() -> None:
    """With no built-in rules."""
    rows = [[it, scores(ls.Segmenter(), it)[1], scores(from_ntrex(it, None), it)[1]] for it in ("mt", "cy", "af")]
    print_table(["Tokens", "Default", "Learnt from NTREX"], rows)


def ten() -> None:
    rows = [[it, *scores(ls.Segmenter(language=it), it), *scores(from_ntrex(it, it), it)] for it in TEN]
    print_table(
        ["", *(f"{kind}: {it}" for kind in ("Default", "Learnt") for it in SCORES)], [*rows, mean_row("Mean", rows)]
    )


def trained() -> None:
    rows = [[it, *scores(ls.Segmenter(language=it).fit(treebank(it)), it)] for it in EIGHT]
    print(f"Mean words: {mean_row('', rows)[-1]:.2f}\n")
    few = ls.Segmenter().fit(treebank("mt").select(np.arange(200)))
    others = [
        ["mt, first 200 sentences", *scores(few, "mt")],
        ["th", *scores(ls.Segmenter().fit(treebank("th")), "th")],
    ]
    print_table(["Trained", *SCORES], [*rows, mean_row("Mean", rows), *others])


def running_text(language: str, size: int) -> str:
    """News in paragraphs of five sentences."""
    with gzip.open(data_folder() / "mono" / f"{language}.txt.gz", "rt", encoding="utf-8") as file:
        lines = [line.strip() for line in file.readlines(size)]
    return "\n\n".join(" ".join(lines[first : first + 5]) for first in range(0, len(lines), 5))


def speed() -> None:
    """From a string to a Corpus, on one thread."""
    rows = []
    for language in ("en", "de", "es"):
        text = running_text(language, 2_000_000)
        models = ls.Segmenter(language=language), ls.Segmenter(language=language, n_threads=1).fit(treebank(language))
        corpus, _ = timed(lambda: models[0].segment(text))  # noqa: B023
        seconds = [timed(lambda: model.segment(text), 0.4)[1] for model in models]  # noqa: B023
        rows.append([language, *(corpus.n_words / it / 1e6 for it in seconds)])
        if "LINGSTRUCT_BASELINE" in os.environ:
            baseline = _baseline_seconds(text, language)
            rows[-1] += [f"{baseline / it:.1f}x" for it in seconds]
    print_table(["Million words a second", "Default", "Trained", "Default / baseline", "Trained / baseline"], rows)


def _baseline_seconds(text: str, language: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "text").write_text(text, "utf-8")
        environment = os.environ | {"PYTHONPATH": os.environ["LINGSTRUCT_BASELINE"]}
        command = [sys.executable, "-c", _BASELINE, "text", language]
        return float(subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True).stdout)


def threads() -> None:
    """`annotate` with a segmenter and a tagger."""
    with tempfile.TemporaryDirectory() as folder:
        text, model, output = (Path(folder, name) for name in ("text.txt", "model.lstr", "out.conllu"))
        text.write_text("\n\n".join([running_text("en", 20_000_000)] * 4), "utf-8")
        english = ls.load("en")
        ls.Pipeline(segmenter=english.segmenter, tagger=english.tagger, language="en").save(model)
        seconds = [
            min(lingstruct("annotate", model, text, "-o", output, "--threads", n).seconds for _ in range(2))
            for n in (1, 2)
        ]
        row = [f"{text.stat().st_size / 1e6:.0f} MB", *seconds, f"{seconds[0] / seconds[1]:.2f}x"]
    print_table(["Text", "One thread, s", "Two threads, s", "Gain"], [row])


if __name__ == "__main__":
    run_parts(__doc__, learnt, ten, trained, speed, threads)
