"""Source models that leave a language out, and the check that a benchmark scores only such models."""

import hashlib
import sys
import tempfile
from pathlib import Path

from common import data_folder, treebank

import lingstruct as ls
from lingstruct.models.model import Model


def refuse_seen(model: Model | Path | str, language: str) -> None:
    """Ends the benchmark if a treebank of this language is behind the model, or behind one that taught it."""
    loaded = model if isinstance(model, Model) else ls.load(model)
    if any(record.get("language") == language for record in loaded.trained_on_):
        sys.exit(f"Refusing to score on {language}: a treebank of that language is behind the model.")


def cache_folder() -> Path:
    """A folder for models, which is a new one whenever the code that trains them changes."""
    package, digest = Path(ls.__file__).parent, hashlib.sha256(str(data_folder()).encode())
    trainers = ["transfer/universal.py", "transfer/sharing.py", "transfer/word_order.py", "models/*parser.py"]
    for pattern in [*trainers, "models/relations.py", "features/*.py", "learn/*.py"]:
        for path in sorted(package.glob(pattern)):
            digest.update(path.read_bytes())
    folder = Path(tempfile.gettempdir()) / f"lingstruct-bench-{digest.hexdigest()[:12]}"
    folder.mkdir(exist_ok=True)
    return folder


def universal_without(language: str, n_threads: int | None = None) -> Path:
    """The file of a model like the built-in `universal`, from its treebanks but this language's."""
    others = [other for other in ls.load("universal").sources_ if other != language]
    path = cache_folder() / f"universal-{'-'.join(others)}.lstr"
    if not path.exists():
        parser = ls.UniversalParser(n_threads=n_threads).fit({other: treebank(other) for other in others})
        parser.save(path, quantize=True)
    refuse_seen(path, language)
    return path
