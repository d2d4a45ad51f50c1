"""Source models that leave languages out, and the check that a benchmark scores only such models."""

import os
import sys
import tempfile
from pathlib import Path

import lingstruct as ls
from lingstruct.models.model import Model

SCRATCH = tempfile.TemporaryDirectory()


def refuse_seen(model: Model | Path | str, language: str) -> None:
    """Ends the benchmark if a treebank of this language is behind the model, or behind one that taught it."""
    loaded = model if isinstance(model, Model) else ls.load(model)
    if any(record.get("language") == language for record in loaded.trained_on_):
        sys.exit(f"Refusing to score on {language}: a treebank of that language is behind the model.")


def models_folder() -> Path:
    """MODELS names a folder in which to keep the models, and from which to take those that are there."""
    return Path(os.environ.get("MODELS", SCRATCH.name))


def built_in_without(languages: list[str]) -> list[Path]:
    """The files of models like the built-in `universal` and `evidence`, from all their treebanks but these."""
    paths = [
        models_folder() / f"{name}-without-{'-'.join(sorted(languages))}.lstr" for name in ("universal", "evidence")
    ]
    if not all(path.exists() for path in paths):
        sys.path.append(str(Path(__file__).parents[1] / "scripts"))
        from build_evidence import evidence
        from build_universal import universal

        model = evidence(without=languages)
        universal(model, without=languages).save(paths[0], quantize=True)
        model.save(paths[1], quantize=True)
    return paths
