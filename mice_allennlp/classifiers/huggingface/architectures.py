"""A sequence classifier's class. Another class could load its weights, and answer wrongly."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import transformers
from transformers.utils import has_file

from mice_allennlp.classifiers.huggingface.source import InMemory, transformer_of
from mice_allennlp.engines.pretrained import load_config, remote_code_error, saved_config
from mice_allennlp.messages.advice import either, option
from mice_allennlp.messages.errors import MiceError

_SUFFIX = "ForSequenceClassification"
_AUTO = f"AutoModel{_SUFFIX}"


def class_and_config(path: str, architecture: str | None, trusted: bool) -> tuple[Any, Any]:
    """What loads the model, and its config. `trusted` lets the code that comes with it run."""
    if isinstance(path, InMemory):
        kind = type(transformer_of(path.model))
        if kind.__module__.startswith("transformers.") and not kind.__name__.endswith(_SUFFIX):
            raise _no_classifier(path, kind.__name__)
        return kind, path.model.config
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
    if (is_stock and not name.endswith(_SUFFIX)) or (autos and not {_AUTO, "AutoModel"} & {*autos}):
        raise _no_classifier(path, name)
    if autos or _AUTO in remote:
        if not trusted:
            raise remote_code_error(path, "predictor")
        kind = getattr(transformers, "AutoModel" if autos == ["AutoModel"] else _AUTO)
    elif name is None or (is_stock and not architecture):
        kind = getattr(transformers, _AUTO)
    else:
        kind = getattr(transformers, name) if is_stock else _imported(path, name, saved)
        return kind, load_config(path, "predictor", kind=kind.config_class)
    return kind, load_config(path, "predictor", trusted)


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


def _no_classifier(path: str, name: str) -> MiceError:
    return MiceError(
        f"{path}: this {name} does not choose one of several labels for a text. Give a sequence "
        "classifier, or for a language model a prompt and the labels: "
        + option("classifier.prompt", "Is this review positive or negative? {text}")
        + "."
    )
