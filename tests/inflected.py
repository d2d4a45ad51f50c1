"""A small made-up language with case, agreement, a prefix and a change of vowel."""

import numpy as np

import lingstruct as ls

ENDINGS = {("Nom", "Sing"): "", ("Nom", "Plur"): "ir", ("Acc", "Sing"): "um", ("Acc", "Plur"): "uk"}


def treebank(n_sentences, seed=0, n_stems=40):
    """Stems differ by seed. An adjective does not show the case and number that it takes from its noun."""
    rng = np.random.default_rng(seed)
    stems = [
        "".join(rng.choice(list(it)) for it in ("bdflnst", "aeo", "bdflnst", "a", "dlnst")) for _ in range(n_stems)
    ]
    sentences = []
    for _ in range(n_sentences):
        rows = []
        for case in rng.permutation(["Nom", "Acc"]):
            number, stem = rng.choice(["Sing", "Plur"]), rng.choice(stems)
            feats = f"Case={case}|Number={number}"
            inflected = stem[:3] + "ä" + stem[4] if number == "Plur" else stem
            rows.append(("zo", "zo", "ADJ", "A", feats, len(rows) + 2, "amod"))
            rows.append(
                (inflected + ENDINGS[case, number], stem, "NOUN", "N", feats, 5, "nsubj" if case == "Nom" else "obj")
            )
        stem, past = rng.choice(stems), rng.random() < 0.5
        form, xpos, feats = (f"ge{stem}t", "V|past", "Tense=Past") if past else (f"{stem}e", "V", "Tense=Pres")
        rows += [(form, f"{stem}en", "VERB", xpos, feats, 0, "root"), (".", ".", "PUNCT", "P", "_", 5, "punct")]
        rows[0] = ("Zo", *rows[0][1:])
        sentences.append(rows)
    words, *layers = ([[row[i] for row in rows] for rows in sentences] for i in range(7))
    names = "lemmas", "upos", "xpos", "feats", "heads", "deprels"
    return ls.Corpus.from_sentences(words, **dict(zip(names, layers, strict=True)))


def only(corpus, *layers):
    return ls.Corpus(corpus.forms, corpus.offsets, {name: corpus.layer(name) for name in layers})


def strings(corpus, layer):
    return corpus.layer(layer).strings().tolist()


def accuracy(gold, found, layer):
    return np.mean(np.array(strings(gold, layer)) == strings(found, layer))
