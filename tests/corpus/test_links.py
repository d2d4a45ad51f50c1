import pytest

from lingstruct import InputError
from lingstruct.corpus import Links

TEXT = "0-0 1?2\n\n10-3\n\n"


@pytest.mark.parametrize("saved", [TEXT, "\ufeff" + TEXT.replace("\n", " \r\n"), TEXT.replace(" ", "\t")])
def test_read_and_save(tmp_path, saved):
    (tmp_path / "in").write_bytes(saved.encode())
    links = Links.read(tmp_path / "in")
    assert links.tolist() == [[(0, 0), (1, 2)], [], [(10, 3)], []]
    assert links.pair_of_link().tolist() == [0, 0, 2]
    assert links.where(links.posterior == 1).tolist() == [[(0, 0)], [], [(10, 3)], []]
    links.save(tmp_path / "out", sure_above=0.5)
    assert (tmp_path / "out").read_text() == TEXT
    links.save(tmp_path / "out")
    assert (tmp_path / "out").read_text() == TEXT.replace("?", "-")


@pytest.mark.parametrize("link", ["0-", "0:1", "-1-2", "0-1-2", "0-99999999999"])
def test_a_malformed_link_is_named_with_its_line(tmp_path, link):
    (tmp_path / "in").write_text(f"0-0\n1-1 {link}\n")
    with pytest.raises(InputError, match=f"in, line 2: '{link}' is not a link"):
        Links.read(tmp_path / "in")
