"""From translations, a word list or both to a pipeline for a new language."""

from collections.abc import Mapping, Sequence
from typing import Any

from lingstruct.alignment.sentences.documents import Documents
from lingstruct.bootstrapping.aligning import project_all
from lingstruct.bootstrapping.checks import check_coverage
from lingstruct.bootstrapping.distillation import distil
from lingstruct.bootstrapping.entities import learn_entities
from lingstruct.bootstrapping.inputs import GivenBitext, Texts, read_inputs
from lingstruct.bootstrapping.morphology import learn_morphology
from lingstruct.bootstrapping.parsing import learn_parser, word_order
from lingstruct.bootstrapping.report import notes_on
from lingstruct.bootstrapping.segmenting import cut_into_words
from lingstruct.bootstrapping.tagging import learn_tagger
from lingstruct.bootstrapping.vocabulary import Vocabulary
from lingstruct.corpus import Corpus, Links
from lingstruct.encoder.encoder import remember_vectors
from lingstruct.models.model import Model
from lingstruct.pipeline.pipeline import Pipeline
from lingstruct.resources import Contractions, TagDictionary
from lingstruct.resources.typology import Typology
from lingstruct.runtime import progress
from lingstruct.runtime.atomic import PathLike


@remember_vectors()
def bootstrap(
    bitext: GivenBitext | Sequence[GivenBitext] | None = None,
    *,
    documents: tuple[Documents, Documents] | Sequence[tuple[Documents, Documents]] | None = None,
    dictionary: TagDictionary | PathLike | Sequence[TagDictionary | PathLike] | None = None,
    word_tags: TagDictionary | PathLike | Sequence[TagDictionary | PathLike] | None = None,
    text: Texts = None,
    annotated: Texts = None,
    links: Links | PathLike | Sequence[Links | PathLike] | None = None,
    source: Model | PathLike | Sequence[Model | PathLike] | None = None,
    teacher: Model | PathLike | Sequence[Model | PathLike] | None = None,
    student: str = "linear",
    encoder: PathLike | None = None,
    device: str | None = None,
    precision: str | None = None,
    typology: Typology | str | None = None,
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
            or a teacher is needed, and `text`.
        documents: a pair of files or folders that are only translations of each other; see `align_sentences`.
        word_tags: a speaker's answers, as a filled-in sheet or `word<TAB>TAG` lines. Unlike a dictionary, they bind.
        text: more text in the new language. Only its words are read.
        annotated: sentences with some or all of their tags, heads, relations and entities.
        links: for each bitext, the links of another aligner.
        source: a model for the source side of all bitexts or one for each, by default `en`; and a universal
            parser. Naming any but `multilingual` leaves the built-in `universal` out, unless it is named too. An
            `EvidenceModel` here replaces the built-in one.
        teacher: models that read the new language itself: `multilingual`, or one of a related language. With a
            bitext or a dictionary, each is weighed by how well it agrees with what those teach.
        student: "linear" for fast models that need no encoder, or "encoder" for more accurate ones that keep it.
            The latter's teacher is by default `multilingual`.
        encoder, device, precision: as `Encoder` takes them, for the teachers, the sources and the student.
        typology: the word order, as in "SOV, postpositions". What it leaves out is estimated.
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
            word_tags=word_tags,
            text=text,
            annotated=annotated,
            links=links,
            source=source,
            typology=typology,
            teacher=teacher,
            student=student,
            placing=(encoder, device, precision),
            contractions=contractions,
            rules=rules,
            language=language,
            tokenized=tokenized,
            encoding=encoding,
            n_threads=n_threads,
        )
    given = cut_into_words(given)
    projection = project_all(given)
    if given.dictionary:
        check_coverage(given.dictionary, projection.target)
    texts = [projection.target, *given.texts] if given.parallels else given.texts
    vocabulary, order = Vocabulary.of(texts, n_threads), word_order(given, projection)

    pipeline = Pipeline(segmenter=given.segmenter, language=language, notes=notes_on(given, projection, order))
    if given.parallels or given.dictionary or not given.teachers:
        pipeline.tagger = learn_tagger(given, projection, vocabulary)
        pipeline.parser = learn_parser(given, projection, pipeline.tagger, order)
        pipeline.entities = learn_entities(given, projection, vocabulary)
    if given.teachers:
        distil(pipeline, given, Corpus.concatenate(texts), vocabulary)
    if pipeline.tagger is not None:
        pipeline.set_params(**learn_morphology(given, projection, pipeline))
    pipeline.record([*(it for stage in pipeline.values() for it in stage.trained_on_), *given.records()])
    return pipeline.quantized()
