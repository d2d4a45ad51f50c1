"""The settings that the linear models share: their documentation, and how they are resolved and saved."""

import re
from collections.abc import Collection, Mapping, Sequence
from textwrap import indent
from typing import Any, TypeVar

import numpy as np

from lingstruct.errors import InputError
from lingstruct.features.attributes import Lexicon, normalized_lexicon
from lingstruct.features.templates import checked
from lingstruct.models.model import Model
from lingstruct.resources.clusters import Clusters
from lingstruct.runtime.storage import Stored, check_strings
from lingstruct.runtime.tables import shapes_of

AnyModel = TypeVar("AnyModel", bound=type[Model])
Lexicons = dict[str, dict[str, str]]

_DOCUMENTATION = {
    "templates": "the features. By default the class's `TEMPLATES`, and `CLUSTER_TEMPLATES` if there are clusters.",
    "lexicons": "look-up tables from words to values, which templates read by name. Model files hold them.",
    "clusters": "word classes, which templates read as `cluster`.",
    "loss": '"log", "cost-log" (log with Hamming cost), "perceptron" or "hinge".',
    "latent": '"soft" sums over what the labels leave open, and "hard" takes the best of it. By default, soft\n'
    "    for the log losses and hard for the others.",
    "optimizer": '"adagrad", "sgd", "asgd" (averaged SGD) or "lbfgs".',
    "epochs": "passes over the data, or iterations of L-BFGS. None picks a number that suits the model.",
    "learning_rate": "the size of a step. None picks one that suits the model and the optimizer.",
    "l1": "the weight of |w|_1 beside the summed loss. Above zero, it makes many weights exactly zero.",
    "l2": "the weight of |w|_2^2 beside the summed loss. None is 0, or 0.1 for L-BFGS.",
    "batch_size": "sentences in a step.",
    "dropout": "the share of features left out of each step. L-BFGS uses none.",
    "patience": "with a dev set, how many tests in a row may bring no gain before training stops.",
    "warm_start": "whether `fit` goes on from the present weights, labels and features.",
    "seed": "one seed gives one model, whatever the number of threads.",
    "n_threads": "by default, the cores available.",
}
_MARK = "(shared settings)"


def with_shared_settings(model_class: AnyModel) -> AnyModel:
    """Puts the shared settings that a class's docstring does not describe in place of its `(shared settings)`."""
    before, mark, after = (model_class.__doc__ or "").partition(_MARK)
    if mark:  # `python -OO` drops docstrings
        margin = before[len(before.rstrip(" ")) :]
        described = ", ".join(re.findall(rf"^{margin}([\w, ]+):", before, re.MULTILINE)).split(", ")
        lines = [f"{name}: {text}" for name, text in _DOCUMENTATION.items() if name not in described]
        model_class.__doc__ = before + indent("\n".join(lines), margin).lstrip() + after
    return model_class


def chosen_lexicons(lexicons: Mapping[str, Lexicon] | None, clusters: Clusters | None) -> Lexicons:
    chosen = {name: normalized_lexicon(lexicon) for name, lexicon in (lexicons or {}).items()}
    if clusters is not None:
        chosen["cluster"] = normalized_lexicon(clusters.classes)
    return chosen


def with_other_clusters(lexicons: Lexicons, clusters: Clusters, kind: str) -> Lexicons:
    if "cluster" not in lexicons:
        raise InputError(f"this {kind} was trained without clusters; train it with the source language's")
    return lexicons | chosen_lexicons(None, clusters)


def chosen_templates(
    given: Sequence[str] | None, defaults: Sequence[str], for_clusters: Sequence[str], lexicons: Collection[str]
) -> list[str]:
    if given is None:
        given = [*defaults, *for_clusters] if "cluster" in lexicons else defaults
    if not (templates := checked(given)):
        raise ValueError("a model needs at least one template")
    return templates


def stored_settings(model: Model, *left_out: str) -> dict[str, Any]:
    """The settings as JSON holds them. Look-up tables are part of the fitted state, and threads of the machine."""
    skipped = {"n_threads", "lexicons", "clusters", *left_out}
    return {name: _plain(value) for name, value in model.get_params(deep=False).items() if name not in skipped}


def stored_lexicons(stored: Stored) -> Lexicons:
    lexicons: Lexicons = stored.facts["lexicons"]
    check_strings(*({*lexicon.values()} for lexicon in lexicons.values()))
    return lexicons


def check_shapes(stored: Stored, shapes: Mapping[str, tuple[int, ...]]) -> None:
    """The kernels trust the shapes of the weights."""
    if shapes_of(stored.weights) != shapes:
        raise ValueError("its weights do not fit its features and labels")


def _plain(setting: Any) -> Any:
    if isinstance(setting, np.generic | np.ndarray):
        return setting.tolist()
    return list(setting) if isinstance(setting, tuple) else setting
