import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from mice_allennlp.classifiers.loading import typed
from mice_allennlp.components import Config
from mice_allennlp.messages.errors import MiceError, reported_as
from mice_allennlp.refitters.refitter import Original, Refitter
from mice_allennlp.refitters.scikit_learn import pickled
from mice_allennlp.tasks.case import Case

_FUNCTION = "function.joblib"


@Refitter.register("function", constructor="from_name")
class FunctionRefitter(Refitter):
    """
    The user's own function, from a list of rows in the input's columns to a new model: the path
    that it saved one at, a scikit-learn estimator, or a function of texts. Registered as
    `function`.

    # Parameters

    function : the function. In a config, `path` names it as `module:attribute`.
    """

    def __init__(self, function: Any) -> None:
        if not callable(function):
            raise MiceError(
                f"the training function is a {type(function).__name__}. Give a function."
            )
        self.function = function

    @classmethod
    def from_name(cls, path: str) -> "FunctionRefitter":
        if os.getcwd() not in sys.path:  # A command, unlike `python`, does not look here.
            sys.path.append(os.getcwd())
        with reported_as(f"{path}: cannot import it", "Write it as module:attribute."):
            return cls(resolve_name(path))

    def refit(self, original: Original, rows: Sequence[Case], folder: Path, seed: int) -> Path:
        model = self.function([dict(row.row) for row in rows])
        if isinstance(model, (str, os.PathLike)):  # The next call may save another there.
            saved = Path(model).expanduser().resolve()
            copy: Any = shutil.copytree if saved.is_dir() else shutil.copy
            return Path(copy(saved, folder / saved.name))
        own = (getattr(original.classifier, name, None) for name in ("function", "estimator"))
        if not (hasattr(model, "predict") or callable(model)) or model in own:
            raise MiceError(
                "the training function must return a new model: the path that it saved one at, a "
                "scikit-learn estimator, or a function from texts to their probabilities."
            )
        return pickled(model, folder / ("model.joblib" if hasattr(model, "predict") else _FUNCTION))

    def loading(self, original: Original, model: Path) -> Config:
        config, task = original.config, original.task
        if model.name == _FUNCTION or (task.multi_label and model.suffix == ".joblib"):
            return {"labels": list(task.labels), "threshold": config.get("threshold")}
        is_same_kind = "path" in config and typed(config)["type"] == typed({"path": model})["type"]
        return config if is_same_kind else {"threshold": config.get("threshold")}
