"""Training targets: what is known of a text's labels or heads, in a form that can be summed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lingstruct.arrays import Bools, Floats, Ints, take_pieces
from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.arcs import arc_offsets, arc_places, arcs_into

_ROUNDING = 0.02  # by which a word's probabilities may miss a sum of one


@dataclass(frozen=True)
class Opinion:
    """What one target says of each word's label, or of each arc.

    Attributes:
        logs: (words, labels), or packed arcs: log-likelihoods or, where `imitated`, log-probabilities.
        labels: the names of the columns.
        others: the value, for all words or for each, of a label that has no column.
        imitated: whether, for all or for each word or arc, these are probabilities that the student should have.
        marginals: of the arcs, if they are known exactly.
    """

    logs: Floats
    labels: Sequence[str] = ()
    others: Floats | float = -np.inf
    imitated: Bools | bool = False
    marginals: Floats | None = None

    def over(self, labels: Sequence[str]) -> Floats:
        """(words, labels): the logs of these labels."""
        columns = {label: column for column, label in enumerate(self.labels)}
        others = np.broadcast_to(np.asarray(self.others, np.float32), len(self.logs))
        return np.column_stack([self.logs, others]).take([columns.get(label, -1) for label in labels], axis=1)

    def scaled(self, weight: float) -> "Opinion":
        return replace(self, logs=self.logs * np.float32(weight), others=self.others * weight, marginals=None)


class Target:
    """What a model can be trained towards, in place of labels.

    `first + second` takes both as independent sources, so that their log-likelihoods add. `0.5 * target` trusts it
    half as much. A target of your own overrides `label_opinions`, `arc_opinions` or both.
    """

    __array_ufunc__ = None  # so that NumPy's numbers leave `*` to this class

    def label_opinions(self, corpus: Corpus, layer: str) -> list[Opinion]:
        """What the target says of this layer of labels."""
        raise TypeError(f"{type(self).__name__} says nothing of {layer}, so it cannot train this model")

    def arc_opinions(self, corpus: Corpus, sentences: Ints) -> list[Opinion]:
        """What the target says of the arcs of these sentences."""
        raise TypeError(f"{type(self).__name__} says nothing of heads, so it cannot train a parser")

    def relations(self, parsed: Corpus, sentences: Ints) -> list[Labels]:
        """What each of its sources calls the arcs of `parsed`, which holds these sentences of the corpus."""
        return []

    def origins(self) -> list[dict[str, Any]]:
        """The records of the data behind the target, for the student's `trained_on_`."""
        return []

    def __add__(self, other: "Target") -> "Target":
        return Sum(((1.0, self), (1.0, other))) if isinstance(other, Target) else NotImplemented

    def __radd__(self, other: int) -> "Target":
        return self if other == 0 else NotImplemented  # where `sum` starts

    def __mul__(self, weight: float) -> "Target":
        if not (isinstance(weight, Real) and isfinite(weight) and weight > 0):
            raise ValueError(f"the weight of a target must be a number above 0; got {weight!r}")
        return Sum(((float(weight), self),))

    __rmul__ = __mul__


@dataclass(frozen=True, eq=False)
class Sum(Target):
    terms: tuple[tuple[float, Target], ...]

    def label_opinions(self, corpus: Corpus, layer: str) -> list[Opinion]:
        return [it.scaled(weight) for weight, term in self.terms for it in term.label_opinions(corpus, layer)]

    def arc_opinions(self, corpus: Corpus, sentences: Ints) -> list[Opinion]:
        return [it.scaled(weight) for weight, term in self.terms for it in term.arc_opinions(corpus, sentences)]

    def relations(self, parsed: Corpus, sentences: Ints) -> list[Labels]:
        return [labels for _, term in self.terms for labels in term.relations(parsed, sentences)]

    def origins(self) -> list[dict[str, Any]]:
        return [record for _, term in self.terms for record in term.origins()]


class Evidence(Target):
    """Noisy labels: how likely what you observed would be, given each label of each word or given each arc.

    The student weighs it against its own belief, and so learns to overrule evidence that does not fit the rest.

    Args:
        log_likelihoods: (words, labels), or such an array for each sentence. For a parser, the arcs packed as `Tree`
            takes them, or a [head, dependent] matrix for each sentence. -inf forbids; equal values say nothing.
        labels: the names of the columns; none for arcs. Entity tags may be in IOB2, BIOES or BILOU.
        others: the log-likelihood of a label that has no column here, for all words or for each. By default it is
            each word's lowest, and at most 0.
    """

    def __init__(self, log_likelihoods: Any, labels: Sequence[str] | None = None, *, others: ArrayLike | None = None):
        self.labels = checked_labels(labels)
        self.log_likelihoods = packed(log_likelihoods, self.labels, "log_likelihoods")
        if not (self.log_likelihoods < np.inf).all():
            raise ValueError("log_likelihoods hold NaN or +inf; only -inf may forbid")
        self.others = None if others is None else np.asarray(others, np.float32)

    @classmethod
    def of(cls, labels: Labels) -> "Evidence":
        """A layer such as `corpus.upos`, as binding evidence. It says nothing of the words that are unknown."""
        names = labels.names()
        return cls(logs_of_mask(labels.mask(names)), names, others=logs_of_mask(~labels.known()))

    @classmethod
    def of_mask(cls, allowed: ArrayLike, labels: Sequence[str] | None = None) -> "Evidence":
        """Only the labels or arcs that are `allowed` are possible."""
        return cls(logs_of_mask(np.asarray(allowed, bool)), labels)

    def label_opinions(self, corpus: Corpus, layer: str) -> list[Opinion]:
        logs = for_words(self.log_likelihoods, self.labels, corpus, "Evidence")
        others = logs.min(axis=1, initial=0) if self.others is None else self.others
        return [Opinion(logs, self.labels or (), others)]

    def arc_opinions(self, corpus: Corpus, sentences: Ints) -> list[Opinion]:
        return [Opinion(for_arcs(self.log_likelihoods, corpus, sentences, "Evidence"))]


class Teacher(Target):
    """Probabilities to imitate. Unlike evidence, they are not weighed against the student's own belief.

    In a sum, evidence corrects the teacher, and two teachers multiply.

    Args:
        model: a trained tagger, entity recognizer, parser or pipeline, or anything else with `predict_marginals`.
            Or its marginals themselves, shaped as the values of `Evidence` are.
        labels: the names of the columns, with marginals of labels.
    """

    def __init__(self, model: Any, labels: Sequence[str] | None = None):
        is_model = hasattr(model, "stage_for") or hasattr(model, "predict_marginals")
        self.model, self.labels = model if is_model else None, checked_labels(labels)
        self.marginals = np.zeros(0, np.float32) if is_model else packed(model, self.labels, "a Teacher's marginals")
        if not ((self.marginals >= 0) & (self.marginals <= 1 + _ROUNDING)).all():
            raise ValueError("a Teacher's marginals must be probabilities; give logs or scores as Evidence")

    def label_opinions(self, corpus: Corpus, layer: str) -> list[Opinion]:
        marginals, labels = self.marginals, self.labels
        if self.model is not None:
            if not hasattr(self.model, "stage_for"):
                predicted = self.model.predict_marginals(corpus.sentences())
                return Probabilities([word for words in predicted for word in words]).label_opinions(corpus, layer)
            stage, prepared = self.model.stage_for(layer, corpus)
            if not hasattr(stage, "label_marginals"):
                raise TypeError(f"a {stage.kind} has no marginals of {layer}, so it cannot be a Teacher")
            marginals, labels = stage.label_marginals(prepared)
        marginals = for_words(marginals, labels, corpus, "the Teacher")
        return [Opinion(logs_of(marginals), labels or (), imitated=True)]

    def arc_opinions(self, corpus: Corpus, sentences: Ints) -> list[Opinion]:
        if self.model is None:
            marginals = for_arcs(self.marginals, corpus, sentences, "the Teacher")
        elif hasattr(self.model, "stage_for"):
            stage, prepared = self.model.stage_for("heads", corpus.select(sentences))
            if hasattr(stage, "arc_scores"):
                return [Opinion(stage.arc_scores(prepared), imitated=True)]
            marginals = packed(stage.predict_marginals(prepared), None, "a Teacher's marginals")
        else:
            predicted = self.model.predict_marginals(corpus.select(sentences).sentences())
            marginals = packed(predicted, None, "a Teacher's marginals")
        return [Opinion(logs_of(marginals), imitated=True, marginals=marginals)]

    def relations(self, parsed: Corpus, sentences: Ints) -> list[Labels]:
        if "deprels" not in getattr(self.model, "writes", ()):
            return []
        stage, prepared = self.model.stage_for("deprels", parsed)  # type: ignore[union-attr]
        return [stage.annotate(prepared.replace(heads=parsed.heads), keep={"heads"}).deprels]

    def origins(self) -> list[dict[str, Any]]:
        return list(getattr(self.model, "trained_on_", []))


@dataclass(frozen=True, eq=False)
class Probabilities(Target):
    """A label or head for each word, where some are dicts of probabilities. The others are one, a set or None."""

    given: Sequence[Any]

    def label_opinions(self, corpus: Corpus, layer: str) -> list[Opinion]:
        words, keys, chances, imitated = self._entries()
        labels = checked_labels(list(dict.fromkeys(keys))) or []
        columns = {label: column for column, label in enumerate(sorted(labels))}
        table = np.zeros((len(self.given), len(labels)), np.float32)
        table[words, [columns[key] for key in keys]] = chances
        unknown = table.sum(axis=1) == 0
        table[unknown] = 1
        logs = logs_of(for_words(table, list(columns), corpus, "the probabilities"))
        return [Opinion(logs, list(columns), logs_of_mask(unknown), imitated)]

    def arc_opinions(self, corpus: Corpus, sentences: Ints) -> list[Opinion]:
        words, keys, chances, imitated = self._entries()
        heads, sentence = np.array(keys), corpus.sentence_of_word[words]
        own = words - corpus.offsets[sentence] + 1
        if heads.dtype.kind != "i" or ((heads < 0) | (heads > corpus.lengths[sentence]) | (heads == own)).any():
            raise ValueError("a head must be another word, counted from 1 within the sentence, or 0 for the root")
        table = arcs_into(corpus, np.bincount(words, minlength=corpus.n_words) == 0).astype(np.float32)
        table[arc_places(corpus, words, heads)] = chances
        offsets = arc_offsets(corpus)
        table, flags = (take_pieces(it, offsets, sentences) for it in (table, arcs_into(corpus, imitated)))
        return [Opinion(logs_of(table), imitated=flags, marginals=table)]

    def _entries(self) -> tuple[Ints, list[Any], list[float], Bools]:
        """Each (word, label or head, probability), and whether each word has a whole distribution."""
        words: list[int] = []
        keys: list[Any] = []
        chances: list[float] = []
        imitated = np.zeros(len(self.given), bool)
        for word, given in enumerate(self.given):
            if isinstance(given, Mapping):
                row, imitated[word] = _distribution(given), bool(given)
            elif isinstance(given, str | Real):
                row, imitated[word] = {given: 1.0}, True
            else:
                row = dict.fromkeys(given or (), 1.0)
            words += [word] * len(row)
            keys += row
            chances += row.values()
        return np.array(words, np.int64), keys, chances, imitated


def _distribution(given: Mapping[Any, Any]) -> dict[Any, float]:
    valid = all(isinstance(chance, float | Real) and float(chance) >= 0 for chance in given.values())
    if given and not (valid and abs(sum(given.values()) - 1) <= _ROUNDING):
        raise ValueError(f"the probabilities of a word must be at least 0 and add up to 1; got {given!r:.200}")
    total = sum(given.values())
    return {key: chance / total for key, chance in given.items()}


def plain_or_probabilities(given: Iterable[Any]) -> list[Any] | Probabilities:
    """Each word's label or head, as `fit` was given it. A dict that is sure of one is just that one."""
    items = list(given)
    if not any(issubclass(kind, Mapping) for kind in set(map(type, items))):
        return items
    plain = []
    for item in items:
        if isinstance(item, Mapping):
            possible = [key for key, chance in _distribution(item).items() if chance]
            if len(possible) > 1:
                return Probabilities(items)
            item = possible[0] if possible else None
        plain.append(item)
    return plain


def logs_of(chances: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(chances, dtype=np.float32)


def logs_of_mask(allowed: Bools) -> Floats:
    return np.where(allowed, np.float32(0), np.float32(-np.inf))


def checked_labels(labels: Sequence[str] | None) -> list[str] | None:
    if labels is None:
        return None
    if isinstance(labels, str) or not all(isinstance(label, str) for label in labels):
        raise TypeError(f"labels must be strings, in a list; got {labels!r:.200}")
    if len(set(labels)) < len(labels):
        raise ValueError("labels must all differ")
    return list(map(str, labels))


def packed(values: Any, labels: Sequence[str] | None, name: str) -> Floats:
    """One array from values that may be given sentence by sentence."""
    if isinstance(values, str | Corpus) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be an array, or an array for each sentence; got {values!r:.80}")
    if not isinstance(values, np.ndarray):
        values = list(values)
        if any(np.ndim(item) == 2 for item in values):
            rows = [np.asarray(item, np.float32) for item in values if len(item)]
            values = np.concatenate([row.ravel() for row in rows] if labels is None else rows)
    array = np.asarray(values, np.float32)
    if array.ndim == 3:
        array = array.ravel() if labels is None else array.reshape(-1, array.shape[2])
    if labels is None and array.ndim != 1:
        raise ValueError(f"{name} have the shape {array.shape}; name the columns with `labels`")
    if labels is not None and (array.ndim != 2 or array.shape[1] != len(labels)):
        raise ValueError(f"{name} must have the shape (words, {len(labels)} labels); got {array.shape}")
    return array


def for_words(values: Floats, labels: Sequence[str] | None, corpus: Corpus, name: str) -> Floats:
    if labels is None:
        raise TypeError(f"{name} without `labels` is about arcs, so it can train only a parser")
    if len(values) != corpus.n_words:
        raise ValueError(f"there are {corpus.n_words:,} words, but {len(values):,} rows in {name}")
    return values


def for_arcs(values: Floats, corpus: Corpus, sentences: Ints, name: str) -> Floats:
    offsets = arc_offsets(corpus)
    if values.ndim != 1:
        raise TypeError(f"{name} with `labels` is about labels, so it cannot train a parser; give it arcs")
    if len(values) != offsets[-1]:
        raise ValueError(f"there are {offsets[-1]:,} arcs, (n + 1)² for n words, but {len(values):,} in {name}")
    return values if len(sentences) == len(corpus) else take_pieces(values, offsets, sentences)
