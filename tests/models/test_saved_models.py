"""The files in tests/saved stand for those that users have. They are never rewritten."""

import json

import pytest
from samples import FOLDER, answers

import lingstruct as ls
from lingstruct.pipeline.loading import _MODULES
from lingstruct.runtime.storage import read_model, write_model

CURRENT = max(path for path in FOLDER.iterdir() if path.is_dir())


@pytest.mark.parametrize("path", sorted(FOLDER.rglob("*.lstr")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_model_answers_as_when_it_was_saved(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    assert answers(ls.load(path)) == expected
    ls.load(path).save("again.lstr")
    assert answers(ls.load("again.lstr")) == expected


def test_every_kind_has_a_file_in_the_current_format():
    assert {read_model(path).kind for path in CURRENT.glob("*.lstr")} == {*_MODULES, "pipeline"}


def test_a_saved_cluster_file():
    assert ls.Clusters.read(FOLDER / "1" / "clusters.tsv").classes == {"the": 0, "häst": 2, "10 000": 1}


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("tagger", lambda facts: facts.update(lexicons=True)),
        ("tagger", lambda facts: facts["lexicons"].update(cluster=None)),
        ("tagger", lambda facts: facts["labels"].__setitem__(0, {})),
        ("arc-eager-parser", lambda facts: facts.update(hash_bits=2**40)),
        ("sentiment-model", lambda facts: facts["settings"].update(negations=None)),
        ("sentiment-model", lambda facts: facts["settings"].update(scale=None)),
        ("generative-parser", lambda facts: facts["settings"].update(em_passes=2**40)),
    ],
)
def test_wrong_values_behind_a_valid_checksum_are_refused(name, change):
    stored = read_model(CURRENT / f"{name}.lstr")
    change(stored.facts)
    write_model(stored, "wrong.lstr")
    with pytest.raises(ValueError, match=r"cannot be used|must be from"):
        answers(ls.load("wrong.lstr"))
