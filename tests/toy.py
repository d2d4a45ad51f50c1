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


def with_names(n_sentences, seed=0):
    """Sentences and their entity tags. Only the words around a name tell its type."""
    rng, sentences, tags = np.random.default_rng(seed), [], []
    for words in treebank(n_sentences, seed).sentences():
        name = ["".join(rng.choice(list("aeioklmnst"), 5)).title() for _ in range(rng.integers(1, 3))]
        opener, kind = [("with", "PER"), ("in", "LOC")][rng.integers(2)]
        sentences.append([*words[:-1], opener, *name, "."])
        tags.append(["O"] * len(words) + [f"B-{kind}", f"I-{kind}"][: len(name)] + ["O"])
    return sentences, tags


OPINIONS = {"POS": ["great", "lovely", "superb"], "NEG": ["awful", "broken", "dull"], "NEU": ["blue", "square", "here"]}


def reviews(n_reviews, seed=0, stars=(1, 2, 3, 4, 5)):
    """Each review's sentences, its rating and its sentences' labels."""
    rng, ratings = np.random.default_rng(seed), np.random.default_rng(seed).choice(stars, n_reviews).tolist()
    shares = [0.1, 0.65, 0.25], [0.2, 0.2, 0.6], [0.65, 0.1, 0.25]
    labels = [rng.choice([*OPINIONS], 5, p=shares[np.sign(it - 3) + 1]).tolist() for it in ratings]
    texts = [[f"The {rng.choice(WORDS['NOUN'])} is {rng.choice(OPINIONS[it])}." for it in row] for row in labels]
    return texts, ratings, labels
