"""Where a Hugging Face predictor comes from: a name, an adapter, or objects in memory."""

import copy
from itertools import chain
from typing import Any

from transformers import PreTrainedModel

from mice_allennlp.classifiers.huggingface import adapters, architectures
from mice_allennlp.compat.hugging_face import is_empty
from mice_allennlp.engines.devices import torch_device
from mice_allennlp.engines.pretrained import load_config, load_model, load_tokenizer, saved_config
from mice_allennlp.messages.errors import MiceError


class InMemory(str):
    """A model and its tokenizer, which stand where a path would. The string is the model's name."""

    model: Any
    tokenizer: Any

    def __new__(cls, model: Any, tokenizer: Any) -> "InMemory":
        if not hasattr(tokenizer, "get_vocab") or is_empty(tokenizer):
            raise MiceError("a model needs its tokenizer. Give both: load((model, tokenizer)).")
        source = super().__new__(cls, model.name_or_path or type(model).__name__)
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


def id2label_of(path: str) -> dict[Any, str]:
    """Runs none of the code that comes with the model."""
    if isinstance(path, InMemory):
        return path.model.config.id2label
    if adapters.is_adapter(path) and not adapters.has_config(path):
        return {}
    return saved_config(path, "predictor").get("id2label") or {}


def model_and_tokenizer(
    path: str,
    cuda_device: int,
    trusted: bool,
    prompted: bool = False,
    architecture: str | None = None,
    labels: list[str] | None = None,
) -> tuple[Any, Any]:
    """
    A sequence classifier, or if `prompted` a language model. The user's own objects stay as they
    are: ours are copies that share their weights.
    """
    if isinstance(path, InMemory):
        kind = type(transformer_of(path.model))
        if not prompted and kind.__module__.startswith("transformers."):
            architectures.require_classifier(path, kind.__name__)
        shared = {id(each): each for each in chain(path.model.parameters(), path.model.buffers())}
        return copy.deepcopy(path.model, shared).eval(), copy.deepcopy(path.tokenizer)
    if adapters.is_adapter(path):
        model, tokenizer = adapters.on_its_base(path, trusted, prompted, labels)
    else:
        if prompted:
            kind = architectures.of_language_model(load_config(path, "predictor", trusted))
        else:
            kind = architectures.of_classifier(path, architecture, trusted)
        tokenizer = load_tokenizer(path, "predictor", trusted)
        model = load_model(kind, path, "predictor", trusted)
    return model.to(torch_device(cuda_device)).eval(), tokenizer
