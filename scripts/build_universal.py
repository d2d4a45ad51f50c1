"""Rebuilds the built-in model `universal`, from openly licensed data only. Rebuild `evidence` first.

LINGSTRUCT_DATA=... python scripts/build_universal.py

The parser will mostly read bootstrapped tags, which have their own errors and conventions. So it learns from each
treebank twice: with the treebank's tags, and with those of a tagger that was bootstrapped from NTREX.
"""

from pathlib import Path

from build_evidence import LANGUAGES, NTREX, bootstrapped_tagger, sample
from open_treebanks import LICENCE, TREEBANKS, treebank

import lingstruct as ls

OUTPUT = Path(__file__).parents[1] / "lingstruct" / "pipeline" / "pretrained" / "universal.lstr"

WORDS = 30_000  # of each treebank


def examples(language, evidence):
    gold = treebank(language).replace(source=None)
    if language not in LANGUAGES:
        return gold
    gold = sample(gold, WORDS)
    retagged = bootstrapped_tagger(language, evidence).annotate(gold)
    return ls.Corpus.concatenate([gold, retagged]).replace(origins=gold.origins)


def universal(evidence, without=()):
    """A benchmark leaves out the languages on which it scores, from `evidence` too."""
    credit = {language: makers for language, makers in TREEBANKS.items() if language not in without}
    notes = {"licence": LICENCE, "credit": credit | {"translations": NTREX}}
    parser = ls.UniversalParser(max_words=2 * WORDS, epochs=2, notes=notes)
    return parser.fit({language: examples(language, evidence) for language in credit}).prune(0.02)


if __name__ == "__main__":
    universal(ls.load("evidence")).save(OUTPUT, quantize=True)
