import numpy as np
import pytest
from commands import EXAMPLES

import lingstruct as ls
from lingstruct.alignment.symmetrization import SYMMETRIZATIONS

SIDES = [(-1, 0), (0, -1), (1, 0), (0, 1)]
CORNERS = [(-1, -1), (-1, 1), (1, -1), (1, 1)]


def grown(forward, reverse, method):
    """Koehn's description of the heuristics, on sets."""
    links, before = forward & reverse, None

    def linked(i, j):
        return any(i == a for a, _ in links) + any(j == b for _, b in links)

    while links != before:
        before = set(links)
        for i, j in sorted(forward | reverse):
            for down, across in SIDES + CORNERS if "diag" in method else SIDES:
                if (i, j) in links and (new := (i + down, j + across)) in forward | reverse and linked(*new) < 2:
                    links.add(new)
    for link in [*sorted(forward), *sorted(reverse)] if "final" in method else []:
        if linked(*link) < (1 if method.endswith("and") else 2):
            links.add(link)
    return links


@pytest.fixture(scope="module")
def found():
    bitext = ls.read_bitext(EXAMPLES / "en.txt", EXAMPLES / "sv.txt")
    aligner = ls.Aligner().fit(bitext)
    return {name: aligner.set_params(symmetrize=name).align(bitext) for name in SYMMETRIZATIONS}


def test_each_direction_links_a_word_at_most_once(found):
    for name, side, other in ("forward", 1, 0), ("reverse", 0, 1):
        pairs = found[name].tolist()
        assert all(len({link[side] for link in links}) == len(links) for links in pairs)
        assert any(len({link[other] for link in links}) < len(links) for links in pairs)


@pytest.mark.parametrize("method", [name for name in SYMMETRIZATIONS if name not in ("forward", "reverse")])
def test_the_directions_are_combined_as_published(found, method):
    combine = {"intersect": set.__and__, "union": set.__or__}.get(method, lambda *both: grown(*both, method))
    directions = (map(set, found[name].tolist()) for name in ("forward", "reverse"))
    assert found[method].tolist() == [sorted(links) for links in map(combine, *directions)]
    assert np.all((found[method].posterior > 0) & (found[method].posterior <= 1))


def test_an_unknown_method_is_named():
    with pytest.raises(ValueError, match="symmetrize must be one of"):
        ls.Aligner(symmetrize="gdfa").fit(ls.Bitext.from_sentences(["a"], ["b"]))
