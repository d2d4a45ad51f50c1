"""Every loss, on every structure and target, against numerical derivatives and enumeration."""

from functools import cache
from itertools import product

import numpy as np
import pytest
import toy

import lingstruct as ls
from lingstruct.features.gradient import SparseGradient
from lingstruct.features.inputs import Inputs
from lingstruct.features.matrices import Dropout, as_table
from lingstruct.learn.losses import LOSSES, Loss
from lingstruct.learn.objective import StructuredObjective
from lingstruct.learn.observations import Likelihoods, Marginals
from lingstruct.learn.supervision import observe_labels
from lingstruct.models.parsing.arcs import reachable
from lingstruct.models.parsing.graph_parser import arc_scorer, observe_treebank
from lingstruct.models.parsing.treebank import Treebank
from lingstruct.models.tagging.given import training_data

CORPUS = toy.treebank(5)


def blur(rows, rng, other):
    """Makes a third of the labels unknown and a third ambiguous."""
    return [[[x, None, {x, other(i)}][rng.integers(3)] for i, x in enumerate(row)] for row in rows]


def chain_problem(rng, kind, inputs="words", **settings):
    tags = toy.tags_of(CORPUS) if kind == "full" else blur(toy.tags_of(CORPUS), rng, lambda _: "NOUN")
    if kind == "teacher":
        tags = [[dict(zip(toy.WORDS, rng.dirichlet([1] * 6), strict=True)) for _ in row] for row in tags]
    sentences = {
        "words": CORPUS.sentences(),
        "dicts": [[{"word": word, "size": len(word) / 4} for word in words] for words in CORPUS.sentences()],
        "vectors": [rng.normal(size=(n, 3)) for n in CORPUS.lengths],
        "mixed": [[(word, {"size": len(word) * 9}, rng.normal(size=2)) for word in row] for row in CORPUS.sentences()],
    }[inputs]
    model = ls.Tagger(epochs=1, **settings).fit(sentences, tags)
    given, target = training_data(sentences, tags, "upos")
    return model, model.chain_.scorer(given), observe_labels(target, given.corpus, "upos").observation


def tree_problem(rng, kind, **settings):
    heads = toy.heads_of(CORPUS) if kind == "full" else blur(toy.heads_of(CORPUS), rng, lambda i: 1 + (i == 0))
    model = ls.GraphParser(epochs=1, hash_bits=10, **settings).fit(CORPUS, heads)
    scorer = arc_scorer(model.state_, CORPUS, model.projective)
    if kind == "teacher":
        scores = rng.normal(size=scorer.part_offsets[-1]).astype(np.float32)
        return model, scorer, Marginals(ls.Tree(scores, CORPUS.lengths).marginals())
    return model, scorer, observe_treebank(reachable(Treebank.of(CORPUS, heads), model.projective, 1))


PROBLEMS = {
    "order 0": lambda rng, kind: chain_problem(rng, kind, order=0),
    "order 1": chain_problem,
    "order 2": lambda rng, kind: chain_problem(rng, kind, order=2),
    "edges": lambda rng, kind: chain_problem(rng, kind, edge_templates=["suffix1"]),
    "dicts": lambda rng, kind: chain_problem(rng, kind, "dicts"),
    "vectors": lambda rng, kind: chain_problem(rng, kind, "vectors"),
    "mixed": lambda rng, kind: chain_problem(rng, kind, "mixed"),
    "projective": tree_problem,
    "non-projective": lambda rng, kind: tree_problem(rng, kind, projective=False),
}
CASES = list(product(PROBLEMS, ["full", "partial", "evidence", "teacher"]))
STEP = 3e-4


@cache
def prepared(problem, kind):
    rng = np.random.default_rng(1)
    model, scorer, target = PROBLEMS[problem](rng, kind)
    if kind == "evidence":
        target = Likelihoods(-rng.exponential(size=target.allowed.shape).astype(np.float32))
    return {name: table.shape for name, table in model.weights_.items()}, scorer, target


@pytest.mark.parametrize("latent", ["soft", "hard"])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("problem", "kind"), CASES)
def test_gradient_matches_central_differences(problem, kind, loss, latent):
    rng = np.random.default_rng(2)
    shapes, scorer, target = prepared(problem, kind)
    importance = rng.uniform(0.5, 2, len(CORPUS)).astype(np.float32)
    objective = StructuredObjective(scorer, target, Loss.named(loss, latent), np.arange(len(CORPUS)), importance)
    for name in shapes:
        # A maximum has no derivative where its best structure changes, so such places are passed over.
        errors = (gradient_error(objective, shapes, name, rng) for _ in range(5))
        assert next(error for error in errors if error is not None) < 0.01


def gradient_error(objective, shapes, name, rng):
    """The relative error of one table's derivative, in a random direction at a random point.

    None if the gradient jumps between the two points that are compared.
    """
    weights = {table: rng.normal(0, 0.4, shape).astype(np.float32) for table, shape in shapes.items()}
    step = rng.normal(0, STEP, shapes[name]).astype(np.float32)
    step.flat[0] *= name != "arcs"  # that weight stands for absent features
    (low, before), (high, after) = (
        evaluate(objective, weights | {name: weights[name] + sign * step}) for sign in (-1, 1)
    )
    if any(np.abs(after[table] - before[table]).max() > 0.2 for table in shapes):
        return None
    slope = (before[name] + after[name]).ravel() / 2
    return abs((high - low) / 2 - slope @ step.ravel()) / (STEP * (5 + np.linalg.norm(slope)))


def evaluate(objective, weights):
    gradients = {name: SparseGradient(*as_table(table).shape) for name, table in weights.items()}
    value, add_gradient = objective.differentiate(objective.examples, weights, 1.0, Dropout(0.2, seed=3))
    add_gradient(gradients)
    dense = {name: np.zeros_like(gradient.sums) for name, gradient in gradients.items()}
    for name, gradient in gradients.items():
        dense[name][gradient.touched[: gradient.n_touched]] = gradient.sums[: gradient.n_touched]
    return value, dense


@pytest.mark.parametrize("latent", ["soft", "hard"])
@pytest.mark.parametrize("loss", LOSSES)
def test_loss_equals_its_definition_by_enumeration(loss, latent):
    words, tags = [["a", "b", "c", "d"]], [["X", None, {"X", "Y"}, "Z"]]
    model = ls.Tagger(epochs=1).fit(words, tags)
    corpus = ls.Corpus.from_sentences(words, upos=tags)
    rng = np.random.default_rng(0)
    weights = {name: rng.normal(size=shape).astype(np.float32) for name, shape in model.chain_.shapes().items()}
    lattice = model.chain_.scorer(Inputs(corpus)).lattice(np.arange(1), weights)
    target = observe_labels(corpus.upos, corpus, "upos").observation

    scores, costs = [], []
    for path in product(range(3), repeat=4):
        pairs = weights["transitions"][path[:-1], path[1:]].sum()
        ends = weights["start"][path[0]] + weights["end"][path[-1]]
        scores.append(lattice.scores["emissions"][range(4), path].sum() + pairs + ends)
        costs.append((path[0] != 0) + (path[2] == 2) + (path[3] != 2))
    scores, costs = np.array(scores, float), np.array(costs)
    searched = scores + costs * (loss in ("hinge", "cost-log"))
    total = {"soft": np.logaddexp.reduce, "hard": np.max}
    expected = total["soft" if "log" in loss else "hard"](searched) - total[latent](scores[costs == 0])

    assert Loss.named(loss, latent)(lattice, target).values == pytest.approx([expected], abs=1e-4)
