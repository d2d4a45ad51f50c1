"""Rebuilds the built-in models, from openly licensed data only.

LINGSTRUCT_DATA=... python scripts/build_models.py [en] [universal]
"""

import os
import sys
from pathlib import Path

import lingstruct as ls

DATA = Path(os.environ["LINGSTRUCT_DATA"])
FOLDER = Path(__file__).parents[1] / "lingstruct" / "pipeline" / "pretrained"
LICENCE = "CC BY-SA 4.0"

# Universal Dependencies treebanks, all under CC BY-SA 4.0, and the people who made them.
TREEBANKS = {
    "cs": "UD Czech-CLTT (Hladká, Zeman, Popel)",
    "da": "UD Danish-DDT (Johannsen, Martínez Alonso, Plank)",
    "de": "UD German-GSD (Petrov, Seeker, McDonald et al.)",
    "en": "UD English-EWT (Silveira, Dozat, Manning et al.)",
    "es": "UD Spanish-GSD (Ballesteros, Martínez Alonso, McDonald et al.)",
    "ja": "UD Japanese-GSD (Omura, Miyao, Kanayama et al.)",
    "ko": "UD Korean-Kaist (Choi, Han, Hwang et al.)",
    "nl": "UD Dutch-LassySmall (Bouma, van Noord)",
    "pt": "UD Portuguese-Bosque (Rademaker, Freitas, de Souza et al.)",
    "ru": "UD Russian-Taiga (Lyashevskaya, Rudina, Zhuravleva)",
    "sl": "UD Slovenian-SSJ (Dobrovoljc, Erjavec, Krek)",
    "zh": "UD Chinese-GSD (Shen, McDonald, Zeman et al.)",
}


def treebank(language):
    """Its record names the language, so that a benchmark can refuse to score on it."""
    corpus = ls.read(DATA / "ud" / language / "train.conllu.gz")
    return corpus.replace(origins=tuple({"language": language, **origin} for origin in corpus.origins))


def english():
    clusters = ls.cluster(ls.read(DATA / "mono" / "en.txt.gz", format="lines", language="en"), min_count=4)
    syntax = ls.Pipeline(
        tagger=ls.Tagger(clusters=clusters, l1=0.02), parser=ls.ArcEagerParser(clusters=clusters, epochs=15, l1=0.01)
    )
    syntax.fit(treebank("en"))
    names = [ls.read(DATA / "ner" / path) for path in ("wikigold/wikigold.txt.gz", "uner/en_ewt/dev.iob2.gz")]
    entities = ls.EntityRecognizer(unmarked="other-types", clusters=clusters, epochs=15, l1=0.02).fit(names)
    credit = {
        "tagger and parser": TREEBANKS["en"],
        "entities": "WikiGold (Balasuriya, Ringland, Nothman et al.); Universal NER English-EWT (Mayhew et al.)",
        "word classes": "Leipzig Corpora Collection (Goldhahn, Eckart, Quasthoff)",
    }
    # The thresholds and the L1 penalties keep both models under 20 MB in all.
    return ls.Pipeline(
        tagger=syntax.tagger.prune(0.02),
        parser=syntax.parser.prune(0.02),
        entities=entities.prune(0.02),
        language="en",
        notes={"licence": LICENCE, "credit": credit},
    )


def universal():
    parser = ls.UniversalParser(notes={"licence": LICENCE, "credit": TREEBANKS})
    return parser.fit({language: treebank(language) for language in TREEBANKS})


if __name__ == "__main__":
    builders = {"en": english, "universal": universal}
    with ls.show_progress():
        for name in sys.argv[1:] or builders:
            builders[name]().save(FOLDER / f"{name}.lstr", quantize=True)
