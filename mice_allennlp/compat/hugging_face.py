"""Where Hugging Face's libraries differ between AllenNLP's own pins and today's releases."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import constants


def is_empty(tokenizer: Any) -> bool:
    """
    From a folder with no tokenizer files, transformers now builds one of special tokens alone,
    to which every word is the same unknown token.
    """
    return len(tokenizer) - len(set(tokenizer.all_special_ids)) < 3


def cache_folder() -> Path:
    """For what is made from a model. The pinned huggingface_hub names no such folder."""
    known = vars(constants)
    assets = known.get("HF_ASSETS_CACHE") or Path(known["hf_cache_home"], "assets")
    return Path(assets, "mice-allennlp")


@contextmanager
def without_tying_notice() -> Iterator[None]:
    """Flan-T5 has an output matrix of its own, and transformers 5 warns of that on every load."""

    def is_news(record: logging.LogRecord) -> bool:
        return "so we will NOT tie them" not in str(record.msg)

    logger = logging.getLogger("transformers.modeling_utils")
    logger.addFilter(is_news)
    try:
        yield
    finally:
        logger.removeFilter(is_news)


def for_any_version(tokenizer: dict[str, Any]) -> dict[str, Any]:
    """A `tokenizer.json` for the pins, less its post-processor: a chat template does that."""
    model = dict(tokenizer["model"])
    if "merges" in model:
        model["merges"] = [m if isinstance(m, str) else " ".join(m) for m in model["merges"]]
    return {**tokenizer, "model": model, "post_processor": None}
