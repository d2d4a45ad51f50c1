"""What the benchmarks share: the data, running a command, timing and Markdown tables."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

import lingstruct as ls
from lingstruct.evaluate import Comparison

EIGHT = ["de", "es", "sv", "nl", "da", "pt", "it", "el"]

# A process's peak memory starts at its parent's, so a small one stands between the benchmark and the command.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(bool(status))
"""


def data_folder() -> Path:
    if "LINGSTRUCT_DATA" not in os.environ:
        sys.exit("Set LINGSTRUCT_DATA to the folder of corpora that docs/results.md describes.")
    return Path(os.environ["LINGSTRUCT_DATA"]).resolve()


@cache
def treebank(language: str, split: str = "train") -> ls.Corpus:
    return ls.read(data_folder() / "ud" / language / f"{split}.conllu.gz")


def bitext_files(language: str, name: str = "*") -> list[tuple[Path, Path]]:
    folders = sorted((data_folder() / "bitext" / f"en-{language}").glob(name))
    return [(folder / "en.txt.gz", folder / f"{language}.txt.gz") for folder in folders]


def whole_bitext(language: str) -> ls.Bitext:
    return ls.Bitext.concatenate([ls.read_bitext(*pair, target_language=language) for pair in bitext_files(language)])


def words_of(corpus: ls.Corpus) -> ls.Corpus:
    return ls.Corpus.from_forms(corpus.forms, corpus.offsets)


def sample(corpus: ls.Corpus, n_words: int) -> ls.Corpus:
    order = np.random.default_rng(0).permutation(len(corpus))
    return corpus.select(np.sort(order[np.cumsum(corpus.lengths[order]) <= n_words]))


@dataclass
class Run:
    output: str
    seconds: float
    peak_megabytes: float


def run(*command: object) -> Run:
    """Runs a command to its end and measures it. A failure ends the benchmark."""
    with tempfile.TemporaryFile("w+") as errors:
        launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
        done = subprocess.run(launcher, stdout=subprocess.PIPE, stderr=errors, text=True)
        errors.seek(0)
        if done.returncode:
            sys.exit(errors.read())
        seconds, peak = map(float, errors.read().split()[-2:])
        return Run(done.stdout, seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


def lingstruct(*arguments: object) -> Run:
    return run(sys.executable, "-m", "lingstruct", *arguments)


def timed(function: Callable[[], object], at_least: float = 0.0) -> tuple:
    """The function's result, and its shortest time in as many calls as fit in `at_least` seconds."""
    times = []
    while not times or sum(times) < at_least:
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return result, min(times)


def print_table(header: list[str], rows: list[list[object]]) -> None:
    """Prints a Markdown table, floats with one decimal."""
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print(flush=True)


def mean_row(label: str, rows: list[list]) -> list[object]:
    return [label, *np.mean([row[1:] for row in rows], axis=0).tolist()]


def beside(ours: float, published: float | None) -> str:
    return f"{ours:.1f}" + ("" if published is None else f" ({published:.1f})")


def difference(test: Comparison) -> str:
    chance = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
    return f"{test.difference:+.1f}, {chance}"


def figure_path(name: str) -> Path:
    return Path(__file__).parents[1] / "docs" / "figures" / f"{name}.png"


def run_parts(description: str, *parts: Callable[[], None]) -> None:
    """Runs the parts named on the command line, or all."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(named)}")
    chosen = parser.parse_args().parts or named
    for name in set(chosen) - set(named):
        parser.error(f"there is no part {name}")
    for name in chosen:
        named[name]()
