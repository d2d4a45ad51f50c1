"""Fuzzes the readers, the model loader or the segmenter. Anything but a result or a clear refusal is a finding.

    pip install atheris; python scripts/fuzz.py {readers,models,segmenter} [SEEDS_FOLDER] -max_total_time=60

Models are changed behind a valid checksum, as a program that writes them wrongly would.
"""

import os
import sys
import tempfile
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["lingstruct"]):
    import lingstruct as ls
    from lingstruct.corpus import Corpus, Links
    from lingstruct.formats import read, read_reviews, write
    from lingstruct.formats.bitext import read_bitext
    from lingstruct.resources import Clusters, Contractions, TagDictionary, gazetteer, polarity, wals
    from lingstruct.resources.segmenting_rules import read_rules
    from lingstruct.runtime.storage import read_model, write_model

SCRATCH = tempfile.TemporaryDirectory()
INPUT = Path(SCRATCH.name, "input")
MODELS = sorted((Path(__file__).parents[1] / "tests" / "saved").rglob("*.lstr"))
ODD_VALUES = [None, True, -1, 0, 1, 2, 9, 2**40, 0.5, "", "x", "upos[h]", [], [0], ["x"], [[]], {}, {"x": 1}]


def read_and_write(format):
    def run(path):
        corpus = read(path, format=format)
        write(corpus.replace(upos=corpus.upos, entities=corpus.entities), os.devnull)

    return run


READERS = [
    *map(read_and_write, [None, "conllu", "columns", "spans", "scripture", "text", "lines"]),
    *(
        read_bitext,
        lambda path: read_bitext(path, path),
        read_reviews,
        read_rules,
        lambda path: read_reviews(path, format="reviews"),
    ),
    *(
        kind.read
        for kind in (
            Links,
            Clusters,
            Contractions,
            TagDictionary,
            gazetteer.Gazetteer,
            polarity.PolarityLexicon,
            wals.Wals,
        )
    ),
]


def readers(data):
    INPUT.write_bytes(data)
    for reader in READERS:
        with suppress(ls.InputError):
            reader(INPUT)


def models(data):
    choices = atheris.FuzzedDataProvider(data)
    pick = choices.PickValueInList
    part = stored = read_model(pick(MODELS))
    while part.parts and choices.ConsumeBool():
        part = pick(list(part.parts.values()))
    holder = pick([it for it in (part.facts, part.weights, part.arrays) if it])
    key = pick(list(holder))
    if holder is part.facts:
        while isinstance(holder[key], dict | list) and holder[key] and choices.ConsumeBool():
            holder = holder[key]
            key = pick(list(holder) if isinstance(holder, dict) else list(range(len(holder))))
        holder[key] = pick(ODD_VALUES)
    else:
        array = holder[key]
        holder[key] = pick([array[1:], array[:0], array.ravel(), array[None], array * 0, array.astype("int8")])
    write_model(stored, INPUT)
    with suppress(ValueError):
        model = ls.load(INPUT)
        if isinstance(model, ls.SentimentModel):
            model.predict(["The dog is great. It is blue."])
        else:
            model.annotate(Corpus.from_sentences([["the", "dog", "sees"]], upos=[["DET", "NOUN", "VERB"]]))


@cache
def segmenters():
    return ls.Segmenter(), ls.Segmenter(language="fr"), ls.load("en").segmenter


def segmenter(data):
    """Any bytes must be cut into tokens that follow each other. Run it on the build of scripts/test_sanitized.sh."""
    for model in segmenters():
        for lines in (False, True):
            cuts = model.cut(data.decode(errors="replace").encode(), lines=lines)
            assert (cuts.starts < cuts.ends).all() and (cuts.ends[:-1] <= cuts.starts[1:]).all()
            assert all(model.segment(cuts.text.decode(), lines=lines).forms.values)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    atheris.Setup(sys.argv[1:], {"readers": readers, "models": models, "segmenter": segmenter}[sys.argv[1]])
    atheris.Fuzz()
