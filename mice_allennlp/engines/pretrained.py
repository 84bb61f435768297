"""Loading Hugging Face models by name or folder, whole, with errors that say what to do."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoTokenizer, PretrainedConfig, PreTrainedModel

from mice_allennlp.compat.hugging_face import is_empty, without_tying_notice
from mice_allennlp.files.digests import downloaded
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError, quoted, reported_as
from mice_allennlp.messages.steps import announce


def load_config(name: str, role: str, trusted: bool = False, kind: Any = AutoConfig) -> Any:
    """
    `role` is what the model is to the user, such as "editor". Python code that comes with the
    model runs only if it is `trusted`.
    """
    with loading(name, role) as source:
        return kind.from_pretrained(source, trust_remote_code=trusted)


def saved_config(name: str, role: str) -> dict[str, Any]:
    """Its `config.json`, which any kind of model has."""
    with loading(name, role) as source:
        return PretrainedConfig.get_config_dict(source)[0]


def load_tokenizer(name: str, role: str, trusted: bool = False) -> Any:
    """Load the model or its config first. That asks the hub for news, and this need not again."""
    vocabulary = downloaded(name, "tokenizer.json") or downloaded(name, "vocab.txt")
    is_here = bool(vocabulary and downloaded(name, "tokenizer_config.json")) and not trusted
    with loading(name, role) as source:
        tokenizer = AutoTokenizer.from_pretrained(
            source, local_files_only=is_here, trust_remote_code=trusted
        )
    if is_empty(tokenizer):
        raise MiceError(
            f"{name}: the {role} has no tokenizer files, so all words would look the same to it. "
            "Save its tokenizer there too, with tokenizer.save_pretrained."
        )
    return tokenizer


def load_model(auto_class: Any, name: str, role: str, trusted: bool = False, **config: Any) -> Any:
    announce(f"Loading the {role}, {name}")
    if not issubclass(auto_class, PreTrainedModel):  # Only an `Auto` class looks for code.
        config["trust_remote_code"] = trusted
    with loading(name, role) as source, without_tying_notice():
        model, found = auto_class.from_pretrained(source, output_loading_info=True, **config)
    if missing := sorted(found["missing_keys"]):
        if getattr(model.config, "auto_map", None) and not trusted:
            raise remote_code_error(name, role)
        more = f" and {len(missing) - 3} more" if len(missing) > 3 else ""
        raise MiceError(
            f"{name}: the {role}'s files have no weights for {quoted(missing[:3])}{more}, which "
            f"would be random. Give a model that was trained and saved as {type(model).__name__}."
        )
    return model


def remote_code_error(name: str, role: str) -> MiceError:
    fix = "Only the predictor may do so: give a model of a kind that transformers knows."
    if role == "predictor":
        fix = f"If you trust it, pass {option('classifier.trust_remote_code', True)}."
    return MiceError(f"{name}: the {role} would run Python code that comes with its files. {fix}")


@contextmanager
def loading(name: str, role: str) -> Iterator[str]:
    """Gives what to pass to `from_pretrained`, and puts its errors in the user's terms."""
    source = os.path.expanduser(name)
    if (name.startswith((".", "/", "~")) or name.count("/") > 1) and not Path(source).exists():
        raise MiceError(f"{name}: no such file or folder. Check the path of the {role}.")
    is_adapter = Path(source, "adapter_config.json").exists()
    if is_adapter and role != "predictor" and not Path(source, "config.json").exists():
        raise MiceError(
            f"{name}: this is a PEFT adapter, and the {role} must be a whole model. Merge it into "
            "its base with merge_and_unload(), and save that model with its tokenizer."
        )
    with reported_as(
        f"{name}: cannot load the {role} from a folder or the Hugging Face hub",
        "Check the name or path, and the network for a first download.",
    ):
        try:
            yield source
        except ValueError as error:
            if "trust_remote_code" in str(error):
                raise remote_code_error(name, role) from error
            raise
        except ImportError as error:
            raise MiceError(f"{name}: the {role} needs another package. {error}") from error
