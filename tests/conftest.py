import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora. If it is named but incomplete, tests fail instead of skipping."""
    if "LINGSTRUCT_DATA" not in os.environ:
        pytest.skip("needs real corpora: set LINGSTRUCT_DATA to their folder")
    return Path(os.environ["LINGSTRUCT_DATA"])
