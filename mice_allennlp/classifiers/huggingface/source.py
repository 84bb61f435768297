"""Where a Hugging Face predictor comes from: a name, or the user's objects in memory."""

import copy
from itertools import chain
from typing import Any

from transformers import AutoModelForSeq2SeqLM, PreTrainedModel

from mice_allennlp.compat.hugging_face import is_empty
from mice_allennlp.engines.devices import torch_device
from mice_allennlp.engines.pretrained import load_config, load_model, load_tokenizer, saved_config
from mice_allennlp.messages.errors import MiceError


class InMemory(str):
    """A model and its tokenizer, which stand where a path would. The string is the model's name."""

    model: Any
    tokenizer: Any

    def __new__(cls, model: Any, tokenizer: Any, name: str = "") -> "InMemory":
        if not hasattr(tokenizer, "get_vocab") or is_empty(tokenizer):
            raise MiceError("a model needs its tokenizer. Give both: load((model, tokenizer)).")
        source = super().__new__(cls, name or model.name_or_path or type(model).__name__)
        source.model, source.tokenizer = model, tokenizer
        return source


def is_transformer(loaded: Any) -> bool:
    return isinstance(transformer_of(loaded), PreTrainedModel)


def transformer_of(model: Any) -> Any:
    """The transformer inside a `PeftModel`, or any other model itself."""
    return model.get_base_model() if hasattr(model, "get_base_model") else model


def virtual_tokens(model: Any) -> int:
    """The positions that a `PeftModel`'s learned prompt takes up."""
    return getattr(getattr(model, "active_peft_config", None), "num_virtual_tokens", 0)


def config_of(path: str, trusted: bool = False) -> Any:
    if isinstance(path, InMemory):
        return path.model.config
    return load_config(path, "predictor", trusted)


def id2label_of(path: str) -> dict[Any, str]:
    """Runs none of the code that comes with the model."""
    if isinstance(path, InMemory):
        return path.model.config.id2label
    return saved_config(path, "predictor").get("id2label") or {}


def model_and_tokenizer(
    path: str, auto_class: Any, cuda_device: int, trusted: bool = False
) -> tuple[Any, Any]:
    """The user's own objects stay as they are: ours are copies that share their weights."""
    if isinstance(path, InMemory):
        if auto_class is AutoModelForSeq2SeqLM and virtual_tokens(path.model):
            raise MiceError(
                "an encoder-decoder with a learned prompt cannot be given a prompt here. Give a "
                "function that calls it on a list of texts, and returns their labels."
            )
        shared = {id(each): each for each in chain(path.model.parameters(), path.model.buffers())}
        return copy.deepcopy(path.model, shared).eval(), copy.deepcopy(path.tokenizer)
    tokenizer = load_tokenizer(path, "predictor", trusted)
    model = load_model(auto_class, path, "predictor", trusted)
    return model.to(torch_device(cuda_device)).eval(), tokenizer
