"""Tables 8.3 to 8.6 of the dissertation: what word clusters add, within a language and across two.

The dissertation's figures are in brackets. It had billions of words to cluster; mono/ has up to two million.
"""

from functools import cache

import numpy as np
from common import (
    EIGHT,
    beside,
    data_folder,
    difference,
    print_table,
    run_parts,
    sample,
    treebank,
    whole_bitext,
    words_of,
)

import lingstruct as ls
from lingstruct.evaluate import Counts, compare, score
from lingstruct.transfer.clusters import cluster_jointly, project_clusters

SURE_LINK = 0.95
TREEBANK_WORDS = 60_000  # keeps the run short
ENGLISH_ENTITIES = ["wikineural/en/dev.conllu.gz", "wikigold/wikigold.txt.gz"]
ENTITY_TESTS = {
    "de": "wikineural/de/test.conllu.gz",
    "es": "conll2002/es/test.txt.gz",
    "nl": "conll2002/nl/test.txt.gz",
}

TABLE_3 = {
    "da": (84.3, 85.8),
    "de": (88.9, 89.5),
    "en": (90.3, 90.7),
    "es": (82.8, 83.6),
    "it": (81.4, 82.2),
    "nl": (77.2, 77.8),
    "sv": (84.7, 86.5),
}
TABLE_4 = {"dev": {"es": (75.0, 81.1), "nl": (75.7, 84.2)}, "test": {"es": (78.9, 82.0), "nl": (79.6, 85.7)}}
TABLE_5 = {
    "da": (36.7, 38.9, 38.7),
    "de": (48.9, 50.3, 50.7),
    "el": (59.5, 61.1, 63.0),
    "es": (60.2, 62.6, 62.9),
    "it": (64.6, 68.6, 68.8),
    "nl": (52.8, 54.5, 54.3),
    "pt": (66.8, 70.7, 71.0),
    "sv": (55.4, 57.0, 56.9),
}
TABLE_6 = {"de": (23.5, 35.2, 40.4), "es": (45.6, 59.1, 59.3), "nl": (48.4, 56.4, 58.4)}


def entities_in(name):
    return ls.read(data_folder() / "ner" / name)


def texts_of(language):
    path = data_folder() / "mono" / f"{language}.txt.gz"
    return [ls.read(path, format="lines", language=language)] if path.exists() else []


@cache
def clusters_of(language):
    return ls.cluster(texts_of(language))


@cache
def shared_clusters(language):
    """English classes for the language's words: projected, and joint."""
    bitext = whole_bitext(language)
    links = ls.Aligner().fit_align(bitext, SURE_LINK)
    joint = cluster_jointly(clusters_of("en"), [*texts_of(language), bitext.target], bitext, links)[1]
    return project_clusters(clusters_of("en"), bitext, links), joint


def print_gains(names, counts, published):
    """`counts` holds the systems' counts for each language. The last system is tested against the first."""
    rows = [
        [language, *map(beside, (it.f1 for it in row), published[language]), difference(compare(row[-1], row[0]))]
        for language, row in counts.items()
    ]
    ours = np.mean([[it.f1 for it in row] for row in counts.values()], axis=0)
    theirs = np.mean([published[language] for language in counts], axis=0)
    print_table([*names, "Gain"], [*rows, ["Mean", *map(beside, ours, theirs), f"{ours[-1] - ours[0]:+.1f}"]])


def parsing():
    def las(language, clusters):
        gold = treebank(language, "test")
        parser = ls.ArcEagerParser(clusters=clusters).fit(sample(treebank(language), TREEBANK_WORDS))
        return score(gold, parser.annotate(gold), punctuation=False)["las"]

    counts = {language: [las(language, None), las(language, clusters_of(language))] for language in TABLE_3}
    print_gains(["Table 8.3, LAS", "No clusters", "Clusters"], counts, TABLE_3)


def entities():
    counts = {split: {} for split in TABLE_4}
    for language in "es", "nl":
        train = entities_in(f"conll2002/{language}/train.txt.gz")
        models = [ls.EntityRecognizer(clusters=given).fit(train) for given in (None, clusters_of(language))]
        for split in counts:
            gold = entities_in(f"conll2002/{language}/{split}.txt.gz")
            counts[split][language] = [score(gold, model.annotate(words_of(gold)))["entities"] for model in models]
    for split in counts:
        print_gains([f"Table 8.4, F1 on {split}", "No clusters", "Clusters"], counts[split], TABLE_4[split])


def parser_transfer():
    plain, clustered = (
        ls.ArcEagerParser(delexicalized=True, clusters=clusters).fit(sample(treebank("en"), 2 * TREEBANK_WORDS))
        for clusters in (None, clusters_of("en"))
    )
    counts, arguments = {}, []
    for language in EIGHT:
        gold = treebank(language, "test")
        parsers = [plain, *map(clustered.with_clusters, shared_clusters(language))]
        parses = [parser.annotate(words_of(gold).replace(upos=gold.upos)) for parser in parsers]
        counts[language] = [score(gold, parse, punctuation=False)["uas"] for parse in parses]
        chosen = gold.deprels.strings().test(lambda name: name.startswith(("nsubj", "obj")))
        arguments.append([Counts.of((parse.heads == gold.heads)[chosen]).f1 for parse in parses])
    print_gains(["Table 8.5, UAS", "No clusters", "Projected", "Joint"], counts, TABLE_5)
    print("Subjects and objects only:", ", ".join(map(beside, np.mean(arguments, axis=0), (57.1, 62.5, 63.0))), "\n")


def entity_transfer():
    train = ls.Corpus.concatenate([entities_in(name).replace(source=None) for name in ENGLISH_ENTITIES])
    plain, clustered = (ls.EntityRecognizer(clusters=clusters).fit(train) for clusters in (None, clusters_of("en")))
    counts = {}
    for language, name in ENTITY_TESTS.items():
        gold, models = entities_in(name), [plain, *map(clustered.with_clusters, shared_clusters(language))]
        counts[language] = [score(gold, model.annotate(words_of(gold)))["entities"] for model in models]
    print_gains(["Table 8.6, F1", "No clusters", "Projected", "Joint"], counts, TABLE_6)


if __name__ == "__main__":
    run_parts(__doc__, parsing, entities, parser_transfer, entity_transfer)
