"""What links, a dictionary, spelling and a few annotated words say of each word's tag.

Chapter 10 of the dissertation makes hard constraints of the first two. Here each is a likelihood, so that the
others can overrule it. The numbers were chosen on French, Slovene and Bulgarian.
"""

from collections.abc import Mapping

import numpy as np
import regex

from lingstruct.arrays import Floats, Ints
from lingstruct.corpus import Column, Corpus, Labels
from lingstruct.corpus.tagsets import UPOS
from lingstruct.resources import TagDictionary
from lingstruct.transfer.entities import is_common_word
from lingstruct.transfer.projection import SURE_LINK, Projection

# What a word with this tag, or tag and relation, turns into in translation, against 1 for its own tag.
_TRANSLATED: dict[str, dict[str, float]] = {
    "NOUN": {"VERB": 0.05, "ADJ": 0.1, "ADV": 0.1},
    "NOUN compound": {"ADJ": 1},
    "NOUN nmod:poss": {"ADJ": 0.7},
    **{f"NOUN obl:{kind}": {"ADV": 1} for kind in ("tmod", "npmod", "unmarked")},
    "PROPN": {"ADJ": 0.1, "NOUN": 0.1},
    "PROPN compound": {"ADJ": 0.5, "NOUN": 0.5},
    "PROPN nmod:poss": {"ADJ": 0.7},
    "VERB": {"NOUN": 0.15, "ADJ": 0.15},
    "VERB amod": {"ADJ": 2, "NOUN": 0.3},
    "VERB acl": {"ADJ": 0.5, "NOUN": 0.5},
    "VERB advcl": {"NOUN": 0.5, "ADJ": 0.2},
    "ADJ": {"ADV": 0.5, "VERB": 0.3, "NOUN": 0.2},
    "ADJ amod": {"NOUN": 0.1, "DET": 0.3, "VERB": 0.1},
    "ADV": {"ADJ": 0.1, "PART": 0.3, "CCONJ": 0.2, "SCONJ": 0.2},
    "PRON": {"DET": 0.2},
    "PRON nmod:poss": {"DET": 3},
    "PRON nsubj": {"AUX": 0.3, "VERB": 0.2, "SCONJ": 0.1},
    "PRON expl": {"AUX": 0.5, "VERB": 0.5},
    "PART mark": {"ADP": 0.6, "SCONJ": 0.6},
    "PART case": {"ADP": 3, "DET": 1},
    "PART advmod": {"ADV": 0.8},
    "AUX": {"VERB": 0.2, "PRON": 0.2},
    "AUX aux:pass": {"PRON": 1, "VERB": 0.3},
    "DET": {"ADP": 0.15, "PRON": 0.1},
    "SCONJ": {"ADP": 0.4},
    "ADP compound:prt": {"ADV": 1},
}
_ANY_TRANSLATION = 0.03
# Function words go without a link more often than the others.
_UNLINKED = dict.fromkeys(UPOS, 0.7) | dict.fromkeys(["PRON", "ADP", "DET", "PART", "SCONJ"], 1.0) | {"ADV": 0.8}

# What Universal Dependencies may call a word that a dictionary lists under this tag.
_RENAMED: dict[str, dict[str, float]] = {
    "PRON": {"DET": 0.6},
    "DET": {"PRON": 0.5},
    "ADJ": {"DET": 0.4, "ADV": 0.3, "NOUN": 0.2, "VERB": 0.2},
    "NUM": {"DET": 0.4, "ADJ": 0.4},
    "ADV": {"PART": 0.4, "SCONJ": 0.3},
    "PART": {"ADV": 0.4},
    "VERB": {"AUX": 0.6, "ADJ": 0.4},
    "AUX": {"VERB": 0.6},
    "SCONJ": {"ADP": 0.3, "PRON": 0.3, "PART": 0.3},
    "CCONJ": {"ADV": 0.3},
    "ADP": {"SCONJ": 0.3, "PART": 0.3},
    "PROPN": {"NOUN": 0.3},
}
_UNLISTED = 0.15
_MISSPELT = 0.01
_TYPE_SMOOTHING, _TYPE_WEIGHT = 2.0, 0.7
_ANNOTATED_SMOOTHING = 0.1

_FREQUENT = 0.0005  # of all words
_SELDOM = dict.fromkeys(["PROPN", "X", "INTJ", "SYM"], 0.02)
_IF_FREQUENT = _SELDOM | {"VERB": 0.4, "NOUN": 0.3, "ADJ": 0.3}
_IF_RARE = _SELDOM | {"NOUN": 1, "VERB": 1, "ADJ": 1, "PUNCT": 1, "ADV": 0.6, "NUM": 0.5, "PROPN": 0.05, "AUX": 0.05}
_RARE_FUNCTION_WORD = 0.3

_SPELLINGS = [
    (regex.compile(r"[\p{P}\p{S}]+").fullmatch, ["PUNCT", "SYM"]),
    (regex.compile(r"\d+(?:[.,:]\d+)*").fullmatch, ["NUM"]),
    (regex.compile(r"\p{L}").search, [tag for tag in UPOS if tag != "PUNCT"]),
]


def tag_evidence(
    target: Corpus, likelihoods: Floats, linked: Floats, dictionary: TagDictionary | None, annotated: Corpus | None
) -> Floats:
    """(words, UPOS): the log-likelihood of each tag, which is 0 for the likeliest.

    Args:
        likelihoods, linked: what `projected_likelihoods` gives, or the like from another source.
    """
    likelihoods = likelihoods * _spelt(target)
    if dictionary is not None:
        likelihoods *= _listed(target, dictionary)
    # A word's other occurrences are evidence too.
    types = target.lowered
    votes = _sum_rows(likelihoods * (linked / likelihoods.sum(axis=1))[:, None], types.ids, len(types.values))
    prior = _scaled(votes + _TYPE_SMOOTHING) ** _TYPE_WEIGHT
    if annotated is not None:
        prior *= _scaled(_annotated_counts(annotated, types) + _ANNOTATED_SMOOTHING)
    likelihoods *= prior[types.ids]
    return np.log(_scaled(likelihoods), out=likelihoods)


def projected_likelihoods(projection: Projection) -> tuple[Floats, Floats]:
    """The likelihoods that the links give, and how surely each word is linked."""
    source, target = projection.source, projection.target
    sure = projection.posteriors > SURE_LINK
    sources, targets = projection.source_words[sure], projection.target_words[sure]
    tags, relations = source.upos.strings(), source.deprels.strings()
    table = [
        [
            _row({tag: 1} | _TRANSLATED.get(f"{tag} {relation}", _TRANSLATED.get(tag, {})))
            for relation in relations.values
        ]
        for tag in tags.values
    ]
    rows = _scaled(np.array(table, np.float32))[tags.ids[sources], relations.ids[sources]]

    # English calls the nouns of a name such as "the European Parliament" proper; most languages do not.
    names, (adjective, noun, name) = tags.test("PROPN".__eq__)[sources], map(UPOS.index, ["ADJ", "NOUN", "PROPN"])
    rows[names & is_common_word(source)[sources], noun] = 1
    lowered = names & target.normalized.test(str.islower)[targets]
    rows[lowered, noun], rows[lowered, name] = 1, 0
    rows[lowered, adjective] = np.maximum(rows[lowered, adjective], 0.5)

    weights = projection.posteriors[sure] ** 3
    totals = np.bincount(targets, weights, target.n_words).astype(np.float32)
    linked = np.minimum(totals, 1)
    likelihoods = _sum_rows(rows * (weights / np.maximum(totals, 1)[targets])[:, None], targets, target.n_words)
    likelihoods += ((1 - linked) / len(UPOS) + _ANY_TRANSLATION)[:, None]
    likelihoods[linked == 0] *= _row(_UNLINKED)
    return likelihoods, linked


def _spelt(corpus: Corpus) -> Floats:
    possible = corpus.normalized.map(lambda form: next((tuple(tags) for fits, tags in _SPELLINGS if fits(form)), UPOS))
    return np.array([_row(dict.fromkeys(tags, 1), _MISSPELT) for tags in possible.values])[possible.ids]


def _listed(corpus: Corpus, dictionary: TagDictionary) -> Floats:
    entries = dictionary.lookup(corpus)
    rows = [
        np.max([_row({tag: 1} | _RENAMED.get(tag, {}), _UNLISTED) for tag in tags or UPOS], axis=0)
        for tags in entries.values
    ]
    likelihoods: Floats = np.array(rows)[entries.ids]
    capitalized = corpus.normalized.test(lambda form: form[:1].isupper())
    capitalized[corpus.offsets[:-1]] = False
    likelihoods[capitalized, UPOS.index("PROPN")] = 1
    return likelihoods


def _annotated_counts(annotated: Corpus, types: Column[str]) -> Floats:
    """(types, UPOS): how often the annotated text gives each tag to each of these lower-cased words."""
    numbers = {word: number for number, word in enumerate(types.values)}
    words = annotated.normalized
    found = np.array([numbers.get(annotated.lower(word), -1) for word in words.values], np.int64)[words.ids]
    usable = (found >= 0) & annotated.upos.known()
    return _sum_rows(annotated.upos.mask(UPOS)[usable].astype(np.float32), found[usable], len(numbers))


def known_tags(tags: Labels) -> Floats:
    """Annotation as evidence: 0 for the tags that a word may have, and -inf for the others."""
    return np.where(tags.mask(UPOS), np.float32(0), np.float32(-np.inf))


def _row(likelihoods: Mapping[str, float], otherwise: float = 0) -> Floats:
    return np.array([likelihoods.get(tag, otherwise) for tag in UPOS], np.float32)


def _scaled(rows: Floats) -> Floats:
    scaled: Floats = rows / np.maximum(rows.max(axis=-1, keepdims=True), np.float32(1e-30))
    return scaled


def _sum_rows(rows: Floats, groups: Ints, n_groups: int) -> Floats:
    return np.stack([np.bincount(groups, column, n_groups) for column in rows.T], axis=1, dtype=np.float32)


def guessed_likelihoods(text: Corpus) -> Floats:
    """What frequency and capitals say where there are no links: function words are frequent, names capitalized."""
    types = text.lowered
    frequent = (types.counts() > _FREQUENT * text.n_words)[types.ids]
    likelihoods = np.where(frequent[:, None], _row(_IF_FREQUENT, 1), _row(_IF_RARE, _RARE_FUNCTION_WORD))
    capitalized = text.normalized.test(lambda form: form[:1].isupper())
    names = capitalized & ~is_common_word(text)
    likelihoods[names, UPOS.index("PROPN")] = 2
    return likelihoods
