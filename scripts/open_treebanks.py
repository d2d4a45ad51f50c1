"""The treebanks that built-in models may be trained on."""

import os
from pathlib import Path

import lingstruct as ls

DATA = Path(os.environ["LINGSTRUCT_DATA"])
LICENCE = "CC BY-SA 4.0"

# Universal Dependencies treebanks, all under CC BY-SA 4.0, and the people who made them.
TREEBANKS = {
    "af": "UD Afrikaans-AfriBooms (Dirix, Augustinus, van Niekerk)",
    "cs": "UD Czech-CLTT (Hladká, Zeman, Popel)",
    "cy": "UD Welsh-CCG (Heinecke, Tyers)",
    "da": "UD Danish-DDT (Johannsen, Martínez Alonso, Plank)",
    "de": "UD German-GSD (Petrov, Seeker, McDonald et al.)",
    "en": "UD English-EWT (Silveira, Dozat, Manning et al.)",
    "es": "UD Spanish-GSD (Ballesteros, Martínez Alonso, McDonald et al.)",
    "fa": "UD Persian-Seraji (Seraji, Ginter, Nivre et al.)",
    "fo": "UD Faroese-FarPaHC (Arnardóttir, Hafsteinsson, Sigurðsson et al.)",
    "fr": "UD French-GSD (de Marneffe, Guillaume, McDonald et al.)",
    "hy": "UD Armenian-ArmTDP (Yavrumyan)",
    "is": "UD Icelandic-Modern (Rúnarsson, Arnardóttir, Hafsteinsson et al.)",
    "ja": "UD Japanese-GSD (Omura, Miyao, Kanayama et al.)",
    "ka": "UD Georgian-GLC (Lobzhanidze)",
    "kk": "UD Kazakh-KTB (Makazhanov, Washington, Tyers)",
    "ko": "UD Korean-Kaist (Choi, Han, Hwang et al.)",
    "lt": "UD Lithuanian-ALKSNIS (Utka, Rimkutė, Bielinskienė et al.)",
    "mr": "UD Marathi-UFAL (Ravishankar)",
    "mt": "UD Maltese-MUDT (Čéplö, Zeman)",
    "myv": "UD Erzya-JR (Rueter, Tyers, Klementieva et al.)",
    "nl": "UD Dutch-LassySmall (Bouma, van Noord)",
    "pcm": "UD Naija-NSC (Caron, Strickland, Courtin et al.)",
    "pt": "UD Portuguese-Bosque (Rademaker, Freitas, de Souza et al.)",
    "ro": "UD Romanian-RRT (Barbu Mititelu, Irimia, Perez et al.)",
    "ru": "UD Russian-Taiga (Lyashevskaya, Rudina, Zhuravleva)",
    "sl": "UD Slovenian-SSJ (Dobrovoljc, Erjavec, Krek)",
    "th": "UD Thai-TUD (Sriwirote, Leong, Polpanumas et al.)",
    "ug": "UD Uyghur-UDT (Eli, Zeman, Tyers)",
    "zh": "UD Chinese-GSD (Shen, McDonald, Zeman et al.)",
}
_FOLDERS = {"fr": "fr_gsd"}  # the other French treebank has another licence


def treebank(language):
    """Its record names the language, so that a benchmark can refuse to score on it."""
    corpus = ls.read(DATA / "ud" / _FOLDERS.get(language, language) / "train.conllu.gz")
    return corpus.replace(origins=tuple({"language": language, **origin} for origin in corpus.origins))
