"""The models of features and lemmas that `bootstrap` trains from inflection tables and annotated sentences."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from lingstruct.bootstrapping.inputs import Inputs
from lingstruct.bootstrapping.students import ANNOTATED_WEIGHT, epochs_for
from lingstruct.bootstrapping.vocabulary import common_words
from lingstruct.corpus import Column, Corpus, Labels
from lingstruct.corpus.features import NO_FEATURES, common_features, format_bundle, parse_bundle
from lingstruct.models.model import Model
from lingstruct.models.morphology.lemmatizer import Lemmatizer
from lingstruct.models.morphology.morphologizer import Morphologizer
from lingstruct.models.parsing.parser import MAX_WORDS
from lingstruct.pipeline.pipeline import Pipeline
from lingstruct.resources.feature_schemas import universal_features
from lingstruct.resources.inflections import Inflection
from lingstruct.resources.unimorph import parts_of_speech
from lingstruct.transfer.projection import SURE_LINK, Projection

_MOST_WORDS = 300_000  # of the text, and of a table
_UNKNOWN: frozenset[str] = frozenset()
_LEAST_LISTED = 0.05  # of the text's words of a class, for the table to describe that class
# The features that a word tends to share with its translation. Case, gender and the like are a language's own.
_TRANSLATED = {"Definite", "Mood", "NumType", "Number", "Person", "Polarity", "Poss", "PronType", "Tense", "VerbForm"}

# For a lower-cased form and a UPOS tag, its lemmas or its bundles.
Entries = dict[tuple[str, str], set[str]]
Translation = tuple[str, frozenset[str]]  # a source word's UPOS and bundles


def learn_morphology(given: Inputs, projection: Projection, pipeline: Pipeline) -> dict[str, Model]:
    """The stages `morphology` and `lemmatizer`, if anything teaches them.

    A teacher's features stay, since tables leave out whole classes of words. Its lemmas yield to a table's.
    """
    inflections = given.dictionary.inflections if given.dictionary else ()
    annotated = given.annotated
    if not inflections and not any(map(annotated.has, ("lemmas", "xpos", "feats"))):
        return {}
    tagger = Pipeline(encoder=pipeline.encoder, tagger=pipeline.tagger)
    annotated = tagger.annotate(annotated, keep=["upos"]).replace(vectors=None)
    projection = projection.select(projection.best(_MOST_WORDS, MAX_WORDS))
    text = tagger.annotate(Corpus.from_forms(projection.target.forms, projection.target.offsets)).replace(vectors=None)
    lemmas, bundles = _entries(inflections, text)
    stages: dict[str, Model] = {}
    if "morphology" not in pipeline and (bundles or annotated.has("feats") or annotated.has("xpos")):
        stages["morphology"] = _morphologizer(bundles, text, projection, annotated, given.n_threads)
    if lemmas or ("lemmatizer" not in pipeline and annotated.has("lemmas")):
        stages["lemmatizer"] = _lemmatizer(lemmas, text, annotated)
    return stages


def _entries(inflections: Sequence[Inflection], text: Corpus) -> tuple[Entries, Entries]:
    lemmas: Entries = defaultdict(set)
    bundles: Entries = defaultdict(set)
    for lemma, form, features in inflections:
        word, bundle = text.lower(text.spelling(form)), universal_features(features)
        for tag in parts_of_speech(features):
            lemmas[word, tag].add(lemma)
            if bundle != NO_FEATURES:
                bundles[word, tag].add(bundle)
    for lemma, features in dict.fromkeys((it.lemma, it.features.partition(";")[0]) for it in inflections):
        for tag in parts_of_speech(features)[:1]:  # tables may leave out the lemma's own form
            lemmas.setdefault((text.lower(text.spelling(lemma)), tag), {lemma})
    return dict(lemmas), dict(bundles)


def _looked_up(entries: Entries, text: Corpus) -> Labels:
    words = Column.of(zip(text.lowered.tolist(), text.upos.strings().tolist(), strict=True))
    return Labels.merged(words.ids, (frozenset(entries.get(word, _UNKNOWN)) for word in words.values))


def _as_corpus(entries: Entries, layer: str, n_words: int) -> Corpus:
    """Each of a sample of the entries as a sentence of one word. The text alone teaches auxiliaries."""
    words = sorted(word for word in entries if word[1] != "AUX") or sorted(entries)
    words = [words[i] for i in np.sort(np.random.default_rng(0).permutation(len(words))[:n_words])]
    corpus = Corpus.from_forms(Column.of(form for form, _ in words), np.arange(len(words) + 1))
    return corpus.replace(upos=[tag for _, tag in words], **{layer: [entries[word] for word in words]})


def _morphologizer(
    bundles: Entries, text: Corpus, projection: Projection, annotated: Corpus, n_threads: int | None
) -> Morphologizer:
    """A word may have any bundle that the table lists for it. Its context, and its translation, tell which."""
    parts = []
    if bundles:
        translations = _translations(projection, text)
        feats = _like_their_translations(_looked_up(bundles, text), translations)
        if not annotated.has("feats"):
            feats = _with_borrowed(feats, text.upos, translations)
        parts = [text.replace(feats=feats), _as_corpus(bundles, "feats", max(text.n_words // 4, 5000))]
    if annotated.has("feats"):  # they show which features the table leaves out
        parts = [part.replace(feats=_as_partial(part.feats)) for part in parts]
    if annotated.has("feats") or annotated.has("xpos"):
        parts += [annotated] * (int(ANNOTATED_WEIGHT) if parts else 1)
    corpus = Corpus.concatenate(parts)
    return Morphologizer(epochs=epochs_for(corpus, 3), batch_size=32, n_threads=n_threads).fit(corpus)


def _translations(projection: Projection, text: Corpus) -> Column[Translation]:
    """For each word, the one that it surely translates."""
    source = Column.paired(projection.source.upos.strings(), projection.source.feats)
    ids, sure = np.full(text.n_words, len(source.values), np.int32), projection.posteriors > SURE_LINK
    ids[projection.target_words[sure]] = source.ids[projection.source_words[sure]]
    return Column(ids, [*source.values, ("_", _UNKNOWN)])


def _like_their_translations(feats: Labels, translations: Column[Translation]) -> Labels:
    """Of each word's bundles, those that agree best with the word that it translates."""
    parsed, shared = cache(parse_bundle), cache(common_features)

    def likest(bundles: frozenset[str], source: dict[str, str]) -> frozenset[str]:
        def agreement(bundle: str) -> int:
            return sum(1 if source[name] == value else -1 for name, value in parsed(bundle).items() if name in source)

        best = max(map(agreement, bundles), default=0)
        return frozenset(bundle for bundle in bundles if agreement(bundle) == best)

    pairs = Column.paired(feats, translations)
    return Labels.merged(pairs.ids, (likest(own, shared(theirs)) for own, (_, theirs) in pairs.values))


def _with_borrowed(feats: Labels, upos: Labels, translations: Column[Translation]) -> Labels:
    """Words of a class that the table hardly lists, such as pronouns, have the features of their translations."""
    tags = upos.strings()
    totals, listed = Counter(tags.tolist()), Counter(tags.take(np.flatnonzero(feats.known())).tolist())

    def borrowed(tag: str, translation: Translation) -> frozenset[str]:
        their_tag, bundles = translation
        if tag != their_tag or not bundles or listed[tag] >= _LEAST_LISTED * totals[tag]:
            return _UNKNOWN
        features = common_features(bundles)
        return frozenset([format_bundle({name: features[name] for name in features.keys() & _TRANSLATED})])

    words = Column.paired(feats, Column.paired(tags, translations))
    return Labels.merged(words.ids, (own or borrowed(*word) for own, word in words.values))


def _as_partial(feats: Labels) -> Labels:
    marked = (frozenset(format_bundle(parse_bundle(it), partial=True) for it in bundles) for bundles in feats.values)
    return Labels.merged(feats.ids, marked)


def _lemmatizer(lemmas: Entries, text: Corpus, annotated: Corpus) -> Lemmatizer:
    """The table teaches the edits, and the text how often each is needed: most of its words are lemmas already."""
    annotated = Corpus(annotated.forms, annotated.offsets, {"upos": annotated.upos, "lemmas": annotated.lemmas})
    if not lemmas:
        return Lemmatizer().fit(Corpus.concatenate([annotated, text]))
    lemmatizer = Lemmatizer(epochs=2, unseen_lemmas=0.9).fit(_as_corpus(lemmas, "lemmas", _MOST_WORDS))
    listed, common = _looked_up(lemmas, text).tolist(), common_words(text)
    inflecting = {tag for _, tag in lemmas}
    words = zip(text.forms.tolist(), text.lowered.tolist(), text.upos.strings().tolist(), listed, strict=True)
    # A class of words that the table lacks is taken not to inflect.
    found = [
        known or (None if tag in inflecting or lower not in common else form if tag == "PROPN" else text.lower(form))
        for form, lower, tag, known in words
    ]
    lemmatizer.set_params(epochs=5, warm_start=True)
    if any(found):
        lemmatizer.fit(text.replace(lemmas=found))
    if annotated.has("lemmas"):
        lemmatizer.set_params(unseen_lemmas=0.5).fit(Corpus.concatenate([annotated, text]))
    return lemmatizer.set_params(warm_start=False)
