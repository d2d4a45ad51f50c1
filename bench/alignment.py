"""Alignment error rate and time of `lingstruct align`, beside eflomal's on the same text.

    python bench/alignment.py [--eflomal | --symmetrizations] [LANGUAGE...]

Hansards (fr) by default; es nl da pt it bg sl name the test sets of XL-WA. `--eflomal` needs
`pip install eflomal`. `--symmetrizations` scores each of those, and an aligner saved without the test pairs.
"""

import argparse
import gzip
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import data_folder, lingstruct, mean_row, print_table, run, whole_bitext

import lingstruct as ls
from lingstruct.alignment.symmetrization import SYMMETRIZATIONS
from lingstruct.corpus import Links
from lingstruct.evaluate.alignment import alignment_scores
from lingstruct.formats.bitext import read_bitext


def write_text(language, gold_folder, folder):
    """The gold pairs as they are tokenized, then all of the language's bitext as lingstruct tokenizes it."""
    sources = sorted((data_folder() / "bitext" / f"en-{language}").iterdir())
    bitexts = [read_bitext(source / "en.txt.gz", source / f"{language}.txt.gz") for source in sources]
    for side, name in [("source", "en"), ("target", language)]:
        with (folder / side).open("w", encoding="utf-8") as file:
            file.write(gzip.decompress((gold_folder / f"test.{name}.txt.gz").read_bytes()).decode())
            for bitext in bitexts:
                file.writelines(" ".join(words) + "\n" for words in getattr(bitext, side).sentences())
    return folder / "source", folder / "target"


def scores(gold, path):
    links = Links.read(path)
    end = links.offsets[len(gold)]
    first = Links(links.offsets[: len(gold) + 1], links.source[:end], links.target[:end], np.ones(end))
    result = alignment_scores(gold, first)
    return [result.error_rate, result.precision, result.recall]


def eflomal(source, target, folder):
    """With the same five-letter stems; its two directions are intersected."""
    forward, reverse = folder / "forward", folder / "reverse"
    files = "-s", source, "-t", target, "-f", forward, "-r", reverse
    stems = "--source-prefix", 5, "--target-prefix", 5
    timing = run(Path(sys.executable).with_name("eflomal-align"), *files, *stems, "--overwrite")
    directions = zip(forward.read_text().splitlines(), reverse.read_text().splitlines(), strict=True)
    (folder / "links").write_text("".join(" ".join({*a.split()} & {*b.split()}) + "\n" for a, b in directions))
    return timing


def ours(source, target, folder):
    return lingstruct("align", "--tokenized", source, target, "-o", folder / "links")


def gold_name(language):
    return f"{'hansards' if language == 'fr' else 'xlwa'}/en-{language}"


def symmetrizations(language, split="test"):
    folder = data_folder() / "align" / gold_name(language)
    gold, text = Links.read(folder / f"{split}.links.gz"), whole_bitext(language)
    pairs = read_bitext(folder / f"{split}.en.txt.gz", folder / f"{split}.{language}.txt.gz", tokenized=True)
    aligner = ls.Aligner().fit(ls.Bitext.concatenate([pairs, text]))
    found = [aligner.set_params(symmetrize=method).align(pairs) for method in SYMMETRIZATIONS]
    with tempfile.TemporaryDirectory() as scratch:
        ls.Aligner().fit(text).save(path := Path(scratch, "aligner.lstr"))
        found.append(ls.load(path).align(pairs))
    return [language, *(alignment_scores(gold, links).error_rate for links in found)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=["fr"])
    parser.add_argument("--eflomal", action="store_true")
    parser.add_argument("--symmetrizations", action="store_true")
    arguments = parser.parse_args()
    if arguments.symmetrizations:
        rows = list(map(symmetrizations, arguments.languages))
        print_table(["Language", *SYMMETRIZATIONS, "Saved, intersect"], [*rows, mean_row("Mean", rows)])
        return
    aligners = {"lingstruct": ours} | ({"eflomal": eflomal} if arguments.eflomal else {})
    rows = []
    for language in arguments.languages:
        name = gold_name(language)
        gold_folder = data_folder() / "align" / name
        gold = Links.read(gold_folder / "test.links.gz")
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            text = write_text(language, gold_folder, folder)
            for label, aligner in aligners.items():
                timing = aligner(*text, folder)
                cost = timing.seconds, round(timing.peak_megabytes)
                rows.append([name, label, *scores(gold, folder / "links"), *cost])
    print_table(["Test set", "Aligner", "AER", "Precision", "Recall", "Seconds", "MB"], rows)


if __name__ == "__main__":
    main()
