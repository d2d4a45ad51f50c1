import numpy as np
import pytest

import lingstruct as ls
from lingstruct.alignment.symmetrization import SYMMETRIZATIONS, symmetrized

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


@pytest.mark.parametrize("method", SYMMETRIZATIONS)
def test_the_directions_are_combined_as_published(method):
    rng, (source, target) = np.random.default_rng(0), np.tile(np.indices((6, 7), np.int32).reshape(2, -1), 100)
    forward, reverse = rng.random((2, len(source))) ** 3
    reverse = np.where(rng.random(len(source)) < 0.2, forward, reverse)
    cells = ls.Links(np.arange(101) * 42, source, target, forward)
    plain = {"forward": lambda a, _: a, "reverse": lambda _, b: b, "intersect": set.__and__, "union": set.__or__}
    combine = plain.get(method, lambda *both: grown(*both, method))
    directions = (map(set, cells.where(posterior > 0.5).tolist()) for posterior in (forward, reverse))
    expected = [sorted(links) for links in map(combine, *directions)]
    assert symmetrized(cells, forward, reverse, 0.5, method).tolist() == expected


def test_forward_links_each_target_word_to_one_source_word():
    rng = np.random.default_rng(0)
    source = [[f"w{word}" for word in rng.choice(30, 5, replace=False)] for _ in range(300)]
    target = [[chr(0x4E00 + int(word[1:])) for word in words for _ in range(2)] for words in source]
    bitext = ls.Bitext.from_sentences(source, target)
    aligner = ls.Aligner(symmetrize="forward").fit(bitext)
    assert aligner.align(bitext).tolist()[0] == [(j // 2, j) for j in range(10)]
    reverse = aligner.set_params(symmetrize="reverse").align(bitext).tolist()
    assert all(len({i for i, _ in links}) == len(links) for links in reverse)


def test_an_unknown_method_is_named():
    with pytest.raises(ValueError, match="symmetrize must be one of"):
        ls.Aligner(symmetrize="gdfa").fit(ls.Bitext.from_sentences(["a"], ["b"]))
