"""UniMorph tables: a lemma, a form and its features in each row."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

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


def tagged_words(inflections: Iterable[Inflection]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each form and lemma with its UPOS tags. Features that name no part of speech stay as they are."""

    @cache
    def tags_of(bundle: str) -> tuple[str, ...]:
        return tuple(sorted({tag for feature in _FEATURE.findall(bundle) for tag in _TAGS.get(feature, "").split()}))

    lemmas = set()
    for lemma, form, bundle in inflections:
        tags = tags_of(bundle)
        yield form, tags or (bundle,)
        if tags:  # a participle may be an adjective, but its lemma is only a verb
            lemmas.add((lemma, ("AUX", "VERB") if "VERB" in tags else tags))
    yield from sorted(lemmas)
