"""Estimates a language's word order from the order of tags in its text."""

import numpy as np

from lingstruct.arrays import offsets_of
from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.tagsets import UPOS
from lingstruct.errors import InputError
from lingstruct.resources.typology import FREE, Typology

_EDGE = "#"  # before and after each sentence
_SYMBOLS = (*UPOS, _EDGE, "_")
_OLDER_NAMES = {"CONJ": "CCONJ", "PRT": "PART", ".": "PUNCT"}

_PRIOR_NOUNS = 2  # imagined on each side of the verb, so that one short sentence proves little
_VERB_FINAL = 0.7
_MIN_SENTENCES_FOR_VERB_FIRST = 5


def with_upos(corpus: Corpus, name: str = "the text") -> Corpus:
    """The corpus with its tags under today's names, or an error if it is not tagged with UPOS."""
    if corpus.n_words and not corpus.upos.known().any():
        raise InputError(
            f"{name} has no UPOS tags, which this parser reads; tag it first, "
            "or make a tagger and a parser from parallel text with `lingstruct bootstrap`"
        )
    renamed = (frozenset(_OLDER_NAMES.get(t.upper(), t.upper()) for t in tags) for tags in corpus.upos.values)
    upos = Labels.merged(corpus.upos.ids, renamed)
    if 2 * upos.test(lambda tags: tags.difference(UPOS)).sum() > upos.known().sum():
        some = ", ".join([tag for tag in upos.names() if tag not in UPOS][:3])
        raise InputError(
            f"{name} has tags such as {some}, but this parser reads UPOS (NOUN, VERB and so on); "
            "convert them, or make a tagger and a parser from parallel text with `lingstruct bootstrap`"
        )
    return corpus.replace(upos=upos)


def estimate_typology(corpus: Corpus, given: Typology) -> Typology:
    """Fills in what is not `given`, as far as the tags show it. Tags cannot tell a subject from an object."""
    trigrams = TagNgrams(corpus)
    verb = given.verb or _verb_order(corpus)
    adposition = given.adposition or _adposition_order(trigrams, verb in ("SOV", "OSV"))
    # Nor do they show which of two nouns is the possessor, but most languages put it where the adposition's
    # noun is (Greenberg's second universal).
    genitive = {"Prepositions": "Noun-Genitive", "Postpositions": "Genitive-Noun"}.get(adposition or "")
    adjective = _adjective_order(trigrams)
    return Typology(verb=verb, adposition=adposition, genitive=genitive, adjective=adjective) | given


class TagNgrams:
    """How often each three tags follow each other."""

    def __init__(self, corpus: Corpus):
        self.n_sentences, self.n_words = len(corpus), corpus.n_words
        size = len(_SYMBOLS)
        tags = np.insert(corpus.upos.indices(UPOS) % size, corpus.offsets, _SYMBOLS.index(_EDGE))
        codes = (tags[:-2] * size + tags[1:-1]) * size + tags[2:]
        self.counts = np.bincount(codes, minlength=size**3).reshape(size, size, size)

    def count(self, *places: str) -> int:
        """Each place lists the tags that may stand there or, after `not`, those that may not."""

        def fitting(place: str) -> list[bool]:
            return [(symbol in place.split()) != place.startswith("not") for symbol in _SYMBOLS]

        return int(self.counts[np.ix_(*map(fitting, places))].sum())


_ANY = "not"


def _verb_order(corpus: Corpus) -> str | None:
    """Compares the nouns before a sentence's first verb with those after its last."""
    sentences = np.repeat(np.arange(len(corpus)), corpus.lengths)
    verbs_so_far = offsets_of((corpus.upos.indices(["VERB"]) >= 0).astype(np.int64))
    at_edges = verbs_so_far[corpus.offsets]
    has_earlier, has_later = (
        verbs_so_far[1:] > at_edges[sentences],
        verbs_so_far[:-1] < at_edges[sentences + 1],
    )
    leading, trailing = has_later & ~has_earlier, has_earlier & ~has_later
    nouns = corpus.upos.indices(["NOUN", "PROPN"]) >= 0
    before, after = np.sum(nouns & leading), np.sum(nouns & trailing)
    share = (before + _PRIOR_NOUNS) / (before + after + 2 * _PRIOR_NOUNS)
    if share > _VERB_FINAL:
        return "SOV"
    if before + after < 2 * _PRIOR_NOUNS:
        return None
    if share > 0.5:
        return FREE
    n_with_verb = np.count_nonzero(np.diff(at_edges))
    n_verb_first = n_with_verb - len(np.unique(sentences[leading & (nouns | (corpus.upos.indices(["PRON"]) >= 0))]))
    return "VSO" if n_with_verb >= _MIN_SENTENCES_FOR_VERB_FIRST and 2 * n_verb_first > n_with_verb else "SVO"


def _adposition_order(trigrams: TagNgrams, verb_final: bool) -> str | None:
    """An adposition has its noun on one side, so it meets verbs and boundaries on the other."""
    if verb_final:
        # These languages seldom have prepositions, and those that do start sentences with them.
        by_chance = trigrams.count(_ANY, "ADP", _ANY) * trigrams.n_sentences / max(trigrams.n_words, 1)
        return "Prepositions" if trigrams.count(_EDGE, "ADP", _ANY) > by_chance / 4 else "Postpositions"
    opening = trigrams.count(f"{_EDGE} PUNCT CCONJ VERB AUX", "ADP", _ANY)
    closing = trigrams.count(_ANY, "ADP", f"{_EDGE} PUNCT VERB AUX")
    return None if opening == closing else "Prepositions" if opening > closing else "Postpositions"


def _adjective_order(trigrams: TagNgrams) -> str | None:
    """An adjective between two nouns shows nothing, and one that ends a clause may be its predicate."""
    before = trigrams.count("not NOUN", "ADJ", "NOUN")
    after = trigrams.count("NOUN", "ADJ", f"not NOUN {_EDGE} PUNCT AUX")
    return None if before == after else "Adjective-Noun" if before > after else "Noun-Adjective"
