"""Features of a transition parser's states.

A state template reads words by their place. An anchor starts at the top of the stack `s0`, the word below it
`s1` or the front of the buffer `n0`, and may go on to a word's head `h`, its outermost dependents `l` and `r`,
the next ones `l2` and `r2`, or the first word of its subtree `e`: `upos[s0hl] lower[n0+1]`. A template with
the atom `label` scores the label of a new arc, and one without it scores the move.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lingstruct._ext import hashing
from lingstruct.arrays import Ints
from lingstruct.features.attributes import Attributes
from lingstruct.features.templates import BIAS, Atom, KeyMaker, describe, parse

# Both are numbered as in ext/transitions.pxd.
_LINKS = ("below", "h", "l", "l2", "r", "r2", "e")
_FACTS = ("relation", "left_valency", "right_valency", "left_relations", "right_relations", "distance")

_DISTANCES = ("<none>", *"12345", "6-7", "8-12", "13+")
_ANCHOR = re.compile(r"(s0|s1|n0)((?:[lr]2?|[he]){0,8})")
_LABEL = Atom("label", "", 0)
_NO_WORD = 0x5BD1E995  # any key will do


@dataclass(frozen=True)
class StateTemplate:
    atoms: tuple[Atom, ...]
    labelled: bool

    def __str__(self) -> str:
        return " ".join([*map(str, self.atoms), *["label"] * self.labelled]) or BIAS


def parse_state_template(template: str) -> StateTemplate:
    parsed = parse(template)
    atoms = tuple(atom for atom in parsed if atom != _LABEL)
    for atom in atoms:
        if not _ANCHOR.fullmatch(atom.anchor) or (atom.attribute in _FACTS and atom.offset):
            raise ValueError(
                f"cannot use the arc-eager template {template!r}: atoms read s0, s1 or n0, and from there h, l, "
                "l2, r, r2 or e, as in upos[s0h]; only the attributes of words take an offset, as in upos[n0+1]"
            )
    return StateTemplate(atoms, _LABEL in parsed)


class StateProgram:
    """Templates compiled to the arrays that ext/state_features.pxd describes, those for moves first."""

    def __init__(self, templates: Sequence[str], bits: int):
        self.templates = sorted(dict.fromkeys(map(parse_state_template, templates)), key=lambda t: t.labelled)
        self.n_move_templates = sum(not template.labelled for template in self.templates)
        atoms = list(dict.fromkeys(atom for template in self.templates for atom in template.atoms))
        if not atoms or not self.n_move_templates:
            raise ValueError("the templates must read some word, and one at least must be without `label`")
        self._columns = list(dict.fromkeys(a._replace(anchor="") for a in atoms if a.attribute not in _FACTS))
        self._links = [(0, 0), (1, 0)]  # stand-ins for the top and the front
        self._anchors = {atom.anchor: self._follow(atom.anchor) for atom in atoms}
        coded = [(self._anchors[atom.anchor], self._column(atom)) for atom in atoms]
        terms = [(template, atom) for template in self.templates for atom in template.atoms]
        factors = hashing.hash_strings([f"{template}: {atom}" for template, atom in terms]).astype(np.uint32)
        seeds = hashing.hash_strings(list(map(str, self.templates))).astype(np.uint32)
        ends = np.cumsum([len(template.atoms) for template in self.templates])
        self.code = (
            np.array(self._links, np.int32),
            np.array(coded, np.int32),
            np.column_stack([[atoms.index(atom) for _, atom in terms], factors | 1]).astype(np.uint32),
            np.column_stack([seeds, ends]).astype(np.uint32),
            self.n_move_templates,
            bits,
        )

    def _follow(self, anchor: str) -> int:
        """The number of an anchor, which is added with those on the way to it."""
        number = int(anchor.startswith("n0"))
        for link in ["below"] * anchor.startswith("s1") + re.findall(r"\D2?", anchor[2:]):
            step = number, _LINKS.index(link)
            if step not in self._links[2:]:
                self._links.append(step)
            number = self._links.index(step, 2)
        return number

    def _column(self, atom: Atom) -> int:
        if atom.attribute in _FACTS:
            return ~_FACTS.index(atom.attribute)
        return self._columns.index(atom._replace(anchor=""))

    def word_keys(self, attributes: Attributes) -> "WordKeys":
        columns = self._columns or [Atom("form", "", 0)]  # the kernel takes no empty array
        return WordKeys(KeyMaker([[atom] for atom in columns], list(map(str, columns)), attributes))

    def describe(
        self,
        template: StateTemplate,
        attributes: Attributes,
        labels: Sequence[str],
        positions: Sequence[int],
        facts: Sequence[Sequence[int]],
    ) -> str:
        """A feature's name in a corpus of one sentence, given the position and the facts of each anchor."""

        def name(atom: Atom) -> str:
            anchor = self._anchors[atom.anchor]
            if atom.attribute not in _FACTS:
                return describe([atom], attributes, {atom.anchor: positions[anchor] or -1})
            value = facts[anchor][_FACTS.index(atom.attribute)]
            if atom.attribute.endswith("relations"):
                return f"{atom}={{{','.join(x for i, x in enumerate(labels) if value >> i % 64 & 1)}}}"
            names = {"relation": ["<none>", *labels], "distance": _DISTANCES}.get(atom.attribute)
            return f"{atom}={value if names is None else names[value]}"

        return " ".join(map(name, template.atoms)) or BIAS


@dataclass(frozen=True)
class WordKeys:
    maker: KeyMaker

    def select(self, sentences: Ints, lengths: Ints) -> Ints:
        """(nodes, attributes) for these sentences, each with a row for no word before its words."""
        keys = self.maker.keys(sentences, with_root=True).astype(np.uint32)
        keys[np.cumsum(lengths + 1) - lengths - 1] = _NO_WORD
        return keys
