"""Builds the built-in model `universal`."""

from pathlib import Path

from lingstruct.atomic import PathLike
from lingstruct.corpus import read
from lingstruct.transfer.universal import UniversalParser

# Universal Dependencies treebanks, all under CC BY-SA 4.0, and the people who made them.
_CREDITS = {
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
LANGUAGES = tuple(_CREDITS)


def build_universal(data: PathLike, output: PathLike, n_threads: int | None = None) -> None:
    """Trains on `data`/ud/LANGUAGE/train.conllu.gz and saves the model."""
    treebanks = {language: read(Path(data, "ud", language, "train.conllu.gz")) for language in LANGUAGES}
    notes = {"licence": "CC BY-SA 4.0", "credit": _CREDITS}
    UniversalParser(notes=notes, n_threads=n_threads).fit(treebanks).save(output, quantize=True)
