"""Language tools where annotation is missing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from lingstruct.alignment.aligner import Aligner as Aligner
    from lingstruct.bootstrapping.recipe import bootstrap as bootstrap
    from lingstruct.clustering.classes import cluster as cluster
    from lingstruct.corpus import Bitext as Bitext
    from lingstruct.corpus import Corpus as Corpus
    from lingstruct.corpus import Links as Links
    from lingstruct.corpus.reviews import Reviews as Reviews
    from lingstruct.display import show as show
    from lingstruct.documents import Document as Document
    from lingstruct.encoder.classifier import SentenceClassifier as SentenceClassifier
    from lingstruct.encoder.encoder import Encoder as Encoder
    from lingstruct.encoder.encoder import remember_vectors as remember_vectors
    from lingstruct.errors import InputError as InputError
    from lingstruct.errors import InputWarning as InputWarning
    from lingstruct.errors import NotFittedError as NotFittedError
    from lingstruct.formats import read as read
    from lingstruct.formats import read_reviews as read_reviews
    from lingstruct.formats import read_stream as read_stream
    from lingstruct.formats import write as write
    from lingstruct.formats import write_reviews as write_reviews
    from lingstruct.formats.bitext import read_bitext as read_bitext
    from lingstruct.learn.targets import Evidence as Evidence
    from lingstruct.learn.targets import Teacher as Teacher
    from lingstruct.learn.votes import Votes as Votes
    from lingstruct.models.model import Model as Model
    from lingstruct.models.morphology.lemmatizer import Lemmatizer as Lemmatizer
    from lingstruct.models.morphology.morphologizer import Morphologizer as Morphologizer
    from lingstruct.models.parsing.arc_eager import ArcEagerParser as ArcEagerParser
    from lingstruct.models.parsing.ensemble import EnsembleParser as EnsembleParser
    from lingstruct.models.parsing.graph_parser import GraphParser as GraphParser
    from lingstruct.models.segmenting.segmenter import Segmenter as Segmenter
    from lingstruct.models.sentiment import SentimentModel as SentimentModel
    from lingstruct.models.streaming import fit_stream as fit_stream
    from lingstruct.models.tagging.entities import EntityRecognizer as EntityRecognizer
    from lingstruct.models.tagging.features import FeatureClassifier as FeatureClassifier
    from lingstruct.models.tagging.hmm_tagger import HMMTagger as HMMTagger
    from lingstruct.models.tagging.tagger import Tagger as Tagger
    from lingstruct.pipeline import Pipeline as Pipeline
    from lingstruct.pipeline import load as load
    from lingstruct.pipeline.files import annotate_file as annotate_file
    from lingstruct.resources import Clusters as Clusters
    from lingstruct.resources import Contractions as Contractions
    from lingstruct.resources import TagDictionary as TagDictionary
    from lingstruct.resources.gazetteer import Gazetteer as Gazetteer
    from lingstruct.resources.polarity import PolarityLexicon as PolarityLexicon
    from lingstruct.resources.typology import Typology as Typology
    from lingstruct.resources.wals import Wals as Wals
    from lingstruct.runtime.checkpoints import checkpoints as checkpoints
    from lingstruct.runtime.progress import show_progress as show_progress
    from lingstruct.runtime.workers import use_workers as use_workers
    from lingstruct.structures import Chain as Chain
    from lingstruct.structures import NoStructureError as NoStructureError
    from lingstruct.structures import Tree as Tree
    from lingstruct.transfer.adaptation import adapt as adapt
    from lingstruct.transfer.generative import GenerativeParser as GenerativeParser
    from lingstruct.transfer.universal import UniversalParser as UniversalParser

# Names load on first use, so that the command line starts quickly and the decoders need only NumPy.
_HOMES = {
    "Aligner": "alignment.aligner",
    "ArcEagerParser": "models.parsing.arc_eager",
    "Bitext": "corpus",
    "Chain": "structures",
    "Clusters": "resources",
    "Contractions": "resources",
    "Corpus": "corpus",
    "Document": "documents",
    "Encoder": "encoder.encoder",
    "EnsembleParser": "models.parsing.ensemble",
    "EntityRecognizer": "models.tagging.entities",
    "Evidence": "learn.targets",
    "FeatureClassifier": "models.tagging.features",
    "Gazetteer": "resources.gazetteer",
    "GenerativeParser": "transfer.generative",
    "GraphParser": "models.parsing.graph_parser",
    "HMMTagger": "models.tagging.hmm_tagger",
    "InputError": "errors",
    "InputWarning": "errors",
    "Lemmatizer": "models.morphology.lemmatizer",
    "Links": "corpus",
    "Model": "models.model",
    "Morphologizer": "models.morphology.morphologizer",
    "NoStructureError": "structures",
    "NotFittedError": "errors",
    "Pipeline": "pipeline",
    "PolarityLexicon": "resources.polarity",
    "Reviews": "corpus.reviews",
    "Segmenter": "models.segmenting.segmenter",
    "SentenceClassifier": "encoder.classifier",
    "SentimentModel": "models.sentiment",
    "TagDictionary": "resources",
    "Tagger": "models.tagging.tagger",
    "Teacher": "learn.targets",
    "Tree": "structures",
    "Typology": "resources.typology",
    "UniversalParser": "transfer.universal",
    "Votes": "learn.votes",
    "Wals": "resources.wals",
    "adapt": "transfer.adaptation",
    "annotate_file": "pipeline.files",
    "bootstrap": "bootstrapping.recipe",
    "checkpoints": "runtime.checkpoints",
    "cluster": "clustering.classes",
    "fit_stream": "models.streaming",
    "load": "pipeline",
    "read": "formats",
    "read_bitext": "formats.bitext",
    "read_reviews": "formats",
    "read_stream": "formats",
    "remember_vectors": "encoder.encoder",
    "show": "display",
    "show_progress": "runtime.progress",
    "use_workers": "runtime.workers",
    "write": "formats",
    "write_reviews": "formats",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lingstruct' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"lingstruct.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
