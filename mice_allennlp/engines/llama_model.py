"""A Hugging Face model of the Llama family, as both engines for a CPU read it to convert it."""

import json
import logging
from pathlib import Path
from typing import Any, NamedTuple

import huggingface_hub
import torch
from safetensors import safe_open

from mice_allennlp.files.digests import downloaded
from mice_allennlp.messages.errors import reported_as

logger = logging.getLogger(__name__)

_FILES = ["*config.json", "tokenizer.json", "chat_template.jinja", "model*.safetensors*"]
_UNSUPPORTED = ("quantization_config", "attention_bias", "mlp_bias", "use_sliding_window")
# Four bits cost a smaller model too much, and gain it little.
_FEWEST_FOR_FOUR_BITS = 1e9


class LlamaModel:
    """By its name or folder. Only its small files are fetched, until `folder` is called."""

    def __init__(self, name: str) -> None:
        self.name, self.config = name, self._read(name, "config.json")
        self.rope = self.config.get("rope_parameters") or self.config.get("rope_scaling") or {}

    @property
    def can_convert(self) -> bool:
        return (
            self.config.get("model_type") in ("llama", "smollm3")
            and self.config.get("hidden_act", "silu") == "silu"
            and self.rope.get("rope_type", self.rope.get("type", "default")) == "default"
            and not any(map(self.config.get, _UNSUPPORTED))
        )

    @property
    def tokenizer(self) -> dict[str, Any]:
        return self._read(self.name, "tokenizer.json")

    @property
    def heads(self) -> tuple[int, int, int]:
        """How many there are for queries, how many for keys and values, and their size."""
        count = self.config["num_attention_heads"]
        size = self.config.get("head_dim") or self.config["hidden_size"] // count
        return count, self.config.get("num_key_value_heads") or count, size

    @property
    def rope_base(self) -> float:
        return self.rope.get("rope_theta") or self.config.get("rope_theta", 1e4)

    @property
    def takes_four_bits(self) -> bool:
        return self._parameters() >= _FEWEST_FOR_FOUR_BITS

    def folder(self) -> Path:
        """A download is announced with its size."""
        if (folder := Path(self.name).expanduser()).is_dir():
            return folder
        revision = _file(self.name, "config.json").parent
        if not any(revision.glob("*.safetensors")):
            size, place = 2 * self._parameters() / 1e9, revision.parents[2]
            logger.warning("Downloading %s, once: about %.1f GB, into %s.", self.name, size, place)
        fix = "Check the network and the disk's room."
        with reported_as(f"{self.name}: the download failed", fix):
            options = {"revision": revision.name, "allow_patterns": _FILES}
            return Path(huggingface_hub.snapshot_download(self.name, **options))

    def tensors(self) -> dict[str, "StoredTensor"]:
        found = {}
        for file in sorted(self.folder().glob("model*.safetensors")):
            with safe_open(file, "pt") as opened:
                for key in opened.keys():  # noqa: SIM118
                    found[key] = StoredTensor(file, key, opened.get_slice(key).get_shape())
        if not found:
            raise ValueError("it has no model.safetensors")
        return found

    def _parameters(self) -> float:
        config, (heads, kv_heads, size) = self.config, self.heads
        layer = 2 * size * (heads + kv_heads) + 3 * config["intermediate_size"]
        words = config["vocab_size"] * (1 if config.get("tie_word_embeddings") else 2)
        return config["hidden_size"] * (config["num_hidden_layers"] * layer + words)

    @staticmethod
    def _read(name: str, file: str) -> dict[str, Any]:
        with reported_as(
            f"{name}: cannot read {file} from a folder or the Hugging Face hub",
            "Check the name or path, and the network for a first download.",
        ):
            return json.loads(_file(name, file).read_bytes())


class StoredTensor(NamedTuple):
    """It is read on demand, so that a conversion holds one at a time."""

    file: Path
    key: str
    shape: list[int]

    def read(self) -> torch.Tensor:
        with safe_open(self.file, "pt") as opened:
            return opened.get_tensor(self.key)


def _file(name: str, file: str) -> Path:
    """The hub is asked only if the file is not here yet."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder / file
    return downloaded(name, file) or Path(huggingface_hub.hf_hub_download(name, file))
