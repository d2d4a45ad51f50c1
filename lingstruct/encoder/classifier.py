"""A pretrained transformer that gives each sentence a class, as a teacher of sentiment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np

from lingstruct.arrays import Floats
from lingstruct.encoder import hub
from lingstruct.encoder.pieces import windows
from lingstruct.errors import InputError
from lingstruct.models.model import Model
from lingstruct.runtime.progress import task
from lingstruct.runtime.storage import Stored, check_strings

if TYPE_CHECKING:
    from lingstruct.encoder.transformer import Transformer

DEFAULT_CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

_CHUNK = 4096  # sentences whose pieces are held at once


@dataclass(eq=False, repr=False)
class SentenceClassifier(Model):
    """A `teacher` for `SentimentModel`. It needs the `encoder` extra. Its classes may be any, under any names.

    Args:
        name: of a text classifier on huggingface.co, which is downloaded once, or a folder. Only safetensors are read.
            By default DistilBERT as fine-tuned on SST-2, which reads English.
        precision: "float32", "bfloat16" or "int8". "auto" is the quickest that the device has.
        device: as torch names it, such as "cuda". Like `precision`, it is not saved with a model.
        n_threads: by default, the cores available.

    Attributes:
        fingerprint_: of the transformer, once it has been used or saved. Any other is refused from then on.
    """

    kind = "sentence classifier"

    name: str = DEFAULT_CLASSIFIER
    precision: str = field(default="auto", kw_only=True)
    device: str = field(default="cpu", kw_only=True)

    def __post_init__(self) -> None:
        self.fingerprint_: str | None = None
        self.record([])

    def logits(self, sentences: Sequence[str]) -> Floats:
        """(sentences, classes). A sentence longer than the transformer's window gets the mean over several."""
        transformer = self._load()
        numbers = {sentence: number for number, sentence in enumerate(sorted(set(sentences), key=len))}
        distinct = list(numbers)
        sums = np.zeros((len(distinct), transformer.config.num_labels), np.float32)
        with task("Running the teacher", sum(map(len, distinct))) as advance:
            for first in range(0, len(distinct), _CHUNK):
                texts = distinct[first : first + _CHUNK]
                inputs, owners, shares = [], [], []
                for number, encoding in enumerate(
                    transformer.tokenizer.encode_batch_fast(texts, add_special_tokens=False), first
                ):
                    pieces = np.array(encoding.ids, np.int64)
                    views = windows(len(pieces), transformer.window)
                    inputs += [pieces[view.start : view.end] for view in views]
                    owners += [number] * len(views)
                    shares += [1 / len(views)] * len(views)
                for batch, found in transformer.run(inputs, attrgetter("logits"), self.n_threads):
                    for view, row in zip(batch.tolist(), found, strict=True):
                        sums[owners[view]] += shares[view] * row
                        advance(shares[view] * len(distinct[owners[view]]))
        return sums[[numbers[sentence] for sentence in sentences]]

    def _load(self) -> "Transformer":
        hub.check_extra()
        from lingstruct.encoder.transformer import load_transformer

        name = str(self.name)
        transformer = load_transformer(name, classifier=True, precision=self.precision, device=self.device)
        if self.fingerprint_ not in (None, transformer.fingerprint):
            remedy = f"name that one with `encoder`, or if this should be it, {hub.remedy_for_damage(name)}"
            raise InputError(f"is not the teacher that the model was trained with; {remedy}", name)
        self.fingerprint_ = transformer.fingerprint
        return transformer

    def _store(self, stored: Stored) -> None:
        if self.fingerprint_ is None:
            self._load()
        stored.facts |= {"name": hub.lasting_name(self.name), "fingerprint": self.fingerprint_}

    def _restore(self, stored: Stored) -> None:
        self.name, self.fingerprint_ = stored.facts["name"], stored.facts["fingerprint"]
        check_strings([self.name, self.fingerprint_])
