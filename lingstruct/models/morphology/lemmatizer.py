"""The model of lemmas."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from lingstruct.corpus import Corpus, Labels
from lingstruct.errors import InputError
from lingstruct.learn.training import Trainer
from lingstruct.models import settings
from lingstruct.models.model import Model, origins
from lingstruct.models.morphology.lemma_training import memorized, ranking
from lingstruct.models.morphology.lemmas import READS, SHAPES, Lemmas
from lingstruct.runtime.storage import Stored


@dataclass(kw_only=True, eq=False, repr=False)
class Lemmatizer(Model):
    """Finds each word's lemma from its form and from its UPOS, XPOS and features, where training had them.

    A word that was seen with its tag is looked up. For any other, a log-linear model chooses among the edit scripts
    that fit it, which change its beginning, its end and its inner letters. A lemma may be ambiguous, or unknown:
    such words still show which lemmas exist.

    Args:
        epochs: passes over the distinct words.
        dropout: the share of features left out of each step.
        unseen_lemmas: the share of the words that are learnt as if no other form of their lemma were known. It
            should be high for inflection tables, which list all the forms of a lemma or none.
        warm_start: whether `fit` adds to the present words, edit scripts and weights.
        seed: one seed gives one model, whatever the number of threads.
        n_threads: by default, the cores available.
    """

    kind = "lemmatizer"

    # A word is looked up by its tag, so a wrong one would make a wrong entry.
    learns_from_gold: ClassVar[bool] = True

    epochs: int = 5
    dropout: float = 0.2
    unseen_lemmas: float = 0.1
    warm_start: bool = False
    seed: int = 0

    @property
    def reads(self) -> tuple[str, ...]:
        return self.state_.reads if self.__sklearn_is_fitted__() else READS

    @property
    def writes(self) -> tuple[str, ...]:
        return ("lemmas",)

    def fit(self, corpus: Corpus, *, dev: Corpus | None = None) -> Self:
        """Trains. It is quick and does not overfit with more epochs, so it has no use for `dev`."""
        if not isinstance(corpus, Corpus):
            raise TypeError("fit takes a Corpus: see ls.read and Corpus.from_sentences")
        trainer = Trainer(
            self.kind,
            epochs=self.epochs,
            learning_rate=0.2,
            batch_size=64,
            dropout=self.dropout,
            seed=self.seed,
            n_threads=1,
        )
        if not 0 <= self.unseen_lemmas <= 1:
            raise ValueError(f"unseen_lemmas must be a share from 0 to 1; got {self.unseen_lemmas!r}")
        if not corpus.has("lemmas"):
            raise InputError("the training data has no lemmas to learn from")
        resume = self.warm_start and self.__sklearn_is_fitted__()
        start = self.state_ if resume else Lemmas(corpus.spelling, tuple(filter(corpus.has, READS)))
        fitted, examples = memorized(start, corpus, resume)
        objective = ranking(fitted, examples, self.unseen_lemmas, self.seed)
        training = trainer.train(objective, SHAPES, start.weights, data=(corpus, self.unseen_lemmas))
        self.state_: Lemmas = replace(fitted, weights=training.weights)
        self.record(origins(corpus), add=resume)
        return self

    def score(self, corpus: Corpus) -> float:
        """The share of the words with a given lemma, or set of lemmas, that get it or one of them."""
        if not corpus.has("lemmas"):
            raise ValueError("there are no lemmas to score against")
        pairs = zip(self.annotate(corpus).lemmas.tolist(), corpus.lemmas.tolist(), strict=True)
        return float(np.mean([found <= given for found, given in pairs if given]))

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        lemmas = self.state_.lemmas(corpus)
        if "lemmas" in keep:
            pairs = zip(lemmas.tolist(), corpus.lemmas.tolist(), strict=True)
            lemmas = Labels.of(
                found if not given or found <= given else frozenset([min(given)]) for found, given in pairs
            )
        return corpus.with_layers(lemmas=lemmas)

    def _store(self, stored: Stored) -> None:
        self.state_.store(stored)
        stored.facts["settings"] = settings.stored_settings(self)

    def _restore(self, stored: Stored) -> None:
        self.state_ = Lemmas.restore(stored)
        self.set_params(**stored.facts["settings"])
