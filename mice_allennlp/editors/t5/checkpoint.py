"""An editor's weights, tokenizer and tuning, and the three places that they come from."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from allennlp.models.archival import get_weights_path
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModelForSeq2SeqLM

from mice_allennlp.editors.t5.codec import Codec
from mice_allennlp.engines.pretrained import load_config, load_model, load_tokenizer
from mice_allennlp.engines.weights import read_tensors
from mice_allennlp.files.archives import is_archive, local_path, unpacked
from mice_allennlp.messages.errors import MiceError, at, reported_as

FORMAT_VERSION = 1
# The paper's model: the base of its editors, and its measure of fluency.
PUBLISHED_BASE = "google-t5/t5-base"
# torch keeps a module's `get_extra_state` under this key.
_DESCRIPTION = "_extra_state"
_WEIGHTS_PREFIX = "t5."
# The authors' editors hold this weight, which T5 never used and transformers later dropped.
_UNUSED_WEIGHT = "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight"


@dataclass(frozen=True)
class Tuning:
    """What Stage 1 taught: the kind of task, its labels (none for options), and the prompt."""

    task: str
    labels: list[str]
    prompt: str


@dataclass
class Checkpoint:
    model: Any
    codec: Codec
    tuning: Tuning | None = None

    @classmethod
    def load(cls, location: str, base_model: str) -> "Checkpoint":
        if location.endswith(".pth"):
            return cls.from_bare_weights(location, base_model)
        if not is_archive(location):
            return cls.from_pretrained(location)
        with unpacked(location) as folder, at(location):
            return cls.from_weights_file(get_weights_path(folder))

    @classmethod
    def from_pretrained(cls, name: str, **config: Any) -> "Checkpoint":
        model = load_model(AutoModelForSeq2SeqLM, name, "editor", **config).float()
        return cls(model, _pretrained_codec(name, "editor"))

    @classmethod
    def from_bare_weights(cls, location: str, base_model: str) -> "Checkpoint":
        """A state dict of `base_model`, as the MiCE authors released their editors."""
        state = read_tensors(local_path(location))
        state.pop(_UNUSED_WEIGHT, None)
        config = load_config(base_model, "editor's base model")
        codec = _pretrained_codec(base_model, "editor's base model")
        problem = f"{location}: these are not weights of {base_model}"
        with reported_as(problem, "Set editor.base_model to the model that they were tuned from."):
            return cls(_with_weights(config, state), codec)

    @classmethod
    def from_weights_file(cls, path: str | Path) -> "Checkpoint":
        """The weights that `allennlp train` saved for an `EditorModel`. They hold all the rest."""
        state = read_tensors(path)
        if _DESCRIPTION not in state:
            raise MiceError(
                "this archive is not a MiCE editor. Give one that Stage 1 wrote, or a T5's name."
            )
        description = json.loads(state.pop(_DESCRIPTION))
        if description["format_version"] > FORMAT_VERSION:
            raise MiceError("a newer mice-allennlp wrote this editor. Upgrade to open it.")
        weights = {key.removeprefix(_WEIGHTS_PREFIX): value for key, value in state.items()}
        model = _with_weights(AutoConfig.for_model(**description["config"]), weights)
        codec = Codec(Tokenizer.from_str(description["tokenizer"]))
        return cls(model, codec, Tuning(**description["tuning"]))

    def description(self) -> str:
        """Everything but the weights, so that an archive needs no other file."""
        assert self.tuning is not None
        config = self.model.config.to_dict()
        config.pop("_name_or_path", None)
        # Older transformers know only the second key, and newer ones derive the first from it.
        config["tie_word_embeddings"] = config.pop(
            "scale_decoder_outputs", config["tie_word_embeddings"]
        )
        return json.dumps(
            {
                "format_version": FORMAT_VERSION,
                "config": config,
                "tokenizer": _portable(self.codec.tokenizer.to_str()),
                "tuning": asdict(self.tuning),
            }
        )


def _with_weights(config: Any, weights: dict[str, Any]) -> Any:
    model = AutoModelForSeq2SeqLM.from_config(config, trust_remote_code=False).float()
    head = weights.get("lm_head.weight")
    if head is not None and not torch.equal(head, weights.get("shared.weight", head)):
        # Flan-T5 has an output matrix of its own, whatever its config says.
        model.lm_head.weight = torch.nn.Parameter(torch.empty_like(model.lm_head.weight))
    model.load_state_dict(weights)
    return model


def _pretrained_codec(name: str, role: str) -> Codec:
    tokenizer = load_tokenizer(name, role)
    if not tokenizer.is_fast:
        raise MiceError(f"{name}: the {role} has no tokenizer.json. Give a T5 that has one.")
    with at(name):
        return Codec(tokenizer.backend_tokenizer)


def _portable(tokenizer: str) -> str:
    """Old releases of `tokenizers` need a key that new ones still read but no longer write."""

    def with_old_key(part: dict[str, Any]) -> dict[str, Any]:
        if part.get("type") == "Metaspace" and "prepend_scheme" in part:
            return {**part, "add_prefix_space": part["prepend_scheme"] != "never"}
        return part

    return json.dumps(json.loads(tokenizer, object_hook=with_old_key))
