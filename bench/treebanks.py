"""`lingstruct train pipeline` beside UDPipe 1, with the real commands, scored from raw text by udtools.

SPLIT=dev scores on the dev files, where settings are chosen. LANGUAGES="hu ta" runs only those, ENCODER=NAME trains
with that encoder, and MODELS=FOLDER keeps the models there. UDPipe's training is stopped once it has taken
TIMES=25 times as long as ours.
"""

import os
import tempfile
from pathlib import Path

import udpipe1
from common import beside, data_folder, lingstruct, print_table, run_parts, treebank
from segmenting_data import conllu, raw_text
from udtools.udeval import evaluate, load_conllu_file

import lingstruct as ls
from lingstruct.evaluate import score

METRICS = ["Sentences", "Words", "UPOS", "UFeats", "Lemmas", "UAS", "LAS"]
# From UDPipe's manual of its models for UD 2.5. Maltese has no features or lemmas.
UDPIPE = {
    "el": [90.2, 99.9, 95.7, 90.3, 94.6, 86.5, 83.0],
    "en": [77.4, 98.9, 93.3, 94.2, 95.5, 80.2, 77.0],
    "fr": [87.5, 99.1, 96.1, 95.0, 96.9, 84.8, 82.1],
    "hu": [95.9, 99.8, 90.6, 88.1, 88.5, 72.8, 67.2],
    "it": [100.0, 99.7, 97.0, 96.3, 96.5, 87.5, 84.3],
    "mt": [86.3, 99.8, 93.8, None, None, 77.7, 71.8],
    "ta": [97.5, 94.5, 81.3, 80.5, 84.1, 58.9, 52.0],
    "tr": [97.0, 98.3, 91.6, 88.5, 90.0, 62.2, 55.1],
}
SPLIT = os.environ.get("SPLIT", "test")
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
MODELS = Path(os.environ.get("MODELS", FOLDER))


def train(language):
    """The model's file, and the CPU seconds and the peak megabytes of the whole command."""
    model, before = MODELS / f"{language}.lstr", udpipe1.children_seconds()
    options = ["--encoder", os.environ["ENCODER"]] if "ENCODER" in os.environ else []
    data = data_folder() / "ud" / language / "train.conllu.gz"
    run = lingstruct("train", "pipeline", data, "--language", language, "--threads", 1, *options, "-o", model)
    return model, udpipe1.children_seconds() - before, run.peak_megabytes


def official(language, model):
    text, gold, found = FOLDER / "text.txt", FOLDER / "gold.conllu", FOLDER / "found.conllu"
    text.write_text(raw_text(language, SPLIT), "utf-8")
    gold.write_text(conllu(language, SPLIT), "utf-8")
    lingstruct("annotate", model, text, "--format", "text", "--threads", 1, "-o", found)
    scores = evaluate(load_conllu_file(str(gold)), load_conllu_file(str(found)))
    return [100 * scores[name].f1 for name in METRICS]


def eight():
    """UDPipe's published figures are in brackets."""
    header = ["", *METRICS, "Training, CPU seconds", "Peak MB", "File MB"]
    print("|", " | ".join(header), "|\n|", " | ".join(["---"] * len(header)), "|")
    pairs = []
    for language in os.environ.get("LANGUAGES", " ".join(UDPIPE)).split():
        model, seconds, megabytes = train(language)
        pairs.append(list(zip(official(language, model), UDPIPE[language], strict=True)))
        cells = [beside(ours, theirs) if theirs else "" for ours, theirs in pairs[-1]]
        costs = f"{seconds:.0f}", f"{megabytes:.0f}", f"{model.stat().st_size / 1e6:.0f}"
        print("|", " | ".join([language, *cells, *costs]), "|", flush=True)
    columns = [[pair for pair in column if pair[1]] for column in zip(*pairs, strict=True)]
    means = [
        beside(*(sum(side) / len(side) for side in zip(*column, strict=True))) if column else "" for column in columns
    ]
    print("|", " | ".join(["Mean", *means, "", "", ""]), "|\n")


def gold_tags():
    """English with gold words, tags, features and lemmas, where UDPipe has 88.1 and 86.2."""
    gold = treebank("en", SPLIT)
    parser = ls.EnsembleParser(morphology=True, n_threads=1).fit(treebank("en"))
    scores = score(gold, parser.annotate(gold.replace(heads=None, deprels=None)))
    print_table(["UAS", "LAS"], [[scores["uas"].f1, scores["las"].f1]])


def speed():
    """Training on Tamil with default settings, on one thread. If UDPipe is stopped, its figures are lower bounds."""
    ours = train("ta")[1]
    theirs, finished = udpipe1.training_seconds("ta", ours * float(os.environ.get("TIMES", "25")))
    over = "" if finished else "over "
    header = ["CPU seconds: lingstruct", "UDPipe 1", "Times as fast"]
    print_table(header, [[ours, f"{over}{theirs:.0f}", f"{over}{theirs / ours:.0f}"]])


if __name__ == "__main__":
    run_parts(__doc__, eight, gold_tags, speed)
