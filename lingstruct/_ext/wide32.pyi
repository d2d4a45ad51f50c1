from lingstruct._ext.forest import best as best
from lingstruct._ext.forest import entropy as entropy
from lingstruct._ext.forest import max_marginals as max_marginals
from lingstruct._ext.forest import sample as sample
from lingstruct._ext.forest import sums as sums
from lingstruct.arrays import Floats, Ints
from lingstruct.structures.problem import Problem

def fold_labels(
    problem: Problem,
    sentences: Ints,
    values: Floats,
    summing: bool,
    folded: Floats,
    weights: Floats | None,
    entropies: Floats | None,
) -> int: ...
def scale_labels(problem: Problem, sentences: Ints, values: Floats, by_arc: Floats, weights: Floats) -> int: ...
def choose_labels(problem: Problem, sentences: Ints, values: Floats, trees: Ints, seeds: Ints | None) -> int: ...
