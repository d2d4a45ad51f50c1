from collections import Counter
from itertools import pairwise
from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lingstruct as ls
from lingstruct._ext.exchange import Exchange
from lingstruct.clustering.bigrams import Bigrams

OBJECTIVES = {"predictive": (1, False), "bidirectional": (2, False), "two-sided": (2, True)}


def log_likelihood(sentences, classes, objective):
    """Of the text under the model's relative frequencies, token by token. None is the boundary."""
    bigrams = [bigram for words in sentences for bigram in pairwise([None, *words, None])]
    directions = [bigrams, [bigram[::-1] for bigram in bigrams]][: 1 + (objective == "bidirectional")]
    total = 0
    for bigrams in directions:
        events = [(classes[a] if objective == "two-sided" else a, classes[b], b) for a, b in bigrams]
        contexts, sizes, words = map(Counter, zip(*events, strict=True))
        joint = Counter(event[:2] for event in events)
        total += sum(log(joint[c, k] / contexts[c] * words[word] / sizes[k]) for c, k, word in events)
    return total


def zipfian_text(n_sentences=150):
    """Has words that repeat themselves, and words with few and with many neighbours."""
    random = np.random.default_rng(0)
    return [[f"w{word % 60}" for word in random.zipf(1.3, random.integers(1, 8))] for _ in range(n_sentences)]


def planted_text(prefix="", n_sentences=1500):
    """Word `k.i` belongs to class k, and classes follow each other by a sparse chain."""
    random = np.random.default_rng(1)
    chains = (np.cumsum(random.choice([1, 2], 8, p=[0.85, 0.15])) % 6 for _ in range(n_sentences))
    return [[f"{prefix}{k}.{random.integers(12)}" for k in chain] for chain in chains]


def start(sentences, objective, n_classes=5, n_words=40):
    bigrams = Bigrams.of(ls.Corpus.from_sentences(sentences))
    classes = np.full(len(bigrams.words) + 1, n_classes, np.int32)
    classes[:n_words], classes[-1] = np.arange(n_words) % n_classes, n_classes + 1
    exchange = Exchange(bigrams.offsets, bigrams.neighbors, bigrams.counts, classes, n_classes, *OBJECTIVES[objective])

    def score(word=0, new=None):
        trial = classes.tolist()
        trial[word] = trial[word] if new is None else new
        return log_likelihood(sentences, dict(zip([*bigrams.words, None], trial, strict=True)), objective)

    return exchange, classes, score


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_a_move_gains_the_change_in_likelihood_and_a_loss_is_refused(objective):
    exchange, classes, score = start(zipfian_text(), objective)
    random, outcomes = np.random.default_rng(0), Counter()
    for word, new in random.integers([40, 5], size=(120, 2), dtype=np.int32):
        old, change = classes[word], score(word, new) - score()
        [gain] = exchange.move(np.int32([word]), np.int32([new]))
        assert gain == pytest.approx(max(change, 0), abs=1e-7)
        assert classes[word] == (new if change > 0 else old)
        outcomes[np.sign(change)] += 1
    assert min(outcomes[1], outcomes[-1]) > 10


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_passes_never_lose_and_end_near_a_local_optimum(objective):
    exchange, _, score = start(zipfian_text(), objective)
    words, scores = np.arange(40, dtype=np.int32), [score()]
    for _ in range(15):
        gains = exchange.move(words, exchange.propose(words))
        scores.append(score())
        assert scores[-1] - scores[-2] == pytest.approx(gains.sum(), abs=1e-7)
    assert scores == sorted(scores)
    best_left = max(score(word, new) for word in words for new in range(5)) - scores[-1]
    assert best_left < 0.05 * (scores[-1] - scores[0])


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_counts_past_32_bits_stay_exact(objective):
    bigrams = Bigrams.of(ls.Corpus.from_sentences(zipfian_text()))
    words, gains = np.arange(len(bigrams.words), dtype=np.int32), []
    for factor in [1, 2**33]:
        classes = np.int32([*words % 5, 5])
        exchange = Exchange(
            bigrams.offsets, bigrams.neighbors, bigrams.counts * factor, classes, 5, *OBJECTIVES[objective]
        )
        gains.append(exchange.move(words, exchange.propose(words)) / factor)
    assert gains[0].sum() > 1
    np.testing.assert_allclose(*gains, atol=1e-6)


@given(st.lists(st.lists(st.lists(st.sampled_from("abcd"), max_size=4), max_size=3), max_size=6))
def test_a_stream_is_counted_as_one_text(parts):
    bigrams = Bigrams.of(map(ls.Corpus.from_sentences, parts))
    sentences = [words for part in parts for words in part if words]
    expected = Counter(bigram for words in sentences for bigram in pairwise([None, *words, None]))
    words, before, after = [*bigrams.words, None], Counter(), Counter()
    for index, (first, end) in enumerate(pairwise(bigrams.offsets)):
        for other, count in zip(bigrams.neighbors[first:end], bigrams.counts[first:end], strict=True):
            if index % 2:
                after[words[index // 2], words[other]] = count
            else:
                before[words[other], words[index // 2]] = count
    assert before == after == expected
    frequencies = Counter(word for words in sentences for word in words)
    assert list(zip(bigrams.words, bigrams.frequencies, strict=True)) == frequencies.most_common()


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_planted_classes_are_found_alike_on_any_number_of_threads(objective):
    corpus = ls.Corpus.from_sentences(planted_text())
    clusters = ls.cluster(corpus, n_classes=6, objective=objective, n_threads=1)
    assert sorted("".join({word[0] for word in words}) for words in clusters.members().values()) == list("012345")
    assert ls.cluster([corpus], n_classes=6, objective=objective, n_threads=3) == clusters


def test_fixed_words_stay_and_draw_their_like():
    fixed = {f"{k}.{i}": 5 - k for k in range(6) for i in range(2)} | {"0.2": 0, "unseen": 3}
    clusters = ls.cluster(ls.Corpus.from_sentences(planted_text()), n_classes=6, fixed=ls.Clusters(fixed))
    assert clusters.classes == {f"{k}.{i}": 5 - k for k in range(6) for i in range(12)} | fixed


def test_words_past_the_cap_get_no_class_but_serve_as_context():
    # Only the rare words before them tell a and b from c and d.
    text = [[f"{kind}{i}", word] for i in range(20) for kind, word in ["xa", "yc", "yd", "xb"]]
    clusters = ls.cluster(ls.Corpus.from_sentences(text), n_classes=2, objective="predictive", min_count=1, max_words=4)
    assert sorted(clusters.members().values()) == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ([], {}, "no words"),
        ([[]], {}, "no words"),
        ([["a", "b"]] * 3, {"n_classes": 3}, "only 2 words .* too few for 3 classes"),
        ([["a"]], {"n_classes": 10**9}, "from 2 to"),
        ([["a"]], {"objective": "brown"}, "one of"),
        ([["a"]], {"n_classes": 2, "fixed": ls.Clusters({"a": 2})}, "need 3 classes"),
    ],
)
def test_refusals(text, options, message):
    with pytest.raises(ValueError, match=message):
        ls.cluster(ls.Corpus.from_sentences(text), **options)
