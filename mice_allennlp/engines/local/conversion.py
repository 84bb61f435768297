"""Fetching a Hugging Face model, and storing it once in the form that OpenVINO runs."""

import json
import logging
from pathlib import Path
from typing import Any

import huggingface_hub
from safetensors import safe_open
from tqdm.auto import tqdm

from mice_allennlp.common.errors import reported_as
from mice_allennlp.engines.cache import made_once
from mice_allennlp.engines.compression import compressed
from mice_allennlp.engines.local.chat_format import ChatFormat
from mice_allennlp.engines.local.graph import llama_graph
from mice_allennlp.engines.runtime import openvino, ops
from mice_allennlp.files.digests import downloaded

logger = logging.getLogger(__name__)

_FILES = ["*config.json", "tokenizer.json", "chat_template.jinja", "model*.safetensors"]
# Four bits cost a smaller model, or a smaller matrix, too much, and gain it little.
_FEWEST_FOR_FOUR_BITS = 1e9
_EIGHT_BITS = ("embed_tokens", "lm_head", "k_proj", "v_proj")
_UNSUPPORTED = ("quantization_config", "attention_bias", "mlp_bias", "use_sliding_window")


def _model_file(name: str, file: str) -> Path:
    """A file of a model's folder or hub name. The hub is asked only if it is not here yet."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder / file
    return downloaded(name, file) or Path(huggingface_hub.hf_hub_download(name, file))


def _config(name: str) -> dict[str, Any]:
    with reported_as(
        f"{name}: cannot read config.json from a folder or the Hugging Face hub",
        "Check the name or path, and the network for a first download.",
    ):
        return json.loads(_model_file(name, "config.json").read_bytes())


def can_convert(name: str) -> bool:
    config = _config(name)
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    return (
        config.get("model_type") in ("llama", "smollm3")
        and config.get("hidden_act", "silu") == "silu"
        and rope.get("rope_type", rope.get("type", "default")) == "default"
        and not any(map(config.get, _UNSUPPORTED))
    )


def converted(name: str) -> Path:
    """The folder of the converted model."""

    def write(folder: Path) -> None:
        source = fetched(name)
        ChatFormat.copy(source, folder)
        _write(source, _config(name), folder / "openvino_model.xml")

    return made_once(name, "llama", write)


def fetched(name: str) -> Path:
    """The model's folder. A download is announced with its size."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    revision = _model_file(name, "config.json").parent
    if not any(revision.glob("*.safetensors")):
        size, place = 2 * _parameters(_config(name)) / 1e9, revision.parents[2]
        logger.warning("Downloading %s, once: about %.1f GB, into %s.", name, size, place)
    with reported_as(f"{name}: the download failed", "Check the network and the disk's room."):
        return Path(
            huggingface_hub.snapshot_download(name, revision=revision.name, allow_patterns=_FILES)
        )


def _parameters(config: dict[str, Any]) -> float:
    width, heads = config["hidden_size"], config["num_attention_heads"]
    shared = (config.get("num_key_value_heads") or heads) / heads
    layer = width * (2 * width * (1 + shared) + 3 * config["intermediate_size"])
    embeddings = width * config["vocab_size"] * (1 if config.get("tie_word_embeddings") else 2)
    return config["num_hidden_layers"] * layer + embeddings


def _write(source: Path, config: dict[str, Any], target: Path) -> None:
    """One tensor at a time is in memory at full precision."""
    files: dict[str, Path] = {}
    for file in source.glob("model*.safetensors"):
        with safe_open(file, "pt") as opened:
            files |= dict.fromkeys(opened.keys(), file)
    if not files:
        raise ValueError("it has no model.safetensors")
    is_large = _parameters(config) >= _FEWEST_FOR_FOUR_BITS

    def weights(key: str) -> openvino.Node:
        with safe_open(files[key], "pt") as opened:
            values = opened.get_tensor(key).float().numpy()
        bar.update()
        if values.ndim == 1:
            return ops.constant(values)
        return compressed(values, 4 if is_large and key.split(".")[-2] not in _EIGHT_BITS else 8)

    with tqdm(desc="Converting the editor, once", total=len(files), leave=False) as bar:
        openvino.save_model(llama_graph(config, weights), target, compress_to_fp16=False)
