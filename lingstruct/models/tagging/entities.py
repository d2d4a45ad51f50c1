"""The named-entity recognizer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple, Self, TypeAlias

import numpy as np

from lingstruct.arrays import Bools, Floats, offsets_of, ranges
from lingstruct.corpus import Corpus, Label, Labels
from lingstruct.corpus.corpus import flatten
from lingstruct.corpus.spans import SCHEMES, Spans, convert, scheme_of
from lingstruct.errors import InputError
from lingstruct.evaluate import score
from lingstruct.learn.lattice import Scorer
from lingstruct.learn.targets import Constraints, Evidence, Known, Target
from lingstruct.models.chain_model import ChainModel
from lingstruct.models.tagging.entity_tags import allowed_states, bans, having, states_for
from lingstruct.runtime.storage import Stored
from lingstruct.structures import Chain

Sentences: TypeAlias = Corpus | Iterable[Sequence[str]]
Tags: TypeAlias = Iterable[Sequence[Label]]

UNMARKED = ("outside", "unknown", "other-types")


class Entity(NamedTuple):
    """The words `sentence[start:end]`, and the probability that just they are an entity of this type."""

    start: int
    end: int
    type: str
    confidence: float


def _runs(attribute: str, *runs: tuple[int, int]) -> list[str]:
    """A template for each run of positions, its ends included."""
    return [" ".join(f"{attribute}[{i}]" for i in range(first, last + 1)) for first, last in runs]


_SINGLES = (-1, -1), (0, 0), (1, 1)
_SHORT = *_SINGLES, (-1, 0), (0, 1), (-1, 1)
_LONG = *_SHORT, (-2, 1), (-1, 2)
_AFFIXES = [f"{side}{size}" for side in ("prefix", "suffix") for size in range(1, 6)]


@dataclass(kw_only=True, eq=False, repr=False)
class EntityRecognizer(ChainModel):
    """A linear-chain CRF over legal sequences of entity tags, from full, partial or ambiguous annotation.

    Tags may be in IOB1, IOB2, BIOES or BILOU. A set of tags is one of these, and None is unknown.

    Args:
        scheme: in which `predict` answers; by default, that of the training tags.
        unmarked: what the words outside the marked entities are: "outside" any entity, "unknown", or
            perhaps entities of "other-types", those that only the other corpora given to `fit` mark. These
            words are the ones tagged O, by default outside; or, in a corpus with no O, the ones with no tag,
            by default unknown.
        entity_rate: where unmarked words are unknown, the share of all words expected to be in entities.

    Attributes:
        labels_: the BIOES tags that the model scores, whatever the scheme.
    """

    kind = "entity recognizer"

    # Table 8.2 of the dissertation, and word shapes and a wider window.
    TEMPLATES: ClassVar[tuple[str, ...]] = (
        *("bias", "form", "long_shape", "lower[-2]", "lower[2]"),
        *_runs("lower", *_SHORT),
        *(template for name in [*_AFFIXES, "hyphen"] for template in _runs(name, *_SINGLES)),
        *_runs("capital", *_SHORT),
        *_runs("shape", *_SHORT),
    )
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = tuple(_runs("cluster", *_LONG))
    UPOS_TEMPLATES: ClassVar[tuple[str, ...]] = tuple(_runs("upos", *_LONG))
    EDGE_TEMPLATES: ClassVar[tuple[str, ...]] = tuple(_runs("capital", *_SINGLES))

    dropout: float = 0.3
    scheme: str | None = None
    unmarked: str | None = None
    entity_rate: float = 0.12

    @property
    def writes(self) -> tuple[str, ...]:
        return ("entities",)

    def fit(
        self,
        sentences: Sentences | Sequence[Corpus],
        tags: Tags | None = None,
        *,
        dev: Corpus | tuple[Sentences, Tags] | None = None,
        sample_weight: Sequence[float] | None = None,
    ) -> Self:
        """Trains on words and tags, a Corpus, or several. With `dev`, it keeps the weights with the best F1."""
        held_out = dev if dev is None or isinstance(dev, Corpus) else _tagged(*dev)
        return self._learn(_corpora(sentences, tags), held_out, sample_weight, False)

    def partial_fit(
        self, sentences: Sentences, tags: Tags | None = None, *, sample_weight: Sequence[float] | None = None
    ) -> Self:
        """One more pass over these sentences, which may bring new words and new types."""
        return self._learn(_corpora(sentences, tags), None, sample_weight, True)

    def predict(self, sentences: Sentences, *, known: Tags | None = None) -> list[list[str]]:
        """The best tags. Those in `known` are held fixed and inform their neighbours."""
        corpus = self._with_known(sentences, known)
        tags = self._spans(corpus).tags(corpus.offsets, self.scheme or self._scheme)
        return corpus.split(tags.map("".join).tolist())

    def predict_spans(self, sentences: Sentences, *, known: Tags | None = None) -> list[list[Entity]]:
        """The entities of `predict`, each with its confidence."""
        corpus = self._with_known(sentences, known)
        spans = self._spans(corpus)
        steps = self._query(corpus, self._held(corpus), _step_chances)
        chances = np.concatenate([np.zeros(0), *steps])
        words = ranges(spans.starts, spans.ends - spans.starts)
        confidences = np.multiply.reduceat(chances[words], offsets_of(spans.ends - spans.starts)[:-1])
        found: list[list[Entity]] = [[] for _ in range(len(corpus))]
        owners = np.searchsorted(corpus.offsets, spans.starts, "right") - 1
        starts, ends = (edge - corpus.offsets[owners] for edge in (spans.starts, spans.ends))
        columns = starts, ends, spans.types, np.minimum(confidences, 1)
        for owner, *entity in zip(owners, *(column.tolist() for column in columns), strict=True):
            found[owner].append(Entity(*entity))
        return found

    def predict_marginals(self, sentences: Sentences, *, known: Tags | None = None) -> list[list[dict[str, float]]]:
        """The probability of each IOB2 tag at each word."""
        corpus = self._with_known(sentences, known)
        as_iob2 = [{"S": "B", "E": "I"}.get(state[0], state[0]) + state[1:] for state in self.labels_]
        names = list(dict.fromkeys(as_iob2))
        rows = self._marginals(corpus, self._held(corpus)) @ (np.array(as_iob2)[:, None] == names)
        return corpus.split([dict(zip(names, row, strict=True)) for row in rows.tolist()])

    def predict_top_k(
        self, sentences: Sentences, k: int, *, known: Tags | None = None
    ) -> list[list[tuple[list[str], float]]]:
        """For each sentence, its k best taggings (or all that it has) with their probabilities, best first."""
        corpus = self._with_known(sentences, known)
        ranked = self._top_k(self._scorer(corpus, self._held(corpus)), k)
        paths = [path for best in ranked for path, _ in best]
        states = Labels.from_indices(np.array([state for path in paths for state in path], int), self.labels_)
        offsets = offsets_of(np.array(list(map(len, paths)), np.int64))
        tags = iter(convert(states, offsets, self.scheme or self._scheme).map("".join).tolist())
        return [[([next(tags) for _ in path], chance) for path, chance in best] for best in ranked]

    def score(self, sentences: Sentences, tags: Tags | None = None) -> float:
        """Entity F1, between 0 and 1."""
        gold = _tagged(sentences, tags)
        self.check_fitted()
        return self._f1(gold)

    def explain(self, sentence: Sequence[str], position: int, tag: str | None = None) -> list[tuple[str, float]]:
        """(feature, weight) for the predicted BIOES tag, or for `tag`, at one word; the weightiest first."""
        return self._explain(Corpus.from_sentences([sentence]), position, tag)

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        known = corpus.entities if "entities" in keep else Labels.unknown(corpus.n_words)
        if corpus.source and corpus.source.format in ("conllu", "spans"):  # these leave O unsaid
            known = Labels.merged(known.ids, (frozenset() if tags == {"O"} else tags for tags in known.values))
        return corpus.replace(entities=self._spans(corpus.replace(entities=known)).tags(corpus.offsets))

    def _f1(self, gold: Corpus) -> float:
        if not gold.entities.known().any():
            raise ValueError("there are no entity tags to score against")
        return score(gold, self._annotate(gold, set()))["entities"].f1 / 100

    def _with_known(self, sentences: Sentences, known: Tags | None) -> Corpus:
        self.check_fitted()
        corpus = _as_corpus(sentences)
        return corpus.replace(entities=Labels.unknown(corpus.n_words)) if known is None else _tagged(corpus, known)

    def _held(self, corpus: Corpus) -> Labels | None:
        """The states that the corpus's tags leave open, if it has any."""
        if not corpus.entities.known().any():
            return None
        return Labels.from_mask(allowed_states(corpus.entities, corpus.offsets, self.labels_), self.labels_)

    def _spans(self, corpus: Corpus) -> Spans:
        """The best entities that fit the corpus's tags. A given one stands even if the model lacks its type."""
        best, given = self._best(corpus, self._held(corpus)), corpus.entities
        foreign = given.test(lambda tags: len(tags) == 1 and not {*states_for(tags)} <= {*self.labels_})
        ids = np.where(foreign, given.ids + len(best.values), best.ids)
        return Spans.from_tags(Labels.merged(ids, [*best.values, *given.values]), corpus.offsets)

    def _learn(
        self, corpora: list[Corpus], dev: Corpus | None, sample_weight: Sequence[float] | None, more: bool
    ) -> Self:
        corpus = Corpus.concatenate(corpora)
        resume = self.__sklearn_is_fitted__() and (more or self.warm_start)
        if corpus.entities.names() == ["O"] and not resume:
            raise InputError("the training data marks no entities to learn from")
        tags, open_words = zip(*(self._read_unmarked(part, corpus) for part in corpora), strict=True)
        labels = Labels.concatenate(tags)
        target = partial(self._observed, labels, np.concatenate(open_words))
        self._fit(corpus, labels, sample_weight, None if dev is None else partial(self._f1, dev), more, target)
        if not resume:
            self._scheme = scheme_of(corpus.entities, corpus.offsets)
        return self

    def _read_unmarked(self, part: Corpus, whole: Corpus) -> tuple[Labels, Bools]:
        """The part's tags with its unmarked words tagged, and which of those may be in any entity."""
        tags, names = part.entities, part.entities.names()
        blank = frozenset(["O"] if "O" in names or not names else [])
        meaning = self.unmarked or ("outside" if blank else "unknown")
        others = {*states_for(whole.entities.names())} - {*states_for(names)} if meaning == "other-types" else []
        filled = (frozenset(["O", *others]) if given == blank else given for given in tags.values)
        return Labels.merged(tags.ids, filled), tags.test(blank.__eq__) & (meaning == "unknown")

    def _observed(self, tags: Labels, open_words: Bools, scorer: Scorer) -> Target:
        offsets = scorer.part_offsets
        allowed = allowed_states(tags, offsets, self.labels_)
        if not open_words.any():
            single = np.count_nonzero(allowed) == len(allowed)
            return Known(allowed, allowed.argmax(axis=1), offsets) if single else Constraints(allowed)
        # If each entity is marked with the same chance, an unmarked one costs the log of its being missed.
        marked = np.count_nonzero(~allowed[:, 0]) / np.count_nonzero(tags.known())
        missed = 1 - marked / self.entity_rate
        if missed <= 0:
            raise InputError(
                f"{marked:.1%} of the words are in marked entities already, so none can be missing; "
                "raise --entity-rate, or use --unmarked outside"
            )
        likelihoods = np.where(allowed, np.float32(0), np.float32(-np.inf))
        likelihoods[open_words] = np.log(missed) * having(self.labels_, "BS")
        return Evidence(likelihoods)

    def _add_labels(self, names: list[str], resume: bool) -> None:
        super()._add_labels(states_for(names), resume)

    def _illegal(self) -> Mapping[str, Floats]:
        return bans(self.labels_)

    def _check_settings(self) -> None:
        super()._check_settings()
        for name, choices in ("scheme", SCHEMES), ("unmarked", UNMARKED):
            if getattr(self, name) not in (None, *choices):
                raise ValueError(f"{name} must be one of {', '.join(choices)}; got {getattr(self, name)!r}")
        if not 0 < self.entity_rate < 1:
            raise ValueError(f"entity_rate must be a share between 0 and 1; got {self.entity_rate!r}")
        if self.order != 1:
            raise ValueError("an entity recognizer is of order 1")

    def _store(self, stored: Stored) -> None:
        super()._store(stored)
        stored.facts["scheme"] = self._scheme

    def _restore(self, stored: Stored) -> None:
        super()._restore(stored)
        self._scheme = stored.facts["scheme"]
        if sorted(self.labels_) != sorted(states_for(self.labels_)) or self.order != 1:
            raise ValueError("its labels are not those of an entity recognizer")


def _step_chances(chain: Chain) -> Floats:
    """For each word of the best path, the probability of its state: given the last, if it continues an entity.

    A first-order chain forgets all but the last state, so their product over an entity is its probability.
    """
    path = chain.argmax()
    words = np.arange(len(path))
    chances = chain.marginals()[words, path].astype(float)
    pairs = chain.edge_marginals()[words, np.roll(path, 1), path]
    goes_on = np.isin(path % 4, (2, 3))  # after O, each type has the states B, I, E and S
    np.divide(pairs, np.roll(chances, 1), out=chances, where=goes_on)
    return np.asarray(chances)


def _as_corpus(sentences: Sentences) -> Corpus:
    return sentences if isinstance(sentences, Corpus) else Corpus.from_sentences(sentences)


def _tagged(sentences: Sentences, tags: Tags | None) -> Corpus:
    corpus = _as_corpus(sentences)
    if tags is not None:
        return corpus.replace(entities=Labels.from_labels(flatten(tags, corpus.lengths, "tags")))
    if corpus is not sentences:
        raise TypeError("tags are needed, unless the sentences are a Corpus that has them")
    return corpus


def _corpora(sentences: Sentences | Sequence[Corpus], tags: Tags | None) -> list[Corpus]:
    if isinstance(sentences, list | tuple) and sentences and isinstance(sentences[0], Corpus) and tags is None:
        return list(sentences)
    return [_tagged(sentences, tags)]  # type: ignore[arg-type]
