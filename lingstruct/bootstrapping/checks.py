"""Finds the mistakes in the inputs of `bootstrap` that would give a poor model without any other sign."""

import difflib
import warnings
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from lingstruct.corpus import Bitext, Corpus
from lingstruct.corpus.tagsets import RELATIONS, UPOS
from lingstruct.errors import InputError, InputWarning
from lingstruct.models.model import Model
from lingstruct.resources import TagDictionary
from lingstruct.runtime.atomic import PathLike
from lingstruct.transfer.adaptation import LONGEST_SENTENCE

_LEAST_COVERAGE = 0.2  # of the words with letters; an unrelated language's dictionary reaches about half of that
_LEAST_INFLECTED = 0.03  # tables of inflections lack the function words, and often most others
_STRETCH = 100  # pairs
_LEAST_CORRELATION = 0.4  # of log lengths; translations have 0.7 or more, and shifted lines up to about 0.3
_LEAST_SPREAD = 0.15  # in text that is sorted by length, no correlation can show

_SAMPLE = 200  # sentences
_FUNCTION_TAGS = ("ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ")
# The built-in tagger's doubt is 0.04 on English news, 0.17 on Naija, and 0.24 or more on other languages.
_FOREIGN_DOUBT, _FOREIGN_FUNCTION_WORDS = 0.2, 0.15
_CLEARLY_LESS = 0.6

# Relations of the first version of Universal Dependencies that have another name now.
_RENAMED = {
    "auxpass": "aux:pass",
    "csubjpass": "csubj:pass",
    "dobj": "obj",
    "mwe": "fixed",
    "name": "flat",
    "neg": "advmod",
    "nsubjpass": "nsubj:pass",
}


class _Familiarity(NamedTuple):
    """A tagger doubts its tags in a language that it does not know, and finds few function words there."""

    doubt: float
    function_words: float


def check_sides(name: str, bitext: Bitext, source: Model) -> None:
    """Refuses a bitext whose second side is the one in the source model's language."""
    tagger = getattr(source, "tagger", source)
    if not hasattr(tagger, "predict_marginals") or tagger.reads:
        return
    first, second = (_familiarity(tagger, side) for side in (bitext.source, bitext.target))
    if first is None or second is None or first.doubt < _CLEARLY_LESS * _FOREIGN_DOUBT:
        return
    if second.doubt < _CLEARLY_LESS * first.doubt and first.function_words < _CLEARLY_LESS * second.function_words:
        raise InputError(
            f"{name}: the sides look swapped, since the second is in the source model's language and the first is "
            "not; put the source side first and the new language second"
        )
    if first.doubt > _FOREIGN_DOUBT and first.function_words < _FOREIGN_FUNCTION_WORDS:
        message = f"{name}: the first side does not look like the source model's language, by default English"
        warnings.warn(f"{message}; give `source` a model of its language", InputWarning, stacklevel=4)


def _familiarity(tagger: Model, text: Corpus) -> _Familiarity | None:
    text = _sample(text)
    words = text.normalized.test(lambda form: any(map(str.isalpha, form)))
    if not words.any():
        return None
    chances = [word for sentence in tagger.predict_marginals(text) for word in sentence]  # type: ignore[attr-defined]
    doubts = np.array([1 - max(word.values()) for word in chances])
    functional = np.array([sum(word.get(tag, 0) for tag in _FUNCTION_TAGS) > 0.5 for word in chances])
    return _Familiarity(doubts[words].mean(), functional[words].mean())


def _sample(text: Corpus) -> Corpus:
    usable = np.flatnonzero((text.lengths > 0) & (text.lengths <= LONGEST_SENTENCE))
    return Corpus.from_sentences(text.select(usable[:: len(usable) // _SAMPLE + 1]).sentences())


def relations_given_by(source: Model, text: Corpus) -> set[str]:
    """A source model may have a scheme of its own, in which the user then corrects."""
    return set(source.annotate(_sample(text)).deprels.names())


def check_annotated(path: PathLike | None, corpus: Corpus, own_relations: Collection[str]) -> None:
    """Refuses labels that the model's other evidence does not have, since it would learn them as new ones."""
    if not any(map(corpus.has, ["upos", "heads", "entities"])):
        raise InputError("the annotated text has no tags, heads or entities; give CoNLL-U, or pass it as `text`", path)
    if wrong := sorted(set(corpus.upos.names()) - set(UPOS)):
        place = _place(corpus, "upos", wrong[0])
        raise InputError(f"the tag {wrong[0]!r} of {place} is not UPOS; use {', '.join(UPOS)}", path)
    known = {*RELATIONS, *(name.partition(":")[0] for name in own_relations)}
    if wrong := [name for name in corpus.deprels.names() if name.partition(":")[0] not in known]:
        listed = ", ".join(f"{name!r} of {_place(corpus, 'deprels', name)}{_meant(name)}" for name in wrong[:5])
        more = f" and {len(wrong) - 5} more" if len(wrong) > 5 else ""
        raise InputError(f"Universal Dependencies has no relation {listed}{more}; correct that, or write _", path)


def _place(corpus: Corpus, layer: str, label: str) -> str:
    word = int(corpus.layer(layer).test(lambda labels: label in labels).argmax())
    sentence = corpus.sentence_of_word[word]
    return f"word {word - corpus.offsets[sentence] + 1} in sentence {sentence + 1}"


def _meant(relation: str) -> str:
    name = relation.partition(":")[0].lower()
    near = [_RENAMED[name]] if name in _RENAMED else difflib.get_close_matches(name, RELATIONS, 1)
    return f" (is it {near[0]}?)" if near else ""


def check_coverage(dictionary: TagDictionary, text: Corpus) -> None:
    words = text.normalized.test(str.isalpha)
    least = _LEAST_INFLECTED if dictionary.inflections else _LEAST_COVERAGE
    if words.any() and (share := dictionary.lookup(text).known()[words].mean()) < least:
        message = f"the dictionary lists only {share:.0%} of the text's words"
        remedy = "is it of another language, or are its columns or the bitext's sides swapped?"
        warnings.warn(f"{message}; {remedy}", InputWarning, stacklevel=3)


def check_alignment(name: str, bitext: Bitext) -> None:
    """Warns of the first stretch in which the sentences' lengths vary, but not together.

    Links would not show it, since an aligner finds many even between unrelated sentences.
    """
    lengths = np.stack([bitext.source.lengths, bitext.target.lengths])
    pairs = np.flatnonzero(lengths.all(axis=0))
    for stretch in np.array_split(pairs, max(len(pairs) // _STRETCH, 1)) if 2 * len(pairs) >= _STRETCH else []:
        logs = np.log(lengths[:, stretch])
        if logs.std(axis=1).min() > _LEAST_SPREAD and np.corrcoef(logs)[0, 1] < _LEAST_CORRELATION:
            message = f"{name}: the sides look misaligned around lines {stretch[0] + 1:,} to {stretch[-1] + 1:,}"
            warnings.warn(f"{message}; check that each line translates its partner", InputWarning, stacklevel=4)
            return
