"""Trains a linear chain, and holds one to the labels that are known."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints
from lingstruct.corpus import Labels
from lingstruct.errors import InputError, InputWarning
from lingstruct.features.inputs import Inputs
from lingstruct.features.network import Network
from lingstruct.features.templates import layers_read
from lingstruct.learn.optimizer import Optimizer
from lingstruct.learn.supervision import Supervision
from lingstruct.learn.training import Trainer, Training, need_labels
from lingstruct.models.linear_chain import LinearChain
from lingstruct.models.settings import chosen_lexicons, chosen_templates

MANY_LABELS = 500  # more than a tag set with full morphology usually has
MAX_WEIGHTS = 2**30  # 4 GB, and twice that again while training


def blank_chain(model: Any, inputs: Inputs, order: int, edge_templates: Sequence[str]) -> LinearChain:
    """An untrained chain with the features that a model's settings ask for."""
    lexicons = chosen_lexicons(model.lexicons, model.clusters)
    templates = chosen_templates(model.templates, model.TEMPLATES, model.CLUSTER_TEMPLATES, lexicons)
    if not model.hidden:
        return LinearChain.blank(inputs, order, templates, edge_templates, lexicons, _vector_layers(model))
    network = Network.blank(inputs.corpus, _vector_layers(model), model.hidden)
    return replace(LinearChain.blank(inputs, order, templates, edge_templates, lexicons), network=network)


def layers_of_settings(model: Any) -> tuple[str, ...]:
    """The layers that such a chain will read."""
    templates = [*(model.templates or ()), *(model.edge_templates or ())]
    return (*layers_read(templates, ["cluster", *(model.lexicons or ())]), *_vector_layers(model))


def _vector_layers(model: Any) -> Sequence[str]:
    if model.hidden and not model.vectors:
        return ["vectors"]
    return [model.vectors] if isinstance(model.vectors, str) else list(model.vectors or ())


def train_chain(
    chain: LinearChain,
    trainer: Trainer,
    inputs: Inputs,
    supervision: Supervision,
    *,
    search_space: Bools | None = None,
    sample_weight: Sequence[float] | None = None,
    dev: tuple[object, Callable[[LinearChain], float]] | None = None,
    one_pass: bool = False,
    optimizer: Optimizer | None = None,
) -> tuple[LinearChain, Training]:
    """The chain trained further, with the supervision's labels and the inputs' features.

    Args:
        search_space: (words, labels) that each word can get, if not all. It is widened to reach what is observed.
        dev: held-out data, and the function that scores a chain on it.
        one_pass: whether to make one pass only, with the `optimizer` of the last such pass.
    """
    if not chain.weights:
        need_labels(supervision.observed, "labels")
    attributes, sources, features, weights = chain.attributes(inputs), {}, {}, dict(chain.weights)
    for table, source in chain.sources.items():
        # L-BFGS copes with any scale, and its penalty should mean what it does in CRFsuite.
        sources[table], features[table] = source.extended(inputs, attributes, rescale=trainer.optimizer != "lbfgs")
        if table in weights and (growth := _growth(source.scales, sources[table].scales, source.n_rows)) is not None:
            weights[table], optimizer = weights[table] * growth[:, None], None
    chain = replace(chain, sources=sources, labels=supervision.labels)
    check_size(chain)
    if chain.network and not chain.weights:
        weights = chain.network.first_weights(len(chain.labels), trainer.seed)
    if search_space is not None:
        search_space = search_space | within(search_space, supervision.observation.possible())
    scorer = chain.scorer(inputs, search_space, features)
    objective = trainer.objective(scorer, supervision.observation, supervision.observed, sample_weight)
    if one_pass:
        training = trainer.one_pass(objective, chain.shapes(), weights, optimizer)
    else:
        dev_score = None if dev is None else lambda weights: dev[1](replace(chain, weights=weights))
        data = features, chain.network and inputs.corpus, supervision, search_space, sample_weight, dev and dev[0]
        training = trainer.train(objective, chain.shapes(), weights, dev_score, data)
    return replace(chain, weights=training.weights), training


def _growth(before: Floats | None, after: Floats | None, n_rows: int) -> Floats | None:
    """By how much the scales of the earlier features have grown, if any has."""
    if after is None:
        return None
    growth = after[:n_rows] if before is None else after[:n_rows] / before
    return None if (growth == 1).all() else growth


def check_labels(chain: LinearChain, inputs: Inputs, labels: list[str]) -> None:
    """Refuses a wrong column's labels before they make a table of all words by all labels."""
    if len(labels) <= MANY_LABELS:
        return
    attributes = chain.attributes(inputs)
    sources = {table: source.extended(inputs, attributes, rescale=False)[0] for table, source in chain.sources.items()}
    if _n_weights(grown := replace(chain, sources=sources, labels=labels)) > MAX_WEIGHTS:
        check_size(grown)


def _n_weights(chain: LinearChain) -> float:
    return sum(float(np.prod(shape, dtype=float)) for shape in chain.shapes().values())


def check_size(chain: LinearChain) -> None:
    labels = chain.labels
    if len(labels) > MANY_LABELS:
        some = ", ".join(labels[:: len(labels) // 3][:3])
        message = f"there are {len(labels):,} different labels, such as {some}; is this the right column?"
        warnings.warn(message, InputWarning, stacklevel=5)
    if (size := _n_weights(chain)) > MAX_WEIGHTS:
        raise InputError(
            f"{len(labels):,} labels would need {size:,.0f} weights, but the limit is "
            f"{MAX_WEIGHTS:,}; check the label column, or use fewer templates or a lower order"
        )


def within(search_space: Bools | None, given: Bools) -> Bools:
    """(words, labels): the given labels that are in the search space, or all those given if none is."""
    if search_space is None:
        return given
    both = given & search_space
    return np.where(both.any(axis=1, keepdims=True), both, given)


def held_to(known: Labels | None, labels: Sequence[str], search_space: Bools | None = None) -> Bools | None:
    """The search space, narrowed to the known labels."""
    if known is None:
        return search_space
    given = known.mask(labels)
    given[~given.any(axis=1)] = True  # a label that the model lacks says nothing about its neighbours
    return within(search_space, given)


def with_known(chosen: Ints, labels: list[str], known: Labels | None) -> tuple[Ints, list[str]]:
    """Indices into labels, where a single known label stands even if the model lacks it."""
    if known is None:
        return chosen, labels
    names = list(dict.fromkeys(labels + known.names()))
    given = known.indices(names)
    return np.where(given < 0, chosen, given), names
