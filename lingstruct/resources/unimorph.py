"""UniMorph tables: a lemma, a form and its features in each row."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from lingstruct.corpus.tagsets import UPOS
from lingstruct.errors import InputError
from lingstruct.formats.rows import Row
from lingstruct.resources.inflections import Inflection, as_single_words

# UniMorph does not tell auxiliaries from verbs or the two kinds of conjunction apart reliably.
_TAGS = {
    **{tag: tag for tag in ("ADJ", "ADP", "ADV", "DET", "INTJ", "NUM", "PART", "PROPN")},
    "ART": "DET",
    "AUX": "AUX",
    "CLF": "NOUN",
    "COMP": "SCONJ",
    "CONJ": "CCONJ SCONJ",
    "N": "NOUN",
    "PRO": "PRON",
    "V": "VERB AUX",
    "V.AGT": "VERB AUX NOUN",
    "V.CVB": "VERB AUX",
    "V.MSDR": "VERB AUX NOUN",
    "V.PTCP": "VERB AUX ADJ",
    "V.PCTP": "VERB AUX ADJ",  # as some tables spell it
}
_FEATURE = re.compile(r"\w+(?:\.[A-Z]+)?")  # V.CVB.SIM counts as V.CVB


def is_bundle(cell: str) -> bool:
    return not _TAGS.keys().isdisjoint(_FEATURE.findall(cell)) and "=" not in cell


def read_inflections(rows: Iterable[Row], name: str) -> list[Inflection]:
    def inflections() -> Iterator[Inflection]:
        for line, cells in rows:
            if len(cells) < 3:
                raise InputError("expected a lemma, a form and its features; mend the line", name, line)
            yield Inflection(*cells[:3])

    return as_single_words(inflections(), name)


@lru_cache(maxsize=2**14)
def parts_of_speech(bundle: str) -> tuple[str, ...]:
    """The UPOS tags that a form may have, the likeliest first. The bundle may name them itself."""
    features = _FEATURE.findall(bundle)
    named = (_TAGS.get(feature, feature if feature in UPOS else "") for feature in features)
    return tuple(dict.fromkeys(" ".join(named).split()))


def tagged_words(inflections: Iterable[Inflection]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each form and lemma with its UPOS tags. Features that name no part of speech stay as they are."""
    lemmas = set()
    for lemma, form, bundle in inflections:
        tags = tuple(sorted(parts_of_speech(bundle)))
        yield form, tags or (bundle,)
        if tags:  # a participle may be an adjective, but its lemma is only a verb
            lemmas.add((lemma, ("AUX", "VERB") if "VERB" in tags else tags))
    yield from sorted(lemmas)
