"""The 17 tags of Universal Dependencies and the 12 of Petrov, Das and McDonald (2012)."""

from collections.abc import Collection

from lingstruct.corpus.column import Labels

UPOS_TO_COARSE = {
    "ADJ": "ADJ",
    "ADP": "ADP",
    "ADV": "ADV",
    "AUX": "VERB",
    "CCONJ": "CONJ",
    "DET": "DET",
    "INTJ": "X",
    "NOUN": "NOUN",
    "NUM": "NUM",
    "PART": "PRT",
    "PRON": "PRON",
    "PROPN": "NOUN",
    "PUNCT": ".",
    "SCONJ": "CONJ",
    "SYM": "X",
    "VERB": "VERB",
    "X": "X",
}
UPOS = tuple(sorted(UPOS_TO_COARSE))
COARSE = tuple(sorted(set(UPOS_TO_COARSE.values())))
COARSE_TO_UPOS = {coarse: frozenset(tag for tag in UPOS if UPOS_TO_COARSE[tag] == coarse) for coarse in COARSE}

# For people who are no linguists.
TAG_NAMES = {
    "NOUN": "noun",
    "PROPN": "name",
    "VERB": "verb",
    "AUX": "helping verb",
    "ADJ": "adjective",
    "ADV": "adverb",
    "PRON": "pronoun",
    "DET": "determiner",
    "ADP": "preposition",
    "CCONJ": "conjunction",
    "SCONJ": "subordinator",
    "NUM": "number",
    "PART": "particle",
    "INTJ": "interjection",
    "PUNCT": "punctuation",
    "SYM": "symbol",
    "X": "other",
}

# The universal relations of UD version 2. A language may add subtypes, as in nmod:poss.
RELATIONS = (
    *("acl", "advcl", "advmod", "amod", "appos", "aux", "case", "cc", "ccomp", "clf", "compound", "conj", "cop"),
    *("csubj", "dep", "det", "discourse", "dislocated", "expl", "fixed", "flat", "goeswith", "iobj", "list", "mark"),
    *("nmod", "nsubj", "nummod", "obj", "obl", "orphan", "parataxis", "punct", "reparandum", "root", "vocative"),
    "xcomp",
)


def is_coarse(tags: Collection[str]) -> bool:
    """Whether these tags are from the 12-tag set, which shows in `.`, CONJ or PRT."""
    return set(tags) <= set(COARSE) and not set(tags) <= set(UPOS)


def to_coarse(labels: Labels) -> Labels:
    """Each UPOS tag as its coarse tag. Other tags stay."""
    return Labels.merged(
        labels.ids, (frozenset(UPOS_TO_COARSE.get(tag, tag) for tag in tags) for tags in labels.values)
    )


def to_upos(labels: Labels) -> Labels:
    """Each coarse tag as the UPOS tags that it covers: NOUN is NOUN or PROPN, and so on. Other tags stay."""
    return Labels.merged(
        labels.ids,
        (frozenset(fine for tag in tags for fine in COARSE_TO_UPOS.get(tag, [tag])) for tags in labels.values),
    )
