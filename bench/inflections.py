"""Lemmas and features from a UniMorph table and NTREX, with no annotation of the language, on gold words.

The part `development` is for choosing settings: open languages, scored on their training files.
"""

import warnings
from collections import Counter, defaultdict

from bootstrap import OPEN_OF_THE_EIGHT
from common import bitext_files, data_folder, mean_row, print_table, run_parts, treebank, words_of
from sources import built_in_without, refuse_seen

import lingstruct as ls
from lingstruct.evaluate import score


def baselines(table, words):
    """The word as it is; in lower case unless it is tagged as a name; and the same where the table lacks it."""
    listed = defaultdict(Counter)
    for lemma, form, _ in table.inflections:
        listed[form.lower()][lemma] += 1
    forms = words.forms.tolist()
    lowered = [
        it if tag == "PROPN" else it.lower() for it, tag in zip(forms, words.upos.strings().tolist(), strict=True)
    ]
    return forms, lowered, [listed[it.lower()].most_common(1)[0][0] if it.lower() in listed else it for it in lowered]


def row(language, split, sources):
    with warnings.catch_warnings(action="ignore", category=ls.InputWarning):
        table = ls.TagDictionary.read(data_folder() / "unimorph" / f"{language}.tsv.gz")
    bitext = bitext_files(language, "ntrex")
    model = ls.bootstrap(bitext, dictionary=table, source=sources, language=language, n_threads=1)
    refuse_seen(model, language)
    gold = treebank(language, split)
    found = model.annotate(words_of(gold))
    lemmas = [score(gold, found.replace(lemmas=it))["lemmas"].f1 for it in baselines(table, found)]
    scores = score(gold, found)
    values = scores["feature_values"]
    return [language, *lemmas, scores["lemmas"].f1, scores["ufeats"].f1, values.precision, values.recall, values.f1]


def table_of(languages, split, left_out):
    # The entities of `en` were taught by a model that has seen Danish ones.
    english = ls.Pipeline({name: stage for name, stage in ls.load("en").items() if name != "entities"}, language="en")
    _, evidence = built_in_without(left_out)
    rows = [row(language, split, [english, evidence]) for language in languages]
    header = ["", "Lemmas: copy", "Lower case", "Look-up", "lingstruct", "UFeats", "Feature values: P", "R", "F1"]
    print_table(header, [*rows, mean_row("Mean", rows)])


def report():
    table_of(["bg", "da", "nl", "sv"], "test", OPEN_OF_THE_EIGHT)


def development():
    table_of(["cy", "kk", "sl"], "train", ["cy", "kk", "sl"])


if __name__ == "__main__":
    run_parts(__doc__, report, development)
