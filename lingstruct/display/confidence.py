"""How probable a model finds each tag, head and entity tag that it has predicted."""

from typing import Any

import numpy as np

from lingstruct.arrays import Floats
from lingstruct.corpus import Corpus
from lingstruct.corpus.arcs import arc_places
from lingstruct.models.parsing.parser import MAX_WORDS
from lingstruct.pipeline import Pipeline
from lingstruct.structures import Tree

_LABEL_COLUMNS = {"tagger": "upos", "hmm tagger": "upos", "entity recognizer": "entities"}
_TREES_IN_THE_BEAM = 8


def confidences(model: Any, corpus: Corpus) -> dict[str, Floats]:
    """For each column that has any, a probability for each word; NaN in a sentence that was parsed in pieces."""
    found: dict[str, Floats] = {}
    stages: list[Any] = [*model.values()] if isinstance(model, Pipeline) else [model]
    for stage in stages:
        if column := _LABEL_COLUMNS.get(stage.kind):
            words = (word for sentence in stage.predict_marginals(corpus) for word in sentence)
            labels = getattr(corpus, column).strings().tolist()
            found[column] = np.array([word.get(label, np.nan) for word, label in zip(words, labels, strict=True)])
        elif hasattr(stage, "predict_top_k") or hasattr(stage, "arc_scores"):
            found["heads"] = np.full(corpus.n_words, np.nan)
            whole = corpus.lengths <= MAX_WORDS
            found["heads"][np.repeat(whole, corpus.lengths)] = _of_heads(stage, corpus.select(np.flatnonzero(whole)))
    return found


def _of_heads(parser: Any, corpus: Corpus) -> Floats:
    if hasattr(parser, "arc_scores"):
        trees = Tree(parser.arc_scores(corpus), corpus.lengths, projective=getattr(parser, "projective", True))
        return trees.marginals()[arc_places(corpus, np.arange(corpus.n_words), corpus.heads)]
    beams = zip(parser.predict_top_k(corpus, _TREES_IN_THE_BEAM), corpus.split(corpus.heads.tolist()), strict=True)
    agreeing = (np.sum([chance * np.equal(tree, heads) for tree, chance in beam], axis=0) for beam, heads in beams)
    return np.concatenate([np.zeros(0), *agreeing])
