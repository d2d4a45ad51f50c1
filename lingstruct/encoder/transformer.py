"""Loads a pretrained transformer without running code from it, and runs it on batches of pieces."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import safetensors.torch
import tokenizers
import torch
import transformers

from lingstruct.arrays import Floats, Ints
from lingstruct.encoder import hub, int8
from lingstruct.errors import InputError
from lingstruct.runtime.threads import thread_count

PRECISIONS = ("auto", "float32", "bfloat16", "int8")

_LONGEST = 512
_PADDING = 4  # inputs are padded to a multiple of this, whatever their batch
_BATCH_PIECES = {"cpu": 512}  # what stays in a core's cache
_BATCH_PIECES_ELSEWHERE = 16384
# Entries by which a configuration names code to run or other files to open.
_UNSAFE = ("auto_map", "custom_pipelines", "quantization_config", "transformers_weights", "_implementation", "_plan")
_SAMPLE = (
    "When Maria Lind left Oslo in 1987, she didn't expect that the bank would call her back. Los niños que viven "
    "aquí no quieren irse. Вчера мы долго говорили о новой книге! Watoto wanacheza nje. 他们明天去北京开会。"
    "भारत एक बड़ा देश है। هل وصلت الرسالة؟ (It was a good film, but far too long.)"
)

_loading = Lock()


class Transformer:
    """Use `load_transformer`, which shares one among the models of a process.

    Attributes:
        fingerprint: a digest of the weights that are used, and of the tokenizer.
        window: the most pieces that an input may have, besides the marks of its start and end.
    """

    def __init__(self, name: str, folder: Path, depth: int | None, classifier: bool, precision: str, device: str):
        try:
            with _quietly():
                self.config = _read_config(folder, depth)
                self.network = _read_network(folder, self.config, classifier)
                self.tokenizer = _read_tokenizer(folder, self.config)
        except Exception as error:  # tokenizers and safetensors raise plain exceptions
            raise _unusable(name, error) from error
        marked = self.tokenizer.encode("a")
        own = [place for place, special in enumerate(marked.special_tokens_mask) if not special]
        self.opening, self.closing = marked.ids[: own[0]], marked.ids[own[-1] + 1 :]
        self.padding = self.config.pad_token_id or 0
        # RoBERTa counts positions from 2.
        positions = min(getattr(self.config, "max_position_embeddings", _LONGEST) - 2, _LONGEST)
        self.window = positions // _PADDING * _PADDING - len(self.opening) - len(self.closing)
        sample = np.array(self.tokenizer.encode(_SAMPLE, add_special_tokens=False).ids)
        self.fingerprint = self._digest(sample)
        self.device = _checked_device(device)
        self.precision = _chosen_precision(precision, self.device)
        self.network.to(self.device, torch.bfloat16 if self.precision == "bfloat16" else torch.float32)
        if self.precision == "int8":
            int8.replace_linear_layers(self.network)
            list(self.run([sample[: self.window]], lambda outputs: outputs[0], 1))

    def run(
        self, inputs: Sequence[Ints], read: Callable[[Any], Any], n_threads: int | None = None
    ) -> Iterator[tuple[Ints, Floats]]:
        """Yields the numbers of a batch of inputs, and the tensor that `read` makes of the network's outputs.

        An input is at most `window` pieces. It is put between `opening` and `closing`.
        """
        lengths = np.fromiter(map(len, inputs), np.int64, len(inputs)) + len(self.opening) + len(self.closing)
        widths = -(-lengths // _PADDING) * _PADDING
        budget = _BATCH_PIECES.get(self.device.type, _BATCH_PIECES_ELSEWHERE)
        for width in np.unique(widths).tolist():
            alike = np.flatnonzero(widths == width)
            for batch in np.array_split(alike, -(-len(alike) // max(1, budget // width))):
                pieces = np.full((len(batch), width), self.padding, np.int64)
                for row, number in enumerate(batch.tolist()):
                    pieces[row, : lengths[number]] = [*self.opening, *inputs[number].tolist(), *self.closing]
                yield batch, self._forward(pieces, np.arange(width) < lengths[batch, None], read, n_threads)

    def _forward(self, pieces: Ints, mask: Any, read: Callable[[Any], Any], n_threads: int | None) -> Floats:
        with _torch_threads(thread_count(n_threads)), torch.inference_mode():
            outputs = self.network(
                input_ids=torch.from_numpy(pieces).to(self.device),
                attention_mask=torch.from_numpy(mask).to(self.device, torch.int64),
                output_hidden_states=True,
            )
            result: Floats = read(outputs).float().cpu().numpy()
        return result

    def _digest(self, sample: Ints) -> str:
        vocabulary = map(self.tokenizer.id_to_token, range(self.tokenizer.get_vocab_size()))
        described = [self.config.model_type, self.config.num_attention_heads, list(vocabulary), sample.tolist()]
        digest = hashlib.sha256(json.dumps(described).encode())
        for _, weights in sorted(self.network.named_parameters()):
            digest.update(weights.detach().contiguous().numpy().data)
        return digest.hexdigest()


def load_transformer(
    name: str, *, depth: int | None = None, classifier: bool = False, precision: str = "auto", device: str = "cpu"
) -> Transformer:
    """The first `depth` layers of the named model or folder; with `classifier`, the whole sentence classifier."""
    if precision not in PRECISIONS:
        raise ValueError(f"`precision` must be one of {', '.join(PRECISIONS)}; got {precision!r}")
    folder = hub.folder_of(name)
    changed = max(path.stat().st_mtime_ns for path in folder.iterdir() if path.is_file())
    with _loading:
        return _load(name, folder.resolve(), changed, depth, classifier, precision, device)


def count_layers(name: str) -> int:
    try:
        with _quietly():
            return int(_read_config(hub.folder_of(name), None).num_hidden_layers)
    except InputError:
        raise
    except Exception as error:
        raise _unusable(name, error) from error


def _unusable(name: str, error: Exception) -> InputError:
    cause = str(error).strip().partition("\n")[0][:160]
    remedy = f"if its files are damaged, {hub.remedy_for_damage(name)}"
    return InputError(f"cannot be used as an encoder: {cause}; {remedy}", name)


@lru_cache(maxsize=2)
def _load(name: str, folder: Path, changed: int, *settings: Any) -> Transformer:
    return Transformer(name, folder, *settings)


def _read_config(folder: Path, depth: int | None) -> Any:
    entries = json.loads((folder / "config.json").read_bytes())
    entries = {key: value for key, value in entries.items() if not key.startswith("_") and not key.endswith(_UNSAFE)}
    kind = entries.pop("model_type", None)
    known = transformers.CONFIG_MAPPING
    if kind not in known or known[kind] not in transformers.MODEL_FOR_MASKED_LM_MAPPING:
        raise ValueError(f"its type {kind!r} is none of the text encoders that transformers itself holds")
    config = known[kind](**entries)
    if config.is_encoder_decoder or getattr(config, "is_decoder", False):
        raise ValueError("it has a decoder")
    if depth is not None:
        if depth > config.num_hidden_layers:
            raise ValueError(f"it has {config.num_hidden_layers} layers, and layer {depth} is wanted")
        config.num_hidden_layers = depth
    return config


def _read_network(folder: Path, config: Any, classifier: bool) -> Any:
    classes = transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING if classifier else transformers.MODEL_MAPPING
    weights: dict[str, Any] = {}
    for path in hub.weight_files(folder):
        weights |= safetensors.torch.load_file(path)
    network, report = classes[type(config)].from_pretrained(
        None, config=config, state_dict=weights, dtype=torch.float32, output_loading_info=True
    )
    if not classifier and getattr(network, "pooler", None) is not None:
        network.pooler = None
    if missing := [key for key in report["missing_keys"] if classifier or not key.startswith("pooler.")]:
        raise ValueError(f"it has no weights for {min(missing)}")
    return network.eval().requires_grad_(False)


def _read_tokenizer(folder: Path, config: Any) -> Any:
    if (folder / "tokenizer.json").is_file():
        tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    else:
        older = transformers.TOKENIZER_MAPPING[type(config)]
        tokenizer = older.from_pretrained(folder, local_files_only=True, trust_remote_code=False).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # a user's `<s>` or `[SEP]` is text
    if tokenizer.get_vocab_size() > config.vocab_size:
        raise ValueError("its tokenizer has more pieces than its weights")
    return tokenizer


def _checked_device(name: str) -> Any:
    try:
        torch.ones(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0].partition(". ")[0][:120]
        raise InputError(f'torch cannot use the device {name!r} ({cause}); use `device="cpu"`') from error
    return torch.device(name)


def _chosen_precision(precision: str, device: Any) -> str:
    if precision == "int8" and device.type != "cpu":
        raise ValueError('`precision="int8"` is for the CPU; use `precision="bfloat16"`')
    if precision != "auto":
        return precision
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return "bfloat16"
    return "int8" if device.type == "cpu" and int8.is_fast() else "float32"


@contextmanager
def _torch_threads(n_threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(n_threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _quietly() -> Iterator[None]:
    """transformers would list the layers that are left out, and draw a bar."""
    logging = transformers.utils.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity(logging.CRITICAL)
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
