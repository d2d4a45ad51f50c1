"""Every chain or tree of a small sentence, listed by brute force: the oracle for the decoders."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import combinations, product

import numpy as np

from lingstruct.structures import Chain, Tree


@cache
def all_trees(n, projective, single_root):
    def is_tree(heads):
        reached = {0}
        for _ in heads:
            reached |= {word for word, head in enumerate(heads, 1) if head in reached}
        arcs = sorted(sorted(arc) for arc in enumerate(heads, 1))
        crossing = any(a < c < b < d for (a, b), (c, d) in combinations(arcs, 2))
        return len(reached) > n and not (projective and crossing) and not (single_root and heads.count(0) > 1)

    return [heads for heads in product(range(n + 1), repeat=n) if is_tree(heads)]


@dataclass
class Family:
    """A kind of structure. A sentence is a dict of its own arrays, by argument name, with `allowed`."""

    kind: type
    options: dict
    extras: tuple = ()
    labels: int = 3
    main: str = field(init=False)

    def __post_init__(self):
        self.is_tree = self.kind is Tree
        self.main = "scores" if self.is_tree else "emissions"
        self.has_forest = self.options.get("projective", True)

    def __str__(self):
        return "-".join([self.kind.__name__, *(f"{k}={v}" for k, v in self.options.items()), *self.extras])

    def shared(self, draw):
        """The arrays that a batch shares. `draw(shape)` gives scores."""
        if self.is_tree:
            return {}
        order = self.options["order"]
        ends = {name: draw((self.labels,)) for name in ("start", "end") if name in self.extras}
        return {"transitions": draw((self.labels,) * (order + 1)) if order else None, **ends}

    def sentence(self, n, draw):
        shape = (n + 1, n + 1) if self.is_tree else (n, self.labels)
        details = {name: draw((*shape, self.labels)) for name in self.extras if name.endswith("_scores")}
        return {self.main: draw(shape), **details}

    def length(self, sentence):
        return len(sentence[self.main]) - self.is_tree

    def build(self, sentences, shared, layout="packed", **options):
        """Padding is NaN, so that reading it shows."""
        lengths = [self.length(sentence) for sentence in sentences]
        arrays = {name: self.join([s[name] for s in sentences], layout) for name in sentences[0]}
        lengths = None if layout == "single" else lengths
        return self.kind(**arrays, **shared, lengths=lengths, **self.options, **options)

    def join(self, arrays, layout, padding=np.nan):
        axes = 1 + self.is_tree
        if layout == "single":
            return arrays[0]
        if layout == "packed":
            return np.concatenate([a.reshape(len(a) ** axes, *a.shape[axes:]) for a in arrays])
        width = max(map(len, arrays)) + 1
        padded = np.full((len(arrays), *[width] * axes, *arrays[0].shape[axes:]), padding).astype(arrays[0].dtype)
        for row, array in zip(padded, arrays, strict=True):
            row[(slice(len(array)),) * axes] = array
        return padded

    def join_structures(self, structures, layout):
        if layout != "padded":
            return np.concatenate(structures, axis=-1)
        width = max(s.shape[-1] for s in structures) + 1
        padded = np.full((*structures[0].shape[:-1], len(structures), width), -1)
        for i, structure in enumerate(structures):
            padded[..., i, : structure.shape[-1]] = structure
        return padded

    def split_structures(self, joined, lengths, layout):
        if layout != "padded":
            return np.split(joined, np.cumsum(lengths)[:-1], axis=-1)
        assert all((joined[..., i, n:] == -1).all() for i, n in enumerate(lengths))
        return [joined[..., i, :n] for i, n in enumerate(lengths)]

    def structures(self, n):
        """Each structure, with the (argument, index) of every score that it adds up."""
        if not self.is_tree:
            for labels in product(range(self.labels), repeat=n):
                yield np.array(labels, int), list(self._chain_parts(labels))
            return
        for heads in all_trees(n, self.options["projective"], self.options["single_root"]):
            arcs = [("scores", (head, word)) for word, head in enumerate(heads, 1)]
            if not self.extras:
                yield np.array(heads, int), arcs
                continue
            for labels in product(range(self.labels), repeat=n):
                named = [("label_scores", (*arc, label)) for (_, arc), label in zip(arcs, labels, strict=True)]
                yield np.array([heads, labels], int), arcs + named

    def _chain_parts(self, labels):
        order = self.options["order"]
        for t, label in enumerate(labels):
            yield "emissions", (t, label)
            if order and t >= order:
                yield "transitions", labels[t - order : t + 1]
            if t and "edge_scores" in self.extras:
                yield "edge_scores", (t, labels[t - 1], label)
            if t == 0 and "start" in self.extras:
                yield "start", label
            if t == len(labels) - 1 and "end" in self.extras:
                yield "end", label


class Enumeration:
    """The allowed structures of one sentence, with their scores and probabilities."""

    def __init__(self, family, sentence, shared):
        arrays = {**sentence, **shared}
        allowed = arrays.pop("allowed", True)
        self.main = family.main
        self.arrays = {name: array.astype(float) for name, array in arrays.items() if array is not None}
        self.arrays[self.main] = np.where(allowed, self.arrays[self.main], -np.inf)
        scored = [
            (structure, parts, sum((self.arrays[name][index] for name, index in parts), 0.0))
            for structure, parts in family.structures(family.length(sentence))
        ]
        self.forbidden = [structure for structure, _, score in scored if score == -np.inf]
        self.structures, self.parts, scores = ([row[i] for row in scored if row[2] > -np.inf] for i in range(3))
        self.scores = np.array(scores)
        self.best = self.scores.max(initial=-np.inf)
        weights = np.exp(self.scores - self.best)
        self.probabilities = weights / weights.sum()
        self.log_partition = self.best + np.log(weights.sum()) if scores else -np.inf

    def index(self, structure):
        return self._lists.index(structure.tolist())

    @cached_property
    def _lists(self):
        return [structure.tolist() for structure in self.structures]

    @cached_property
    def expected(self):
        return self.expected_counts()

    def expected_counts(self, probabilities=None):
        counts = {name: np.zeros_like(array) for name, array in self.arrays.items()}
        for parts, p in zip(self.parts, self.probabilities if probabilities is None else probabilities, strict=True):
            for name, index in parts:
                counts[name][index] += p
        return counts

    def max_marginals(self):
        best = np.full_like(self.arrays[self.main], -np.inf)
        for parts, score in zip(self.parts, self.scores, strict=True):
            for index in (index for name, index in parts if name == self.main):
                best[index] = max(best[index], score)
        return best


FAMILIES = [
    Family(Chain, {"order": 0}, ("start", "end")),
    Family(Chain, {"order": 1}),
    Family(Chain, {"order": 1}, ("start", "end")),
    Family(Chain, {"order": 1}, ("edge_scores", "end")),
    Family(Chain, {"order": 2}, ("start", "end")),
    Family(Chain, {"order": 2}, ("edge_scores",)),
    *(
        Family(Tree, {"projective": projective, "single_root": single_root})
        for projective, single_root in product([True, False], repeat=2)
    ),
    Family(Tree, {"projective": True, "single_root": True}, ("label_scores",), labels=2),
    Family(Tree, {"projective": False, "single_root": False}, ("label_scores",), labels=2),
]
