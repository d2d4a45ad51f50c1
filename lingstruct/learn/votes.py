"""The target for labels that disagree."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from lingstruct.arrays import Floats, Ints
from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.arcs import locate
from lingstruct.corpus.corpus import flatten
from lingstruct.corpus.layers import syntax_of
from lingstruct.corpus.spans import Spans, convert
from lingstruct.errors import InputError
from lingstruct.learn.entity_states import legal_chain
from lingstruct.learn.reliability import weigh_entities, weigh_heads, weigh_labels
from lingstruct.learn.targets import Opinion, Target, logs_of
from lingstruct.runtime import progress


class Votes(Target):
    """Several annotators, gazetteers, rules or models that label the same text, each perhaps only in part.

    Training learns how each one errs from where they agree, and takes the votes as evidence of that strength.
    Voters are taken to err independently, so give no source twice.

    Args:
        voters: a list, or a dict by name. Each is a Corpus with the text's words, a list of labels or heads for each
            sentence, a trained model, a `Gazetteer` or a `TagDictionary`; or a rule, which is a function from the
            words of a sentence to their labels. A label may be a set, or None for no vote.

    Attributes:
        reliabilities_: after training, an estimate for each voter, from 0 to 1: the share of its labels or heads
            that are right, or the F1 of its entities.
        report_: for each voter's name, that `reliability`; its `coverage`, the share of words that it votes on; and
            for entities its `precision` and `recall`.
    """

    def __init__(self, voters: Iterable[Any] | Mapping[str, Any]):
        if isinstance(voters, Corpus | str):
            raise TypeError("Votes takes a list of voters, or a dict of them by name")
        if not isinstance(voters, Mapping):
            voters = {f"voter {number}": voter for number, voter in enumerate(voters, 1)}
        if not voters:
            raise ValueError("there are no voters")
        self.voters = dict(voters)

    def label_opinions(self, corpus: Corpus, layer: str) -> list[Opinion]:
        votes: list[Labels] = [self._votes(name, corpus, layer) for name in self.voters]
        if not any(voter.known().any() for voter in votes):
            raise InputError(f"none of the voters gives any {layer} to learn from")
        if layer == "entities":
            votes = [_with_outside(convert(voter, corpus.offsets)) for voter in votes]
            logs, labels, posterior = weigh_entities(votes, corpus)
            agreed = Labels.from_indices(legal_chain(logs_of(posterior), corpus.lengths, labels).argmax(), labels)
            figures = [_entity_figures(voter, agreed, corpus.offsets) for voter in votes]
        else:
            logs, labels, posterior = weigh_labels(votes, corpus)
            figures = [_label_figures(voter, labels, posterior) for voter in votes]
        self._report(figures, [float(voter.known().mean()) for voter in votes])
        return [Opinion(logs, labels, logs.min(axis=1))]

    def arc_opinions(self, corpus: Corpus, sentences: Ints) -> list[Opinion]:
        words = np.isin(corpus.sentence_of_word, sentences)
        votes, text = [self._votes(name, corpus, "heads")[words] for name in self.voters], corpus.select(sentences)
        _, positions = locate(text, np.arange(text.n_words))
        for name, heads in zip(self.voters, votes, strict=True):
            if ((heads > text.lengths[text.sentence_of_word]) | (heads == positions)).any():
                raise InputError(f"{name} gives a head that is no other word of the sentence, nor 0 for the root")
        if not any((heads >= 0).any() for heads in votes):
            raise InputError("none of the voters gives any heads to learn from")
        logs, accuracies = weigh_heads(votes, text)
        self._report([{"reliability": it} for it in accuracies], [float(np.mean(heads >= 0)) for heads in votes])
        return [Opinion(logs)]

    def relations(self, parsed: Corpus, sentences: Ints) -> list[Labels]:
        found = []
        for voter in self.voters.values():
            if isinstance(voter, Corpus):
                parse = voter.select(sentences)
            elif "deprels" in getattr(voter, "writes", ()):
                parse = _annotated(voter, parsed, "deprels")
            else:
                continue
            ids = (parse.deprels.ids + 1) * (parse.heads == parsed.heads)
            found.append(Labels.merged(ids, [frozenset(), *parse.deprels.values]))
        return [relations for relations in found if relations.known().any()]

    def origins(self) -> list[dict[str, Any]]:
        records = []
        for name, voter in self.voters.items():
            found = {figure: round(value, 3) for figure, value in getattr(self, "report_", {}).get(name, {}).items()}
            if isinstance(voter, Corpus):
                records += [{**origin, **found} for origin in voter.origins]
            records += getattr(voter, "trained_on_", [])
        return records

    def _votes(self, name: str, corpus: Corpus, layer: str) -> Any:
        voter = self.voters[name]
        if isinstance(voter, Corpus):
            _check_same_words(name, voter, corpus)
            return voter.layer(layer)
        if hasattr(voter, "annotate"):
            if layer not in getattr(voter, "writes", ["entities"]):  # which a gazetteer marks
                raise TypeError(f"{name}, a {type(voter).__name__}, gives no {layer} to vote with")
            return _annotated(voter, corpus, layer).layer(layer)
        if hasattr(voter, "lookup"):
            if layer != "upos":
                raise TypeError(f"{name}, a {type(voter).__name__}, gives no {layer} to vote with")
            return voter.lookup(corpus)
        if isinstance(voter, Target | str) or not (callable(voter) or isinstance(voter, Iterable)):
            raise TypeError(f"{name} must be a Corpus, lists of labels, a model or a function; got {voter!r:.60}")
        nested = map(voter, corpus.sentences()) if callable(voter) else voter
        return syntax_of(layer, None).column(list(flatten(nested, corpus.lengths, f"votes by {name}")))

    def _report(self, figures: list[dict[str, float]], coverages: list[float]) -> None:
        rows = zip(self.voters, figures, coverages, strict=True)
        self.report_ = {name: found | {"coverage": coverage} for name, found, coverage in rows}
        self.reliabilities_ = [found["reliability"] for found in figures]
        for name, found in self.report_.items():
            progress.note(f"{name}: {', '.join(f'{figure} {value:.0%}' for figure, value in found.items())}")


def _annotated(model: Any, corpus: Corpus, layer: str) -> Corpus:
    """What a model or gazetteer makes of the text, whatever the corpus has in this layer."""
    if hasattr(model, "stage_for"):
        model, corpus = model.stage_for(layer, corpus)
    annotated: Corpus = model.annotate(corpus.replace(source=None, **{layer: None}))
    return annotated


def _check_same_words(name: str, voter: Corpus, corpus: Corpus) -> None:
    if np.array_equal(voter.offsets, corpus.offsets) and voter.normalized.tolist() == corpus.normalized.tolist():
        return
    cause = f"it has {len(voter):,} sentences instead of {len(corpus):,}"
    pairs = zip(*(it.split(it.normalized.tolist()) for it in (voter, corpus)), strict=False)
    for number, (theirs, ours) in enumerate(pairs, 1):
        if theirs != ours:
            cause = f"its sentence {number} is {' '.join(theirs)!r:.80} instead of {' '.join(ours)!r:.80}"
            break
    raise InputError(f"{name} does not label the same text: {cause}; all voters need the same sentences and words")


def _with_outside(tags: Labels) -> Labels:
    """A voter that only marks entities leaves the other words outside. How many it misses is learnt."""
    if "O" in tags.names() or not tags.known().any():
        return tags
    return Labels.merged(tags.ids, (given or frozenset(["O"]) for given in tags.values))


def _label_figures(votes: Labels, labels: list[str], posterior: Floats) -> dict[str, float]:
    voted = votes.known()
    return {"reliability": float(np.sum(posterior[voted] * votes.mask(labels)[voted])) / max(int(voted.sum()), 1)}


def _entity_figures(votes: Labels, agreed: Labels, offsets: Ints) -> dict[str, float]:
    """Against the likeliest entities, among those that begin at a word on which it votes."""

    def entities(tags: Labels) -> set[tuple[int, int, str]]:
        spans = Spans.from_tags(tags, offsets)
        spans = spans.take(np.flatnonzero(votes.known()[spans.starts]))
        return set(zip(spans.starts.tolist(), spans.ends.tolist(), spans.types.tolist(), strict=True))

    own, true = entities(votes), entities(agreed)
    right = len(own & true)
    return {
        "reliability": 2 * right / max(len(own) + len(true), 1),
        "precision": right / max(len(own), 1),
        "recall": right / max(len(true), 1),
    }
