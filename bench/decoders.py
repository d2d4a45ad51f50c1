"""Speed of `ls.Chain` and `ls.Tree` beside their peers, on the sentence lengths of ud/en/test.

One thread and CPU time unless stated. Every peer's answers are checked against ours before its time counts.
"""

import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import decoders_peers as peers
import matplotlib.pyplot as plt
import numpy as np
from common import figure_path, print_table, run, run_parts, treebank
from decoders_timing import in_turns, shortest
from hmmlearn import _hmmc
from hmmlearn.base import BaseHMM
from threadpoolctl import threadpool_limits

import lingstruct as ls
from lingstruct._ext import AVAILABLE, INSTRUCTION_SET
from lingstruct.features.inputs import Inputs
from lingstruct.models.parsing.arcs import arc_mask
from lingstruct.models.parsing.treebank import Treebank
from lingstruct.structures import schedule

# In a new process, since the kernels keep their memory for the next call.
SCRATCH = """
import sys, tracemalloc, numpy, lingstruct
structure = getattr(lingstruct, sys.argv[1])(*numpy.load(sys.argv[2]).values(), n_threads=1)
tracemalloc.start()
answer = structure.marginals()
print(tracemalloc.get_traced_memory()[1] - answer.nbytes)
"""
LENGTHS = treebank("en", "test").lengths
rng = np.random.default_rng(0)


def chains(labels, lengths=LENGTHS):
    return (
        rng.standard_normal((lengths.sum(), labels), np.float32),
        rng.standard_normal((labels,) * 2, np.float32),
        lengths,
    )


def trees(lengths=LENGTHS):
    return rng.standard_normal(((lengths + 1) ** 2).sum(), np.float32), lengths


def query(kind, name, *arguments, n_threads=1, **keywords):
    return lambda: getattr(kind(*arguments, n_threads=n_threads, **keywords), name)()


def cases():
    """Each task's input, our decoder, its peers with the baseline first, and the arithmetic that it needs."""
    tokens, cubes = LENGTHS.sum(), (LENGTHS**3).sum()
    for labels in 17, 50:
        others = {
            "numba": peers.numba("viterbi"),
            "hmmlearn": peers.hmmlearn_viterbi,
            "pytorch-crf": peers.pytorch_crf("argmax"),
        }
        yield (
            f"Viterbi, {labels} labels",
            chains(labels),
            partial(query, ls.Chain, "argmax"),
            others,
            2 * tokens * labels**2,
        )
    for labels in 17, 50:
        others = {
            "numba": peers.numba("forward_backward"),
            "hmmlearn": peers.hmmlearn_marginals,
            "pytorch-crf": peers.pytorch_crf("marginals"),
        }
        yield (
            f"Forward-backward, {labels} labels",
            chains(labels),
            partial(query, ls.Chain, "marginals"),
            others,
            4 * tokens * labels**2,
        )
    others = {"numba": peers.numba("eisner"), "torch-struct": peers.torch_struct_tree("argmax")}
    yield "Eisner", trees(), partial(query, ls.Tree, "argmax"), others, cubes
    others = {"numba": peers.numba("inside_outside"), "torch-struct": peers.torch_struct_tree("marginals")}
    yield "Inside-outside", trees(), partial(query, ls.Tree, "marginals"), others, 3 * cubes
    spanning = partial(query, ls.Tree, "argmax", projective=False, single_root=False)
    yield "Chu-Liu-Edmonds", trees(), spanning, {"ufal": peers.ufal}, None


def check(ours, theirs, name):
    """Float32 sums in another order may break a near tie the other way."""
    agree = np.mean(ours == theirs) > 0.999 if ours.dtype.kind == "i" else np.abs(ours - theirs).max() < 1e-3
    if not agree:
        raise SystemExit(f"{name} gives other answers.")


def peak_rate():
    """Arithmetic operations a second in a large float32 matrix product."""
    matrix = rng.standard_normal((1024, 1024), np.float32)
    with threadpool_limits(1):
        return 2 * 1024**3 / shortest(lambda: matrix @ matrix)


def against_peers():
    rows, rates, peak = [], {}, peak_rate()
    for task, arrays, decoder, others, operations in cases():
        ours, decoders = decoder(*arrays), {}
        for name, prepare in others.items():
            decoders[name], unpack = prepare(*arrays)
            check(ours(), unpack(decoders[name]()), f"{task}: {name}")
        baseline, *libraries = decoders
        seconds, theirs = in_turns(ours, decoders[baseline])
        times = {baseline: theirs} | {name: shortest(decoders[name]) for name in libraries}
        rates[task] = {name: LENGTHS.sum() / it / 1e6 for name, it in ({"lingstruct": seconds} | times).items()}
        ratios = [
            f"{it / seconds:.{int(it < 100 * seconds)}f}x {name} ({rates[task][name]:.2g})"
            for name, it in times.items()
        ]
        share = f"{operations / seconds / peak:.0%}" if operations else "-"
        rows.append([task, float(rates[task]["lingstruct"]), ratios[0], ", ".join(ratios[1:]) or "-", share])
    print(f"{INSTRUCTION_SET}; the peak is {peak / 1e9:.0f} GFLOP/s\n")
    print_table(["Task", "Million tokens a second", "Baseline", "Libraries", "Share of peak"], rows)
    draw(rates)


def on_instruction_set(name, decode):
    package = "lingstruct._ext" if name == INSTRUCTION_SET else f"lingstruct._ext.{name}"
    kernels = schedule.cascades(*(import_module(f"{package}.wide{bits}") for bits in (32, 64)))
    return patch.object(schedule, "CASCADES", kernels)(decode)


def instruction_sets():
    """Numba keeps all of this processor's instructions."""
    rows = []
    for task, arrays, decoder, others, _ in cases():
        if "numba" in others:
            baseline = others["numba"](*arrays)[0]
            ours = [on_instruction_set(name, decoder(*arrays)) for name in AVAILABLE]
            for decode in ours:
                check(decode(), baseline(), f"{task}: numba")
            theirs, *times = in_turns(baseline, *ours)
            rows.append([task, *(theirs / seconds for seconds in times)])
    print_table(["Times as fast as numba", *AVAILABLE], rows)


def draw(rates):
    figure, axes = plt.subplots(figsize=(8, 3.8), layout="constrained")
    bars = {
        "lingstruct": [row["lingstruct"] for row in rates.values()],
        "a plain numba loop": [row.get("numba", np.nan) for row in rates.values()],
        "the quickest library": [max(row[it] for it in row.keys() - {"lingstruct", "numba"}) for row in rates.values()],
    }
    for place, ((label, values), colour) in enumerate(
        zip(bars.items(), ["#1f5fa8", "#e69f00", "#999999"], strict=True)
    ):
        drawn = axes.barh(np.arange(len(rates)) + 0.28 * (place - 1), values, 0.28, label=label, color=colour)
        axes.bar_label(drawn, fmt=lambda it: f"{it:.{2 + (it > 10)}g}", padding=2, fontsize=8)
    axes.set_yticks(range(len(rates)), rates)
    axes.invert_yaxis()
    axes.set_xlabel("Million tokens a second, one thread")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(figure_path("decoders"), dpi=90)


def slow_share(decode):
    """The share of sentences that the quickest kernel hands on to a more careful one."""
    handed_on, real = [], schedule.decode

    def counting(kernels, problem, sentences, values, outputs):
        kernels[0](problem, sentences, values, *outputs)
        handed_on.append(np.isnan(values[sentences]).sum())
        return real(kernels, problem, sentences, values, outputs)

    with patch.object(schedule, "decode", counting):
        decode()
    return sum(handed_on) / len(LENGTHS)


def trained_scores():
    """The masks allow the gold label or head for a random half of the words, and anything for the others."""
    gold = treebank("en", "test")
    known = rng.random(gold.n_words) < 0.5
    tagger = ls.Tagger().fit(treebank("en"))
    scores = tagger.chain_.scorer(Inputs(gold)).lattice(np.arange(len(gold)), tagger.weights_).scores
    chain = scores["emissions"], scores["transitions"], LENGTHS
    tree = ls.GraphParser().fit(treebank("en")).arc_scores(gold), LENGTHS
    some_heads = Treebank.of(gold.replace(heads=np.where(known, gold.heads, -1)))
    tags = gold.upos.mask(tagger.labels_)
    masks = {
        ls.Chain: {"none": None, "half": tags | ~known[:, None], "gold": tags},
        ls.Tree: {"none": None, "half": arc_mask(some_heads), "gold": arc_mask(Treebank.of(gold))},
    }
    rows = []
    for task, kind, name, arrays in [
        ("Viterbi", ls.Chain, "argmax", chain),
        ("Forward-backward", ls.Chain, "marginals", chain),
        ("Entropy of chains", ls.Chain, "entropy", chain),
        ("Eisner", ls.Tree, "argmax", tree),
        ("Inside-outside", ls.Tree, "marginals", tree),
        ("Entropy of trees", ls.Tree, "entropy", tree),
    ]:
        rows.append([task])
        for mask in masks[kind].values():
            decode = ignoring_impossible(query(kind, name, *arrays, mask))
            rows[-1].append(f"{gold.n_words / shortest(decode) / 1e6:.1f} ({slow_share(decode):.1%})")
    print_table(["Million tokens a second (slow path)", "No mask", "Half the gold labels", "All gold labels"], rows)


def ignoring_impossible(decode):
    """A few gold trees are not projective, which `argmax` reports once it has decoded the whole batch."""

    def call():
        with suppress(ls.NoStructureError):
            decode()

    return call


def threads():
    lengths, rows = np.tile(LENGTHS, 40), []
    for batch, kind, arrays in [
        ("17 labels", ls.Chain, chains(17, lengths)),
        ("50 labels", ls.Chain, chains(50, lengths)),
        ("trees", ls.Tree, trees(lengths)),
    ]:
        for name in "argmax", "marginals":
            one, two = in_turns(*(query(kind, name, *arrays, n_threads=n) for n in (1, 2)), clock=time.perf_counter)
            rows.append([f"{name}, {batch}", f"{one / two:.2f}x"])
    print_table([f"{lengths.sum():,} tokens", "Two threads against one"], rows)


class GivenScores(BaseHMM):
    def _compute_log_likelihood(self, scores):
        return scores


def one_sentence():
    emissions, transitions, _ = chains(17, np.array([20]))
    start, weights, logs = np.ones(17), np.exp(transitions, dtype=float), emissions.astype(float)

    def hmmlearn_marginals():
        chances = np.exp(logs)
        _, forward, scales = _hmmc.forward_scaling(start, weights, chances)
        products = forward * _hmmc.backward_scaling(start, weights, chances, scales)
        return products / products.sum(1, keepdims=True)

    model = GivenScores(17, implementation="scaling")
    model.startprob_, model.transmat_ = start / 17, weights / weights.sum(axis=1, keepdims=True)
    calls = {
        "argmax": (
            lambda: ls.Chain(emissions, transitions).argmax(),
            lambda: model.predict(logs),
            lambda: _hmmc.viterbi(start, weights, logs),
        ),
        "marginals": (
            lambda: ls.Chain(emissions, transitions).marginals(),
            lambda: model.predict_proba(logs),
            hmmlearn_marginals,
        ),
    }
    rows = [
        [name, *(1e6 * it for it in in_turns(*three, seconds=0.1, clock=time.perf_counter))]
        for name, three in calls.items()
    ]
    print_table(["20 words, microseconds a call", "lingstruct", "hmmlearn", "Its private compiled routines"], rows)


def growth():
    folder = tempfile.TemporaryDirectory()

    def cost(kind, arrays):
        np.savez(Path(folder.name, "batch.npz"), *arrays)
        scratch = int(run(sys.executable, "-c", SCRATCH, kind.__name__, Path(folder.name, "batch.npz")).output)
        times = (shortest(query(kind, name, *arrays), 0.2) for name in ("argmax", "marginals"))
        return [*(1e9 * seconds / int(arrays[-1].sum()) for seconds in times), scratch / 2**20]

    def lengths(n):
        return np.full(max(20_000 // n, 32), n)

    rows = [
        [f"Chain, {n:,} words, {k} labels", *cost(ls.Chain, chains(k, lengths(n)))]
        for n, k in [(20, 17), (200, 17), (2000, 17), (20, 50), (20, 200)]
    ]
    rows += [[f"Tree, {n} words", *cost(ls.Tree, trees(lengths(n)))] for n in (10, 40, 160)]
    print_table(["Batch", "argmax, ns a token", "marginals, ns a token", "Scratch MB"], rows)


if __name__ == "__main__":
    run_parts(__doc__, against_peers, instruction_sets, trained_scores, threads, one_sentence, growth)
