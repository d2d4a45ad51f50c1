"""The stages that a pipeline gets when none are chosen."""

from collections.abc import Mapping

from lingstruct.corpus import Corpus
from lingstruct.encoder.heads import head
from lingstruct.models.model import Model
from lingstruct.models.morphology.lemmatizer import Lemmatizer
from lingstruct.models.morphology.morphologizer import Morphologizer
from lingstruct.models.parsing.ensemble import EnsembleParser
from lingstruct.models.parsing.graph_parser import GraphParser
from lingstruct.models.segmenting.segmenter import Segmenter
from lingstruct.models.tagging.entities import EntityRecognizer
from lingstruct.models.tagging.features import FeatureClassifier
from lingstruct.models.tagging.tagger import Tagger


def with_missing_stages(given: Mapping[str, Model], corpus: Corpus, language: str | None) -> dict[str, Model]:
    """The stages, and a new one for each kind of annotation that the corpus has and none of them predicts."""
    stages: dict[str, Model] = {"segmenter": Segmenter(language=language), **given}

    def lacks(*layers: str) -> bool:
        predicted = {layer for stage in stages.values() for layer in stage.writes}
        return predicted.isdisjoint(layers) and any(map(corpus.has, layers))

    has_entities = corpus.entities.names() != ["O"]
    if "encoder" in stages:
        if lacks("upos"):
            stages["tagger"] = head(Tagger)
        if lacks("xpos"):
            stages["xpos"] = head(Tagger, layer="xpos")
        if lacks("feats"):
            stages["morphology"] = head(FeatureClassifier)
        if lacks("heads"):
            stages["parser"] = head(GraphParser)
        if lacks("entities") and has_entities:
            stages["entities"] = head(EntityRecognizer)
    if lacks("upos"):
        # One model for all the tags is more accurate than one after the other.
        stages["tagger"] = Morphologizer(with_upos=True) if lacks("xpos", "feats") else Tagger()
    if lacks("xpos", "feats"):
        stages["morphology"] = Morphologizer()
    if lacks("lemmas"):
        stages["lemmatizer"] = Lemmatizer()
    if lacks("heads"):
        stages["parser"] = EnsembleParser(morphology=True)
    if lacks("entities") and has_entities:
        stages["entities"] = EntityRecognizer()
    return stages
