"""The tagger, parser and entity recognizer that `bootstrap` trains from indirect evidence.

Their settings were chosen on French, Slovene and Bulgarian, and for entities on Danish and Portuguese.
"""

import numpy as np

from lingstruct.arrays import Floats, any_per_piece
from lingstruct.bootstrapping.tag_evidence import (
    SURE_LINK,
    guessed_likelihoods,
    known_tags,
    projected_likelihoods,
    tag_evidence,
)
from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.tagsets import UPOS
from lingstruct.learn.targets import Evidence
from lingstruct.models.parsing.graph_parser import GraphParser
from lingstruct.models.parsing.parser import MAX_WORDS
from lingstruct.models.tagging.entities import EntityRecognizer
from lingstruct.models.tagging.tagger import Tagger
from lingstruct.resources import Clusters, TagDictionary
from lingstruct.structures import Tree
from lingstruct.transfer.adaptation import LONGEST_SENTENCE, new_student, sample, teach
from lingstruct.transfer.entities import project_entities, usual_cases
from lingstruct.transfer.projection import Projection
from lingstruct.transfer.universal import UniversalParser

# Few templates read whole words: the evidence is wrong in the same way each time that a word occurs.
_TEMPLATES = (
    *("bias", "lower", "shape", "category", "prefix3", "suffix1", "suffix2", "suffix3", "suffix4", "suffix5"),
    *("lower[-1]", "lower[1]", "suffix2[-1]", "suffix2[1]", "shape[-1] shape", "shape shape[1]", "shape suffix2"),
    *("suffix1[-1] suffix1", "suffix1 suffix1[1]", "suffix2[-1] suffix2", "suffix2 suffix2[1]"),
)
_DICTIONARY_TEMPLATES = ("listed", "listed[-1]", "listed[1]", "listed shape", "listed suffix2")
_CASE_TEMPLATES = ("case capital", "case[1] capital[1] capital", "case[-1] capital[-1] capital")
_CLUSTER_TEMPLATES = ("cluster", "cluster[-1]", "cluster[1]")

_TAGGER_WORDS, _PARSER_WORDS, _ENTITY_WORDS = 2_000_000, 150_000, 300_000
_WORDS_TO_SEE = 100_000  # a smaller text is read more often
_PROJECTED_ARC = 2.5  # what a sure one adds to the universal parser's score
_PROJECTED_ARC_ALONE = 6.0
_ANNOTATED_WEIGHT = 3.0
_WITHOUT_ENTITIES = 0.1  # the share of such sentences to learn from: most have lost an entity on the way


def train_tagger(
    evidence: Projection | Corpus,
    dictionary: TagDictionary | None,
    annotated: Corpus | None,
    clusters: Clusters | None,
    n_threads: int | None,
) -> Tagger:
    """From projected tags or, given plain text, from the dictionary and from spelling."""
    if isinstance(evidence, Projection):
        projection = evidence.select(evidence.best(_TAGGER_WORDS, MAX_WORDS))
        text, (likelihoods, linked) = projection.target, projected_likelihoods(projection)
    else:
        text = evidence.select(sample(evidence, _TAGGER_WORDS))
        likelihoods, linked = guessed_likelihoods(text), np.ones(text.n_words)
    logs, weights = tag_evidence(text, likelihoods, linked, dictionary, annotated), np.ones(len(text))
    if annotated is not None:
        logs = np.concatenate([logs, known_tags(annotated.upos)])
        weights = np.append(weights, np.full(len(annotated), _ANNOTATED_WEIGHT))
        text = Corpus.concatenate([text, annotated])
    listed = {form: "|".join(sorted(tags)) for form, tags in dictionary.entries.items()} if dictionary else {}
    tagger = Tagger(
        templates=_TEMPLATES + _DICTIONARY_TEMPLATES * bool(dictionary) + _CLUSTER_TEMPLATES * bool(clusters),
        lexicons={"listed": listed} if listed else None,
        clusters=clusters,
        epochs=_epochs(3, text),
        learning_rate=0.08,
        dropout=0.4,
        n_threads=n_threads,
    )
    any_tag = Labels(np.zeros(text.n_words, np.int32), [frozenset(UPOS)])
    tagger._fit(text, any_tag, weights.tolist(), target=lambda _: Evidence(logs))
    if annotated is not None and annotated.upos.known().any():
        tagger.set_params(warm_start=True, epochs=10).fit(annotated).set_params(warm_start=False)
    return tagger


def train_parser(
    evidence: Projection | Corpus,
    tagger: Tagger,
    universal: UniversalParser | None,
    annotated: Corpus | None,
    n_threads: int | None,
) -> GraphParser | None:
    """Towards the marginals of the universal parser's scores plus the projected arcs. None if nothing has heads."""
    projection = None
    if isinstance(evidence, Projection):
        projection = evidence.select(evidence.best(_PARSER_WORDS, LONGEST_SENTENCE))
        text = tagger.annotate(projection.target)
    else:
        text = tagger.annotate(evidence.select(sample(evidence, _PARSER_WORDS)))
    if projection and not (projection.source.heads >= 0).any():
        projection = None
    treebank = None
    if annotated is not None and (annotated.heads >= 0).any():
        usable = any_per_piece(annotated.heads >= 0, annotated.offsets) & (annotated.lengths <= MAX_WORDS)
        treebank = tagger.annotate(annotated.select(np.flatnonzero(usable)), keep={"upos"})
    student = new_student(None, n_threads)
    if not (universal or projection):
        return student.set_params(epochs=None, learning_rate=None).fit(treebank) if treebank else None

    scores: Floats = np.zeros(1, np.float32)
    if universal:
        universal = universal.for_text(text)
        scores = universal.arc_scores(text)
    if projection:
        scores = scores + np.float32(_PROJECTED_ARC if universal else _PROJECTED_ARC_ALONE) * projection.arcs()
    trees = Tree(scores, text.lengths, n_threads=n_threads)
    parsed = text.replace(heads=trees.min_risk().astype(np.int32))
    voices = [universal.annotate(parsed, keep={"heads"}).deprels] if universal else []
    voices += [projection.relations(parsed, SURE_LINK)] if projection else []
    parsed = parsed.replace(deprels=_either(voices))
    teach(student.set_params(epochs=_epochs(2, text)), parsed, trees.marginals())
    if treebank:
        student.set_params(warm_start=True, epochs=3, learning_rate=0.02).fit(treebank).set_params(warm_start=False)
    return student


def _either(voices: list[Labels]) -> Labels:
    """Each word may have any label that a voice gives it."""
    names = sorted({name for voice in voices for name in voice.names()})
    if len(names) < 2:
        return voices[0]
    return Labels.from_mask(np.any([voice.mask(names) & voice.known()[:, None] for voice in voices], axis=0), names)


def train_entities(
    projection: Projection, more_text: list[Corpus], clusters: Clusters | None, n_threads: int | None
) -> EntityRecognizer | None:
    """From projected spans. None if none carries over."""
    text, rng = project_entities(projection), np.random.default_rng(0)
    marked = any_per_piece(~text.entities.test({"O"}.__eq__), text.offsets)
    if not marked.any():
        return None
    order = rng.permutation(np.flatnonzero(marked | (rng.random(len(text)) < _WITHOUT_ENTITIES)))
    text = text.select(order[np.cumsum(text.lengths[order]) - text.lengths[order] < _ENTITY_WORDS])
    return EntityRecognizer(
        templates=EntityRecognizer.TEMPLATES + _CASE_TEMPLATES + EntityRecognizer.CLUSTER_TEMPLATES * bool(clusters),
        lexicons={"case": usual_cases(Corpus.concatenate([projection.target, *more_text]))},
        clusters=clusters,
        unmarked="outside",
        epochs=_epochs(3, text),
        learning_rate=0.1,
        dropout=0.5,
        n_threads=n_threads,
    ).fit(text)


def _epochs(least: int, text: Corpus) -> int:
    return min(max(least, _WORDS_TO_SEE // max(text.n_words, 1)), 20)
