import numpy as np
import pytest

import lingstruct as ls
from lingstruct.alignment import aligner, grid
from lingstruct.corpus import Bitext
from lingstruct.errors import NotFittedError


def bitext_of(pairs):
    return Bitext(*(ls.Corpus.from_sentences([pair[side] for pair in pairs]) for side in range(2)))


def ciphered(n_pairs, seed, scramble=False):
    """Pairs in two made-up languages with no letter in common, and their links. The target adds particles."""
    random, pairs, gold = np.random.default_rng(seed), [], []
    for _ in range(n_pairs):
        words = random.choice(80, random.integers(2, 14), replace=False)
        keys = random.random(len(words)) if scramble else np.arange(len(words)) + random.normal(0, 0.5, len(words))
        order = np.argsort(keys).tolist()
        order.insert(random.integers(len(words)), None)
        target = ["の" if i is None else chr(0x4E00 + words[i]) for i in order]
        pairs.append(([f"w{word}" for word in words], target))
        gold.append(sorted((i, j) for j, i in enumerate(order) if i is not None))
    return pairs, gold


@pytest.fixture(scope="module")
def trained():
    return ls.Aligner().fit(bitext_of(ciphered(300, 0)[0]))


@pytest.mark.parametrize("scramble", [False, True])
def test_recovers_a_cipher_in_seen_and_in_new_text(scramble):
    model = ls.Aligner().fit(bitext_of(ciphered(300, 0, scramble)[0]))
    for pairs, gold in [ciphered(300, 0, scramble), ciphered(50, 1, scramble)]:
        found = model.align(bitext_of(pairs)).tolist()
        errors = sum(len({*links} ^ {*expected}) for links, expected in zip(found, gold, strict=True))
        assert errors < 0.02 * sum(map(len, gold))


@pytest.mark.parametrize("names", [["Petér", "Maria"], ["Петер", "Мария"], ["Πέτερ", "Μαρία"]])
def test_new_names_are_linked_by_spelling_against_word_order(trained, names):
    links = trained.align(bitext_of([(["w0", "Maria", "Peter"], ["一", *names])]))
    assert links.tolist() == [[(0, 0), (1, 2), (2, 1)]]


def test_threads_and_fit_align_change_nothing(monkeypatch):
    monkeypatch.setattr(grid, "_SHARD_CELLS", 500)
    bitext = bitext_of(ciphered(200, 2)[0])
    one = ls.Aligner(n_threads=1).fit(bitext).align(bitext, 0.001)
    several = ls.Aligner(n_threads=3).fit_align(bitext, 0.001)
    assert one.tolist() == several.tolist()
    assert np.array_equal(one.posterior, several.posterior)


def test_a_threshold_only_filters(trained):
    bitext = bitext_of([(["w1", "x", "y", "w2"], ["丁", "p", "q", "丂"])])
    soft = trained.align(bitext, 0.001)
    assert soft.posterior.min() < 0.5 < soft.posterior.max() <= 1
    assert soft.where(soft.posterior > 0.5).tolist() == trained.align(bitext).tolist()
    assert (soft.source.dtype, soft.target.dtype, soft.posterior.dtype) == (np.int32, np.int32, np.float32)


def test_empty_and_overlong_pairs_keep_their_place(trained):
    n = aligner.MAX_WORDS
    longest = [f"w{i % 80}" for i in range(n)], [chr(0x4E00 + i % 80) for i in range(n)]
    bitext = bitext_of([([], ["一"]), (["w0"], ["一"]), (["w0"] * (n + 1), ["一"]), longest, (["w0"], [])])
    assert trained.alignable(bitext).tolist() == [False, True, False, True, False]
    assert trained.align(bitext).tolist() == [[], [(0, 0)], [], [(i, i) for i in range(n)], []]
    assert trained.align(bitext_of([([], [])])).tolist() == [[]]
    assert trained.align(bitext_of([])).tolist() == []


def test_refusals(trained):
    bitext = bitext_of([(["a"], [])])
    with pytest.raises(NotFittedError):
        ls.Aligner().align(bitext)
    with pytest.raises(ls.InputError, match="no sentence pair"):
        ls.Aligner().fit(bitext)
    with pytest.raises(ValueError, match="threshold"):
        trained.align(bitext, 50)
