"""The class that loads a predictor. Another could load its weights, and answer wrongly."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import transformers
from transformers.utils import has_file

from mice_allennlp.engines.pretrained import remote_code_error, saved_config
from mice_allennlp.messages.advice import either, option
from mice_allennlp.messages.errors import MiceError

_SUFFIX = "ForSequenceClassification"
_AUTO = f"AutoModel{_SUFFIX}"


def of_language_model(config: Any) -> Any:
    if config.is_encoder_decoder:
        return transformers.AutoModelForSeq2SeqLM
    return transformers.AutoModelForCausalLM


def of_classifier(path: str, architecture: str | None, trusted: bool) -> Any:
    """`trusted` lets the code that comes with the model run."""
    saved = saved_config(path, "predictor")
    name = architecture or (saved.get("architectures") or [None])[0]
    remote = {} if architecture else saved.get("auto_map") or {}
    autos = [auto for auto, target in remote.items() if str(target).endswith(f".{name}")]
    is_stock = name in transformers.__all__
    if name and name.endswith("Model") and _is_setfit(path):
        raise MiceError(
            f"{path}: this is a SetFit model. Its head is a pickle, which can run any code as it "
            f"loads. If you trust it, pass {option('classifier.type', 'setfit')}."
        )
    if is_stock or (autos and not {_AUTO, "AutoModel"} & {*autos}):
        require_classifier(path, name)
    if autos or _AUTO in remote:
        if not trusted:
            raise remote_code_error(path, "predictor")
        return getattr(transformers, "AutoModel" if autos == ["AutoModel"] else _AUTO)
    if name and not is_stock:
        return _imported(path, name, saved)
    return getattr(transformers, architecture or _AUTO)


def require_classifier(path: str, name: str) -> None:
    if not name.endswith(_SUFFIX):
        prompt = option("classifier.prompt", "Is this review positive or negative? {text}")
        raise MiceError(
            f"{path}: this {name} does not choose one of several labels for a text. Give a "
            f"sequence classifier, or for a language model a prompt and the labels: {prompt}."
        )


def _imported(path: str, name: str, saved: dict[str, Any]) -> Any:
    """The last class of that name, since a notebook may define one many times."""
    if found := [
        each for each in _subclasses(transformers.PreTrainedModel) if each.__name__ == name
    ]:
        return found[-1]
    fix = either(
        "pass --include-package MODULE, where MODULE.py defines it", "define or import it first"
    )
    message = f"{path}: it was saved as {name}, which is not a class of transformers. For a class "
    message += f"of your own, {fix}."
    with suppress(KeyError):
        config = transformers.CONFIG_MAPPING[saved["model_type"]]
        stock = transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING[config].__name__
        message += (
            f" If it computes its logits as {stock} does, you may instead pass "
            f"{option('classifier.architecture', stock)}."
        )
    raise MiceError(message)


def _subclasses(base: Any) -> Iterator[Any]:
    for each in base.__subclasses__():
        yield each
        yield from _subclasses(each)


def _is_setfit(path: str) -> bool:
    with suppress(OSError):  # The hub may be out of reach.
        return has_file(os.path.expanduser(path), "model_head.pkl")
    return False
