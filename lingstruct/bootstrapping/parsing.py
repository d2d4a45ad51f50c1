"""The parser that `bootstrap` trains."""

import numpy as np

from lingstruct.arrays import Floats, any_per_piece
from lingstruct.bootstrapping.inputs import Inputs
from lingstruct.bootstrapping.students import epochs_for
from lingstruct.corpus import Labels
from lingstruct.models.parsing.graph_parser import GraphParser
from lingstruct.models.parsing.parser import MAX_WORDS
from lingstruct.models.tagging.tagger import Tagger
from lingstruct.structures import Tree
from lingstruct.transfer.adaptation import LONGEST_SENTENCE, new_student, teach
from lingstruct.transfer.projection import SURE_LINK, Projection

_MOST_WORDS = 150_000
_PROJECTED_ARC = 2.5  # what a sure one adds to the universal parser's score
_PROJECTED_ARC_ALONE = 6.0


def learn_parser(given: Inputs, projection: Projection, tagger: Tagger) -> GraphParser | None:
    """Towards the marginals of the universal parser's scores plus the projected arcs. None if nothing has heads."""
    projection = projection.select(projection.best(_MOST_WORDS, LONGEST_SENTENCE))
    text, annotated, universal = tagger.annotate(projection.target), given.annotated, given.universal
    has_arcs = projection.source.has("heads")
    usable = any_per_piece(annotated.heads >= 0, annotated.offsets) & (annotated.lengths <= MAX_WORDS)
    treebank = tagger.annotate(annotated.select(np.flatnonzero(usable)), keep={"upos"})
    student = new_student(None, given.n_threads)
    if not (universal or has_arcs):
        return student.set_params(epochs=None, learning_rate=None).fit(treebank) if treebank else None

    scores: Floats = np.zeros(1, np.float32)
    if universal:
        universal = universal.for_text(text)
        scores = universal.arc_scores(text)
    if has_arcs:
        scores = scores + np.float32(_PROJECTED_ARC if universal else _PROJECTED_ARC_ALONE) * projection.arcs()
    trees = Tree(scores, text.lengths, n_threads=given.n_threads)
    parsed = text.replace(heads=trees.min_risk().astype(np.int32))
    relations = []
    if universal:
        relations.append(universal.annotate(parsed, keep={"heads"}).deprels)
    if has_arcs:
        relations.append(projection.relations(parsed, SURE_LINK))
    parsed = parsed.replace(deprels=_either(relations))
    teach(student.set_params(epochs=epochs_for(text, 2)), parsed, trees.marginals())
    if treebank:
        student.set_params(warm_start=True, epochs=3, learning_rate=0.02).fit(treebank).set_params(warm_start=False)
    return student


def _either(voices: list[Labels]) -> Labels:
    """Each word may have any label that a voice gives it."""
    names = sorted({name for voice in voices for name in voice.names()})
    if len(names) < 2:
        return voices[0]
    return Labels.from_mask(np.any([voice.mask(names) & voice.known()[:, None] for voice in voices], axis=0), names)
