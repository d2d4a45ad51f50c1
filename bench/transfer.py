"""Tables 9.3 to 9.5 of the dissertation: each of 16 languages parsed from the treebanks of the others.

Gold UPOS, sentences of up to 50 words, punctuation not scored. English is one more source.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from common import beside, data_folder, mean_row, print_table, run_parts, treebank, words_of
from sources import refuse_seen

import lingstruct as ls
from lingstruct.corpus.arcs import arc_places
from lingstruct.evaluate import score
from lingstruct.transfer.adaptation import likely_arcs

TARGETS = ["ar", "bg", "ca", "cs", "de", "el", "es", "eu", "hu", "it", "ja", "nl", "pt", "sv", "tr", "zh"]
SOURCES = ["en", *TARGETS[1:]]  # Arabic has no training file
FEATURE_SETS = ["delex", "bare", "share", "similar", "family"]
PUBLISHED_SETTING = {"mass": 0.95, "from_base": False}
# The dissertation's means, on the CoNLL 2006 and 2007 treebanks.
PUBLISHED = {
    "Supervised generative": 67.1,
    "Supervised delexicalized": 78.9,
    "Supervised lexicalized": 84.1,
    "Generative": 59.3,
    "Delex": 55.1,
    "Bare": 51.5,
    "Share": 57.4,
    "Similar": 60.7,
    "Family": 62.0,
    "Generative, EM": 60.4,
    "Viterbi": 62.4,
    "AAST as published": 64.0,
    "AAET as published": 65.4,
}


def test_set(language):
    gold = treebank(language, "test")
    return gold.select(np.flatnonzero(gold.lengths <= 50))


def tags_only(corpus):
    return words_of(corpus).replace(upos=corpus.upos)


def attachment(parser, language):
    gold = test_set(language)
    found = score(gold, parser.annotate(tags_only(gold)), punctuation=False)
    return found["uas"].f1, found["las"].f1


def print_scores(scores, metric=0):
    """`scores` has a dict of systems for each language."""
    rows = [[language, *(pair[metric] for pair in systems.values())] for language, systems in scores.items()]
    names, means = list(next(iter(scores.values()))), mean_row("", rows)[1:]
    published = [None if metric else PUBLISHED.get(name) for name in names]
    print_table([("UAS", "LAS")[metric], *names], [*rows, ["Mean", *map(beside, means, published)]])


def supervised():
    scores = {}
    for language in TARGETS[1:]:
        train = treebank(language)
        parsers = {
            "Supervised generative": ls.GenerativeParser().fit({language: train}),
            "Supervised delexicalized": ls.GraphParser(delexicalized=True).fit(train),
            "Supervised lexicalized": ls.GraphParser().fit(train),
        }
        scores[language] = {name: attachment(parser, language) for name, parser in parsers.items()}
    print_scores(scores)


def ambiguity(parser, language, mass):
    """How often a word's set of likely heads holds its gold head, and the sets' mean size."""
    gold = test_set(language)
    tagged = tags_only(gold)
    marginals = ls.Tree(parser.arc_scores(tagged), gold.lengths).marginals()
    allowed = likely_arcs(tagged, marginals, mass, [parser.annotate(tagged)])
    scored = np.flatnonzero(gold.upos.indices(["PUNCT"]) < 0)
    return float(100 * allowed[arc_places(gold, scored, gold.heads[scored])].mean()), float(
        allowed.sum() / gold.n_words
    )


def typologies():
    """WALS's, but with Japanese in Turkish's family, as the dissertation groups them."""
    wals = ls.Wals.read(data_folder() / "wals" / "word-order.tsv")
    return {name: wals[name] for name in ["en", *TARGETS]} | {"ja": wals["ja"] | ls.Typology(family=wals["tr"].family)}


def held_out(language):
    wals = typologies()
    sources = {name: treebank(name) for name in SOURCES if name != language}
    known = {name: wals[name] for name in sources}
    text = tags_only(treebank(language, "test" if language == "ar" else "train"))
    generative = ls.GenerativeParser().fit(sources, known)
    base = {"Generative": generative.for_text(text, wals[language])}
    for features in [*FEATURE_SETS, "mixture"]:
        base[features.title()] = (
            ls.UniversalParser(features=features).fit(sources, known).for_text(text, wals[language])
        )
    base["Mixture, no WALS"] = ls.UniversalParser().fit(sources).for_text(text)
    voice = generative.set_params(em_passes=3).for_text(text, wals[language])
    adapted = {
        "Generative, EM": voice,
        "Viterbi": ls.adapt(base["Family"], text, method="viterbi", from_base=False),
        "AAST as published": ls.adapt(base["Family"], text, **PUBLISHED_SETTING),
        "AAET as published": ls.adapt(base["Family"], text, voices=[voice], **PUBLISHED_SETTING),
        "AAST": ls.adapt(base["Family"], text),
        "AAET": ls.adapt(base["Family"], text, voices=[voice]),
        "Mixture, AAST": ls.adapt(base["Mixture"], text),
        "Mixture, AAST, no WALS": ls.adapt(base["Mixture, no WALS"], text),
    }
    for parser in [*base.values(), *adapted.values()]:
        refuse_seen(parser, language)
    sets = [figure for mass in (0.95, 0.6) for figure in ambiguity(base["Family"], language, mass)]
    return *({name: attachment(parser, language) for name, parser in it.items()} for it in (base, adapted)), sets


def transfer():
    start, base, adapted, sets = time.perf_counter(), {}, {}, {}
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for language, results in zip(TARGETS, pool.map(held_out, TARGETS), strict=True):
            base[language], adapted[language], sets[language] = results
            print(language, "is done", file=sys.stderr)
    print_scores(base)
    print_scores(adapted)
    labelled = ["Family", "Mixture", "Mixture, AAST", "Mixture, AAST, no WALS"]
    print_scores({it: {name: (base[it] | adapted[it])[name] for name in labelled} for it in TARGETS}, metric=1)
    means = np.mean(list(sets.values()), axis=0).tolist()
    print_table(["Mass", "Oracle accuracy", "Heads a word"], [["0.95", *means[:2]], ["0.6", *means[2:]]])
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**10
    print(f"{(time.perf_counter() - start) / 60:.0f} minutes, {peak:.0f} MB in each of two processes\n")


if __name__ == "__main__":
    run_parts(__doc__, supervised, transfer)
