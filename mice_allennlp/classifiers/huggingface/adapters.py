"""A PEFT adapter's folder, as a model on its base."""

import json
import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from transformers import AutoModelForSequenceClassification

from mice_allennlp.classifiers.huggingface.architectures import of_language_model
from mice_allennlp.engines.pretrained import load_config, load_tokenizer, loading
from mice_allennlp.files.digests import downloaded
from mice_allennlp.messages.advice import option, warn
from mice_allennlp.messages.errors import MiceError, at, quoted
from mice_allennlp.messages.extras import extra
from mice_allennlp.messages.steps import announce

logger = logging.getLogger(__name__)

_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_WHOLE = (*_WEIGHTS, *(f"{name}.index.json" for name in _WEIGHTS))
_HEADS = ("classifier", "score", "classification_head")


def is_adapter(path: str) -> bool:
    """Unless a whole model's weights lie beside it."""
    if any(_file(path, name, False) for name in _WHOLE):
        return False
    return _file(path, "adapter_config.json") is not None


def has_config(path: str) -> bool:
    return _file(path, "config.json") is not None


def on_its_base(
    path: str, trusted: bool, prompted: bool, labels: list[str] | None
) -> tuple[Any, Any]:
    """The model and its tokenizer. `labels` name the outputs of a head that has no names."""
    peft = extra("peft", "peft")
    with loading(path, "predictor") as source:
        saved = json.loads(Path(str(_file(path, "adapter_config.json"))).read_bytes())
        weights = peft.load_peft_weights(source, device="cpu")
    prefix = "base_model." if "prompt_embeddings" in weights else "base_model.model."
    own = {k.removeprefix(prefix).replace(".base_layer.", "."): v for k, v in weights.items()}
    base, task = saved.get("base_model_name_or_path"), saved.get("task_type")
    if not base:
        raise MiceError(f"{path}: set base_model_name_or_path in its adapter_config.json.")
    if task not in (None, *(("CAUSAL_LM", "SEQ_2_SEQ_LM") if prompted else ("SEQ_CLS",))):
        raise MiceError(
            f"{path}: this adapter is for {task}. Give one for SEQ_CLS with no prompt, or one of "
            f"a language model with {option('classifier.prompt', 'Good or bad? {text}')}."
        )
    its_base = f"{path}: the base model that its adapter_config.json names"
    with at(its_base):
        config = load_config(base, "predictor", trusted)
    if is_configured := has_config(path):
        config = load_config(path, "predictor", trusted)
    kind = of_language_model(config) if prompted else AutoModelForSequenceClassification
    count = None if prompted else _outputs(own)
    if count and not (is_configured and count == config.num_labels):
        _name_outputs(path, config, count, labels)
    has_tokenizer = _file(path, "tokenizer_config.json") or _file(path, "tokenizer.json")
    tokenizer = load_tokenizer(path if has_tokenizer else base, "predictor", trusted)
    announce(f"Loading the predictor, {path}, on {base}")
    with at(its_base), loading(base, "predictor") as base_source:
        model, found = kind.from_pretrained(
            base_source,
            config=config,
            revision=saved.get("revision"),
            trust_remote_code=trusted,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
    if len(tokenizer) > model.get_input_embeddings().num_embeddings:
        model.resize_token_embeddings(len(tokenizer))
        found["missing_keys"] = {*found["missing_keys"], _name_of_embeddings(model)}
    with loading(path, "predictor"):
        adapted = peft.PeftModel.from_pretrained(model, source)
        expected = peft.get_peft_model_state_dict(adapted, save_embedding_layers=False)
    unset = {*found["missing_keys"], *(key for key, *_ in found["mismatched_keys"])} - {*own}
    if random := sorted(unset | (expected.keys() - weights.keys())):
        raise MiceError(
            f"{path}: neither it nor {base} has weights for {quoted(random[:3])}, which would be "
            "random. Name them in modules_to_save when you train it, or save the whole model "
            "after merge_and_unload()."
        )
    return adapted, tokenizer


def _name_of_embeddings(model: Any) -> str:
    table = model.get_input_embeddings().weight
    return next(name for name, each in model.named_parameters() if each is table)


def _outputs(weights: Mapping[str, Any]) -> int | None:
    """Of the adapter's own head, if it has one. RoBERTa's has two layers, and ends in out_proj."""
    for head in _HEADS:
        for layer in ("out_proj.weight", "weight"):
            if (found := weights.get(f"{head}.{layer}")) is not None:
                return len(found)
    return None


def _name_outputs(path: str, config: Any, count: int, labels: list[str] | None) -> None:
    """What the base's config says of its own head need not hold for the adapter's."""
    if count > 1 and labels and len(labels) != count:
        raise MiceError(f"{path}: its head has {count} outputs. Give a label for each, in order.")
    names = labels if labels and count > 1 else [f"LABEL_{i}" for i in range(count)]
    if count > 1 and not labels:
        warn(
            logger,
            "%s does not name the labels of its head, so they are LABEL_0 to %s. Name them in "
            "order with %s, or save the model's config beside it.",
            path,
            names[-1],
            option("classifier.labels", ["A", "B"]),
        )
    config.id2label, config.problem_type = dict(enumerate(names)), None
    config.label2id = {name: i for i, name in enumerate(names)}


def _file(path: str, name: str, download: bool = True) -> Path | None:
    """In the folder, or else in the hub's model of that name."""
    if (folder := Path(os.path.expanduser(path))).exists():
        return folder / name if (folder / name).is_file() else None
    if download:
        with suppress(OSError, ValueError):
            return Path(hf_hub_download(path, name))
    return downloaded(path, name)
