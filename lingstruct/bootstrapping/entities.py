"""The entity recognizer that `bootstrap` trains."""

import numpy as np

from lingstruct.arrays import any_per_piece
from lingstruct.bootstrapping.inputs import Inputs
from lingstruct.bootstrapping.students import ANNOTATED_WEIGHT, epochs_for
from lingstruct.bootstrapping.vocabulary import Vocabulary
from lingstruct.corpus import Corpus
from lingstruct.models.tagging.entities import EntityRecognizer
from lingstruct.transfer.entities import project_entities
from lingstruct.transfer.projection import Projection

_CASE_TEMPLATES = ("case capital", "case[1] capital[1] capital", "case[-1] capital[-1] capital")

_MOST_WORDS = 300_000
_WITHOUT_ENTITIES = 0.1  # the share of such sentences to learn from: most have lost an entity on the way


def learn_entities(given: Inputs, projection: Projection, vocabulary: Vocabulary) -> EntityRecognizer | None:
    """From projected spans and from corrections. None if there is no entity in either."""
    annotated = given.annotated
    annotated = annotated.select(np.flatnonzero(any_per_piece(annotated.known("entities"), annotated.offsets)))
    projected = _projected(projection)
    text = Corpus.concatenate([projected, annotated])
    if set(text.entities.names()) <= {"O"}:
        return None
    templates = EntityRecognizer.TEMPLATES + _CASE_TEMPLATES
    if vocabulary.clusters:
        templates += EntityRecognizer.CLUSTER_TEMPLATES
    recognizer = EntityRecognizer(
        templates=templates,
        lexicons={"case": vocabulary.cases},
        clusters=vocabulary.clusters,
        epochs=epochs_for(text, 3),
        learning_rate=0.1,
        dropout=0.5,
        n_threads=given.n_threads,
    )
    recognizer.fit(text, sample_weight=[1.0] * len(projected) + [ANNOTATED_WEIGHT] * len(annotated))
    if annotated:
        recognizer.set_params(warm_start=True, epochs=10).fit(annotated).set_params(warm_start=False)
    return recognizer


def _projected(projection: Projection) -> Corpus:
    if not projection.source.has("entities"):
        return projection.target.select(np.zeros(0, np.int64))
    text, rng = project_entities(projection), np.random.default_rng(0)
    marked = any_per_piece(~text.entities.test({"O"}.__eq__), text.offsets)
    order = rng.permutation(np.flatnonzero(marked | (rng.random(len(text)) < _WITHOUT_ENTITIES)))
    return text.select(order[np.cumsum(text.lengths[order]) - text.lengths[order] < _MOST_WORDS])
