"""Word classes from plain text, by the exchange algorithm."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Literal

import numpy as np

from lingstruct.arrays import Ints
from lingstruct.clustering.bigrams import Bigrams
from lingstruct.clustering.exchange import LocalExchange, SpreadExchange
from lingstruct.corpus import Corpus
from lingstruct.errors import InputError
from lingstruct.formats import Piece
from lingstruct.resources import Clusters
from lingstruct.runtime.checkpoints import Checkpoint
from lingstruct.runtime.progress import task
from lingstruct.runtime.storage import Stored
from lingstruct.runtime.threads import thread_count
from lingstruct.runtime.workers import worker_threads

Objective = Literal["two-sided", "bidirectional", "predictive"]

MAX_CLASSES = 2048

# For each objective, the sides of a word that count, and whether its neighbours count only by their class.
_CONTEXTS = {"two-sided": (2, True), "bidirectional": (2, False), "predictive": (1, False)}
# A pass that adds less than this to the log-likelihood per word and side is the last.
_TOLERANCE = 0.002
# The most frequent words settle among themselves first, so that the others meet classes that mean something.
_SEEDS_PER_CLASS = 4
_MIN_SEEDS = 1024
_SEED_PASSES = 2


def cluster(
    corpora: Corpus | Iterable[Corpus | Piece] | Bigrams,
    *,
    n_classes: int = 256,
    objective: Objective = "two-sided",
    min_count: int = 3,
    max_words: int = 1_000_000,
    max_passes: int = 20,
    fixed: Clusters | None = None,
    n_threads: int | None = None,
) -> Clusters:
    """Groups words that occur in like contexts. The result is the same for any number of threads.

    Args:
        corpora: the text, read once.
        objective: the bigram model whose likelihood is raised. `predictive` predicts a word's class from the
            previous word, `bidirectional` also from the next word, and `two-sided` from the previous class.
        min_count, max_words: only so many of the most frequent words, seen so often, get a class. The others
            still serve as context.
        fixed: words that keep the class given here, however rare they are.
    """
    if objective not in _CONTEXTS:
        raise ValueError(f"objective must be one of {', '.join(_CONTEXTS)}; got {objective!r}")
    if not 2 <= n_classes <= MAX_CLASSES:
        raise ValueError(f"n_classes must be from 2 to {MAX_CLASSES}; got {n_classes!r}")
    if min(min_count, max_words, max_passes) < 1:
        raise ValueError("min_count, max_words and max_passes must be at least 1")
    if fixed and fixed.n_classes > n_classes:
        raise ValueError(f"the fixed words need {fixed.n_classes} classes, but only {n_classes} were asked for")
    n_threads = thread_count(n_threads)

    bigrams = corpora if isinstance(corpora, Bigrams) else Bigrams.of(corpora, n_threads)
    if not bigrams.words:
        raise InputError("the text has no words to cluster; check that it is the right file")
    n_words = min(max_words, int(np.count_nonzero(bigrams.frequencies >= min_count)))
    if n_words < n_classes and not fixed:
        raise InputError(
            f"only {n_words:,} words are seen {min_count} or more times and within the cap, too few for "
            f"{n_classes} classes; give more text, ask for fewer classes or admit rarer words"
        )

    given = fixed.classes if fixed else {}
    classes, free, seeds = _first_classes(bigrams.words, n_words, n_classes, given)
    sides, by_class = _CONTEXTS[objective]
    checkpoint, done, last = Checkpoint("cluster", objective, max_passes, classes, free, bigrams), 0, False
    if saved := checkpoint.load():
        classes, done, last = saved.arrays["classes"].copy(), saved.facts["passes"], saved.facts["last"]
    exchange: LocalExchange | SpreadExchange = LocalExchange(bigrams, classes, n_classes, sides, by_class, n_threads)
    enough = _TOLERANCE * sides * bigrams.frequencies.sum()
    with task("Clustering words", max_passes - done) as advance:
        for _ in range(0 if done else _SEED_PASSES):
            exchange.improve(seeds)
        if worker_threads() and by_class:
            exchange = SpreadExchange(bigrams, classes, n_classes)
        while done < max_passes and not last:
            # In the first pass, the seeds have had their turn.
            gain = exchange.improve(free if done else free[len(seeds) :])
            done, last = done + 1, bool(done and gain < enough)
            checkpoint.save(partial(Stored, "clusters", {"passes": done, "last": last}, arrays={"classes": classes}))
            advance(1)
    found = zip(bigrams.words[:n_words], classes[:n_words].tolist(), strict=True)
    return Clusters({**dict(found), **given})


def _first_classes(words: list[str], n_words: int, n_classes: int, fixed: Mapping[str, int]) -> tuple[Ints, Ints, Ints]:
    """Each word's first class, the words that may move, and the seeds, which are dealt out to the classes.

    Two more classes hold the words without one and the sentence boundary. Words wait in the first of these,
    so that they do not blur the classes before they choose. Fixed words take the place of seeds.
    """
    classes = np.full(len(words) + 1, n_classes, np.int32)
    classes[-1] += 1
    if fixed:
        classes[:-1] = [fixed.get(word, n_classes) for word in words]
    free = np.flatnonzero(classes[:n_words] == n_classes).astype(np.int32)
    seeds = free[: max(_SEEDS_PER_CLASS * n_classes, _MIN_SEEDS) if len(free) == n_words else 0]
    classes[seeds] = seeds % n_classes
    return classes, free, seeds
