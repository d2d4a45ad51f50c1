"""Fits a transferred parser to the words of one language, on text that has only tags (section 9.4)."""

from collections.abc import Sequence

import numpy as np

from lingstruct.arrays import Bools, Floats, Ints, ranges
from lingstruct.corpus import Corpus
from lingstruct.corpus.arcs import arc_offsets, arc_places
from lingstruct.errors import InputError
from lingstruct.learn.targets import Evidence, Teacher
from lingstruct.models.model import Model
from lingstruct.models.parsing.graph_parser import GraphParser
from lingstruct.resources import Clusters
from lingstruct.structures import Tree
from lingstruct.transfer.word_order import with_upos

METHODS = ("ambiguous", "viterbi")
LONGEST_SENTENCE = 80  # longer ones cost much, and their trees are mostly wrong
_FROM_ZERO = {"epochs": 5, "learning_rate": 0.1}


def adapt(
    base: Model,
    text: Corpus,
    *,
    method: str = "ambiguous",
    voices: Sequence[Corpus | Model] = (),
    mass: float = 0.6,
    from_base: bool = True,
    max_words: int = 200_000,
    clusters: Clusters | None = None,
    n_threads: int | None = None,
) -> GraphParser:
    """A parser that reads words too, taught by `base`. Only the words and UPOS of `text` are read.

    Args:
        base: a parser that scores arcs, such as a UniversalParser.
        method: "ambiguous" learns from sets of likely heads (AAST), "viterbi" from the best trees alone.
        voices: other parsers, or their parses of `text`, whose arcs join the sets (AAET).
        mass: each word's set holds its likeliest heads until they have this much probability.
        from_base: whether training starts from a copy of the base's behaviour, or from zero. The dissertation
            has `mass=0.95, from_base=False`.
        max_words: longer text is sampled down to this many words.
    """
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}; got {method!r}")
    if not 0 < mass <= 1:
        raise ValueError(f"mass must be above 0 and at most 1; got {mass!r}")
    if not hasattr(base, "arc_scores"):
        raise InputError(f"a model of the kind {base.kind!r} gives no arc scores; give a universal or graph parser")
    tagged = Corpus.from_forms(text.forms, text.offsets).replace(upos=with_upos(text).upos, origins=text.origins)
    chosen = sample(tagged, max_words)
    tagged = tagged.select(chosen)
    others = [_parse_by(voice, number, text, chosen, tagged) for number, voice in enumerate(voices, 1)]
    trees = Tree(base.arc_scores(tagged), tagged.lengths, n_threads=n_threads)
    parsed = base.annotate(tagged.replace(heads=trees.argmax().astype(np.int32)), keep={"heads"})

    student = new_student(clusters, n_threads)
    if from_base:
        teach(student, parsed, trees.marginals())
    allowed = likely_arcs(tagged, trees.marginals(), mass if method == "ambiguous" else 0, [parsed, *others])
    student.set_params(warm_start=True, **({} if from_base else _FROM_ZERO))
    student.fit(parsed, Evidence.of_mask(allowed))
    teachers = [base, *(voice for voice in voices if isinstance(voice, Model))]
    student.record((record for teacher in teachers for record in teacher.trained_on_), add=True)
    return student.set_params(warm_start=False)


def new_student(clusters: Clusters | None, n_threads: int | None) -> GraphParser:
    """Its steps are short, since its teachers are often wrong."""
    return GraphParser(epochs=2, learning_rate=0.04, min_risk=True, clusters=clusters, n_threads=n_threads)


def teach(student: GraphParser, parsed: Corpus, marginals: Floats, weights: Sequence[float] | None = None) -> None:
    """Trains the arcs towards these marginals, and the relations towards those of `parsed`."""
    student.fit(parsed, Teacher(marginals), sample_weight=weights)


def sample(text: Corpus, max_words: int) -> Ints:
    """The numbers of sentences to learn from, in the order of the text."""
    usable = np.flatnonzero((text.lengths > 0) & (text.lengths <= LONGEST_SENTENCE))
    if not len(usable):
        raise InputError(f"the text has no sentence of 1 to {LONGEST_SENTENCE} words to learn from")
    order = np.random.default_rng(0).permutation(usable)
    return np.sort(order[np.cumsum(text.lengths[order]) - text.lengths[order] < max_words])


def likely_arcs(corpus: Corpus, marginals: Floats, mass: float, parses: Sequence[Corpus]) -> Bools:
    """Each word's likeliest arcs until they hold `mass`, and its arc in each of the parses."""
    allowed, offsets = np.zeros(len(marginals), bool), arc_offsets(corpus)
    for length in np.unique(corpus.lengths).tolist():
        starts = offsets[:-1][corpus.lengths == length]
        places = ranges(starts, np.full(len(starts), (length + 1) ** 2)).reshape(-1, length + 1, length + 1)[..., 1:]
        places = np.take_along_axis(places, np.argsort(-marginals[places], axis=1, kind="stable"), axis=1)
        ranked = marginals[places]
        allowed[places] = (np.cumsum(ranked, axis=1) - ranked < mass) & (ranked > 0)
    for parse in parses:
        words = np.flatnonzero(parse.heads >= 0)
        allowed[arc_places(corpus, words, parse.heads[words])] = True
    return allowed


def _parse_by(voice: Corpus | Model, number: int, text: Corpus, chosen: Ints, tagged: Corpus) -> Corpus:
    if isinstance(voice, Model):
        return voice.annotate(tagged)
    if not np.array_equal(voice.offsets, text.offsets) or voice.normalized.tolist() != text.normalized.tolist():
        raise InputError(f"voice {number} has other words than the target; let its parser annotate the target file")
    if not (voice.heads >= 0).any():
        raise InputError(f"voice {number} has no heads; give a parser's output")
    return voice.select(chosen)
