"""The 17 tags of Universal Dependencies and the 12 of Petrov, Das and McDonald (2012)."""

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
COARSE_TO_UPOS = {
    coarse: frozenset(tag for tag in UPOS if UPOS_TO_COARSE[tag] == coarse) for coarse in COARSE
}
