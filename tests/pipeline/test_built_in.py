"""The built-in models as they are shipped."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lingstruct as ls
from lingstruct.corpus.spans import Spans
from lingstruct.evaluate import score
from lingstruct.pipeline.loading import model_path
from lingstruct.runtime.storage import FORMAT_VERSION, read_model


@pytest.fixture(scope="module")
def english():
    return ls.load("en", n_threads=1)


def test_they_are_whole_and_stay_under_30_megabytes():
    paths = list(Path(model_path("en")).parent.glob("*.lstr"))
    assert all(read_model(path).version == FORMAT_VERSION for path in paths)  # `load` trusts their checksums
    assert sum(path.stat().st_size for path in paths) < 30e6


def test_english_fills_every_column(english):
    document = english("Maria's children didn't go to New York. They were tired.")
    first, second = document.sentences
    assert " ".join(word.lemma for word in first.words) == "Maria 's child do not go to New York ."
    assert [(word.xpos, word.head, word.deprel) for word in second.words[:3]] == [
        ("PRP", 3, "nsubj"),
        ("VBD", 3, "cop"),
        ("JJ", 0, "root"),
    ]
    assert second.words[1].features.items() >= {"Number": "Plur", "Tense": "Past"}.items()
    assert [(entity.text, entity.type) for entity in document.entities] == [("Maria", "PER"), ("New York", "LOC")]


def test_english_on_a_treebank(english, data):
    gold = ls.read(data / "ud/en/dev.conllu.gz")
    found = score(gold, english.annotate(gold))
    floors = {"upos": 95.4, "xpos": 94.6, "ufeats": 95.5, "lemmas": 97, "uas": 85.8, "las": 82.2}
    assert not {metric: found[metric].f1 for metric, floor in floors.items() if found[metric].f1 < floor}


def test_english_on_entities(english, data):
    def named(corpus):
        spans = Spans.from_tags(corpus.entities, corpus.offsets)
        return set(zip(spans.starts.tolist(), spans.ends.tolist(), spans.types.tolist(), strict=True))

    gold = ls.read(data / "ner/wikineural/en/dev.conllu.gz").select(np.arange(2000))
    wanted, found = named(gold), named(english.entities.annotate(gold))
    assert 2 * len(wanted & found) / (len(wanted) + len(found)) > 0.68


def test_calling_a_model_imports_nothing_slow_that_it_does_not_need():
    program = "import sys, lingstruct; lingstruct.load('en')('Zoë can’t come.'); print(*sys.modules)"
    imported = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "lingstruct.models.parsing.arc_eager" in imported
    assert not {"regex", "xopen", "click", "lingstruct.formats", "lingstruct.evaluate"}.intersection(imported)
