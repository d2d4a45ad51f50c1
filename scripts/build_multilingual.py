"""Rebuilds the built-in model `multilingual`, from openly licensed data only. It needs the `encoder` extra.

LINGSTRUCT_DATA=... python scripts/build_multilingual.py
"""

import unicodedata
from collections import defaultdict
from pathlib import Path

import numpy as np
from open_treebanks import DATA, LICENCE, TREEBANKS, treebank

import lingstruct as ls
from lingstruct.corpus import Labels
from lingstruct.corpus.features import UNIVERSAL_FEATURES, format_bundle, parse_bundle
from lingstruct.encoder.familiarity import Familiarity
from lingstruct.encoder.heads import head
from lingstruct.text.rules import MIXED, Rules

OUTPUT = Path(__file__).parents[1] / "lingstruct" / "pipeline" / "pretrained" / "multilingual.lstr"

# Variety counts for more than size.
WORDS_PER_LANGUAGE = 5000
NOT_IN_THE_ENCODER = dict.fromkeys(["fo", "mt", "myv", "pcm"], 1500)
WITHOUT_FEATURES = {"ja", "ko", "mt", "th", "zh"}
WITH_SOME_FEATURES = {"fo", "ug"}  # they leave out some that the language has
FEATURES = UNIVERSAL_FEATURES | {"Number[psor]", "Person[psor]"}

# For each file of entities, its language and how many of its words are used.
ENTITIES = {
    "wikigold/wikigold.txt.gz": ("en", 40_000),
    "uner/en_ewt/dev.iob2.gz": ("en", 15_000),
    "uner/da_ddt/train.iob2.gz": ("da", 15_000),
    "uner/pt_bosque/train.iob2.gz": ("pt", 15_000),
}
ENTITY_CREDIT = "WikiGold (Balasuriya, Ringland, Nothman et al.); Universal NER (Mayhew et al.); DaN+ (Plank et al.)"


def sample(corpus, n_words):
    order = np.random.default_rng(0).permutation(len(corpus))
    return corpus.select(np.sort(order[np.cumsum(corpus.lengths[order]) <= n_words]))


def relabelled(labels, function):
    return Labels.merged(labels.ids, (frozenset(map(function, names)) for names in labels.values))


def universal_sample(language):
    """Without what only some treebanks have: subtypes of relations, and features of their own."""

    def universal_bundle(bundle):
        kept = {name: value for name, value in parse_bundle(bundle).items() if name in FEATURES and "," not in value}
        return format_bundle(kept, partial=language in WITH_SOME_FEATURES or "," in bundle)

    corpus = sample(treebank(language), NOT_IN_THE_ENCODER.get(language, WORDS_PER_LANGUAGE))
    return corpus.replace(
        deprels=relabelled(corpus.deprels, lambda relation: relation.partition(":")[0]),
        feats=None if language in WITHOUT_FEATURES else relabelled(corpus.feats, universal_bundle),
        source=None,
    )


def enciphered(corpus):
    """A language that nobody knows: vowels are swapped with vowels, and other letters with those about as common."""
    letters, counts = np.unique([it for it in "".join(corpus.lowered.tolist()) if it.isalpha()], return_counts=True)
    kinds, rng, cipher = defaultdict(list), np.random.default_rng(0), {}
    for letter in letters[np.argsort(-counts, kind="stable")].tolist():
        kinds[unicodedata.normalize("NFD", letter)[0] in "aeiouаеиоуыэюя"].append(letter)
    for kind in kinds.values():
        for start in range(0, len(kind), 6):
            alike = rng.permutation(kind[start : start + 6]).tolist()
            cipher |= dict(zip(alike, alike[1:] + alike[:1], strict=True))
    cipher |= {old.upper(): new.upper() for old, new in cipher.items() if len(old.upper()) == 1}
    return ls.Corpus.from_forms(corpus.forms.map(lambda form: form.translate(str.maketrans(cipher))), corpus.offsets)


def familiarity(encoder, corpora):
    known = {language: corpus for language, corpus in corpora.items() if language not in NOT_IN_THE_ENCODER}
    unknown = [corpora[language] for language in ("mt", "myv") if language in corpora]
    unknown += [encoder.annotate(enciphered(sample(it, 300))) for name, it in known.items() if name not in ("ja", "zh")]
    return Familiarity.fit(
        ls.Corpus.concatenate([sample(it, 1500) for it in known.values()]), ls.Corpus.concatenate(unknown)
    )


def entity_recognizer(encoder, without=()):
    named = [
        encoder.annotate(sample(ls.read(DATA / "ner" / path), n_words))
        for path, (language, n_words) in ENTITIES.items()
        if language not in without
    ]
    return head(ls.EntityRecognizer, unmarked="other-types", epochs=5).fit(named)


def segmenter():
    """Cuts English clitics and Romance elision, as if it had learnt them: a user's treebank can then correct it."""
    made, mixed = ls.Segmenter(), Rules.of(MIXED).to_data()
    made.rules_ = {name: mixed[name] for name in ("proclitics", "enclitics")}
    return made


def multilingual(without=(), encoder=None):
    """A benchmark leaves out the languages on which it scores."""
    encoder = encoder or ls.Encoder()
    corpora = {it: encoder.annotate(universal_sample(it)) for it in TREEBANKS if it not in without}
    whole = ls.Corpus.concatenate(list(corpora.values()))
    credit = {"tags, features and trees": {it: TREEBANKS[it] for it in corpora}, "entities": ENTITY_CREDIT}
    pipeline = ls.Pipeline(
        segmenter=segmenter(),
        encoder=encoder,
        tagger=head(ls.Tagger, epochs=4).fit(whole),
        morphology=head(ls.FeatureClassifier, epochs=4, threshold=0.35).fit(whole),
        parser=head(ls.GraphParser, epochs=6).fit(whole),
        entities=entity_recognizer(encoder, without),
        notes={"licence": LICENCE, "credit": credit},
    )
    encoder.familiarity_ = familiarity(encoder, corpora)
    return pipeline


if __name__ == "__main__":
    with ls.show_progress():
        multilingual().save(OUTPUT, quantize=True)
