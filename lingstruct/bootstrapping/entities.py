"""The entity recognizer that `bootstrap` trains."""

import numpy as np

from lingstruct.arrays import any_per_piece
from lingstruct.bootstrapping.inputs import Inputs
from lingstruct.bootstrapping.students import epochs_for, fit_labels, with_layer
from lingstruct.bootstrapping.vocabulary import Vocabulary
from lingstruct.corpus import Corpus
from lingstruct.learn.targets import Evidence
from lingstruct.models.parsing.parser import MAX_WORDS
from lingstruct.models.tagging.entities import EntityRecognizer
from lingstruct.transfer.entities import project_entities
from lingstruct.transfer.projection import Projection

# `shape` stands in for `capital`, since it also sees the capital behind a prefix.
_TEMPLATES = (
    *("bias", "lower", "unprefixed", "long_shape", "prefix4", "suffix3", "suffix4"),
    *("shape", "shape[-1]", "shape[1]", "shape[-1] shape", "shape shape[1]", "shape[-1] shape shape[1]"),
    *("prefix1 shape", "prefix2 shape", "prefix3 shape", "suffix1 shape", "suffix2 shape"),
    *("lower[-2]", "lower[-1]", "lower[1]", "lower[2]", "lower[-1] shape", "shape lower[1]"),
    *("prefix2[-1]", "suffix2[-1]", "prefix2[1]", "suffix2[1]"),
    *("prefix1[1] shape[1] shape", "prefix2[1] shape[1] shape", "unprefixed[-1]", "unprefixed[1]"),
    *("case shape", "case[1] shape[1] shape", "case[-1] shape[-1] shape"),
)
_CLUSTER_TEMPLATES = ("cluster", "cluster[-1]", "cluster[1]", "cluster[-1] cluster", "cluster cluster[1]")

_MOST_WORDS = 600_000
_WITHOUT_ENTITIES = 0.1  # the share of such sentences to learn from: they teach little


def learn_entities(given: Inputs, projection: Projection, vocabulary: Vocabulary) -> EntityRecognizer | None:
    """From projected entities and from corrections. None if there is no entity in either."""
    student = EntityRecognizer(
        templates=_TEMPLATES + _CLUSTER_TEMPLATES if vocabulary.clusters else _TEMPLATES,
        edge_templates=[],
        lexicons={"case": vocabulary.cases},
        clusters=vocabulary.clusters,
        learning_rate=0.1,
        dropout=0.5,
        n_threads=given.n_threads,
    )
    annotated = with_layer(given.annotated, "entities")
    if _marks_entities(projection.source):
        projection = projection.select(projection.best(_MOST_WORDS, MAX_WORDS))
        text, evidence = projection.target, project_entities(projection)
        marked = any_per_piece(evidence.log_likelihoods[:, 0] < 0, text.offsets)
        if marked.any():
            kept = marked | (np.random.default_rng(0).random(len(text)) < _WITHOUT_ENTITIES)
            evidence = Evidence(evidence.log_likelihoods[kept[text.sentence_of_word]], evidence.labels)
            return fit_labels(student, text.select(np.flatnonzero(kept)), evidence, annotated)
    return student.set_params(epochs=epochs_for(annotated, 10)).fit(annotated) if _marks_entities(annotated) else None


def _marks_entities(corpus: Corpus) -> bool:
    return bool(set(corpus.entities.names()) - {"O"})
