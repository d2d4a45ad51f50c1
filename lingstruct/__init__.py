"""Language tools where annotation is missing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from lingstruct.corpus import Bitext as Bitext
    from lingstruct.corpus import Corpus as Corpus
    from lingstruct.corpus import Links as Links
    from lingstruct.corpus import read as read
    from lingstruct.corpus import read_bitext as read_bitext
    from lingstruct.corpus import read_stream as read_stream
    from lingstruct.corpus import write as write
    from lingstruct.errors import InputError as InputError
    from lingstruct.models.aligner import Aligner as Aligner
    from lingstruct.models.clustering import cluster as cluster
    from lingstruct.models.graph_parser import GraphParser as GraphParser
    from lingstruct.models.tagger import Tagger as Tagger
    from lingstruct.pipeline import Pipeline as Pipeline
    from lingstruct.pipeline import load as load
    from lingstruct.resources import Clusters as Clusters
    from lingstruct.resources import TagDictionary as TagDictionary
    from lingstruct.structures import Chain as Chain
    from lingstruct.structures import NoStructureError as NoStructureError
    from lingstruct.structures import Tree as Tree

# Names load on first use, so that the command line starts quickly and the decoders need only NumPy.
_HOMES = {
    "Aligner": "models.aligner",
    "Bitext": "corpus",
    "Chain": "structures",
    "Clusters": "resources",
    "Corpus": "corpus",
    "GraphParser": "models.graph_parser",
    "InputError": "errors",
    "Links": "corpus",
    "NoStructureError": "structures",
    "Pipeline": "pipeline",
    "TagDictionary": "resources",
    "Tagger": "models.tagger",
    "Tree": "structures",
    "cluster": "models.clustering",
    "load": "pipeline",
    "read": "corpus",
    "read_bitext": "corpus",
    "read_stream": "corpus",
    "write": "corpus",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lingstruct' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"lingstruct.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
