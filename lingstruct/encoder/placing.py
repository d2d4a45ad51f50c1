"""Settings that belong to a machine rather than to a model: where a transformer's files lie, and how it runs."""

from lingstruct.models.model import Model


def place_transformers(model: Model | None, name: str | None, device: str | None, precision: str | None) -> bool:
    """Gives each transformer within the model those settings that are not None. Returns whether it has any."""
    parts = [] if model is None else [model, *model.get_params().values()]
    found = [part for part in parts if isinstance(part, Model) and "precision" in part.get_params(deep=False)]
    given = {"name": name, "device": device, "precision": precision}
    for part in found:
        part.set_params(**{setting: value for setting, value in given.items() if value is not None})
    return bool(found)
