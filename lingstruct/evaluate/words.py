"""Metrics over the words that two annotations share: tags, features, lemmas and arcs."""

from collections.abc import Callable

import numpy as np

from lingstruct.arrays import Bools, Ints, offsets_of, ranges
from lingstruct.corpus import Column, Corpus, Labels
from lingstruct.corpus.features import NO_FEATURES, UNIVERSAL_FEATURES, common_features, is_partial, parse_bundle
from lingstruct.corpus.layers import LAYERS
from lingstruct.evaluate.matching import Matching
from lingstruct.evaluate.metric import Items, Metric

# These two sets are as the CoNLL 2018 shared task defines them.
_FUNCTION_RELATIONS = {"aux", "case", "cc", "clf", "cop", "det", "mark"}
_CONTENT_RELATIONS = {
    *("acl", "advcl", "advmod", "amod", "appos", "ccomp", "compound", "conj", "csubj", "dep", "discourse"),
    *("dislocated", "expl", "fixed", "flat", "goeswith", "iobj", "list", "nmod", "nsubj", "nummod", "obj", "obl"),
    *("orphan", "parataxis", "reparandum", "root", "vocative", "xcomp"),
}
_ROOT, _NOTHING = -2, -3
_SCORED_APART = {"lemmas", "upos", "xpos", "feats", "heads", "deprels", "entities"}

LabelSet = frozenset[str]


class _Pairs:
    """The predicted words that are gold words too. Arrays of what is `right` have an entry for each."""

    def __init__(self, gold: Corpus, predicted: Corpus, matching: Matching):
        self.gold, self.predicted, self.matching = gold, predicted, matching
        self.matched = np.flatnonzero(matching.words >= 0)
        self.partners = matching.words[self.matched]

    def share(self, layer: str) -> bool:
        return self.gold.has(layer) and self.predicted.has(layer)

    def agree(self, ours: Labels, theirs: Labels, fits: Callable[[LabelSet, LabelSet], bool]) -> Bools:
        pairs = Column.of(zip(ours.ids[self.partners].tolist(), theirs.ids[self.matched].tolist(), strict=True))
        return pairs.test(lambda ids: fits(ours.values[ids[0]], theirs.values[ids[1]]))

    def metric(
        self,
        right: Bools,
        scored: Bools,
        labels: tuple[Labels, Labels] | None = None,
        among: tuple[Bools, Bools] | None = None,
    ) -> Metric:
        """`scored` tells which gold words are known; `among` limits the words of each corpus further."""
        theirs_scored = np.ones(self.predicted.n_words, bool)
        theirs_scored[self.matched] = scored[self.partners]
        if among:
            scored, theirs_scored = scored & among[0], theirs_scored & among[1]
        ours, theirs = labels or (Labels.unknown(self.gold.n_words), Labels.unknown(self.predicted.n_words))
        names, their_names = ours.strings(), theirs.strings()
        # An ambiguous word counts towards the label that was rightly chosen for it.
        ids = names.ids.copy()
        ids[self.partners[right]] = len(names.values) + their_names.ids[self.matched[right]]
        gold_items = Items(self.gold.sentence_of_word, Column.merged(ids, [*names.values, *their_names.values]), scored)
        return Metric(gold_items, Items(self.matching.sentences, their_names, theirs_scored), self.partners[right])


def word_metrics(
    gold: Corpus, predicted: Corpus, matching: Matching, punctuation: bool, subtypes: bool
) -> dict[str, Metric]:
    pairs = _Pairs(gold, predicted, matching)
    everywhere, tagged = np.ones(gold.n_words, bool), gold.known("upos")
    upos = pairs.agree(gold.upos, predicted.upos, _is_among)
    xpos = pairs.agree(gold.xpos, predicted.xpos, lambda ours, theirs: ours == theirs or _is_among(ours, theirs))
    feats = pairs.agree(gold.feats, predicted.feats, _has_universal_features)
    lemmas = pairs.agree(gold.lemmas, predicted.lemmas, lambda ours, theirs: not ours or _is_among(ours, theirs))
    has_feats = predicted.has("feats") or not gold.has("feats")

    metrics = {"words": pairs.metric(everywhere[pairs.partners], everywhere)}
    if pairs.share("upos"):
        metrics["upos"] = pairs.metric(upos, tagged, (gold.upos, predicted.upos))
    if pairs.share("xpos"):
        metrics["xpos"] = pairs.metric(xpos, tagged | gold.known("xpos"), (gold.xpos, predicted.xpos))
    if pairs.share("feats"):
        metrics["ufeats"] = pairs.metric(feats, tagged | gold.known("feats"))
        metrics["feature_values"] = _feature_values(pairs, tagged | gold.known("feats"))
    if pairs.share("upos") and (pairs.share("xpos") or pairs.share("feats")):
        metrics["alltags"] = pairs.metric(upos & xpos & feats, tagged)
    if pairs.share("lemmas"):
        metrics["lemmas"] = pairs.metric(lemmas, tagged | gold.known("lemmas"))
    for name, layer in LAYERS.items():
        if layer.metric and name not in _SCORED_APART and pairs.share(name):
            labels = gold.layer(name), predicted.layer(name)
            metrics[layer.metric] = pairs.metric(pairs.agree(*labels, _is_among), gold.known(name), labels)
    if not pairs.share("heads"):
        return metrics

    parsed = gold.known("heads")
    if not punctuation:
        parsed &= ~gold.upos.test(lambda tags: tags == {"PUNCT"})
    attached = _heads(gold, np.arange(gold.n_words))[pairs.partners] == _heads(predicted, matching.words)[pairs.matched]
    metrics["uas"] = pairs.metric(attached, parsed)
    if not pairs.share("deprels"):
        return metrics
    universal = _universal(gold.deprels), _universal(predicted.deprels)
    relations = (gold.deprels, predicted.deprels) if subtypes else universal
    labelled, parsed = attached & pairs.agree(*relations, _is_among), parsed & gold.known("deprels")
    content = _is_of(universal[0], _CONTENT_RELATIONS), _is_of(universal[1], _CONTENT_RELATIONS)
    metrics["las"] = pairs.metric(labelled, parsed, relations)
    metrics["clas"] = pairs.metric(labelled, parsed, among=content)
    if pairs.share("upos") and has_feats:
        whole = labelled & upos & feats
        metrics["mlas"] = pairs.metric(whole & _function_words_agree(pairs, universal, whole), parsed, among=content)
    if pairs.share("lemmas"):
        metrics["blex"] = pairs.metric(labelled & lemmas, parsed, among=content)
    return metrics


def _is_among(gold: LabelSet, predicted: LabelSet) -> bool:
    return len(predicted) == 1 and predicted <= gold


def _has_universal_features(gold: LabelSet, predicted: LabelSet) -> bool:
    def universal(features: dict[str, str]) -> set[tuple[str, str]]:
        return {item for item in features.items() if item[0] in UNIVERSAL_FEATURES}

    found = universal(common_features(predicted))
    wanted = ((universal(parse_bundle(bundle)), is_partial(bundle)) for bundle in gold or [NO_FEATURES])
    return any(features <= found if partial else features == found for features, partial in wanted)


def _feature_values(pairs: _Pairs, scored: Bools) -> Metric:
    """An item is one feature's value at one word."""
    numbers: dict[str, int] = {}

    def values_of(feats: Labels) -> tuple[Ints, Ints]:
        rows = [
            [numbers.setdefault(f"{name}={value}", len(numbers)) for name, value in common_features(bundles).items()]
            for bundles in feats.values
        ]
        sizes = np.array(list(map(len, rows)), np.int64)
        values = np.array([value for row in rows for value in row], np.int64)
        places = ranges(offsets_of(sizes)[:-1][feats.ids], sizes[feats.ids])
        return np.repeat(np.arange(len(feats)), sizes[feats.ids]), values[places]

    (words, values), (their_words, their_values) = values_of(pairs.gold.feats), values_of(pairs.predicted.feats)
    partners, names = pairs.matching.words[their_words], list(numbers)
    hits = np.flatnonzero(np.isin(words * len(names) + values, partners * len(names) + their_values))
    ours = Items(pairs.gold.sentence_of_word[words], Column(values, names), scored[words])
    theirs = Items(
        pairs.matching.sentences[their_words], Column(their_values, names), (partners < 0) | scored[partners]
    )
    return Metric(ours, theirs, hits)


def _function_words_agree(pairs: _Pairs, relations: tuple[Labels, Labels], right: Bools) -> Bools:
    """Whether each word has the same function words in both corpora, all of them `right` themselves."""
    faulty = []
    for corpus, labels, words in zip(
        (pairs.gold, pairs.predicted), relations, (pairs.partners, pairs.matched), strict=True
    ):
        is_wrong = _is_of(labels, _FUNCTION_RELATIONS) & (corpus.heads > 0)
        is_wrong[words[right]] = False
        faulty.append(np.isin(words, _heads(corpus, np.arange(corpus.n_words))[is_wrong]))
    return ~(faulty[0] | faulty[1])


def _is_of(relations: Labels, kind: set[str]) -> Bools:
    return relations.test(lambda names: names and names <= kind)


def _universal(relations: Labels) -> Labels:
    return Labels.merged(
        relations.ids, (frozenset(name.partition(":")[0] for name in names) for names in relations.values)
    )


def _heads(corpus: Corpus, gold_words: Ints) -> Ints:
    """Each word's head as a gold word."""
    heads = np.repeat(corpus.offsets[:-1], corpus.lengths) + corpus.heads - 1
    return np.select([corpus.heads > 0, corpus.heads == 0], [gold_words.take(heads, mode="clip"), _ROOT], _NOTHING)
