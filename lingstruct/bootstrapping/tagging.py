"""The tagger that `bootstrap` trains."""

import numpy as np

from lingstruct.bootstrapping.inputs import Inputs
from lingstruct.bootstrapping.students import fit_labels
from lingstruct.bootstrapping.vocabulary import Vocabulary
from lingstruct.corpus import Corpus
from lingstruct.corpus.tagsets import UPOS
from lingstruct.learn.targets import Evidence, Target
from lingstruct.models.parsing.parser import MAX_WORDS
from lingstruct.models.tagging.tagger import Tagger
from lingstruct.resources.dictionary import TagDictionary, tag_counts
from lingstruct.transfer.projection import Projection

# Few templates read whole words: the evidence is wrong in the same way each time that a word occurs.
_TEMPLATES = (
    *("bias", "lower", "shape", "category", "letters", "shape suffix2", "prefix2 suffix1"),
    *(f"{side}{size}" for side in ("prefix", "suffix") for size in range(1, 6)),
    *("prefix3_1", "prefix4_2", "prefix4_3", "suffix3_1", "suffix3_2", "suffix3_3"),
    *("lower[-1]", "lower[1]", "prefix2[-1]", "prefix2[1]", "suffix2[-1]", "suffix2[1]"),
    *("shape[-1] shape", "shape shape[1]"),
    *("suffix1[-1] suffix1", "suffix1 suffix1[1]", "suffix2[-1] suffix2", "suffix2 suffix2[1]"),
)
_DICTIONARY_TEMPLATES = ("listed", "listed[-1]", "listed[1]", "listed shape", "listed suffix2")
_CLUSTER_TEMPLATES = ("cluster", "cluster[-1]", "cluster[1]")

_MOST_WORDS = 1_000_000
_UNSEEN_TAG = 0.02  # imagined occurrences of each tag with a word that is annotated somewhere


def learn_tagger(given: Inputs, projection: Projection, vocabulary: Vocabulary) -> Tagger:
    projection = projection.select(projection.best(_MOST_WORDS, MAX_WORDS))
    dictionary, annotated = given.dictionary, given.annotated
    if not dictionary and not given.parallels and annotated.has("upos"):
        dictionary = TagDictionary.projected(annotated)
    evidence: Target = given.evidence.tags(projection, dictionary)
    if annotated.has("upos"):
        evidence += _as_annotated_elsewhere(projection.target, annotated)
    if given.word_tags:
        evidence += Evidence.of_mask(given.word_tags.allowed(projection.target, UPOS), UPOS)
    tagger = fit_labels(_new_tagger(given, vocabulary), projection.target, evidence, annotated)
    # Only now, since words that have no choice would teach nothing of the words that are like them.
    return tagger.set_params(dictionary=given.word_tags)


def _new_tagger(given: Inputs, vocabulary: Vocabulary) -> Tagger:
    templates, lexicons = list(_TEMPLATES), {}
    if given.dictionary:
        templates += _DICTIONARY_TEMPLATES
        lexicons["listed"] = {form: "|".join(sorted(tags)) for form, tags in sorted(given.dictionary.entries.items())}
    if vocabulary.clusters:
        templates += _CLUSTER_TEMPLATES
    return Tagger(
        templates=templates,
        lexicons=lexicons or None,
        clusters=vocabulary.clusters,
        learning_rate=0.08,
        dropout=0.5,
        n_threads=given.n_threads,
    )


def _as_annotated_elsewhere(text: Corpus, annotated: Corpus) -> Evidence:
    counts, words = tag_counts(annotated.lowered, annotated.upos), text.lowered
    table = np.array([[counts.get(word, {}).get(tag, 0) for tag in UPOS] for word in words.values]) + _UNSEEN_TAG
    return Evidence(np.log(table / table.max(axis=1, keepdims=True), dtype=np.float32)[words.ids], UPOS)
