"""python-crfsuite with the features that its users ordinarily write."""

import tempfile
from pathlib import Path

import pycrfsuite

LBFGS = "lbfgs", {"c1": 0.1, "c2": 0.1, "max_iterations": 100}
PERCEPTRON = "ap", {"max_iterations": 10}


def features(words):
    lower = ["<s>", "<s>", *map(str.lower, words), "</s>", "</s>"]
    cases = ["", *("T" if it.istitle() else "U" if it.isupper() else "D" if it.isdigit() else "" for it in words), ""]
    return [
        [
            *("bias", f"w={word}", f"hyphen={'-' in word}"),
            *(f"p{n}={lower[i + 2][:n]}" for n in (1, 2, 3)),
            *(f"s{n}={lower[i + 2][-n:]}" for n in (1, 2, 3, 4)),
            *(f"l{offset}={lower[i + 2 + offset]}" for offset in (-2, -1, 0, 1, 2)),
            *(f"c{offset}={cases[i + 1 + offset]}" for offset in (-1, 0, 1)),
            *(f"e{offset}={lower[i + 2 + offset][-3:]}" for offset in (-1, 1)),
        ]
        for i, word in enumerate(words)
    ]


def train(examples, algorithm, settings):
    """From pairs of features and labels. Returns a function from sentences to their labels."""
    trainer, tagger = pycrfsuite.Trainer(algorithm, settings, verbose=False), pycrfsuite.Tagger()
    for items, labels in examples:
        trainer.append(items, labels)
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(path := str(Path(folder, "model")))
        tagger.open(path)
    return lambda sentences: [tagger.tag(features(words)) for words in sentences]


def fit(sentences, labels, method):
    return train(zip(map(features, sentences), labels, strict=True), *method)
