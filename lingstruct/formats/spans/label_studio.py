"""The tasks that Label Studio exports and imports."""

from typing import Any

# Our prediction counts for more than as many annotations as it names here. Label Studio does not keep the key, so a
# prediction that has been through it is only a suggestion.
_SUPERSEDES = "supersedes_annotations"
_MODEL = "lingstruct"


def is_task(record: dict[str, Any]) -> bool:
    return isinstance(record.get("data"), dict)


def text_of(data: dict[str, Any]) -> str | None:
    texts = [data["text"]] if "text" in data else data.values()
    strings = [text for text in texts if isinstance(text, str)]
    return strings[0] if len(strings) == 1 else None


def spans_of(task: dict[str, Any]) -> list[Any] | None:
    """Those of the ground truth, or else of the last annotation; None if nobody has marked the text."""
    annotations = _listed(task, "annotations") or _listed(task, "completions")
    ours = [it for it in _listed(task, "predictions") if it.get(_SUPERSEDES) == len(annotations)]
    made = [it for it in annotations if not it.get("was_cancelled") and isinstance(it.get("result"), list)]
    chosen = ours or [it for it in made if it.get("ground_truth")] or made
    if not chosen:
        return None
    return [item.get("value") for item in _listed(chosen[-1], "result") if item.get("type") == "labels"]


def with_prediction(
    task: dict[str, Any], entities: list[tuple[int, int, str]], texts: list[str], control: str = "label"
) -> dict[str, Any]:
    """The annotations stay. The names in the labelling interface are those that the task uses, or the template's."""
    annotations = _listed(task, "annotations") or _listed(task, "completions")
    predictions = _listed(task, "predictions")  # an export may have just their ids, which cannot be imported
    items = (item for it in annotations + predictions for item in _listed(it, "result"))
    example = next((item for item in items if item.get("type") == "labels"), {})
    names = {"from_name": example.get("from_name", control), "to_name": example.get("to_name", "text")}
    result = [
        {
            "id": f"{_MODEL}-{number}",
            **names,
            "type": "labels",
            "value": {"start": start, "end": end, "text": text, "labels": [label]},
        }
        for number, ((start, end, label), text) in enumerate(zip(entities, texts, strict=True), 1)
    ]
    ours = {"model_version": _MODEL, _SUPERSEDES: len(annotations), "result": result}
    data = task["data"] if is_task(task) else {"text": task.get("text", task.get("data"))}
    return {**task, "data": data, "predictions": [*(it for it in predictions if _SUPERSEDES not in it), ours]}


def _listed(holder: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = holder.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
