"""Finds a pretrained model's files in a folder, in the Hugging Face cache or on the hub."""

import json
import re
import sys
from importlib.util import find_spec
from pathlib import Path

from lingstruct.errors import InputError, printable

# Data only. Pickled weights and Python files are never fetched.
_OLDER_TOKENIZER = ["tokenizer_config.json", "vocab.txt", "vocab.json", "merges.txt"]
_SHARD_INDEX = "model.safetensors.index.json"
_SHARD = re.compile(r"model-\d+-of-\d+\.safetensors")


def check_extra() -> None:
    if not all(map(find_spec, ["torch", "transformers"])):
        raise InputError("a pretrained encoder needs an extra: pip install 'lingstruct[encoder]'")


def folder_of(name: str) -> Path:
    """The folder with the model's files. The network is used only if they are not all here yet."""
    check_extra()
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _cached(name) or _download(name)
    if missing := _missing(folder):
        raise InputError(f"has no {missing}; name a transformer that was saved as safetensors", name)
    return folder


def remedy_for_damage(name: str) -> str:
    if Path(name).expanduser().is_dir():
        return "copy the folder again"
    return f"delete {folder_of(name).parents[1]} to have it downloaded again"


def lasting_name(name: str) -> str:
    """As a model file records it: a folder is found again from any other."""
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name


def weight_files(folder: Path) -> list[Path]:
    whole = folder / "model.safetensors"
    if whole.is_file():
        return [whole]
    shards = sorted(folder.glob("model-*-of-*.safetensors"))
    return shards if shards and shards[0].stem.endswith(f"-of-{len(shards):05}") else []


def _missing(folder: Path) -> str | None:
    if not (folder / "config.json").is_file():
        return "config.json"
    if not weight_files(folder):
        return "model.safetensors"
    if not any((folder / name).is_file() for name in ("tokenizer.json", "vocab.txt", "merges.txt")):
        return "tokenizer.json"
    return None


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    try:
        config = try_to_load_from_cache(name, "config.json")
    except HFValidationError:
        raise InputError(
            "is neither a folder nor a name such as FacebookAI/xlm-roberta-base; give one as `encoder`", name
        ) from None
    return Path(config).parent if isinstance(config, str) and not _missing(Path(config).parent) else None


def _download(name: str) -> Path:
    from huggingface_hub import constants, hf_hub_download

    try:
        sizes = _files_to_fetch(name)
        megabytes = sum(sizes.values()) / 1e6
        notice = f"Downloading {name} ({megabytes:,.0f} MB) from {constants.ENDPOINT} to {constants.HF_HUB_CACHE}"
        print(printable(notice), file=sys.stderr, flush=True)
        paths = [hf_hub_download(name, filename) for filename in sizes]
    except InputError:
        raise
    except Exception as error:  # the client raises its own errors, those of its transport, and OSError
        raise _unreachable(name, error) from error
    return Path(paths[0]).parent


def _files_to_fetch(name: str) -> dict[str, int]:
    """With their sizes. Each is asked for by name, since mirrors of the hub may not list a model's files.

    The weights come last, so that a cache which has them has everything.
    """
    from huggingface_hub import hf_hub_download

    if not (config := _offered(name, ["config.json"])):
        raise InputError("is no folder, and huggingface.co has no open model of this name", name)
    tokenizer = _offered(name, ["tokenizer.json"]) or _offered(name, _OLDER_TOKENIZER)
    weights = _offered(name, ["model.safetensors"])
    if not weights and _offered(name, [_SHARD_INDEX]):
        shards = set(json.loads(Path(hf_hub_download(name, _SHARD_INDEX)).read_bytes())["weight_map"].values())
        weights = _offered(name, sorted(filter(_SHARD.fullmatch, shards)))
    if not weights:
        raise InputError("has no model.safetensors; weights in other formats can run code, and are not loaded", name)
    return config | tokenizer | weights


def _offered(name: str, filenames: list[str]) -> dict[str, int]:
    """The size of each of those files that the hub has. Unlike a download, this fails at once without a network."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    sizes = {}
    for filename in filenames:
        try:
            sizes[filename] = get_hf_file_metadata(hf_hub_url(name, filename)).size or 0
        except Exception as error:
            if getattr(getattr(error, "response", None), "status_code", None) not in (401, 403, 404):
                raise
    return sizes


def _unreachable(name: str, error: Exception) -> InputError:
    cause = str(error.__cause__ or error).strip().partition("\n")[0].partition(". ")[0][:160]
    remedy = "check the network and try again, or name a folder that holds it with `encoder`"
    return InputError(f"could not be downloaded ({cause}); {remedy}", name)
