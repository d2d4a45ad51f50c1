"""The share of sentences that the UD validator accepts at level 3, with and without `valid_trees`, and their LAS.

Each model is bootstrapped from NTREX alone and parses gold words. MODELS names a folder of such models, as
LANGUAGE.lstr, to use instead. LANGUAGES="lt cy" runs only those.
"""

import os
import tempfile
from pathlib import Path

from common import bitext_files, lingstruct, mean_row, print_table, run_parts, treebank, words_of
from udtools.incident import Error
from udtools.validator import Validator

import lingstruct as ls
from lingstruct.evaluate import score

LANGUAGES = os.environ.get("LANGUAGES", "ar bg ca el eu hu it sv ta tr").split()
SCRATCH = tempfile.TemporaryDirectory()


def bootstrapped(language):
    path = Path(os.environ.get("MODELS", SCRATCH.name), f"{language}.lstr")
    if not path.exists():
        [pair] = bitext_files(language, "ntrex")
        lingstruct("bootstrap", "--bitext", *pair, "--language", language, "-o", path)
    return ls.load(path, n_threads=1)


def valid_share(parsed):
    ls.write(parsed, path := Path(SCRATCH.name, "parsed.conllu"))
    incidents = Validator(lang="ud", level=3, output=None).validate_files([str(path)]).error_tracker
    return 100 - 100 * len({it.sentid for it in incidents if isinstance(it, Error)}) / len(parsed)


def level_3():
    rows = []
    for language in LANGUAGES:
        model, gold, row = bootstrapped(language), treebank(language, "test"), [language]
        for valid_trees in False, True:
            parsed = model.set_params(parser__valid_trees=valid_trees).annotate(words_of(gold))
            row += [valid_share(parsed), score(gold, parsed)["las"].f1]
        rows.append(row)
    print_table(["Language", "Without: valid", "LAS", "With: valid", "LAS"], [*rows, mean_row("Mean", rows)])


if __name__ == "__main__":
    run_parts(__doc__, level_3)
