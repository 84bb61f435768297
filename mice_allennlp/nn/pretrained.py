"""Loading Hugging Face models by name or folder, whole, with errors that say what to do."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoTokenizer

from mice_allennlp.common.digests import downloaded
from mice_allennlp.common.errors import MiceError, quoted, reported_as
from mice_allennlp.common.steps import announce
from mice_allennlp.compat.empty_tokenizers import is_empty
from mice_allennlp.compat.tied_weights import without_tying_notice


def load_config(name: str, role: str) -> Any:
    """`role` is what the model is to the user, such as "editor"."""
    with _loading(name, role) as source:
        return AutoConfig.from_pretrained(source)


def load_tokenizer(name: str, role: str) -> Any:
    """Load the model or its config first. That asks the hub for news, and this need not again."""
    vocabulary = downloaded(name, "tokenizer.json") or downloaded(name, "vocab.txt")
    is_here = bool(vocabulary and downloaded(name, "tokenizer_config.json"))
    with _loading(name, role) as source:
        tokenizer = AutoTokenizer.from_pretrained(source, local_files_only=is_here)
    if is_empty(tokenizer):
        raise MiceError(
            f"{name}: the {role} has no tokenizer files, so all words would look the same to it. "
            "Save its tokenizer there too, with tokenizer.save_pretrained."
        )
    return tokenizer


def load_model(auto_class: Any, name: str, role: str, **config: Any) -> Any:
    announce(f"Loading the {role}, {name}")
    with _loading(name, role) as source, without_tying_notice():
        model, found = auto_class.from_pretrained(source, output_loading_info=True, **config)
    if missing := sorted(found["missing_keys"]):
        more = f" and {len(missing) - 3} more" if len(missing) > 3 else ""
        raise MiceError(
            f"{name}: the {role}'s files have no weights for {quoted(missing[:3])}{more}, which "
            f"would be random. Give a model that was trained and saved as {type(model).__name__}."
        )
    return model


@contextmanager
def _loading(name: str, role: str) -> Iterator[str]:
    source = os.path.expanduser(name)
    if (name.startswith((".", "/", "~")) or name.count("/") > 1) and not Path(source).exists():
        raise MiceError(f"{name}: no such file or folder. Check the path of the {role}.")
    if Path(source, "adapter_config.json").exists() and not Path(source, "config.json").exists():
        raise MiceError(
            f"{name}: this is a PEFT adapter, and the {role} must be a whole model. Merge it into "
            "its base with merge_and_unload(), and save that model with its tokenizer."
        )
    with reported_as(
        f"{name}: cannot load the {role} from a folder or the Hugging Face hub",
        "Check the name or path, and the network for a first download.",
    ):
        yield source
