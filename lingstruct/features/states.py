"""Features of a transition parser's states.

A state template reads words by their place. An anchor starts at the top of the stack `s0`, the word below it
`s1` or the front of the buffer `n0`, and may go on to a word's head `h`, its outermost dependents `l` and `r`,
the next ones `l2` and `r2`, its adposition or subordinator `m`, or the first word of its subtree `e`:
`upos[s0hl] lower[n0+1]`. A template with the atom `label` scores the label of a new arc, and one without it
scores the move.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from lingstruct._ext import arc_eager, hashing
from lingstruct.arrays import Ints
from lingstruct.features.attributes import Attributes
from lingstruct.features.templates import BIAS, Atom, KeyMaker, Program, describe, parse

# Both are numbered as in ext/transitions.pxd.
_LINKS = ("below", "h", "l", "l2", "r", "r2", "e", "m")
_FACTS = ("relation", "left_valency", "right_valency", "left_relations", "right_relations", None, "distance")
_POSITION = _FACTS.index(None)  # which no template reads

_DISTANCES = ("<none>", *"12345", "6-7", "8-12", "13+")
_ANCHOR = re.compile(r"(s0|s1|n0)((?:[lr]2?|[hem]){0,8})")
_LABEL = Atom("label", "", 0)
_NOTHING, _WORD, _TREE = range(3)


@dataclass(frozen=True)
class StateTemplate:
    atoms: tuple[Atom, ...]
    labelled: bool

    def __str__(self) -> str:
        return " ".join([*map(str, self.atoms), *["label"] * self.labelled]) or BIAS

    def reach(self) -> tuple[int, int]:
        """How much it reads of the stack and of the buffer: nothing, the first word, or the tree around that."""
        reach = {"s": _NOTHING, "n": _NOTHING}
        for atom in self.atoms:
            plain = atom.anchor in ("s0", "n0") and (atom.attribute == "distance" or atom.attribute not in _FACTS)
            reach[atom.anchor[0]] = max(reach[atom.anchor[0]], _WORD if plain else _TREE)
            if atom.attribute == "distance":
                reach["n"] = max(reach["n"], _WORD)
        return reach["s"], reach["n"]


def parse_state_template(template: str) -> StateTemplate:
    parsed = parse(template)
    atoms = tuple(atom for atom in parsed if atom != _LABEL)
    for atom in atoms:
        if not _ANCHOR.fullmatch(atom.anchor) or (atom.attribute in _FACTS and atom.offset):
            raise ValueError(
                f"cannot use the arc-eager template {template!r}: atoms read s0, s1 or n0, and from there h, l, "
                "l2, r, r2, m or e, as in upos[s0h]; only the attributes of words take an offset, as in upos[n0+1]"
            )
    return StateTemplate(atoms, _LABEL in parsed)


class StateProgram:
    """Templates compiled to the arrays that ext/state_features.pxd describes, those for moves first.

    grouped: whether templates of the same reach are summed apart, so that states can share the sums. Otherwise
        all are summed in their own order, which rounds differently.
    backward: whether the parser sees the mirror image of each sentence.
    """

    def __init__(
        self, templates: Sequence[str], move_bits: int, label_bits: int, grouped: bool = True, backward: bool = False
    ):
        self._backward = backward
        parsed = list(dict.fromkeys(map(parse_state_template, templates)))
        for_moves = [template for template in parsed if not template.labelled]
        atoms = [atom for template in parsed for atom in template.atoms]
        if not atoms or not for_moves:
            raise ValueError("the templates must read some word, and one at least must be without `label`")
        by_reach = groupby(sorted(for_moves, key=StateTemplate.reach), StateTemplate.reach)
        move_groups = [list(group) for _, group in by_reach] if grouped else [for_moves]
        for_labels = [template for template in parsed if template.labelled]
        self.templates = [*chain.from_iterable(move_groups), *for_labels]

        columns = dict.fromkeys(atom._replace(anchor="") for atom in atoms if atom.attribute not in _FACTS)
        self._columns = list(columns) or [Atom("form", "", 0)]  # the kernel takes no empty array
        self._keys = Program.of([[self._in_text(atom)] for atom in self._columns], list(map(str, self._columns)), [])
        self._links = [(0, 0), (1, 0)]  # stand-ins for the top and the front
        self._anchors = {anchor: self._follow(anchor) for anchor in dict.fromkeys(atom.anchor for atom in atoms)}
        self._sources: list[list[int]] = []
        self._terms: list[list[int]] = []
        self._blocks: list[list[int]] = []
        groups = [
            *(self._add_group(group, move_bits) for group in move_groups),
            self._add_group(for_labels, label_bits),
        ]
        self.code = tuple(
            np.array(rows, np.uint32) for rows in (self._links, self._sources, self._terms, self._blocks, groups)
        )

    def _in_text(self, atom: Atom) -> Atom:
        return atom._replace(offset=-atom.offset) if self._backward else atom

    def _follow(self, anchor: str) -> int:
        """The number of an anchor, which is added with those on the way to it."""
        number = int(anchor.startswith("n0"))
        links = re.findall(r"\D2?", anchor[2:])
        for link in ["below", *links] if anchor.startswith("s1") else links:
            step = number, _LINKS.index(link)
            if step not in self._links[2:]:
                self._links.append(step)
            number = self._links.index(step, 2)
        return number

    def _add_group(self, templates: list[StateTemplate], bits: int) -> list[int]:
        sources = set()
        for atom in chain.from_iterable(template.atoms for template in templates):
            anchor = self._anchors[atom.anchor]
            if atom.attribute == "distance":
                sources |= {(anchor, _POSITION), (self._follow("n0"), _POSITION)}
            else:
                sources.add((anchor, _FACTS.index(atom.attribute) if atom.attribute in _FACTS else _POSITION))
        group = [len(self._sources), len(self._sources) + len(sources), len(self._blocks), len(templates), bits]
        self._sources += [[*source, *_keys([f"low {source}", f"high {source}"])] for source in sorted(sources)]
        for start in range(0, len(templates), arc_eager.BLOCK_SIZE):
            self._add_block(templates[start : start + arc_eager.BLOCK_SIZE])
        return group

    def _add_block(self, templates: list[StateTemplate]) -> None:
        factors: dict[Atom, list[int]] = {}
        for lane, template in enumerate(templates):
            name = str(template)
            for atom, key in zip(template.atoms, _keys([f"{name}: {atom}" for atom in template.atoms]), strict=True):
                lanes = factors.setdefault(atom, [0] * arc_eager.BLOCK_SIZE)
                lanes[lane] = (lanes[lane] + (key | 1)) % 2**32
        attributes = [(a, self._columns.index(a._replace(anchor=""))) for a in factors if a.attribute not in _FACTS]
        facts = [(atom, _FACTS.index(atom.attribute)) for atom in factors if atom.attribute in _FACTS]
        first, padding = len(self._terms), [0] * (arc_eager.BLOCK_SIZE - len(templates))
        self._terms += [[*factors[atom], self._anchors[atom.anchor], column] for atom, column in attributes + facts]
        seeds, used = _keys(list(map(str, templates))), [2**32 - 1] * len(templates)
        self._blocks.append([*seeds, *padding, *used, *padding, first, first + len(attributes), len(self._terms)])

    def word_keys(self, attributes: Attributes) -> "WordKeys":
        return WordKeys(KeyMaker(self._keys, attributes), self._backward)

    def describe(
        self, template: StateTemplate, attributes: Attributes, labels: Sequence[str], facts: Sequence[Sequence[int]]
    ) -> str:
        """A feature's name in a corpus of one sentence, given the facts of each anchor."""

        def name(atom: Atom) -> str:
            known = facts[self._anchors[atom.anchor]]
            if atom.attribute not in _FACTS:
                position = attributes.corpus.n_words + 1 - known[_POSITION] if self._backward else known[_POSITION]
                read = describe([self._in_text(atom)], attributes, {atom.anchor: position if known[_POSITION] else -1})
                return f"{atom}={read.partition('=')[2]}"
            value = known[_FACTS.index(atom.attribute)]
            if atom.attribute.endswith("relations"):
                return f"{atom}={{{','.join(x for i, x in enumerate(labels) if value >> i % 64 & 1)}}}"
            names = {"relation": ["<none>", *labels], "distance": _DISTANCES}.get(atom.attribute)
            return f"{atom}={value if names is None else names[value]}"

        return " ".join(map(name, template.atoms)) or BIAS


def _keys(names: list[str]) -> list[int]:
    keys: list[int] = hashing.hash_strings(names).astype(np.uint32).tolist()
    return keys


class WordKeys(NamedTuple):
    maker: KeyMaker
    backward: bool

    def select(self, sentences: Ints, lengths: Ints) -> Ints:
        """(nodes, attributes) for these sentences, each with a row for no word before its words."""
        keys = arc_eager.keys_by_node(self.maker.node_keys(sentences), lengths)
        # Mirrored, each sentence ends with its row for no word. These rows are alike, so any may come first.
        return keys[np.roll(mirrored_words(lengths + 1), 1)] if self.backward else keys


def mirrored_words(lengths: Ints) -> Ints:
    """The numbers of the words with each sentence reversed."""
    ends = lengths.cumsum()
    words: Ints = np.repeat(2 * ends - lengths - 1, lengths) - np.arange(lengths.sum())
    return words
