"""Sentences, tokens and words from raw text, by the official scorer; and the segmenter's speed.

`ten` and `cutting` compare with a release, which speed.py builds or finds.
"""

from functools import partial
from pathlib import Path

import numpy as np
from common import bitext_files, lingstruct, mean_row, print_table, run_parts, treebank
from segmenting_data import official, raw_text
from speed import RELEASE, WORK, baseline, both, running_text, script

import lingstruct as ls
from lingstruct.bootstrapping.inputs import Parallel
from lingstruct.bootstrapping.segmenting import teach

TEN = ["ar", "bg", "ca", "el", "eu", "hu", "it", "sv", "ta", "tr"]
EIGHT = ["el", "en", "fr", "hu", "it", "mt", "ta", "tr"]
SCORES = ["Sentences", "Tokens", "Words"]

_WORDS = """
text = open(sys.argv[1], encoding="utf-8").read()
print(json.dumps(ls.Corpus.from_text(text, language=sys.argv[2]).sentences()))
"""
# The release has only its rules, which stand in for both.
_CUTTING = """
text, language = open(sys.argv[1], encoding="utf-8").read(), sys.argv[2]
ways = [lambda text: ls.Corpus.from_text(text, language=language)]
if hasattr(ls, "Segmenter"):
    ways.append(ls.load(sys.argv[3], n_threads=1).segment)
times = [min(seconds(lambda: way(text)) for _ in range(3)) for way in ways]
print(json.dumps([times[0], times[-1]]))
"""


def scores(segmenter: ls.Segmenter, language: str) -> list[float]:
    return official(language, "test", segmenter.segment(raw_text(language, "test")))


def released(language: str) -> list[float]:
    """The scores of the release, which cut all text by one set of rules."""
    (WORK / "raw.txt").write_text(raw_text(language, "test"), "utf-8")
    return official(language, "test", ls.Corpus.from_sentences(script(baseline(), _WORDS, "raw.txt", language)))


def from_ntrex(language: str, hint: str | None) -> ls.Segmenter:
    """The segmenter that `bootstrap` makes, without the stages that follow it."""
    bitext = ls.read_bitext(*bitext_files(language, "ntrex")[0], target_language=hint)
    segmenter = ls.Segmenter(language=hint)
    teach(segmenter, [Parallel(bitext, "NTREX", ls.load("en"), None)], [])
    return segmenter


def learnt() -> None:
    """With no built-in rules."""
    rows = [[it, scores(ls.Segmenter(), it)[1], scores(from_ntrex(it, None), it)[1]] for it in ("mt", "cy", "af")]
    print_table(["Tokens", "Default", "Learnt from NTREX"], rows)


def ten() -> None:
    rows = []
    for it in TEN:
        found = released(it), scores(ls.Segmenter(language=it), it), scores(from_ntrex(it, it), it)
        rows.append([it, *(sentences for sentences, _, _ in found), *(words for _, _, words in found)])
    header = [f"{score}: {kind}" for score in ("Sentences", "Words") for kind in (RELEASE, "default", "learnt")]
    print_table(["", *header], [*rows, mean_row("Mean", rows)])


def trained() -> None:
    rows = [[it, *scores(ls.Segmenter(language=it).fit(treebank(it)), it)] for it in EIGHT]
    few = ls.Segmenter().fit(treebank("mt").select(np.arange(200)))
    others = [
        ["mt, first 200 sentences", *scores(few, "mt")],
        ["th", *scores(ls.Segmenter().fit(treebank("th")), "th")],
    ]
    mean = ["Mean", *(f"{it:.2f}" for it in mean_row("", rows)[1:])]
    print_table(["Trained", *SCORES], [*rows, mean, *others])


def cutting() -> None:
    """From a string to a Corpus, on one thread."""
    rows = []
    for language in ("en", "de", "es"):
        text, model = running_text(language, 12_000), WORK / f"{language}.lstr"
        ls.Segmenter(language=language).fit(treebank(language)).save(model)
        (before, default), (_, trained) = both(partial(_seconds, text=text, language=language, model=model), turns=2)
        n_words = ls.read(text, language=language).n_words
        rows.append([language, *(f"{n_words / it / 1e6:.1f} ({before / it:.1f}x)" for it in (default, trained))])
    print_table([f"Million words a second (against {RELEASE})", "Default", "Trained"], rows)


def _seconds(version: Path, text: Path, language: str, model: Path) -> list[float]:
    return script(version, _CUTTING, text, language, model)


def threads() -> None:
    """`annotate` with the segmenter and tagger of `en`, by the clock. It needs two idle cores."""
    text, model, output = (WORK / name for name in ("long.txt", "tagger.lstr", "out.conllu"))
    text.write_text("\n\n".join([running_text("en", None).read_text("utf-8")] * 3), "utf-8")
    english = ls.load("en")
    ls.Pipeline(segmenter=english.segmenter, tagger=english.tagger, language="en").save(model, quantize=True)
    turns = [[lingstruct("annotate", model, text, "-o", output, "--threads", n).seconds for n in (1, 2)] for _ in "ab"]
    one, two = np.min(turns, axis=0).tolist()
    row = [f"{text.stat().st_size / 1e6:.0f} MB", one, two, f"{one / two:.2f}x"]
    print_table(["Text", "One thread, s", "Two threads, s", "Gain"], [row])


if __name__ == "__main__":
    run_parts(__doc__, learnt, ten, trained, cutting, threads)
