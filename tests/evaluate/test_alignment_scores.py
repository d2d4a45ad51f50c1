import pytest

from lingstruct import InputError
from lingstruct.corpus import Links
from lingstruct.evaluate.alignment import alignment_scores


@pytest.fixture
def links(tmp_path):
    def read(text):
        (tmp_path / "links").write_text(text)
        return Links.read(tmp_path / "links")

    return read


def test_possible_links_help_precision_but_not_recall(links):
    scores = alignment_scores(links("0-0 1-1 2?2 3?3\n0-1\n"), links("0-0 2-2 0-1\n1-1\n"))
    assert scores.precision == pytest.approx(100 * 2 / 4)
    assert scores.recall == pytest.approx(100 * 1 / 3)
    assert scores.error_rate == pytest.approx(100 * (1 - 3 / 7))
    assert alignment_scores(links("0-0\n"), links("\n")).error_rate == 100


def test_refusals(links):
    with pytest.raises(InputError, match="same pairs"):
        alignment_scores(links("0-0\n"), links("0-0\n\n"))
    with pytest.raises(InputError, match="no sure"):
        alignment_scores(links("0?0\n"), links("0-0\n"))
