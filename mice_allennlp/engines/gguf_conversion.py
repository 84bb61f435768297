"""Writing a Hugging Face model of the Llama family as the GGUF file that llama.cpp reads."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import huggingface_hub
import numpy as np
from filelock import FileLock
from safetensors import safe_open
from tqdm.auto import tqdm

from mice_allennlp.common.atomic import PARTIAL, replacing
from mice_allennlp.common.digests import digest, downloaded, model_digest
from mice_allennlp.common.errors import reported_as
from mice_allennlp.compat.hub_cache import cache_folder

logger = logging.getLogger(__name__)

_ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "smollm3": gguf.MODEL_ARCH.SMOLLM3}
# llama.cpp knows a way of splitting text by a name. Here it goes by the tokenizer's first step.
_SPLITTERS = {"Split": "smaug-bpe", "Digits": "smollm"}
_FILES = ["config.json", "tokenizer*.json", "special_tokens_map.json", "chat_template.jinja"]
# Four bits cost a smaller model too much, and gain it little.
_FEWEST_FOR_FOUR_BITS = 1e9
_ROWS_AT_ONCE = 256


def model_file(name: str, file: str) -> Path:
    """A file of a model's folder or hub name. The hub is asked only if it is not here yet."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder / file
    return downloaded(name, file) or Path(huggingface_hub.hf_hub_download(name, file))


def read_json(name: str, file: str) -> dict[str, Any]:
    with reported_as(
        f"{name}: cannot read {file} from a folder or the Hugging Face hub",
        "Check the name or path, and the network for a first download.",
    ):
        return json.loads(model_file(name, file).read_bytes())


def can_convert(name: str) -> bool:
    config = read_json(name, "config.json")
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    return (
        config.get("model_type") in _ARCHITECTURES
        and rope.get("rope_type", rope.get("type", "default")) == "default"
        and "quantization_config" not in config
        and _splitter(name) is not None
    )


def converted(name: str) -> Path:
    """The model's GGUF file, which is made once. After a kill, only whole files are found."""
    config, folder = read_json(name, "config.json"), cache_folder()
    path = folder / f"{Path(name).name}-{digest(model_digest(name))}.gguf"
    if path.exists():
        return path
    source, fix = fetched(name), "Check that the disk has room, and run the command again."
    with reported_as(f"{name}: cannot convert it to {path}", fix):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            for left in folder.glob(f".{path.name}.*{PARTIAL}"):
                left.unlink()
            if not path.exists():
                with replacing(path) as partial:
                    _write(source, config, partial)
    return path


def fetched(name: str) -> Path:
    """The model's folder. A download is announced with its size."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    revision = model_file(name, "config.json").parent
    if not any(revision.glob("*.safetensors")):
        logger.warning(
            "Downloading %s, once: about %.1f GB, into %s.",
            name,
            2 * _parameters(read_json(name, "config.json")) / 1e9,
            revision.parents[2],
        )
    with reported_as(f"{name}: the download failed", "Check the network and the disk's room."):
        patterns = [*_FILES, "model*.safetensors"]
        return Path(
            huggingface_hub.snapshot_download(name, revision=revision.name, allow_patterns=patterns)
        )


def _parameters(config: dict[str, Any]) -> float:
    width, shared = config["hidden_size"], _kv_heads(config) / config["num_attention_heads"]
    layer = width * (2 * width * (1 + shared) + 3 * config["intermediate_size"])
    embeddings = width * config["vocab_size"] * (1 if config.get("tie_word_embeddings") else 2)
    return config["num_hidden_layers"] * layer + embeddings


def _kv_heads(config: dict[str, Any]) -> int:
    return config.get("num_key_value_heads") or config["num_attention_heads"]


def _splitter(name: str) -> str | None:
    steps = (read_json(name, "tokenizer.json").get("pre_tokenizer") or {}).get("pretokenizers", [])
    kinds = [step["type"] for step in steps]
    return _SPLITTERS.get(kinds[0]) if kinds[1:] == ["ByteLevel"] else None


def _write(source: Path, config: dict[str, Any], target: Path) -> None:
    """One tensor is in memory at a time."""
    architecture = _ARCHITECTURES[config["model_type"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _add_shape(writer, config)
    _add_tokenizer(writer, source, config)
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    tensors = []
    for file, key, shape in _stored_tensors(source):
        if (name := names.get_name(key, try_suffixes=(".weight", ".bias"))) is None:
            raise ValueError(f"llama.cpp has no place for the tensor {key}")
        kind = _precision(name, shape, config)
        size = gguf.quant_shape_to_byte_shape(shape, kind)
        writer.add_tensor_info(name, size, np.dtype(np.uint8), int(np.prod(size)), kind)
        tensors.append((file, key, kind))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for file, key, kind in tqdm(tensors, "Converting the editor, once", unit="tensor", leave=False):
        with safe_open(file, "pt") as opened:
            weights = _paired(key, opened.get_tensor(key), config).split(_ROWS_AT_ONCE)
            parts = [gguf.quantize(rows.float().numpy(), kind) for rows in weights]
        writer.write_tensor_data(np.concatenate(parts))
    writer.close()


def _stored_tensors(source: Path) -> Iterator[tuple[Path, str, list[int]]]:
    if not (files := sorted(source.glob("model*.safetensors"))):
        raise ValueError("it has no model.safetensors")
    for file in files:
        with safe_open(file, "pt") as opened:
            yield from ((file, key, opened.get_slice(key).get_shape()) for key in opened.keys())  # noqa: SIM118


def _precision(name: str, shape: list[int], config: dict[str, Any]) -> Any:
    if len(shape) == 1 or shape[1] % 32:
        return gguf.GGMLQuantizationType.F32
    is_large = name.startswith("blk.") and _parameters(config) >= _FEWEST_FOR_FOUR_BITS
    return gguf.GGMLQuantizationType.Q4_0 if is_large else gguf.GGMLQuantizationType.Q8_0


def _paired(key: str, weights: Any, config: dict[str, Any]) -> Any:
    """Transformers rotates a head's first half against its second, and llama.cpp its neighbours."""
    heads = {"q_proj": config["num_attention_heads"], "k_proj": _kv_heads(config)}
    if not (count := heads.get(key.split(".")[-2])):
        return weights
    halves = weights.reshape(count, 2, len(weights) // count // 2, -1)
    return halves.transpose(1, 2).reshape(weights.shape)


def _add_shape(writer: Any, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(_kv_heads(config))
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base((config.get("rope_parameters") or config).get("rope_theta", 1e4))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer(writer: Any, source: Path, config: dict[str, Any]) -> None:
    tokenizer = read_json(str(source), "tokenizer.json")
    tokens = {i: (text, gguf.TokenType.NORMAL) for text, i in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = added["content"], kind
    listed = [
        tokens.get(i, (f"[PAD{i}]", gguf.TokenType.UNUSED)) for i in range(config["vocab_size"])
    ]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_splitter(str(source)))
    writer.add_token_list([text for text, _ in listed])
    writer.add_token_types([kind for _, kind in listed])
    writer.add_add_bos_token(bool((tokenizer["post_processor"] or {}).get("special_tokens")))
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)
