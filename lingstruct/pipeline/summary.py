"""What a model file holds, for people to read."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lingstruct.pipeline.loading import model_path
from lingstruct.runtime.atomic import PathLike
from lingstruct.runtime.storage import Stored, read_model


def summarize(model: PathLike) -> dict[str, Any]:
    stored = read_model(model_path(model))
    return _summarize(stored) | {"trained_on": stored.facts.get("trained_on", [])}


def describe(summary: dict[str, Any], indent: str = "") -> Iterator[str]:
    """The lines of a summary, nested by indentation."""
    for name, value in summary.items():
        title = f"{indent}{name.replace('_', ' ')}:"
        if isinstance(value, dict) and name != "settings":
            yield title
            yield from describe(value, indent + "  ")
        elif name == "trained_on":
            yield title
            yield from (f"{indent}  {_in_one_line(record)}" for record in value)
        else:
            yield f"{title} {_in_one_line(value)}"


def _in_one_line(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {item!s:.{12 if name == 'sha256' else 200}}" for name, item in value.items())
    return " ".join(map(str, value)) if isinstance(value, list) else str(value)


def _summarize(stored: Stored) -> dict[str, Any]:
    facts = stored.facts
    summary = {
        "kind": stored.kind,
        "language": facts.get("language"),
        "labels": facts.get("labels"),
        "weights": sum(int(np.count_nonzero(table)) for table in stored.weights.values()),
        "lexicons": list(facts.get("lexicons", [])),
        "settings": {name: value for name, value in facts.get("settings", {}).items() if value is not None},
        **{name: _summarize(part) for name, part in stored.parts.items()},
        "learnt": facts.get("learnt"),
        "rules": facts.get("rules"),
        "contractions": facts.get("contractions"),
        "assumed": facts.get("assumed"),
        "notes": {name: value for name, value in (facts.get("notes") or {}).items() if name != "projected_tags"},
    }
    return {name: value for name, value in summary.items() if value}
