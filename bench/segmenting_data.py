"""Raw text of the treebanks, and its official scores."""

import gzip
import io
import re
import tempfile
from functools import cache
from pathlib import Path

from common import data_folder
from udtools.udeval import evaluate, load_conllu

import lingstruct as ls

_TEXT_OR_BREAK = re.compile(r"^# (?:text = (.*)|newpar|newdoc)", re.MULTILINE)


@cache
def conllu(language: str, split: str) -> str:
    return gzip.decompress((data_folder() / "ud" / language / f"{split}.conllu.gz").read_bytes()).decode()


def raw_text(language: str, split: str) -> str:
    """The `# text` lines joined by spaces, with a blank line at each new paragraph or document."""
    parts = _TEXT_OR_BREAK.findall(conllu(language, split))
    return re.sub(r" ?\n\n[\n ]*", "\n\n", "".join(f"{part} " if part else "\n\n" for part in parts)).strip()


def official(language: str, split: str, corpus: ls.Corpus) -> list[float]:
    """F1 of sentences, tokens and words."""
    first = corpus.offsets[corpus.sentence_of_word] == range(corpus.n_words)
    flat = corpus.replace(heads=(~first).astype("int32"), deprels=["root" if it else "dep" for it in first])
    with tempfile.TemporaryDirectory() as folder:
        ls.write(flat, Path(folder, "found.conllu"))
        found = evaluate(_gold(language, split), _loaded(Path(folder, "found.conllu").read_text("utf-8")))
    return [100 * found[name].f1 for name in ("Sentences", "Tokens", "Words")]


@cache
def _gold(language: str, split: str) -> object:
    return _loaded(conllu(language, split))


def _loaded(text: str) -> object:
    return load_conllu(io.StringIO(text), "", {})
