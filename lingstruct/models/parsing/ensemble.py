"""Parsers that vote on each arc (Sagae and Lavie 2006)."""

import warnings
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Self, cast

import numpy as np

from lingstruct.arrays import Floats, Ints, shards_of
from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.arcs import arc_offsets
from lingstruct.errors import InputError, InputWarning
from lingstruct.learn.training import Trainer
from lingstruct.models.model import restore
from lingstruct.models.parsing.arc_eager import ArcEagerParser
from lingstruct.models.parsing.arcs import best_trees, complete_trees, reachable
from lingstruct.models.parsing.graph_parser import GraphParser
from lingstruct.models.parsing.parser import Parser
from lingstruct.models.parsing.treebank import Examples, KnownHeads, Sentences, Treebank
from lingstruct.models.settings import stored_settings, with_shared_settings
from lingstruct.resources.clusters import Clusters
from lingstruct.runtime.storage import Stored
from lingstruct.runtime.threads import map_shards

_SHARD_SIZE = 2**19  # arcs
_SMALL_TREEBANK = 100_000  # words; there, one more member is cheap and evens out the chances of training
_TINY_TREEBANK, _EPOCHS = 5000, 6  # from so many words on, the arc-eager members gain little after so many epochs


@with_shared_settings
@dataclass(kw_only=True, eq=False, repr=False)
class EnsembleParser(Parser):
    """The most accurate parser: arc-eager parsers in both directions and a graph parser vote.

    Their errors differ. The tree has the highest sum of their mean probabilities of arcs, and may have crossing
    arcs. The graph parser then names its relations. A treebank under 100,000 words gets a fourth member, with a
    wider beam. The settings apply to each member, unless they are None.

    Args:
        morphology: whether to read the features, lemmas and XPOS tags that the training data has. The text to
            parse then needs them too, as it has in a `Pipeline`.
        valid_trees: whether to keep to the rules of the UD validator, if the tags and relations are UD's.
        delexicalized: whether to leave out the words, for transfer to other languages.
        hash_bits: features are hashed into 2 ** hash_bits rows; by default, by the size of the data.
        templates: must be None, since the members read different things.
        (shared settings)

    Attributes:
        members_: the trained parsers.
    """

    kind = "ensemble parser"

    loss: str = "cost-log"
    dropout: float = 0.3

    @property
    def reads(self) -> tuple[str, ...]:
        members = self.members_ if self.__sklearn_is_fitted__() else self._new_members(0)
        return tuple(dict.fromkeys(layer for member in members for layer in member.reads))

    def predict_marginals(self, sentences: Sentences, *, known: KnownHeads | None = None) -> list[Floats]:
        """For each sentence, the members' mean probability of each arc: [head, dependent], with the root at 0."""
        treebank = self._whole(sentences, known)
        corpus, packed = treebank.corpus, self.arc_marginals(treebank.corpus, None if known is None else treebank)
        bounds = zip(pairwise(arc_offsets(corpus)), corpus.lengths, strict=True)
        return [packed[start:end].reshape(n + 1, n + 1) for (start, end), n in bounds]

    def arc_marginals(self, corpus: Corpus, known: Treebank | None = None) -> Floats:
        votes = sum(member.arc_marginals(corpus, known) for member in self._on_threads())
        return np.asarray(votes / np.float32(len(self.members_)))

    def prune(self, threshold: float) -> Self:
        """Forgets the weights within `threshold` of zero, to make the model's file smaller."""
        self.check_fitted()
        self.members_: list[Parser] = [copy(member).prune(threshold) for member in self.members_]
        self.optimizers_ = {}
        return self

    def with_clusters(self, clusters: Clusters) -> Self:
        """A copy that looks words up in these clusters, such as another language's half of cross-lingual ones."""
        self.check_fitted()
        parser = copy(self).set_params(clusters=clusters)
        parser.members_ = [member.with_clusters(clusters) for member in self.members_]
        return parser

    def trainer(self) -> Trainer:
        """The training settings of the first member, with those that are None resolved."""
        return cast(ArcEagerParser, self._new_members(0)[0]).trainer()

    def _new_members(self, n_words: int) -> list[Parser]:
        epochs = None if n_words < _TINY_TREEBANK else _EPOCHS
        members: list[Parser] = [ArcEagerParser(epochs=epochs), ArcEagerParser(epochs=epochs, backward=True)]
        if n_words < _SMALL_TREEBANK:
            members.append(ArcEagerParser(epochs=epochs, beam_size=16))
        members.append(GraphParser(projective=False, epochs=8, learning_rate=0.07))
        return list(map(self._configured, members, count(self.seed)))

    def _configured(self, member: Parser, seed: int) -> Parser:
        settings = {name: value for name, value in self.get_params(deep=False).items() if value is not None}
        return copy(member).set_params(**settings | {"seed": seed, "n_threads": self.n_threads})

    def _fit(self, examples: Examples, dev: Treebank | None, one_pass: bool) -> Self:
        if self.templates is not None:
            raise InputError("an EnsembleParser takes no `templates`, since its members read different things")
        members = self._new_members(examples.treebank.corpus.n_words)
        if self._resumes(one_pass):
            members = list(map(self._configured, self.members_, count(self.seed)))
        optimizers = self.take_optimizers()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*crossing arcs", InputWarning)  # the graph parser learns those
            for number, member in enumerate(members):
                member.optimizers_ = {name[1:]: it for name, it in optimizers.items() if name[0] == str(number)}
                member._fit(examples, dev, one_pass)
        self.members_, self.optimizers_ = members, {}
        for number, member in enumerate(members):
            self.optimizers_ |= {f"{number}{name}": it for name, it in member.take_optimizers().items()}
        self.record(members[0].trained_on_)
        return self

    def _is_projective(self) -> bool:
        return False

    def _morphology_read(self) -> Sequence[str]:
        return self.members_[0].state_.morphology_layers

    def _on_threads(self) -> list[Parser]:
        return [copy(member).set_params(n_threads=self.n_threads) for member in self.members_]

    def _labeller(self) -> GraphParser:
        graph_parser = cast(GraphParser, self.members_[-1])
        return copy(graph_parser).set_params(valid_trees=self.valid_trees, n_threads=self.n_threads)

    def _parse(self, corpus: Corpus, keep_heads: bool, known: Labels | None) -> Corpus:
        text, alone, labeller = corpus.replace(source=None), copy(self).set_params(n_threads=1), self._labeller()

        def parse(sentences: Ints) -> Ints:
            part = text.select(sentences)
            guidelines = labeller._guidelines(part, labeller._relations(), None)
            votes = alone.arc_marginals(part, reachable(Treebank.of(part), True, 1) if keep_heads else None)
            if not keep_heads:
                return best_trees(votes, part.lengths, False, guidelines)
            heads = complete_trees(part, votes, True, 1)
            return heads if guidelines is None else guidelines.heads(heads, part.heads >= 0)

        shards = map_shards(parse, shards_of((corpus.lengths + 1) ** 2, _SHARD_SIZE), self.n_threads)
        return corpus.replace(heads=np.concatenate([np.zeros(0, np.int32), *shards]).astype(np.int32))

    def _label(self, parsed: Corpus, known: Labels | None) -> Labels:
        return self._labeller()._label(parsed, known)

    def _store(self, stored: Stored) -> None:
        stored.facts["settings"] = stored_settings(self)
        stored.parts = {f"member{number}": member.stored() for number, member in enumerate(self.members_, 1)}

    def _restore(self, stored: Stored) -> None:
        self.set_params(**stored.facts["settings"])
        self.members_ = [restore(part) for part in stored.parts.values()]
        *beams, last = map(type, self.members_)
        if set(beams) != {ArcEagerParser} or last is not GraphParser:
            raise ValueError("its parts are of the wrong kinds")
