"""The tagger that `bootstrap` trains."""

import numpy as np

from lingstruct.bootstrapping.inputs import Inputs
from lingstruct.bootstrapping.students import ANNOTATED_WEIGHT, epochs_for
from lingstruct.bootstrapping.tag_evidence import guessed_likelihoods, known_tags, projected_likelihoods, tag_evidence
from lingstruct.bootstrapping.vocabulary import Vocabulary
from lingstruct.corpus import Corpus
from lingstruct.corpus.tagsets import UPOS
from lingstruct.learn.targets import Evidence
from lingstruct.models.parsing.parser import MAX_WORDS
from lingstruct.models.tagging.tagger import Tagger
from lingstruct.transfer.projection import Projection

# Few templates read whole words: the evidence is wrong in the same way each time that a word occurs.
_TEMPLATES = (
    *("bias", "lower", "shape", "category", "prefix3", "suffix1", "suffix2", "suffix3", "suffix4", "suffix5"),
    *("lower[-1]", "lower[1]", "suffix2[-1]", "suffix2[1]", "shape[-1] shape", "shape shape[1]", "shape suffix2"),
    *("suffix1[-1] suffix1", "suffix1 suffix1[1]", "suffix2[-1] suffix2", "suffix2 suffix2[1]"),
)
_DICTIONARY_TEMPLATES = ("listed", "listed[-1]", "listed[1]", "listed shape", "listed suffix2")
_CLUSTER_TEMPLATES = ("cluster", "cluster[-1]", "cluster[1]")

_MOST_WORDS = 2_000_000


def learn_tagger(given: Inputs, projection: Projection, vocabulary: Vocabulary) -> Tagger:
    """From links, the dictionary, spelling and the annotated sentences."""
    projection = projection.select(projection.best(_MOST_WORDS, MAX_WORDS))
    text, dictionary, annotated = projection.target, given.dictionary, given.annotated
    if given.parallels:
        likelihoods, linked = projected_likelihoods(projection)
    else:
        likelihoods, linked = guessed_likelihoods(text), np.ones(text.n_words)
    logs, weights = tag_evidence(text, likelihoods, linked, dictionary, annotated or None), np.ones(len(text))
    if given.word_tags:
        logs = np.where(given.word_tags.allowed(text, UPOS), logs, -np.inf)
    if annotated.has("upos"):
        logs = np.concatenate([logs, known_tags(annotated.upos)])
        weights = np.append(weights, np.full(len(annotated), ANNOTATED_WEIGHT))
        text = Corpus.concatenate([text, annotated])
    listed = {form: "|".join(sorted(tags)) for form, tags in sorted(dictionary.entries.items())} if dictionary else {}
    templates = list(_TEMPLATES)
    if dictionary:
        templates += _DICTIONARY_TEMPLATES
    if vocabulary.clusters:
        templates += _CLUSTER_TEMPLATES
    tagger = Tagger(
        templates=templates,
        lexicons={"listed": listed} if listed else None,
        clusters=vocabulary.clusters,
        epochs=epochs_for(text, 3),
        learning_rate=0.08,
        dropout=0.4,
        n_threads=given.n_threads,
    )
    tagger.fit(text, Evidence(logs, sorted(UPOS)), sample_weight=weights.tolist())
    if annotated.has("upos"):
        tagger.set_params(warm_start=True, epochs=10).fit(annotated).set_params(warm_start=False)
    # Only now, since words that have no choice would teach nothing of the words that are like them.
    return tagger.set_params(dictionary=given.word_tags)
