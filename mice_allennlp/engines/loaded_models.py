from collections.abc import Callable
from typing import Any, TypeVar

Model = TypeVar("Model")


class LoadedModels:
    """
    Owns the models that are not the predictor. Parts that are given the same one share their
    models, as the editor of single words and the judge of reading do. The models go when it goes.
    """

    def __init__(self) -> None:
        self._loaded: dict[tuple, Any] = {}

    def get(self, load: Callable[[str, int], Model], path: str, cuda_device: int) -> Model:
        if (key := (load, path, cuda_device)) not in self._loaded:
            self._loaded[key] = load(path, cuda_device)
        return self._loaded[key]
