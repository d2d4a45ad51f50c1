from lingstruct.arrays import Floats, Ints
from lingstruct.structures.problem import Problem

def top_k(
    problem: Problem,
    sentences: Ints,
    values: Floats,
    trees: Ints,
    tree_scores: Floats,
    structures: Ints,
    scores: Floats,
) -> int: ...
