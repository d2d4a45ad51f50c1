"""Trains a pipeline's stages in order, each on layers as faulty as those that it will meet."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np

from lingstruct.arrays import Bools, Ints, any_per_piece
from lingstruct.corpus import Corpus
from lingstruct.corpus.layers import LAYERS
from lingstruct.errors import InputError
from lingstruct.models.model import Model
from lingstruct.runtime import progress

_FOLDS = 5


def fit_stages(
    stages: Mapping[str, Any], corpora: Sequence[Corpus], dev: Corpus | None, frozen: Collection[str]
) -> None:
    corpus = Corpus.concatenate(corpora)
    treebanks = [part for part in corpora if part.source and part.source.format == "conllu"]
    learners = _learners(stages, corpus, frozen, bool(treebanks))
    # The corpora as the next stage will meet them.
    met, met_dev = _inputs(stages, corpus), dev and _inputs(stages, dev)
    needed, available = _needed(stages, learners, corpus), set(filter(met.has, met.layers))
    for name, stage in stages.items():
        if name in learners and not stage.writes:  # a segmenter, which needs the text that the words were cut from
            stage.fit(Corpus.concatenate(treebanks), dev=dev)
        elif name in learners:
            untrained, examples = copy(stage), _examples(met, corpus, stage, available)
            held_out = _examples(met_dev, dev, stage, available) if dev and met_dev and _teaches(dev, stage) else None
            stage.fit(examples, dev=held_out)
        available.update(stage.writes)
        if name in needed:
            predicted = jackknifed(name, untrained, stage, examples, met) if name in learners else stage.annotate(met)
            met = met.replace(**{layer: predicted.layer(layer) for layer in stage.writes})
            met_dev = met_dev and stage.annotate(met_dev)


def jackknifed(name: str, untrained: Any, trained: Model, corpus: Corpus, met: Corpus) -> Corpus:
    """Each fifth of `met` as annotated by a copy of the stage that was trained on the rest of the corpus."""
    labelled = any_per_piece(_known(corpus, trained), corpus.offsets)
    if np.count_nonzero(labelled) < 2:
        return trained.annotate(met)

    def trained_without(fold: Ints) -> Any:
        try:
            return copy(untrained).fit(corpus.select(np.setdiff1d(np.arange(len(corpus)), fold)))
        except InputError:  # all that there is to learn from lies in this fold
            return trained

    folds, pieces = _folds(labelled), []
    with progress.task(f"Cross-validating the {name} stage", len(folds)) as advance:
        for fold in folds:
            pieces.append(trained_without(fold).annotate(met.select(fold)).replace(source=None))
            advance(1)
    return Corpus.concatenate(pieces)


def _folds(labelled: Bools) -> list[Ints]:
    """Runs of sentences, not a random choice: a document's own words would make it too easy."""
    shares = np.array_split(np.flatnonzero(labelled), min(_FOLDS, int(labelled.sum())))
    return np.split(np.arange(len(labelled)), [share[0] for share in shares[1:]])


def _learners(stages: Mapping[str, Model], corpus: Corpus, frozen: Collection[str], has_text: bool) -> set[str]:
    """The stages to train. One that can neither learn nor run is refused before any work."""
    learners = set()
    for name, stage in stages.items():
        is_trained = stage.__sklearn_is_fitted__()
        if name in frozen or not hasattr(stage, "fit"):
            stage.check_fitted()
        elif _teaches(corpus, stage) or (has_text and not stage.writes) or (not is_trained and not stage.needs_labels):
            learners.add(name)
        elif not is_trained:
            raise InputError(f"the training data has no {' or '.join(stage.writes)} for the {name} stage to learn from")
    if not learners:
        raise InputError("the training data has no annotation that a stage could learn from")
    return learners


def _teaches(corpus: Corpus, stage: Model) -> bool:
    return any(map(corpus.has, stage.writes))


def _known(corpus: Corpus, stage: Model) -> Bools:
    known: Bools = np.any([corpus.known(layer) for layer in stage.writes], axis=0)
    return known


def _inputs(stages: Mapping[str, Model], corpus: Corpus) -> Corpus:
    """The corpus without the annotation that new text will lack: all but what the first stage reads."""
    given = next((stage.reads for stage in stages.values() if stage.writes), ())
    hidden = [name for name in corpus.layers if name in LAYERS and LAYERS[name].field and name not in given]
    return corpus.replace(**dict.fromkeys(hidden))


def _needed(stages: Mapping[str, Model], learners: Collection[str], corpus: Corpus) -> set[str]:
    """The stages whose predictions a later stage learns from, or needs for predictions of its own."""
    needed, wanted = set(), set[str]()
    for name, stage in reversed(list(stages.items())):
        if wanted.intersection(stage.writes):
            needed.add(name)
            wanted.update(stage.reads)
        elif name in learners:
            wanted.update(layer for layer in stage.reads if not (stage.learns_from_gold and corpus.has(layer)))
    return needed


def _examples(met: Corpus, gold: Corpus, stage: Model, available: Collection[str]) -> Corpus:
    """What a stage is trained on: the right answers, and of the layers that it reads, those that are `available`."""
    layers = [*stage.writes]
    if stage.learns_from_gold:
        layers += [it for it in filter(gold.has, gold.layers) if it in available or it not in stage.reads]
    return met.replace(**{layer: gold.layer(layer) for layer in layers})
