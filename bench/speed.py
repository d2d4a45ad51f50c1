"""The paths that users run, on one thread, as ratios to the release 7a3ffd0 in the same run.

That release is built from `git archive`, unless BASELINE names a folder in which it is built already. Times are the
CPU time of a fresh process, the least of several turns that alternate between the two versions.
"""

import atexit
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from common import bitext_files, data_folder, print_table, run_parts

RELEASE = "7a3ffd0"
PRESENT = Path(__file__).parents[1]
TURNS = int(os.environ.get("TURNS", 5))
LINES = 40_000  # of running text: about a million words of English
WORK = Path(tempfile.mkdtemp())
atexit.register(shutil.rmtree, WORK)

# A process's peak memory starts at its parent's, so a small one stands between the benchmark and the command.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.executable, [sys.executable, *sys.argv[1:]], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(bool(status))
"""
PRELUDE = """
import gc, json, sys
from time import process_time
import lingstruct as ls

def seconds(function):
    gc.collect()  # or a full collection may fall within a short timing
    start = process_time()
    function()
    return process_time() - start

def annotator(model):
    return model if callable(model) else lambda text: model.annotate(ls.Corpus.from_text(text, language="en"))
"""
ONE_SENTENCE = """
texts = [line[9:].strip() for line in open(sys.argv[1]) if line.startswith("# text = ")]
texts = [text for text in texts if len(text.split()) == 11 and text.endswith(".")]
annotate = annotator(ls.load("en", n_threads=1))
annotate(texts[0])
print(json.dumps([seconds(lambda: list(map(annotate, texts))) / len(texts) for _ in range(2)]))
"""
TAGGER = """
train, test = ls.read(sys.argv[1]), ls.read(sys.argv[2]).sentences()
tagger = ls.Tagger(n_threads=1)
times = [seconds(lambda: tagger.fit(train))]
tagger.save(sys.argv[3])
for predict in lambda: tagger.predict(test), lambda: [tagger.predict([sentence]) for sentence in test]:
    tagger = ls.load(sys.argv[3], n_threads=1)
    tagger.predict([["."]])
    times += [seconds(predict) / sum(map(len, test)) for _ in range(2)]
print(json.dumps(times))
"""


@cache
def baseline() -> Path:
    if "BASELINE" in os.environ:
        return Path(os.environ["BASELINE"]).resolve()
    folder = WORK / RELEASE
    subprocess.run(["git", "archive", "-o", WORK / "release.tar", RELEASE], cwd=PRESENT, check=True)
    shutil.unpack_archive(WORK / "release.tar", folder)
    subprocess.run([sys.executable, "setup.py", "-q", "build_ext", "--inplace"], cwd=folder, check=True)
    return folder


def python(version: Path, *arguments: object) -> tuple[list[str], float, float]:
    """The lines that a process prints, its CPU seconds and its peak megabytes."""
    settings = os.environ | {"PYTHONPATH": str(version), "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-S", "-c", LAUNCHER, *map(str, arguments)]
    done = subprocess.run(command, cwd=WORK, env=settings, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    *lines, usage = done.stdout.splitlines()
    seconds, peak = map(float, usage.split())
    return lines, seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def both(measure, turns=TURNS):
    """For each figure that `measure` gives of a version, its least value in the release and in the present code."""
    runs = [[measure(version) for version in (baseline(), PRESENT)] for _ in range(turns)]
    before, now = ([min(figures) for figures in zip(*side, strict=True)] for side in zip(*runs, strict=True))
    return list(zip(before, now, strict=True))


def command(version, *arguments, threads=1):
    return python(version, "-m", "lingstruct", *arguments, "--threads", threads)[1:]


def script(version, code, *arguments):
    return json.loads(python(version, "-c", PRELUDE + code, *arguments)[0][-1])


def report(*rows):
    """Each row is a title, the two times, and a function that formats one."""
    cells = [[title, show(before), show(now), before / now] for title, (before, now), show in rows]
    print_table(["Path", RELEASE, "Now", "Times as good"], cells)


def running_text(language, n_lines):
    """News and Wikipedia text, in paragraphs of five sentences. Returns the file."""
    with gzip.open(data_folder() / "mono" / f"{language}.txt.gz", "rt", encoding="utf-8") as file:
        lines = file.read().splitlines()[:n_lines]
    paragraphs = (" ".join(lines[start : start + 5]) for start in range(0, len(lines), 5))
    (WORK / f"{language}.txt").write_text("\n\n".join(paragraphs), encoding="utf-8")
    return WORK / f"{language}.txt"


def per_second(path):
    n_words = sum(line.partition("\t")[0].isdigit() for line in path.read_text(encoding="utf-8").splitlines())
    return lambda seconds: f"{n_words / seconds:,.0f} words a second"


def in_milliseconds(seconds):
    return f"{1000 * seconds:.2f} ms"


def annotate():
    text, output = running_text("en", LINES), WORK / "en.conllu"
    times, _ = both(lambda version: command(version, "annotate", "en", text, "-o", output))
    _, peaks = both(lambda version: command(version, "annotate", "en", text, "-o", output, threads=2), 1)
    report(("`annotate en`", times, per_second(output)), ("Its peak memory on two threads", peaks, "{:.0f} MB".format))


def bootstrap():
    [files], text, output = bitext_files("sv", "ntrex"), running_text("sv", LINES), WORK / "sv.conllu"
    models = {baseline(): WORK / "before.lstr", PRESENT: WORK / "now.lstr"}
    times, _ = both(lambda it: command(it, "bootstrap", "--bitext", *files, "--language", "sv", "-o", models[it]))
    uses, _ = both(lambda version: command(version, "annotate", models[version], text, "-o", output))
    report(
        ("`bootstrap` from NTREX", times, "{:.1f} s".format),
        ("`annotate` with its model", uses, per_second(output)),
        ("That model's size", [path.stat().st_size / 1e6 for path in models.values()], "{:.0f} MB".format),
    )


def sentence():
    """Most have 12 or 13 words. In the first pass, each is new to the model."""
    path = WORK / "sentences.conllu"
    path.write_bytes(gzip.decompress((data_folder() / "ud/en/train.conllu.gz").read_bytes()))
    new, again = both(lambda version: script(version, ONE_SENTENCE, path), 2 * TURNS)
    first = PRELUDE + "annotator(ls.load('en', n_threads=1))('The old dog that we met in London likes small boats.')"
    [starts] = both(lambda version: python(version, "-c", first)[1:2], 2 * TURNS)
    report(
        ("One sentence through `en`, first pass", new, in_milliseconds),
        ("The same, second pass", again, in_milliseconds),
        ("Import, load and first sentence", starts, "{:.2f} s".format),
    )


def tagger():
    """The first pass meets every word for the first time, and the second stands for a server that has run a while."""
    files = (data_folder() / f"ud/en/{split}.conllu.gz" for split in ("train", "test"))
    arguments = *files, WORK / "tagger.lstr"
    fit, *uses = both(lambda version: script(version, TAGGER, *arguments))
    titles = [
        f"`Tagger.predict`, {how}, {when} pass"
        for how in ("in a batch", "a sentence a call")
        for when in ("first", "second")
    ]
    rows = [
        (title, times, lambda it: f"{1 / it:,.0f} words a second") for title, times in zip(titles, uses, strict=True)
    ]
    report(("`Tagger.fit`", fit, "{:.2f} s".format), *rows)


if __name__ == "__main__":
    run_parts(__doc__, annotate, bootstrap, sentence, tagger)
