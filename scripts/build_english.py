"""Rebuilds the built-in model `en`, from openly licensed data only.

Its entity recognizer learns from `multilingual`, so this needs the `encoder` extra.

LINGSTRUCT_DATA=... python scripts/build_english.py
"""

from collections import Counter
from pathlib import Path

import numpy as np
from open_treebanks import DATA, LICENCE, TREEBANKS, treebank

import lingstruct as ls
from lingstruct.arrays import shards_of

OUTPUT = Path(__file__).parents[1] / "lingstruct" / "pipeline" / "pretrained" / "en.lstr"
CREDIT = {
    "words, tags, features, lemmas and trees": TREEBANKS["en"],
    "entities": "WikiGold (Balasuriya, Ringland, Nothman et al.); Universal NER (Mayhew et al.); DaN+ (Plank et al.)",
    "word classes, and text that multilingual labelled": "Leipzig Corpora Collection (Goldhahn, Eckart, Quasthoff)",
}

# An English verb agrees with a subject some words before it. Alone, each neighbour would take a row of kept scores for
# every word type; joined with the tag, it takes none, and five times as many types stay in the cache.
FEATURE_TEMPLATES = [
    *("bias", "lower", "shape", "suffix1", "suffix2", "suffix3", "cluster"),
    *("upos lower[-3]", "upos lower[-2]", "upos lower[-1]", "upos lower[1]"),
    *("upos[-1]", "upos[1]", "upos[-2] upos[-1]", "upos[1] upos[2]"),
    *("suffix1[-1] upos[-1]", "lower upos[-1]", "lower upos[1]"),
]
# With so much text to learn from, these are as accurate as the default ones, and take half the look-ups.
ENTITY_TEMPLATES = [
    *("bias", "form", "long_shape", "prefix2", "prefix3", "prefix4", "suffix1", "suffix2", "suffix3", "suffix4"),
    *(f"{attribute}[{offset}]" for attribute in ("lower", "cluster") for offset in range(-2, 3)),
    *("suffix3[-1]", "suffix3[1]", "shape[-1]", "shape", "shape[1]", "shape[-1] shape shape[1]"),
    *("lower[-1] lower", "lower lower[1]", "cluster[-1] cluster", "cluster cluster[1]"),
    *("cluster[-1] shape", "shape cluster[1]"),
]
TAUGHT_WORDS = 500_000
LONGEST_TAUGHT = 35  # words in a sentence


def syntax(clusters):
    parser = ls.ArcEagerParser(
        templates=ls.ArcEagerParser.QUICK_TEMPLATES,
        clusters=clusters,
        hash_bits=19,
        beam_size=4,
        beam_margin=3.5,
        epochs=10,
        dropout=0.15,
        learning_rate=0.08,
    )
    return ls.Pipeline(
        segmenter=ls.Segmenter(language="en"),
        tagger=ls.Tagger(clusters=clusters, l1=0.02, batch_size=32, epochs=10),
        morphology=ls.Morphologizer(order=0, templates=FEATURE_TEMPLATES, clusters=clusters, batch_size=32),
        lemmatizer=ls.Lemmatizer(),
        parser=parser,
    ).fit(treebank("en"))


def rich_in_names(text):
    """The sentences that teach most for their length: those with frequent names that earlier ones have not shown."""
    named = text.normalized.test(lambda form: form[:1].isupper())
    named[text.offsets[:-1][text.lengths > 0]] = False
    words, worth = text.split(np.where(named, text.normalized.ids, -1).tolist()), np.log1p(text.normalized.counts())
    shares = np.bincount(text.sentence_of_word, named, len(text)) / text.lengths.clip(1)
    usable = (shares > 0) & (shares < 0.5) & (text.lengths <= LONGEST_TAUGHT)  # not titles and lists
    left = dict.fromkeys(np.flatnonzero(usable).tolist())
    chosen, shown, n_words = [], Counter(), 0
    for least in np.geomspace(1, 0.01, 20):
        for sentence in list(left):
            names = set(words[sentence]) - {-1}
            if sum(worth[name] * 0.25 ** shown[name] for name in names) > least * (text.lengths[sentence] + 5):
                chosen.append(sentence)
                del left[sentence]
                shown.update(names)
                n_words += text.lengths[sentence]
                if n_words >= TAUGHT_WORDS:
                    return text.select(np.array(chosen))
    return text.select(np.array(chosen))


def with_entities(text, teacher):
    """A part at a time, since vectors take far more memory than the text."""
    parts = (teacher.encoder.annotate(text.select(shard)) for shard in shards_of(text.lengths, 20_000))
    return ls.Corpus.concatenate([teacher.entities.annotate(part).replace(vectors=None) for part in parts])


def entities(taught, teacher, clusters):
    labelled = [ls.read(DATA / "ner" / path) for path in ("wikigold/wikigold.txt.gz", "uner/en_ewt/dev.iob2.gz")]
    student = ls.EntityRecognizer(
        scheme="IOB2",
        unmarked="other-types",
        templates=ENTITY_TEMPLATES,
        edge_templates=[],
        clusters=clusters,
        epochs=8,
        dropout=0.25,
        l1=0.05,
    ).fit([*labelled, taught])
    student.record(teacher.entities.trained_on_, add=True)
    return student


def small_and_quick(stages):
    """None of this costs more than 0.1 on the dev files."""
    for name, threshold in {"tagger": 0.1, "morphology": 0.17, "entities": 0.2}.items():
        stages[name].prune(threshold)
    stages["parser"].set_params(beam_margin=2.5)
    return ls.Pipeline(stages, language="en", notes={"licence": LICENCE, "credit": CREDIT}).quantized()


def english():
    news, teacher = ls.read(DATA / "mono" / "en.txt.gz", format="lines", language="en"), ls.load("multilingual")
    clusters, taught = ls.cluster(news, min_count=4), with_entities(rich_in_names(news), teacher)
    return small_and_quick({**syntax(clusters), "entities": entities(taught, teacher, clusters)})


if __name__ == "__main__":
    with ls.show_progress():
        english().save(OUTPUT)
