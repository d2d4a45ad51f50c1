"""The parser that `bootstrap` trains."""

import numpy as np

from lingstruct.bootstrapping.inputs import Inputs
from lingstruct.bootstrapping.students import epochs_for, with_layer
from lingstruct.corpus import Corpus
from lingstruct.models.model import Model
from lingstruct.models.parsing.graph_parser import GraphParser
from lingstruct.models.parsing.parser import MAX_WORDS
from lingstruct.resources.typology import Typology
from lingstruct.transfer.adaptation import LONGEST_SENTENCE, new_student
from lingstruct.transfer.arc_order import order_in_translations, order_in_trees
from lingstruct.transfer.projection import SURE_LINK, Projection, universal_relations
from lingstruct.transfer.trees import project_trees

_MOST_WORDS = 150_000
_NEGLIGIBLE = 0.1
_FEW_WORDS, _FEW_BITS, _MANY_BITS = 60_000, 20, 22  # a smaller table is much quicker, and is enough for a small text


def word_order(given: Inputs, projection: Projection) -> Typology:
    """What the user states, or else the annotated trees show, or else the translations. Tags must tell the rest."""
    return order_in_translations(projection) | order_in_trees(given.annotated) | given.typology


def learn_parser(given: Inputs, projection: Projection, tagger: Model, order: Typology) -> GraphParser | None:
    """From the universal parser, projected arcs and annotated trees. None if nothing has heads."""
    treebank = with_layer(given.annotated, "heads")
    treebank = tagger.annotate(treebank.select(np.flatnonzero(treebank.lengths <= MAX_WORDS)), keep={"upos"})
    student, universal = new_student(None, given.n_threads), given.universal
    if not (universal or projection.source.has("heads")):
        return student.set_params(epochs=None, learning_rate=None).fit(treebank) if treebank else None

    projection = projection.select(projection.best(_MOST_WORDS, LONGEST_SENTENCE))
    tagged = tagger.annotate(projection.target)
    if universal:
        universal = universal.for_text(tagged, (universal.typology_ or order) | given.typology)
    parsed, arcs = project_trees(projection, tagged, universal, n_threads=given.n_threads)
    student.set_params(epochs=epochs_for(parsed, 1), hash_bits=_FEW_BITS if parsed.n_words < _FEW_WORDS else _MANY_BITS)
    if universal or _has_universal_relations(projection.source):
        student.fit(parsed, arcs, deprels=given.evidence.relations(projection, parsed, universal))
    else:
        student.fit(parsed.replace(deprels=projection.relations(parsed, SURE_LINK)), arcs)
    if treebank:
        student.set_params(warm_start=True, epochs=3, learning_rate=0.02).fit(treebank).set_params(warm_start=False)
    # The features of rare words have a small weight for every relation, and would be most of the model's file.
    student.labeller_ = student.labeller_ and student.labeller_.prune(_NEGLIGIBLE)
    return student


def _has_universal_relations(source: Corpus) -> bool:
    return bool(np.mean(universal_relations(source) >= 0) > 0.9)
