"""A Hugging Face model of the Llama family, as both engines for a CPU read it to convert it."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import safe_open

from mice_allennlp.engines.cache import made_once, place_of
from mice_allennlp.engines.engine import end_tokens
from mice_allennlp.engines.model_files import ModelFiles
from mice_allennlp.messages.errors import MiceError

# Raise one's number when its conversion changes, so that models are converted again.
FOR_LLAMA_CPP, FOR_OPENVINO = "gguf 2", "llama 2"
_UNSUPPORTED = ("quantization_config", "attention_bias", "mlp_bias", "use_sliding_window")
# What transformers takes for a key that a config lacks. Its pinned version knows neither type.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "llama": {"rms_norm_eps": 1e-6, "rope_theta": 1e4, "max_position_embeddings": 2048},
    "smollm3": {
        **{"rms_norm_eps": 1e-6, "rope_theta": 2e6, "max_position_embeddings": 32768},
        **{"tie_word_embeddings": True, "num_key_value_heads": 4, "no_rope_layer_interval": 4},
    },
}
EMBEDDINGS, HEAD = "model.embed_tokens.weight", "lm_head.weight"
# Four bits cost a smaller model too much, and gain it little.
_FEWEST_FOR_FOUR_BITS = 1e9


class StoredTensor(NamedTuple):
    """It is read on demand, so that a conversion holds one at a time."""

    file: Path
    key: str
    shape: list[int]

    def read(self) -> torch.Tensor:
        with safe_open(self.file, "pt") as opened:
            return opened.get_tensor(self.key)


Tensors = dict[str, StoredTensor]


class LlamaModel:
    """By its name or folder. Only `folder` and `converted` fetch more than its small files."""

    def __init__(self, name: str) -> None:
        self.files = ModelFiles(name)
        saved = self.files.read("config.json")
        self.name, self.config = name, _DEFAULTS.get(saved.get("model_type", ""), {}) | saved
        self.rope = self.config.get("rope_parameters") or self.config.get("rope_scaling") or {}

    @property
    def can_convert(self) -> bool:
        return (
            self.config.get("model_type") in _DEFAULTS
            and self.config.get("hidden_act", "silu") == "silu"
            and self.rope.get("rope_type", self.rope.get("type", "default")) == "default"
            and not any(map(self.config.get, _UNSUPPORTED))
        )

    @cached_property
    def tokenizer(self) -> dict[str, Any]:
        return self.files.read("tokenizer.json")

    @cached_property
    def special_tokens(self) -> dict[str, str]:
        """By the names that a chat template knows them by, such as `bos_token`."""
        settings = self.files.read("tokenizer_config.json")
        named = {key: value for key, value in settings.items() if key.endswith("_token")}
        texts = {k: v["content"] if isinstance(v, dict) else v for k, v in named.items()}
        return {key: text for key, text in texts.items() if isinstance(text, str)}

    @cached_property
    def ends(self) -> list[int]:
        saved = self.files.read("generation_config.json", default=self.config)
        ids = {each["content"]: each["id"] for each in self.tokenizer["added_tokens"]}
        return end_tokens(saved.get("eos_token_id"), ids.get(self.special_tokens.get("eos_token")))

    def template(self) -> str:
        if (file := self.files.folder / "chat_template.jinja").exists():
            return file.read_text("utf-8")
        found = self.files.read("tokenizer_config.json").get("chat_template")
        if isinstance(found, list):
            found = {each["name"]: each["template"] for each in found}.get("default")
        if not found:
            raise MiceError(f"{self.name}: it has no chat template. Give an instruction model.")
        return found

    @property
    def rotations(self) -> list[bool]:
        """For each layer, whether it knows positions."""
        config, layers = self.config, range(self.config["num_hidden_layers"])
        if config["model_type"] == "llama":
            return [True for _ in layers]
        listed, interval = config.get("no_rope_layers"), config["no_rope_layer_interval"]
        return [bool(listed[i] if listed else (i + 1) % interval) for i in layers]

    @property
    def heads(self) -> tuple[int, int, int]:
        """How many there are for queries, how many for keys and values, and their size."""
        count = self.config["num_attention_heads"]
        size = self.config.get("head_dim") or self.config["hidden_size"] // count
        return count, self.config.get("num_key_value_heads") or count, size

    @property
    def rope_base(self) -> float:
        return self.rope.get("rope_theta") or self.config["rope_theta"]

    @property
    def takes_four_bits(self) -> bool:
        return self._parameters() >= _FEWEST_FOR_FOUR_BITS

    @property
    def size(self) -> float:
        """In bytes, at 16 bits a weight."""
        return 2 * self._parameters()

    @property
    def download_size(self) -> float:
        """In GB; 0 if it is here, as it came or converted."""
        made = (place_of(self.name, recipe).exists() for recipe in (FOR_LLAMA_CPP, FOR_OPENVINO))
        return 0 if self.files.has_weights or any(made) else self.size / 1e9

    def folder(self) -> Path:
        """With the weights, which stay in the user's cache."""
        return self.files.keep_weights(self.size)

    def converted(self, recipe: str, write: Callable[[Tensors, Path], None]) -> Path:
        """The folder that `write` fills, once. Weights that were fetched for it are not kept."""

        def fill(folder: Path) -> None:
            with self.files.borrowed_weights(self.size, folder.with_suffix(".download")) as files:
                write(self._tensors(files), folder)

        return made_once(self.name, recipe, fill)

    def _tensors(self, files: list[Path]) -> Tensors:
        """There is no `HEAD` among them if the `EMBEDDINGS` serve as that."""
        found = {}
        for file in files:
            if not file.exists():
                raise MiceError(
                    f"{self.name}: it has no {file.name}. Save it with save_pretrained."
                )
            with safe_open(file, "pt") as opened:
                for key in opened.keys():  # noqa: SIM118
                    found[key] = StoredTensor(file, key, opened.get_slice(key).get_shape())
        if not self.config.get("tie_word_embeddings") and HEAD not in found:
            raise MiceError(
                f"{self.name}: its files have no {HEAD}. If the embeddings serve as that, "
                'set "tie_word_embeddings": true in its config.json.'
            )
        if self.config.get("tie_word_embeddings") and EMBEDDINGS not in found and HEAD in found:
            found[EMBEDDINGS] = found.pop(HEAD)  # Either name may be the one that was saved.
        return found

    def _parameters(self) -> float:
        config, (heads, kv_heads, size) = self.config, self.heads
        layer = 2 * size * (heads + kv_heads) + 3 * config["intermediate_size"]
        words = config["vocab_size"] * (1 if config.get("tie_word_embeddings") else 2)
        return config["hidden_size"] * (config["num_hidden_layers"] * layer + words)
