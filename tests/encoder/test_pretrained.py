"""With the real encoder, which is a download of 1.1 GB. `make test-encoder` runs these."""

import os
import warnings

import numpy as np
import pytest

import lingstruct as ls
from lingstruct.evaluate import score

pytestmark = pytest.mark.skipif("LINGSTRUCT_ENCODER" not in os.environ, reason="run `make test-encoder`")


def opening(path, n_words):
    corpus = ls.read(path)
    return corpus.select(np.flatnonzero(corpus.offsets[1:] <= n_words))


def annotated(gold, **settings):
    return ls.load("multilingual").set_params(**settings).annotate(ls.Corpus.from_forms(gold.forms, gold.offsets))


@pytest.mark.parametrize(("language", "floors"), [("it", [92, 76, 85]), ("hu", [82, 64, 58]), ("el", [87, 76, 73])])
def test_multilingual_reads_languages_that_its_heads_never_saw(data, language, floors):
    gold = opening(data / "ud" / language / "dev.conllu.gz", 1500)
    with warnings.catch_warnings(action="error", category=ls.InputWarning):
        found = score(gold, annotated(gold))
    assert np.all(np.greater([found[metric].f1 for metric in ("upos", "las", "feature_values")], floors))


def test_multilingual_finds_entities(data):
    gold = opening(data / "ner/conll2002/nl/dev.txt.gz", 3000)
    assert score(gold, annotated(gold))["entities"].f1 > 60


def test_an_unknown_language_is_named_as_such(data):
    with pytest.warns(ls.InputWarning, match="does not know.*bootstrap"):
        annotated(opening(data / "pos/zu/dev.txt.gz", 300))


def test_the_default_precision_agrees_with_float32(data):
    text = opening(data / "ud/it/dev.conllu.gz", 1000)
    found = score(annotated(text, encoder__precision="float32"), annotated(text))
    assert min(found["upos"].f1, found["las"].f1) > 96
