"""Features of arcs.

An arc template reads the head `h`, the dependent `d` and each distinct word `b` between them, and may add the
arc's `direction` and its `length` or `distance`. Those in parentheses fire both with and without them:
`upos[h] upos[d-1] upos[d] (direction distance)`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lingstruct._ext import arcs
from lingstruct.arrays import Floats, Ints
from lingstruct.features.attributes import Attributes
from lingstruct.features.gradient import SparseGradient
from lingstruct.features.matrices import Dropout
from lingstruct.features.templates import Atom, KeyMaker, Program, describe, parse
from lingstruct.runtime.tables import Quantized

_REACH = 13
_SPANS = np.arange(-_REACH, _REACH + 1)
# The class of each signed span. `length` is the dissertation's; `distance` tells longer arcs apart.
_GEOMETRY: dict[str, tuple[Ints, list[str]]] = {
    "direction": (np.digitize(_SPANS, [0]), ["left", "right"]),
    "length": (np.digitize(abs(_SPANS), [2, 3, 4, 5]), ["1", "2", "3", "4", "5+"]),
    "distance": (np.digitize(abs(_SPANS), [2, 3, 4, 5, 6, 8, 13]), [*"12345", "6-7", "8-12", "13+"]),
}
# Each combination of those has offsets of its own, the usual ones nearest to the feature without geometry.
_FIRST_OFFSET = {
    (): 0,
    ("direction", "distance"): 1,
    ("direction",): 17,
    ("direction", "length"): 19,
    ("length",): 29,
    ("distance",): 34,
}
_OFFSETS = 42
# Numbered as in ext/arc_tables.pxi.
_ARC_BY_ARC, _TAG_PAIR, _TAG_OF_DEPENDENT, _TAG_OF_HEAD, _TAG_TRIPLE = range(5)
_TAG = Atom("upos", "", 0)


@dataclass(frozen=True)
class ArcTemplate:
    atoms: tuple[Atom, ...]
    geometry: tuple[str, ...]

    @property
    def reads_between(self) -> bool:
        return any(atom.anchor == "b" for atom in self.atoms)

    def offsets(self) -> Ints:
        classes = np.zeros(len(_SPANS), np.int64)
        for name in self.geometry:
            classes = classes * len(_GEOMETRY[name][1]) + _GEOMETRY[name][0]
        return _FIRST_OFFSET[self.geometry] + classes

    def side(self, anchor: str) -> list[Atom]:
        return [atom._replace(anchor="") for atom in self.atoms if atom.anchor == anchor]

    def method(self) -> int:
        """How 8-bit weights are summed: in a table by tag, where a side reads nothing else."""
        head, dependent, between = (set(self.side(anchor)) <= {_TAG} for anchor in "hdb")
        if self.reads_between:
            tabulated = head and dependent and between and self.geometry in ((), ("direction",))
            return _TAG_TRIPLE if tabulated else _ARC_BY_ARC
        if self.geometry != ("direction", "distance") or not (head or dependent):
            return _ARC_BY_ARC
        if head and dependent:
            return _TAG_PAIR
        return _TAG_OF_HEAD if head else _TAG_OF_DEPENDENT

    def describe(self, attributes: Attributes, head: int, dependent: int) -> str:
        """The feature's name for one arc of a corpus of one sentence."""
        ends = [atom for atom in self.atoms if atom.anchor != "b"]
        span = _REACH + max(-_REACH, min(_REACH, dependent - head))
        words = [describe(ends, attributes, {"h": head, "d": dependent})] if ends or not self.geometry else []
        words += [f"{atom}=*" for atom in self.atoms if atom.anchor == "b"]
        words += [f"{name}={_GEOMETRY[name][1][int(_GEOMETRY[name][0][span])]}" for name in self.geometry]
        return " ".join(words)


def parse_arc_templates(templates: Sequence[str]) -> list[ArcTemplate]:
    parsed = []
    for template in templates:
        for text in re.sub(r"\(.*\)", "", template), re.sub(r"[()]", "", template):
            atoms = parse(text)
            geometry = tuple(sorted(atom.attribute for atom in atoms if atom.attribute in _GEOMETRY))
            words = tuple(atom for atom in atoms if atom.attribute not in _GEOMETRY)
            if geometry not in _FIRST_OFFSET or any(atom.anchor not in ("h", "d", "b") for atom in words):
                raise ValueError(
                    f"cannot use the arc template {template!r}: atoms read h, d or b, as in upos[h-1], "
                    "and may be followed by direction and one of length and distance"
                )
            parsed.append(ArcTemplate(words, geometry))
    return sorted(dict.fromkeys(parsed), key=lambda template: template.reads_between)


def table_size(bits: int) -> int:
    """The number of weights for hashes of this many bits."""
    return 1 + (1 << bits) + _OFFSETS


class ArcProgram:
    """Templates compiled to the arrays that ext/arcs.pyx describes."""

    def __init__(self, templates: Sequence[ArcTemplate]):
        # A template without geometry is scored in one go with a twin that has one.
        twins = {template.atoms: template for template in templates if template.geometry}
        plain = {template.atoms for template in templates if not template.geometry}
        scored = [template for template in templates if template.geometry or template.atoms not in twins]
        self.twinned = np.array([t.atoms in plain and t == twins.get(t.atoms) for t in scored], np.uint8)
        self.geometry = np.array([template.offsets() for template in scored], np.uint32)
        self.methods = np.array([template.method() for template in scored], np.uint8)
        self.spans = ArcTemplate((), ("direction", "distance")).offsets().astype(np.uint32)
        sides = [(it, anchor) for anchor in "hdb" for it in scored if anchor != "b" or it.reads_between]
        atoms = [template.side(anchor) for template, anchor in sides]
        names = [" ".join([anchor, *map(str, template.atoms)]) for template, anchor in sides]
        self.keys = Program.of([*atoms, [_TAG]], [*names, "tag"], [])


@lru_cache
def arc_program(templates: tuple[str, ...]) -> ArcProgram:
    return ArcProgram(parse_arc_templates(templates))


class ArcFeatures:
    """The features of every possible arc in a corpus, hashed into a table of `table_size(bits)` weights."""

    def __init__(self, program: ArcProgram, attributes: Attributes, bits: int):
        self._program, self._maker = program, KeyMaker(program.keys, attributes)
        self._lengths, self._bits = attributes.written.lengths.astype(np.int64, copy=False), bits

    def select(self, sentences: Ints, dropout: Dropout) -> "ArcMatrix":
        keys = self._maker.node_keys(sentences)
        n = len(self._program.twinned)
        heads, dependents, between, tags = keys[:n], keys[n : 2 * n], keys[2 * n : -1], keys[-1]
        if dropout.rate:
            # A template is dropped for all the heads of a word at once, so that they still compete fairly.
            chances = np.random.default_rng(dropout.seed).random(dependents.shape, np.float32)
            dependents *= chances >= dropout.rate
        layout = self._program.geometry, self._program.twinned, self._lengths[sentences], self._bits
        return ArcMatrix(arcs.ArcMatrix(heads, dependents, between, *layout), dropout.scale, self._program, tags)


@dataclass(frozen=True)
class ArcMatrix:
    kernel: arcs.ArcMatrix
    scale: float
    program: ArcProgram
    tags: Ints

    def dot(self, weights: Floats | Quantized, scale: float) -> Floats:
        """8-bit weights are for prediction: they take no dropout."""
        if isinstance(weights, Quantized):
            tables = self.tags, self.program.methods, self.program.spans
            return self.kernel.dot_codes(weights.codes, scale * weights.step, *tables)
        return self.kernel.dot(weights, scale * self.scale)

    def accumulate(self, score_gradient: Floats, gradient: SparseGradient) -> None:
        gradient.n_touched = self.kernel.accumulate(score_gradient, self.scale, *gradient.arguments())
