"""The template language, and the hashing of templates over words.

A template is a string of atoms whose values are joined into one feature: `lower[-1] suffix3`. An atom is an
attribute and, in brackets, where to read it: an offset, an anchor or both, as in `upos[h+1]`.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from lingstruct._ext import hashing
from lingstruct.arrays import Ints, offsets_of
from lingstruct.features.attributes import Attributes, is_of_form

BIAS = "bias"  # the template with no atoms, which always fires

_NO_ANCHORS = np.zeros((0, 0), np.int32)
_ATOM = re.compile(r"(\w+)(?:\[([a-z]\w*)?([+-]?[0-9]{1,4})?\])?")


class Atom(NamedTuple):
    attribute: str
    anchor: str  # empty for the word itself
    offset: int

    def __str__(self) -> str:
        place = f"{self.anchor}{self.offset:+}" if self.offset else self.anchor or "0"
        return f"{self.attribute}[{place}]"


def parse(template: str) -> list[Atom]:
    atoms = []
    for text in [] if template == BIAS else template.split():
        if not (match := _ATOM.fullmatch(text)):
            raise ValueError(f"cannot read {text!r} in the template {template!r}; atoms look like suffix3[-1]")
        atoms.append(Atom(match[1], match[2] or "", int(match[3] or 0)))
    return atoms


def checked(templates: Sequence[str]) -> list[str]:
    """The templates without repeats."""
    if isinstance(templates, str) or not all(isinstance(template, str) for template in templates):
        raise TypeError("templates must be a list of strings, such as ['lower', 'lower[-1] suffix3']")
    return list(dict.fromkeys(templates))


def layers_read(templates: Iterable[str], lexicons: Collection[str]) -> tuple[str, ...]:
    """The attributes that word templates take from the layers of a corpus."""
    names = dict.fromkeys(atom.attribute for template in templates for atom in parse(template))
    return tuple(name for name in names if not is_of_form(name) and name not in lexicons)


class Program(NamedTuple):
    """Templates as `hashing.template_keys` takes them."""

    attributes: tuple[str, ...]
    atoms: Ints
    atom_numbers: Ints
    atom_offsets: Ints
    seeds: Ints

    @classmethod
    def of(cls, templates: Sequence[Sequence[Atom]], names: Sequence[str], anchors: Sequence[str]) -> Self:
        """Keys depend on the templates' `names`, never on their order."""
        atoms = [atom for template in templates for atom in template]
        read = tuple(dict.fromkeys(atom.attribute for atom in atoms))
        places = {name: place for place, name in enumerate(["", *anchors], -1)}
        for atom in atoms:
            if atom.anchor not in places:
                offered = ", ".join(anchors) or "no anchors"
                raise ValueError(f"a template reads {atom}, but this model offers {offered}")
        numbers = {atom: number for number, atom in enumerate(dict.fromkeys(atoms))}
        coded = [(read.index(atom.attribute), places[atom.anchor], atom.offset) for atom in numbers]
        return cls(
            read,
            np.array(coded, np.int32).reshape(-1, 3),
            np.array([numbers[atom] for atom in atoms], np.int32),
            offsets_of(np.array(list(map(len, templates)), np.int64)).astype(np.int32),
            hashing.hash_strings(list(names)),
        )


class KeyMaker:
    """Hashes lists of atoms at the words of a corpus."""

    def __init__(self, program: Program, attributes: Attributes):
        anchors = np.array(list(attributes.anchors.values()), np.int32) if attributes.anchors else _NO_ANCHORS
        self._text = attributes.hashes(program.attributes), anchors, attributes.written.packed[2]
        self._program = program[1:]

    def keys(self, sentences: Ints) -> Ints:
        """(words, templates) for these sentences."""
        return hashing.template_keys(*self._text, np.ascontiguousarray(sentences, np.int64), *self._program, False)

    def node_keys(self, sentences: Ints) -> Ints:
        """(templates, nodes) in 32 bits. The nodes are each sentence's root, and then its words."""
        return hashing.template_keys(*self._text, np.ascontiguousarray(sentences, np.int64), *self._program, True)


def word_keys(templates: Sequence[str], attributes: Attributes) -> KeyMaker:
    return KeyMaker(word_program(tuple(templates), tuple(attributes.anchors)), attributes)


@lru_cache
def word_program(templates: tuple[str, ...], anchors: tuple[str, ...]) -> Program:
    parsed = [parse(template) for template in templates]
    return Program.of(parsed, [" ".join(map(str, atoms)) for atoms in parsed], anchors)


def describe(atoms: Sequence[Atom], attributes: Attributes, positions: dict[str, int]) -> str:
    """A feature's name in a corpus of one sentence. `positions` gives each anchor's word, counted from 1."""

    def value(atom: Atom) -> str | None:
        anchor = positions[atom.anchor]
        if anchor < 0 or (anchor == 0 and not atom.offset):
            return "<root>" if anchor == 0 else "<none>"
        if not 0 < anchor + atom.offset <= attributes.corpus.n_words:
            return "<start>" if atom.offset < 0 else "<end>"
        return attributes.value(atom.attribute, anchor + atom.offset - 1)

    return " ".join(f"{atom}={value(atom)}" for atom in atoms) or BIAS
