from pathlib import Path

import numpy as np
import pytest

import lingstruct as ls
from lingstruct.runtime.storage import read_model, write_model


def inflected(n_pairs, seed, prefixing):
    """English-like roots against made-up ones, which have two affixes on one side. The order is scrambled."""
    rng = np.random.default_rng(0)
    roots = [["".join(rng.choice(list(letters), 5)) for _ in range(300)] for letters in ("bcdfghjk", "бвгджзлмнпр")]
    affixes = ["".join(rng.choice(list("аеиоуы"), rng.integers(1, 4))) for _ in range(25)]
    rng, source, target, gold = np.random.default_rng(seed), [], [], []
    for _ in range(n_pairs):
        words, order = rng.choice(300, 8, replace=False), rng.permutation(8)
        forms = [(roots[1][word], "".join(rng.choice(affixes, 2))) for word in words[order]]
        source.append([roots[0][word] for word in words])
        target.append([affix + root if prefixing else root + affix for root, affix in forms])
        gold.append(set(zip(order.tolist(), range(8), strict=True)))
    return ls.Bitext.from_sentences(source, target), gold


def recall(links, gold):
    return sum(len(true.intersection(found)) for found, true in zip(links.tolist(), gold, strict=True)) / 8 / len(gold)


@pytest.mark.parametrize("prefixing", [False, True])
def test_roots_are_found_behind_prefixes_as_before_suffixes(prefixing):
    ls.Aligner().fit(inflected(400, 1, prefixing)[0]).save("aligner.lstr")
    new, gold = inflected(50, 2, prefixing)
    assert recall(ls.load("aligner.lstr").align(new), gold) > 0.9


def test_a_saved_aligner_gives_the_same_links_and_holds_no_words():
    bitext, _ = inflected(200, 1, prefixing=True)
    aligner = ls.Aligner(symmetrize="union").fit(bitext)
    aligner.save("aligner.lstr")
    before, after = aligner.align(bitext, 0.1), ls.load("aligner.lstr").align(bitext, 0.1)
    assert before.tolist() == after.tolist()
    assert np.allclose(before.posterior, after.posterior)
    content = Path("aligner.lstr").read_bytes()
    assert not any(word.encode() in content for word in bitext.source.forms.values)
    assert (np.diff(read_model("aligner.lstr").arrays["source.stems"].astype(float)) >= 0).all()


@pytest.mark.parametrize("name", ["moves", "counts", "target.weights", "target.information"])
def test_tables_of_the_wrong_size_are_refused(name):
    ls.Aligner().fit(inflected(200, 1, prefixing=True)[0]).save("aligner.lstr")
    stored = read_model("aligner.lstr")
    stored.arrays[name] = stored.arrays[name][1:]
    write_model(stored, "wrong.lstr")
    with pytest.raises(ls.InputError, match="cannot be used"):
        ls.load("wrong.lstr")


def test_hangul_is_cut_into_letters():
    aligner = ls.Aligner().fit(ls.Bitext.from_sentences([["school"]], [["학교"]]))
    stems = aligner.stemmers_[1].stems(ls.Corpus.from_sentences([["학교에서", "학교를", "학생이"]]))
    assert stems.ids[0] == stems.ids[1] != stems.ids[2]
