"""A parser for any language, from the treebanks of others."""

from collections.abc import Mapping
from copy import copy
from dataclasses import asdict, dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np

from lingstruct.arrays import Floats, any_per_piece
from lingstruct.corpus import Corpus, Labels
from lingstruct.errors import InputError
from lingstruct.models.model import Model, origins, restore
from lingstruct.models.parsing.graph_parser import GraphParser
from lingstruct.models.parsing.parser import MAX_WORDS
from lingstruct.models.parsing.relations import RelationLabeller
from lingstruct.resources.typology import Typology
from lingstruct.runtime import progress
from lingstruct.runtime.storage import Stored
from lingstruct.runtime.tables import shapes_of
from lingstruct.runtime.threads import map_shards
from lingstruct.transfer.arc_order import order_in_trees
from lingstruct.transfer.sharing import FEATURE_SETS, GROUPS, LABELLER_TEMPLATES, with_typology
from lingstruct.transfer.similarity import agreements, nearness, tag_pairs
from lingstruct.transfer.word_order import estimate_typology, with_upos

MIXTURE = "mixture"

_SOURCE_BITS, _JOINT_BITS = 17, 20
_LABELLER_WORDS = 10_000  # of each language; the same for all, so that none imposes its conventions
_RENAMED = {"sharing parser": GraphParser.kind, "sharing labeller": RelationLabeller.kind}  # since format 1


@dataclass(kw_only=True, eq=False, repr=False)
class UniversalParser(Model):
    """Parses UPOS-tagged text in any language, reading the tags alone.

    It estimates the word order from each corpus that it is given. `for_text` settles it once and for all.

    Args:
        features: "mixture" trains a parser on each treebank, and averages them with more weight on those
            whose tags are ordered like the text's. "delex", "bare", "share", "similar" and "family" train one
            parser on all treebanks, with the feature sets of Täckström, McDonald and Nivre (2013). The last two
            fall back on "share" for a language whose group has no treebank.
        max_words: a larger treebank is sampled down to this many words.
        epochs: passes over each treebank.
        seed: one seed gives one model, whatever the number of threads.
        n_threads: by default, the cores available.
        notes: JSON values to keep with the model, such as its licence.

    Attributes:
        sources_: the Typology of each language trained on.
        typology_: the one that `for_text` settled on, or None.
        shares_: the weight that it then gave each source.
    """

    kind = "universal parser"

    features: str = MIXTURE
    max_words: int = 30_000
    epochs: int = 3
    seed: int = 0
    notes: dict[str, Any] | None = None

    @property
    def reads(self) -> tuple[str, ...]:
        return ("upos",)

    @property
    def writes(self) -> tuple[str, ...]:
        return ("heads", "deprels")

    def fit(self, treebanks: Mapping[str, Corpus], typologies: Mapping[str, Typology] | None = None) -> Self:
        """Trains on a treebank for each language. What `typologies` leaves unknown is estimated."""
        if self.features not in (MIXTURE, *FEATURE_SETS):
            raise ValueError(f"features must be one of {MIXTURE}, {', '.join(FEATURE_SETS)}; got {self.features!r}")
        samples, sources = sample_sources(treebanks, typologies, self.max_words, self.seed)
        tables: Mapping[str, Floats]
        if self.features == MIXTURE:
            given = typologies or {}
            sources = {it: sources[it] | order_in_trees(samples[it]) | given.get(it, Typology()) for it in sources}
            parser, tables = self._fit_each(samples)
        else:
            parser, tables = self._fit_jointly(self.features, samples, sources), {}
        fallback = self._fit_jointly("share", samples, sources) if self.features in GROUPS else None
        labeller = self._fit_labeller(samples, sources)
        self._parser, self._tables, self._labeller, self._fallback = parser, tables, labeller, fallback
        self.sources_ = sources
        self._tag_pairs: Floats | None = np.stack([tag_pairs(sample) for sample in samples.values()])
        self.typology_: Typology | None = None
        self.shares_: Floats = np.full(len(sources), 1 / len(sources), np.float32)
        self.record(source_records(treebanks))
        return self

    def for_text(self, corpus: Corpus, typology: Typology | None = None) -> Self:
        """This parser, settled on the word order of `corpus`, or on what `typology` says of it.

        A parser that is settled already stays as it is, unless `typology` is given.
        """
        self.check_fitted()
        settled = copy(self)
        if typology is not None or self.typology_ is None:
            tagged, stated = with_upos(corpus), typology or Typology()
            settled.typology_ = estimate_typology(tagged, stated)
            settled.shares_ = self._shares(settled.typology_, stated, tag_pairs(tagged))
            words = f"{corpus.n_words:,} word{'s' * (corpus.n_words != 1)}"
            basis = f"known: {typology}; the rest estimated" if typology else "estimated"
            progress.note(f"Word order ({basis} from {words}): {settled.describe()}")
        return settled

    def describe(self) -> str:
        """What is assumed of the language, and which sources count most."""
        self.check_fitted()
        if self.typology_ is None:
            return "the word order of each text is estimated from its tags"
        assumed = str(self.typology_) if self.typology_ else "unknown"
        if not self._tables:
            return assumed
        shares = zip(self.sources_, self.shares_, strict=True)
        nearest = sorted(shares, key=lambda pair: -pair[1])[:4]
        return f"{assumed}; nearest sources: {', '.join(f'{name} {share:.0%}' for name, share in nearest)}"

    def arc_scores(self, corpus: Corpus) -> Floats:
        """The score of every arc, packed as `Tree` takes them."""
        parser, text = self._prepared(corpus)
        return parser.arc_scores(text)

    def relation_marginals(self, parsed: Corpus) -> tuple[Floats, list[str]]:
        """The probability of each relation in whole trees, (words, relations), and the relations."""
        if self._labeller is None:
            return np.zeros((parsed.n_words, 0), np.float32), []
        text = with_typology(with_upos(parsed), self.for_text(parsed).typology_ or Typology())
        return copy(self._labeller).set_params(n_threads=self.n_threads).label_marginals(text)

    def prune(self, threshold: float) -> Self:
        """Forgets the features of relations whose weights are all within `threshold` of zero, for a smaller file."""
        self.check_fitted()
        self._labeller = self._labeller and copy(self._labeller).prune(threshold)
        return self

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        parser, text = self._prepared(corpus)
        parsed = parser.annotate(text, keep=keep)
        return corpus.replace(heads=parsed.heads, deprels=parsed.deprels)

    def _prepared(self, corpus: Corpus) -> tuple[GraphParser, Corpus]:
        """The parser for this text, and the text as it reads it."""
        settled = self.for_text(corpus)
        typology = settled.typology_ or Typology()
        group = GROUPS.get(self.features, str)
        has_kin = group(typology) in map(group, self.sources_.values())
        parser = copy(self._parser if has_kin else self._fallback or self._parser).set_params(n_threads=self.n_threads)
        if self._tables:
            # The model is linear, so the mean of the weights gives the mean of the scores at the cost of one.
            weights = {name: np.tensordot(settled.shares_, table, 1) for name, table in self._tables.items()}
            parser.state_ = replace(parser.state_, weights=weights)
        parser.labeller_ = self._labeller
        return parser, with_typology(with_upos(corpus), typology)

    def _shares(self, typology: Typology, stated: Typology, pairs: Floats | None) -> Floats:
        """Each source's weight in the mixture. An order that was stated counts twice."""
        logs = agreements(typology, self.sources_.values())
        if pairs is not None and self._tag_pairs is not None:  # files of format 1 have none
            logs = nearness(logs + agreements(stated, self.sources_.values()), pairs, self._tag_pairs)
        weights = np.exp(logs)
        shares: Floats = weights / weights.sum()
        return shares

    def _fit_each(self, samples: dict[str, Corpus]) -> tuple[GraphParser, dict[str, Floats]]:
        """A parser without weights, and for each of its tables the weights that each source gives it."""
        parsers = []
        with progress.task("Training a parser on each treebank", len(samples)) as advance:
            for parser in map_shards(self._fit_source, list(samples.items()), self.n_threads):
                parsers.append(parser)
                advance(1)
        tables = {name: np.stack([each.weights_[name] for each in parsers]) for name in parsers[0].weights_}
        blank = copy(parsers[0])
        blank.state_ = replace(blank.state_, weights={name: np.zeros_like(it[0]) for name, it in tables.items()})
        return blank, tables

    def _fit_source(self, source: tuple[str, Corpus]) -> GraphParser:
        parser = self._new_parser("delex", _SOURCE_BITS).set_params(n_threads=1)
        return parser.fit(_unlabelled(source[1]))

    def _fit_jointly(self, features: str, samples: dict[str, Corpus], sources: dict[str, Typology]) -> GraphParser:
        return self._new_parser(features, _JOINT_BITS).fit(_unlabelled(_pooled(samples, sources)))

    def _new_parser(self, features: str, bits: int) -> GraphParser:
        templates = FEATURE_SETS[features]
        return GraphParser(
            templates=templates,
            delexicalized=True,
            min_risk=True,
            hash_bits=bits,
            epochs=self.epochs,
            seed=self.seed,
            n_threads=self.n_threads,
        )

    def _fit_labeller(self, samples: dict[str, Corpus], sources: dict[str, Typology]) -> RelationLabeller | None:
        whole = {name: _first(_whole_trees(sample), _LABELLER_WORDS) for name, sample in samples.items()}
        labeller = RelationLabeller(templates=LABELLER_TEMPLATES, epochs=2, seed=self.seed, n_threads=self.n_threads)
        corpus = _pooled(whole, sources)
        if not corpus.deprels.known().any():
            return None
        # Subtypes, as in nmod:poss, are each language's own.
        universal = (frozenset(name.partition(":")[0] for name in names) for names in corpus.deprels.values)
        labeller.learn(corpus.replace(deprels=Labels.merged(corpus.deprels.ids, universal)))
        return labeller

    def _store(self, stored: Stored) -> None:
        settings = self.get_params()
        del settings["n_threads"], settings["notes"]
        stored.facts |= {
            "settings": settings,
            "notes": self.notes,
            "sources": {name: asdict(typology) for name, typology in self.sources_.items()},
            "typology": None if self.typology_ is None else asdict(self.typology_),
            "assumed": self.describe(),
        }
        stored.weights = self._tables
        if self._tag_pairs is not None:
            stored.arrays = {"tag_pairs": self._tag_pairs, "shares": self.shares_}
        parts = {"parser": self._parser, "labeller": self._labeller, "fallback": self._fallback}
        stored.parts = {name: part.stored() for name, part in parts.items() if part is not None}

    def _restore(self, stored: Stored) -> None:
        facts = stored.facts
        self.set_params(**facts["settings"], notes=facts["notes"])
        self.sources_ = {name: Typology(**values) for name, values in facts["sources"].items()}
        self.typology_ = None if facts["typology"] is None else Typology(**facts["typology"])
        parts = {name: restore(replace(it, kind=_RENAMED.get(it.kind, it.kind))) for name, it in stored.parts.items()}
        self._parser, self._tables = parts["parser"], dict(stored.weights)
        self._labeller, self._fallback = parts.get("labeller"), parts.get("fallback")
        if any(
            type(part) is not (RelationLabeller if name == "labeller" else GraphParser) for name, part in parts.items()
        ):
            raise ValueError("its parts are of the wrong kinds")
        # The kernels trust these shapes.
        shapes = {name: (len(self.sources_), *shape) for name, shape in shapes_of(self._parser.weights_).items()}
        if self._tables and shapes_of(self._tables) != shapes:
            raise ValueError("its weights do not fit its sources")
        self._tag_pairs = stored.arrays.get("tag_pairs")
        self.shares_ = stored.arrays.get("shares", self._shares(self.typology_ or Typology(), Typology(), None))
        shape = (len(self.sources_), *tag_pairs(Corpus.from_sentences([])).shape)
        if self.shares_.shape != shape[:1] or (self._tag_pairs is not None and self._tag_pairs.shape != shape):
            raise ValueError("its tag counts do not fit its sources")


def sample_sources(
    treebanks: Mapping[str, Corpus], typologies: Mapping[str, Typology] | None, max_words: int, seed: int
) -> tuple[dict[str, Corpus], dict[str, Typology]]:
    """Up to `max_words` of each treebank, in random order, and each one's typology."""
    if not isinstance(treebanks, Mapping) or not all(isinstance(c, Corpus) for c in treebanks.values()):
        raise TypeError("treebanks must map each language's name to a Corpus, as in {'de': ls.read(path)}")
    if not treebanks:
        raise ValueError("there are no treebanks to learn from")
    if not isinstance(max_words, Integral) or max_words < 1:
        raise ValueError(f"max_words must be a whole number of at least 1; got {max_words!r}")
    samples, sources = {}, {}
    for name, treebank in treebanks.items():
        usable = any_per_piece(treebank.heads >= 0, treebank.offsets) & (treebank.lengths <= MAX_WORDS)
        if not usable.any():
            raise InputError(f"the treebank {name} has no heads to learn from; text to be parsed is the target")
        tagged = with_upos(treebank.replace(source=None), f"the treebank {name}")
        shuffled = tagged.select(np.random.default_rng(seed).permutation(np.flatnonzero(usable)))
        samples[name] = _first(shuffled, max_words)
        sources[name] = estimate_typology(samples[name], (typologies or {}).get(name, Typology()))
    return samples, sources


def source_records(treebanks: Mapping[str, Corpus]) -> list[dict[str, Any]]:
    return [{"language": name, **record} for name, corpus in treebanks.items() for record in origins(corpus)]


def _pooled(samples: dict[str, Corpus], sources: dict[str, Typology]) -> Corpus:
    return Corpus.concatenate([with_typology(sample, sources[name]) for name, sample in samples.items()])


def _first(corpus: Corpus, n_words: int) -> Corpus:
    """The sentences that start within the first `n_words`."""
    return corpus.select(np.flatnonzero(corpus.offsets[:-1] < n_words))


def _whole_trees(corpus: Corpus) -> Corpus:
    return corpus.select(np.flatnonzero(~any_per_piece(corpus.heads < 0, corpus.offsets)))


def _unlabelled(corpus: Corpus) -> Corpus:
    return corpus.replace(deprels=Labels.unknown(corpus.n_words))
