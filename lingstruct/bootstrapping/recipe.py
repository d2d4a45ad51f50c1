"""From translations, a word list or both to a pipeline for a new language."""

from collections.abc import Mapping, Sequence
from typing import Any

from lingstruct.alignment.sentences.documents import Documents
from lingstruct.bootstrapping.aligning import project
from lingstruct.bootstrapping.checks import check_coverage
from lingstruct.bootstrapping.entities import learn_entities
from lingstruct.bootstrapping.inputs import GivenBitext, Texts, read_inputs
from lingstruct.bootstrapping.morphology import learn_morphology
from lingstruct.bootstrapping.parsing import learn_parser
from lingstruct.bootstrapping.report import notes_on
from lingstruct.bootstrapping.segmenting import cut_into_words
from lingstruct.bootstrapping.tagging import learn_tagger
from lingstruct.bootstrapping.vocabulary import Vocabulary
from lingstruct.corpus import Links
from lingstruct.models.model import Model
from lingstruct.pipeline.pipeline import Pipeline
from lingstruct.resources import Contractions, TagDictionary
from lingstruct.runtime import progress
from lingstruct.runtime.atomic import PathLike


def bootstrap(
    bitext: GivenBitext | Sequence[GivenBitext] | None = None,
    *,
    documents: tuple[Documents, Documents] | Sequence[tuple[Documents, Documents]] | None = None,
    dictionary: TagDictionary | PathLike | Sequence[TagDictionary | PathLike] | None = None,
    text: Texts = None,
    annotated: Texts = None,
    links: Links | PathLike | Sequence[Links | PathLike] | None = None,
    source: Model | PathLike | Sequence[Model | PathLike] | None = None,
    contractions: Contractions | PathLike | None = None,
    rules: Mapping[str, Any] | PathLike | None = None,
    language: str | None = None,
    tokenized: bool = False,
    encoding: str | None = None,
    n_threads: int | None = None,
) -> Pipeline:
    """A tagger, a parser and an entity recognizer for a new language. Its `notes["report"]` says what was used.

    Each input is an object or a path, and all but `contractions` may be lists.

    Args:
        bitext: source sentences and their translations: a Bitext, or a pair of paths. Without one, a dictionary
            and `text` are needed, and no entities are learnt.
        documents: a pair of files or folders that are only translations of each other; see `align_sentences`.
        text: more text in the new language. Only its words are read.
        annotated: sentences with some or all of their tags, heads, relations and entities.
        links: for each bitext, the links of another aligner.
        source: a model for the source side of all bitexts or one for each, by default `en`; and a universal
            parser. Naming any source leaves the built-in `universal` out, unless it is named too.
        contractions: tokens to divide into words. They overrule those that are learnt.
        rules: for cutting the language's text, as `Segmenter` takes them. They overrule those that are learnt.
        language: the new language's code, as a hint for cutting raw text.
        tokenized: split raw text at whitespace only.
    """
    with progress.task("Reading"):
        given = read_inputs(
            bitext,
            documents=documents,
            dictionary=dictionary,
            text=text,
            annotated=annotated,
            links=links,
            source=source,
            contractions=contractions,
            rules=rules,
            language=language,
            tokenized=tokenized,
            encoding=encoding,
            n_threads=n_threads,
        )
    given = cut_into_words(given)
    projection = project(given)
    if given.dictionary:
        check_coverage(given.dictionary, projection.target)
    vocabulary = Vocabulary.of([projection.target, *given.texts] if given.parallels else given.texts, n_threads)

    tagger = learn_tagger(given, projection, vocabulary)
    pipeline = Pipeline(
        segmenter=given.segmenter,
        tagger=tagger,
        parser=learn_parser(given, projection, tagger),
        entities=learn_entities(given, projection, vocabulary),
        language=language,
        notes=notes_on(given, projection),
    )
    pipeline.set_params(**learn_morphology(given, projection, tagger))
    pipeline.record(given.records(), add=True)
    return pipeline
