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
