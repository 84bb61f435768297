from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from mice_allennlp.engines.devices import where_it_fits
from mice_allennlp.messages.steps import waiting_for

Model = TypeVar("Model")


class LoadedModels:
    """
    Owns the models that are not the predictor. Parts that are given the same one share their
    models, as the editor of single words and the judge of reading do. The models go when it goes.
    """

    def __init__(self) -> None:
        self._loaded: dict[tuple, Any] = {}

    def get(self, load: Callable[..., Model], path: str, cuda_device: int, **options: Any) -> Model:
        """`load(path, cuda_device, **options)`, unless that model is here under any options."""
        if (key := (load, path, cuda_device)) not in self._loaded:
            with waiting_for(f"{path} to load"):
                self._loaded[key] = where_it_fits(partial(load, path, **options), path, cuda_device)
        return self._loaded[key]
