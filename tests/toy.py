"""A small made-up grammar, whose sentences come with their tags, heads and relations."""

import numpy as np

import lingstruct as ls

WORDS = {
    "DET": ["the", "a", "that"],
    "ADJ": ["old", "small", "green", "light"],
    "NOUN": ["dog", "bird", "boat", "child", "fish", "watch", "light", "book"],
    "VERB": ["sees", "likes", "finds", "fish", "watch", "book"],
    "ADP": ["near", "under"],
    "PUNCT": ["."],
}


def treebank(n_sentences, seed=0):
    rng = np.random.default_rng(seed)
    sentences = [_sentence(rng) for _ in range(n_sentences)]
    words, upos, heads, deprels = ([[row[i] for row in rows] for rows in sentences] for i in range(4))
    return ls.Corpus.from_sentences(words, upos=upos, heads=heads, deprels=deprels)


def tags_of(corpus):
    return corpus.split(corpus.upos.strings().tolist())


def heads_of(corpus):
    return corpus.split(corpus.heads.tolist())


def is_tree(heads):
    """Whether exactly one word depends on the root and every word reaches it."""
    for word in range(1, len(heads) + 1):
        for _ in heads:
            word = word and heads[word - 1]
        if word:
            return False
    return list(heads).count(0) == min(len(heads), 1)


def _sentence(rng):
    rows = []

    def add(tag, head, relation):
        rows.append((str(rng.choice(WORDS[tag])), tag, head, relation))

    def noun_phrase(head, relation):
        before = [("ADP", "case")] * (relation == "obl") + [("DET", "det")] + [("ADJ", "amod")] * rng.integers(3)
        noun = len(rows) + len(before) + 1
        for tag, inner in before:
            add(tag, noun, inner)
        add("NOUN", head or noun + 1, relation)

    noun_phrase(None, "nsubj")
    add("VERB", 0, "root")
    verb = len(rows)
    for relation in "obj", "obl":
        if rng.random() < 0.6:
            noun_phrase(verb, relation)
    add("PUNCT", verb, "punct")
    return rows
