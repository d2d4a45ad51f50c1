"""How probable a model finds each label, head and entity that it has predicted."""

from typing import Any

import numpy as np

from lingstruct.arrays import Floats
from lingstruct.corpus import Column, Corpus
from lingstruct.corpus.arcs import arc_places
from lingstruct.corpus.spans import Spans
from lingstruct.documents.batch import WHOLE_ENTITIES
from lingstruct.models.model import Model
from lingstruct.models.parsing.parser import MAX_WORDS
from lingstruct.structures import Tree

_TREES_IN_THE_BEAM = 8


def confidence(model: Model, annotated: Corpus, layer: str) -> Floats:
    """For each word, or NaN: where the model gives no probabilities, and in a sentence that was parsed in pieces."""
    found: Floats = np.full(annotated.n_words, np.nan)
    written = "entities" if layer == WHOLE_ENTITIES else layer
    if written not in model.writes or layer == "deprels" or not annotated.n_words:
        return found
    stage: Any
    stage, corpus = model.stage_for(written, annotated)
    if layer == "heads":
        whole = annotated.lengths <= MAX_WORDS
        if whole.any() and (hasattr(stage, "arc_scores") or hasattr(stage, "predict_top_k")):
            found[np.repeat(whole, annotated.lengths)] = _of_heads(stage, corpus.select(np.flatnonzero(whole)))
    elif layer == WHOLE_ENTITIES:
        found = _of_entities(stage, corpus)
    elif hasattr(stage, "label_marginals"):
        found = _of_labels(stage, corpus, annotated.layer(layer).strings(), layer == "entities")
    return found.clip(max=1)


def _of_labels(stage: Any, corpus: Corpus, labels: Column[str], are_entities: bool) -> Floats:
    marginals, names = stage.label_marginals(corpus)
    if are_entities:  # the corpus has IOB2
        names = [{"S": "B", "E": "I"}.get(name[0], name[0]) + name[1:] for name in names]
    meant = np.array(labels.values, object)[:, None] == np.array(names, object)
    found: Floats = np.einsum("wl,wl->w", marginals, meant[labels.ids]).astype(float)
    return found


def _of_entities(stage: Any, corpus: Corpus) -> Floats:
    """At the first word of each. A model that scores no spans is as sure of one as of its least sure word."""
    found = np.full(corpus.n_words, np.nan)
    if hasattr(stage, "predict_spans"):
        for first, entities in zip(corpus.offsets.tolist(), stage.predict_spans(corpus), strict=False):
            for entity in entities:
                found[first + entity.start] = entity.confidence
    elif hasattr(stage, "label_marginals"):
        of_words, spans = (
            _of_labels(stage, corpus, corpus.entities.strings(), True),
            Spans.from_tags(corpus.entities, corpus.offsets),
        )
        for start, end in zip(spans.starts.tolist(), spans.ends.tolist(), strict=True):
            found[start] = of_words[start:end].min()
    return found


def _of_heads(parser: Any, corpus: Corpus) -> Floats:
    if hasattr(parser, "arc_scores"):
        trees = Tree(parser.arc_scores(corpus), corpus.lengths, projective=getattr(parser, "projective", True))
        return trees.marginals()[arc_places(corpus, np.arange(corpus.n_words), corpus.heads)]
    beams = zip(parser.predict_top_k(corpus, _TREES_IN_THE_BEAM), corpus.split(corpus.heads.tolist()), strict=True)
    agreeing = (np.sum([chance * np.equal(tree, heads) for tree, chance in beam], axis=0) for beam, heads in beams)
    return np.concatenate([np.zeros(0), *agreeing])
