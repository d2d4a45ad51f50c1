"""What the models with feature templates share: the templates, and the look-up tables that they read."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from lingstruct.arrays import Ints
from lingstruct.corpus import Column, Corpus
from lingstruct.errors import InputError
from lingstruct.features.attributes import Attributes, Lexicon, normalized_lexicon
from lingstruct.features.templates import checked
from lingstruct.models.learner import Learner
from lingstruct.resources.clusters import Clusters
from lingstruct.runtime.storage import Stored, check_strings


@dataclass(kw_only=True, eq=False, repr=False)
class TemplateModel(Learner):
    """
    Args:
        templates: by default, the class's `TEMPLATES`, and `CLUSTER_TEMPLATES` too if there are clusters.
        lexicons: look-up tables from words to values, which templates read by name. Model files hold them.
        clusters: word classes, which templates read as `cluster`.

    Attributes:
        templates_, lexicons_: those that the model was trained with.
    """

    TEMPLATES: ClassVar[tuple[str, ...]] = ()
    CLUSTER_TEMPLATES: ClassVar[tuple[str, ...]] = ()

    templates: Sequence[str] | None = None
    lexicons: Mapping[str, Lexicon] | None = None
    clusters: Clusters | None = None

    def with_clusters(self, clusters: Clusters) -> Self:
        """A copy that looks words up in these clusters, such as another language's half of cross-lingual ones."""
        self.check_fitted()
        if "cluster" not in self.lexicons_:
            raise InputError(f"this {self.kind} was trained without clusters; train it with the source language's")
        model = copy(self).set_params(clusters=clusters)
        model.lexicons_ = self.lexicons_ | {"cluster": normalized_lexicon(clusters.classes)}
        return model

    def _choose_features(self) -> None:
        """Fixes the templates and lexicons at the start of training."""
        self.lexicons_ = {name: normalized_lexicon(lexicon) for name, lexicon in (self.lexicons or {}).items()}
        if self.clusters is not None:
            self.lexicons_["cluster"] = normalized_lexicon(self.clusters.classes)
        self.templates_ = checked(self._default_templates() if self.templates is None else self.templates)
        if not self.templates_:
            raise ValueError("a model needs at least one template")

    def _default_templates(self) -> Sequence[str]:
        return self.TEMPLATES + self.CLUSTER_TEMPLATES * ("cluster" in self.lexicons_)

    def _attributes(self, corpus: Corpus) -> Attributes:
        return Attributes(corpus, self.lexicons_, self._columns(corpus), self._anchors(corpus))

    def _columns(self, corpus: Corpus) -> Mapping[str, Column[Any]]:
        """Attributes that do not follow from the word alone."""
        return {}

    def _anchors(self, corpus: Corpus) -> Mapping[str, Ints]:
        """The related words that templates can read."""
        return {}

    def _store(self, stored: Stored) -> None:
        super()._store(stored)
        del stored.facts["settings"]["lexicons"], stored.facts["settings"]["clusters"]
        stored.facts |= {"templates": self.templates_, "lexicons": self.lexicons_}

    def _restore(self, stored: Stored) -> None:
        self.templates_, self.lexicons_ = checked(stored.facts["templates"]), stored.facts["lexicons"]
        check_strings(stored.facts.get("labels", []), *(lexicon.values() for lexicon in self.lexicons_.values()))
        self.lexicons = self.lexicons_ or None
        super()._restore(stored)
