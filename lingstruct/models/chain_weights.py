"""The weights of a linear chain by name: all of them, or those behind one label."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from lingstruct.arrays import Bools, Floats
from lingstruct.corpus import Corpus
from lingstruct.features.inputs import Inputs, Sentences
from lingstruct.learn.lattice import NO_DROPOUT
from lingstruct.models.linear_chain import EDGES, LinearChain


def transition_weights(chain: LinearChain) -> dict[tuple[str, ...], float]:
    """The weight of each pair of labels, or in order 2 of each triple, that can occur."""
    if not chain.order:
        return {}
    table = chain.weights["transitions"] + chain.bans.get("transitions", 0)
    weights = zip(product(chain.labels, repeat=chain.order + 1), table.ravel().tolist(), strict=True)
    return {labels: weight for labels, weight in weights if weight > -np.inf}


def state_weights(chain: LinearChain, sentences: Sentences | None = None) -> dict[tuple[str, str], float]:
    """The weight of each (feature, label) that is not zero, for the features whose names are kept or occur here."""
    names = {table: dict(enumerate(source.row_names())) for table, source in chain.sources.items() if table != EDGES}
    for sentence in _one_by_one(sentences):
        attributes = chain.attributes(sentence)
        for table, word in product(names, range(sentence.corpus.n_words)):
            names[table] |= {row: name for name, row, _ in chain.sources[table].named(sentence, attributes, word)}
    weights = {}
    for table, rows in names.items():
        unscaled = _unscaled(chain, table)
        for row, name in rows.items():
            pairs = zip(chain.labels, unscaled[row].tolist(), strict=True)
            weights.update({(name, label): weight for label, weight in pairs if weight and name})
    return weights


def explain(
    chain: LinearChain, sentence: Inputs, allowed: Bools | None, position: int, label: str | None
) -> list[tuple[str, float]]:
    """The features that score a label at one word of the best labelling, the weightiest first."""
    if not 0 <= position < sentence.corpus.n_words:
        raise IndexError(f"position {position} is outside a sentence of {sentence.corpus.n_words} words")
    if label is not None and label not in chain.labels:
        raise ValueError(f"{label!r} is not one of the model's labels")
    path = chain.best(sentence, allowed, 1).tolist()
    if label is not None:
        path[position] = chain.labels.index(label)
    reasons = []
    for table in chain.sources:
        if table != EDGES:
            reasons += _fired(chain, sentence, table, position, [path[position]])
    if chain.network:
        term = chain.network.word_term(sentence.corpus, sentence.anchors)
        scores, _ = term.score(np.zeros(1, np.int64), chain.weights, 1.0, NO_DROPOUT)
        reasons.append(("<network>", float(scores[position, path[position]])))
    for word in position, position + 1:
        if EDGES in chain.sources and 0 < word < len(path):
            edge = path[word - 1 : word + 1]
            fired = _fired(chain, sentence, EDGES, word, edge)
            reasons += [(f"{_arrows(chain, edge)} with {name}", weight) for name, weight in fired]
    if chain.order:
        for first in range(max(position - chain.order, 0), min(position + 1, len(path) - chain.order)):
            run = path[first : first + chain.order + 1]
            reasons.append((_arrows(chain, run), float(chain.weights["transitions"][tuple(run)])))
        for table, end in ("start", 0), ("end", len(path) - 1):
            if position == end:
                reasons.append((f"<{table}>", float(chain.weights[table][path[position]])))
    return sorted((reason for reason in reasons if reason[1]), key=lambda reason: -abs(reason[1]))


def _fired(chain: LinearChain, sentence: Inputs, table: str, word: int, labels: list[int]) -> list[tuple[str, float]]:
    features = chain.sources[table].named(sentence, chain.attributes(sentence), word)
    weights = _unscaled(chain, table)
    return [(name, value * float(weights[row, *labels])) for name, row, value in features]


def _unscaled(chain: LinearChain, table: str) -> Floats:
    """The weights of the features as they were given."""
    scales = chain.sources[table].scales
    return chain.weights[table] if scales is None else chain.weights[table] / scales[:, None]


def _arrows(chain: LinearChain, labels: Sequence[int]) -> str:
    return " -> ".join(chain.labels[label] for label in labels)


def _one_by_one(sentences: Sentences | None) -> Iterator[Inputs]:
    if isinstance(sentences, Corpus):
        return (Inputs(sentences.select(np.array([number]))) for number in range(len(sentences)))
    return (Inputs.of([sentence]) for sentence in ([] if sentences is None else sentences))
