"""Names the arcs of a finished tree."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from lingstruct.arrays import Bools, Ints
from lingstruct.corpus import Column, Corpus
from lingstruct.models.chain_model import ChainModel
from lingstruct.models.parsing.parser import ROOT, Parser, locate

_DISTANCES = [-7, -4, -2, -1, 1, 2, 3, 5, 8]
_MARKERS = ("ADP", "SCONJ", "CCONJ", "PART")


@dataclass(kw_only=True, eq=False, repr=False)
class RelationLabeller(ChainModel):
    """Classifies each word's relation to its head, given the tree around it.

    Templates can read the head `h`, the grandparent `g`, the word's first and last dependents `first` and `last`,
    its siblings `before` and `after`, and `marker`, its first dependent that is an adposition, conjunction or
    particle. The attributes `direction` and `distance` describe a word's own arc.
    """

    kind = "relation labeller"
    _default_epochs: ClassVar[int] = 4

    DELEXICALIZED_TEMPLATES: ClassVar[tuple[str, ...]] = (
        *("bias", "upos", "upos[h] direction", "upos upos[h] direction", "upos upos[h] distance"),
        *("upos upos[h] upos[g] direction[h]", "upos upos[h] upos[marker]", "upos upos[marker] direction"),
        *("upos upos[h] upos[first]", "upos upos[first] upos[last]", "upos upos[h] upos[marker] upos[last]"),
        *(
            "upos upos[h] direction upos[before] direction[before]",
            "upos upos[h] direction upos[after] direction[after]",
        ),
        *(
            "upos upos[h] upos[-1]",
            "upos upos[h] upos[1]",
            "upos upos[h] upos[h-1]",
            "upos upos[h] upos[h+1]",
        ),
    )
    TEMPLATES: ClassVar[tuple[str, ...]] = (
        *DELEXICALIZED_TEMPLATES,
        *(
            "lower",
            "lower upos[h] direction",
            "lower[h] upos direction",
            "suffix2 upos upos[h]",
            "shape shape[h] upos",
        ),
        *(
            "suffix2[h] upos[h] upos direction",
            "lower[marker] upos upos[h]",
            "lower[first] upos",
            "lower[-1] upos",
        ),
        *("lower[before] upos direction", "lower[after] upos direction"),
    )
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = ("cluster upos[h] direction", "cluster[h] upos direction")

    order: int = 0
    dropout: float = 0.1

    @classmethod
    def beside(cls, parser: Parser) -> Self:
        """A labeller that sees as much of the words as the parser does."""
        clusters = {name: lexicon for name, lexicon in parser.lexicons_.items() if name == "cluster"}
        templates = cls.DELEXICALIZED_TEMPLATES if parser.delexicalized else cls.TEMPLATES
        templates += cls.CLUSTER_TEMPLATES * bool(clusters)
        return cls(templates=templates, lexicons=clusters, l1=parser.l1, seed=parser.seed)

    def _columns(self, corpus: Corpus) -> Mapping[str, Column[Any]]:
        spans = locate(corpus, np.arange(corpus.n_words))[1] - corpus.heads
        attached = corpus.heads > 0
        distances = [f"<{limit}" for limit in _DISTANCES] + [f">={_DISTANCES[-1]}"]
        return {
            "direction": Column(attached * (1 + (spans > 0)), ["none", "left", "right"]),
            "distance": Column(attached * (1 + np.digitize(spans, _DISTANCES)), ["none", *distances]),
        }

    def _anchors(self, corpus: Corpus) -> Mapping[str, Ints]:
        positions = locate(corpus, np.arange(corpus.n_words))[1]
        dependents = np.flatnonzero(corpus.heads > 0)
        parents = dependents - positions[dependents] + corpus.heads[dependents]
        by_parent = np.argsort(parents, kind="stable")
        dependents, parents = dependents[by_parent], parents[by_parent]

        def anchor(words: Ints, values: Ints) -> Ints:
            """Each of `words` gets the first of its values."""
            column = np.full(corpus.n_words, -1, np.int32)
            distinct, first = np.unique(words, return_index=True)
            column[distinct] = values[first]
            return column

        siblings = parents[1:] == parents[:-1]
        earlier, later = dependents[:-1][siblings], dependents[1:][siblings]
        marks = corpus.upos.indices(_MARKERS)[dependents] >= 0
        return {
            "h": corpus.heads,
            "g": anchor(dependents, corpus.heads[parents]),
            "first": anchor(parents, positions[dependents]),
            "last": anchor(parents[::-1], positions[dependents[::-1]]),
            "before": anchor(later, positions[earlier]),
            "after": anchor(earlier, positions[later]),
            "marker": anchor(parents[marks], positions[dependents[marks]]),
        }

    def _search_space(self, corpus: Corpus) -> Bools | None:
        if ROOT not in self.labels_ or len(self.labels_) == 1:
            return None
        allowed: Bools = (corpus.heads == 0)[:, None] == (np.array(self.labels_) == ROOT)
        return allowed
