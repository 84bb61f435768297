"""A model cannot give a second opinion on its own flips."""

from pathlib import Path
from typing import Any

from mice_allennlp.files.digests import model_digest
from mice_allennlp.messages.errors import MiceError


class OwnModel(MiceError):
    pass


def refuse_if_same(judge: str, path: Any, predictor_model: Any) -> None:
    """`path` is the judge's. A Hugging Face model knows the name or folder that it came from."""
    own = getattr(predictor_model, "name_or_path", None)
    if not (own and isinstance(path, str)):
        return
    both_local = all(Path(each).expanduser().exists() for each in (path, own))
    if path == own or (both_local and model_digest(path) == model_digest(own)):
        raise OwnModel(
            f'judges: "{judge}" is {path}, the predictor\'s own model, which would agree with '
            "every flip. Give the judge another model."
        )
