"""Rebuilds the built-in model `universal`, from openly licensed data only.

LINGSTRUCT_DATA=... python scripts/build_universal.py
"""

from pathlib import Path

from treebanks import LICENCE, TREEBANKS, treebank

import lingstruct as ls

OUTPUT = Path(__file__).parents[1] / "lingstruct" / "pipeline" / "pretrained" / "universal.lstr"


def universal(without=()):
    """A benchmark leaves out the languages on which it scores."""
    credit = {language: makers for language, makers in TREEBANKS.items() if language not in without}
    parser = ls.UniversalParser(notes={"licence": LICENCE, "credit": credit})
    return parser.fit({language: treebank(language) for language in credit}).prune(0.02)


if __name__ == "__main__":
    with ls.show_progress():
        universal().save(OUTPUT, quantize=True)
