from lingstruct.arrays import Floats, Ints
from lingstruct.structures.problem import Problem

def best(problem: Problem, sentences: Ints, values: Floats, structures: Ints) -> int: ...
def sums(
    problem: Problem,
    sentences: Ints,
    values: Floats,
    weights: Floats | None,
    cells: Floats | None,
    details: Floats | None,
    transitions: Floats | None,
) -> int: ...
def curvature(
    problem: Problem,
    sentences: Ints,
    values: Floats,
    direction: Problem,
    weights: Floats | None,
    cells: Floats,
    details: Floats | None,
    transitions: Floats | None,
) -> int: ...
def sample(problem: Problem, sentences: Ints, values: Floats, structures: Ints, seeds: Ints) -> int: ...
def max_marginals(problem: Problem, sentences: Ints, values: Floats, cells: Floats) -> int: ...
def entropy(problem: Problem, sentences: Ints, values: Floats) -> int: ...
def top_k(problem: Problem, sentences: Ints, values: Floats, structures: Ints, scores: Floats) -> int: ...
