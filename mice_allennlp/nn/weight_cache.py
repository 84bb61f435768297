"""Tensors that take seconds to make from a hub model, kept on disk between runs."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from mice_allennlp.common.atomic import replacing
from mice_allennlp.common.digests import digest, hub_revision
from mice_allennlp.common.errors import MiceError
from mice_allennlp.compat.hub_cache import cache_folder
from mice_allennlp.nn.weights import read_tensors

logger = logging.getLogger(__name__)


def cached(name: str, recipe: Any, make: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """
    What `make` gives for the model `name`. A model has one file, which another revision or
    `recipe` replaces. A model in a folder has none, since its files may change at any time.
    """
    revision = name if Path(name).expanduser().exists() else hub_revision(name)
    if revision == name:
        return make()
    folder = cache_folder()
    path, key = folder / f"{name.replace('/', '--')}.pt", digest([revision, recipe])
    try:
        if (found := read_tensors(path)).get("key") == key:
            return found["tensors"]
    except MiceError:
        logger.info("%s is missing or damaged, and will be made", path)
    tensors = make()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            torch.save({"key": key, "tensors": tensors}, partial)
    except (OSError, RuntimeError):  # torch reports a full disk as the second.
        logger.info("%s cannot be written", path, exc_info=True)
    return tensors
