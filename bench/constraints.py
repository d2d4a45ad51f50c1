"""Tables 10.1 and 10.2 of the dissertation: taggers from token and type constraints, on 12 tags.

python bench/constraints.py [LANGUAGE ...] [--cache FOLDER] [--dev]
"""

import argparse
import pickle
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
from common import EIGHT, data_folder, difference, print_table, sample, whole_bitext

import lingstruct as ls
from lingstruct.bootstrapping.review import pruning_errors
from lingstruct.corpus import Labels
from lingstruct.corpus.tagsets import to_coarse
from lingstruct.evaluate import Counts, compare
from lingstruct.transfer.constraints import fit_constrained

Value = TypeVar("Value")

LANGUAGES = sorted([*EIGHT, "bg", "cs", "fr", "sl", "tr"])

LINK_THRESHOLD = 0.95
N_CLASSES = 256
# Chosen on bg, fr and sl, where it is as accurate as the dissertation's L-BFGS in a tenth of the time.
CRF_SETTINGS = {"epochs": 3, "dropout": 0.0}
# What keeps the run short. The dissertation trains on whole treebanks, and on 500,000 words of bitext.
TREEBANK_WORDS = 50_000
BITEXT_WORDS = 150_000


@dataclass(frozen=True)
class System:
    model: str
    constraints: str
    dictionary: str | None
    text: str = "bitext"
    clusters: bool = True
    prune: bool = True
    settings: dict[str, object] = field(default_factory=dict)


TABLE_1 = {
    "Projected": System("HMM", "type", "projected", "treebank", clusters=False),
    "Given": System("HMM", "type", "given", "treebank", clusters=False),
    "Union": System("HMM", "type", "union", "treebank", clusters=False),
    "Union, clusters": System("HMM", "type", "union", "treebank"),
}
TABLE_2 = {
    "HMM type": System("HMM", "type", "union"),
    "HMM token": System("HMM", "token", None),
    "CRF token": System("CRF", "token", None),
    **{
        f"{model} {dictionary}": System(model, "coupled", dictionary)
        for model in ("HMM", "CRF")
        for dictionary in ("projected", "given", "union")
    },
}
VARIANTS = {
    "HMM, EM": replace(TABLE_1["Given"], settings={"optimizer": "em"}),
    "HMM, order 2": replace(TABLE_1["Given"], settings={"order": 2}),
    "HMM, categorical": replace(TABLE_1["Given"], settings={"optimizer": "em", "emissions": "categorical"}),
    "CRF type, unpruned": System("CRF", "type", "union", "treebank", prune=False),
    "CRF given, unpruned": System("CRF", "coupled", "given", prune=False),
}
BEST, BEST_TYPE_CONSTRAINED = "CRF given", "HMM type"
MENDED = [0, 50, 250]

# The dissertation's accuracies, in the order of TABLE_1 and then TABLE_2. "Given" is Wiktionary there.
PUBLISHED = {
    "bg": [84.2, 68.1, 87.2, 87.9, 87.7, 77.9, 84.1, 84.5, 83.9, 86.7, 86.0, 87.8, 85.4],
    "cs": [75.4, 70.2, 75.4, 79.2, 78.3, 65.4, 74.9, 74.8, 81.1, 76.9, 74.7, 80.3, 75.0],
    "da": [87.7, 82.0, 78.4, 89.5, 87.3, 80.9, 85.1, 87.2, 85.6, 88.1, 85.5, 88.2, 86.0],
    "de": [86.6, 85.1, 80.0, 88.3, 87.7, 81.4, 83.3, 85.0, 89.3, 86.7, 84.4, 90.5, 85.5],
    "el": [83.3, 83.8, 86.0, 83.2, 85.9, 81.1, 77.8, 80.1, 87.0, 83.9, 79.6, 89.5, 79.7],
    "es": [83.9, 83.7, 88.3, 87.3, 89.1, 84.1, 85.5, 83.7, 85.9, 88.0, 85.7, 87.1, 86.0],
    "fr": [88.4, 75.7, 75.6, 86.6, 88.4, 83.5, 84.7, 85.9, 86.4, 87.4, 84.9, 87.2, 85.6],
    "it": [89.0, 85.4, 89.9, 90.6, 89.6, 85.2, 88.5, 88.7, 87.6, 89.8, 88.3, 89.3, 89.4],
    "nl": [81.7, 79.1, 83.8, 82.7, 83.1, 78.4, 82.4, 82.3, 84.2, 83.2, 83.1, 85.9, 83.2],
    "pt": [86.7, 79.0, 83.8, 90.4, 89.1, 84.7, 87.0, 86.6, 88.7, 88.0, 87.9, 91.0, 88.3],
    "sl": [78.7, 64.8, 82.8, 83.4, 82.4, 69.8, 78.2, 78.5, 81.8, 80.1, 79.7, 82.3, 80.0],
    "sv": [80.6, 85.9, 85.9, 86.7, 86.1, 80.1, 84.2, 82.3, 87.9, 86.9, 84.4, 88.9, 85.5],
    "tr": [66.2, 44.1, 65.1, 65.7, 62.4, 58.1, 64.5, 64.6, 61.8, 64.8, 65.0, 64.1, 65.2],
}


def cached(path: Path, compute: Callable[[], Value]) -> Value:
    if not path.exists():
        path.write_bytes(pickle.dumps(compute()))
    return pickle.loads(path.read_bytes())


@cache
def english() -> ls.Tagger:
    return ls.Tagger(n_threads=1).fit(ls.read(data_folder() / "ud/en/train.conllu.gz"))


def project(language: str) -> tuple[ls.Corpus, ls.Clusters]:
    """The target side of all bitext, with the English tags of its linked words, and its word classes."""
    bitext = whole_bitext(language)
    links = ls.Aligner(n_threads=1).fit_align(bitext, LINK_THRESHOLD)
    source, pairs = english().annotate(bitext.source), links.pair_of_link()
    names = source.upos.names()
    tags = np.full(bitext.target.n_words, -1)
    linked = source.offsets[pairs] + links.source
    tags[bitext.target.offsets[pairs] + links.target] = source.upos.indices(names)[linked]
    target = bitext.target.replace(upos=to_coarse(Labels.from_indices(tags, names)), source=None)
    return target, ls.cluster(target, n_classes=N_CLASSES, n_threads=1)


class Language:
    def __init__(self, code: str, folder: Path, dev: bool):
        projected, self.clusters = cached(folder / f"{code}.pickle", lambda: project(code))
        treebank = ls.read(data_folder() / f"ud/{code}/train.conllu.gz")
        self.gold = treebank if dev else ls.read(data_folder() / f"ud/{code}/test.conllu.gz")
        words = ls.Corpus.from_forms(treebank.forms, treebank.offsets)
        self.texts = {"treebank": sample(words, TREEBANK_WORDS), "bitext": sample(projected, BITEXT_WORDS)}
        given = ls.TagDictionary.read(data_folder() / f"dict/{code}.tsv.gz") | ls.TagDictionary.symbols(projected)
        self.dictionaries = {"given": given, "projected": ls.TagDictionary.projected(projected)}
        self.dictionaries["union"] = given | self.dictionaries["projected"]

    def train(self, system: System) -> ls.Tagger:
        clusters = self.clusters if system.clusters else None
        if system.model == "HMM":
            tagger: ls.Tagger = ls.HMMTagger(clusters=clusters, n_threads=1, **system.settings)
        else:
            templates = ls.HMMTagger.TEMPLATES + ls.HMMTagger.CLUSTER_TEMPLATES * system.clusters
            tagger = ls.Tagger(templates=templates, clusters=clusters, n_threads=1, **CRF_SETTINGS)
        text, dictionary = self.texts[system.text], self.dictionaries.get(system.dictionary or "")
        return fit_constrained(tagger, text, dictionary, system.constraints, prune=system.prune, coarse=True)

    def score(self, tagger: ls.Tagger) -> Counts:
        predicted = tagger.annotate(self.gold).upos.indices(tagger.labels_)
        right = predicted == to_coarse(self.gold.upos).indices(tagger.labels_)
        return Counts.of(np.add.reduceat(right.astype(int), self.gold.offsets[:-1]), self.gold.lengths)


def measure(code: str, folder: Path, dev: bool) -> tuple[dict[str, Counts], list[float]]:
    """Each system's score, and the pruning accuracies of the given dictionary."""
    start, language = time.process_time(), Language(code, folder, dev)
    systems = TABLE_1 | TABLE_2 | VARIANTS
    scores = {name: language.score(language.train(system)) for name, system in systems.items()}
    pruning = pruning_errors(language.gold, language.dictionaries["given"], coarse=True)
    print(f"{code}: {time.process_time() - start:.0f} s", file=sys.stderr)
    return scores, [100 * pruning.accuracy(mended) for mended in MENDED]


def with_means(figures: dict[str, list[float]]) -> dict[str, list[float]]:
    groups = {"Mean of 8": EIGHT, "Mean of 13": LANGUAGES}
    return figures | {
        name: np.mean([figures[code] for code in codes], axis=0).tolist()
        for name, codes in groups.items()
        if figures.keys() >= set(codes)
    }


def print_beside_published(scores: dict[str, dict[str, Counts]], names: list[str]) -> None:
    ours = with_means({code: [row[name].f1 for name in names] for code, row in scores.items()})
    columns = [[*TABLE_1, *TABLE_2].index(name) for name in names]
    theirs = with_means({code: [PUBLISHED[code][column] for column in columns] for code in scores})
    rows = [[label, *map("{:.1f} ({:.1f})".format, row, theirs[label])] for label, row in ours.items()]
    print_table(["Language", *names], rows)


def print_tests(scores: dict[str, dict[str, Counts]]) -> None:
    others = [BEST_TYPE_CONSTRAINED, "CRF token", "HMM given"]
    rows = [[code, *(difference(compare(row[BEST], row[other])) for other in others)] for code, row in scores.items()]
    print_table(["Language", *(f"{BEST} minus {other}" for other in others)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=LANGUAGES)
    parser.add_argument("--cache", type=Path, help="keep the tagged and aligned bitexts here")
    parser.add_argument("--dev", action="store_true", help="score on the train files, to compare settings")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.cache or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        results = {code: measure(code, folder, arguments.dev) for code in arguments.languages}
    scores = {code: result[0] for code, result in results.items()}
    print("Table 10.1\n")
    print_beside_published(scores, list(TABLE_1))
    print("Table 10.2\n")
    print_beside_published(scores, list(TABLE_2))
    print("Paired bootstrap tests\n")
    print_tests(scores)
    print("Variants\n")
    variants = with_means({code: [row[name].f1 for name in VARIANTS] for code, row in scores.items()})
    print_table(["Language", *VARIANTS], [[label, *row] for label, row in variants.items()])
    print("Pruning accuracy\n")
    pruning = with_means({code: result[1] for code, result in results.items()})
    print_table(["Language", *(f"{n} mended" for n in MENDED)], [[it, *row] for it, row in pruning.items()])


if __name__ == "__main__":
    main()
