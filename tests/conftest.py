import os
from pathlib import Path

import pytest
import tiny_encoder
from commands import BITEXT, EXAMPLES, run
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora. If it is named but incomplete, tests fail instead of skipping."""
    if "LINGSTRUCT_DATA" not in os.environ:
        pytest.skip("needs real corpora: set LINGSTRUCT_DATA to their folder")
    return Path(os.environ["LINGSTRUCT_DATA"]).resolve()


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def swedish(tmp_path_factory):
    """The file of the model that the README's example makes."""
    path = tmp_path_factory.mktemp("swedish") / "sv.lstr"
    run("bootstrap", *BITEXT, "--dictionary", EXAMPLES / "sv.tsv", "-o", path)
    return path


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of an encoder with random weights. Without the `encoder` extra, the test is skipped."""
    return tiny_encoder.make(tmp_path_factory.mktemp("tiny"))
