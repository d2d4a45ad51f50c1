"""The stage that gives each word a vector from a pretrained transformer."""

import hashlib
import warnings
from collections.abc import Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import pairwise
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from lingstruct.arrays import Floats, shards_of
from lingstruct.corpus import Corpus
from lingstruct.encoder import hub
from lingstruct.encoder.familiarity import Familiarity
from lingstruct.encoder.pieces import Pieces, cut_into_pieces, windows
from lingstruct.errors import InputError, InputWarning
from lingstruct.models.model import Model
from lingstruct.runtime.progress import task
from lingstruct.runtime.storage import Stored, check_strings
from lingstruct.runtime.workers import map_tasks

if TYPE_CHECKING:
    from lingstruct.encoder.transformer import Transformer

DEFAULT_ENCODER = "FacebookAI/xlm-roberta-base"

_TASK_PIECES = 2048  # about a second's work
_TASK_PIECES_ELSEWHERE = 2**16

_memory: ContextVar[MutableMapping[bytes, bytes] | None] = ContextVar("memory", default=None)


class _LimitedMemory(dict[bytes, bytes]):
    room = 2**30  # bytes: some 700,000 words

    def __setitem__(self, key: bytes, vectors: bytes) -> None:
        self.room -= len(vectors)
        if self.room >= 0:
            super().__setitem__(key, vectors)


@contextmanager
def remember_vectors(memory: MutableMapping[bytes, bytes] | None = None) -> Iterator[None]:
    """Within this block no sentence is encoded twice.

    Args:
        memory: where the vectors are kept, such as a `dbm.open` file. By default up to 1 GB of them are in memory.
    """
    memory = _memory.get() if memory is None else memory
    token = _memory.set(_LimitedMemory() if memory is None else memory)
    try:
        yield
    finally:
        _memory.reset(token)


@dataclass(eq=False, repr=False)
class Encoder(Model):
    """Fills the layer `vectors` from a frozen, pretrained transformer. It needs the `encoder` extra, and no training.

    A word's vector is the mean over its pieces and over `layers`. The layers above those are not run.

    Args:
        name: of a model on huggingface.co, which is downloaded once, or a folder. Only safetensors are read.
        layers: counted from 1. By default those at a third, a half and two thirds of the depth.
        precision: "float32", "bfloat16" or "int8". "auto" is the quickest that the device has.
        device: as torch names it, such as "cuda". Like `precision`, it is not saved with a model.
        n_threads: by default, the cores available.

    Attributes:
        fingerprint_: of the transformer, once it has been used or saved. Any other is refused from then on.
        familiarity_: if there is one, `annotate` warns of text in a language that the transformer does not know.
    """

    kind = "encoder"

    name: str = DEFAULT_ENCODER
    layers: Sequence[int] | None = field(default=None, kw_only=True)
    precision: str = field(default="auto", kw_only=True)
    device: str = field(default="cpu", kw_only=True)

    def __post_init__(self) -> None:
        self.fingerprint_: str | None = None
        self.familiarity_: Familiarity | None = None
        self.record([])

    @property
    def writes(self) -> tuple[str, ...]:
        return ("vectors",)

    def fit(self, corpus: Corpus | None = None, *, dev: Corpus | None = None) -> Self:
        """Learns nothing: it fetches the transformer if need be, and notes its fingerprint."""
        self.fingerprint_ = None
        self._load()
        return self

    def encode(self, corpus: Corpus) -> Floats:
        """(words, dimensions) in float16. A sentence longer than the transformer's window is read in several."""
        transformer, layers = self._load()
        pieces = cut_into_pieces(corpus, transformer.tokenizer)
        vectors = np.empty((corpus.n_words, transformer.config.hidden_size), np.float16)
        memory, setting = _memory.get(), f"{transformer.fingerprint} {transformer.precision} {layers}".encode()
        # The words of each distinct sentence, wherever it occurs.
        places: dict[bytes, list[slice]] = {}
        for first, last in pairwise(corpus.offsets.tolist()):
            if first < last:
                places.setdefault(_key(setting, pieces.of_words(first, last)), []).append(slice(first, last))

        def fill(key: bytes, found: Floats) -> None:
            for words in places[key]:
                vectors[words] = found.reshape(-1, vectors.shape[1])

        new = [key for key in places if memory is None or key not in memory]
        if memory is not None:
            for key in places.keys() - new:
                fill(key, np.frombuffer(memory[key], np.float16))
        sentences = [pieces.of_words(places[key][0].start, places[key][0].stop) for key in new]
        for number, found in self._encoded(sentences) if new else ():
            fill(new[number], found)
            if memory is not None:
                memory[new[number]] = found.tobytes()
        return vectors

    def _encoded(self, sentences: list[Pieces]) -> Iterator[tuple[int, Floats]]:
        """Yields the number of each sentence and its words' vectors. A task has sentences of like length."""
        lengths = np.array([len(sentence.ids) for sentence in sentences])
        order = np.argsort(lengths, kind="stable")
        size = _TASK_PIECES if self.device == "cpu" else _TASK_PIECES_ELSEWHERE
        shards = [order[shard].tolist() for shard in shards_of(lengths[order], size)]
        inputs = ([sentences[number] for number in shard] for shard in shards)
        with task("Encoding the text", int(lengths.sum())) as advance:
            results = map_tasks(_word_vectors, inputs, self, n_threads=self.n_threads if self.device == "cpu" else 1)
            for shard, vectors in zip(shards, results, strict=True):
                yield from zip(shard, vectors, strict=True)
                advance(int(lengths[shard].sum()))

    def _load(self) -> "tuple[Transformer, list[int]]":
        hub.check_extra()
        from lingstruct.encoder.transformer import count_layers, load_transformer

        name = str(self.name)
        if self.layers is None:
            depth = count_layers(name)
            layers = sorted({max(round(depth * share), 1) for share in (1 / 3, 1 / 2, 2 / 3)})
        else:
            layers = _checked_layers(self.layers)
        transformer = load_transformer(name, depth=layers[-1], precision=self.precision, device=self.device)
        if self.fingerprint_ not in (None, transformer.fingerprint):
            remedy = f"name that one with `encoder`, or if this should be it, {hub.remedy_for_damage(name)}"
            raise InputError(f"is not the encoder that the model was trained with; {remedy}", name)
        self.fingerprint_ = transformer.fingerprint
        return transformer, layers

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        if "vectors" in keep and corpus.has("vectors"):
            return corpus
        vectors = self.encode(corpus)
        if self.familiarity_ is not None and self.familiarity_.is_foreign(corpus, vectors):
            message = "the text looks like a language that the encoder does not know, so expect many errors"
            warnings.warn(f"{message}; `lingstruct bootstrap` learns one from translations", InputWarning, stacklevel=2)
        return corpus.replace(vectors=vectors)

    def _store(self, stored: Stored) -> None:
        if self.fingerprint_ is None:
            self._load()
        stored.facts |= {
            "name": hub.lasting_name(self.name),
            "layers": None if self.layers is None else _checked_layers(self.layers),
            "fingerprint": self.fingerprint_,
        }
        if self.familiarity_ is not None:
            stored.arrays["familiarity"] = self.familiarity_.weights

    def _restore(self, stored: Stored) -> None:
        self.name, self.layers, self.fingerprint_ = (stored.facts[it] for it in ("name", "layers", "fingerprint"))
        check_strings([self.name, self.fingerprint_])
        if "familiarity" in stored.arrays:
            self.familiarity_ = Familiarity(stored.arrays["familiarity"])


def _checked_layers(layers: Any) -> list[int]:
    layers = [layers] if isinstance(layers, Integral) else list(layers)
    if not layers or not all(isinstance(layer, Integral) and int(layer) >= 1 for layer in layers):
        raise ValueError(f"`layers` must be whole numbers from 1; got {layers!r}")
    return sorted(set(map(int, layers)))


def _key(setting: bytes, sentence: Pieces) -> bytes:
    return hashlib.sha256(setting + sentence.offsets.tobytes() + sentence.ids.tobytes()).digest()


def _word_vectors(sentences: list[Pieces], encoder: Encoder) -> list[Floats]:
    transformer, layers = encoder._load()
    views = [
        (number, window)
        for number, sentence in enumerate(sentences)
        for window in windows(len(sentence.ids), transformer.window)
    ]
    inputs = [sentences[number].ids[window.start : window.end] for number, window in views]
    by_piece = [np.empty((len(it.ids), transformer.config.hidden_size), np.float32) for it in sentences]

    def read(outputs: Any) -> Any:
        mixed = sum(outputs.hidden_states[layer].float() for layer in layers) / len(layers)
        return mixed[:, len(transformer.opening) :]  # type: ignore[index]

    for batch, outputs in transformer.run(inputs, read, n_threads=1):
        for view, output in zip(batch.tolist(), outputs, strict=True):
            number, (start, _, first, last) = views[view]
            by_piece[number][first:last] = output[first - start : last - start]
    return [it.means(vectors).astype(np.float16) for it, vectors in zip(sentences, by_piece, strict=True)]
