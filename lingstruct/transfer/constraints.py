"""Token, type and coupled constraints on tags: chapter 10 of the dissertation."""

from typing import TypeVar

import numpy as np

from lingstruct.corpus import Corpus, Labels
from lingstruct.corpus.tagsets import to_coarse
from lingstruct.models.tagging.hmm_tagger import HMMTagger
from lingstruct.models.tagging.tagger import Tagger
from lingstruct.resources import TagDictionary

AnyTagger = TypeVar("AnyTagger", bound=Tagger)

CONSTRAINTS = ("token", "type", "coupled")


def coupled(projected: Labels, licensed: Labels) -> Labels:
    """For each word, its projected tags that the dictionary licenses; failing those, all that it licenses."""
    if len(projected) != len(licensed):
        raise ValueError(f"there are projected tags for {len(projected)} words, but entries for {len(licensed)}")
    width = len(licensed.values)
    pairs, ids = np.unique(projected.ids.astype(np.int64) * width + licensed.ids, return_inverse=True)
    tags = ((projected.values[pair // width], licensed.values[pair % width]) for pair in pairs.tolist())
    return Labels.merged(ids, (token & entry or entry or token for token, entry in tags))


def constrained(
    corpus: Corpus, dictionary: TagDictionary | None, constraints: str = "coupled", *, coarse: bool = False
) -> Corpus:
    """The corpus with the tags that each word may have in training.

    Args:
        corpus: text whose tags, where it has any, were projected.
        constraints: "token" keeps the projected tags, "type" takes the dictionary's, and "coupled" both.
        coarse: whether to use the 12 coarse tags instead of UPOS.
    """
    if constraints not in CONSTRAINTS:
        raise ValueError(f"constraints must be one of {', '.join(CONSTRAINTS)}; got {constraints!r}")
    if dictionary is None and constraints != "token":
        raise ValueError(f"{constraints} constraints need a dictionary")
    nothing = Labels.unknown(corpus.n_words)
    projected = nothing if constraints == "type" else corpus.upos
    licensed = nothing if constraints == "token" or dictionary is None else dictionary.lookup(corpus)
    if coarse:
        projected, licensed = to_coarse(projected), to_coarse(licensed)
    return corpus.replace(upos=coupled(projected, licensed))


def fit_constrained(
    tagger: AnyTagger,
    corpus: Corpus,
    dictionary: TagDictionary | None = None,
    constraints: str = "coupled",
    *,
    prune: bool = True,
    coarse: bool = False,
) -> AnyTagger:
    """Trains a Tagger or an HMMTagger on what `constrained` gives.

    Args:
        prune: whether the dictionary also limits the search space, in training and in tagging.
    """
    text = constrained(corpus, dictionary, constraints, coarse=coarse)
    if prune and constraints == "type" and not isinstance(tagger, HMMTagger):
        raise ValueError("a CRF learns nothing if its constraints are its search space; pass prune=False")
    return tagger.set_params(dictionary=dictionary if prune else None).fit(text)
